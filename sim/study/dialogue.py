"""Speaking to a participant and an operator through a session, in scripts that run a tick at a time."""

import math
import sys
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from sim.frame import Choose, Command, Frame, Sample, Status
from sim.inputs.source import Source
from sim.participant import StatusFilter, handles

NAME = "study"
REDO = "Redo trial"
READING_S = 0.4  # before choices appear, so that one press cannot answer two questions

Value = TypeVar("Value")
Script = Generator[None, None, Value]


class RedoAsked(Exception):
    """The operator wants a trial done again, for the reason in the message."""


class Dialogue(Source):
    """Set `frame` before each step of a script."""

    def __init__(self) -> None:
        self.frame: Frame
        self.may_redo = False
        self._status, self._told = Status(NAME), StatusFilter(Status(NAME))
        self._commands: list[Command] = []
        self._chosen: list[Choose] = []  # in this tick
        self._printer = ThreadPoolExecutor(1)  # a paused terminal would block the tick

    def poll(self, time: float) -> Sequence[Sample]:
        return self._told.changes(self._status._replace(with_reason=(REDO,) * self.may_redo))

    def commands(self) -> Sequence[Command]:
        commands, self._commands, self._chosen = self._commands, [], []
        return commands

    @handles(Choose)
    def _hear(self, command: Choose) -> None:
        if command.source == NAME:
            self._chosen.append(command)

    def send(self, *commands: Command) -> None:
        self._commands += commands

    def say(self, prompt: str, fault: str = "", goal: Sequence[float] = ()) -> None:
        self._status = Status(NAME, prompt=prompt, faults=(fault,) * bool(fault), goal=tuple(goal))

    def tell_operator(self, line: str) -> None:
        """In the terminal, since the participant may see the window."""
        line = f"{self.frame.time:7.2f} s  operator: {line}\n"  # one write, as other threads print too
        self._printer.submit(print, line, end="", file=sys.stderr, flush=True)

    def close(self) -> None:
        self._printer.shutdown()

    def tick(self) -> Script[str]:
        """Let one tick pass. Returns what was chosen in it, if anything."""
        yield
        for command in self._chosen:
            if command.choice == REDO and self.may_redo and command.reason.strip():
                raise RedoAsked(command.reason.strip())
            if command.choice in self._status.choices:
                return command.choice
        return ""

    def wait(self, seconds: float = math.inf, until: Callable[[], object] = bool) -> Script[None]:
        end = self.frame.time + seconds
        while self.frame.time < end and not until():
            yield from self.tick()

    def ask(self, prompt: str, *choices: str, fault: str = "") -> Script[str]:
        self.say(prompt, fault)
        yield from self.wait(READING_S)
        self._status = self._status._replace(choices=choices)
        while not (choice := (yield from self.tick())):
            pass
        self.say("")
        return choice
