"""The body's 18 joints.

At rest the body stands on z = 0 in a T, palms down, and faces +Y, so its right arm lies along +X. Every joint's axes
are then the world's. A joint turns the bone that leaves it: `left_elbow` moves the forearm.
"""

import numpy as np

from sim.hand.shape import SIDES
from sim.rig.poses import compose, pose, store_pose
from sim.rig.rotations import quat
from sim.rig.vectors import vec
from sim.runtime.compiled import kernel

# Each joint's parent, and its place at rest in a body that is 1.75 m tall. The limbs are the right ones.
_TRUNK = {
    "pelvis": ("", (0.0, 0.0, 0.970)),
    "spine": ("pelvis", (0.0, 0.0, 1.070)),
    "chest": ("spine", (0.0, 0.0, 1.230)),
    "head": ("chest", (0.0, 0.0, 1.520)),
}
_LIMBS = {
    "collar": ("chest", (0.030, 0.0, 1.415)),
    "shoulder": ("collar", (0.180, 0.0, 1.415)),
    "elbow": ("shoulder", (0.475, 0.0, 1.415)),
    "wrist": ("elbow", (0.730, 0.0, 1.415)),
    "hip": ("pelvis", (0.090, 0.0, 0.920)),
    "knee": ("hip", (0.090, 0.0, 0.495)),
    "ankle": ("knee", (0.090, 0.0, 0.075)),
}
_TIPS = {"head": (0.0, 0.0, 0.230), "wrist": (0.185, 0.0, 0.0), "ankle": (0.0, 0.190, -0.075)}

_JOINTS = _TRUNK | {
    f"{side}_{name}": (parent if parent in _TRUNK else f"{side}_{parent}", (sign * x, y, z))
    for side, sign in zip(SIDES, (-1, 1), strict=True)
    for name, (parent, (x, y, z)) in _LIMBS.items()
}

JOINTS = tuple(_JOINTS)  # parents come first, and each limb is in one run
JOINT = {name: number for number, name in enumerate(JOINTS)}
PARENTS = np.array([JOINT.get(parent, -1) for parent, _ in _JOINTS.values()])


def rest_positions() -> np.ndarray:
    """Where the joints are at rest, (18, 3)."""
    return np.array([place for _, place in _JOINTS.values()])


def rest_offsets() -> np.ndarray:
    """Each joint's place in its parent's frame, (18, 3). The pelvis has no parent, and gets zero."""
    positions = rest_positions()
    return positions - positions[np.maximum(PARENTS, 0)]


def tip_offsets() -> dict[int, np.ndarray]:
    """For each joint that has no child, where its bone ends in its own frame: the crown, fingertips and toes."""
    return {
        number: np.multiply(_TIPS[kind], (-1 if name.startswith("left") else 1, 1, 1))
        for name, number in JOINT.items()
        if (kind := name.rpartition("_")[2]) in _TIPS
    }


def joint_poses(position: np.ndarray, rotations: np.ndarray) -> np.ndarray:
    """Forward kinematics: each joint's pose in the world, (..., 18, 7).

    `position` (..., 3) is the pelvis's. `rotations` (..., 18, 4) are each relative to the parent, as in a `Keyframe`.
    """
    positions = np.array(position, float).reshape(-1, 3)
    turns = np.array(rotations, float).reshape(len(positions), len(JOINTS), 4)
    return _chained(positions, turns, rest_offsets(), PARENTS).reshape(*np.shape(rotations)[:-1], 7)


@kernel
def _chained(positions: np.ndarray, rotations: np.ndarray, offsets: np.ndarray, parents: np.ndarray) -> np.ndarray:
    poses = np.empty((len(positions), len(parents), 7))
    for frame, turns in enumerate(rotations):
        store_pose(poses[frame, 0], (vec(positions[frame]), quat(turns[0])))
        for joint in range(1, len(parents)):
            parent_to_world = pose(poses[frame, parents[joint]])
            store_pose(poses[frame, joint], compose(parent_to_world, (vec(offsets[joint]), quat(turns[joint]))))
    return poses
