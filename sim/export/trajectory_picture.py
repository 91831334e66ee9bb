"""The paths of hand and object around a grasp, drawn as in Liu et al. 2019, Fig. 9."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import trimesh
from matplotlib.figure import Figure
from scipy.spatial.transform import Rotation

from sim.export.grasps import Grasp
from sim.frame import Frame
from sim.hand.shape import SIDES, Side
from sim.record.reader import Recording
from sim.record.surfaces import load_surface
from sim.view.robot_outline import outline, wrist_pose

APPROACH_S = 1.5
CLOSING_S = 0.3  # the contacts are drawn as they are at their fullest, this soon after the grasp
MOST_STEPS = 200
COLUMNS = 3


def draw_trajectories(path: Path, name: str, grasps: Sequence[Grasp]) -> None:
    columns, rows = min(len(grasps), COLUMNS), math.ceil(len(grasps) / COLUMNS)
    figure = Figure(figsize=(max(4.6 * columns, 7), 4.4 * rows + 1), layout="constrained")
    figure.suptitle(name, parse_math=False)
    legend: dict[str, Any] = {}
    for number, grasp in enumerate(grasps, 1):
        panel = figure.add_subplot(rows, columns, number, projection="3d", computed_zorder=False)
        _draw(panel, grasp)
        handles, labels = panel.get_legend_handles_labels()
        legend |= dict(zip(labels, handles, strict=True))
    figure.legend(legend.values(), legend.keys(), loc="outside lower center", ncols=len(legend), frameon=False)
    figure.savefig(path, dpi=100)


def _draw(panel: Any, grasp: Grasp) -> None:
    recording = Recording(grasp.entry.recording.path)  # of its own, so that the frames which it keeps go with it
    hertz = recording.header.tick_hz
    episode = next(episode for episode in grasp.entry.episodes if episode.start <= grasp.start < episode.stop)
    first = max(episode.start, grasp.start - round(APPROACH_S * hertz))
    ticks = np.unique(np.r_[np.linspace(first, grasp.stop - 1, MOST_STEPS).round(), grasp.start])
    frames = [recording.frame_at(tick / hertz) for tick in ticks]
    held = frames[np.searchsorted(ticks, grasp.start) :]
    frames = [frame for frame in frames if frame.state.robot == held[0].state.robot]
    joints = np.array([own for frame in frames for own in _wrist_and_tips(frame, grasp.side)])
    surface = load_surface(held[0].objects[grasp.body].item)
    vertices, mesh = surface.vertices, trimesh.Trimesh(surface.vertices, surface.faces, process=False)
    surface_points = _placed(held[0].poses[grasp.body], trimesh.sample.sample_surface(mesh, 1000, seed=0)[0])
    path = np.array([_placed(frame.poses[grasp.body], (vertices.min(0) + vertices.max(0)) / 2) for frame in held])
    closing = (frame.near for frame in held if frame.time <= held[0].time + CLOSING_S)
    touching = (near[(near["body"] == grasp.body) & (near["owner"] == SIDES.index(grasp.side))] for near in closing)
    panel.plot(*surface_points.T, ".", color="0.75", markersize=1.5)
    for tip in range(1, joints.shape[1]):
        panel.plot(*joints[:, tip].T, color="tab:blue", linewidth=0.8, label="fingertips")
    panel.plot(*joints[:, 0].T, color="tab:red", label="wrist")
    panel.plot(*path.T, color="black", label="object")
    panel.plot(*joints[:1, 0].T, "^", color="tab:red", label="start")
    contacts = _placed(held[0].poses[grasp.body], max(touching, key=len)["point_in_object"])
    panel.plot(*contacts.T, "o", color="tab:green", markersize=4, label="contacts")
    if grasp.ended_by == "release":
        panel.plot(*path[-1:].T, "o", color="tab:orange", label="release")
    whose = f"{grasp.entry.participant}, {grasp.side} hand\n{grasp.entry.name} at {grasp.start / hertz:.1f} s"
    panel.set_title(whose, fontsize="medium", parse_math=False)
    everything = np.concatenate([joints.reshape(-1, 3), surface_points, path])
    low, high = everything.min(axis=0), everything.max(axis=0)
    x, y, z = ((low + high) / 2)[:, None] + np.array([-0.52, 0.52]) * (high - low).max()
    panel.set(xlabel="x (m)", ylabel="y (m)", zlabel="z (m)", xlim=x, ylim=y, zlim=z)
    panel.set_box_aspect((1, 1, 1), zoom=0.85)
    panel.locator_params(nbins=4)
    panel.view_init(elev=22, azim=-25)


def _wrist_and_tips(frame: Frame, side: Side) -> list[np.ndarray]:
    """One array, or none if the hand is absent. A robot takes the place of the person who drives it."""
    if frame.robot:
        return [np.r_[[wrist_pose(frame.robot)[:3]], outline(frame.robot)[len(frame.robot.links) :]]]
    return [frame.hands[side].joints[::4, :3]] if side in frame.hands and not frame.state.robot else []


def _placed(object_to_world: np.ndarray, points: np.ndarray) -> np.ndarray:
    return np.asarray(Rotation.from_quat(object_to_world[3:]).apply(points) + object_to_world[:3])
