"""Naming one movement."""

import functools
from typing import NamedTuple

import numpy as np

from sim.gestures.dtw import nearest
from sim.gestures.features import STEPS, STILL, Features, series_of, shape_of
from sim.gestures.library import Library
from sim.gestures.signal import Signal

WINDOW, LOOSE_STEPS, SKIP = STEPS // 5, STEPS // 10, 0.35 / STEPS
OWN_TILT_RAD = 0.3  # a tilt under this may be the gesture's doing, so less of it is taken out
TILT_SHARE = 0.3  # of a small tilt, that is taken out
MOST_DISTANCE = {True: 0.71, False: 0.745}  # with and without a gyroscope
UNRELATED = 1.0  # about the distance between two different gestures
RIVAL_EXPONENT = 0.35
SMALLEST, SLOWEST = 1 / 8, 4.0  # against the example


class Recognition(NamedTuple):
    gesture: str | None  # None where nothing fits
    nearest: str
    distance: float  # 0 for the same shape, and about 1 for an unrelated one


class Recogniser:
    def __init__(self, library: Library) -> None:
        if not library.examples:
            raise ValueError("a library needs at least one example")
        self.library = library
        self._names = np.array([example.name for example in library.examples], object)
        self._spun = all(example.signal.spin is not None for example in library.examples)
        self._templates = functools.cache(functools.partial(_templates, library))

    def recognise(self, signal: Signal) -> Recognition:
        return self.answer(self.shape(signal))

    def shape(self, signal: Signal) -> Features:
        """The gyroscope affects a shape's timing and size, so it is left out of both sides or neither."""
        return shape_of(signal if self._spun else signal._replace(spin=None))

    def answer(self, shape: Features) -> Recognition:
        """A gesture fits if it is near, and nearer the more alike the next gesture is: d₁ / d₂ᵏ is small."""
        shapes, series, templates = self._lined_up(shape)
        best, distance = nearest(series, templates, WINDOW, LOOSE_STEPS, SKIP)
        name, example = self._names[best], shapes[best]
        if distance > MOST_DISTANCE[shape.spun]:  # whatever the next one is
            return Recognition(None, name, distance)
        rival = _least(series, templates[self._names != name])
        fits = (
            distance <= MOST_DISTANCE[shape.spun] * rival**RIVAL_EXPONENT
            and shape.size > max(STILL, SMALLEST * example.size)
            and 1 / SLOWEST < shape.seconds / example.seconds < SLOWEST
        )
        return Recognition(name if fits else None, name, distance)

    def rival(self, shape: Features, name: str) -> float:
        """The distance to the nearest gesture but this one."""
        _, series, templates = self._lined_up(shape)
        return _least(series, templates[self._names != name])

    def _lined_up(self, shape: Features) -> tuple[list[Features], np.ndarray, np.ndarray]:
        """The examples' shapes, this shape's series, and theirs at its tilt."""
        shapes, ups, vectors = self._templates(shape.spun)
        series = series_of(shape).reshape(STEPS, -1)
        return shapes, series, (vectors @ _tilts(ups, shape.up)).reshape(-1, *series.shape)


def _least(series: np.ndarray, templates: np.ndarray) -> float:
    return min(UNRELATED, nearest(series, templates, WINDOW, LOOSE_STEPS, SKIP)[1]) if len(templates) else UNRELATED


def _templates(library: Library, with_spin: bool) -> tuple[list[Features], np.ndarray, np.ndarray]:
    """Each example's shape, its gravity, and all of its vectors as rows."""
    shapes = [shape_of(signal if with_spin else signal._replace(spin=None)) for _, signal in library.examples]
    return shapes, np.array([one.up for one in shapes]), np.array([series_of(one).reshape(-1, 3) for one in shapes])


def _tilts(ups: np.ndarray, up: np.ndarray) -> np.ndarray:
    """For row vectors, the least turns that bring each of `ups` near to `up`."""
    axes = ups @ np.cross(np.eye(3), up)
    sines, cosines = np.linalg.norm(axes, axis=1), ups @ up
    angles = np.arctan2(sines, cosines)
    angles = (angles - OWN_TILT_RAD * np.tanh((1 - TILT_SHARE) * angles / OWN_TILT_RAD)) * np.hypot(sines, cosines)
    turning = np.cross((axes / (sines[:, None] + 1e-30))[:, None], np.eye(3))
    angles = angles[:, None, None]
    return (np.eye(3) + np.sin(angles) * turning + (1 - np.cos(angles)) * turning @ turning).astype("f4")
