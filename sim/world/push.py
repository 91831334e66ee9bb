"""How a hand pushes what it does not hold.

Nothing stops a tracked hand, so a rigid contact with it has unbounded force and fires objects off. Instead each
contact asks the object's surface to keep up with the skin, and to come out of it slowly. The impulses that do so are
bounded, and PyBullet then carries the object on from that velocity.
"""

import numpy as np

from sim.rig.poses import pose
from sim.rig.rotations import Quat, rotate, unrotate
from sim.rig.vectors import ZERO, Vec, add, along, at_most, cross, dot, lerp, norm, scale, store, sub, unit, vec
from sim.runtime.compiled import Record, inlined
from sim.world.bodies import ANCHORED, GRAVITY, OWNERS, inertial_pose
from sim.world.contacts import set_force

FLESH_M = 0.003  # skin gives this much before it pushes, which also absorbs tracking noise
ENCLOSED_FLESH_M = 0.015  # a hand that is closing round a standing object means to leave it standing
PUSH_OUT_PER_S = 15.0  # of the depth past that
FASTEST_PUSH_OUT_M_S = 0.1
MOST_ACCELERATION_M_S2 = 120.0
MOST_FORCE_N = 150.0
GRAZING_FRICTION = 0.8  # times an object's own; less than a grip's, as knuckles and nails push too
SUNK_M = 0.012
SAME_SIDE = 0.5  # least cosine between two normals
ITERATIONS = 6


@inlined
def push(body: Record, contacts: np.ndarray, colliders: np.ndarray, is_enclosed: bool, dt: float) -> None:
    """Change the body's velocity for its contacts with one owner."""
    deepest, flesh = contacts[0], allowed_depth(body, is_enclosed)
    for contact in contacts:
        if contact.depth > deepest.depth:
            deepest = contact
    side = sunk_in(body, deepest)
    if deepest.depth <= flesh:
        return
    if body.group:  # `sim.world.joints` moves it
        body.driven = True
        return
    most = min(MOST_ACCELERATION_M_S2, MOST_FORCE_N / body.mass) * dt
    # Expect of the coming step what the last one did: gravity in the air, friction on the table.
    expected = at_most(vec(body.last_change), norm(GRAVITY) * dt)
    velocity, spin, axes = add(vec(body.velocity), expected), vec(body.spin), inertial_pose(body)[1]
    impulses, pushed = np.zeros((len(contacts), 4)), 0.0  # friction, then the normal impulse
    for _ in range(ITERATIONS):
        for index, contact in enumerate(contacts):
            if contact.depth <= 0 or dot(vec(contact.normal), side) < SAME_SIDE * norm(side):
                continue
            skin, normal = skin_velocity(contact, colliders), vec(contact.normal)
            arm = sub(vec(contact.point), vec(body.centre))
            closing = dot(sub(add(velocity, cross(spin, arm)), skin), normal) + push_out_speed(
                contact.depth - flesh, dt
            )
            step = closing / _mobility(body, axes, arm, normal)
            step = min(max(step, -impulses[index, 3]), most - pushed)
            impulses[index, 3] += step
            pushed += step
            velocity, spin = _kicked(body, axes, velocity, spin, arm, scale(normal, -step))
            slip = sub(skin, add(velocity, cross(spin, arm)))
            slip = along(slip, normal, -dot(slip, normal))
            wanted = along(vec(impulses[index]), slip, 1 / _mobility(body, axes, arm, unit(slip)))
            friction = at_most(wanted, GRAZING_FRICTION * body.friction * impulses[index, 3])
            velocity, spin = _kicked(body, axes, velocity, spin, arm, sub(friction, vec(impulses[index])))
            store(impulses[index], friction)
    if pushed > 0:
        store(body.velocity, sub(velocity, expected))
        store(body.spin, spin)
        body.driven = True
        for index, contact in enumerate(contacts):
            impulse = along(vec(impulses[index]), vec(contact.normal), -impulses[index, 3])
            set_force(contact, pose(body.pose), scale(impulse, body.mass / dt))


@inlined
def allowed_depth(body: Record, is_enclosed: bool) -> float:
    return ENCLOSED_FLESH_M if is_enclosed and body.blocked else FLESH_M


@inlined
def skin_velocity(contact: Record, colliders: np.ndarray) -> Vec:
    collider = colliders[contact.collider]
    return lerp(vec(collider.start_velocity), vec(collider.end_velocity), contact.share)


@inlined
def push_out_speed(sunk: float, dt: float) -> float:
    return min(sunk * PUSH_OUT_PER_S, FASTEST_PUSH_OUT_M_S) if sunk > 0 else sunk / dt


@inlined
def sunk_in(body: Record, deepest: Record) -> Vec:
    """The side from which a hand has sunk deep into a body that could not give way, or zero.

    Until it has come out it pushes only from that side. Otherwise it would lift the body from within.
    """
    if deepest.owner >= OWNERS:
        return ZERO
    side = body.sunk_in[deepest.owner]
    if deepest.depth <= 0:
        store(side, ZERO)
    elif deepest.depth > SUNK_M and body.blocked and norm(vec(side)) == 0:
        store(side, scale(vec(deepest.normal), 1.0 * (deepest.normal[2] > SAME_SIDE or body.group == ANCHORED)))
    return vec(side)


@inlined
def _spin_from(body: Record, axes: Quat, moment: Vec) -> Vec:
    x, y, z = unrotate(axes, moment)
    return rotate(axes, (x / body.moments[0], y / body.moments[1], z / body.moments[2]))


@inlined
def _mobility(body: Record, axes: Quat, arm: Vec, direction: Vec) -> float:
    """The speed that a unit impulse gives the point where it acts."""
    moment = cross(arm, direction)
    return 1 + dot(moment, _spin_from(body, axes, moment))


@inlined
def _kicked(body: Record, axes: Quat, velocity: Vec, spin: Vec, arm: Vec, impulse: Vec) -> tuple[Vec, Vec]:
    return add(velocity, impulse), add(spin, _spin_from(body, axes, cross(arm, impulse)))
