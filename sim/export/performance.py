"""The avatar's performance as a file. BVH and GLB are in metres with Y up, and a body that stands straight faces +Z."""

from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

import numpy as np
from scipy.spatial.transform import Rotation

from sim.avatar.body import body_bones, body_skin
from sim.avatar.performance import FPS, Frames
from sim.avatar.skeleton import JOINTS, PARENTS, rest_offsets, tip_offsets
from sim.errors import InputError
from sim.export.bvh import bvh_text

_TO_FILE = np.array([(-1.0, 0, 0), (0, 0, 1), (0, 1, 0)])  # a rotation, and its own transpose
Writer = Callable[[BinaryIO, Frames], None]


def write_bvh(stream: BinaryIO, frames: Frames) -> None:
    rotations = np.concatenate([frames.rotations[..., :3] @ _TO_FILE, frames.rotations[..., 3:]], axis=-1)
    offsets, tips = rest_offsets() @ _TO_FILE, {joint: tip @ _TO_FILE for joint, tip in tip_offsets().items()}
    stream.write(
        bvh_text(JOINTS, PARENTS.tolist(), offsets, tips, frames.positions @ _TO_FILE, rotations, FPS).encode()
    )


def write_glb(stream: BinaryIO, frames: Frames) -> None:
    from sim.export.gltf import Gltf

    about_turn = Rotation.from_rotvec((0, 0, np.pi))  # `Gltf` takes our +Y to its -Z
    joints = np.concatenate([np.tile(rest_offsets(), (len(frames.positions), 1, 1)), frames.rotations], axis=-1)
    joints[:, 0] = np.c_[
        about_turn.apply(frames.positions), (about_turn * Rotation.from_quat(joints[:, 0, 3:])).as_quat()
    ]
    gltf = Gltf(np.arange(len(joints)) / FPS)
    gltf.add_skin("avatar", body_skin(), JOINTS, body_bones(joints), PARENTS.tolist())
    gltf.write(stream)


def writer_for(path: Path, **others: Writer) -> Writer:
    """The writer that a file's name asks for. `others` are by suffix."""
    writers = {"bvh": write_bvh, "glb": write_glb, **others}
    if (suffix := path.suffix.lower()[1:]) not in writers:
        raise InputError(f"{path}: not a format for the avatar; end the name in .{' or .'.join(writers)}")
    return writers[suffix]
