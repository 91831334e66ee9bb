"""What named cameras would have seen of a recording or a clip, as plain files (docs/rendering.md)."""

import math
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from sim.apps.truth.view_files import ViewFiles, json_line
from sim.errors import InputError
from sim.export.folder import new_files
from sim.frame import TICK_HZ, Frame
from sim.record.robots import recorded_robot
from sim.view.camera_rig import CameraRig
from sim.view.labels import FIRST_OF_OBJECTS, label_names

VERSION = 1
MANIFEST, FRAMES = "cameras.json", "frames.jsonl"
DEPTH_UNIT_M = 2.5e-4  # so 16 bits reach 16.38 m


def numbered_frames(
    rig: CameraRig, frames: Iterable[tuple[float, Frame]], fps: float, start: float, end: float
) -> Iterator[tuple[int, float, Frame]]:
    """Of frames with their times, the nearest to each multiple of 1 / `fps` from `start` to `end`, with that multiple.

    The rig follows the head in all the others.
    """
    half_tick, due = 0.5 / TICK_HZ, math.ceil(start * fps - 1e-6)
    for time, frame in frames:
        rig.follow(frame)
        if (number := math.floor((time + half_tick) * fps)) > end * fps + 1e-6:
            return
        if number >= due:
            yield number, time, frame
            due = number + 1


def write_cameras(
    out: Path, rig: CameraRig, frames: Iterable[tuple[int, float, Frame]], settings: dict[str, Any]
) -> None:
    """The files appear in `out` only when all are written, and replace nothing. `settings` go into the manifest."""
    with new_files(out) as folder, ExitStack() as held:
        views, count = ViewFiles(folder, MANIFEST, DEPTH_UNIT_M, held), 0
        lines = held.enter_context(folder.file(FRAMES).open("wb"))
        for number, time, frame in frames:
            names, count = label_names(frame), count + 1
            for camera, shot in rig.shoot(frame).items():
                seen = {names[label]: label for label in np.flatnonzero(np.bincount(shot.mask.ravel())).tolist()}
                more = {"intrinsics": shot.intrinsics, "extrinsics": shot.extrinsics, "labels": seen}
                views.add(number, time, camera, (shot.colour, shot.depth, shot.mask), more)
            lines.write(json_line({"frame": number, "time": time, **_contents(rig, frame)}))
        if not count:
            raise InputError("no frame lies between --start and --end, outside discarded episodes; give other times")
        size = dict(zip(("width", "height"), rig.size, strict=True))
        views.finish({"format": "glovesim-cameras", "version": VERSION, "frames": count, **size, **settings})


def _contents(rig: CameraRig, frame: Frame) -> dict[str, Any]:
    """Where everything in the pictures is."""
    objects = {
        frame.objects[body].item.name: {"label": FIRST_OF_OBJECTS + body, "pose": frame.poses[body]}
        for body in frame.present
    }
    hands = {side: joints[:, :3] for side, joints in rig.drawn_hands.items()}
    robot = None
    if frame.robot:
        model = recorded_robot(frame.robot.file)
        robot = {
            "joints": dict(zip(model.joint_names, frame.robot.angles, strict=True)),
            "links": {link.name: pose for link, pose in zip(model.links, frame.robot.links, strict=True)},
        }
    return {"objects": objects, "joints": dict(frame.joints), "hands": hands, "robot": robot}
