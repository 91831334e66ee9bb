"""Leads a person through a calibration by the clock, since someone in a headset has no free hand for a key."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

from glove_pi.protocol import FINGERS
from glove_pi.protocol import IMUS as IMU_NAMES
from sim.frame import TrackerSample
from sim.inputs.calibration.takes import FEWEST_SAMPLES, ImuTake, Refused
from sim.inputs.glove.fingers import ALL
from sim.inputs.glove.streams import Streams

SAMPLE_EVERY_S = 0.02  # as fast as the chips are read
LONGEST_LOSS_S = 1.0  # a Wi-Fi gap or a busy PC costs only samples


class GuideStep(NamedTuple):
    name: str
    prompt: str
    ready_s: float  # to read the prompt and get into position
    take_s: float


STEPS = (
    GuideStep("flat", "lay it flat on the table, palm down, fingers straight, thumb out, and keep still", 4, 2),
    GuideStep(
        "curl", "lift it, palm down; with the wrist still, slowly close it to a fist and open it, again and again", 3, 6
    ),
    *(GuideStep(finger, f"touch the thumb's tip to the {finger} finger's, and hold", 2.5, 1) for finger in FINGERS),
    GuideStep(
        "pivot", "flat and stiff again, plant the index fingertip, and rock up and down, then side to side", 4, 8
    ),
)


def schedule(pace: float, steps: Sequence[GuideStep] = STEPS) -> list[tuple[GuideStep, float, float]]:
    """Each step with the times at which its take starts and ends. A `pace` of 2 gives twice as long for each."""
    ends = itertools.accumulate(pace * (step.ready_s + step.take_s) for step in steps)
    return [(step, end - pace * step.take_s, end) for step, end in zip(steps, ends, strict=True)]


def step_at(elapsed: float, timetable: Sequence[tuple[GuideStep, float, float]]) -> tuple[GuideStep, bool, str] | None:
    """The step of a `schedule` that is under way, whether its take has begun, and what to say. None after the last."""
    for number, (step, start, end) in enumerate(timetable, 1):
        if elapsed < end:
            taking = elapsed >= start
            return step, taking, f"{'now' if taking else 'get ready'} ({number}/{len(timetable)}): {step.prompt}"
    return None


class Guide:
    def __init__(self, start: float, pace: float) -> None:
        self.prompt = ""
        self.takes = {step.name: ImuTake() for step in STEPS}
        self._start, self._schedule = start, schedule(pace)
        self._sampled = -math.inf
        self._worked = start

    def update(self, time: float, streams: Streams, tracker: TrackerSample | None) -> bool:
        """Whether every take is complete."""
        if streams.working == ALL:
            self._worked = time
        if current := step_at(time - self._start, self._schedule):
            step, taking, self.prompt = current
            if taking and time - self._sampled >= SAMPLE_EVERY_S and self._all_work(time, streams):
                self._sampled = time
                self.takes[step.name].add(streams, tracker)
            return False
        if any(len(take.times) < FEWEST_SAMPLES for take in self.takes.values()):
            raise Refused("too few readings came; close other programs and try again")
        return True

    def _all_work(self, time: float, streams: Streams) -> bool:
        """A few failed reads are passed over. A new yaw origin would spoil every take so far."""
        faulty = streams.restarted * bool(self.takes["flat"].times)
        if time - self._worked > LONGEST_LOSS_S:
            faulty |= ALL & ~streams.working
        if faulty:
            which = "the glove" if faulty == ALL else IMU_NAMES[faulty.bit_length() - 1]
            raise Refused(f"{which} dropped out; run `glovesim doctor`")
        streams.restarted = 0
        return streams.working == ALL
