"""The tracker's figures, and errors of that size: slow drift, and jitter. docs/baselines.md gives the sources."""

import math
from dataclasses import dataclass

import numpy as np

from sim.hand.shape import HandShape

MEAN_OVER_SIGMA_1D, MEAN_OVER_SIGMA_3D = math.sqrt(2 / math.pi), math.sqrt(8 / math.pi)


@dataclass(frozen=True)
class OpticalModel:
    # A Leap Motion Controller under Orion
    field_of_view_deg: tuple[float, float] = (140.0, 120.0)  # across, and up and down
    range_m: float = 0.8
    # A Quest 2 (Abdlkarim et al. 2023): mean absolute errors, and delay
    fingertip_error_m: float = 0.011
    joint_error_deg: float = 9.6
    latency_s: float = 0.045
    # Leap recordings, by `python -m benchmarks.baselines`
    rate_hz: float = 115.0
    jitter_m: float = 0.00044  # of a fingertip from frame to frame, along each axis
    # Assumed
    error_memory_s: float = 1.0  # errors depend on the view of the hand, so they change about as fast as that does
    hidden_lag_s: float = 0.15  # a hidden digit is guessed from the rest, and so follows late
    least_seen: float = 0.2  # with a smaller share of its keypoints in sight, the hand is lost
    reacquisition_s: float = 0.1  # in sight for this long before it is found again
    objects_hide: bool = False  # a camera sees through a virtual object; true is for physical props


class Errors:
    """Unrelated errors of 9.6° in three joints would put a fingertip out by far more than 1.1 cm.

    So a digit's errors are those that cancel at its tip, as when a tracker finds the tip and guesses the joints
    between, and the tip's error is a shift of the whole hand.
    """

    def __init__(self, model: OpticalModel, seed: int) -> None:
        self._random = np.random.default_rng(seed)
        self._kept = math.exp(-1 / (model.rate_hz * model.error_memory_s))
        self._wandering = self._random.standard_normal((6, 3))
        levers = HandShape.typical("right").lengths[:, ::-1].cumsum(axis=1)[:, ::-1]
        self._levers = levers / np.linalg.norm(levers, axis=1, keepdims=True)
        joint_error = math.radians(model.joint_error_deg)
        self._bend_sigma = joint_error / MEAN_OVER_SIGMA_1D / np.sqrt(1 - self._levers**2).mean()
        self._shift_sigma = model.fingertip_error_m / MEAN_OVER_SIGMA_3D
        self._jitter = model.jitter_m

    def next(self) -> tuple[np.ndarray, np.ndarray]:
        """For the next frame: a shift of the hand, and the (5, 3) errors in flexion."""
        fresh = self._random.standard_normal((7, 3))
        self._wandering = self._kept * self._wandering + math.sqrt(1 - self._kept**2) * fresh[:6]
        bends = self._wandering[:5]
        bends = bends - self._levers * (bends * self._levers).sum(axis=1, keepdims=True)
        return self._wandering[5] * self._shift_sigma + fresh[6] * self._jitter, bends * self._bend_sigma
