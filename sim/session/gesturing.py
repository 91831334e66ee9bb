"""Spotting gestures in a live session, and turning those that are bound to an action into Commands.

Naming a movement takes longer than a tick may, so another process does it.
"""

import math
from collections.abc import Sequence
from queue import SimpleQueue
from typing import TYPE_CHECKING

from sim.frame import (
    Command,
    DiscardEpisode,
    Frame,
    GestureEvent,
    MarkEpisode,
    Redo,
    Reset,
    Rezero,
    Sample,
    StartRecording,
    Status,
    StopRecording,
    Undo,
)
from sim.gestures.library import Library
from sim.hand.shape import SIDES, Side
from sim.inputs.glove.palm_signals import PalmSignals
from sim.participant import Mailbox, Participant
from sim.runtime.link import Link, wait_for
from sim.session.live.recorder import is_recording

if TYPE_CHECKING:
    from sim.gestures.spotter import Spotted

NAME = "gestures"  # of its `Status`
# Each action's Command while no recording is running, and while one is.
COMMANDS: dict[str, tuple[Command | None, Command | None]] = {
    "start-recording": (StartRecording(), None),
    "stop-recording": (None, StopRecording()),
    "toggle-recording": (StartRecording(), StopRecording()),
    "mark-episode": (None, MarkEpisode()),
    "discard-episode": (None, DiscardEpisode()),
    "reset": (Reset(), Reset()),
    "re-zero": (Rezero(), Rezero()),
    "undo": (Undo(), Undo()),
    "redo": (Redo(), Redo()),
}
TOGETHER_S = 0.5  # two hands that make a gesture within this ask for its action once
TOO_LATE_S = 2.0  # after a gesture's end, by when its action would come as a surprise
MOST_WAITING = 400  # signals; a spotter that has stalled must not take the memory too
STOPPED = "the gesture spotter has stopped, so there are no more gestures; start the session again"


class Gesturing(Mailbox):
    """Reads the palms of the gloves among `sources`, and gives `GestureEvent`s and their Commands.

    Making one waits until its process is ready. A recording keeps the events as samples and the actions as Commands,
    so its replay has no need of this.
    """

    def __init__(self, library: Library, sources: Sequence[Participant]) -> None:
        super().__init__()
        self._actions, self._signals = library.actions, PalmSignals(sources)
        self._held = dict.fromkeys(SIDES, -math.inf)  # when each hand last held something
        self._acted: dict[str, float] = {}
        self._recording, self._known = False, f"{len(library.names)} known"
        self._answers: SimpleQueue[list[tuple[Side, Spotted]] | None] = SimpleQueue()  # None once it has stopped
        self._unanswered = 1  # its first message says that it is ready
        self._spotted: list[tuple[Side, Spotted]] = []
        self.send(Status(NAME, self._known))
        self._link = Link(
            "sim.gestures.spotter:spot",
            library,
            crash="the gesture spotter did not start; its error is above",
            receive=self._answers.put,
            on_end=lambda _: self._answers.put(None),
        )
        try:
            if wait_for(self._link.answered) and self._link.error:
                raise self._link.error
        except BaseException:
            self.close()
            raise

    def take(self, frame: Frame) -> None:
        for hold in frame.holds:
            self._held[hold.side] = frame.time
        self._recording = is_recording(frame)
        for side, signal in self._signals.among(frame.samples):
            if self._unanswered < MOST_WAITING and not self._link.ended.is_set():
                self._unanswered += 1
                self._link.send((side, signal))

    def poll(self, time: float) -> Sequence[Sample]:
        while not self._answers.empty():
            self._hear()
        while self._spotted:
            side, (name, start, end, _) = self._spotted.pop(0)
            if start > self._held[side] and time - end < TOO_LATE_S:
                self.send(GestureEvent(time, side, name, start, end, self._act(name, time)))
                self.send(Status(NAME, f"{self._known}; the last was {name}"))
        return super().poll(time)

    def catch_up(self) -> None:
        """Wait for every answer. A caller who ticks faster than real time does so after each tick."""
        while self._unanswered > 0:
            self._hear()

    def close(self) -> None:
        self._link.close()

    def _hear(self) -> None:
        if (answer := self._answers.get()) is None:
            self._unanswered = 0
            self._link.ended.wait()  # which follows at once
            self.send(Status(NAME, "stopped", faults=(STOPPED,)))
        else:
            self._unanswered -= 1
            self._spotted += answer

    def _act(self, gesture: str, time: float) -> str:
        """The action that this gesture causes, if any."""
        action = self._actions.get(gesture, "")
        command = COMMANDS[action][self._recording] if action else None
        if command is None or time - self._acted.get(action, -math.inf) < TOGETHER_S:
            return ""
        self._acted[action] = time
        self.send(command)
        return action
