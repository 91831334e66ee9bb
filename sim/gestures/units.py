"""The units of a file's acceleration and spin, each decided once for the whole file."""

from pathlib import Path

import numpy as np

from sim.errors import InputError
from sim.gestures import columns
from sim.gestures.library import FEWEST_SAMPLES
from sim.gestures.signal import GRAVITY, Signal

ACCELERATION_UNITS = {"m/s2": 1.0, "g": GRAVITY, "mg": GRAVITY / 1000}
MOST_G = 4.0  # a hand does not keep up more than this, so a larger usual size is in another unit
MOST_M_S2 = 5 * GRAVITY  # likewise
LEAST_M_S2 = 0.7 * GRAVITY  # of readings that include gravity
MOST_RAD_S = 30.0
MOST_SKETCH_RAD_S = 8.0  # lower, as the TinyML sketch prints °/s unless it has been changed
TURN_OVER_S = 0.2
MOST_OVERSTATED = 6.0  # a swing's own acceleration can hide a part of its turn, but not this much


def in_si_units(path: Path, header: list[str], titles: list[str], values: np.ndarray, units: str | None) -> np.ndarray:
    """`values` are acceleration, spin and gravity, with the `titles` of their x columns.

    A unit that the header or the layout gives comes before `units`, and that before any that the numbers suggest.
    """
    acceleration, spin, gravity = values[:, :3], values[:, 3:6], values[:, 6:]
    readings, spins, pulls = map(_readings, (acceleration, spin, gravity))
    if len(readings) < FEWEST_SAMPLES:
        return values
    low, high = readings.min(axis=0), readings.max(axis=0)
    fastest = float(np.percentile(abs(spins), 99)) if len(spins) else 0.0
    in_degrees = fastest > (MOST_SKETCH_RAD_S if columns.is_tinyml(header) else MOST_RAD_S)
    spin = spin * (columns.spin_unit(titles[1]) or (np.radians(1) if in_degrees else 1.0))
    if (high == 1).all() and ((low == 0).all() or (low == -1).all()):  # each axis was stretched, so gravity is lost
        return np.c_[(acceleration - readings.mean(axis=0)) * GRAVITY / (high - low), spin, gravity]
    unit = (
        columns.acceleration_unit(titles[0])
        or _unit_of_layout(path, header, titles[0], pulls)
        or ACCELERATION_UNITS.get(units or "")
        or _unit_by_size(readings, from_chip=in_degrees or columns.is_tinyml(header))
    )
    if not unit:
        raise InputError(
            f"{path}: its acceleration shows no steady gravity, so it could be in g or in m/s²; "
            f"give --units g or --units m/s2, or write the unit in the header, as in '{titles[0]} (g)'"
        )
    return np.c_[acceleration * unit, spin, gravity * unit]


def is_spin_in_degrees(signals: list[Signal]) -> bool:
    """Whether spins that are small enough for rad/s would turn gravity far more than the accelerometer shows.

    In the sensor's frame gravity changes as da/dt = a × ω, and a slow motion in °/s overstates that 57 times.
    """
    expected = seen = 0.0
    for times, acceleration, spin in signals:
        if spin is not None and has_gravity(acceleration):
            turned = np.cumsum(np.cross(acceleration, spin) * np.gradient(times)[:, None], axis=0)
            later = times.searchsorted(times + TURN_OVER_S).clip(max=len(times) - 1)
            expected += np.square(turned[later] - turned).sum()
            seen += np.square(acceleration[later] - acceleration).sum()
    return expected > MOST_OVERSTATED**2 * seen > 0


def has_gravity(acceleration: np.ndarray) -> bool:
    """A movement's own acceleration nearly cancels, so a mean that is large beside the spread is gravity."""
    if len(acceleration) < FEWEST_SAMPLES:
        return False
    return bool(np.linalg.norm(acceleration.mean(axis=0)) > 0.5 * np.linalg.norm(acceleration.std(axis=0)))


def _readings(vectors: np.ndarray) -> np.ndarray:
    return vectors[np.isfinite(vectors).all(axis=1) & vectors.any(axis=1)]


def _unit_of_layout(path: Path, header: list[str], title: str, pulls: np.ndarray) -> float | None:
    if len(pulls):
        return GRAVITY if np.median(np.linalg.norm(pulls, axis=1)) < MOST_G else 1.0
    if columns.is_sensor_logger(header):  # its uncalibrated readings are in g on an iPhone
        return None if "uncalibrated" in path.stem.lower() else 1.0
    return 1.0 if columns.lacks_gravity(title) else None  # Android's linear acceleration


def _unit_by_size(readings: np.ndarray, from_chip: bool) -> float | None:
    """From the size of gravity. A chip's own readings always include it, however hard it is shaken."""
    sizes = np.linalg.norm(readings, axis=1)
    change = np.linalg.norm(np.gradient(readings, axis=0), axis=1)
    low, at_rest, high = np.percentile(sizes[change <= np.percentile(change, 25)], (25, 50, 75))
    usual = np.median(sizes)
    if usual > MOST_M_S2:
        return float(GRAVITY / at_rest)  # a chip's counts
    if usual > (LEAST_M_S2 if from_chip else MOST_G):
        return 1.0
    steady = low > 0.85 and high < 1.15
    averages_one = has_gravity(readings) and 0.8 < np.linalg.norm(readings.mean(axis=0)) < 1.2
    if steady or averages_one or (from_chip and usual > 0.6):
        return GRAVITY
    return 1.0 if np.percentile(sizes, 99) > 2 * MOST_G else None
