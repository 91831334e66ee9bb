"""The two poses of Neshaug (2010, §7.2), and the profile that they give for one person wearing one flex glove."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from sim.frame import TrackerSample
from sim.inputs.calibration.guide import GuideStep, schedule, step_at
from sim.inputs.calibration.profile import HandProfile, TrackerMount
from sim.inputs.calibration.takes import FEWEST_SAMPLES, Refused
from sim.inputs.flex.layout import SENSORS, UNUSED
from sim.world.scene import Point

VERSION = 1
LEAST_SPAN = 0.02  # between the poses, as a share of the glove's largest reading
MOST_SCATTER = 0.12  # RMS within a pose, as a share of the span: about 6°
MOST_SLIP = 0.5  # of the flat reading at a re-zero, as a share of the span
_CURLED = "curl the fingers side by side into an O, with the thumb's tip on the index finger's, and hold"


class Sensor(Struct, frozen=True):
    name: str
    flat: float = 0.0
    curled: float = 1.0

    def __post_init__(self) -> None:
        if self.name not in SENSORS or (self.name != UNUSED and self.flat == self.curled):
            raise ValueError("a sensor has an unknown name, or one reading for both poses")


class TrackerPlacement(Struct, frozen=True):
    mount: TrackerMount
    flat_wrist: Point  # where it lay, in the tracker's room

    def __post_init__(self) -> None:
        if abs(np.linalg.norm(self.mount.tracker_to_palm) - 1) > 1e-3:
            raise ValueError("the tracker's rotation is not a unit quaternion")


class FlexProfile(HandProfile, frozen=True):
    sensors: Annotated[tuple[Sensor, ...], Meta(min_length=1, max_length=128)]
    placement: TrackerPlacement | None = None


@dataclass
class FlexTake:
    ticks: int = 0
    readings: list[np.ndarray] = field(default_factory=list)
    trackers: list[TrackerSample] = field(default_factory=list)


class TwoPoses:
    """With the sensors of an `earlier` calibration, it takes the flat pose alone and keeps their spans."""

    def __init__(self, start: float, pace: float, names: Sequence[str], earlier: Sequence[Sensor] = ()) -> None:
        self.prompt, self.share = "", 0.0  # what to say, and how curled a hand to show
        self.flat, self.earlier = FlexTake(), earlier
        self._curled, self._names, self._start = FlexTake(), names, start
        thumb = "against the index finger" if "thumb_spread" in names else "out"
        flat = f"lay it flat on the table in front of you, pointing straight ahead, fingers spread, thumb {thumb}"
        both_poses = [GuideStep("flat", flat, 5, 1.5), GuideStep("curled", _CURLED, 5, 1.5)]
        self._schedule = schedule(pace, [GuideStep("flat", flat, 1, 1)] if earlier else both_poses)

    def update(self, time: float, readings: np.ndarray | None, tracker: TrackerSample | None) -> bool:
        """Whether the poses are over."""
        if not (current := step_at(time - self._start, self._schedule)):
            return True
        step, taking, self.prompt = current
        take, self.share = (self.flat, 0.0) if step.name == "flat" else (self._curled, 1.0)
        if taking:
            take.ticks += 1
            if readings is not None and len(readings) == len(self._names):
                take.readings.append(readings)
            if tracker:
                take.trackers.append(tracker)
        return False

    def sensors(self) -> tuple[Sensor, ...]:
        """`Refused` says why the poses cannot be trusted."""
        flat, scatter = _steady(self.flat)
        if self.earlier:
            spans = np.array([sensor.curled - sensor.flat for sensor in self.earlier])
            before = np.array([sensor.flat for sensor in self.earlier])
            flat = np.where(np.isnan(flat), before, flat)
            self._refuse(np.abs(flat - before) > MOST_SLIP * np.abs(spans), "read far from flat; lay the hand flat")
        else:
            curled, curled_scatter = _steady(self._curled)
            spans, scatter = curled - flat, np.maximum(scatter, curled_scatter)
            self._refuse(np.isnan(spans), f"read open or shorted; mend the wiring, or list it as {UNUSED}")
            used = np.array(self._names) != UNUSED
            self._refuse(
                np.abs(spans) <= LEAST_SPAN * np.abs([flat[used], curled[used]]).max(),
                "read the same in both poses; make each pose fully, and check that the sensor bends with its joint",
            )
        self._refuse(scatter > MOST_SCATTER * np.abs(spans), "did not hold steady; keep still until the prompt changes")
        ends = zip(self._names, flat.tolist(), (flat + spans).tolist(), strict=True)
        return tuple(Sensor(name) if name == UNUSED else Sensor(name, *readings) for name, *readings in ends)

    def _refuse(self, faulty: np.ndarray, why: str) -> None:
        if which := named(self._names, faulty):
            raise Refused(f"{which} {why}")


def named(names: Sequence[str], chosen: np.ndarray) -> str:
    """Such as "index_pip (channel 4)", for each chosen sensor that is in use."""
    return ", ".join(f"{name} (channel {at})" for at, name in enumerate(names) if chosen[at] and name != UNUSED)


def _steady(take: FlexTake) -> tuple[np.ndarray, np.ndarray]:
    if len(take.readings) < max(FEWEST_SAMPLES, take.ticks / 2):
        raise Refused("too few readings came; check the glove's cable or server, and try again")
    return np.mean(take.readings, axis=0), np.std(take.readings, axis=0)
