"""Links as PyBullet has them: free bodies that are put back on their joints before each step."""

from collections.abc import Mapping, Sequence

import numpy as np

from sim.runtime.compiled import Record
from sim.world.bodies import ANCHORED, inertial_pose
from sim.world.bullet import ANCHORED_LINKS, SLABS, Bullet
from sim.world.meshes.shape import Shape

_FIRST_FREE_BIT, _FREE_BITS = 8, 22


def with_links(groups: tuple[int, int] | None, body: Record) -> tuple[int, int] | None:
    """A body's collision group and those that it meets, given what they would be in a scene with no joints.

    In PyBullet two bodies meet if either meets the other's group.
    """
    if body["group"] == ANCHORED:
        return ANCHORED_LINKS, 0
    if body["group"]:
        bit = 1 << (_FIRST_FREE_BIT + int(body["group"]) % _FREE_BITS)
        return bit, ~bit
    if body["fixed"]:
        own, met = groups or (SLABS, ~SLABS)
        return own, met & ~ANCHORED_LINKS
    return groups


def hand_over_links(bullet: Bullet, awake: Mapping[int, int], bodies: np.ndarray, shapes: Sequence[Shape]) -> None:
    groups = bodies["group"].tolist()
    for index, handle in awake.items():
        if groups[index]:
            body = bodies[index]
            bullet.put(handle, inertial_pose(body))
            mass = float(body["mass"] + body["added_mass"])
            bullet.drive(handle, shapes[index], mass, body["velocity"].tolist(), body["spin"].tolist())
