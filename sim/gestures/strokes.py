"""The six built-in gestures, generated as palm poses over time, and what an IMU on the palm makes of them.

A stroke starts and ends at rest at the origin, palm down, with the fingers along +X. The left hand's is the mirror
image of the right's.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from sim.errors import InputError
from sim.files.settings import unknown
from sim.gestures.signal import GRAVITY
from sim.hand.shape import Side
from sim.rig.keyframes import minimum_jerk

SENSOR_IN_PALM = (0.05, 0.0, 0.02)  # on the back of the hand, so that a turn of the wrist accelerates it
SPEEDS, SIZES, MOST_TILT = (0.8, 1.25), (0.8, 1.2), np.radians(15)
MOST_HURRY = 0.2  # how much faster or slower the first half may be than the whole

# From the share of a stroke that has passed, to forwards, left and up in metres, then roll, pitch and yaw in degrees.
# A positive roll lifts a right thumb, and a positive pitch lowers the fingers.
Path = Callable[[np.ndarray], tuple[np.ndarray | float, ...]]


def _there_and_back(share: np.ndarray, start: float = 0.0, end: float = 1.0) -> np.ndarray:
    """0, 1 and 0 again, with neither speed nor acceleration at its ends."""
    within = np.clip((share - start) / (end - start), 0, 1)
    return (4 * within * (1 - within)) ** 3


def _eased(share: np.ndarray) -> np.ndarray:
    return minimum_jerk(np.clip(share, 0, 1))


def _wave(share: np.ndarray) -> tuple[np.ndarray | float, ...]:
    raised = _eased(share / 0.3) * _eased((1 - share) / 0.3)
    swing = raised * np.sin(6 * np.pi * share)
    return 0.0, 0.04 * swing, 0.08 * raised, 0.0, -60 * raised, 25 * swing


def _circle(share: np.ndarray) -> tuple[np.ndarray | float, ...]:
    angle = 2 * np.pi * _eased(share)
    across, up = np.sin(angle), 1 - np.cos(angle)
    return 0.0, 0.12 * across, 0.12 * up, 0.0, -10 * up, 12 * across


def _lift(share: np.ndarray) -> tuple[np.ndarray | float, ...]:
    raised = _there_and_back(share)
    return 0.0, 0.0, 0.3 * raised, 0.0, -25 * raised, 0.0


def _chop(share: np.ndarray) -> tuple[np.ndarray | float, ...]:
    on_edge = _eased(share / 0.4) * _eased((1 - share) / 0.35)
    height = _there_and_back(share, 0.0, 0.65) - 0.6 * _there_and_back(share, 0.4, 1.0)
    return 0.0, 0.0, 0.13 * height, 75 * on_edge, -35 * height, 0.0


def _punch(share: np.ndarray) -> tuple[np.ndarray | float, ...]:
    out = _there_and_back(share)
    return 0.28 * out, 0.03 * out, 0.0, 0.0, 0.0, 10 * out


def _twist(share: np.ndarray) -> tuple[np.ndarray | float, ...]:
    return 0.0, 0.0, 0.0, 140 * _there_and_back(share), 0.0, 0.0


_STROKES: dict[str, tuple[float, Path]] = {  # each with its usual seconds
    "wave": (1.6, _wave),
    "circle": (1.3, _circle),
    "lift": (1.1, _lift),
    "chop": (1.2, _chop),
    "punch": (0.8, _punch),
    "twist": (1.0, _twist),
}
NAMES = tuple(_STROKES)


class Stroke(NamedTuple):
    times: np.ndarray  # evenly spaced, from 0
    poses: np.ndarray  # (times, 7): palm to world


def stroke(name: str, seed: int | None = None, side: Side = "right", hertz: float = 100.0) -> Stroke:
    """With a seed it has a speed, rhythm, size and tilt of its own, as on another day."""
    if name not in _STROKES:
        raise InputError(unknown("built-in gesture", name, list(NAMES)))
    seconds, path = _STROKES[name]
    hurry, size, tilt = 0.0, np.ones(6), Rotation.identity()
    if seed is not None:
        rng = np.random.default_rng([seed, NAMES.index(name)])
        seconds, hurry = seconds / rng.uniform(*SPEEDS), rng.uniform(-MOST_HURRY, MOST_HURRY)
        size = rng.uniform(*SIZES) * rng.uniform(0.9, 1.1, 6)
        tilt = Rotation.from_rotvec(rng.uniform(-1, 1, 3) * MOST_TILT / np.sqrt(3))
    times = np.arange(round(seconds * hertz) + 1) / hertz
    share = times / times[-1]
    moves = size * np.column_stack(np.broadcast_arrays(*path(share + hurry * share * (1 - share))))
    roll, pitch, yaw = np.radians(moves[:, 3:].T)
    turns = tilt * Rotation.from_euler("YZX", np.c_[pitch, yaw, roll])
    poses = np.c_[tilt.apply(moves[:, :3]), turns.as_quat()]
    return Stroke(times, poses * (1, -1, 1, -1, 1, -1, 1) if side == "left" else poses)


def sensed(times: np.ndarray, poses: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The times, acceleration with gravity, and spin, in the palm's frame, of a palm that moves through these poses."""
    turns = Rotation.from_quat(poses[:, 3:])
    places, steps = poses[:, :3] + turns.apply(SENSOR_IN_PALM), np.diff(times)[:, None]
    still = np.zeros((1, 3))
    speeds = np.r_[still, np.diff(places, axis=0) / steps, still]
    spins = np.r_[still, (turns[:-1].inv() * turns[1:]).as_rotvec() / steps, still]
    spans = (np.r_[steps[:1], steps] + np.r_[steps, steps[-1:]]) / 2
    acceleration = turns.apply(np.diff(speeds, axis=0) / spans + (0, 0, GRAVITY), inverse=True)
    return times, acceleration, (spins[:-1] + spins[1:]) / 2
