"""Built-in poses on thin and thick hands.

They are set on a hand of typical thickness. With the same angles a thin hand's pinch would not close, and a thick
hand's fingers would sink into each other. So the angles are changed a little, until the gaps are what they were.
"""

import functools
from dataclasses import replace

import numpy as np

from sim.hand.capsules import capsules
from sim.hand.coupling import DIP, DIP_PER_PIP, FLEXION, NATURAL_LIMITS, PIP
from sim.hand.kinematics import pose_hand
from sim.rig.pose_library import NamedPose
from sim.studio.animation import THICKNESSES, Animation, Hand, Key
from sim.studio.posture import FINGERS, hand_poses

TOUCHING_M = 0.002
METRES_PER_RADIAN = 0.01  # what a change of angle costs, beside an error in a gap
MOST_CHANGE = np.radians(15)
SAME_POSE = np.radians(0.01)  # more than a file rounds off

_BONES = np.arange(1, 15)  # all but the thumb's first, which is within the palm
_SHARES = np.linspace(np.where(_BONES % 3, 0.0, 0.7), 1, 6, axis=1)[..., None]  # a finger's root is in its web
# Each two bones of different digits, but for two fingers' first bones, which no natural movement would part.
_FIRST, _SECOND = np.nonzero(np.less.outer(_BONES // 3, _BONES // 3) & (np.add.outer(_BONES % 3, _BONES % 3) > 0))
_FREE = NATURAL_LIMITS[..., 0] < NATURAL_LIMITS[..., 1]
_FREE[1:, DIP] = False


def fitted(pose: NamedPose, hand: Hand) -> NamedPose:
    """A user's own pose stays as it was set."""
    if not pose.built_in or hand.thickness == 1:
        return pose
    extreme, angles = THICKNESSES[hand.thickness > 1], pose.angles.copy()
    angles[FINGERS] += _change(angles[FINGERS].tobytes(), extreme) * (hand.thickness - 1) / (extreme - 1)
    return pose._replace(angles=angles)


def with_hand(animation: Animation, hand: Hand) -> Animation:
    """On another hand. Keys that hold a built-in pose are fitted to it, and the others keep their angles."""

    def refitted(key: Key) -> Key:
        fingers = key.posture.angles[FINGERS]
        for pose in _built_in():
            could_be = abs(pose.angles[FINGERS] - fingers).max() < MOST_CHANGE + SAME_POSE
            if could_be and abs(fitted(pose, animation.hand).angles[FINGERS] - fingers).max() < SAME_POSE:
                return key._replace(posture=key.posture.with_fingers(fitted(pose, hand).angles[FINGERS]))
        return key

    keys = animation.keys if hand.thickness == animation.hand.thickness else tuple(map(refitted, animation.keys))
    return replace(animation, hand=hand, keys=keys)


@functools.cache
def _built_in() -> tuple[NamedPose, ...]:
    return tuple(hand_poses())


@functools.cache
def _change(angle_bytes: bytes, thickness: float) -> np.ndarray:
    """Bones that touched keep their gap, and no others come to touch. A hand's length and side make no difference."""
    from scipy.optimize import least_squares

    start, shape = np.frombuffer(angle_bytes).reshape(5, 3, 3), Hand(thickness=thickness).shape
    wanted = _gaps(pose_hand(Hand().shape, start), 1.0)

    def change(free: np.ndarray) -> np.ndarray:
        angles = np.zeros_like(start)
        angles[_FREE] = free
        angles[1:, DIP, FLEXION] = angles[1:, PIP, FLEXION] * DIP_PER_PIP
        return angles

    def errors(free: np.ndarray) -> np.ndarray:
        off = _gaps(pose_hand(shape, start + change(free)), thickness) - wanted.clip(max=TOUCHING_M)
        return 1000 * np.r_[np.where(wanted < TOUCHING_M, off, off.clip(max=0)), METRES_PER_RADIAN * free]

    low, high = (NATURAL_LIMITS[_FREE] - start[_FREE][:, None]).clip(-MOST_CHANGE, MOST_CHANGE).T
    bounds = low.clip(max=0), high.clip(min=0)
    return change(least_squares(errors, np.zeros(len(low)), bounds=bounds, method="dogbox", ftol=0.01).x).reshape(15, 3)


def _gaps(joints: np.ndarray, thickness: float) -> np.ndarray:
    """Between each two bones, taken as rows of balls."""
    starts, ends, radii = np.split(capsules(joints)[4 + _BONES], [3, 6], axis=1)
    ends = ends + (ends - joints[2 + _BONES + _BONES // 3, :3]) * (thickness - 1)  # a fingertip stays where it is
    balls = starts[:, None] + _SHARES * (ends - starts)[:, None]
    apart = np.linalg.norm(balls[_FIRST, :, None] - balls[_SECOND, None], axis=3).min(axis=(1, 2))
    return apart - thickness * (radii[_FIRST, 0] + radii[_SECOND, 0])
