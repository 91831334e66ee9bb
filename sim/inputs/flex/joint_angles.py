"""From sensors to joint angles, by a line through two known poses (Neshaug 2010, §7.2).

    θ = θ_flat + share × (θ_curled − θ_flat),  where  share = (s − s_flat) / (s_curled − s_flat)

The curled pose is an O with the thumb's tip on the index finger's, because a pinch is where an error shows most.
"""

import functools
import itertools

import numpy as np
from scipy.optimize import least_squares

from sim.hand.coupling import CURL, FLEXION, NATURAL_LIMITS, SPREAD, TWIST, filled_in
from sim.hand.kinematics import pose_hand
from sim.hand.shape import HandShape
from sim.inputs.flex.layout import FLEXIONS

_TYPICAL_O = np.radians([55, 35, 24])  # the fingers' curl, the thumb's, and the thumb's spread
_OPPOSED = np.radians(-30)  # the twist that turns the thumb's pad to the fingers
_METRES_PER_RADIAN = 0.002  # so slight a pull towards the typical O that the tips still meet

# What each spread sensor adds to the first bones' flexion and spread in the flat pose, where the fingers are spread
# wide and the thumb lies against the index finger. In the O it adds nothing.
_FANNED_DEG = {
    "thumb_spread": {0: (22, -12)},
    "index_spread": {1: (0, 12)},
    "ring_spread": {3: (0, -8), 4: (0, -8)},
    "little_spread": {4: (0, -10)},
}


class AngleModel:
    def __init__(self, shape: HandShape) -> None:
        self.shape = shape
        self._curled = _closed_o(shape)
        self._line = functools.lru_cache(16)(self._fit_line)

    def angles(self, sensors: tuple[str, ...], shares: np.ndarray) -> tuple[np.ndarray, int]:
        """The hand's angles, and a bit for each part that has no working sensor. A broken one's share is NaN."""
        working = np.isfinite(shares)
        flat, slopes, inferred = self._line(tuple(itertools.compress(sensors, working)))
        return (flat + slopes @ shares[working]).clip(NATURAL_LIMITS[..., 0], NATURAL_LIMITS[..., 1]), inferred

    def _fit_line(self, sensors: tuple[str, ...]) -> tuple[np.ndarray, np.ndarray, int]:
        measured = np.zeros((5, 3), bool)
        for name in FLEXIONS.keys() & sensors:
            measured[FLEXIONS[name]] = True
        flat, slopes = np.zeros((5, 3, 3)), np.zeros((5, 3, 3, len(sensors)))
        for index, name in enumerate(sensors):
            slope = slopes[..., index]
            if joint := FLEXIONS.get(name):
                slope[(*joint, FLEXION)] = self._curled[(*joint, FLEXION)]
                slope[:] = filled_in(slope, measured)
                slope[0, 0] = self._curled[0, 0] * slope[0, 0, FLEXION] / self._curled[0, 0, FLEXION]  # it rolls over
            for digit, degrees in _FANNED_DEG.get(name, {}).items():
                flat[digit, 0, :TWIST] += np.radians(degrees)
                slope[digit, 0, :TWIST] -= np.radians(degrees)
        return flat, slopes, sum(2 << int(bone) for bone in np.flatnonzero(~measured))


def _closed_o(shape: HandShape) -> np.ndarray:
    def posed(free: np.ndarray) -> np.ndarray:
        angles = np.zeros((5, 3, 3))
        angles[..., FLEXION] = CURL * free[[1, 0, 0, 0, 0], None]
        angles[0, 0, SPREAD], angles[0, 0, TWIST] = free[2], _OPPOSED
        return angles

    def misfit(free: np.ndarray) -> np.ndarray:
        joints = pose_hand(shape, posed(free))
        return np.r_[joints[4, :3] - joints[8, :3], (free - _TYPICAL_O) * _METRES_PER_RADIAN]

    return posed(least_squares(misfit, _TYPICAL_O, bounds=np.radians([[30, 10, -10], [80, 60, 30]])).x)
