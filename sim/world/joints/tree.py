"""Which objects are joined to which, and what a scene's joints must obey."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from sim.errors import InputError, errors_about
from sim.files.settings import unknown
from sim.world.scene import Joint, SceneObject

MOST_JOINTS_OF_MECHANISM = 64


class Tree(NamedTuple):
    parents: dict[int, int]  # of each body that is in a mechanism; -1 for the world
    mechanism_of: dict[int, int]  # each of those bodies, in order → the first body of its mechanism


def grow_tree(items: Sequence[SceneObject]) -> Tree:
    """Objects and joints must have distinct names. Raises an `InputError` for joints that make no sense."""
    if not any(item.joints or item.parent for item in items):
        return Tree({}, {})
    numbers: dict[str, int] = {}
    owners: dict[str, int] = {}
    parents: dict[int, int] = {}
    joined: dict[int, int] = {}

    def first(body: int) -> int:
        while joined.setdefault(body, body) != body:
            body = joined[body]
        return body

    for body, item in enumerate(items):
        with errors_about(item.name):
            if item.parent and item.parent not in numbers:
                raise InputError(f"{unknown('parent', item.parent, list(numbers))}; a parent must be listed first")
            parent = numbers.get(item.parent, -1) if item.parent else -1
            _check_link(item, items[parent] if parent >= 0 else None)
            if item.joints:
                parents[body] = parent
                joined[body] = first(parent) if parent >= 0 and not items[parent].fixed else body
            for joint in item.joints:
                _check_joint(joint, list(owners))
                owners[joint.name] = body
                low, high = sorted((first(body), first(owners.get(joint.follows, body))))
                if low != high and not (items[low].joints and items[high].joints):
                    raise InputError(f"{joint.name} follows a joint of another loose object; make both objects fixed")
                joined[high] = low
        numbers[item.name] = body
    mechanism_of = {body: first(body) for body in sorted(joined)}
    for root, count in Counter(mechanism_of[body] for body in owners.values()).items():
        if count > MOST_JOINTS_OF_MECHANISM:
            raise InputError(
                f"{items[root].name}: {count} joints move together; use at most {MOST_JOINTS_OF_MECHANISM}"
            )
    return Tree({body: parents.get(body, -1) for body in mechanism_of}, mechanism_of)


def _check_link(item: SceneObject, parent: SceneObject | None) -> None:
    if parent and not item.joints:
        raise InputError("it has a parent but no joint; add an [[object.joint]], or make it an [[object.part]]")
    if item.joints and item.fixed:
        raise InputError("it is fixed, so its joint cannot move; leave out fixed")
    if item.joints and (item.softness or (parent and parent.softness)):
        raise InputError("a soft object cannot have a joint; leave out softness")
    if len(item.joints) > 1 and any(joint.type == "screw" for joint in item.joints):
        raise InputError("a screw must be its object's only joint")
    if parent and any(joint.type == "screw" for joint in parent.joints):
        raise InputError("its parent comes off a screw, and such an object can have no links; make it a part")


def _check_joint(joint: Joint, earlier: list[str]) -> None:
    if not any(abs(value) > 1e-9 for value in joint.axis):
        raise InputError(f"the axis of {joint.name} is zero; give a direction, such as [0, 0, 1]")
    if joint.limits and joint.limits[0] > joint.limits[1]:
        raise InputError(f"the limits of {joint.name} are in the wrong order; give the lower one first")
    if joint.type == "screw" and (joint.follows or not joint.limits or joint.start >= joint.limits[1]):
        raise InputError(
            f"the screw {joint.name} needs limits of its own, such as [0, 360], and a start below the last"
        )
    if joint.follows and joint.follows not in earlier:
        raise InputError(f"{unknown('joint', joint.follows, earlier)}; a joint follows one that is listed before it")
