"""What the glove and its tracker showed during one step of a calibration."""

import math

import numpy as np
from scipy.spatial.transform import Rotation

from glove_pi.protocol import IMUS as IMU_NAMES
from sim.frame import TrackerSample
from sim.inputs.glove.streams import Streams

STILL = math.radians(2.5)  # RMS about the mean: over twice a sensor's noise, and above tremor
TRACKER_STILL_M = 0.005
FEWEST_SAMPLES = 4


class Refused(Exception):
    """A calibration that cannot be trusted. The text is the cause and the remedy."""


class ImuTake:
    def __init__(self) -> None:
        self.working = -1  # the IMUs that worked throughout
        self.times: list[float] = []
        self.trackers: list[TrackerSample] = []
        self._turns: list[np.ndarray] = []

    def add(self, streams: Streams, tracker: TrackerSample | None) -> None:
        self.working &= streams.working
        self.times.append(streams.time)
        self._turns.append(streams.turns.copy())
        if tracker:
            self.trackers.append(tracker)

    @property
    def turns(self) -> np.ndarray:
        """(samples, 15, 4)"""
        return np.array(self._turns)

    @property
    def tracker_poses(self) -> np.ndarray:
        return np.array([tracker.tracker_to_room for tracker in self.trackers])

    def still(self, what: str, limit: float = STILL) -> np.ndarray:
        """Each IMU's mean orientation, (15, 4), if the hand kept still."""
        mean, spread = steady(self.turns)
        moved = [name for imu, name in enumerate(IMU_NAMES) if self.working >> imu & 1 and spread[imu] > limit]
        if moved:
            raise Refused(f"the hand moved ({moved[0]}) while {what}; hold it still until the prompt changes")
        if self.trackers and np.linalg.norm(self.tracker_poses[:, :3].std(axis=0)) > TRACKER_STILL_M * limit / STILL:
            raise Refused(f"the hand moved (tracker) while {what}; hold it still until the prompt changes")
        return mean


def principal(turns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Eigenvalues and eigenvectors of each sensor's mean q qᵀ, smallest first. The signs of q do not matter."""
    return np.linalg.eigh(np.einsum("tni,tnj->nij", turns, turns) / len(turns))


def steady(turns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean of (samples, sensors, 4) orientations, and the RMS angle about it."""
    values, vectors = principal(turns)
    return vectors[..., 3], 2 * np.sqrt(np.maximum(1 - values[:, 3], 0))


def ups(turns: np.ndarray) -> np.ndarray:
    """Where up is in each sensor's own frame. No heading error changes that."""
    return Rotation.from_quat(turns.reshape(-1, 4)).apply([0, 0, 1], inverse=True).reshape(*turns.shape[:-1], 3)
