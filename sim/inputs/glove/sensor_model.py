"""What imperfect chips and an imperfect tracker make of a performance.

    chip = Rz(origin + drift(t) + heading error) · tilt error · bone · mount · noise

A chip's drift has a steady part and a slowly wandering one, which together stay within the model's rate. The other two
errors are those of a complementary filter. It adds up what the gyroscope misreads, (gain × spin + offset) · dt, and
pulls its tilt towards the accelerometer's "up", which that sensor's offset has moved. Nothing pulls the heading back.
The offsets are what is left once the emulated chip has subtracted those that it has learnt or was given.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.transform import Rotation

from sim.gestures.signal import GRAVITY
from sim.gestures.strokes import sensed
from sim.hand.imus import IMUS, KEYPOINT
from sim.inputs.glove.headings import about_vertical
from sim.inputs.glove.performance import GloveMotion
from sim.rig.poses import compose, pose, store_pose
from sim.rig.rotations import Quat, from_rotation_vector, multiply, nlerp, quat, rotate, turn_between, unrotate
from sim.rig.vectors import Vec, add, along, lerp, scale, store, unit, vec
from sim.runtime.compiled import Record, inlined, kernel

WANDER_SHARE = 0.3
WANDER_PERIODS_S = (300, 1200)
_NOISE = np.random.default_rng(0).standard_normal((4099, 3))  # looked up by time, so any thread may ask, in any order
_NOISE_STEP_S = 0.005
_SETTLING_S = 0.05
TILT_CORRECTION_S = 1.0  # the filter's time constant; Bosch does not publish it
_LONGEST_STEP_S = 0.05
_CHIP = np.dtype(
    [
        *((name, float) for name in ("origin", "rate", "wander", "frequency", "phase")),
        ("noise_start", int),
        ("mount", float, 4),
        ("gain", float, 3),
        ("offsets", float, 6),  # the accelerometer's, then the gyroscope's, less what the chip subtracts
        ("time", float),  # of the filter's last step, and the sensor's true orientation then
        ("turn", float, 4),
        ("error", float, 3),  # a rotation vector in the world
    ],
    align=True,
)


@dataclass(frozen=True)
class SensorModel:
    mounting: float = math.radians(15)  # the most, about any axis
    noise: float = math.radians(0.5)  # RMS about each axis
    drift: float = math.radians(2) / 60  # the most, each second
    acceleration_offset: float = 0.08 * GRAVITY  # the most along each axis, until the chip is calibrated
    calibrated_offset: float = 0.01 * GRAVITY  # the most that its calibration misses
    spin_offset: float = math.radians(1)  # each second: the most about each axis, until the chip is calibrated
    spin_gain: float = 0.03  # the most by which each axis of a gyroscope misreads; no calibration mends it
    tracker_noise: float = 0.001  # RMS along each axis
    tracker_turn_noise: float = math.radians(0.1)
    acceleration_noise: float = 0.1  # m/s² RMS along each axis, the hand's tremor included
    spin_noise: float = math.radians(1)  # each second, likewise


class Sensors:
    """A `glove_pi.emulator.motion.Motion`, whose `tracker` is the motion of an `EmulatedDevice`."""

    def __init__(self, performance: GloveMotion, seed: int = 0, model: SensorModel | None = None) -> None:
        self.side, self._model = performance.side, model or SensorModel()
        self._times, self._seen = performance.times, performance.seen
        self._bones = np.ascontiguousarray(performance.joints[:, KEYPOINT, 3:])
        self._palms = np.ascontiguousarray(performance.joints[:, 0])
        rng, drift = np.random.default_rng(seed), self._model.drift
        axes = rng.standard_normal((IMUS, 3))
        axes *= self._model.mounting * rng.random((IMUS, 1)) / np.linalg.norm(axes, axis=1, keepdims=True)
        self.sensor_to_bone = Rotation.from_rotvec(axes).as_quat()
        chips = self._chips = np.zeros(IMUS, _CHIP)
        chips["origin"] = rng.uniform(-np.pi, np.pi, IMUS)
        chips["rate"], chips["wander"] = rng.uniform(-1, 1, IMUS) * drift * (1 - WANDER_SHARE), drift * WANDER_SHARE
        chips["frequency"] = 2 * np.pi / rng.uniform(*WANDER_PERIODS_S, IMUS)
        chips["phase"] = rng.uniform(-np.pi, np.pi, IMUS)
        chips["noise_start"] = rng.integers(len(_NOISE), size=IMUS)
        chips["mount"], chips["time"] = self.sensor_to_bone, np.nan
        position = np.add((0.05, 0.0, 0.03), rng.uniform(-0.015, 0.015, 3))
        self.tracker_to_palm = np.r_[position, Rotation.random(rng=rng).as_quat()]
        model = self._model
        chips["gain"] = rng.uniform(-1, 1, (IMUS, 3)) * model.spin_gain
        chips["offsets"] = rng.uniform(-1, 1, (IMUS, 6)) * np.repeat([model.acceleration_offset, model.spin_offset], 3)
        self._offsets = chips["offsets"].copy()
        self._missed = rng.uniform(-1, 1, (IMUS, 6)) * np.repeat([model.calibrated_offset, 0.0], 3)

    def extend(self, performance: GloveMotion) -> None:
        """Add those of its poses that come after the last one so far."""
        later = performance.times > self._times[-1]
        joints = performance.joints[later]
        self._times = np.r_[self._times, performance.times[later]]
        self._seen = np.r_[self._seen, performance.seen[later]]
        self._bones = np.ascontiguousarray(np.r_[self._bones, joints[:, KEYPOINT, 3:]])
        self._palms = np.ascontiguousarray(np.r_[self._palms, joints[:, 0]])
        vars(self).pop("_inertials", None)

    def offsets(self, imu: int) -> list[float]:
        return list((self._offsets[imu] - self._missed[imu]).tolist())

    def compensate(self, imu: int, offsets: Sequence[float]) -> None:
        self._chips["offsets"][imu] = self._offsets[imu] - offsets

    def orientation(self, imu: int, time: float) -> Quat:
        return _orientation(self._times, self._bones, self._chips, self._model.noise, imu, time)

    def inertial(self, imu: int, time: float) -> list[float]:
        """Every chip is taken to move with the palm, whose chip is the only one that is asked."""
        times, signals = self._inertials
        after = min(max(int(times.searchsorted(time)), 1), len(times) - 1)
        share = min(max((time - times[after - 1]) / (times[after] - times[after - 1]), 0.0), 1.0)
        row = math.floor(time / _NOISE_STEP_S) % (len(_NOISE) - 1)
        noise = _NOISE[row : row + 2] * ((self._model.acceleration_noise,), (self._model.spin_noise,))
        errors = noise.ravel() + self._chips["offsets"][imu]
        return list((signals[after - 1] * (1 - share) + signals[after] * share + errors).tolist())

    @cached_property
    def _inertials(self) -> tuple[np.ndarray, np.ndarray]:
        """With a still pose at either end, since the hand rests before and after."""
        times, rows = np.unique(self._times, return_index=True)
        before, after = times[0] - np.array([2, 1]) * _SETTLING_S, times[-1] + np.array([1, 2]) * _SETTLING_S
        times, *vectors = sensed(np.r_[before, times, after], self._palms[np.pad(rows, 2, "edge")])
        to_sensor = Rotation.from_quat(self.sensor_to_bone[0]).inv()
        return times, np.hstack([to_sensor.apply(own) for own in vectors])

    def restart(self, imu: int, time: float) -> None:
        self._chips["origin"][imu] += 2.4 * (imu + 1)  # the golden angle, so no two are alike
        self._chips["time"][imu] = np.nan

    def tracker(self, time: float) -> np.ndarray | None:
        model, found = self._model, np.empty(7)
        noise = (model.tracker_noise, model.tracker_turn_noise)
        return (
            found if _tracker(self._times, self._palms, self._seen, self.tracker_to_palm, noise, time, found) else None
        )


@inlined
def _between(times: np.ndarray, time: float) -> tuple[int, int, float]:
    after = int(np.searchsorted(times, time + 1e-9))
    if after == 0 or after == len(times):
        return max(after - 1, 0), max(after - 1, 0), 0.0
    return after - 1, after, (time - times[after - 1]) / (times[after] - times[after - 1])


@inlined
def _noise(start: float, time: float, size: float) -> Vec:
    return scale(vec(_NOISE[int(start + np.floor(time / _NOISE_STEP_S)) % len(_NOISE)]), size)


@inlined
def _true_sensor(times: np.ndarray, bones: np.ndarray, chip: Record, imu: int, time: float) -> Quat:
    before, after, share = _between(times, time)
    return multiply(nlerp(quat(bones[before, imu]), quat(bones[after, imu]), share), quat(chip.mount))


@inlined
def _fuse(chip: Record, sensor: Quat, seconds: float, correction: float) -> None:
    """One step of the filter's error. `correction` is the share of its tilt that the accelerometer decides."""
    midway = nlerp(quat(chip.turn), sensor, 0.5)
    x, y, z = unrotate(midway, turn_between(quat(chip.turn), sensor))
    misread = along((x * chip.gain[0], y * chip.gain[1], z * chip.gain[2]), vec(chip.offsets[3:]), seconds)
    error = add(vec(chip.error), rotate(midway, misread))
    up = unit(add((0.0, 0.0, GRAVITY), rotate(sensor, vec(chip.offsets))))
    store(chip.error, lerp(error, (up[1], -up[0], error[2]), correction))
    store(chip.turn, sensor)


@kernel
def _orientation(times: np.ndarray, bones: np.ndarray, chips: np.ndarray, noise: float, imu: int, time: float) -> Quat:
    chip = chips[imu]
    if time >= chip.time:
        steps = int((time - chip.time) / _LONGEST_STEP_S) + 1
        seconds = (time - chip.time) / steps
        for step in range(1, steps + 1):
            sensor = _true_sensor(times, bones, chip, imu, chip.time + step * seconds)
            _fuse(chip, sensor, seconds, 1 - np.exp(-seconds / TILT_CORRECTION_S))
    else:  # it has just started, or the performance has begun again
        store(chip.turn, _true_sensor(times, bones, chip, imu, time))
        _fuse(chip, quat(chip.turn), 0.0, 1.0)
    chip.time = time
    wander = chip.wander / chip.frequency * np.sin(chip.frequency * time + chip.phase)
    heading = about_vertical(chip.origin + chip.rate * time + wander + chip.error[2])
    tilted = multiply(from_rotation_vector((chip.error[0], chip.error[1], 0.0)), quat(chip.turn))
    return multiply(multiply(heading, tilted), from_rotation_vector(_noise(chip.noise_start, time, noise)))


@kernel
def _tracker(
    times: np.ndarray,
    palms: np.ndarray,
    seen: np.ndarray,
    mount: np.ndarray,
    noise: tuple[float, float],
    time: float,
    found: np.ndarray,
) -> bool:
    before, after, share = _between(times, time)
    start, end = pose(palms[before]), pose(palms[after])
    position, turn = compose((lerp(start[0], end[0], share), nlerp(start[1], end[1], share)), pose(mount))
    turn = multiply(turn, from_rotation_vector(_noise(2000.0, time, noise[1])))
    store_pose(found, (add(position, _noise(0.0, time, noise[0])), turn))
    return bool(seen[before])
