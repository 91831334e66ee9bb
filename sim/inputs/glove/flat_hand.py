"""The flat hand (Liu et al. 2019, §III-B): it shows each sensor's tilt on its bone, and its heading."""

import math
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from scipy.spatial.transform import Rotation

from glove_pi.protocol import IMUS as IMU_NAMES
from sim.hand.imus import IMUS, flat_bones
from sim.inputs.calibration.profile import Profile, TrackerMount
from sim.inputs.calibration.takes import ImuTake, Refused, steady, ups
from sim.inputs.glove.headings import heading_between
from sim.inputs.glove.palm import TILT_APART
from sim.rig.rotations import IDENTITY, inverse, multiply, quat

# How far a sensor may have tilted: on a glove that was put on again, and on one that was never calibrated.
SLIPPED = np.radians([20, 30, 30, *[20] * 12])
UNCALIBRATED = np.radians([35, 80, 80, *[35] * 12])  # a thumb's sensors may be on its nail's side or on top
FORWARD = math.pi / 2  # with no calibrated tracker to say otherwise, the fingers point along +Y


class Zero(NamedTuple):
    bone_to_sensor: np.ndarray
    headings: np.ndarray
    tracker: TrackerMount | None


def zero(profile: Profile, flat: ImuTake) -> Zero:
    turns, bones = flat.still("it lay flat"), flat_bones(profile.side)
    mounts = np.array(profile.bone_to_sensor or [IDENTITY] * IMUS)
    levelled, tilts = level(mounts, bones, turns)
    working = flat.working >> np.arange(IMUS) & 1 == 1
    allowed = SLIPPED if profile.bone_to_sensor else UNCALIBRATED
    if (worst := tilts * (working & (tilts > allowed))).any():
        raise Refused(
            f"{IMU_NAMES[worst.argmax()]} is {math.degrees(worst.max()):.0f}° from flat; "
            "if the hand does lie flat, run `glovesim calibrate`"
        )
    mounts[working] = levelled[working]
    heading, tracker = FORWARD, profile.tracker
    if tracker and flat.trackers:
        own = steady(flat.tracker_poses[:, None, 3:])[0]
        mount, tilt = level(np.array([inverse(tracker.tracker_to_palm)]), np.array([IDENTITY]), own)
        if tilt[0] > TILT_APART or (flat.trackers[-1].serial, flat.trackers[-1].role) != (tracker.serial, tracker.role):
            tracker = replace(tracker, serial="")  # so that `Palm` finds its turn again
        else:
            heading = heading_between(IDENTITY, multiply(quat(own[0]), quat(mount[0])))
            tracker = replace(tracker, tracker_to_palm=inverse(tuple(mount[0].tolist())))
    return Zero(mounts, flat_headings(mounts, bones, turns) + heading, tracker)


def level(bone_to_sensor: np.ndarray, bones: np.ndarray, turns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The nearest mounts at which sensors showing `turns` agree with `bones` about up, and the angles to them."""
    mounts = Rotation.from_quat(bone_to_sensor)
    expected, seen = mounts.apply(ups(bones)), ups(turns)
    shortest = np.c_[np.cross(expected, seen), 1 + (expected * seen).sum(axis=1)]
    shortest[shortest[:, 3] < 1e-9] = (1, 0, 0, 0)  # exactly upside down
    change = Rotation.from_quat(shortest)
    return (change * mounts).as_quat(), change.magnitude()


def flat_headings(bone_to_sensor: np.ndarray, bones: np.ndarray, turns: np.ndarray) -> np.ndarray:
    """The headings that make a hand lying flat point along +X."""
    sensors = zip(turns.tolist(), bone_to_sensor.tolist(), bones.tolist(), strict=True)
    return np.array([heading_between(multiply(turn, mount), bone) for turn, mount, bone in sensors])
