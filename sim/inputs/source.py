"""What a source is, and polling one that is in no session."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol

from sim.frame import TICK_HZ, Sample
from sim.participant import Participant

Listen = Callable[[float], Iterator[Sequence[Sample]]]  # polls a source for so many seconds


class Source(Participant, Protocol):
    """A participant that gives samples. Inherit from this and write `poll`; `sim.participant` has the other methods.

    The entry-point group `glovesim.inputs` names live ones: callables from the text after the colon in
    `--input NAME:TEXT` to a source. `glovesim.vias` names the ways to play a clip: callables from a `Clip` to a source.
    """

    def poll(self, time: float) -> Sequence[Sample]:
        """What is new at this time on the session's clock."""


def settings_of(sources: Sequence[Participant]) -> dict[str, Any]:
    """What recordings keep of each source: its calibration as plain data, never a key."""
    return {f"{type(source).__name__} {number}": source.settings() for number, source in enumerate(sources, 1)}


def listener(source: Source) -> Listen:
    """On the wall clock."""
    origin = time.perf_counter()

    def listen(seconds: float) -> Iterator[Sequence[Sample]]:
        end = time.perf_counter() + seconds
        while (now := time.perf_counter()) < end:
            yield source.poll(now - origin)
            time.sleep(1 / TICK_HZ)

    return listen


def wait_until(listen: Listen, seconds: float, ready: Callable[[], object]) -> bool:
    return any(ready() for _ in listen(seconds))
