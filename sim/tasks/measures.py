"""What the judge measures at every look. It is compiled, since an environment has a look in each of its steps."""

import math

import numpy as np

from sim.hand.parts import digit_of, is_palm
from sim.hand.shape import DIGITS, SIDES
from sim.rig.poses import pose, transform
from sim.rig.rotations import rotate, unrotate
from sim.rig.vectors import clamp, dot, store, vec
from sim.runtime.compiled import kernel
from sim.world.contacts import NEAR_M, NO_CONTACTS

_HANDS, _DIGITS = len(SIDES), len(DIGITS)


@kernel
def place(object_to_world: np.ndarray, inertial: np.ndarray, corners: np.ndarray, rows: np.ndarray) -> float:
    """Fill `rows` with the object's three axes and its centre of mass. Returns the height of its lowest corner."""
    origin, turn = pose(object_to_world)
    for row, axis in enumerate(((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))):
        store(rows[row], rotate(turn, axis))
    store(rows[3], transform((origin, turn), vec(inertial)))
    up, lowest = unrotate(turn, (0.0, 0.0, 1.0)), math.inf
    for corner in corners:
        lowest = min(lowest, dot(vec(corner), up))
    return origin[2] + lowest


@kernel
def hands_within(near: np.ndarray, body: int, metres: float) -> tuple[bool, bool]:
    """Whether the left hand is this near to a body, and whether the right is."""
    left = right = False
    for contact in near:
        if contact.body == body and contact.depth > -metres:
            left, right = left or contact.owner == 0, right or contact.owner == 1
    return left, right


@kernel
def closeness(near: np.ndarray) -> float:
    """It grows as more of the hands comes nearer to objects."""
    total = 0.0
    for contact in near:
        total += clamp(contact.depth + NEAR_M, 0.0, NEAR_M) if contact.owner < _HANDS else 0.0
    return total


@kernel
def penetration_and_gap(near: np.ndarray, body: int) -> tuple[float, float]:
    """How deep the hands are inside a body, and the mean gap of the two digits that are nearest to it."""
    deepest, nearest, second = 0.0, NEAR_M, NEAR_M
    for digit in range(_HANDS * _DIGITS):
        gap = NEAR_M
        for contact in near:
            if contact.body == body and contact.owner == digit // _DIGITS:
                deepest = max(deepest, contact.depth)
                if not is_palm(contact.part) and digit_of(contact.part) == digit % _DIGITS:
                    gap = min(gap, -contact.depth)
        nearest, second = min(nearest, gap), min(second, max(nearest, gap))
    return deepest, (max(nearest, 0.0) + max(second, 0.0)) / 2


def warm_up() -> None:
    """Load the compiled loops now, and not in the first tick of an attempt."""
    place(np.ones(7), np.ones(7), np.ones((1, 3)), np.empty((4, 3)))
    hands_within(NO_CONTACTS, 0, 0.0), closeness(NO_CONTACTS), penetration_and_gap(NO_CONTACTS, 0)
