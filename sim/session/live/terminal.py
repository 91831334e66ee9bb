"""A live session's events, prompts and faults, as lines in the terminal."""

import sys
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import TextIO

from sim.frame import Event, Frame, Status
from sim.participant import Participant


class Terminal(Participant):
    """Prints from a thread: a terminal blocks its writer while it is paused, or on Windows while text is selected."""

    def __init__(self) -> None:
        self._printer = ThreadPoolExecutor(1)
        self._statuses: Mapping[str, Status] = {}
        self._broken: BrokenPipeError | None = None

    def take(self, frame: Frame) -> None:
        if self._broken:
            raise self._broken
        for event in frame.events:
            self._printer.submit(self._print, describe(event, frame), sys.stdout)
        if frame.statuses is not self._statuses:
            for name, status in frame.statuses.items():
                before = self._statuses.get(name, Status(name))
                for line in (status.prompt, *status.faults):
                    if line and line not in (before.prompt, *before.faults):
                        self._printer.submit(self._print, f"{frame.time:7.2f} s  {name}: {line}", sys.stderr)
            self._statuses = frame.statuses

    def close(self) -> None:
        self._printer.shutdown()

    def _print(self, line: str, stream: TextIO) -> None:
        try:
            print(f"{line}\n", end="", file=stream, flush=True)  # one write, as other threads print too
        except BrokenPipeError as error:
            self._broken = error


def describe(event: Event, frame: Frame) -> str:
    """An event as one line."""
    if event.kind == "gesture":
        bound = f": {event.action}" if event.action else ""
        return f"{event.time:7.2f} s  {event.side} hand makes the gesture {event.name}{bound}"
    regions = ", ".join(event.regions)
    if event.kind == "pulse":
        return f"{event.time:7.2f} s  {event.side} hand: {event.cause} pulse on {regions}"
    why = f" ({event.grasp_type}: {regions}; security {event.security:.0%})" if event.kind == "grasp" else ""
    # A view gets several ticks' events with one frame, which may be of another scene by then.
    name = event.object_name or next((body.item.name for body in frame.objects[event.body :]), "an object")
    return f"{event.time:7.2f} s  {event.side} hand {event.kind}s {name}{why}"
