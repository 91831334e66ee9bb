"""What can join a session, and how it is given Commands."""

import functools
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeVar

from sim.frame import Command, Frame, Pulse, Sample, Status
from sim.world.scene import Scene

Item = TypeVar("Item")
Method = TypeVar("Method", bound=Callable[..., None])


class Participant(Protocol):
    """An input, a view, a recorder, or anything else that joins a session.

    Inherit from this and write the methods that you need. Each tick calls those from `commands` to
    `ends_session` in this order, and none of them may block.
    """

    def enter_scene(self, scene: Scene) -> None:
        """Called once, as it joins."""
        return None

    def get_ready(self, sources: "Sequence[Participant]") -> None:
        """Called once with a live session's inputs, just before its clock starts. This one may wait."""
        return None

    def commands(self) -> Sequence[Command]:
        """The Commands to apply before this tick."""
        return ()

    def apply(self, command: Command) -> None:
        """Act on anybody's Command. By default, this calls the methods that `handles` has marked for it."""
        dispatch(self, command)

    def poll(self, time: float) -> Sequence[Sample]:
        """What is new at this time on the session's clock."""
        return ()

    def feel(self, pulses: Sequence[Pulse]) -> None:
        """Vibrate. Pulses come as soon as they are known, before the physics."""
        return None

    def take(self, frame: Frame) -> None:
        """Read the finished frame."""
        return None

    def ends_session(self) -> bool:
        """Whether a live session should stop after this tick."""
        return False

    def settings(self) -> dict[str, Any]:
        """What a recording must keep to make sense of the samples: plain JSON-able data, and no secrets."""
        return {}

    def close(self) -> None:
        return None


class Mailbox(Participant):
    """A participant through which other threads give Commands and samples to the next tick."""

    def __init__(self) -> None:
        self._commands, self._samples = deque[Command](), deque[Sample]()

    def send(self, message: Command | Sample) -> None:
        if isinstance(message, Command):
            self._commands.append(message)
        else:
            self._samples.append(message)

    def commands(self) -> Sequence[Command]:
        return drained(self._commands)

    def poll(self, time: float) -> Sequence[Sample]:
        return drained(self._samples)


class StatusFilter:
    """Lets a source's `Status` through only when it has changed."""

    def __init__(self, last: Status | None = None) -> None:
        self.last = last

    def changes(self, status: Status) -> list[Sample]:
        before, self.last = self.last, status
        return [] if status == before else [status]


def drained(queue: deque[Item]) -> list[Item]:
    """Take all that a queue now holds, while another thread may be adding to it."""
    return [queue.popleft() for _ in range(len(queue))] if queue else []


def call(participant: object, method: str, *arguments: object) -> Any:
    """Call a method, if it is there. A participant that does not inherit from `Participant` may lack any."""
    return own(*arguments) if callable(own := getattr(participant, method, None)) else None


def show_frame(participant: object, frame: Frame) -> None:
    """As a session does, for an input that another participant has charge of."""
    call(participant, "watch", frame)
    call(participant, "take", frame)


def handles(*kinds: type[Command]) -> Callable[[Method], Method]:
    """Mark a method of a stage or a participant, so that it is called with each Command of these kinds."""

    def mark(method: Method) -> Method:
        vars(method)["handled_commands"] = kinds
        return method

    return mark


def dispatch(owner: object, command: Command, *arguments: object) -> None:
    """Call the owner's methods that are marked for this Command. As `apply = dispatch`, it serves any class."""
    for name in _handlers(type(owner), type(command)):  # type: ignore[arg-type]  # classes are hashable
        getattr(owner, name)(command, *arguments)


@functools.cache
def _handlers(owner: type, kind: type) -> list[str]:
    return [
        name for name in dir(owner) if issubclass(kind, getattr(getattr(owner, name, None), "handled_commands", ()))
    ]
