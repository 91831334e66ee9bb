"""An hour of SteamVR's faults on a simulated clock: `python -m benchmarks.steamvr_faults [SECONDS]`.

A tracker and a controller share one emulated SteamVR. It begins stopped; then faults of every kind follow each other in
a seeded order, with seeded lengths. Each must be named rightly while it lasts, and must leave no trace when it is over.
"""

import operator
import random
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import NamedTuple

import numpy as np

from sim.frame import TICK_HZ, HandSample, Status
from sim.inputs.controller.controllers import Controllers
from sim.inputs.steamvr.connection import CONTROLLER, TRACKER, open_steamvr
from sim.inputs.steamvr.emulator import EmulatedController, EmulatedDevice, EmulatedSteamVr
from sim.inputs.steamvr.runtime import SLOW_RETRY_S
from sim.inputs.steamvr.trackers import SEARCH_EVERY_S, Trackers

HOUR_S = 3600.0
SERIAL, TRACKER_INDEX = "LHR-FAULTS", 3
KINDS = ("stopped", "quit", "no headset", "out of date", "dashboard", "reclassed tracker")
RECONNECTING_S = SLOW_RETRY_S + 2 * SEARCH_EVERY_S  # the longest that a change of SteamVR's state may go unnoticed


class Outcome(NamedTuple):
    faults: Counter[str]  # how many of each kind there were
    failures: list[str]  # one line for each that was named wrongly, or not recovered from


class _Seen(NamedTuple):
    """What one tick gave."""

    tracker_fault: str
    tracker_role: str | None  # None if there was no pose
    status: Status
    trigger: float | None  # None if there was no hand


class _Bench:
    def __init__(self, hertz: float) -> None:
        self.time, self._step, self._status = 0.0, 1 / hertz, Status("")
        devices = {
            1: EmulatedController("LHR-C", _circling, trigger=lambda time: 1.0),
            TRACKER_INDEX: EmulatedDevice(SERIAL, _circling),
        }
        self.steamvr = EmulatedSteamVr(devices, lambda: self.time)
        self.steamvr.running = False
        self._trackers = Trackers(open_steamvr(openvr=self.steamvr, run=operator.call))
        self._controllers = Controllers(open_steamvr(openvr=self.steamvr))

    def tick(self) -> _Seen:
        self.time += self._step
        tracked, samples = self._trackers.poll(self.time).get(SERIAL), self._controllers.poll(self.time)
        self._status = next((sample for sample in samples if type(sample) is Status), self._status)
        trigger = next((sample.trigger for sample in samples if type(sample) is HandSample), None)
        return _Seen(self._trackers.fault, tracked.role if tracked else None, self._status, trigger)

    def expect(self, is_right: Callable[[_Seen], bool], within: float, seconds: float) -> Iterator[str]:
        """A line, unless the ticks become right `within` that time and then stay so for `seconds`."""
        deadline = self.time + within
        while not is_right(seen := self.tick()) and self.time < deadline:
            pass
        end = self.time + seconds
        while is_right(seen) and self.time < end:
            seen = self.tick()
        if not is_right(seen):
            yield f"at {self.time:.1f} s: {seen}"

    def close(self) -> None:
        self._trackers.close()
        self._controllers.close()


def run_faults(seconds: float = HOUR_S, seed: int = 0, hertz: float = TICK_HZ) -> Outcome:
    """A crash raises, and so does a call into a SteamVR that has been shut down."""
    chance, outcome, waiting = random.Random(seed), Outcome(Counter(), []), ["stopped"]
    with closing(_Bench(hertz)) as bench:
        while bench.time < seconds:
            waiting = waiting or chance.sample(KINDS[1:], len(KINDS) - 1)
            kind = waiting.pop()
            outcome.faults[kind] += 1
            length = min(chance.expovariate(1 / 20), seconds / 20)
            outcome.failures.extend(f"{kind}, {line}" for line in _suffer(bench, kind, length))
            within = 0.0 if kind in ("dashboard", "reclassed tracker") else RECONNECTING_S
            recovery = bench.expect(_is_healthy, within, chance.uniform(0.5, 5))
            outcome.failures.extend(f"after {kind}, {line}" for line in recovery)
    return outcome


def _suffer(bench: _Bench, kind: str, seconds: float) -> Iterator[str]:
    steamvr = bench.steamvr
    if kind == "dashboard":
        steamvr.dashboard_open = True
        yield from bench.expect(lambda seen: "dashboard" in seen.status.interruption and seen.trigger == 1, 0, seconds)
        steamvr.dashboard_open = False
    elif kind == "reclassed tracker":
        steamvr.devices[TRACKER_INDEX].kind = CONTROLLER
        yield from bench.expect(lambda seen: "controller" in (seen.tracker_role or ""), 0, seconds)
        steamvr.devices[TRACKER_INDEX].kind = TRACKER
    else:
        steamvr.quit()
        yield from bench.expect(_says("not running" if kind == "stopped" else "has quit"), 2 * SEARCH_EVERY_S, seconds)
        if steamvr.running:
            yield "SteamVR was started, or kept from quitting"
        steamvr.running, steamvr.requires_headset, steamvr.up_to_date = (
            True,
            kind == "no headset",
            kind != "out of date",
        )
        if kind in ("no headset", "out of date"):
            yield from bench.expect(_says(kind), RECONNECTING_S, seconds)
        steamvr.requires_headset, steamvr.up_to_date = False, True


def _says(words: str) -> Callable[[_Seen], bool]:
    def is_right(seen: _Seen) -> bool:
        named = all(words in text for text in (seen.tracker_fault, "".join(seen.status.faults)))
        return named and seen.tracker_role is None and seen.trigger is None

    return is_right


def _is_healthy(seen: _Seen) -> bool:
    return seen == ("", "vive_tracker", Status("controllers", "right tracked"), 1.0)


def _circling(time: float) -> np.ndarray:
    return np.array([0.1 * np.cos(time), 0.1 * np.sin(time), 0.2, 0, 0, 0, 1])


if __name__ == "__main__":
    result = run_faults(float(sys.argv[1]) if sys.argv[1:] else HOUR_S)
    print(", ".join(f"{count} × {kind}" for kind, count in result.faults.items()))
    print(*result.failures, f"{len(result.failures)} named wrongly or not recovered from (goal: 0)", sep="\n")
    sys.exit(bool(result.failures))
