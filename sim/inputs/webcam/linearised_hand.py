"""Where MediaPipe's landmarks lie on a posed hand, and how they move with its pose and its shape."""

import numpy as np

from sim.hand import MIDDLE_KNUCKLE
from sim.rig.poses import pose
from sim.rig.rotations import rotate
from sim.rig.vectors import Vec, along, cross, store, sub, vec
from sim.runtime.compiled import inlined, kernel

# The Jacobian's columns: the knuckle's place, a turn about it, the 45 angles, then the shape's roots and lengths.
PLACE, TURN, ANGLES, ROOTS, LENGTHS, COLUMNS = 0, 3, 6, 51, 66, 81


@kernel
def linearised(
    joints: np.ndarray, angles: np.ndarray, mirror: float, offsets: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The (21, 3) landmarks, each `offsets` along its bone from a keypoint, and their (21, COLUMNS, 3) Jacobian."""
    points, jacobian = np.empty((21, 3)), np.zeros((21, COLUMNS, 3))
    palm, axes = pose(joints[0])[1], np.eye(3)
    for row in range(21):
        carrier = palm if row % 4 == 1 else pose(joints[row])[1]  # a digit's root is part of the palm
        store(points[row], along(vec(joints[row]), rotate(carrier, vec(axes[0])), offsets[row]))
        for axis in range(3):
            jacobian[row, PLACE + axis, axis] = 1.0
            store(
                jacobian[row, TURN + axis], cross(vec(axes[axis]), sub(vec(points[row]), vec(joints[MIDDLE_KNUCKLE])))
            )
            if row:
                store(jacobian[row, ROOTS + 3 * ((row - 1) // 4) + axis], rotate(palm, vec(axes[axis])))
    for digit in range(5):
        for bone in range(3):
            first, number = 1 + 4 * digit + bone, 3 * digit + bone
            start, frame = pose(joints[first])
            hinges = _hinges(vec(angles[digit, bone]), mirror)
            for row in range(first if bone else first + 1, 5 + 4 * digit):
                if row > first:
                    store(jacobian[row, LENGTHS + number], rotate(frame, vec(axes[0])))
                for axis in range(3):
                    swept = cross(rotate(frame, hinges[axis]), sub(vec(points[row]), start))
                    store(jacobian[row, ANGLES + 3 * number + axis], swept)
    return points, jacobian


@inlined
def _hinges(angles: Vec, mirror: float) -> tuple[Vec, Vec, Vec]:
    """The axes of flexion, spread and twist in the bent bone's own frame; see `from_joint_angles`."""
    spread, twist = angles[1] * mirror, angles[2] * mirror
    flexion_axis = (np.sin(spread), np.cos(spread) * np.cos(twist), -np.cos(spread) * np.sin(twist))
    return flexion_axis, (0.0, mirror * np.sin(twist), mirror * np.cos(twist)), (mirror, 0.0, 0.0)
