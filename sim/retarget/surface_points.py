"""Points on a robot's surface, in small patches, for tests against distance fields."""

import functools
from typing import NamedTuple

import numpy as np
import trimesh
from scipy.spatial import KDTree

from sim.hand.kinematics import AT_ORIGIN
from sim.rig.axes import turned_axes
from sim.robot.fingers import Finger
from sim.robot.model import Robot

# Some points of one link, `points[first:stop]`, and a sphere round them.
PATCH = np.dtype([("link", "i8"), ("first", "i8"), ("stop", "i8"), ("centre", "f8", 3), ("radius", "f8")], align=True)
SPACING_M = 0.006
MOST_POINTS = 6000  # a larger robot's are farther apart
PATCH_SPACINGS = 4
PAD_ANGLES = np.radians([10, 35, 60])  # from the middle of a pad towards the tip


class SurfacePoints(NamedTuple):
    patches: np.ndarray
    points: np.ndarray  # each in its link's frame
    pads: np.ndarray  # (fingers, PAD_ANGLES, 3): places with which a finger may touch, in the frame of its `tip_link`
    tip_radius: float


@functools.lru_cache(maxsize=4)
def surface_points(robot: Robot) -> SurfacePoints:
    area = sum(piece.area for link in robot.links for piece in link.colliders)
    spacing = max(SPACING_M, (area / MOST_POINTS) ** 0.5)
    by_link = [_on_hulls(link.colliders, spacing) for link in robot.links]
    patches, points, count = [], [], 0
    for link, own in enumerate(by_link):
        boxes = np.floor((own - own.min(axis=0, initial=np.inf)) / (PATCH_SPACINGS * spacing)) @ (1, 2**10, 2**20)
        for box in np.unique(boxes):
            points.append(inside := own[boxes == box])
            centre = inside.mean(axis=0)
            patches.append((link, count, count := count + len(inside), centre, _farthest(inside, centre)))
    pads, radii = zip(*(_pads(robot, finger, by_link) for finger in robot.fingers), strict=True)
    return SurfacePoints(np.array(patches, PATCH), np.concatenate(points), np.array(pads), float(np.mean(radii)))


def _farthest(points: np.ndarray, centre: np.ndarray) -> float:
    return float(np.linalg.norm(points - centre, axis=1).max())


def _on_hulls(pieces: list[trimesh.Trimesh], spacing: float) -> np.ndarray:
    """On the pieces' hulls, as physics sees them. Corners come first, so thinning keeps them."""
    hulls = [piece.convex_hull for piece in pieces if np.ptp(piece.vertices, axis=0).min() > 0]
    spread = [trimesh.remesh.subdivide_to_size(hull.vertices, hull.faces, spacing, 20)[0] for hull in hulls]
    points = np.concatenate([np.zeros((0, 3)), *(hull.vertices for hull in hulls), *spread])
    kept = np.ones(len(points), bool)
    for number, near in enumerate(KDTree(points).query_ball_point(points, 0.7 * spacing)):
        if kept[number]:
            kept[near], kept[number] = False, True
    return np.asarray(points[kept])


def _pads(robot: Robot, finger: Finger, by_link: list[np.ndarray]) -> tuple[np.ndarray, float]:
    """The fingertip's farthest points in each direction of `PAD_ANGLES`, and half of its thickness."""
    poses = robot.link_poses(AT_ORIGIN, robot.neutral)
    placed = [by_link[link] @ turned_axes(tuple(poses[link, 3:])) + poses[link, :3] for link in finger.links]
    last = np.concatenate(placed[finger.links.index(finger.tip_link) :]) - poses[finger.tip_link, :3]
    points = np.vstack([last @ turned_axes(tuple(poses[finger.tip_link, 3:])).T, finger.tip])
    axis = robot.tree["axis"][finger.tip_link]
    ahead = np.cross(axis, finger.pad) if not robot.tree["slides"][finger.tip_link] else finger.tip
    ahead = ahead / np.linalg.norm(ahead) * np.sign(ahead @ finger.tip)
    end = points[(finger.tip - points) @ ahead < 0.02]
    radius = np.ptp(end @ finger.pad) / 2
    centre = finger.tip - radius * ahead
    pads = []
    for angle in PAD_ANGLES:
        direction = np.cos(angle) * finger.pad + np.sin(angle) * ahead
        reach = (end - centre) @ direction
        pads.append(end[reach > reach.max() - 0.001].mean(axis=0))
    return np.array(pads), radius
