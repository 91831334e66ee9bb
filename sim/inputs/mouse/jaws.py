"""The mouse hand's poses: a right hand that reaches down and closes its fingers against its thumb."""

import numpy as np

from sim.hand.capsules import capsules
from sim.hand.kinematics import pose_hand
from sim.hand.shape import HandShape
from sim.rig.poses import compose
from sim.rig.rotations import IDENTITY, from_rotation_vector
from sim.rig.vectors import ZERO, vec


def _angles(thumb: list[list[float]], flexions: list[float], spreads: list[float]) -> np.ndarray:
    fingers = [[[flexions[0], spread, 0], [flexions[1], 0, 0], [flexions[2], 0, 0]] for spread in spreads]
    return np.radians([thumb, *fingers])


_STRETCHED = _angles([[45, 50, -16], [9, 39, 0], [6, 0, 0]], [-15, 0, 0], [0, 0, 0, 0])
_OPEN = _angles([[46, 23, -16], [16, 34, 0], [13, 0, 0]], [12, 18, 12], [0, 0, 0, 0])
_SHUT = _angles([[46, 5, -22], [12, 14, 0], [9, 0, 0]], [58, 36, 18], [-8, 0, 6, 12])
_THUMB_TIP, _FINGER_TIPS = 6, [9, 12]  # among the hand's capsules


class Jaws:
    """A digit's *closure* is 0 when wide open, 1 where thumb and fingers meet, and -1 when stretched to let go."""

    def __init__(self) -> None:
        self._shape = HandShape.typical("right")
        self._closures = np.linspace(0, 0.95, 20)
        tips = np.array([capsules(self._posed(np.full(5, closure)))[:, 3:6] for closure in self._closures])
        thumb, fingers = tips[:, _THUMB_TIP], tips[:, _FINGER_TIPS].mean(axis=1)
        span = fingers - thumb
        self._widths = np.linalg.norm(span, axis=1)
        # Tips that nearly meet say little about which way they closed.
        pitches = np.arctan2(span[:, 2] + 0.005, span[:, 0] + 0.01)
        self._middles_and_pitches = np.c_[(thumb + fingers) / 2, pitches]

    def closure_for(self, width: float) -> float:
        return float(np.interp(-width, -self._widths, self._closures))

    def joints(self, level_at: float, closures: np.ndarray) -> np.ndarray:
        """The hand whose jaws, at a closure of `level_at`, are level and either side of the origin."""
        *middle, pitch = self._middles_and_pitches.T @ np.maximum(0, 1 - abs(self._closures - level_at) / 0.05)
        palm_to_jaws = compose((ZERO, from_rotation_vector((0.0, pitch, 0.0))), (vec(-np.array(middle)), IDENTITY))
        return self._posed(closures, *palm_to_jaws)

    def _posed(self, closures: np.ndarray, position: tuple = ZERO, orientation: tuple = IDENTITY) -> np.ndarray:
        shares = closures[:, None, None]
        angles = _OPEN + np.where(shares > 0, _SHUT - _OPEN, _OPEN - _STRETCHED) * shares
        return pose_hand(self._shape, angles, np.array(position + orientation))
