"""Damped least squares over a robot's base and joints.

A state is the base's pose followed by the value of every joint. A step is the base's shift, its turn about `pivot`, and
each joint's change. Each wish adds a row to the normal equations, and `take_step` solves them within the limits.
"""

import numpy as np

from sim.rig.cholesky import cholesky_solve
from sim.rig.poses import pose, store_pose, transform
from sim.rig.rotations import from_rotation_vector, multiply, normalised, quat, rotate, turn_between
from sim.rig.vectors import Vec, add, clamp, cross, dot, norm, scale, sub, unit, vec
from sim.robot.kinematics import forward_kinematics
from sim.runtime.compiled import inlined, kernel

# A point of a link that should be at a target. Weights are for squared metres.
GOAL = np.dtype([("link", "i8"), ("point", "f8", 3), ("target", "f8", 3), ("weight", "f8")], align=True)
# Two points of two links that must stay some distance apart.
PAIR = np.dtype([("links", "i8", 2), ("points", "f8", (2, 3)), ("apart", "f8")], align=True)
SELF_COLLISION_WEIGHT = 2.0
LONGEST_SHIFT_M, LONGEST_TURN = 0.03, 0.35  # of one step
SHIFT_DAMPING, TURN_DAMPING = 0.02, 1e-4
AXES = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))
HELD = 1e6  # the weight that keeps something as it is


def normal_equations(joints: int) -> np.ndarray:
    """Room for the matrix, then a row each for the right side, the step and one wish's slopes."""
    return np.zeros((joints + 9, joints + 6))


@kernel
def add_slopes(
    system: np.ndarray, tree: np.ndarray, poses: np.ndarray, pivot: Vec, link: int, point: Vec, direction: Vec
) -> None:
    """Add to the coming row how far a link's point, which is now at `point`, moves along `direction` in a step."""
    slopes, turning = len(system) - 1, cross(sub(point, pivot), direction)
    for axis in range(3):
        system[slopes, axis] += direction[axis]
        system[slopes, 3 + axis] += turning[axis]
    while link > 0:
        own = tree[link]
        if own.joint >= 0:
            origin, turn = pose(poses[link])
            lever = direction if own.slides else cross(sub(point, origin), direction)
            system[slopes, 6 + own.leader] += own.ratio * dot(rotate(turn, vec(own.axis)), lever)
        link = own.parent


@kernel
def end_row(system: np.ndarray, error: float, weight: float) -> None:
    """Ask that the motion whose slopes have been added comes to `error`."""
    size, slopes = system.shape[1], len(system) - 1
    for row in range(size - 1, -1, -1):
        slope = weight * system[slopes, row]
        if slope != 0.0:
            system[size, row] += slope * error
            for column in range(row + 1):
                system[row, column] += slope * system[slopes, column]
            system[slopes, row] = 0.0


@inlined
def begin_step(system: np.ndarray, pivot: Vec, state: np.ndarray, rest: np.ndarray, stiffness: np.ndarray) -> None:
    """Start from the pull towards the state `rest`. `stiffness` has a weight for each number of a step."""
    size = system.shape[1]
    for row in range(size):
        for column in range(row):
            system[row, column] = 0.0
        system[row, row] = stiffness[row] + (SHIFT_DAMPING if row < 3 else TURN_DAMPING)
    turn = turn_between(quat(state[3:]), quat(rest[3:]))
    shift = sub(add(vec(rest), rotate(from_rotation_vector(turn), sub(pivot, vec(state)))), pivot)
    for axis in range(3):
        system[size, axis], system[size, 3 + axis] = stiffness[axis] * shift[axis], stiffness[3 + axis] * turn[axis]
    for row in range(6, size):
        system[size, row] = stiffness[row] * (rest[row + 1] - state[row + 1])


@inlined
def add_goals(system: np.ndarray, tree: np.ndarray, poses: np.ndarray, pivot: Vec, goals: np.ndarray) -> None:
    for goal in goals:
        point = transform(pose(poses[goal.link]), vec(goal.point))
        for axis in range(3):
            add_slopes(system, tree, poses, pivot, goal.link, point, AXES[axis])
            end_row(system, goal.target[axis] - point[axis], goal.weight)


@inlined
def add_pairs(system: np.ndarray, tree: np.ndarray, poses: np.ndarray, pivot: Vec, pairs: np.ndarray) -> None:
    for pair in pairs:
        first = transform(pose(poses[pair.links[0]]), vec(pair.points[0]))
        between = sub(transform(pose(poses[pair.links[1]]), vec(pair.points[1])), first)
        overlap = pair.apart - norm(between)
        if overlap > 0:
            add_slopes(system, tree, poses, pivot, pair.links[0], first, scale(unit(between), -1.0))
            add_slopes(system, tree, poses, pivot, pair.links[1], first, unit(between))
            end_row(system, overlap, SELF_COLLISION_WEIGHT)


@kernel
def take_step(
    system: np.ndarray, tree: np.ndarray, limits: np.ndarray, pivot: Vec, most: float, state: np.ndarray
) -> float:
    """Solve, and move `state` by up to `most`. That and the returned length are shares of the longest step."""
    size = system.shape[1]
    step = system[size + 1]
    for joint in range(size - 6):
        angle, pull = state[7 + joint], system[size, 6 + joint]
        if (angle <= limits[0, joint] and pull < 0) or (angle >= limits[1, joint] and pull > 0):
            system[6 + joint, 6 + joint] += HELD
    cholesky_solve(size, system, system[size], step)
    length = max(norm(vec(step)) / LONGEST_SHIFT_M, norm(vec(step[3:])) / LONGEST_TURN)
    for row in range(6, size):
        length = max(length, abs(step[row]) / LONGEST_TURN)
    share = most / max(length, most)
    turn = from_rotation_vector(scale(vec(step[3:]), share))
    position = add(add(pivot, rotate(turn, sub(vec(state), pivot))), scale(vec(step), share))
    store_pose(state, (position, normalised(multiply(turn, quat(state[3:])))))
    for link in tree:
        if link.joint >= 0 and link.joint == link.leader:
            angle = state[7 + link.joint] + share * step[6 + link.joint]
            state[7 + link.joint] = clamp(angle, limits[0, link.joint], limits[1, link.joint])
    for link in tree:
        if link.joint >= 0:
            state[7 + link.joint] = link.ratio * state[7 + link.leader] + link.offset
    return length


@kernel
def reach(
    system: np.ndarray,
    tree: np.ndarray,
    limits: np.ndarray,
    pairs: np.ndarray,
    goals: np.ndarray,
    rest: np.ndarray,
    stiffness: np.ndarray,
    steps: int,
    state: np.ndarray,
    poses: np.ndarray,
) -> None:
    """Move `state` so that the goals are met, as far as its pull towards `rest` allows."""
    pivot = vec(goals[0].target)
    for step in range(steps):
        forward_kinematics(tree, state, state[7:], poses)
        begin_step(system, pivot, state, rest, stiffness)
        add_goals(system, tree, poses, pivot, goals)
        add_pairs(system, tree, poses, pivot, pairs)
        if take_step(system, tree, limits, pivot, 1.0 - step / steps, state) < 0.01:
            break
