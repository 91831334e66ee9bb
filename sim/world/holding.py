"""How a held object follows its hands: by the forces that their contacts can give, so that it still collides."""

import math
from typing import NamedTuple

import numpy as np

from sim.hand.shape import Side
from sim.rig.poses import blend, compose, pose, store_pose, transform
from sim.rig.rotations import rotate, turn_between, unrotate
from sim.rig.vectors import ZERO, Vec, add, along, at_most, clamp, cross, dot, lerp, norm, scale, store, sub, unit, vec
from sim.runtime.compiled import Record, inlined, kernel
from sim.world.bodies import (
    ANCHORED,
    GRAVITY,
    OWNERS,
    SKIN_FRICTION,
    WorldArrays,
    centre_at,
    inertial_pose,
    touched_pose,
)
from sim.world.contacts import place_contact, set_force
from sim.world.friction_cones import PAD, SQUEEZE, Six, share_load

# How hard a collider may press on the body that its hand holds, and where. There is one for each of the hands'.
PRESS = np.dtype([("limit", "f8"), ("point_in_object", "f8", 3), ("normal_in_object", "f8", 3)])
MOST_ACCELERATION_M_S2 = 300.0  # above the hardest throw
BLOCKED_ACCELERATION_M_S2 = 40.0  # bearing on something, a hold presses with about four times the object's weight
SOFTNESS_M_S2 = 0.2  # the acceleration that is given up for a load that takes a pad's whole strength
ATTACHED_LIMIT_N = 60.0  # for each contact of a rule that gives no presses; it only shapes the estimate of the forces
STEPWISE_S = 0.06  # longer than an input takes between poses
LEAP_SMOOTHING_S = 0.018
THROW_SMOOTHING_S = 0.025
THROWN_M_S = 1.0
FOLLOW_THROUGH_S = 0.3


class Hold(NamedTuple):
    """One hand holding one body. Two hands may hold the same body, which then goes midway between their wishes."""

    side: Side
    body: int
    object_to_palm: np.ndarray  # seven numbers
    regions: tuple[str, ...] = ()  # which of `sim.hand.shape.REGIONS` grip it
    grasp_type: str = ""
    security: float = 1.0  # the margin against slipping: 0 while it slips, and 1 with no load


@inlined
def carry(body: Record, contacts: np.ndarray, attached: bool, world: WorldArrays) -> None:
    """Take a held body towards where its hands want it, as far as their presses can. If `attached`, all the way."""
    body.driven, dt = True, world.dt
    if body.group:  # `sim.world.joints` moves it
        return
    _add_leap(body, 0.0 if body.blocked else -1.0)
    linear, angular = chase_hands(body, world.palms, ZERO, body.blocked, dt)
    axes = inertial_pose(body)[1]

    # PyBullet pulls on the added mass too, so that weight is borne for free.
    mass = body.mass + body.added_mass
    force = along(scale(linear, mass), GRAVITY, -body.mass)
    moments = scale(vec(body.moments), mass)
    moment = _times(unrotate(axes, angular), moments)
    holders = (body.held_by[0] > 0, body.held_by[1] > 0)
    given = solve_grip_forces(body, contacts, holders, attached, world, force + moment)
    if not attached:
        force, moment = given
    store(body.velocity, along(vec(body.velocity), along(force, GRAVITY, -body.added_mass), dt / mass))
    angular = _times(moment, (1 / moments[0], 1 / moments[1], 1 / moments[2]))
    store(body.spin, along(vec(body.spin), rotate(axes, angular), dt))
    _add_leap(body, 1.0)


@inlined
def chase_hands(body: Record, palms: np.ndarray, pivot: Vec, is_blocked: bool, dt: float) -> tuple[Vec, Vec]:
    """The accelerations, linear and angular, that keep a point of the inertial frame with the hands. Once a tick."""
    goal, hands = inertial_pose(body), 0
    for owner in range(OWNERS):
        if body.held_by[owner]:
            hands += 1
            goal = blend(goal, compose(touched_pose(body, owner, palms), pose(body.inertial_to_object)), 1 / hands)
    now = inertial_pose(body)
    last_goal = pose(body.goal) if body.holding_for > 0 else now
    store_pose(body.goal, goal)
    last_wanted = transform(last_goal, pivot)
    hand_velocity = scale(sub(transform(goal, pivot), last_wanted), 1 / dt)
    hand_spin = scale(turn_between(last_goal[1], goal[1]), 1 / dt)
    hand_velocity, hand_spin = _without_leaps(body, palms, hand_velocity, hand_spin, dt)
    most = BLOCKED_ACCELERATION_M_S2 if is_blocked else MOST_ACCELERATION_M_S2
    most_angular = 2 * most / math.sqrt(max(body.moments[0], body.moments[1], body.moments[2]))
    velocity = add(vec(body.velocity), cross(vec(body.spin), rotate(now[1], pivot)))
    linear = _chase(velocity, hand_velocity, sub(last_wanted, transform(now, pivot)), most, dt)
    angular = _chase(vec(body.spin), hand_spin, turn_between(now[1], last_goal[1]), most_angular, dt)
    smoothing = min(1.0, dt / THROW_SMOOTHING_S)
    store(body.carried_velocity, lerp(vec(body.carried_velocity), vec(body.velocity), smoothing))
    store(body.carried_spin, lerp(vec(body.carried_spin), vec(body.spin), smoothing))
    body.holding_for += dt
    return linear, angular


@inlined
def _without_leaps(body: Record, palms: np.ndarray, velocity: Vec, spin: Vec, dt: float) -> tuple[Vec, Vec]:
    """The hands' motion as it really was. What is left over goes into `body.leap`.

    An input that is slower than the tick stands still and then leaps. No real hand accelerates like that, so a held
    body makes those leaps for free, and only the smoothed motion loads the grip.
    """
    place = along(scale(vec(palms[0]), body.held_by[0]), vec(palms[1]), body.held_by[1])
    body.stepwise_for = STEPWISE_S if place == vec(body.last_palms) else max(0.0, body.stepwise_for - dt)
    store(body.last_palms, place)
    leaps = body.stepwise_for > 0 and body.holding_for > 0 and not (body.blocked or body.group)
    share = dt / LEAP_SMOOTHING_S if leaps else 1.0
    once, twice = body.smoothed_motion[0], body.smoothed_motion[1]
    for axis, measured in enumerate(velocity + spin):
        once[axis] += (measured - once[axis]) * share
        twice[axis] += (once[axis] - twice[axis]) * share
        body.leap[axis] = measured - twice[axis]
    return vec(twice), vec(twice[3:])


@inlined
def _add_leap(body: Record, sign: float) -> None:
    store(body.velocity, along(vec(body.velocity), vec(body.leap), sign))
    store(body.spin, along(vec(body.spin), vec(body.leap[3:]), sign))


@inlined
def release(body: Record, supported: bool, on_palm: bool) -> None:
    """A released body keeps its recent velocity, not the last tick's noise. One that is put down stays there.

    Fingers are often a little inside what they let go, so for a moment they do not push it, unless it may lie on them.
    """
    _add_leap(body, -1.0)
    is_thrown = norm(vec(body.carried_velocity)) > THROWN_M_S
    supported |= body.group == ANCHORED
    if supported and not is_thrown:
        store(body.velocity, ZERO)
        store(body.spin, ZERO)
    elif body.margin > 0:  # otherwise it was already moving freely
        store(body.velocity, vec(body.carried_velocity))
        store(body.spin, vec(body.carried_spin))
    body.out_of_reach_for = FOLLOW_THROUGH_S if supported or is_thrown or not on_palm else 0.0
    for owner in range(OWNERS):
        store(body.sunk_in[owner], unit(GRAVITY))  # the fingers that are in it may bear it, but not keep it
    store(body.carried_velocity, ZERO)
    store(body.carried_spin, ZERO)
    store(body.load, ZERO + ZERO)
    store(body.leap, ZERO + ZERO)
    body.holding_for = 0.0
    body.driven = True


@kernel
def solve_grip_forces(
    body: Record, contacts: np.ndarray, holders: tuple[bool, bool], attached: bool, world: WorldArrays, load: Six
) -> tuple[Vec, Vec]:
    """Set the forces of the holders' contacts and the body's margin, and return as much of a load as they bear.

    The load is a force in the world's frame, then a moment in the body's inertial frame.
    """
    axes, pads, count = inertial_pose(body)[1], np.empty(len(contacts), PAD), 0
    for index, contact in enumerate(contacts):
        own, pad = world.presses[contact.collider], pads[count]
        pad.contact, pad.limit = index, ATTACHED_LIMIT_N * (contact.depth >= 0) if attached else own.limit
        if holders[contact.owner] and pad.limit > 0:
            object_to_world = touched_pose(body, contact.owner, world.palms)
            if not attached:
                place_contact(contact, object_to_world, vec(own.point_in_object), vec(own.normal_in_object))
            store(pad.arm, unrotate(axes, sub(vec(contact.point), centre_at(body, object_to_world))))
            store(pad.inward, unrotate(axes, scale(vec(contact.normal), -1.0)))
            count += 1
    softness = (body.mass + body.added_mass) * SOFTNESS_M_S2
    load = unrotate(axes, (load[0], load[1], load[2])) + load[3:]
    softnesses = (softness, softness, softness, *scale(vec(body.moments), softness))
    force, moment = share_load(pads[:count], SKIN_FRICTION * body.friction, load, softnesses, body.load)
    unmet = SOFTNESS_M_S2 * norm(vec(body.load))  # on ice an object slips although no pad presses hard
    effort = 2 * unmet / norm(GRAVITY) if count else 1.0
    for pad in pads[:count]:
        contact = contacts[pad.contact]
        set_force(contact, touched_pose(body, contact.owner, world.palms), rotate(axes, vec(pad.force)))
        effort = max(effort, dot(vec(pad.force), vec(pad.inward)) / pad.limit)
    body.margin = 1.0 if attached else clamp((0.999 - effort) / (0.999 - SQUEEZE), 0.0, 1.0)
    return rotate(axes, force), moment


@inlined
def _chase(velocity: Vec, goal_velocity: Vec, lag: Vec, most_acceleration: float, dt: float) -> Vec:
    """The acceleration that keeps up with the goal, and makes up the lag no faster than can be braked."""
    catching_up = at_most(scale(lag, 1 / dt), math.sqrt(most_acceleration * norm(lag)))
    x, y, z = scale(sub(add(goal_velocity, catching_up), velocity), 1 / dt)
    # Bounded apart, so that an object that is pressed onto the table still slides along it.
    return add(at_most((x, y, 0.0), most_acceleration), at_most((0.0, 0.0, z), most_acceleration))


@inlined
def _times(a: Vec, b: Vec) -> Vec:
    return a[0] * b[0], a[1] * b[1], a[2] * b[2]
