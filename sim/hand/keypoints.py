"""Fitting the hand to 21 tracked keypoints."""

import numpy as np

from sim.hand.kinematics import flat_digit, place_bone
from sim.hand.shape import HandShape, Side, thumbward
from sim.rig.poses import Pose, store_pose, untransform
from sim.rig.rotations import from_axes, swing_angles
from sim.rig.vectors import Vec, cross, lerp, norm, scale, store, sub, unit, vec
from sim.runtime.compiled import inlined, kernel

MEMORY_FRAMES = 120  # long enough to average tracking noise away, short enough to forget a bad start
SMALLEST_PALM_M2 = 1e-4  # palm length × width; trackers report zeros when they see no hand
LONGEST_PALM_M = 0.2  # wrist to any knuckle, for a giant
LONGEST_BONE = 0.8  # as a share of the palm's length; a real one is about half
FARTHEST_BACK = 0.4  # of fingertips behind the palm, as a share of its length: about 25° at the knuckles
FARTHEST_LEAP_M = 0.5  # between frames: 15 m/s at 30 frames a second


class KeypointFit:
    """Turns keypoints into posed hands whose bones keep their lengths, which it learns as a running mean.

    A bone whose end is missing or impossible keeps its last angles. With no palm, there is no hand.
    """

    def __init__(self, side: Side) -> None:
        self.shape = HandShape.typical(side)
        self._frames_seen = 0
        self._angles = np.zeros((5, 3, 3))
        self._wrists = np.full((2, 3), np.nan)  # the last that was believed, and the last that was seen

    def fit(self, keypoints: np.ndarray) -> np.ndarray | None:
        """The (21, 7) joints for (21, 3) keypoints, or None where they show no hand."""
        joints, shape = np.empty((21, 7)), self.shape
        weight = 1 / min(self._frames_seen + 1, MEMORY_FRAMES)
        mirror = thumbward(shape.side)
        if not _fit(keypoints, shape.roots, shape.lengths, self._angles, self._wrists, mirror, weight, joints):
            return None
        self._frames_seen += 1
        return joints


def bends_backwards(keypoints: np.ndarray, side: Side) -> bool:
    """Whether most of these frames have the fingers far behind the palm, as when a hand is taken for the other."""
    return _bends_backwards(keypoints, thumbward(side))


@kernel
def _bends_backwards(frames: np.ndarray, mirror: float) -> bool:
    votes = 0
    for keypoints in frames:
        palm, area = palm_to_world(keypoints, mirror)
        behind = 0.0
        for tip in (8, 12, 16, 20):
            behind += untransform(palm, vec(keypoints[tip]))[2] / 4
        if area > SMALLEST_PALM_M2 and np.isfinite(behind):
            votes += 1 if behind > FARTHEST_BACK * norm(sub(vec(keypoints[9]), palm[0])) else -1
    return votes > 0


@inlined
def palm_to_world(keypoints: np.ndarray, mirror: float) -> tuple[Pose, float]:
    """The palm's frame from the wrist and three knuckles, and the area that they span."""
    wrist = vec(keypoints[0])
    ahead = sub(vec(keypoints[9]), wrist)
    back = scale(cross(ahead, sub(vec(keypoints[5]), vec(keypoints[17]))), mirror)
    x, z = unit(ahead), unit(back)
    return (wrist, from_axes(x, cross(z, x), z)), norm(back)


@inlined
def _has_palm(keypoints: np.ndarray) -> bool:
    whole = True
    for knuckle in (5, 9, 17):
        whole &= norm(sub(vec(keypoints[knuckle]), vec(keypoints[0]))) < LONGEST_PALM_M  # false for NaN
    return whole


@inlined
def _has_leapt(wrist: Vec, wrists: np.ndarray) -> bool:
    """Whether the hand is suddenly far away. That is believed only once a second frame agrees."""
    leapt = norm(sub(wrist, vec(wrists[0]))) > FARTHEST_LEAP_M and norm(sub(wrist, vec(wrists[1]))) > FARTHEST_LEAP_M
    store(wrists[1], wrist)
    if not leapt:
        store(wrists[0], wrist)
    return leapt


@kernel
def _fit(
    keypoints: np.ndarray,
    roots: np.ndarray,
    lengths: np.ndarray,
    angles: np.ndarray,
    wrists: np.ndarray,
    mirror: float,
    weight: float,
    joints: np.ndarray,
) -> bool:
    palm, area = palm_to_world(keypoints, mirror)
    if not _has_palm(keypoints) or area < SMALLEST_PALM_M2:
        wrists[:] = np.nan  # it may come back anywhere
        return False
    if _has_leapt(palm[0], wrists):
        return False
    store_pose(joints[0], palm)
    longest = LONGEST_BONE * norm(sub(vec(keypoints[9]), palm[0]))
    for digit in range(5):
        first = 1 + 4 * digit
        root = untransform(palm, vec(keypoints[first]))
        if norm(root) < LONGEST_PALM_M:
            store(roots[digit], lerp(vec(roots[digit]), root, weight))
        frame = flat_digit(palm, vec(roots[digit]), digit, mirror)
        for bone in range(3):
            end = vec(keypoints[first + bone + 1])
            length = norm(sub(end, vec(keypoints[first + bone])))
            if 0 < length < longest:
                lengths[digit, bone] += weight * (length - lengths[digit, bone])
                # Aiming from where the bone really starts lets it make up for its parents' limits.
                flexion, spread = swing_angles(unit(untransform(frame, end)))
                store(angles[digit, bone], (flexion, spread * mirror, 0.0))
            frame = place_bone(joints, digit, bone, frame, vec(angles[digit, bone]), lengths[digit, bone], mirror)
    return True
