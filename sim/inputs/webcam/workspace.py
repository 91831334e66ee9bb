"""From the small space before the camera to the whole table."""

import math

import numpy as np

from sim.hand import MIDDLE_KNUCKLE
from sim.inputs.webcam.messages import CameraSetup
from sim.rig.rotations import from_rotation_vector, multiply, quat, rotate
from sim.rig.vectors import vec
from sim.world.scene import Table

HOME_Y_M = -0.25  # where a hand begins
GAIN = np.array([1.5, 1.0, 1.5])  # depth is measured least well, so it is not magnified
SIDE_SHARE, TABLE_SHARE = 0.55, 0.6  # of the way from the picture's middle to its side, and to its bottom
BACK_M, FORWARD_M = 0.08, 0.18  # from where the hand began
SLIDE_PER_S, FASTEST_SLIDE_M_S = 8.0, 0.6
LOWEST_M = 0.004  # of a keypoint above the table
_HALF_TURN = (0.0, 0.0, 1.0, 0.0)


def upright(joints: np.ndarray, setup: CameraSetup) -> np.ndarray:
    """A hand's (21, 7) joints, turned from the frame of a camera that faces the user to the table's axes."""
    turn = multiply(_HALF_TURN, from_rotation_vector((-math.radians(90 + setup.tilt), 0.0, 0.0)))
    return np.column_stack([*rotate(turn, vec(joints.T)), *multiply(turn, quat(joints.T[3:]))])


class CameraWorkspace:
    """A box before the camera that stands for part of the table, and slides over it while a hand is outside the box.

    This is the bubble technique of haptic devices. A gain that reached the whole table would magnify the noise too.
    """

    def __init__(self, setup: CameraSetup, table: Table, start: np.ndarray, aspect: float) -> None:
        """`start` is an upright hand's place, and `aspect` is the picture's width over its height."""
        tilt = np.radians(setup.tilt)
        ahead = np.array([0.0, -np.cos(tilt), -np.sin(tilt)])
        distance = start @ ahead
        half_width, half_height = np.array([aspect, 1]) / max(aspect, 1) * distance / setup.focal_length / 2
        self._origin = np.array([0.0, start[1], min(distance * ahead[2] - TABLE_SHARE * half_height, start[2] - 0.1)])
        self._box = np.array([(-SIDE_SHARE * half_width, -BACK_M), (SIDE_SHARE * half_width, FORWARD_M)])
        self._half_table = np.divide(table.size, 2)
        self._home = np.array([0.0, max(HOME_Y_M, -self._half_table[1]), 0.0])

    @property
    def reach(self) -> np.ndarray:
        """The two opposite corners of the part of the table that the box now stands for."""
        return self._home[:2] + self._box * GAIN[:2]

    def slide(self, places: list[np.ndarray], seconds: float) -> None:
        """Follow the upright hands that are outside the box, until its side meets the table's edge."""
        flat = (np.array(places) - self._origin)[:, :2]
        outside = (flat - flat.clip(*self._box)).sum(axis=0)
        step = (SLIDE_PER_S * outside).clip(-FASTEST_SLIDE_M_S, FASTEST_SLIDE_M_S) * seconds
        low, high = self.reach
        self._home[:2] += step.clip(np.minimum(-self._half_table - low, 0), np.maximum(self._half_table - high, 0))

    def on_table(self, joints: np.ndarray) -> np.ndarray:
        """Where an upright hand is in the world. It keeps its size, and does not go through the table."""
        place = joints[MIDDLE_KNUCKLE, :3]
        shift = self._home + (place - self._origin) * GAIN - place
        shift[2] = max(shift[2], LOWEST_M - joints[:, 2].min())
        return joints + np.r_[shift, 0, 0, 0, 0]
