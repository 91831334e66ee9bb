"""Moving and deleting the objects of a running world.

A body's id never changes, so a deleted object stays in the arrays. It is fixed, and parked where nothing meets it.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from msgspec.structs import replace

from sim.world.scene import SceneObject
from sim.world.world import Body, World

PARKED = (-1000.0, -1000.0, -1000.0)


def deleted(item: SceneObject) -> SceneObject:
    return replace(item, position=PARKED, fixed=not item.joints)


def is_present(poses: np.ndarray) -> np.ndarray:
    """For each of these poses, whether its object has not been deleted."""
    return poses[..., 2] > PARKED[2] / 2


def is_joined(item: SceneObject, values: Mapping[str, float]) -> bool:
    """Whether it has joints, and is not a cap that has come off."""
    ends = (joint for joint in item.joints if joint.type == "screw" and joint.limits)
    return bool(item.joints) and not any(values[end.name] > math.radians(max(end.limits or ())) - 1e-6 for end in ends)


def parent_of(objects: Sequence[Body], body: int) -> int | None:
    parent = objects[body].item.parent
    return next(number for number, (item, _) in enumerate(objects) if item.name == parent) if parent else None


def assembly(objects: Sequence[Body], body: int) -> list[int]:
    """The bodies that are moved and deleted together with this one. The first has no parent."""
    if (parent := parent_of(objects, body)) is not None:
        return assembly(objects, parent)
    members = {objects[body].item.name: body}
    for number, (item, _) in enumerate(objects[body:], body):
        if item.parent and item.parent in members:
            members[item.name] = number
    return list(members.values())


def restart(world: World, body: int, item: SceneObject) -> None:
    """Give a body with no parent a new start, and put it there. No hand keeps it, and whatever rested on it falls."""
    bodies, moved = world.bodies, assembly(world.objects, body)
    for each in moved:
        gaps = np.linalg.norm(bodies["centre"] - bodies["centre"][each], axis=1) - bodies["radius"]
        for other in np.flatnonzero(gaps <= bodies["radius"][each]).tolist():
            world.wake(other)
    world.near = world.near[~np.isin(world.near["body"], moved)]
    world.restart(moved, item)
