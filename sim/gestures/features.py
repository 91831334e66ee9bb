"""A movement's shape, with its speed, size and pauses taken out."""

import functools
from typing import NamedTuple, TypeVar

import numpy as np

from sim.gestures.signal import GRAVITY, Signal

Amount = TypeVar("Amount", float, np.ndarray)

STEPS = 32
FINE_STEPS = 128
ACCELERATION_VECTORS = 3  # at each step; the rest need a gyroscope

BUSY_BLUR = 0.04  # of the signal's length, as are the other blurs
PACE_BLUR = 0.025
SHAPE_BLUR = 0.055
SPIN_WEIGHT = 1.5  # in how busy the hand is, against the accelerometer's 1
IDLE = 0.27  # of the usual busyness; below it, steps are spent on a moment less and less
LONGEST_STEP_S = 0.35  # a longer gap between samples is a logger that stopped, and counts as this
MARGIN = 0.5  # of a movement's length, kept at each end when long rests are cut off

WEIGHTS = (1.0, 0.8, 0.9, 1.2, 0.8)  # acceleration, its integral and its slope; spin and its integral
FLATTENING = (0.8, 1.5, 0.8, 0.8, 0.6)  # 0 keeps each vector's length, and 1 only its direction
SMALL = 0.25  # of the usual length: a shorter vector's direction is mostly noise
ANCHOR = 0.5  # the integral is measured from between its start and its mean
WOBBLE = 0.1  # of the turning's variance
QUIET_M_S2, QUIET_RAD = 0.1, 0.03  # a sensor that saw no more than this gets little weight
STILL = 0.01  # the `size` of a hand at rest


class Features(NamedTuple):
    vectors: np.ndarray  # (STEPS, 3 or 5, 3), in the sensor's axes
    up: np.ndarray  # of length 1 where gravity is plain to see, and 0 where the signal has none
    size: float  # the RMS acceleration in g, or the RMS angle in radians if that is more
    seconds: float  # without its pauses

    @property
    def spun(self) -> bool:
        return bool(self.vectors.shape[1] > ACCELERATION_VECTORS)


def shape_of(signal: Signal) -> Features:
    edges, values = _moving_part(signal)
    step = edges[1] - edges[0]
    busy = _blur(FINE_STEPS, PACE_BLUR) @ _busyness(values, BUSY_BLUR)
    pace = (busy**2 / (busy**2 + IDLE**2)) ** 1.5 + 1e-4
    gravity = values[:, :3].mean(axis=0)
    values = np.c_[values, np.cumsum(values[:, 3:], axis=0) * step]
    progress = np.r_[0, np.cumsum(pace)]
    sums = np.r_[np.zeros_like(values[:1]), np.cumsum(values * pace[:, None], axis=0)]
    values = _blur(STEPS, SHAPE_BLUR) @ _means(progress, sums, STEPS)

    acceleration = values[:, :3] - values[:, :3].mean(axis=0)
    integral = np.cumsum(acceleration, axis=0) - acceleration / 2
    vectors = [acceleration, integral - ANCHOR * integral.mean(axis=0), np.gradient(acceleration, axis=0)]
    shaken, turned = _rms(acceleration), 0.0
    weights = [_share(shaken, QUIET_M_S2)] * ACCELERATION_VECTORS
    if signal.spin is not None:
        angles = values[:, 6:] - values[:, 6:].mean(axis=0)
        turned, steadying = _rms(angles), _steadying(angles)
        vectors += [values[:, 3:6] @ steadying, angles @ steadying]
        weights += [_share(turned, QUIET_RAD)] * 2
    stacked, count = np.stack(vectors), len(vectors)
    squares = (stacked**2).sum(axis=2, keepdims=True)
    exponents = np.reshape(FLATTENING[:count], (-1, 1, 1)) / 2
    stacked /= (squares / (squares.mean(axis=1, keepdims=True) + 1e-30) + SMALL**2) ** exponents
    lengths = np.sqrt((stacked**2).sum(axis=(1, 2))) + 1e-30
    stacked *= (np.multiply(WEIGHTS[:count], weights) / lengths)[:, None, None]
    pull = float(np.linalg.norm(gravity)) + 1e-30
    up = gravity / pull * _share(pull**2, (GRAVITY / 3) ** 2)
    return Features(stacked.transpose(1, 0, 2), up, max(shaken / GRAVITY, turned), progress[-1] * step)


def series_of(shape: Features) -> np.ndarray:
    """The vectors that are compared, scaled so that their squares sum to 1."""
    return (shape.vectors / (np.linalg.norm(shape.vectors) + 1e-30)).astype("f4")


def _moving_part(signal: Signal) -> tuple[np.ndarray, np.ndarray]:
    """Even steps, and the mean of each channel over each, without any long rest before or after."""
    times = np.r_[0, np.cumsum(np.minimum(np.diff(signal.times), LONGEST_STEP_S))]
    values = signal.acceleration if signal.spin is None else np.c_[signal.acceleration, signal.spin]
    sums = np.r_[np.zeros_like(values[:1]), np.cumsum((values[1:] + values[:-1]) * np.diff(times)[:, None] / 2, axis=0)]
    start, end = 0.0, times[-1]
    while True:
        edges, fine = np.linspace(start, end, FINE_STEPS + 1), _means(times, sums, FINE_STEPS, start, end)
        busy = _busyness(fine, 0.02)
        moving = np.flatnonzero(busy >= min(0.15 * busy.max(), 4 * np.percentile(busy, 15)))
        first, last = edges[moving[0]], edges[moving[-1] + 1]
        margin = max(MARGIN * (last - first), 0.1)
        narrower = max(start, first - margin), min(end, last + margin)
        if narrower[1] - narrower[0] > 0.6 * (end - start):
            return edges, fine
        start, end = narrower


def _busyness(values: np.ndarray, blur: float) -> np.ndarray:
    smooth = _blur(FINE_STEPS, blur) @ values
    change = np.gradient(smooth[:, :3], axis=0)
    busy = (change**2).sum(axis=1) / (_rms(change) ** 2 + 1e-30)
    if values.shape[1] > 3:
        spin = _blur(FINE_STEPS, blur / 2) @ values[:, 3:]
        busy += SPIN_WEIGHT**2 * (spin**2).sum(axis=1) / (_rms(spin) ** 2 + 0.1**2)
    return np.sqrt(busy / (busy.mean() + 1e-30))


def _steadying(angles: np.ndarray) -> np.ndarray:
    """The matrix that plays down an axis about which the hand turns little: that is mostly the wrist's wobble."""
    variances, axes = np.linalg.eigh(angles.T @ angles)
    return axes * _share(variances, WOBBLE * variances.sum() + 1e-30) @ axes.T


def _means(
    places: np.ndarray, sums: np.ndarray, steps: int, start: float = 0.0, end: float | None = None
) -> np.ndarray:
    """The means over even steps of something whose running integral is known, so that nothing is aliased."""
    edges = np.linspace(start, places[-1] if end is None else end, steps + 1)
    after = np.searchsorted(places, edges).clip(1, len(places) - 1)
    share = ((edges - places[after - 1]) / (places[after] - places[after - 1]))[:, None]
    return np.diff(sums[after - 1] * (1 - share) + sums[after] * share, axis=0) / (edges[1] - edges[0])


@functools.cache
def _blur(steps: int, width: float) -> np.ndarray:
    """The matrix of a Gaussian filter that takes the ends to last for ever."""
    reach = np.arange(-steps, 2 * steps)
    weights = np.exp(-0.5 * ((np.arange(steps)[:, None] - reach) / (width * steps)) ** 2)
    weights[weights < 1e-9] = 0
    return weights / weights.sum(axis=1, keepdims=True) @ np.eye(steps)[reach.clip(0, steps - 1)]


def _rms(vectors: np.ndarray) -> float:
    return float(np.linalg.norm(vectors) / np.sqrt(len(vectors)))


def _share(value: Amount, half: float) -> Amount:
    return value**2 / (value**2 + half**2)
