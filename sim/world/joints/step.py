"""The compiled work on mechanisms, on either side of the engine's step.

Before it, each link is given the motion that its joints and the hands allow, less what gravity and other objects are
expected to add. Afterwards, what other objects did add is taken as an impulse on the whole mechanism.
"""

import math

import numpy as np

from sim.rig.poses import pose, store_pose
from sim.rig.rotations import from_rotation_vector, multiply, normalised, rotate, turn_between
from sim.rig.vectors import along, at_most, clamp, norm, scale, store, sub, vec
from sim.runtime.compiled import Record, inlined, kernel
from sim.runtime.unchecked import unchecked
from sim.world.active_bodies import STILL_M_S, TOUCH_M, are_within, fastest_point
from sim.world.bodies import GRAVITY, WorldArrays, centre_at
from sim.world.joints.caps import update_cap
from sim.world.joints.holds import apply_holds
from sim.world.joints.kinematics import add_load, jacobians_of, linkage_of, motion_of, place_links, six
from sim.world.joints.pushes import apply_pushes
from sim.world.joints.records import Linkage
from sim.world.joints.solver import find_momenta, inertia_of, momentum_of, set_motion, solve_joints, times_inertia
from sim.world.support import MOST_ADDED_KG

LOAD_INERTIA = 4.0  # a link has the inertia of this many times what lies on it, or it would give way under that
BEARING = 0.5  # a loose link has the inertia of at least this share of the mass that stands on it
MOST_EXPECTED = 1.5  # times the weight; a larger impulse is a knock, which will not come again
OFF_STOP_M, OFF_STOP_RAD = 0.001, 0.03  # a joint must leave a stop by this much to tick there again
GENTLEST_M_S = 0.002  # how hard a click is, and a slow arrival at a stop
CLICK_M_S = 0.2


@unchecked
@kernel
def drive_links(
    mechanisms: np.ndarray,
    links: np.ndarray,
    joints: np.ndarray,
    momenta: np.ndarray,
    world: WorldArrays,
    near: np.ndarray,
    are_attached: bool,
) -> None:
    bodies, dt = world.bodies, world.dt
    for mechanism in mechanisms:
        linkage, is_held = linkage_of(mechanism, links, joints, bodies), False
        mechanism.is_active = False
        for link in linkage.links:
            body = bodies[link.body]
            body.knock = 0.0
            mechanism.is_active |= body.wanted and body.group != 0
            is_held |= body.held_by[0] + body.held_by[1] > 0
        if not mechanism.is_active:
            continue
        _add_load_inertia(linkage, world.distances, dt)
        jacobians, own = jacobians_of(linkage), momenta[mechanism.coordinates[0] : mechanism.coordinates[1]]
        inertia = inertia_of(linkage, jacobians, dt)
        find_momenta(linkage, jacobians, dt, own)
        if is_held:
            apply_holds(linkage, jacobians, inertia, own, near, are_attached, world)
        speeds = apply_pushes(linkage, jacobians, inertia, own, near, world)
        for number, link in enumerate(linkage.links):
            if not link.is_off:
                add_load(own, jacobians[number], six(link.contact), -1.0)
                _set_engine_motion(link, bodies[link.body], motion_of(jacobians[number], speeds), dt)


@inlined
def _add_load_inertia(linkage: Linkage, distances: np.ndarray, dt: float) -> None:
    """Add inertia to a link that bears other objects, or the rest of a loose model, as a light wheel does."""
    whole = 0.0
    for link in linkage.links:
        whole += linkage.bodies[link.body].mass * (not link.is_off)
    for link in linkage.links:
        body = linkage.bodies[link.body]
        if not (link.is_off or linkage.is_loose):
            body.added_mass = min(LOAD_INERTIA * _mass_touching(link.body, linkage.bodies, distances), MOST_ADDED_KG)
        elif not (link.is_off or body.held_by[0] or body.held_by[1]):
            borne = min(link.contact[2] / (norm(GRAVITY) * dt), whole)
            body.added_mass = max(BEARING * borne - body.mass, 0.0)


@inlined
def _mass_touching(index: int, bodies: np.ndarray, distances: np.ndarray) -> float:
    mass = 0.0
    for other in bodies:
        if other.wanted and other.group >= 0 and not other.fixed:
            mass += other.mass * are_within(bodies[index], other, distances, TOUCH_M)
    return mass


@inlined
def _set_engine_motion(link: Record, body: Record, motion: tuple[float, ...], dt: float) -> None:
    velocity = along(
        along((motion[0], motion[1], motion[2]), GRAVITY, -dt), vec(link.contact), -1 / (body.mass + body.added_mass)
    )
    spin = sub((motion[3], motion[4], motion[5]), times_inertia(body, vec(link.contact[3:]), -1.0))
    store_pose(link.start, pose(body.pose))
    store(link.handed, velocity + spin)
    set_motion(body, velocity + spin)
    body.wanted = body.driven = True


@unchecked
@kernel
def settle_links(
    mechanisms: np.ndarray, links: np.ndarray, joints: np.ndarray, momenta: np.ndarray, bodies: np.ndarray, dt: float
) -> bool:
    """Returns whether a cap has come off or gone on."""
    has_changed = False
    for mechanism in mechanisms:
        linkage = linkage_of(mechanism, links, joints, bodies)
        if mechanism.is_active:
            _advance(linkage, momenta[mechanism.coordinates[0] : mechanism.coordinates[1]], dt)
        for joint in linkage.joints:
            if joint.comes_off and update_cap(linkage.links[joint.link], joint, bodies):
                has_changed, bodies[linkage.links[joint.link].body].knock = True, CLICK_M_S
                place_links(linkage)
    return has_changed


@kernel
def _advance(linkage: Linkage, momenta: np.ndarray, dt: float) -> None:
    shifts = _take_back_step(linkage, dt)
    jacobians, mass = jacobians_of(linkage), 0.0
    for link in linkage.links:
        mass += linkage.bodies[link.body].mass + linkage.bodies[link.body].added_mass
    for number, link in enumerate(linkage.links):
        if not link.is_off:
            body, most = linkage.bodies[link.body], MOST_EXPECTED * mass * norm(GRAVITY) * dt
            change = along(sub(vec(body.velocity), vec(link.handed)), GRAVITY, -dt)
            x, y, z, a, b, c = impulse = momentum_of(body, change + sub(vec(body.spin), vec(link.handed[3:])))
            add_load(momenta, jacobians[number], impulse, 1.0)
            share = min(1.0, most / (norm((x, y, z)) + 1e-12))
            store(link.contact, scale((x, y, z), share) + at_most(scale((a, b, c), share), most * body.radius))
    inertia = inertia_of(linkage, jacobians, dt)
    speeds = travel = solve_joints(linkage, inertia, momenta, dt)
    if linkage.is_loose:
        for number, link in enumerate(linkage.links):
            add_load(momenta, jacobians[number], momentum_of(linkage.bodies[link.body], six(shifts[number])), 1.0)
        travel = solve_joints(linkage, inertia, momenta, dt)
        root = linkage.bodies[linkage.links[0].body]
        axes = normalised(multiply(from_rotation_vector(scale(vec(travel[3:]), dt)), pose(root.pose)[1]))
        store(root.centre, along(vec(root.centre), vec(travel), dt))
        store_pose(root.pose, (sub(vec(root.centre), rotate(axes, vec(root.inertial_to_object))), axes))
    for joint in linkage.joints:
        if not linkage.links[joint.link].is_off:
            _move(joint, joint.ratio * travel[joint.coordinate], linkage.bodies[linkage.links[joint.link].body], dt)
            joint.speed = joint.ratio * speeds[joint.coordinate]
    rest, is_blocked = np.inf, not linkage.is_loose
    for number, link in enumerate(linkage.links):
        if not link.is_off:
            body = linkage.bodies[link.body]
            set_motion(body, motion_of(jacobians[number], speeds))
            rest, is_blocked = min(rest, body.rest * (fastest_point(body) < STILL_M_S)), is_blocked or body.blocked
    for link in linkage.links:
        if not link.is_off:
            linkage.bodies[link.body].rest, linkage.bodies[link.body].blocked = rest, is_blocked
    place_links(linkage)


@inlined
def _take_back_step(linkage: Linkage, dt: float) -> np.ndarray:
    """Put a loose mechanism's links where they were. Returns how fast the engine moved each one out of an overlap."""
    shifts = np.zeros((len(linkage.links), 6))
    for number, link in enumerate(linkage.links):
        if linkage.is_loose and not link.is_off:
            body, start = linkage.bodies[link.body], pose(link.start)
            moved, turned = sub(vec(body.centre), centre_at(body, start)), turn_between(start[1], pose(body.pose)[1])
            linear, angular = scale(moved, 1 / dt), scale(turned, 1 / dt)
            store(shifts[number], sub(linear, vec(body.velocity)) + sub(angular, vec(body.spin)))
            store_pose(body.pose, start)
            store(body.centre, centre_at(body, start))
    return shifts


@inlined
def _move(joint: Record, speed: float, body: Record, dt: float) -> None:
    """Advance a joint, and note a stop or a click in the link's `knock`."""
    joint.value = clamp(joint.value + speed * dt, joint.lower, joint.upper)
    room = min(joint.value - joint.lower, joint.upper - joint.value)
    if room < 1e-6 and not joint.at_stop:
        fastest = max(abs(speed), abs(joint.speed)) * (joint.advance + joint.turn * body.radius)
        joint.at_stop, body.knock = True, max(fastest, GENTLEST_M_S)
    elif room > (OFF_STOP_RAD if joint.turn else OFF_STOP_M):
        joint.at_stop = False
    if joint.click and abs(joint.value / joint.click - joint.notch) >= 1:
        joint.notch += math.trunc(joint.value / joint.click - joint.notch)
        body.knock = max(body.knock, CLICK_M_S)
