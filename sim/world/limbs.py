"""Arms and legs as chains of capsules.

Their contacts are kept apart from the hands', so they push objects and do nothing else: no grasp rule, motor or dent
ever sees them.
"""

import numpy as np

from sim.rig.vectors import ZERO, along, lerp, norm, scale, store, sub, unit, vec
from sim.runtime.compiled import kernel
from sim.world.bodies import OWNERS, WorldArrays
from sim.world.colliders import COLLIDER, VELOCITY_SMOOTHING_S
from sim.world.contacts import CONTACT, NO_CONTACTS, find_contacts

CAPSULES_PER_LIMB = 6
FASTEST_M_S = 12.0  # anything faster is a jump, as when a hand or the headset is found, and carries nothing along


class LimbColliders:
    """Each limb is an owner of its own, numbered after the hands."""

    def __init__(self, limbs: int, dt: float) -> None:
        self._dt, self._colliders = dt, np.zeros(limbs * CAPSULES_PER_LIMB, COLLIDER)
        self._colliders["owner"] = OWNERS + np.arange(limbs).repeat(CAPSULES_PER_LIMB)
        self._each = np.split(self._colliders, limbs)
        self._room = np.empty(len(self._colliders), CONTACT)
        self.near = NO_CONTACTS

    def move(self, limb: int, axis: np.ndarray, radii: np.ndarray) -> None:
        """Give one point and one radius more than it has capsules."""
        _place_limb(self._each[limb], axis, radii, self._dt)

    def remove(self, limb: int) -> None:
        self._each[limb]["radius"] = 0

    def touch(self, palms: np.ndarray, bodies: np.ndarray, distances: np.ndarray) -> None:
        while (count := find_contacts(self._colliders, palms, bodies, distances, self.near, self._room)) < 0:
            self._room = np.empty(2 * len(self._room), CONTACT)
        self.near = self._room[:count].copy() if count else NO_CONTACTS

    def joined(self, world: WorldArrays, near: np.ndarray) -> tuple[WorldArrays, np.ndarray]:
        """The hands' colliders and contacts, followed by these."""
        own = self.near.copy()
        own["collider"] += len(world.colliders)
        return world._replace(colliders=_end_to_end(world.colliders, self._colliders)), _end_to_end(near, own)


def _end_to_end(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """As `np.concatenate`, which takes ten times as long over comparing their fields."""
    return np.frombuffer(bytearray(first.tobytes() + second.tobytes()), first.dtype)


@kernel
def _place_limb(colliders: np.ndarray, axis: np.ndarray, radii: np.ndarray, dt: float) -> None:
    smoothing = min(1.0, dt / VELOCITY_SMOOTHING_S)
    for index in range(min(len(colliders), len(axis) - 1, len(radii) - 1)):
        own, start, end = colliders[index], vec(axis[index]), vec(axis[index + 1])
        radius = (radii[index] + radii[index + 1]) / 2
        if index == len(colliders) - 1:  # or its round end would fill the heel of the hand
            end = along(end, unit(sub(start, end)), radius)
        for now, place, velocity in ((start, own.start, own.start_velocity), (end, own.end, own.end_velocity)):
            moved = scale(sub(now, vec(place)), 1 / dt)
            jumped = own.radius == 0 or not norm(moved) < FASTEST_M_S
            store(velocity, ZERO if jumped else lerp(vec(velocity), moved, smoothing))
            store(place, now)
        own.radius = radius
