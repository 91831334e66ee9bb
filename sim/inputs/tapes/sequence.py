"""One limb's readings in order, mended, from one file or several."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sim.avatar.emulated_tapes import RATE_HZ
from sim.avatar.limbs.medial import check_winding, medial_axis
from sim.avatar.tape import Alignment, Tape, TapeError, align, mend, part, wound_span
from sim.avatar.tape.vectors import lengths
from sim.errors import InputError, errors_about
from sim.inputs.tapes.files import read_tables

MOST_CARRIED_ON = 3  # dead sensors at an end; more are not guessed at, and the tape is taken to be shorter
READINGS_CHECKED = 8
OTHER_WINDING = 0.25  # the share by which a tape's mean curl may change; bending changes it by under half of this


class TapeFile(NamedTuple):
    """What one file holds."""

    path: str
    tapes: list[Tape]
    times: np.ndarray  # from 0 at `RATE_HZ` where it gives none
    timed: bool
    alignment: Alignment
    unusable: int  # tables that were left out

    @property
    def bridged(self) -> int:
        """How many sensors were ever dead. The base is none, and most files leave it out."""
        return int(np.any([tape.bridged[1:] for tape in self.tapes if tape.bridged is not None], axis=0).sum())


def raw_tape(values: np.ndarray) -> Tape:
    """From (points, 12): R in metres, U, N and B."""
    return Tape(values[:, :3], values[:, 3:].reshape(-1, 3, 3))


def read_take(path: str) -> TapeFile:
    tables, times = read_tables(Path(path))
    values = np.full((len(tables), max(map(len, tables)), 12), np.nan)
    for own, table in zip(values, tables, strict=True):
        own[: len(table)] = table
    tapes, kept, faults, alignment = [], [], [], None
    for number, own in enumerate(values[:, live_span(values)]):
        try:
            alignment = alignment or align(raw_tape(own))
            tapes.append(mend(raw_tape(own), alignment))
            kept.append(number)
        except TapeError as error:
            faults.append(error)
    with errors_about(path, TapeError):
        if alignment is None or len(faults) > len(tapes):
            raise faults[0]
        span = wound_span(tapes)
        medials = [medial_axis(part(tape, span)) for tape in tapes[:: len(tapes) // READINGS_CHECKED + 1]]
        check_winding(max(medials, key=lambda medial: float(lengths(medial.points[-1] - medial.points[0]))))
    moments = np.array(times) if times else np.arange(len(tables)) / RATE_HZ
    return TapeFile(path, tapes, moments[kept], bool(times), alignment, len(faults))


def live_span(values: np.ndarray) -> slice:
    """Of (readings, points, 12), the points from the first that ever reads to the last."""
    live = np.flatnonzero((np.isfinite(values).all(axis=2) & values[..., 3:6].any(axis=2)).any(axis=0))
    if not len(live):
        return slice(None)
    first, after = int(live[0]), values.shape[1] - 1 - int(live[-1])
    # The base is at the origin. Where the first live point is far from there, the table is of a part of the tape.
    away = np.nanmin(lengths(values[:, first, :3])) > 1.5 * first * _spacing(values[:, live])
    return slice(first if first > MOST_CARRIED_ON or away else 0, -after if after > MOST_CARRIED_ON else None)


def _spacing(values: np.ndarray) -> float:
    steps = lengths(np.diff(values[..., :3], axis=1))
    return float(np.median(steps[steps > 0])) if (steps > 0).any() else 0.0


def check_same_tape(take: TapeFile, first: TapeFile) -> None:
    """Files of different limbs would make one limb of nonsense."""
    ours, theirs = take.tapes[0], first.tapes[0]
    if len(ours.positions) != len(theirs.positions):
        difference = f"it has {len(ours.positions)} points, and {first.path} has {len(theirs.positions)}"
    elif lengths(_curl(ours) - _curl(theirs)) > OTHER_WINDING * lengths(_curl(theirs)):
        difference = f"it is wound differently from {first.path}"
    else:
        return
    raise InputError(f"{take.path}: {difference}; files given together are one limb in motion, so give each limb alone")


def _curl(tape: Tape) -> np.ndarray:
    """How the tape turns from one sensor to the next, about its own axes."""
    turn = (tape.axes[1:] @ tape.axes[:-1].mT).mean(axis=0)
    return (turn - turn.T)[[1, 2, 0], [2, 0, 1]]


def in_order(paths: Sequence[str]) -> list[str]:
    """As given, unless a wildcard has put frame10 before frame2."""
    if list(paths) != sorted(paths) or len({re.sub(r"\d+", "", path) for path in paths}) > 1:
        return list(paths)
    return sorted(paths, key=lambda path: [float(digits) for digits in re.findall(r"\d+", path)])


def joined(takes: Sequence[TapeFile]) -> tuple[list[Tape], np.ndarray]:
    """The readings' wound part, and their times from 0. Files follow each other, unless their times say otherwise."""
    tapes, times = [tape for take in takes for tape in take.tapes], np.concatenate([take.times for take in takes])
    span = wound_span(tapes)
    tapes = [part(tape, span) for tape in tapes]
    if all(take.timed for take in takes) and len(np.unique(times)) == len(times):
        return [tapes[number] for number in times.argsort()], np.sort(times) - times.min()
    starts = np.cumsum([0, *(np.ptp(take.times) + 1 / RATE_HZ for take in takes)])
    return tapes, np.concatenate([t.times - t.times[0] + start for t, start in zip(takes, starts, strict=False)])
