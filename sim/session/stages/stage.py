"""What a stage is, and what the stages share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

from msgspec.structs import replace

from sim.frame import Command, Dents, Event, Frame, HandSample, Pulse, Sample, SessionState, Status, WornLimb
from sim.hand.shape import Side
from sim.world.holding import Hold
from sim.world.world import World

if TYPE_CHECKING:
    from sim.robot.hand import RobotHand

Memory = Mapping[str, Any]  # plain data that a recording can store; no two stages use the same name


@dataclass(slots=True)
class Tick:
    """The frame in the making. Stages replace these values and never change them, so frames can share them."""

    world: World
    state: SessionState
    polls: Sequence[Callable[[float], Sequence[Sample]]]  # each participant's `poll`
    feels: Sequence[Callable[[Sequence[Pulse]], None]]  # and its `feel`
    time: float = 0.0
    samples: Sequence[Sample] = ()
    hands: dict[Side, HandSample] = field(default_factory=dict)
    statuses: dict[str, Status] = field(default_factory=dict)
    holds: Sequence[Hold] = ()
    events: Sequence[Event] = ()
    dents: Dents = field(default_factory=Dents)
    limbs: Sequence[WornLimb] = ()
    robot: "RobotHand | None" = None

    def set_state(self, **changes: Any) -> None:
        self.state = replace(self.state, **changes)

    def vibrate(self, pulses: Sequence[Pulse]) -> None:
        """The only way to the motors."""
        if pulses and self.state.haptics:
            self.events = [*self.events, *pulses]
            for feel in self.feels:
                feel(pulses)

    def frame(self, number: int, commands: Sequence[Command]) -> Frame:
        return Frame(
            number,
            self.time,
            self.hands,
            self.world.objects,
            self.world.poses,
            self.robot.contacts if self.robot else self.world.near,
            self.holds,
            self.events,
            self.statuses,
            self.samples,
            commands,
            self.dents,
            self.limbs,
            self.state,
            self.world.joint_values,
            self.robot.seen if self.robot else None,
        )


class TickStage(Protocol):
    """One step of a tick. A method that is marked with `sim.participant.handles` is given a Command and the tick."""

    def run(self, tick: Tick) -> None: ...

    def snapshot(self, tick: Tick) -> Memory:
        """What this stage must remember when a recording starts."""
        return {}

    def restore(self, memory: Memory, tick: Tick) -> None:
        """Forget everything, then take what `memory` has. A new stage is given an empty one."""
        return None

    def prepare(self, tick: Tick) -> None:
        """Use spare time between ticks. No result may depend on it."""
        return None
