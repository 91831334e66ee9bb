"""The impulses that keep true shapes apart in PyBullet's coming step.

To find them, the contacts that PyBullet will solve itself are solved too, since a cup must know that the table will
bear the cup under it. Only the impulses of the exact pairs are handed on, and the table's on a concave body that
such a pair presses. PyBullet finds one point of contact a step, so it would let the load tip that body over.
"""

import numpy as np

from sim.rig.poses import Pose, compose, invert, pose, store_pose
from sim.rig.rotations import Quat
from sim.rig.vectors import ZERO, Vec, along, norm, store, vec
from sim.runtime.compiled import Record, inlined, kernel
from sim.runtime.unchecked import unchecked
from sim.world.bodies import GRAVITY
from sim.world.close_fits.broad_phase import plane_height, update_pairs
from sim.world.close_fits.candidates import Workspace
from sim.world.close_fits.impulses import apply, prepare, solve, total_impulses
from sim.world.close_fits.manifolds import moved_since_found, relative_speed, renew
from sim.world.close_fits.motions import LEFT_TO_BULLET, ROUGH, TABLE, update_inertia

STALE_M = 0.0001  # contacts are found anew once their bodies have moved this far
MOST_EDGES, VERY_STALE_M = 3000, 0.001  # once this many have been searched in a tick, contacts are kept for longer
CONVERGED_M_S = 0.0002
MOST_ITERATIONS, LEAST_ITERATIONS = 100, 8
MOST_WORK = 8000  # iterations × contacts in a step, so that a tumbling pile still fits in a tick


@unchecked
@kernel
def find_pairs(
    bodies: np.ndarray,
    motions: np.ndarray,
    manifolds: np.ndarray,
    count: int,
    paired: np.ndarray,
    table: np.ndarray,
    dt: float,
) -> tuple[int, float]:
    """How many manifolds this tick has, or −1 if they need more room, and the most that an exact pair will close."""
    for index, body in enumerate(bodies):
        motion, is_moving = motions[index], body.awake and not body.fixed
        is_free = is_moving and motion.fit < LEFT_TO_BULLET
        motion.inverse_mass = 1 / (body.mass + body.added_mass) if is_free else 0.0
        _put(
            motion,
            pose(body.pose),
            vec(body.centre),
            vec(body.velocity) if is_moving else ZERO,
            vec(body.spin) if is_moving else ZERO,
        )
    count, speed = update_pairs(motions, manifolds, count, paired, table, dt), 0.0
    for pair in manifolds[: max(count, 0)]:
        if pair.is_exact:
            speed = max(speed, relative_speed(motions[pair.first], motions[pair.second]))
    return count, speed * dt


@unchecked
@kernel
def follow(motions: np.ndarray, index: int, centre: Vec, axes: Quat, velocity: Vec, spin: Vec) -> None:
    """Take in what PyBullet says of one body between two substeps."""
    _put(
        motions[index], compose((centre, axes), invert(pose(motions[index].inertial_to_object))), centre, velocity, spin
    )


@unchecked
@kernel
def push_apart(motions: np.ndarray, pairs: np.ndarray, table: np.ndarray, space: Workspace, substep: float) -> None:
    """Change the velocities in `motions`."""
    for motion in motions:
        store(motion.before, vec(motion.velocity) + vec(motion.spin))
        update_inertia(motion)
        if motion.inverse_mass > 0:
            store(motion.velocity, along(vec(motion.velocity), GRAVITY, substep))
    for is_retry in (False, True):  # again if the impulses send a body farther than its contacts reach
        has_new_contacts = False
        for pair in pairs:
            first, second = motions[pair.first], motions[pair.second]
            moved, taken = moved_since_found(pair, first, second), total_impulses(pair)
            if space.search[0].edges < MOST_EDGES:
                is_stale = not (moved < STALE_M and moved + relative_speed(first, second) * substep < pair.reach)
            else:
                is_stale = not (is_retry or moved < min(pair.reach, VERY_STALE_M))
            if is_stale:
                renew(pair, first, second, plane_height(motions, pair, table), space, substep)
            if is_stale or not is_retry:
                prepare(pair, first, second, substep)
                has_new_contacts |= pair.count > 0
            if is_stale and is_retry:
                apply(first, second, taken, -1.0)
                apply(first, second, total_impulses(pair), 1.0)
        for pair in pairs[: 0 if is_retry else len(pairs)]:
            apply(motions[pair.first], motions[pair.second], total_impulses(pair), 1.0)
        if has_new_contacts:
            _iterate(pairs, motions, substep)
    for motion in motions:
        motion.is_pressed = False
        store(motion.velocity, vec(motion.before))
        store(motion.spin, (motion.before[3], motion.before[4], motion.before[5]))
    for pair in pairs:
        if pair.is_exact and norm(total_impulses(pair)[0]) > 0:
            motions[pair.first].is_pressed = motions[pair.second].is_pressed = True
    for pair in pairs:
        first = motions[pair.first]
        if pair.is_exact or (first.is_pressed and first.fit == ROUGH and pair.second >= len(motions) + TABLE):
            apply(motions[pair.first], motions[pair.second], total_impulses(pair), 1.0)


@inlined
def _put(motion: Record, object_to_world: Pose, centre: Vec, velocity: Vec, spin: Vec) -> None:
    store_pose(motion.pose, object_to_world)
    store(motion.centre, centre)
    store(motion.velocity, velocity)
    store(motion.spin, spin)


@inlined
def _iterate(pairs: np.ndarray, motions: np.ndarray, substep: float) -> None:
    contacts = 1
    for pair in pairs:
        contacts += pair.count
    for _ in range(min(max(MOST_WORK // contacts, LEAST_ITERATIONS), MOST_ITERATIONS)):
        change = 0.0
        for pair in pairs:
            if pair.count:
                change = max(change, solve(pair, motions[pair.first], motions[pair.second], substep))
        if change < CONVERGED_M_S:
            break
