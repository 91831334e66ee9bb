"""Fitting a posture to an object, as a person does by eye, and closing the fingers on it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from sim.hand.capsules import CAPSULES_PER_HAND, PARTS, capsule, capsules, hand_size
from sim.hand.kinematics import pose_hand
from sim.hand.limits import LIMITS
from sim.hand.parts import is_fingertip
from sim.hand.shape import REGIONS, HandShape, region_of
from sim.inputs.reaches.postures import LAST_JOINT_SHARE, Posture
from sim.rig.poses import pose, untransform
from sim.rig.rotations import from_rotation_vector, multiply, quat
from sim.runtime.compiled import kernel
from sim.world.fields import as_surface
from sim.world.meshes.shape import Shape
from sim.world.meshes.surface import nearest_on_segment

SPACING_M = 0.004
LIFTING_STEP, MOST_LIFTING_STEPS = np.radians(0.25), 120
PRESS_M = 0.003  # nothing stops a finger in VR, so people close a little way into what they hold
DEEPEST_M = 0.004  # a closing bone stops here, just past where it was seated
ABOVE_TABLE_M = 0.002
CLOSING_STEPS = 120
FARTHEST_CLOSING = 1.6  # times the way from open to seated, for a finger that meets nothing

# What each departure costs: one unit for this much.
_SHIFT_M, _TURN, _BEND, _SPREAD = 0.008, np.radians(5), np.radians(12), np.radians(4)
_TIP_MISS_M, _OTHER_MISS_M, _INTRUSION_M = 0.0007, 0.003, 0.0004
_DIFFERENCE_STEP = np.finfo(float).eps ** 0.5
_ENTRY_FAN = Rotation.from_euler("yx", [(y, x) for y in range(-75, 76, 15) for x in range(-30, 31, 15)], degrees=True)


class Clearance:
    """How far a hand's skin is from an object and from the table."""

    def __init__(self, hand: HandShape, shape: Shape, object_to_world: np.ndarray) -> None:
        self.hand, self._object_to_world, self._field = hand, object_to_world, as_surface(shape)

    def gaps(self, angles: np.ndarray, palm_to_world: np.ndarray) -> np.ndarray:
        """(2, 19): each capsule's gap to the object, then to the table. Negative is inside."""
        joints = pose_hand(self.hand, angles, palm_to_world)
        return _gaps(joints, self._object_to_world, *self._field)


def over_the_table(hand: HandShape, angles: np.ndarray, palm_to_world: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The angles and palm pose with each digit that would dip into the table lifted, so that its tip slides along it.

    Where that is not enough, the whole hand rides up.
    """
    angles, lowest = angles.copy(), np.full(5, -np.inf)
    for _ in range(MOST_LIFTING_STEPS):
        skin = capsules(pose_hand(hand, angles, palm_to_world))
        heights = np.minimum(skin[:, 2], skin[:, 5]) - skin[:, 6]
        before, lowest = lowest, heights[4:].reshape(5, 3).min(axis=1)
        rising = (before < lowest) & (lowest < 0)
        if not rising.any():
            break
        angles[rising, 0, 0] -= LIFTING_STEP
    return angles, palm_to_world - (0, 0, min(0, heights.min()), 0, 0, 0, 0)


@kernel
def _gaps(joints: np.ndarray, object_to_world: np.ndarray, surfaces: np.ndarray, distances: np.ndarray) -> np.ndarray:
    gaps, size, place = np.empty((2, CAPSULES_PER_HAND)), hand_size(joints), pose(object_to_world)
    for index in range(CAPSULES_PER_HAND):
        start, end, radius = capsule(joints, index, size)
        near = nearest_on_segment(surfaces[0], distances, untransform(place, start), untransform(place, end), SPACING_M)
        gaps[0, index], gaps[1, index] = near[0] - radius, min(start[2], end[2]) - radius
    return gaps


class Seated(NamedTuple):
    angles: np.ndarray
    palm_to_world: np.ndarray
    cost: float  # of the departures from the posture, and of what still misses or intrudes


def seat(posture: Posture, clearance: Clearance, palm_to_world: np.ndarray) -> Seated:
    """The angles and palm pose nearest to the rough ones at which the right parts touch and nothing else does."""
    bearing, rough_turn = np.equal.outer(posture.touching, PARTS), quat(palm_to_world[3:].tolist())
    misses = [_TIP_MISS_M if is_fingertip(part) else _OTHER_MISS_M for part in posture.touching]
    allowed = np.where(_holding(posture)[[region_of(part) for part in PARTS]], -PRESS_M, PRESS_M)
    allowed[PARTS == 0] = 0

    def varied(changes: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        angles, digits = np.repeat([posture.closed], len(changes), axis=0), changes[:, 6:21].reshape(-1, 5, 3)
        angles[..., :2, 0] += digits[..., :2] * _BEND
        angles[..., 2, 0] += np.hstack([changes[:, 21:], digits[:, 1:, 1] * LAST_JOINT_SHARE]) * _BEND
        angles[..., 0, 1] += digits[..., 2] * (_BEND, _SPREAD, _SPREAD, _SPREAD, _SPREAD)
        turns = [multiply(from_rotation_vector(turn), rough_turn) for turn in (changes[:, 3:6] * _TURN).tolist()]
        return zip(angles, np.hstack([palm_to_world[:3] + changes[:, :3] * _SHIFT_M, turns]), strict=True)

    def costs(changes: np.ndarray) -> np.ndarray:
        """A row of costs for each row of changes."""
        to_object, to_table = np.stack([clearance.gaps(*hand) for hand in varied(changes)], axis=1)
        missed = (np.where(bearing, to_object[:, None], np.inf).min(axis=2) + PRESS_M) / misses
        intrusions = np.hstack([allowed - to_object, ABOVE_TABLE_M - to_table]).clip(min=0) / _INTRUSION_M
        return np.hstack([changes, missed, intrusions])

    def jacobian(change: np.ndarray) -> np.ndarray:
        """By forward differences. scipy would ask for them one at a time, which takes four times as long."""
        stepped = change + np.diag(_DIFFERENCE_STEP * np.copysign(np.maximum(abs(change), 1), change))
        rows = costs(np.vstack([change, stepped]))
        return np.asarray((rows[1:] - rows[0]).T / (stepped.diagonal() - change))

    fitted = least_squares(lambda change: costs(change[None])[0], np.zeros(22), jacobian, ftol=1e-4, max_nfev=40)
    ((angles, palm),) = varied(fitted.x[None])
    return Seated(angles.clip(LIMITS[..., 0], LIMITS[..., 1]), palm, float(fitted.cost))


def open_fingers(posture: Posture, clearance: Clearance, seated: np.ndarray, palm_to_world: np.ndarray) -> np.ndarray:
    """Open each digit as wide as the posture does, or as wide as there is room for, as inside a handle or a cup."""
    widest = posture.open + (seated - posture.closed) / 2
    choices = np.linspace(widest, seated, 16)
    room = np.array([clearance.gaps(angles, palm_to_world)[0, 4:] for angles in choices]).reshape(-1, 5, 3).min(axis=2)
    enough = np.minimum(room.max(axis=0) - 0.001, PRESS_M)
    return choices[(room >= enough).argmax(axis=0), range(5)]


def close_fingers(
    posture: Posture, clearance: Clearance, opened: np.ndarray, seated: np.ndarray, palm_to_world: np.ndarray
) -> np.ndarray:
    """Close each joint until a bone beyond it presses into the object."""
    angles, stride = opened.copy(), (seated - opened) * FARTHEST_CLOSING / CLOSING_STEPS
    stride[~_holding(posture)[1:]] /= FARTHEST_CLOSING
    before = clearance.gaps(angles, palm_to_world)[0, 4:]
    for _ in range(CLOSING_STEPS):
        gaps = clearance.gaps(*over_the_table(clearance.hand, angles + stride, palm_to_world))[0, 4:]
        met = ((gaps < -DEEPEST_M) & (gaps < before)).reshape(5, 3) & stride.any(axis=2)
        stride[np.logical_or.accumulate(met[:, ::-1], axis=1)[:, ::-1]] = 0
        if not met.any():
            angles, before = angles + stride, gaps
    return over_the_table(clearance.hand, angles.clip(LIMITS[..., 0], LIMITS[..., 1]), palm_to_world)[0]


def way_in(
    posture: Posture, clearance: Clearance, opened: np.ndarray, palm_to_world: np.ndarray, distance: float
) -> np.ndarray:
    """The straight move of this length, ending at the palm's pose, that keeps the open hand clearest."""
    moves = (Rotation.from_quat(palm_to_world[3:]) * _ENTRY_FAN).apply(posture.facing)
    moves *= distance / np.linalg.norm(posture.facing)
    shares = np.linspace(0.1, 1, 10)

    def crowding(move: np.ndarray) -> float:
        palms = palm_to_world - np.outer(shares, (*move, 0, 0, 0, 0))
        gaps = np.array([clearance.gaps(opened, palm) for palm in palms])
        return float(np.exp(-gaps[:, 0] / 0.004).sum() + (gaps[:, 1] < 0).sum())

    return np.array(min(moves, key=crowding))


def _holding(posture: Posture) -> np.ndarray:
    """Whether the palm and each digit take part."""
    return np.isin(range(len(REGIONS)), [region_of(part) for part in posture.touching])
