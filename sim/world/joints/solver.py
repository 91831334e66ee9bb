"""The speeds of a mechanism's coordinates after one tick.

With inertia H, damping C and springs K, the speeds u obey (H + dt C + dt² K) u = p + Σ aᵢ λᵢ. There p is the momentum
with the tick's known impulses, and each *row* asks that aᵢ · u reach a target, by an impulse λᵢ within bounds.
Friction, limits and a hand's pushes are rows. Projected Gauss-Seidel finds the impulses.
"""

import numpy as np

from sim.rig.rotations import rotate, unrotate
from sim.rig.vectors import Vec, scale, store, vec
from sim.runtime.compiled import Record, inlined, kernel
from sim.world.bodies import GRAVITY, inertial_pose
from sim.world.joints.kinematics import Twist, add_load, six
from sim.world.joints.records import Linkage

ROW = np.dtype(
    [
        ("target", "f8"),
        ("least", "f8"),
        ("most", "f8"),
        ("scaled_by", "i8"),  # friction's bounds are times the impulse of this row; -1 for none
        ("impulse", "f8"),
        ("mobility", "f8"),
    ]
)
ROWS_PER_JOINT = 3
MOST_ITERATIONS = 60
CONVERGED = 1e-6  # metres or radians a second


@inlined
def times_inertia(body: Record, spin: Vec, power: float) -> Vec:
    """A spin times the body's inertia if `power` is 1, or an angular impulse divided by it if that is -1."""
    axes, mass = inertial_pose(body)[1], body.mass + body.added_mass
    x, y, z = unrotate(axes, spin)
    a, b, c = scale(vec(body.moments), mass)
    return rotate(axes, (x * a, y * b, z * c) if power > 0 else (x / a, y / b, z / c))


@kernel
def momentum_of(body: Record, motion: Twist) -> Twist:
    linear = scale((motion[0], motion[1], motion[2]), body.mass + body.added_mass)
    return linear + times_inertia(body, (motion[3], motion[4], motion[5]), 1.0)


@kernel
def inertia_of(linkage: Linkage, jacobians: np.ndarray, dt: float) -> np.ndarray:
    """H + dt C + dt² K."""
    inertia = np.zeros((linkage.size, linkage.size))
    for number, link in enumerate(linkage.links):
        for coordinate in range(linkage.size):
            momentum = momentum_of(linkage.bodies[link.body], six(jacobians[number, coordinate]))
            add_load(inertia[coordinate], jacobians[number], momentum, 1.0)
    for joint in linkage.joints:
        own = joint.coordinate
        inertia[own, own] *= 1 + joint.drag * dt
        inertia[own, own] += joint.ratio**2 * (joint.armature + dt * joint.damping + dt**2 * joint.spring)
    return inertia


@inlined
def find_momenta(linkage: Linkage, jacobians: np.ndarray, dt: float, momenta: np.ndarray) -> None:
    """p, with gravity, springs and expected contacts. Taken from the links' motion, it has the Coriolis terms."""
    for coordinate in range(linkage.size):
        momenta[coordinate] = 0.0
    for number, link in enumerate(linkage.links):
        body = linkage.bodies[link.body]
        add_load(momenta, jacobians[number], momentum_of(body, vec(body.velocity) + vec(body.spin)), 1.0)
        add_load(momenta, jacobians[number], (*GRAVITY, 0.0, 0.0, 0.0), body.mass * dt)
        add_load(momenta, jacobians[number], six(link.contact), 1.0)
    for joint in linkage.joints:
        pull = joint.spring * (joint.rest - joint.value)
        momenta[joint.coordinate] += joint.ratio * (joint.armature * joint.speed + pull * dt)


@kernel
def inverted(matrix: np.ndarray) -> np.ndarray:
    """By Gauss-Jordan elimination, for a positive definite matrix. LAPACK's set-up alone would take longer."""
    result, size = matrix.copy(), len(matrix)
    for pivot in range(size):
        factor, result[pivot, pivot] = 1 / result[pivot, pivot], 1.0
        for column in range(size):
            result[pivot, column] *= factor
        for row in range(size):
            if row != pivot:
                factor, result[row, pivot] = result[row, pivot], 0.0
                for column in range(size):
                    result[row, column] -= factor * result[pivot, column]
    return result


@inlined
def inner(first: np.ndarray, second: np.ndarray) -> float:
    total = 0.0
    for index in range(len(first)):
        total += first[index] * second[index]
    return total


@inlined
def store_product(matrix: np.ndarray, vector: np.ndarray, result: np.ndarray) -> None:
    for row in range(len(result)):
        result[row] = inner(matrix[row], vector)


@inlined
def set_row(row: Record, target: float, least: float, most: float, scaled_by: int) -> None:
    row.target, row.least, row.most, row.scaled_by, row.impulse = target, least, most, scaled_by, 0.0


@kernel
def solve(
    linkage: Linkage, inverse: np.ndarray, momenta: np.ndarray, pushes: np.ndarray, push_axes: np.ndarray, dt: float
) -> np.ndarray:
    """The speeds, for the joints' own rows and those in `pushes`, whose impulses are filled in."""
    count = len(pushes) + ROWS_PER_JOINT * len(linkage.joints)
    rows: Record = np.empty(count, ROW)
    axes, responses = np.zeros((count, linkage.size)), np.empty((count, linkage.size))
    for index, push in enumerate(pushes):
        set_row(rows[index], push.target, push.least, push.most, push.scaled_by)
        for coordinate in range(linkage.size):
            axes[index, coordinate] = push_axes[index, coordinate]
    for number, joint in enumerate(linkage.joints):  # the limits come last, so that they are always kept
        first = len(pushes) + number
        lower, upper = first + len(linkage.joints), first + 2 * len(linkage.joints)
        set_row(rows[first], 0.0, -joint.friction * dt, joint.friction * dt, -1)
        set_row(rows[lower], (joint.lower - joint.value) / dt, 0.0, np.inf, -1)
        set_row(rows[upper], (joint.upper - joint.value) / dt, -np.inf, 0.0, -1)
        for index in (first, lower, upper):
            axes[index, joint.coordinate] = joint.ratio
    for index, row in enumerate(rows):
        store_product(inverse, axes[index], responses[index])
        row.mobility = inner(axes[index], responses[index])
    speeds = np.empty(linkage.size)
    store_product(inverse, momenta, speeds)
    for _ in range(MOST_ITERATIONS):
        largest = 0.0
        for index, row in enumerate(rows):
            bound = abs(rows[row.scaled_by].impulse) if row.scaled_by >= 0 else 1.0
            wanted = row.impulse + (row.target - inner(axes[index], speeds)) / (row.mobility + 1e-9)
            change = min(max(wanted, row.least * bound), row.most * bound) - row.impulse
            row.impulse += change
            largest = max(largest, abs(change) * row.mobility)
            for coordinate in range(linkage.size):
                speeds[coordinate] += change * responses[index, coordinate]
        if largest < CONVERGED:
            break
    for index, push in enumerate(pushes):
        push.impulse = rows[index].impulse
    return speeds


@kernel
def solve_joints(linkage: Linkage, inertia: np.ndarray, momenta: np.ndarray, dt: float) -> np.ndarray:
    return solve(linkage, inverted(inertia), momenta, np.empty(0, ROW), np.empty((0, linkage.size)), dt)


@inlined
def set_motion(body: Record, motion: Twist) -> None:
    store(body.velocity, (motion[0], motion[1], motion[2]))
    store(body.spin, (motion[3], motion[4], motion[5]))
