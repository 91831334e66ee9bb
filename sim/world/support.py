"""What a body stands on, and what bears on it."""

import numpy as np

from sim.rig.poses import compose, invert, pose, transform
from sim.rig.rotations import rotate, unrotate
from sim.rig.vectors import dot, norm, sub, vec
from sim.runtime.compiled import Record, inlined
from sim.world.active_bodies import TOUCH_M, are_within
from sim.world.bodies import ANCHORED, WorldArrays
from sim.world.meshes.surface import probe

SUPPORT_GAP_M = 0.016  # tracking error keeps an object that has been put down this far above its support
LEVEL = 0.7  # least upward part of a support's normal, so that a wall is none
STOPPED_M_S = 0.05
MOST_ADDED_KG = 20.0


@inlined
def lowest_point(body: Record) -> float:
    up, lowest = unrotate(pose(body.pose)[1], (0.0, 0.0, 1.0)), np.inf
    for index in range(len(body.probes)):
        lowest = min(lowest, dot(up, vec(body.probes[index])))
    return lowest + body.pose[2]


@inlined
def is_supported(index: int, world: WorldArrays) -> bool:
    """Whether a level surface is just under the body."""
    body, table = world.bodies[index], world.table
    if body.group == ANCHORED:  # so a handle that has been moved, and has stopped, counts as put down
        return norm(vec(body.carried_velocity)) + norm(vec(body.carried_spin)) * body.radius < STOPPED_M_S
    over_table = abs(body.centre[0]) < table[0] and abs(body.centre[1]) < table[1] and body.centre[2] > 0
    if lowest_point(body) < SUPPORT_GAP_M - (0.0 if over_table else table[2]):
        return True
    for number, other in enumerate(world.bodies):
        apart = norm(sub(vec(other.centre), vec(body.centre)))
        is_apart = number != index and (body.group == 0 or other.group != body.group)
        if is_apart and other.holding_for == 0 and apart < body.radius + other.radius + SUPPORT_GAP_M:
            body_to_other = compose(invert(pose(other.pose)), pose(body.pose))
            for point in range(len(body.probes)):
                gap, normal = probe(other.surface, world.distances, transform(body_to_other, vec(body.probes[point])))
                is_under = other.fixed or other.group == ANCHORED or other.centre[2] < body.centre[2]
                if gap < SUPPORT_GAP_M and is_under and rotate(pose(other.pose)[1], normal)[2] > LEVEL:
                    return True
    return False


@inlined
def carried_mass(index: int, bodies: np.ndarray, distances: np.ndarray) -> float:
    """The mass of the loose bodies that touch one and are not under it, such as a bowl's contents."""
    body, mass = bodies[index], 0.0
    for number, other in enumerate(bodies[: 0 if body.group else len(bodies)]):
        is_loose = other.awake and number != index and not other.fixed and other.group != ANCHORED
        if is_loose and other.centre[2] > body.centre[2] - body.radius / 2:
            mass += other.mass * are_within(body, other, distances, TOUCH_M)
    return min(mass, MOST_ADDED_KG)
