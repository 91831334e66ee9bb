"""The stage that collects samples, and moves the hands to the newest."""

import numpy as np

from sim.frame import GestureEvent, HandSample, Recentre, Sample, Status
from sim.hand.shape import SIDES, Side
from sim.participant import handles
from sim.session.stages.stage import Memory, Tick, TickStage
from sim.session.stages.tracking_gaps import GapFiller

_SINGLE, _DOUBLE = np.dtype("f4"), np.dtype("f8")


class SensingStage(TickStage):
    def run(self, tick: Tick) -> None:
        samples: list[Sample] = []
        newest = {}
        for poll in tick.polls:
            for sample in poll(tick.time):
                if type(sample) is HandSample:
                    time, side, joints, inferred, trigger, newest_palm = sample
                    joints = joints.astype(_SINGLE).astype(_DOUBLE)  # so a recording holds it exactly in half the room
                    newest[side] = sample = HandSample(time, side, joints, inferred, trigger, newest_palm)
                elif type(sample) is Status:
                    tick.statuses = {**tick.statuses, sample.source: sample}
                elif type(sample) is GestureEvent:
                    tick.events = [*tick.events, sample]
                samples.append(sample)
        before, tick.samples, tick.hands = tick.hands, samples, self._gaps.hands(tick.time, newest)
        if self._hidden:
            self._show_clear_hands(tick)
        for side in before:
            if side not in tick.hands:
                tick.world.move_hand(side, None)
        for side, hand in tick.hands.items():
            tick.world.move_hand(side, hand.joints)

    def snapshot(self, tick: Tick) -> Memory:
        return {"hands": tuple(tick.hands.values()), "hidden_hands": sorted(self._hidden)}

    def restore(self, memory: Memory, tick: Tick) -> None:
        for side in tick.hands:
            tick.world.move_hand(side, None)
        self._gaps = GapFiller()
        self._hidden: set[Side] = set(memory.get("hidden_hands", ()))
        tick.hands = {hand.side: hand for hand in memory.get("hands", ())}
        if tick.hands:  # a glove is slower than the tick, so its next sample may not come at once
            self._gaps.hands(tick.time, tick.hands)

    @handles(Recentre)
    def _recentre(self, command: Recentre, tick: Tick) -> None:
        """The hands jump with the room. So they are hidden until they have let go, and would be inside no object."""
        tick.set_state(room_to_world=command.room_to_world)
        self._hidden, self._gaps = set(SIDES), GapFiller()

    def _show_clear_hands(self, tick: Tick) -> None:
        world = tick.world
        for side, hand in tick.hands.items():
            if side in self._hidden and all(hold.side != side for hold in tick.holds):
                world.move_hand(side, hand.joints)
                world.touch()
                world.move_hand(side, None)
                if (world.near["depth"][world.near["owner"] == SIDES.index(side)] < 0).all():
                    self._hidden.remove(side)
        tick.hands = {side: hand for side, hand in tick.hands.items() if side not in self._hidden}
