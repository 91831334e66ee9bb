"""The stage that turns touches and grasps into pulses."""

from sim.frame import UseHaptics
from sim.haptics import Haptics
from sim.participant import handles
from sim.session.stages.stage import Memory, Tick, TickStage
from sim.world.snapshot import restore_state, snapshot_state


class HapticsStage(TickStage):
    def run(self, tick: Tick) -> None:
        if len(tick.world.near) or tick.events:
            tick.vibrate(self._haptics.pulses(tick.time, tick.world, tick.holds, tick.events))

    def snapshot(self, tick: Tick) -> Memory:
        return {"haptics": snapshot_state(self._haptics)}

    def restore(self, memory: Memory, tick: Tick) -> None:
        self._haptics = Haptics()
        restore_state(self._haptics, memory.get("haptics", {}))

    @handles(UseHaptics)
    def _use_haptics(self, command: UseHaptics, tick: Tick) -> None:
        tick.set_state(haptics=command.on)
