"""How hands push the links that they do not hold. As in `sim.world.push`, the surface must keep up with the skin."""

import numpy as np

from sim.rig.poses import pose
from sim.rig.vectors import ZERO, Vec, along, cross, dot, norm, scale, store, sub, unit, vec
from sim.runtime.compiled import Record, inlined, kernel
from sim.world.bodies import OWNERS, WorldArrays
from sim.world.contacts import set_force
from sim.world.joints.kinematics import add_load, motion_of, shifted
from sim.world.joints.records import Linkage
from sim.world.joints.solver import ROW, inverted, set_row, solve, store_product
from sim.world.push import (
    GRAZING_FRICTION,
    MOST_ACCELERATION_M_S2,
    MOST_FORCE_N,
    SAME_SIDE,
    allowed_depth,
    push_out_speed,
    skin_velocity,
    sunk_in,
)

LOCKING = 0.3  # a surface that moves by less than this cosine along its normal does not give way, and is only rubbed
FLESH_N_M = 1000.0  # how hard a finger presses on such a surface,
MOST_RUBBING_N = 5.0  # up to this


@kernel
def apply_pushes(
    linkage: Linkage,
    jacobians: np.ndarray,
    inertia: np.ndarray,
    momenta: np.ndarray,
    near: np.ndarray,
    world: WorldArrays,
) -> np.ndarray:
    """Add the pushes' impulses to `momenta`, and return the speeds that follow."""
    inverse, (pushing, allowed_depths), dt = (
        inverted(inertia),
        _find_pushing(linkage, near, world.closing_round),
        world.dt,
    )
    rows, axes = np.empty(3 * len(pushing), ROW), np.zeros((3 * len(pushing), linkage.size))
    directions, response, most = np.empty((len(rows), 3)), np.empty(linkage.size), MOST_FORCE_N
    if linkage.is_loose:
        most = min(most, MOST_ACCELERATION_M_S2 * inertia[0, 0])
    for number in range(len(pushing)):
        contact, jacobian, first = near[pushing[number, 0]], jacobians[pushing[number, 1]], 3 * number
        body, inward = linkage.bodies[contact.body], scale(vec(contact.normal), -1.0)
        sunk = contact.depth - allowed_depths[number]
        arm, skin = sub(vec(contact.point), vec(body.centre)), skin_velocity(contact, world.colliders)
        across = unit(cross(inward, (1.0, 0.0, 0.0) if abs(inward[0]) < 0.7 else (0.0, 1.0, 0.0)))
        for offset, direction in enumerate((inward, across, cross(inward, across))):
            friction = GRAZING_FRICTION * body.friction
            set_row(rows[first + offset], dot(skin, direction), -friction, friction, first)
            add_load(axes[first + offset], jacobian, direction + cross(arm, direction), 1.0)
            store(directions[first + offset], direction)
        store_product(inverse, axes[first], response)
        x, y, z = shifted(motion_of(jacobian, response), arm)[:3]
        if dot((x, y, z), inward) > LOCKING * norm((x, y, z)):
            set_row(rows[first], dot(skin, inward) + push_out_speed(sunk, dt), 0.0, most * dt / len(pushing), -1)
        else:
            pressing = min(FLESH_N_M * sunk, MOST_RUBBING_N) * dt
            set_row(rows[first], 0.0, pressing, pressing, -1)
            for coordinate in range(linkage.size):
                axes[first, coordinate] = 0.0
    speeds = solve(linkage, inverse, momenta, rows, axes, dt)
    for number in range(len(pushing)):
        contact, force = near[pushing[number, 0]], ZERO
        for index in range(3 * number, 3 * number + 3):
            force = along(force, vec(directions[index]), rows[index].impulse / dt)
            for coordinate in range(linkage.size):
                momenta[coordinate] += axes[index, coordinate] * rows[index].impulse
        set_force(contact, pose(linkage.bodies[contact.body].pose), force)
    return speeds


@kernel
def _find_pushing(linkage: Linkage, near: np.ndarray, closing_round: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each contact that pushes, as its place in `near` and its link, and how far its flesh gives."""
    pushing, allowed_depths, count = np.empty((len(near), 2), np.int64), np.empty(len(near)), 0
    for number, link in enumerate(linkage.links):
        body = linkage.bodies[link.body]
        if link.is_off or body.holding_for > 0 or body.out_of_reach_for > 0:
            continue
        for index, contact in enumerate(near):
            if contact.body == link.body and not _holds_or_leaves(contact, linkage):
                is_enclosed = contact.owner < OWNERS and closing_round[contact.owner] >= 0
                flesh, side = allowed_depth(body, is_enclosed), _entry_side(body, contact, near)
                if contact.depth > flesh and dot(vec(contact.normal), side) >= SAME_SIDE * norm(side):
                    pushing[count, 0], pushing[count, 1], allowed_depths[count] = index, number, flesh
                    count += 1
    return pushing[:count], allowed_depths[:count]


@inlined
def _holds_or_leaves(contact: Record, linkage: Linkage) -> bool:
    """A hand that holds one link, or has not yet come out of it, does not push the others."""
    for link in linkage.links[: len(linkage.links) * (contact.owner < OWNERS)]:
        body = linkage.bodies[link.body]
        if body.held_by[contact.owner] or (body.let_go[contact.owner] and body.blocked):
            return True
    return False


@inlined
def _entry_side(body: Record, contact: Record, near: np.ndarray) -> Vec:
    deepest = contact
    for other in near:
        if other.body == contact.body and other.owner == contact.owner and other.depth > deepest.depth:
            deepest = other
    return sunk_in(body, deepest)
