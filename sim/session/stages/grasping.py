"""The stage that asks the grasp rule what is held, and reports each change."""

from collections.abc import Sequence
from typing import Literal

from sim.frame import Command, DeleteObject, GraspEvent, MoveObject, Reset, UseGraspRule, UseRobot
from sim.grasp.rule import GraspRule
from sim.participant import handles
from sim.runtime import plugins
from sim.session.stages.stage import Memory, Tick, TickStage
from sim.world.editing import assembly
from sim.world.holding import Hold
from sim.world.snapshot import restore_state, snapshot_state


class GraspStage(TickStage):
    """A new rule begins once nothing is held, as it could not take over another rule's holds."""

    _unstored: Sequence[Hold] = ()  # the holds in the last snapshot, if it could not store the rule's memory

    def run(self, tick: Tick) -> None:
        if not tick.robot:
            if self._name != tick.state.grasp and not tick.holds:
                self._begin(tick.state.grasp, tick)
            if (holds := self._rule.holds(tick.hands, tick.world)) or tick.holds:
                report_holds(tick, holds)

    def snapshot(self, tick: Tick) -> Memory:
        holds = tuple(tick.holds)
        memory = {"holds": holds, f"rule {self._name}": snapshot_state(self._rule)}
        self._unstored = () if hasattr(self._rule, "state") else holds
        return memory if self._name == tick.state.grasp else memory | {f"rule before {tick.state.grasp}": self._name}

    def restore(self, memory: Memory, tick: Tick) -> None:
        """A replay under another rule finds no state for that rule, which then starts afresh."""
        tick.holds = memory.get("holds", ())
        if tick.holds and tick.holds is self._unstored:  # starting a recording must not drop what is held
            return
        self._begin(memory.get(f"rule before {tick.state.grasp}", tick.state.grasp), tick)
        restore_state(self._rule, memory.get(f"rule {self._name}", {}))

    @handles(UseGraspRule)
    def _use_rule(self, command: UseGraspRule, tick: Tick) -> None:
        plugins.find("grasp_rules", command.name)  # an unknown name must change nothing
        tick.set_state(grasp=command.name)

    @handles(MoveObject, DeleteObject)
    def _let_go(self, command: MoveObject | DeleteObject, tick: Tick) -> None:
        held = {hold.body for hold in tick.holds}
        if lost := held.intersection(assembly(tick.world.objects, command.body)):
            if lost != held and hasattr(self._rule, "let_go"):
                for body in lost:
                    self._rule.let_go(body)
            else:
                self._renew_rule(command, tick)

    @handles(Reset, UseRobot)
    def _renew_rule(self, _: Command, tick: Tick) -> None:
        self._begin(tick.state.grasp, tick)

    def _begin(self, name: str, tick: Tick) -> None:
        self._name = name
        self._rule: GraspRule = plugins.find("grasp_rules", name)()
        if not tick.robot:
            tick.world.embody(getattr(self._rule, "hand_bodies", None))


def report_holds(tick: Tick, holds: Sequence[Hold]) -> None:
    """Make these the tick's holds, with an event for each that begins or ends."""
    before, tick.holds = tick.holds, holds
    if len(before) == len(holds) == 1 and before[0][:2] == holds[0][:2]:  # as on most ticks of a hold
        return
    if before or holds:
        tick.holds = [hold for hold in holds if not tick.world.objects[hold.body].item.fixed]
        held, holding = [hold[:2] for hold in before], [hold[:2] for hold in tick.holds]
        if held != holding:
            tick.events = [
                *tick.events,
                *(_event(tick.time, "release", hold) for hold in before if hold[:2] not in holding),
                *(_event(tick.time, "grasp", hold) for hold in tick.holds if hold[:2] not in held),
            ]


def release_all(tick: Tick) -> None:
    """Report the end of every hold, for a world that is about to be replaced."""
    releases = (_event(tick.time, "release", hold, tick.world.objects[hold.body].item.name) for hold in tick.holds)
    tick.events = [*tick.events, *releases]


def _event(time: float, kind: Literal["grasp", "release"], hold: Hold, name: str = "") -> GraspEvent:
    return GraspEvent(time, kind, hold.side, hold.body, hold.regions, hold.grasp_type, hold.security, name)
