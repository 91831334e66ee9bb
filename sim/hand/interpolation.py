"""Hands between two poses."""

import numpy as np

from sim.rig.poses import pose, store_pose
from sim.rig.rotations import nlerp
from sim.rig.vectors import lerp
from sim.runtime.compiled import kernel


def blend_hands(start: np.ndarray, end: np.ndarray, share: float) -> np.ndarray:
    """Each joint moved straight towards its end pose: cheap, and true to the bones for poses a frame apart."""
    joints = np.empty((21, 7))
    _blend(start, end, share, joints)  # a kernel takes longer to return a new array than to fill one
    return joints


@kernel
def _blend(start: np.ndarray, end: np.ndarray, share: float, joints: np.ndarray) -> None:
    for joint in range(21):
        a, b = pose(start[joint]), pose(end[joint])
        store_pose(joints[joint], (lerp(a[0], b[0], share), nlerp(a[1], b[1], share)))
