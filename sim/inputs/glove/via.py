"""The whole glove chain on a simulated clock: chips, drivers, wire format, SteamVR's structs, calibration, solver."""

import contextlib
import functools
import zlib
from collections.abc import Iterable, Sequence

import numpy as np

from glove_pi.chip_offsets import ChipOffsets
from glove_pi.emulator.faults import Fault
from glove_pi.emulator.simulation import WARM_UP_S, SimulatedGlove
from glove_pi.wiring import load_wiring
from sim.errors import InputError
from sim.frame import TICK_HZ, Calibrate, Sample
from sim.hand.shape import HandShape
from sim.inputs.calibration.guide import schedule
from sim.inputs.calibration.profile import Profile
from sim.inputs.clip_file import Clip
from sim.inputs.glove.glove import Glove
from sim.inputs.glove.gloves import GloveSource
from sim.inputs.glove.palm import REMOUNT_S
from sim.inputs.glove.performance import APPROACH_S, GloveMotion, follow_guide, lead_into, lie_flat, play_clip
from sim.inputs.glove.sensor_model import SensorModel, Sensors
from sim.inputs.glove.solver import Solving
from sim.inputs.steamvr.connection import open_steamvr
from sim.inputs.steamvr.emulator import EmulatedDevice, EmulatedSteamVr
from sim.inputs.steamvr.trackers import Trackers

BRISK = Solving(pace=0.15)  # an emulated person needs no time to read
LEAD_IN_HZ = 40
SERIAL = "LHR-EMULATED"
_wiring = functools.cache(load_wiring)


class SimulatedSource(GloveSource):
    """The live source, with `chain` and `steamvr` in place of the hardware. Polling moves their clock.

    `offsets` are what the Pi has stored for its chips; by default, what `glove-pi calibrate` would have found.
    """

    def __init__(
        self,
        sensors: Sensors,
        profile: Profile,
        start: float,
        solving: Solving = BRISK,
        faults: Iterable[Fault] = (),
        offsets: ChipOffsets | None = None,
    ) -> None:
        self.time, self._sensors = start, sensors
        self.chain = SimulatedGlove(sensors, _wiring(side=profile.side), faults, start, offsets=offsets)
        self.steamvr = EmulatedSteamVr({3: EmulatedDevice(SERIAL, sensors.tracker)}, lambda: self.time)
        self.glove = Glove("simulated", _Link(self), lambda: self.time, profile, solving)  # type: ignore[arg-type]
        super().__init__([self.glove], Trackers(open_steamvr(openvr=self.steamvr)), solving)

    def poll(self, time: float) -> Sequence[Sample]:
        self.time = time
        return super().poll(time)

    def extend(self, clip: Clip) -> None:
        """Go on with a longer version of the clip that it plays."""
        self._sensors.extend(play_clip(clip)[0])

    def run_until(self, end: float, hertz: float = LEAD_IN_HZ) -> None:
        """Poll up to that time, as a session would that had not yet begun."""
        for time in np.arange(end, self.time + 1e-9, -1 / hertz)[::-1].tolist():
            self.poll(time)


class _Link:
    """The chain's client of the moment, with a `poll` that first runs the chain up to the source's time."""

    def __init__(self, source: SimulatedSource) -> None:
        self._source = source

    def poll(self) -> object:
        return self._source.chain.poll(self._source.time)

    def __getattr__(self, name: str) -> object:
        return getattr(self._source.chain.client, name)


def calibrated(
    performance: GloveMotion,
    shape: HandShape,
    seed: int = 0,
    model: SensorModel | None = None,
    solving: Solving = BRISK,
    faults: Iterable[Fault] = (),
    offsets: ChipOffsets | None = None,
) -> SimulatedSource:
    """A glove that has been through the guided calibration, and is about to give the performance from time 0."""
    sensors = Sensors(lead_into(follow_guide(shape, solving.pace), performance), seed, model)
    start = -schedule(solving.pace)[-1][2] - 2 * APPROACH_S
    source = SimulatedSource(sensors, Profile.uncalibrated(shape), start - WARM_UP_S, solving, faults, offsets)
    source.run_until(start - 1 / LEAD_IN_HZ)
    source.apply(Calibrate())
    source.poll(start)
    source.run_until(-1 / TICK_HZ)
    return source


def calibrated_profile(shape: HandShape, seed: int = 0) -> Profile:
    """What the guided calibration found on an earlier day."""
    with contextlib.closing(calibrated(lie_flat(shape), shape, seed)) as earlier:
        assert earlier.glove.profile
        return earlier.glove.profile


def zeroed(
    performance: GloveMotion,
    profile: Profile,
    seed: int = 0,
    model: SensorModel | None = None,
    solving: Solving = BRISK,
) -> SimulatedSource:
    """The same with only the flat hand."""
    source = SimulatedSource(
        Sensors(lead_into(lie_flat(profile.shape), performance), seed, model), profile, -2.0, solving
    )
    source.run_until(-1 / TICK_HZ)
    return source


def via_glove(clip: Clip) -> SimulatedSource:
    """Each clip gets a glove with errors of its own, and always the same ones."""
    performance, shape = play_clip(clip)
    source = calibrated(performance, shape, seed=zlib.crc32(performance.joints[0].round(4).tobytes()))
    if source.glove.solver and source.glove.solver.refusal:
        raise InputError(f"the clip's hand does not fit a glove ({source.glove.solver.refusal}); use --via direct")
    return source


@functools.cache
def warm_up() -> None:
    """Load the compiled loops, since the first call of each takes many ticks."""
    shape = HandShape.typical("right")
    with contextlib.closing(zeroed(lie_flat(shape), Profile.uncalibrated(shape))) as source:
        source.run_until(REMOUNT_S)
