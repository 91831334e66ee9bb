"""One streamed tape, from its first reading to a measured limb."""

from concurrent.futures import Executor, Future

import numpy as np

from sim.avatar.limbs.limb import Limb
from sim.avatar.limbs.samples import measure, mount, sensors_of
from sim.avatar.tape import Alignment, Tape, align, mend, part, wound_span
from sim.errors import InputError
from sim.frame import LimbFit, LimbName, Sample, TapeSample
from sim.inputs.tapes.sequence import live_span, raw_tape

MEASURING_S = 6.0
KEEP_EVERY_S = 0.1  # of the readings while a limb is measured
TELLING_BEND_RAD = np.radians(35)  # beyond any that the limb was measured in
RETRY_S = 1.0  # after a tape showed no limb


class LiveLimb:
    """Measures a limb from its first reading, and again once it has had time to bend, or whenever it first does.

    A fit takes longer than many readings, so the `fitter` does it while they go on.
    """

    def __init__(self, name: LimbName, method: str, fitter: Executor) -> None:
        self._name, self._method, self._fitter = name, method, fitter
        self.fault, self.heard, self._not_before = "", 0.0, 0.0
        self._forget()

    def _forget(self) -> None:
        self.measuring, self._points = True, 0
        self._alignment: Alignment | None = None
        self._mount: np.ndarray | None = None
        self._fitting: Future[tuple[LimbFit, Limb, np.ndarray]] | None = None
        self._jointless: Limb | None = None
        self._kept: list[Tape] = []

    def take(self, now: float, values: np.ndarray) -> list[Sample]:
        """`values` are (points, 12), with R in metres."""
        self.heard = now
        if len(values) != self._points:
            self._forget()
        if now < self._not_before:
            return []
        try:
            samples = self._samples(now, values)
        except InputError as error:
            self.fault = f"{self._name}: {error}"
            if self._mount is None or (self._fitting and self._fitting.done() and self._fitting.exception()):
                self._not_before = now + RETRY_S
                self._forget()
            return []
        self.fault = "" if samples else self.fault
        return samples

    def _samples(self, now: float, values: np.ndarray) -> list[Sample]:
        if self._alignment is None:
            self._points, self._span, self._began = len(values), live_span(values[None]), now
            raw = raw_tape(values[self._span])
            alignment = align(raw)
            self._alignment, self._wound, self._most_bend = alignment, wound_span([mend(raw, alignment)]), 0.0
        tape, samples = part(mend(raw_tape(values[self._span]), self._alignment), self._wound), list[Sample]()
        if self._fitting and self._fitting.done():
            (fit, limb, self._mount), self._fitting = self._fitting.result(), None
            self._jointless = None if limb.joint_seen else limb
            samples.append(fit)
        if self.measuring and now - self._began >= len(self._kept) * KEEP_EVERY_S:
            self._kept.append(tape)
            self.measuring = now - self._began < MEASURING_S
            if not self.measuring or len(self._kept) == 1:
                self._fitting = self._fitter.submit(self._measure, list(self._kept))
        elif self._jointless and not (self.measuring or self._fitting):
            bend = float(self._jointless.place(tape).axis.bend)
            if bend > self._most_bend + TELLING_BEND_RAD:
                self._most_bend = bend
                self._fitting = self._fitter.submit(self._measure, [self._kept[0], tape])
        if self._mount is not None:
            samples.append(TapeSample(0.0, self._name, sensors_of(tape), self._mount))
        return samples

    def _measure(self, tapes: list[Tape]) -> tuple[LimbFit, Limb, np.ndarray]:
        fit, limb = measure(self._name, self._method, tapes)
        return fit, limb, mount(fit, limb, tapes[0])
