"""The few contacts that stand for all those between two bodies. They are kept while the bodies hardly move."""

import math

import numpy as np

from sim.rig.poses import Pose, compose, invert, pose, store_pose, transform, untransform
from sim.rig.rotations import unrotate
from sim.rig.vectors import ZERO, Vec, add, cross, dot, norm, scale, store, sub, vec
from sim.runtime.compiled import Record, inlined
from sim.world.close_fits.candidates import MOST_CANDIDATES, Workspace, find_on_mesh, find_on_plane
from sim.world.close_fits.motions import velocity_at

MOST_CONTACTS = 8
SPARE_REACH_M = 0.0005
LEAST_NOVELTY_M = 0.00001

POINT = np.dtype(
    [
        ("in_own", "f8", 3),  # the point, in the frame of the body that has it
        ("plane", "f8", 4),  # the normal and offset of the plane that it meets, in the other body's frame
        ("is_of_first", "?"),
        ("impulse", "f8"),  # in one substep
        ("friction", "f8", 3),  # an impulse on the first body
        # For the coming substep, in the world:
        ("normal", "f8", 3),  # the way in which the first body is pushed
        ("first_arm", "f8", 3),
        ("second_arm", "f8", 3),
        ("gap", "f8"),
        ("normal_mass", "f8"),
        ("friction_mass", "f8"),
    ],
    align=True,
)
MANIFOLD = np.dtype(
    [
        ("first", "i8"),  # the smaller body, or the one that is not the table or floor
        ("second", "i8"),
        ("is_exact", "?"),  # or else PyBullet solves it, and it is here only to foresee that
        ("substep", "f8"),  # the time over which its impulses act
        ("count", "i8"),
        ("reach", "f8"),  # how far the bodies may move before others than these contacts could touch
        ("first_to_second", "f8", 7),  # when they were found
        ("rolling", "f8", 3),  # the angular impulse on the first body that resists rolling and spinning
        ("points", POINT, MOST_CONTACTS),
    ],
    align=True,
)


@inlined
def relative_speed(first: Record, second: Record) -> float:
    """At most, for any point of the first body."""
    linear = sub(vec(first.velocity), velocity_at(second, sub(vec(first.centre), vec(second.centre))))
    return float(norm(linear) + norm(sub(vec(first.spin), vec(second.spin))) * first.radius)


@inlined
def moved_since_found(manifold: Record, first: Record, second: Record) -> float:
    """At most, for any point of the first body."""
    then, now, centre = pose(manifold.first_to_second), _relative_pose(first, second), vec(first.inertial_to_object)
    alike = then[1][0] * now[1][0] + then[1][1] * now[1][1] + then[1][2] * now[1][2] + then[1][3] * now[1][3]
    chord = 2 * math.sqrt(max(1 - alike * alike, 0.0))
    return float(norm(sub(transform(now, centre), transform(then, centre))) + chord * first.radius)


@inlined
def renew(manifold: Record, first: Record, second: Record, plane: float, space: Workspace, substep: float) -> None:
    """Find the contacts anew. `plane` is the height of the second body if it is just a level plane, or else NaN."""
    search, speed = space.search[0], relative_speed(first, second)
    search.count, search.horizon = 0, substep
    search.reach = manifold.reach = speed * search.horizon + SPARE_REACH_M
    store_pose(manifold.first_to_second, _relative_pose(first, second))
    if math.isnan(plane):
        find_on_mesh(space, first, second, True)
        find_on_mesh(space, second, first, False)
    else:
        find_on_plane(space, first, plane)
    candidates = space.candidates[: min(search.count, MOST_CANDIDATES)]
    chosen = candidates[: _choose(candidates, space.candidates[MOST_CANDIDATES:], first, second, search)]
    _hand_on_impulses(manifold, chosen, first.radius)
    manifold.count = len(chosen)
    for index, candidate in enumerate(chosen):
        contact, point, normal = manifold.points[index], vec(candidate.point), vec(candidate.normal)
        own, other = (first, second) if candidate.is_of_first else (second, first)
        normal_in_other = unrotate(pose(other.pose)[1], normal)
        store(contact.in_own, untransform(pose(own.pose), point))
        offset = candidate.gap - dot(normal_in_other, untransform(pose(other.pose), point))
        store(contact.plane, (*normal_in_other, offset))
        store(contact.friction, vec(candidate.friction))
        contact.is_of_first, contact.impulse = candidate.is_of_first, candidate.impulse


@inlined
def _relative_pose(first: Record, second: Record) -> Pose:
    return compose(invert(pose(second.pose)), pose(first.pose))


@inlined
def _choose(candidates: np.ndarray, spare: np.ndarray, first: Record, second: Record, search: Record) -> int:
    """Bring the chosen candidates to the front, and count them.

    The first is the deepest. Each next one is that which could close the farthest before any chosen one does. For a
    motion of size s, that is its `novelty`: the least, over the chosen, of s |wrench − theirs| − (gap − theirs).
    """
    for candidate in candidates:
        push, point = scale(vec(candidate.normal), 1.0 if candidate.is_of_first else -1.0), vec(candidate.point)
        arm = sub(point, vec(first.centre))
        opening = dot(push, sub(velocity_at(first, arm), velocity_at(second, sub(point, vec(second.centre)))))
        store(candidate.push, push)
        store(candidate.moment, scale(cross(arm, push), 1 / first.radius))
        store(candidate.friction, ZERO)
        candidate.least_gap, candidate.impulse = candidate.gap + min(opening, 0.0) * search.horizon, 0.0
        candidate.novelty = 1.0 - candidate.least_gap
    for count in range(min(len(candidates), MOST_CONTACTS)):
        best = count
        for index in range(count, len(candidates)):
            if candidates[index].novelty > candidates[best].novelty:
                best = index
        if candidates[best].novelty < LEAST_NOVELTY_M:
            return count
        spare[0] = candidates[best]
        candidates[best] = candidates[count]
        candidates[count] = spare[0]
        chosen = candidates[count]
        for other in candidates[count + 1 :]:
            unlike = _unlikeness(vec(other.push), vec(other.moment), chosen)
            other.novelty = min(other.novelty, search.reach * unlike - (other.least_gap - chosen.least_gap))
    return min(len(candidates), MOST_CONTACTS)


@inlined
def _hand_on_impulses(manifold: Record, chosen: np.ndarray, radius: float) -> None:
    """Each old contact's impulses go to the new one that is most like it, so that the solver starts near its answer."""
    for contact in manifold.points[: manifold.count]:
        push = vec(contact.normal)
        moment, heir, least = scale(cross(vec(contact.first_arm), push), 1 / radius), -1, 0.7
        for index in range(len(chosen) if contact.impulse > 0 else 0):
            unlike = _unlikeness(push, moment, chosen[index])
            if unlike < least:
                heir, least = index, unlike
        if heir >= 0:
            chosen[heir].impulse += contact.impulse
            store(chosen[heir].friction, add(vec(chosen[heir].friction), vec(contact.friction)))


@inlined
def _unlikeness(push: Vec, moment: Vec, candidate: Record) -> float:
    linear, angular = sub(push, vec(candidate.push)), sub(moment, vec(candidate.moment))
    return math.sqrt(dot(linear, linear) + dot(angular, angular))
