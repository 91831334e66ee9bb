"""Finding gestures in a stream that has other motion too.

A gesture begins after a pause, however short. Whenever the hand is slow, the motion since each earlier pause is put to
the recogniser. The answer waits only if that motion is also how some gesture begins, as a 1 is the start of a 4.
"""

import gc
from collections import deque
from collections.abc import Iterator
from multiprocessing.connection import Connection
from typing import NamedTuple

import numpy as np

from sim.gestures.features import Features
from sim.gestures.library import Example, Library
from sim.gestures.pauses import PAUSE_SHARE, Pauses
from sim.gestures.recogniser import Recogniser, Recognition
from sim.gestures.signal import BREAK_S, Signal

LEAD_S = 0.12  # a movement starts before it is noticed
SHORTEST_S = 0.3
SHORTEST_STEP_S = 0.004  # faster samples add work and nothing else
PATIENCE_S = 0.45  # a pause within a gesture is shorter than this
MOST_STARTS = 6
SLOWEST = 2.5  # against the longest example
LOOK_EVERY_S = 0.035  # while the hand is slow
CLOSE_EVERY_S = 0.015  # and at any speed, while the motion nearly matches a gesture
BEGINNINGS = (0.2, 0.35, 0.5, 0.65, 0.8)  # shares of each example's motion
MOST_BEGUN = 0.85  # the distance from a beginning beyond which a motion is not that
SURELY_BEGUN = 0.45  # within this of another gesture's beginning it waits, however well a whole one fits
MOST_EARLY = 0.65  # from a whole gesture, within which the answer need not wait for rest
MOST_CLOSE = 0.35  # or even for the hand to slow
CAUTION = 0.08  # a whole gesture must be this much nearer than any beginning


class Spotted(NamedTuple):
    gesture: str
    start: float
    end: float
    distance: float


class _Found(NamedTuple):
    since: float  # the pause that it was tried from
    spotted: Spotted


class Spotter:
    def __init__(self, recogniser: Recogniser) -> None:
        examples = recogniser.library.examples
        beginnings = tuple(part for example in examples for part in _beginnings(example))
        self._whole, self._begun = recogniser, Recogniser(Library(beginnings))
        self._longest = SLOWEST * max(example.signal.times[-1] - example.signal.times[0] for example in examples)
        self._rows: deque[list[float]] = deque()  # time, how busy the hand is, acceleration and any spin
        self._starts: deque[float] = deque(maxlen=MOST_STARTS)
        self._pauses, self._looked = Pauses(), -np.inf
        self._waiting: _Found | None = None
        self._close = False  # whether the last look found a near match
        for one in (self._whole, self._begun):  # so that the first live answer does not wait for compiled code
            one.recognise(examples[0].signal)

    def feed(self, signal: Signal) -> list[Spotted]:
        """The gestures that these next samples complete."""
        found = []
        for row in _rows(signal):
            if self._rows and (abs(row[0] - self._rows[-1][0]) > BREAK_S or len(row) + 1 != len(self._rows[-1])):
                found += self.finish()
            if one := self._take(row):
                found.append(one.spotted)
        return found

    def finish(self) -> list[Spotted]:
        """The gesture that the stream ended on, if any. Samples after this are another stream."""
        if not self._pauses.resting:
            self._keep(self._look(MOST_EARLY)[0])
        found, self._pauses, self._looked = self._waiting, Pauses(), -np.inf
        self._rows.clear()
        self._forget()
        return [found.spotted] if found else []

    def _take(self, row: list[float]) -> _Found | None:
        time, pauses = row[0], self._pauses
        if self._rows and time - self._rows[-1][0] < SHORTEST_STEP_S:
            return None
        changed, found = pauses.changed(time, row[1:]), None
        self._rows.append([time, pauses.busy, *row[1:]])
        while self._rows[0][0] < time - self._longest - LEAD_S:
            self._rows.popleft()
        every = CLOSE_EVERY_S if self._close else LOOK_EVERY_S if pauses.slow else np.inf
        if changed and not pauses.resting:
            self._starts.append(time - LEAD_S)
        elif changed:
            whole, unfinished = self._look(np.inf)
            self._keep(whole)
            found = None if unfinished else self._waiting
        elif pauses.resting and time - pauses.since > PATIENCE_S:
            found = self._waiting
            self._forget()
        elif not pauses.resting and time - self._looked > every:
            early, unfinished = self._look(self._early_limit())
            found = early if early and not unfinished and self._outdoes(early) else None
        if found:
            self._forget()
        return found

    def _early_limit(self) -> float:
        """How near a gesture must be to be named while the hand still moves."""
        if self._waiting:
            return min(MOST_CLOSE, self._waiting.spotted.distance - CAUTION)
        return MOST_EARLY if self._pauses.slow else MOST_CLOSE

    def _outdoes(self, found: _Found) -> bool:
        return not self._waiting or found.since <= self._waiting.since

    def _keep(self, found: _Found | None) -> None:
        if found and self._outdoes(found):
            self._waiting = found

    def _forget(self) -> None:
        self._waiting, self._close = None, False
        self._starts.clear()

    def _look(self, limit: float) -> tuple[_Found | None, bool]:
        """The longest gesture that ends now within this distance, and whether the motion may yet become another."""
        self._looked = end = self._rows[-1][0]
        starts = [start for start in self._starts if SHORTEST_S <= end - start <= self._longest]
        rows, resting = np.array(self._rows if starts else ()), self._pauses.resting
        tried, found = [], None
        for start in starts:
            part = rows[np.searchsorted(rows[:, 0], start) :]
            if len(part) < 3:
                continue
            shape = self._whole.shape(Signal(part[:, 0], part[:, 2:5], part[:, 5:] if part.shape[1] > 5 else None))
            tried.append((shape, answer := self._whole.answer(shape)))
            if answer.gesture is not None and answer.distance < limit:
                found = _Found(start, Spotted(answer.gesture, _set_off(part), end, answer.distance))
                break
        self._close = found is not None and found.spotted.distance < MOST_CLOSE
        return found, bool(found or (resting and self._waiting)) and any(self._begins(*one) for one in tried)

    def _begins(self, shape: Features, answer: Recognition) -> bool:
        begun = self._begun.answer(shape)
        caution = -CAUTION if self._pauses.resting and begun.nearest == answer.gesture else CAUTION
        if begun.distance < min(MOST_BEGUN, answer.distance + caution):
            return True
        return begun.distance < SURELY_BEGUN and self._begun.rival(shape, answer.nearest) < SURELY_BEGUN


def _set_off(rows: np.ndarray) -> float:
    """When the movement really began, which is after any gentle settling of the hand."""
    times, busy = rows[:, 0], rows[:, 1]
    return float(max(times[0], times[np.argmax(busy >= PAUSE_SHARE * busy.max())] - LEAD_S))


def _rows(signal: Signal) -> Iterator[list[float]]:
    return map(np.ndarray.tolist, np.column_stack([part for part in signal if part is not None]))


def _beginnings(example: Example) -> Iterator[Example]:
    """The example up to each of some shares of its motion, and up to each of its first pauses."""
    pauses, moved, stops = Pauses(), [], []
    for number, row in enumerate(_rows(example.signal)):
        if pauses.changed(row[0], row[1:]) and pauses.resting:
            stops.append(number)
        moved.append(0.0 if pauses.resting else pauses.busy)
    ends = np.searchsorted(np.cumsum(moved), np.multiply(BEGINNINGS, sum(moved))).tolist()
    for end in ends + [stop for stop in stops if stop < ends[-1]][:MOST_STARTS]:
        yield Example(example.name, example.signal.part(slice(max(end, 3))))


def spot(pipe: Connection, library: Library) -> None:
    """A live session's process. It sends [] when it is ready, then the gestures that each piece of signal completes."""
    recogniser = Recogniser(library)
    spotters = {side: Spotter(recogniser) for side in ("left", "right")}
    gc.freeze()  # a full collection would make an answer late
    pipe.send([])
    while True:
        side, signal = pipe.recv()
        pipe.send([(side, spotted) for spotted in spotters[side].feed(signal)])
