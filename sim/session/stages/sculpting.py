"""The stage that dents soft objects. It is idle while the world has none."""

from typing import TYPE_CHECKING

from sim.frame import LEAST_SIGMA_M, MOST_SIGMA_M, TICK_HZ, Presculpt, Pulse, Redo, SetSigma, Undo, UseDentMethod
from sim.hand.shape import REGIONS, SIDES, region_of
from sim.participant import handles
from sim.rig.vectors import clamp
from sim.session.stages.stage import Memory, Tick, TickStage

if TYPE_CHECKING:
    from sim.sculpt.sculptor import Sculptor

BUZZ_STRENGTH, BUZZ_S = 0.45, 0.1  # renewed for as long as the surface gives


class SculptingStage(TickStage):
    def __init__(self) -> None:
        self.sculptor: Sculptor | None = None
        self._objects: object = None

    def run(self, tick: Tick) -> None:
        if (self.sculptor or tick.world.objects is not self._objects) and (sculptor := self._current(tick)):
            for contact in () if tick.robot else sculptor.run(tick.time, tick.hands, tick.state):
                self._buzz(int(contact["owner"]), region_of(int(contact["part"])), tick)
            tick.dents = sculptor.dents

    def snapshot(self, tick: Tick) -> Memory:
        if not (sculptor := self._current(tick)):
            return {}
        return {"dents": tuple(tick.dents.since(0).log), "turntable": sculptor.turntable.snapshot()}

    def restore(self, memory: Memory, tick: Tick) -> None:
        """Dents are never forgotten, so only a replay has any to make."""
        self._buzzed: dict[tuple[int, int], float] = {}
        if sculptor := self._current(tick):
            sculptor.resume(memory.get("dents", ())[sculptor.dents.total :])
            sculptor.turntable.restore(*memory.get("turntable", ()))

    def prepare(self, tick: Tick) -> None:
        if self.sculptor:
            self.sculptor.prepare()

    @handles(SetSigma)
    def _set_sigma(self, command: SetSigma, tick: Tick) -> None:
        if command.metres > 0:
            tick.set_state(sigma=clamp(float(command.metres), LEAST_SIGMA_M, MOST_SIGMA_M))

    @handles(UseDentMethod)
    def _use_method(self, command: UseDentMethod, tick: Tick) -> None:
        tick.set_state(dent_method=command.name)

    @handles(Undo)
    def _undo(self, command: Undo, tick: Tick) -> None:
        if sculptor := self._current(tick):
            sculptor.step_history("undo", command.strokes)

    @handles(Redo)
    def _redo(self, command: Redo, tick: Tick) -> None:
        if sculptor := self._current(tick):
            sculptor.step_history("redo", command.strokes)

    @handles(Presculpt)
    def _presculpt(self, command: Presculpt, tick: Tick) -> None:
        if sculptor := self._current(tick):
            sculptor.resume(command.dents)

    def _current(self, tick: Tick) -> "Sculptor | None":
        """The sculptor, with every soft body that the world now has."""
        if tick.world.objects is not self._objects:
            self._objects = tick.world.objects
            if any(body.item.softness for body in tick.world.objects):
                from sim.sculpt.sculptor import Sculptor  # slow to import

                self.sculptor = self.sculptor or Sculptor(tick.world)
                self.sculptor.adopt_bodies()
        return self.sculptor

    def _buzz(self, owner: int, region: int, tick: Tick) -> None:
        """A motor that has an event in this tick already is left to that."""
        if owner < len(SIDES) and tick.time - self._buzzed.get((owner, region), -1.0) > BUZZ_S - 0.5 / TICK_HZ:
            self._buzzed[owner, region], side, name = tick.time, SIDES[owner], REGIONS[region]
            if not any(name in getattr(event, "regions", ()) and event.side == side for event in tick.events):
                tick.vibrate([Pulse(tick.time, side, (name,), BUZZ_STRENGTH, BUZZ_S, "dent")])
