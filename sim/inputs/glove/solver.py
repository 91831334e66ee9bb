"""Raw samples and a profile in, hands out. There is no I/O here, so a recording can be solved again."""

import math
from collections.abc import Callable, Iterable
from typing import Literal

import numpy as np
from msgspec import Struct

from sim.frame import Calibrate, GloveSweep, HandSample, Recentre, Rezero, Sample, TrackerSample
from sim.hand.imus import IMUS, NO_COMPENSATION, PAPER_COMPENSATION, imu_angles
from sim.hand.kinematics import pose_hand
from sim.inputs.calibration.guide import SAMPLE_EVERY_S, Guide
from sim.inputs.calibration.profile import Profile, TrackerMount
from sim.inputs.calibration.takes import FEWEST_SAMPLES, ImuTake, Refused
from sim.inputs.glove.fingers import ALL, PALM_BIT, THUMB_BASE, Fingers
from sim.inputs.glove.flat_hand import zero
from sim.inputs.glove.headset_palm import HeadsetPalm
from sim.inputs.glove.palm import Palm
from sim.inputs.glove.sensor_mounts import calibrate
from sim.inputs.glove.streams import Streams
from sim.inputs.steamvr.connection import ROOM_TO_WORLD
from sim.participant import dispatch, handles

ZERO_S = 0.5
GAP_S = 2.0  # while the glove is silent, the hand keeps its pose and follows the tracker for this long
REZERO_WAITS_S = 10.0  # for the hand to lie flat, after which the old zero stands
UNSURE = math.radians(5)  # a heading in more doubt than this, for this long, calls for a re-zero
UNSURE_FOR_S = 10.0
FLAT_PROMPT = "lay it flat on the table, palm down, and keep still"
DRIFT_PROMPT = "its sensors may have drifted: open and close it palm down, or lay it flat and re-zero"


class Solving(Struct, frozen=True):
    orientation: Literal["tracker", "imu"] = "tracker"  # what turns the palm
    compensation: Literal["off", "paper", "jig"] = "off"
    drift: Literal["corrected", "ignored"] = "corrected"
    tracker: Literal["steamvr", "hands", "controller"] = "steamvr"  # what places it: the last two through the page
    pace: float = 1.0  # of the guided calibration; 2 gives twice as long


class GloveSolver:
    """Call `update` on every tick. It gives no hand until one has lain flat, nor during a calibration.

    `profile` is replaced when a calibration succeeds. `refusal` says why the last calibration or re-zero did not,
    and `not_flat` why it still waits for a flat hand.
    """

    def __init__(self, profile: Profile, solving: Solving | None = None) -> None:
        self.profile, self.refusal, self.not_flat = profile, "", ""
        self.streams = Streams()
        self.fingers: Fingers | None = None
        self._solving = solving = solving or Solving()
        self.palm = self._new_palm(profile.tracker)
        self._shape = profile.shape
        choices = {"off": None, "paper": PAPER_COMPENSATION, "jig": profile.jig}
        self._compensation = choices[solving.compensation] or NO_COMPENSATION
        self._room_to_world = np.array(ROOM_TO_WORLD)
        self._tracker: TrackerSample | None = None
        self._guide: Guide | None = None
        self._flat: ImuTake | None = ImuTake()
        self._zero_by, self._measured = math.inf, -math.inf
        self._time = self._sure = 0.0
        self._asked: list[Callable[[float], None]] = []  # each begins at the next `update`, which has the time

    @property
    def calibrating(self) -> bool:
        return self._guide is not None or self._begin_calibration in self._asked

    def prompt(self) -> str:
        """What the person should do with this hand. Ask a few times a second."""
        if self._guide:
            return self._guide.prompt
        if self._flat or not self.fingers:
            return FLAT_PROMPT
        if (self.fingers.headings.deviations() * (self.fingers.measured >> np.arange(IMUS) & 1)).max() < UNSURE:
            self._sure = self._time
        return DRIFT_PROMPT if self._time - self._sure > UNSURE_FOR_S else ""

    apply = dispatch

    @handles(Recentre)
    def _recentre(self, command: Recentre) -> None:
        self._room_to_world = np.array(command.room_to_world)

    @handles(Calibrate)
    def _ask_calibration(self, _: Calibrate) -> None:
        self._asked.append(self._begin_calibration)

    @handles(Rezero)
    def _ask_zero(self, _: Rezero) -> None:
        self._asked.append(self._begin_zero)

    def update(self, time: float, samples: Iterable[Sample]) -> HandSample | None:
        """The hand after this tick's samples. Those of other kinds, or of the other hand, are passed over."""
        side, streams, tracker = self.profile.side, self.streams, None
        for sample in samples:
            if type(sample) is GloveSweep and sample.side == side:
                streams.take(sample.readings)
            elif type(sample) is TrackerSample and sample.side == side:
                self._tracker = tracker = sample
        if self._solving.tracker != "steamvr":  # a headset has no mount for a calibration to find
            tracker = None
        self._time = time
        streams.advance(time)
        while self._asked:
            self.refusal = ""
            self._asked.pop(0)(time)
        if self._guide:
            self._calibrate(self._guide, time, tracker)
            return None
        if self._flat:
            self._await_flat(self._flat, time, tracker)
        if streams.working:
            self._measured = streams.time
        return self._hand(self.fingers, time) if self.fingers and time - self._measured < GAP_S else None

    def _hand(self, fingers: Fingers, time: float) -> HandSample | None:
        streams, palm, profile = self.streams, self.palm, self.profile
        tracked = palm.orientation(time, self._tracker, fingers.palm(streams))
        fingers.update(streams, tracked)
        if isinstance(palm, HeadsetPalm):
            palm.correct(time, fingers)
        by_imu = tuple(fingers.bones[0].tolist())
        # The tracker is quicker than the IMUs. Its newest pose is only drawn, and the hand gets one of their age.
        newest_palm = palm.place(time, by_imu, self._room_to_world)
        if newest_palm is None:
            return None
        palm_to_world = palm.earlier(streams.time, by_imu, self._room_to_world)
        angles = imu_angles(profile.side, fingers.bones, profile.thumb, self._compensation)
        angles[1:, 1:, 2] = 0.0  # a finger's outer joints are hinges, so a twist there is the sensors' error
        inferred = _inferred_parts(ALL & ~fingers.measured, palm.tracked)
        joints = pose_hand(self._shape, angles, palm_to_world)
        drawn = tuple(newest_palm.astype("f4").tolist())  # as precise as a recording's joints, in half the room
        return HandSample(self._measured, profile.side, joints, inferred, newest_palm=drawn)

    def _new_palm(self, mount: TrackerMount | None) -> Palm:
        solving = self._solving
        return (
            Palm(mount, solving.orientation == "imu") if solving.tracker == "steamvr" else HeadsetPalm(solving.tracker)
        )

    def _begin_calibration(self, time: float) -> None:
        self._guide, self.not_flat = Guide(time, self._solving.pace), ""
        self._flat = None if self.fingers else ImuTake()

    def _begin_zero(self, time: float) -> None:
        if not self._guide:
            self._flat, self._zero_by = ImuTake(), time + REZERO_WAITS_S if self.fingers else math.inf

    def _calibrate(self, guide: Guide, time: float, tracker: TrackerSample | None) -> None:
        restarted = self.streams.restarted
        try:
            if guide.update(time, self.streams, tracker):
                self._zero(calibrate(self.profile, guide.takes), guide.takes["flat"])
                self._guide = None
        except Refused as refusal:
            self._guide, self.refusal = None, f"calibration refused, so the old one stands: {refusal}"
        if self.fingers:
            self.fingers.unalign(restarted)

    def _await_flat(self, flat: ImuTake, time: float, tracker: TrackerSample | None) -> None:
        streams = self.streams
        if time > self._zero_by:
            self._flat, self.refusal = None, f"not re-zeroed: {self.not_flat or 'the glove sent nothing'}"
            self.not_flat = ""
        elif not streams.working or (flat.times and streams.restarted):
            self._flat = ImuTake()
        elif not flat.times or streams.time - flat.times[-1] >= SAMPLE_EVERY_S:
            flat.add(streams, tracker)
            if len(flat.times) >= FEWEST_SAMPLES and streams.time - flat.times[0] >= ZERO_S:
                try:
                    self._zero(self.profile, flat)
                except Refused as refusal:
                    self._flat, self.not_flat = ImuTake(), str(refusal)
        if not self.fingers:
            streams.restarted = 0

    def _zero(self, profile: Profile, flat: ImuTake) -> None:
        bone_to_sensor, headings, tracker = zero(profile, flat)
        self.fingers = Fingers(
            profile.side, bone_to_sensor, headings, flat.working & ALL, self._solving.drift == "corrected"
        )
        self.palm = self._new_palm(tracker)
        self.profile, self.not_flat, self._flat, self._sure = profile, "", None, self._time


def _inferred_parts(lost_imus: int, is_palm_tracked: bool) -> int:
    """From a bit for each IMU to one for each part. The thumb's first bone has no IMU, and follows its second."""
    palm, thumb_first_bone = not is_palm_tracked, lost_imus & 1 << THUMB_BASE
    return palm | thumb_first_bone | (lost_imus & ~PALM_BIT) << 1
