"""The compiled work on either side of PyBullet's step."""

import numpy as np

from sim.hand.parts import is_palm
from sim.rig.poses import compose, invert, pose, store_pose
from sim.rig.rotations import Quat, from_rotation_vector, multiply, turn_between
from sim.rig.vectors import ZERO, Vec, along, norm, scale, store, sub, vec
from sim.runtime.compiled import Record, inlined, kernel
from sim.runtime.unchecked import unchecked
from sim.world.active_bodies import CROWD, STRIDE_M, choose_wanted, fastest_point, note_rest, substeps_for
from sim.world.bodies import GRAVITY, OWNERS, WorldArrays, inertial_pose
from sim.world.contacts import contacts_on
from sim.world.holding import carry, release
from sim.world.push import push
from sim.world.support import LEVEL, carried_mass, is_supported, lowest_point

_MOTION = ("vx", "vy", "vz", "wx", "wy", "wz")  # as plain numbers, since Python reads those fastest
DRIVE = np.dtype([("body", "i8"), ("mass", "f8"), *((name, "f8") for name in _MOTION)])
CLEAR_M = 0.005
BLOCKED_M_S2 = 2.0  # what is left of a step's acceleration once gravity is taken off


@unchecked
@kernel
def before_step(
    world: WorldArrays, near: np.ndarray, are_attached: bool, may_coast: bool, drives: np.ndarray
) -> tuple[int, bool, int]:
    """Apply the hands, set the forces in `near`, and fill `drives`.

    Returns how many drives there are, whether any body wakes or sleeps, and PyBullet's substeps, which may be 0.
    """
    bodies, dt = world.bodies, world.dt
    of_hands = len(near)  # the limbs' contacts come last
    while of_hands and near[of_hands - 1].owner >= OWNERS:
        of_hands -= 1
    for index, body in enumerate(bodies):
        body.driven, body.out_of_reach_for = False, max(0.0, body.out_of_reach_for - dt)
        if body.held_by[0] or body.held_by[1]:
            body.added_mass = carried_mass(index, bodies, world.distances)
            carry(body, contacts_on(near[:of_hands], index), are_attached, world)
        elif body.holding_for > 0:
            body.added_mass = 0.0
            on_palm = _is_on_a_palm(contacts_on(near[:of_hands], index), world.colliders)
            release(body, is_supported(index, world), on_palm)
    first = 0
    while first < len(near):
        last = _same_pair_until(near, first)
        _push_unless_held(near[first:last], world)
        first = last
    for body in bodies:
        if body.driven:
            body.rest = 0.0
    choose_wanted(bodies, world.distances, dt)
    count, wanted, changes = 0, 0, False
    for index, body in enumerate(bodies):
        wanted, changes = wanted + body.wanted, changes or body.wanted != body.awake
        if body.driven:
            drive = drives[count]
            drive.body, drive.mass = index, body.mass + body.added_mass
            drive.vx, drive.vy, drive.vz = vec(body.velocity)
            drive.wx, drive.wy, drive.wz = vec(body.spin)
            count += 1
    if may_coast and wanted == count == 1 and _coast(bodies[drives[0].body], dt):
        return count, changes, 0
    return count, changes, _substeps(bodies, dt)


@inlined
def _is_on_a_palm(contacts: np.ndarray, colliders: np.ndarray) -> bool:
    for contact in contacts:
        if is_palm(contact.part) and colliders[contact.collider].pad[2] > LEVEL:
            return True
    return False


@inlined
def _substeps(bodies: np.ndarray, dt: float) -> int:
    stride, awake = 0.0, 0
    for body in bodies:
        if body.wanted:
            awake += 1
            travel = fastest_point(body) * dt
            meeting = body.centre[2] < body.radius + travel and (body.holding_for == 0 or body.velocity[2] < 0)
            for other in bodies[: len(bodies) if travel > max(stride, STRIDE_M) and not meeting else 0]:
                meeting |= 0 < norm(sub(vec(other.centre), vec(body.centre))) < body.radius + other.radius + travel
            if meeting:
                stride = max(stride, travel)
    return substeps_for(stride, awake)


@inlined
def _same_pair_until(near: np.ndarray, first: int) -> int:
    last = first
    while last < len(near) and near[last].body == near[first].body and near[last].owner == near[first].owner:
        last += 1
    return last


@inlined
def _push_unless_held(contacts: np.ndarray, world: WorldArrays) -> None:
    """Fingers that sank into a held object do not push it until they have come out, or they would flick it away."""
    body, owner = world.bodies[contacts[0].body], contacts[0].owner
    if owner < OWNERS:
        touching = False
        for contact in contacts:
            touching |= contact.depth > 0
        body.let_go[owner] = touching and (body.let_go[owner] or body.held_by[owner])
        if body.let_go[owner] and body.blocked:
            return
    if body.holding_for == 0 and body.out_of_reach_for == 0 and not body.fixed:
        push(
            body, contacts, world.colliders, owner < OWNERS and world.closing_round[owner] == contacts[0].body, world.dt
        )


@inlined
def _coast(body: Record, dt: float) -> bool:
    """Move the only awake body, if it is held clear of the table's height: it can meet nothing in PyBullet.

    That is most of the time for which an object is held, and it makes such a tick twice as fast.
    """
    if body.holding_for == 0 or lowest_point(body) < CLEAR_M + body.probe_gap + 2 * fastest_point(body) * dt:
        return False
    centre, axes = inertial_pose(body)
    velocity, spin = along(vec(body.velocity), GRAVITY, dt), vec(body.spin)
    axes = multiply(from_rotation_vector(scale(spin, dt)), axes)
    _move(body, along(centre, velocity, dt), axes, velocity, spin, 1, dt)
    return True


@unchecked
@kernel
def after_step(
    bodies: np.ndarray, index: int, centre: Vec, axes: Quat, velocity: Vec, spin: Vec, crowd: int, dt: float
) -> bool:
    """Take in what PyBullet says of one body. Returns whether a coarse step may have left it in the table."""
    body = bodies[index]
    _move(body, centre, axes, velocity, spin, crowd, dt)
    is_free = body.group == 0 and body.holding_for == 0 and not body.fixed
    return crowd >= CROWD and is_free and 0 < centre[2] < body.radius and lowest_point(body) < body.probe_gap


@inlined
def _move(body: Record, centre: Vec, axes: Quat, velocity: Vec, spin: Vec, crowd: int, dt: float) -> None:
    shift = sub(centre, vec(body.centre))
    turn = turn_between(inertial_pose(body)[1], axes) if crowd >= CROWD else ZERO
    store_pose(body.pose, compose((centre, axes), invert(pose(body.inertial_to_object))))
    store(body.centre, centre)
    store(body.last_change, sub(velocity, vec(body.velocity)))
    body.blocked = norm(along(vec(body.last_change), GRAVITY, -dt)) > BLOCKED_M_S2 * dt
    store(body.velocity, velocity)
    store(body.spin, spin)
    note_rest(body, shift, turn, crowd, dt)
