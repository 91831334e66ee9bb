"""What the search for a grasp needs to know of one carry."""

from typing import NamedTuple

import numpy as np

from sim.hand import MIDDLE_KNUCKLE
from sim.retarget.clearance import TABLE, Obstacles, obstacles_of
from sim.retarget.takes import Carry, Take
from sim.retarget.transforms import rigid
from sim.world.fields import field_shape
from sim.world.meshes.shape import Shape

MOST_OBSTACLES = 12
WRIST, THUMB_KNUCKLE, THUMB_TIP, INDEX_KNUCKLE = 0, 2, 4, 5
MIDDLE_JOINTS, FINGERTIPS = [6, 10], [8, 12]  # of the first two fingers


class Situation(NamedTuple):
    """In the world as it is when the object is taken."""

    obstacles: Obstacles  # the first is the object
    shape: Shape
    mass: float
    centre_of_mass: np.ndarray
    hand: np.ndarray  # (21, 3): where the person's keypoints were on the object
    pinch: np.ndarray  # the middle of the person's grip: between the thumb and the first two fingers
    axes: np.ndarray  # rows: from that thumb to the fingers, along their row, and back to the palm
    downs: np.ndarray  # (n, 3): where gravity points during the carry, as the object sees it


def situation_of(take: Take, carry: Carry) -> Situation:
    start, item = rigid(carry.before[carry.body]), take.items[carry.body]
    to_start, keypoints = (start * rigid(carry.path).inv()).as_matrix(), take.keypoints[carry.first : carry.last + 1]
    hand = np.median(np.einsum("fij,fkj->fki", to_start[:, :3, :3], keypoints) + to_start[:, None, :3, 3], axis=0)
    planes = np.vstack([TABLE, np.linalg.inv(to_start[-1])[2]]) if carry.is_released else TABLE
    shape = field_shape(item)
    return Situation(
        _nearby(take, carry.before, hand, carry.body, planes),
        shape,
        item.mass,
        start.apply(shape.inertial_to_object[:3]),
        hand,
        pinch_of(hand),
        grip_axes(hand),
        -to_start[[0, len(to_start) // 2, -1], :3, 2],
    )


def pinch_of(keypoints: np.ndarray) -> np.ndarray:
    """The middle of the grip of one hand, or of each of many."""
    return np.asarray(keypoints[..., [THUMB_TIP, THUMB_TIP, *FINGERTIPS], :].mean(axis=-2))


def grip_axes(hand: np.ndarray) -> np.ndarray:
    """As `Situation.axes`. Where the tips nearly meet, the bones behind them still say which way they press."""
    back = (hand[WRIST] + 2 * hand[MIDDLE_KNUCKLE]) / 3 - pinch_of(hand)
    across = (
        hand[FINGERTIPS].mean(axis=0) - hand[THUMB_TIP] + 0.3 * (hand[MIDDLE_JOINTS].mean(axis=0) - hand[THUMB_KNUCKLE])
    )
    row = np.cross(back, across)
    axes = np.array(
        [across, row * np.copysign(1, row @ (hand[MIDDLE_KNUCKLE] - hand[INDEX_KNUCKLE])), np.cross(across, row)]
    )
    return np.asarray(axes / np.linalg.norm(axes, axis=1, keepdims=True))


def _nearby(take: Take, poses: np.ndarray, points: np.ndarray, first: int, planes: np.ndarray) -> Obstacles:
    """The objects that are nearest to some points, with the body `first` before the others."""
    shapes = [field_shape(item) for item in take.items]
    gaps = [
        np.linalg.norm(points - own[:3], axis=1).min() - np.linalg.norm(shape.corners, axis=1).max()
        for own, shape in zip(poses, shapes, strict=True)
    ]
    bodies = sorted(range(len(shapes)), key=lambda body: (body != first, gaps[body]))[:MOST_OBSTACLES]
    return obstacles_of([shapes[body] for body in bodies], poses[bodies], planes)
