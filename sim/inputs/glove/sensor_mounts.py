"""Solves a calibration: how each sensor sits on its bone, how the thumb moves, and where the tracker is.

Lying flat gives a mount's tilt, which leaves its *azimuth*: its turn about the flat hand's vertical. A finger's
sensors get theirs from the axis that they curl about. The palm's, the thumb's and the tracker get theirs from rocking
the flat hand, which tilts them all as it tilts the fingers. Neither depends on any chip's heading.
"""

import math
from collections.abc import Mapping

import numpy as np
from msgspec.structs import replace
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from glove_pi.protocol import FINGERS
from glove_pi.protocol import IMUS as IMU_NAMES
from sim.hand.imus import IMUS, TYPICAL_THUMB, flat_bones, imu_angles
from sim.hand.kinematics import pose_hand
from sim.inputs.calibration.profile import Profile, TrackerMount
from sim.inputs.calibration.takes import STILL, ImuTake, Refused, principal, steady, ups
from sim.inputs.glove.flat_hand import flat_headings, level
from sim.rig.rotations import IDENTITY

LEAST_CURL = math.radians(8)  # RMS
HINGE_OFF_LEVEL = math.radians(25)
LEAST_ROCKING = math.radians(4)  # RMS, in the direction with less
ROCKING_MISFIT = 0.5  # as a share of the rocking
PIVOT_SLIP_M = 0.01  # RMS
FARTHEST_TRACKER_M = 0.25
PINCH_GAP_M = 0.008  # how far apart the keypoints of two touching tips may well be
WIDEST_PINCH_M = 0.05
THUMB_GAIN_SPREAD = 0.1  # between people
_KNUCKLES = [3, 6, 9, 12]
_LEVEL = np.tile(IDENTITY, (IMUS, 1))


def calibrate(profile: Profile, takes: Mapping[str, ImuTake]) -> Profile:
    """The profile with all that the takes show. `Refused` says why they cannot be trusted."""
    flat, bones = takes["flat"].still("it lay flat"), flat_bones(profile.side)
    # Until the end, these take a frame that is the palm's when the hand is flat, and not the bone's, to the sensor.
    mounts = level(_LEVEL, _LEVEL, flat)[0]
    curling, rocking = takes["curl"].turns, takes["pivot"].turns
    curled = _in_frames(curling, mounts)
    for _ in range(2):  # the second time round, the palm's own movement is known, and is left out of the curling
        mounts[3:] = _turned(mounts[3:], _hinge_azimuths(curled[:, 3:], bones[3:]))
        tilts = ups(_in_frames(rocking, mounts))
        reference = tilts[:, _KNUCKLES].mean(axis=1)
        mounts[:3] = _turned(mounts[:3], [_azimuth(tilts[:, imu], reference, IMU_NAMES[imu]) for imu in range(3)])
        headings = flat_headings(mounts, _LEVEL, flat)
        curled = _from_palm(_in_frames(curling, mounts, headings))
    bone_to_sensor = (Rotation.from_quat(mounts) * Rotation.from_quat(bones)).as_quat()
    pinches = [takes[finger].still(f"the thumb touched the {finger} finger", 3 * STILL) for finger in FINGERS]
    thumb, pinch_error = _thumb(profile, _in_frames(np.array(pinches), bone_to_sensor, headings))
    profile = replace(profile, bone_to_sensor=bone_to_sensor.tolist(), thumb=thumb, pinch_error=pinch_error)
    if not any(take.trackers for take in takes.values()):
        return profile
    return replace(profile, tracker=_tracker(profile, takes, _in_frames(rocking, bone_to_sensor, headings)))


def _in_frames(turns: np.ndarray, to_sensor: np.ndarray, headings: np.ndarray | None = None) -> np.ndarray:
    """Rz(heading) · turn · mount for (samples, sensors, 4) turns."""
    frames = Rotation.from_quat(turns) * Rotation.from_quat(to_sensor)
    return (frames if headings is None else _about_z(headings) * frames).as_quat()


def _from_palm(frames: np.ndarray) -> np.ndarray:
    return (Rotation.from_quat(frames[:, :1]).inv() * Rotation.from_quat(frames)).as_quat()


def _about_z(angles: np.ndarray | list[float]) -> Rotation:
    return Rotation.from_rotvec(np.outer(angles, [0, 0, 1]))


def _turned(mounts: np.ndarray, azimuths: np.ndarray | list[float]) -> np.ndarray:
    return (Rotation.from_quat(mounts) * _about_z(azimuths)).as_quat()


def _hinge_azimuths(frames: np.ndarray, bones: np.ndarray) -> np.ndarray:
    """Turning about one axis, a quaternion stays on a great circle, and any two points of it give the axis."""
    values, vectors = principal(frames)
    axes = (Rotation.from_quat(vectors[..., 3]).inv() * Rotation.from_quat(vectors[..., 2])).as_quat()[:, :3]
    for name, value in zip(IMU_NAMES[3:], values, strict=True):
        if 2 * math.sqrt(max(value[2], 0)) < LEAST_CURL:
            raise Refused(f"{name} hardly turned; close the hand to a fist and open it wide")
        if value[1] > 0.25 * value[2]:
            raise Refused(f"the hand moved while {name} curled; keep the wrist still and move only the fingers")
    if np.abs(axes[:, 2]).max() > math.sin(HINGE_OFF_LEVEL):
        name = IMU_NAMES[3 + np.abs(axes[:, 2]).argmax()]
        raise Refused(
            f"the hand moved, or {name} did not lie flat at the start; keep the palm down and the wrist still"
        )
    # Curling tips a bone forwards, so that up leans backwards in its frame: the first lean gives the axis its sign.
    leans = np.einsum("tni,ni->tn", ups(frames), np.cross([0, 0, 1], axes))
    angles = np.unwrap(np.arctan2(leans, ups(frames)[..., 2]), axis=0)
    axes *= np.sign(angles.max(axis=0) + angles.min(axis=0))[:, None]
    hinges = Rotation.from_quat(bones).apply([0, 1, 0])
    return np.arctan2(axes[:, 1], axes[:, 0]) - np.arctan2(hinges[:, 1], hinges[:, 0])


def _azimuth(own_ups: np.ndarray, reference_ups: np.ndarray, name: str) -> float:
    """The turn about Z from one frame to another that tilts with it."""
    own, reference = (tilts[:, :2] - tilts[:, :2].mean(axis=0) for tilts in (own_ups, reference_ups))
    if np.linalg.svd(reference, compute_uv=False)[-1] / math.sqrt(len(reference)) < LEAST_ROCKING:
        raise Refused("the hand hardly rocked about the fingertip; tilt it well up and down, and from side to side")
    own, reference = own @ [1, 1j], reference @ [1, 1j]
    azimuth = float(np.angle(np.vdot(reference, own)))
    if np.linalg.norm(own - reference * np.exp(1j * azimuth)) > ROCKING_MISFIT * np.linalg.norm(reference):
        raise Refused(f"{name} did not rock with the fingers; keep the whole hand flat and stiff while it pivots")
    return azimuth


def _thumb(profile: Profile, pinches: np.ndarray) -> tuple[tuple[float, float], float]:
    """The gains on the thumb's unsensed bone that best bring its tip to each fingertip, and the RMS gap left."""
    shape = profile.shape

    def gaps(gains: np.ndarray) -> np.ndarray:
        hands = [pose_hand(shape, imu_angles(shape.side, bones, (gains[0], gains[1]))) for bones in pinches]
        return np.array([hand[4, :3] - hand[8 + 4 * finger, :3] for finger, hand in enumerate(hands)])

    def misfit(gains: np.ndarray) -> np.ndarray:
        return np.r_[gaps(gains).ravel() / PINCH_GAP_M, (gains - TYPICAL_THUMB) / THUMB_GAIN_SPREAD]

    gains = least_squares(misfit, TYPICAL_THUMB, method="lm", xtol=1e-3).x.clip(0, 3)
    widths = np.linalg.norm(gaps(gains), axis=1)
    if widths.max() > WIDEST_PINCH_M:
        raise Refused(
            f"the thumb stayed {100 * widths.max():.0f} cm from the {FINGERS[widths.argmax()]} finger; "
            "touch tip to tip, and check the hand's length and the wiring (`glovesim doctor --wiggle`)"
        )
    return (float(gains[0]), float(gains[1])), math.sqrt(np.mean(widths**2))


def _tracker(profile: Profile, takes: Mapping[str, ImuTake], bones: np.ndarray) -> TrackerMount:
    """While the index fingertip is planted, position + turn · (offset to the tip) is the same point throughout."""
    flat, pivot = takes["flat"], takes["pivot"]
    if 2 * len(flat.trackers) < len(flat.times) or 2 * len(pivot.trackers) < len(pivot.times):
        raise Refused("the tracker was hidden; calibrate where the base stations can see it")
    poses, times = pivot.tracker_poses, [tracker.time for tracker in pivot.trackers]
    mount = level(_LEVEL[:1], _LEVEL[:1], steady(flat.tracker_poses[:, None, 3:])[0])[0]
    reference = np.transpose([np.interp(times, pivot.times, axis) for axis in ups(bones[:, 0]).T])
    azimuth = _azimuth(ups(_in_frames(poses[:, None, 3:], mount))[:, 0], reference, "the tracker")
    palm_to_tracker = Rotation.from_quat(_turned(mount, [azimuth])[0])
    turns = (Rotation.from_quat(poses[:, 3:]) * palm_to_tracker).as_matrix()
    turns, positions = (turns - turns.mean(axis=0)).reshape(-1, 3), (poses[:, :3] - poses[:, :3].mean(axis=0)).ravel()
    to_tip = np.linalg.lstsq(turns, -positions)[0]
    if np.linalg.norm(turns @ to_tip + positions) / math.sqrt(len(poses)) > PIVOT_SLIP_M:
        raise Refused("the fingertip moved while the hand pivoted; keep it on one spot")
    held = steady(_from_palm(bones))[0]
    position = pose_hand(profile.shape, imu_angles(profile.side, np.ascontiguousarray(held)))[8, :3] - to_tip
    if np.linalg.norm(position) > FARTHEST_TRACKER_M:
        raise Refused("the tracker seems far from the hand; fix it to the back of this hand, and pivot on the index")
    last = pivot.trackers[-1]
    return TrackerMount(
        last.serial, last.role, tuple(position.tolist()), tuple(palm_to_tracker.inv().as_quat().tolist())
    )
