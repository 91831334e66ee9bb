"""What a recording holds, as numpy arrays. Times are seconds from its start."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from mcap.records import Message

from sim.errors import InputError
from sim.files.settings import unknown
from sim.frame import RobotFile
from sim.hand.openxr import KEYPOINTS, measured_joints, to_openxr
from sim.hand.shape import SIDES, Side
from sim.record.block import Block
from sim.record.layout import Header
from sim.record.robots import recorded_robot
from sim.world.editing import is_present
from sim.world.joints.tracks import JointTracks

TOUCH = np.dtype(
    [
        ("tick", "i8"),
        ("time", "f8"),
        ("side", "u1"),  # 0 for the left hand, 1 for the right
        ("part", "u1"),  # its place in `sim.hand.openxr.PART_NAMES`
        ("body", "u2"),
        ("point", "f4", 3),  # on the mesh, in the object's frame
        ("normal", "f4", 3),  # out of the object, in its frame
        ("depth", "f4"),  # of the tracked hand's skin inside the surface
        ("inferred", "?"),  # the part's pose was guessed, not measured
        ("held", "?"),  # this hand holds this object
        ("force", "f4", 3),  # newtons on the object, in its frame; NaN in a file from before there were forces
    ]
)


class HandTrack(NamedTuple):
    time: np.ndarray
    joints: np.ndarray  # (times, 26, 7) in the world; see `sim.hand.openxr`
    measured: np.ndarray  # (times, 26): False where a joint's pose was guessed

    @property
    def keypoints(self) -> np.ndarray:
        """(times, 21, 3), in MediaPipe's order."""
        return self.joints[:, KEYPOINTS, :3]


class Objects(NamedTuple):
    time: np.ndarray
    poses: np.ndarray  # (times, objects, 7): object to world; NaN before an object was added, and once it is deleted
    names: list[str]


class RobotTrack(NamedTuple):
    """The arrays have a row for each time. Their meaning is that of `sim.frame.RobotState`."""

    file: RobotFile
    joint_names: tuple[str, ...]
    time: np.ndarray
    base: np.ndarray  # (times, 7)
    angles: np.ndarray  # (times, joints)
    target_base: np.ndarray
    targets: np.ndarray
    forces: np.ndarray  # (times, fingers, 3)


def ticks_of(block: Block, header: Header) -> np.ndarray:
    return np.arange(block.count) + (block.tick - header.first_tick)


def hand(blocks: Iterable[Block], header: Header, side: Side) -> HandTrack:
    if side not in SIDES:
        raise InputError(unknown("hand", side, list(SIDES)))
    parts = []
    for block in blocks:
        rows, joints = block.hand(side)
        measured = measured_joints(block.inferred[rows, SIDES.index(side)])
        parts.append((ticks_of(block, header)[rows] / header.tick_hz, to_openxr(joints).astype("f4"), measured))
    return HandTrack(*map(np.concatenate, zip(*parts, strict=True)))


def drawn_hand(messages: Iterable[Message], header: Header) -> tuple[np.ndarray, np.ndarray]:
    from foxglove_schemas_protobuf.PosesInFrame_pb2 import PosesInFrame

    times, joints = [], []
    for message in messages:
        if poses := [(pose.position, pose.orientation) for pose in PosesInFrame.FromString(message.data).poses]:
            times.append((message.log_time - header.started_ns) / 1e9)
            joints.append(np.array([(p.x, p.y, p.z, q.x, q.y, q.z, q.w) for p, q in poses], "f4"))
    return np.array(times), np.array(joints, "f4").reshape(-1, 26, 7)


def objects(blocks: Iterable[Block], header: Header) -> Objects:
    ticks, poses, names = [], [], list[str]()
    for block in blocks:
        ticks.append(ticks_of(block, header))
        poses.append(np.where(is_present(block.poses)[..., None], block.poses, np.nan))
        names[: len(block.objects)] = [body.item.name for body in block.objects]
    padded = [np.pad(own, ((0, 0), (0, len(names) - own.shape[1]), (0, 0)), constant_values=np.nan) for own in poses]
    return Objects(np.concatenate(ticks) / header.tick_hz, np.concatenate(padded), names)


def joints(blocks: Iterable[Block], header: Header, ticks: int) -> JointTracks:
    values = JointTracks(ticks)
    for block in blocks:
        values.note(ticks_of(block, header), dict(zip(block.joint_names, block.joint_values.T, strict=True)))
    return values


def robot(blocks: Iterable[Block], header: Header) -> RobotTrack | None:
    file, parts = None, []
    for block in blocks:
        file = file or next((state.file for state in block.robots if state), None)
        ticks = zip(ticks_of(block, header) / header.tick_hz, block.robots, strict=True)
        rows = [(t, s.base, s.angles, s.target_base, s.targets, s.forces) for t, s in ticks if s and s.file == file]
        parts += [[np.array(column) for column in zip(*rows, strict=True)]] * bool(rows)
    if file is None:
        return None
    return RobotTrack(file, recorded_robot(file).joint_names, *map(np.concatenate, zip(*parts, strict=True)))


def touches(block: Block, header: Header) -> np.ndarray:
    """A block's contacts with hands, as `TOUCH` records."""
    contacts = block.contacts[block.contacts["owner"] < len(SIDES)]
    result, row, side = np.empty(len(contacts), TOUCH), contacts["row"], contacts["owner"]
    result["tick"] = ticks_of(block, header)[row]
    result["time"], result["side"] = result["tick"] / header.tick_hz, side
    result["point"], result["normal"] = contacts["point_in_object"], contacts["normal_in_object"]
    result["force"] = contacts["force_in_object"]
    for name in ("part", "body", "depth"):
        result[name] = contacts[name]
    result["inferred"] = block.inferred[row, side] >> contacts["part"] & 1
    result["held"] = block.held[row, side, contacts["body"]]
    return result
