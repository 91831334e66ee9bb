"""What an emulated person's hand does, as key poses: a clip, and the calibration that comes before it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from sim.hand.keypoints import KeypointFit
from sim.hand.kinematics import pose_hand, shape_of
from sim.hand.shape import HandShape, Side
from sim.inputs.calibration.guide import schedule
from sim.inputs.clip_file import Clip

APPROACH_S = 0.4  # from the last pose of the calibration to the first of the clip, where it then waits as long again
KEYS_PER_MOVE = 25
ROCKING = math.radians(25)
WAVER = math.radians(2)  # of a wrist that is meant to be still
_FLAT = np.zeros((5, 3, 3))
_FIST = np.radians([[[10, 0, 0], [25, 0, 0], [40, 0, 0]], *[[[70, 0, 0], [85, 0, 0], [50, 0, 0]]] * 4])
# Where the search for a pinch starts: the flexion and spread of the thumb's three bones, then the finger's flexions.
_PINCH = np.radians([35, 10, 5, -10, 25, 0, 40, 45, 20])
_PINCH_EASE = np.radians([25, 25, 10, 8, 15, 3, 20, 20, 10])  # how readily each of them gives
_PINCH_MISS_M = 0.002


class GloveMotion(NamedTuple):
    """Before the first pose and after the last, the hand keeps still."""

    side: Side
    times: np.ndarray
    joints: np.ndarray  # (poses, 21, 7)
    seen: np.ndarray  # whether the tracker can be seen at each pose


def play_clip(clip: Clip) -> tuple[GloveMotion, HandShape]:
    """The clip from time 0, with its tracker hidden where it has no hand, and the hand as in its first seen frame."""
    fit = KeypointFit(clip.side)
    fitted = [fit.fit(keypoints) for keypoints in clip.keypoints]
    first = next((joints for joints in fitted if joints is not None), pose_hand(HandShape.typical(clip.side), _FLAT))
    held = [first]
    for joints in fitted:
        held.append(held[-1] if joints is None else joints)
    seen = np.array([joints is not None for joints in fitted])
    motion = GloveMotion(clip.side, np.arange(len(fitted)) / clip.fps, np.array(held[1:]), seen)
    return motion, shape_of(clip.side, first)


def lie_flat(shape: HandShape) -> GloveMotion:
    joints = pose_hand(shape, _FLAT, _on_table(0, 0, 0))
    return GloveMotion(shape.side, np.array([0.0, 1.0]), np.array([joints, joints]), np.ones(2, bool))


def follow_guide(shape: HandShape, pace: float) -> GloveMotion:
    """A person doing as `Guide` asks, from time 0."""
    times, poses = [], []
    for finger, (step, start, end) in enumerate(schedule(pace), -1):
        shares = np.linspace(0, 1, KEYS_PER_MOVE if step.name in ("curl", "pivot") else 2)
        phases = 2 * np.pi * shares
        if step.name == "flat":
            poses += list(lie_flat(shape).joints)
        elif step.name == "curl":
            palms = _on_table(WAVER * np.sin(phases + 1), WAVER * np.sin(1.5 * phases), 0.1)
            poses += [
                pose_hand(shape, _FIST * (1 - math.cos(a)) / 2, palm) for a, palm in zip(phases, palms, strict=True)
            ]
        elif step.name == "pivot":
            rocking = ROCKING * np.sin(2 * phases)
            palms = _on_table(rocking * (shares > 0.5), ROCKING + rocking * (shares <= 0.5), 0)
            palms[:, :3] -= Rotation.from_quat(palms[:, 3:]).apply(pose_hand(shape, _FLAT)[8, :3])
            poses += [pose_hand(shape, _FLAT, palm) for palm in palms]
        else:
            poses += [pose_hand(shape, _pinch(shape, finger), _on_table(0, 0, 0.1))] * 2
        early = pace * step.ready_s / 4
        times += (start - early + (end - start + early) * shares).tolist()
    return GloveMotion(shape.side, np.array(times), np.array(poses), np.ones(len(times), bool))


def lead_into(lead: GloveMotion, main: GloveMotion) -> GloveMotion:
    """Both, on `main`'s clock. The lead ends two `APPROACH_S` before it; from then the tracker is as `main` starts."""
    start = main.times[0]
    times = lead.times - lead.times[-1] + start - 2 * APPROACH_S
    return chain(
        [lead._replace(times=times, seen=np.r_[lead.seen[:-1], main.seen[0]]), _waiting(main, start - APPROACH_S), main]
    )


def chain(parts: Sequence[GloveMotion]) -> GloveMotion:
    return GloveMotion(parts[0].side, *(np.concatenate([part[field] for part in parts]) for field in (1, 2, 3)))


def _waiting(performance: GloveMotion, time: float) -> GloveMotion:
    return GloveMotion(performance.side, np.array([time]), performance.joints[:1], performance.seen[:1])


def _on_table(roll: np.ndarray | float, pitch: np.ndarray | float, height: float) -> np.ndarray:
    """Palm poses in front of the person, pointing roughly forwards."""
    angles = np.stack(np.broadcast_arrays(roll, pitch, 1.4), axis=-1)
    turns = Rotation.from_euler("xyz", angles).as_quat()
    return np.concatenate([np.broadcast_to([0.0, -0.4, 0.015 + height], angles.shape), turns], axis=-1)


def _pinch(shape: HandShape, finger: int) -> np.ndarray:
    """The angles of an easy pose in which the thumb's tip touches that of digit `finger`."""

    def angles(free: np.ndarray) -> np.ndarray:
        pinching = _FIST / 4
        pinching[0, :, :2], pinching[finger, :, 0] = free[:6].reshape(3, 2), free[6:]
        return pinching

    def misfit(free: np.ndarray) -> np.ndarray:
        joints = pose_hand(shape, angles(free))
        return np.concatenate(
            [(joints[4, :3] - joints[4 + 4 * finger, :3]) / _PINCH_MISS_M, (free - _PINCH) / _PINCH_EASE]
        )

    return angles(least_squares(misfit, _PINCH, method="lm", ftol=0.02).x)
