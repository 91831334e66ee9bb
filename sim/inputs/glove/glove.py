"""One paired glove: its link, its tracker, its solver, its motors and its health."""

import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from glove_pi.client import GloveClient
from glove_pi.protocol import ADVICE, IMUS, MOTORS, NO_OFFSETS
from glove_pi.protocol import Status as ImuStatus
from sim.errors import InputError
from sim.frame import Command, GloveSweep, PalmSample, Pulse, Recentre, Sample, Status, TrackerSample
from sim.hand.shape import HandShape, Side
from sim.inputs.calibration.profile import Profile
from sim.inputs.glove.solver import GloveSolver, Solving
from sim.inputs.steamvr.trackers import Tracked
from sim.participant import StatusFilter, dispatch, handles

REPORT_EVERY_S = 0.25
PATIENCE_S = 1.0  # for connecting, before silence is called a fault
UNCALIBRATED = "not calibrated, so it is taken to start with its fingers pointing forwards; run `glovesim calibrate`"
MOST_LATE_S = 0.1  # a live session makes up for a stall this long, and drops the rest of a longer one
LEAST_APART_S = 0.001
NO_PALM_READINGS_S = 2.0
OLD_AGENT = "its agent sends no accelerometer or gyroscope, so there are no gestures; update glove-pi on the Pi"


class Glove:
    """`clock` is the client's. `keep` is given each profile that a calibration makes."""

    def __init__(
        self,
        name: str,
        client: GloveClient,
        clock: Callable[[], float],
        profile: Profile | None,
        solving: Solving,
        keep: Callable[[Profile], None] = lambda _: None,
    ) -> None:
        self.name, self.client, self.profile = name, client, profile
        self.solver: GloveSolver | None = None  # once the glove has said which hand it is for
        self.serial = profile.tracker.serial if profile and profile.tracker else None
        self.tracker_fault = self.tracker_prompt = ""  # set by whoever hands out the trackers
        self.palm: PalmStream | None = None  # unless its accelerometer and gyroscope are wanted
        self._clock, self._solving, self.keep = clock, solving, keep
        self._waiting: list[Command] = []
        self._recentre: Recentre | None = None
        self._status = StatusFilter()
        self.unsaved = ""  # why the last calibration could not be stored
        self._first_polled = self._reported = math.nan
        self._oldest = -math.inf

    def poll(self, time: float, trackers: Mapping[str, Tracked]) -> list[Sample]:
        """The raw samples that have arrived, then the hand that the solver makes of them, then any new `Status`."""
        readings, samples = self.client.poll(), list[Sample]()
        if self.client.side and (self.solver is None or self.client.side != self.solver.profile.side):
            self._start("left" if self.client.side == "left" else "right")
        if solver := self.solver:
            side = solver.profile.side
            if readings:
                offset = self._clock() - time  # from the client's clock to the session's
                rows = [(imu, status, generation, at - offset, *turn) for imu, status, generation, at, turn in readings]
                samples.append(GloveSweep(time, side, np.array(rows, float)))
            if self.palm:
                samples += self.palm.poll(time, side, self.client, self._clock())
            if self.serial and self.serial in trackers:
                samples.append(TrackerSample(time, side, self.serial, *trackers[self.serial]))
            if hand := solver.update(time, samples):
                samples.append(hand)
                self._oldest = max(self._oldest, time - hand.time)
            if solver.profile is not self.profile:
                self._store(solver.profile)
        if not 0 <= time - self._reported < REPORT_EVERY_S:
            self._reported = time
            samples += self._status.changes(self._report(time))
        return samples

    def apply(self, command: Command) -> None:
        dispatch(self, command)
        if self.solver:
            self.solver.apply(command)
        else:
            self._waiting.append(command)

    @handles(Recentre)
    def _keep_for_later_solvers(self, command: Recentre) -> None:
        self._recentre = command

    def feel(self, pulses: Sequence[Pulse]) -> None:
        levels = {
            region: (pulse.strength, pulse.duration)
            for pulse in sorted(pulses, key=lambda pulse: pulse.strength)
            if pulse.side == self.client.side
            for region in pulse.regions
        }
        if levels:
            self.client.buzz(*zip(*(levels.get(motor, (0.0, 0.0)) for motor in MOTORS), strict=True))

    def use_profile(self, profile: Profile) -> None:
        """Start again with another profile. It is kept only once a calibration has completed it."""
        self.profile = profile
        self._start(profile.side)

    def offsets_fault(self) -> str:
        """Names the working chips that are not calibrated, if there are any."""
        client = self.client
        names = [
            IMUS[imu] for imu, levels in sorted(client.levels.items()) if client.latest[imu].good and not levels.ready
        ]
        which = "every IMU" if len(names) == len(IMUS) else f"IMU {', '.join(names)}"
        return f"{which} {NO_OFFSETS}" if names else ""

    def _start(self, side: Side) -> None:
        if self.profile is None or self.profile.side != side:
            self.profile = Profile.uncalibrated(HandShape.typical(side))
        self.solver = GloveSolver(self.profile, self._solving)
        if self._recentre:
            self.solver.apply(self._recentre)
        while self._waiting:
            self.solver.apply(self._waiting.pop(0))

    def _store(self, profile: Profile) -> None:
        self.profile, self.unsaved = profile, ""
        try:
            self.keep(profile)
        except InputError as error:
            self.unsaved = str(error)

    def _report(self, time: float) -> Status:
        source, solver = f"glove {self.name}", self.solver
        if not self._first_polled <= time:
            self._first_polled = time
        if solver is None or not self.client.connected:
            problem = self.client.problem if time - self._first_polled >= PATIENCE_S else None
            return Status(source, "not connected", faults=(problem,) if problem else ())
        health = f"{solver.streams.working.bit_count()} of {len(IMUS)} IMUs"
        if self._oldest >= 0:
            health += f", samples {5 * math.ceil(200 * self._oldest)} ms old"
        if dropped := self.client.dropped.total():
            health += f", {dropped} messages dropped"
        self._oldest = -math.inf
        prompt = solver.prompt() or self.tracker_prompt
        faults = (
            *self._imu_faults(solver, time),
            self.offsets_fault(),
            self.palm.fault if self.palm else "",
            solver.refusal,
            solver.not_flat,
            self.tracker_fault,
            self.unsaved,
            _advice(solver),
        )
        return Status(source, health, prompt and f"{solver.profile.side} hand: {prompt}", tuple(filter(None, faults)))

    def _imu_faults(self, solver: GloveSolver, time: float) -> list[str]:
        lost: dict[int, list[str]] = {}
        for imu, status in enumerate(solver.streams.statuses):
            if status and not solver.streams.working >> imu & 1 and time - self._first_polled >= PATIENCE_S:
                lost.setdefault(status, []).append(IMUS[imu])
        return [f"IMU {', '.join(names)} {ADVICE[ImuStatus(status)]}" for status, names in lost.items()]


def _advice(solver: GloveSolver) -> str:
    if solver.calibrating:
        return ""
    if solver.profile.bone_to_sensor is None:
        return UNCALIBRATED
    if solver.palm.remounted:
        return "the tracker's role or mount has changed, so the hand may be 1 cm or more out; run `glovesim calibrate`"
    return ""


class PalmStream:
    """The palm's accelerometer and gyroscope, as samples on the session's clock.

    A late tick must not bend a signal, so its times are moved by the clocks' least difference, and always rise.
    """

    def __init__(self) -> None:
        self.fault = ""
        self._ahead, self._last = math.inf, -math.inf
        self._expected_from = math.inf

    def poll(self, time: float, side: Side, client: GloveClient, now: float) -> list[PalmSample]:
        """`now` is the same instant as `time`, on the client's clock."""
        self._ahead = min(max(self._ahead, now - time - MOST_LATE_S), now - time)
        rows = []
        for at, acceleration, spin in client.palm_readings():
            self._last = max(at - self._ahead, self._last + LEAST_APART_S)
            rows.append((self._last, *acceleration, *spin))
        expected = not rows and client.connected and client.latest[0].good
        self._expected_from = min(self._expected_from, time) if expected else math.inf
        self.fault = OLD_AGENT if time - self._expected_from > NO_PALM_READINGS_S else ""
        return [PalmSample(time, side, np.array(rows))] if rows else []
