"""A body's pose as three angles for each joint.

With every angle zero it stands straight, with its arms hanging and its palms inwards. An angle means the same on the
left as on the right, mirrored.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from sim.avatar.skeleton import JOINT, JOINTS
from sim.hand.shape import SIDES
from sim.rig.pose_library import PoseLibrary
from sim.rig.rotations import from_rotation_vector, inverse, multiply, rotate

X, Y, Z = np.eye(3)


class Angle(NamedTuple):
    meaning: str  # of a positive one
    axis: np.ndarray  # on the right side
    lowest_deg: float  # what a slider offers; a file may go further
    highest_deg: float


_BACK = Angle("bend", -X, -35, 60), Angle("lean right", Y, -35, 35), Angle("turn left", Z, -45, 45)
_BY_KIND = {
    "pelvis": (Angle("bend", -X, -180, 180), Angle("lean right", Y, -90, 90), Angle("turn left", Z, -180, 180)),
    "spine": _BACK,
    "chest": _BACK,
    "head": (Angle("bend", -X, -55, 55), Angle("lean right", Y, -40, 40), Angle("turn left", Z, -80, 80)),
    "collar": (Angle("raise", -Y, -10, 40), Angle("forward", Z, -25, 30), Angle("roll back", X, -20, 20)),
    "shoulder": (Angle("forward", X, -60, 180), Angle("out", -Y, -45, 180), Angle("twist out", -Z, -100, 100)),
    "elbow": (Angle("bend", Z, 0, 145), Angle("out", -Y, -10, 10), Angle("twist out", X, -60, 60)),
    "wrist": (Angle("bend", Y, -75, 80), Angle("thumbward", Z, -35, 25), Angle("twist out", X, -45, 45)),
    "hip": (Angle("forward", X, -40, 130), Angle("out", -Y, -30, 80), Angle("twist out", -Z, -45, 60)),
    "knee": (Angle("bend", -X, 0, 150), Angle("out", -Y, -10, 10), Angle("twist out", -Z, -20, 20)),
    "ankle": (Angle("toes up", X, -65, 45), Angle("sole out", -Y, -35, 35), Angle("twist out", -Z, -30, 30)),
}
ANGLES = [_BY_KIND[name.rpartition("_")[2]] for name in JOINTS]
_HANGING = from_rotation_vector((0.0, np.pi / 2, 0.0))  # the right arm, from the skeleton's T
SHRUG = np.radians(32)  # how far a collar bone rises under an arm that is straight overhead


def body_poses(path: Path | None = None) -> PoseLibrary:
    """The built-in poses, and those in a user's file. A position's z is the gap between the body and the floor."""
    return PoseLibrary(JOINTS, Path(__file__).with_name("poses.toml"), path)


def joint_rotations(angles: np.ndarray) -> np.ndarray:
    """The skeleton's (18, 4) rotations, for (18, 3) radians. Each angle's axis is carried by those before it."""
    rotations = []
    for name, axes, own in zip(JOINTS, ANGLES, angles, strict=True):
        first, second, third = (from_rotation_vector(tuple(a.axis * size)) for a, size in zip(axes, own, strict=True))
        if name == "pelvis":  # it turns about the vertical, however it leans
            first, second, third = third, first, second
        turn = multiply(multiply(first, second), third)
        rotations.append(multiply(turn, _HANGING) if name.endswith("shoulder") else turn)
    for side in SIDES:  # As in a person, the collar bone takes a share of raising the arm above the level.
        collar, shoulder = JOINT[f"{side}_collar"], JOINT[f"{side}_shoulder"]
        arm = multiply(rotations[collar], rotations[shoulder])
        shrug = SHRUG * max(rotate(arm, (1.0, 0.0, 0.0))[2], 0.0) ** 2 * max(1 - angles[collar, 0] / SHRUG, 0.0)
        roll_back = shrug * max(angles[shoulder, 0], 0.0) / np.pi
        rotations[collar] = multiply(from_rotation_vector((roll_back, -shrug, 0.0)), rotations[collar])
        rotations[shoulder] = multiply(inverse(rotations[collar]), arm)
    return np.array(rotations) * [(1, -1, -1, 1) if name.startswith("left") else (1, 1, 1, 1) for name in JOINTS]


def mirrored(angles: np.ndarray) -> np.ndarray:
    """The same pose with left and right exchanged."""
    others = [name.replace("left", "right") if "left" in name else name.replace("right", "left") for name in JOINTS]
    signs = [(1, -1, -1) if name == other else (1, 1, 1) for name, other in zip(JOINTS, others, strict=True)]
    return angles[[JOINT[name] for name in others]] * signs
