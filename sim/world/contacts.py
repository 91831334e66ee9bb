"""Where colliders touch objects, or are about to."""

import numpy as np

from sim.rig.poses import Pose, pose, transform, untransform
from sim.rig.rotations import rotate, unrotate
from sim.rig.vectors import ZERO, Vec, along, clamp, dot, lerp, norm, store, sub, unit, vec
from sim.runtime.compiled import Record, inlined, kernel
from sim.runtime.unchecked import unchecked
from sim.world.bodies import centre_at, touched_pose
from sim.world.meshes.surface import nearest_on_segment, probe

CONTACT = np.dtype(
    [
        ("body", "i4"),
        ("owner", "i4"),  # 0 for the left hand, 1 for the right
        ("part", "i4"),  # 0 for the palm, else 1 + 3 × digit + bone
        ("collider", "i4"),
        ("depth", "f8"),  # how far the skin is inside the surface; negative for a gap
        ("share", "f8"),  # how far along the collider's axis
        ("point", "f8", 3),  # on the object's surface
        ("normal", "f8", 3),  # out of the object
        ("point_in_object", "f8", 3),
        ("normal_in_object", "f8", 3),
        ("force", "f8", 3),  # newtons on the object, in the world; modelled, not measured
        ("force_in_object", "f8", 3),
    ]
)
NO_CONTACTS = np.zeros(0, CONTACT)
NEAR_M = 0.03  # the widest gap that is reported
THROUGH_M = 0.035  # a finger that is this far past a wall has left it behind
SPACING_M = 0.012  # between probes along a collider: about a radius, so that nothing slips between two
CLEAR_SLOPE = 0.6  # a shorter slope means that the point is in the middle of a wall
SAME_SIDE = -0.2  # least cosine between one tick's normal and the next's


def is_touching(near: np.ndarray) -> np.ndarray:
    """Which records touch. A digit that presses does, even where tracking error leaves it short of the surface."""
    return (near["depth"] >= 0) | near["force"].any(axis=-1)


@unchecked
@kernel
def find_contacts(
    colliders: np.ndarray,
    palms: np.ndarray,
    bodies: np.ndarray,
    distances: np.ndarray,
    before: np.ndarray,
    found: np.ndarray,
) -> int:
    """Fill `found` with a contact for each collider within `NEAR_M` of a body, ordered by body and then collider.

    Returns how many, or -1 if they may not fit.
    """
    count = 0
    low, high = _bounds(colliders)
    for index, body in enumerate(bodies):
        centre = vec(body.centre)
        nearest = (
            clamp(centre[0], low[0], high[0]),
            clamp(centre[1], low[1], high[1]),
            clamp(centre[2], low[2], high[2]),
        )
        if body.holding_for == 0 and not norm(sub(nearest, centre)) < body.radius + NEAR_M:
            continue
        if count + len(colliders) > len(found):
            return -1
        owner, object_to_world = -1, pose(body.pose)
        for number, collider in enumerate(colliders):
            if collider.radius == 0:
                continue
            if collider.owner != owner:
                owner, object_to_world = collider.owner, touched_pose(body, collider.owner, palms)
                centre = centre_at(body, object_to_world)
            contact = found[count]
            contact.body, contact.owner, contact.part, contact.collider = index, owner, collider.part, number
            count += _touch(contact, collider, body, object_to_world, centre, distances, before)
    return count


@inlined
def contacts_on(near: np.ndarray, body: int) -> np.ndarray:
    first = 0
    while first < len(near) and near[first].body != body:
        first += 1
    last = first
    while last < len(near) and near[last].body == body:
        last += 1
    return near[first:last]


@inlined
def place_contact(contact: Record, object_to_world: Pose, point_in_object: Vec, normal_in_object: Vec) -> None:
    store(contact.point_in_object, point_in_object)
    store(contact.normal_in_object, normal_in_object)
    store(contact.point, transform(object_to_world, point_in_object))
    store(contact.normal, rotate(object_to_world[1], normal_in_object))


@inlined
def set_force(contact: Record, object_to_world: Pose, force: Vec) -> None:
    store(contact.force, force)
    store(contact.force_in_object, unrotate(object_to_world[1], force))


@inlined
def _bounds(colliders: np.ndarray) -> tuple[Vec, Vec]:
    """The corners of a box round all the colliders that are present."""
    low, high = (np.inf, np.inf, np.inf), (-np.inf, -np.inf, -np.inf)
    for collider in colliders:
        radius = collider.radius
        if radius > 0:
            for x, y, z in (vec(collider.start), vec(collider.end)):
                low = (min(low[0], x - radius), min(low[1], y - radius), min(low[2], z - radius))
                high = (max(high[0], x + radius), max(high[1], y + radius), max(high[2], z + radius))
    return low, high


@inlined
def _touch(
    contact: Record,
    collider: Record,
    body: Record,
    object_to_world: Pose,
    centre: Vec,
    distances: np.ndarray,
    before: np.ndarray,
) -> bool:
    """Fill in the contact of one collider with one body, if it is near."""
    start, end = vec(collider.start), vec(collider.end)
    reach = norm(sub(end, start)) / 2 + collider.radius + NEAR_M
    if norm(sub(lerp(start, end, 0.5), centre)) > reach + body.radius:
        return False
    start, end = untransform(object_to_world, start), untransform(object_to_world, end)
    if probe(body.surface, distances, lerp(start, end, 0.5))[0] > reach:
        return False
    distance, share = nearest_on_segment(body.surface, distances, start, end, SPACING_M)
    if distance > collider.radius + NEAR_M:
        return False
    on_axis = lerp(start, end, share)
    slope = probe(body.surface, distances, on_axis)[1]
    normal = unit(slope) if norm(slope) > 0 else (0.0, 0.0, 1.0)
    point = along(on_axis, normal, -distance)
    for earlier in before:
        if earlier.collider == contact.collider and earlier.body == contact.body and earlier.depth > -collider.radius:
            entered = vec(earlier.normal_in_object)
            unclear = norm(slope) < CLEAR_SLOPE and distance < body.surface.cell
            if unclear or dot(normal, entered) < SAME_SIDE:
                still_there, stayed, outward = _entry_side(
                    body, distances, on_axis, vec(earlier.point_in_object), entered
                )
                if still_there:
                    point, normal, distance = stayed, outward, dot(sub(on_axis, stayed), outward)
    contact.depth, contact.share = collider.radius - distance, share
    place_contact(contact, object_to_world, point, normal)
    store(contact.force, ZERO)
    store(contact.force_in_object, ZERO)
    return True


@inlined
def _entry_side(body: Record, distances: np.ndarray, on_axis: Vec, point: Vec, normal: Vec) -> tuple[bool, Vec, Vec]:
    """Slide the last contact over its side of the wall to above the finger, and say if the wall goes on there."""
    sunk, hover = dot(sub(point, on_axis), normal), 2 * body.surface.cell
    above = along(on_axis, normal, sunk + hover)
    distance, slope = probe(body.surface, distances, above)
    outward = unit(slope)
    still_there = -hover < sunk < THROUGH_M and distance < 2 * hover and dot(outward, normal) > 0.8
    return still_there, along(above, outward, -distance), outward
