"""The stage that hangs taped limbs from the torso, and moves their capsules. It is idle until a `LimbFit` comes."""

import math

import numpy as np

from sim.avatar.limbs.placement import ARMS, NO_WRIST, hang
from sim.avatar.limbs.torso import Torso, at_table
from sim.frame import LIMBS, HeadSample, LimbFit, LimbName, TapeSample
from sim.session.stages.stage import Memory, Tick, TickStage
from sim.session.stages.tracking_gaps import LINGER_S
from sim.world.limbs import LimbColliders


class LimbStage(TickStage):
    _under_head: np.ndarray | None  # the torso's pose, once there is a headset

    def run(self, tick: Tick) -> None:
        world = tick.world
        if world.limbs is None:
            for sample in tick.samples:
                if type(sample) is LimbFit:
                    break
            else:
                return
            world.limbs = LimbColliders(len(LIMBS), world.dt)
        for sample in tick.samples:
            if type(sample) is TapeSample:
                self._tapes[sample.limb], self._heard[sample.limb] = sample, tick.time
            elif type(sample) is LimbFit:
                self._fits[sample.limb] = sample
            elif type(sample) is HeadSample:
                self._under_head = self._torso.under(tick.time, sample.head_to_world)
        torso = self._under_head
        if torso is None:
            torso = at_table(world.table, standing=any(name not in ARMS for name in self._fits))
        tick.limbs = worn = []
        for number, name in enumerate(LIMBS):
            fit, tape = self._fits.get(name), self._tapes.get(name)
            silent = tick.time - self._heard.get(name, -math.inf) > LINGER_S
            if fit is None or tape is None or silent or fit.ties.shape[1] != 4 * len(tape.sensors):
                world.limbs.remove(number)
                continue
            hand = tick.hands.get(ARMS[name]) if name in ARMS else None
            worn.append(hang(fit, tape, torso, hand.joints[0] if hand else NO_WRIST))
            world.limbs.move(number, worn[-1].axis, fit.radii)

    def restore(self, memory: Memory, tick: Tick) -> None:
        """Nothing is kept: a source sends its fits again when a recording starts."""
        tick.limbs, tick.world.limbs, self._torso = (), None, Torso()
        self._under_head = None
        self._fits: dict[LimbName, LimbFit] = {}
        self._tapes: dict[LimbName, TapeSample] = {}
        self._heard: dict[LimbName, float] = {}
