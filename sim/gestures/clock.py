"""A table's times as seconds, from clocks of any unit that may be coarse, wrap round or start again."""

import re
from datetime import datetime

import numpy as np

from sim.files.text_table import number
from sim.gestures.signal import BREAK_S

USUAL_STEP_S = 0.02  # where a file has no times
JUMP = 3  # usual steps; rows that are less out of order than this are sorted


def seconds(cells: list[str], name: str, sensors: list[np.ndarray]) -> np.ndarray:
    """Each row's time. `sensors` are the rows of each, the accelerometer's first, since they may take turns."""
    times = np.array([_time(cell) for cell in cells])
    known = np.flatnonzero(abs(times) < 1e20)
    counting = len(known) and times[known[0]] <= 1 and (np.diff(times[known]) == 1).all() and not _in_ms(name)
    if len(known) < 2 or np.ptp(times[known]) == 0 or counting:
        return np.arange(len(cells)) * USUAL_STEP_S
    times = np.interp(range(len(cells)), known, times[known] - times[known].min())
    if len(np.unique(times)) < len(times) / 4 and (np.diff(times) >= 0).all():
        times = np.linspace(times[0], times[-1], len(times))
    if len(own := np.unique(times[sensors[0]])) < 2:
        return np.arange(len(cells)) * USUAL_STEP_S
    step = _usual_step(times[sensors[0]], own)
    unit = 1000.0 ** np.ceil(np.log(3 * step) / np.log(1000))  # the one that gives a rate from 3 to 3,000 Hz
    given, times = times / unit, times / unit
    for rows in reversed(sensors):
        times[rows] = _running_on(given[rows], step / unit)
    return times


def _in_ms(name: str) -> bool:
    return bool(re.search(r"ms|milli", name.lower()))


def _usual_step(times: np.ndarray, distinct: np.ndarray) -> float:
    """Over several rows at once, since a radio link delivers them in bursts."""
    lag = min(12, len(times) // 2)
    steps = (times[lag:] - times[:-lag]) / lag
    rising = np.mean(np.diff(times) < 0) < 0.25 and np.median(steps) > 0
    return float(np.median(steps if rising else np.diff(distinct)))


def _running_on(times: np.ndarray, step: float) -> np.ndarray:
    """A clock that wraps round runs on, and one that goes back to its first time does so after a break."""
    steps = np.diff(times)
    if not len(steps) or np.mean(steps < 0) >= 0.25:  # a spreadsheet has sorted the rows some other way
        return times
    jump = JUMP * max(step, np.median(steps[steps > 0]) if (steps > 0).any() else 0)
    stray = np.flatnonzero((np.minimum(steps[:-1], steps[1:]) < -jump) & (abs(steps[:-1] + steps[1:]) < 2 * jump))
    steps[stray] = steps[stray + 1] = (steps[stray] + steps[stray + 1]) / 2
    back = np.flatnonzero(steps < -jump)
    steps[back] = np.where(abs(times[back + 1] - times[0]) < jump, 2 * BREAK_S, step)
    return np.r_[times[0], times[0] + np.cumsum(steps)]


def _time(cell: str) -> float:
    if ":" in cell and (clock := re.search(r"(?:(\d+):)?(\d+):(\d\d)(?:[.,:](\d+))?", cell[:100])):
        try:
            return datetime.fromisoformat(cell).timestamp()
        except (ValueError, OverflowError, OSError):
            return 3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(f"{clock[3]}.{clock[4] or 0}")
    return number(cell)
