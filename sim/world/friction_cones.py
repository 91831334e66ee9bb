"""Sharing a load among contacts that can only press, and only so hard.

Each contact is a soft pad. With normal force n, friction t and moment m, it obeys

    0 ≤ n ≤ limit,    |t|² + |m / PAD_RADIUS|² ≤ (μ n)².

The forces f are those nearest to a light squeeze f₀ that give the wanted wrench w or, if none do, come nearest to it:

    minimise  Σ |fᵢ − f₀ᵢ|² / 2 limitᵢ  +  |w − G f|² / 2 softness.

Its dual has six unknowns y, however many contacts there are: fᵢ = project(f₀ᵢ + limitᵢ Gᵢᵀ y). Newton's method finds
them, usually in one or two steps from the last tick's.
"""

import math

import numpy as np

from sim.rig.cholesky import cholesky_solve
from sim.rig.vectors import ZERO, Vec, add, along, cross, dot, scale, store, vec
from sim.runtime.compiled import Record, inlined, kernel

PAD = np.dtype(
    [
        ("contact", "i8"),
        ("arm", "f8", 3),  # from the centre of mass
        ("inward", "f8", 3),
        ("limit", "f8"),  # newtons
        ("force", "f8", 3),
    ]
)
Six = tuple[float, ...]  # three for force, then three for moment
PAD_RADIUS_M = 0.009  # the lever of a flattened pad
SQUEEZE = 0.12  # the share of its limit with which a pad presses when there is no load
MOST_STEPS, MOST_HALVINGS = 10, 14
TOLERANCE = 0.02  # of y


@kernel
def share_load(pads: np.ndarray, friction: float, wanted: Six, softness: Six, dual: np.ndarray) -> tuple[Vec, Vec]:
    """Set each pad's force, and return their total force and moment. `dual` is the first guess at y, and the result."""
    work = np.empty((9, 6))
    hessian, residual, step, start = work[:6], work[6], work[7], work[8]
    value = _evaluate(pads, friction, wanted, softness, dual, residual, hessian)
    for _ in range(MOST_STEPS):
        error = 0.0
        for axis in range(6):
            error = max(error, abs(residual[axis]) / softness[axis])
        if error < TOLERANCE:
            break
        cholesky_solve(6, hessian, residual, step)
        before, length = value, 1.0
        for axis in range(6):
            start[axis] = dual[axis]
        for _ in range(MOST_HALVINGS):
            for axis in range(6):
                dual[axis] = start[axis] + length * step[axis]
            value = _evaluate(pads, friction, wanted, softness, dual, residual, hessian)
            if value >= before:
                break
            length /= 3
    for axis in range(6):
        step[axis] = wanted[axis] - softness[axis] * dual[axis] - residual[axis]
    return (step[0], step[1], step[2]), (step[3], step[4], step[5])


@inlined
def _evaluate(
    pads: np.ndarray,
    friction: float,
    wanted: Six,
    softness: Six,
    dual: np.ndarray,
    residual: np.ndarray,
    hessian: np.ndarray,
) -> float:
    """The dual function, which is to be maximised, with its gradient and the lower half of its negated Hessian."""
    value = 0.0
    for row in range(6):
        value += (wanted[row] - softness[row] * dual[row] / 2) * dual[row]
        residual[row] = wanted[row] - softness[row] * dual[row]
        for column in range(6):
            hessian[row, column] = softness[row] * (row == column)
    for pad in pads:
        value -= _add_pad(pad, friction, vec(dual), (dual[3], dual[4], dual[5]), residual, hessian)
    return value


@inlined
def _add_pad(
    pad: Record, friction: float, linear: Vec, angular: Vec, residual: np.ndarray, hessian: np.ndarray
) -> float:
    """Project one pad's force into its cone, in units of its limit."""
    arm, inward = vec(pad.arm), vec(pad.inward)
    pull, twist = add(linear, cross(angular, arm)), scale(angular, PAD_RADIUS_M)
    shear = along(pull, inward, -dot(pull, inward))
    asked, sideways = SQUEEZE + dot(pull, inward), math.sqrt(dot(shear, shear) + dot(twist, twist)) + 1e-12
    unbounded = asked if sideways <= friction * asked else (asked + friction * sideways) / (1 + friction**2)
    if unbounded <= 0:
        store(pad.force, ZERO)
        return -pad.limit * SQUEEZE**2 / 2
    normal = min(unbounded, 1.0)
    kept = min(1.0, friction * normal / sideways)
    force = scale(along(scale(shear, kept), inward, normal), pad.limit)
    moment = along(cross(arm, force), twist, pad.limit * kept * PAD_RADIUS_M)
    store(pad.force, force)
    for axis, amount in enumerate(force + moment):
        residual[axis] -= amount

    # The projection's derivative: `kept` in every sideways direction, but for the normal's and the friction's own.
    pressing = inward + cross(arm, inward)
    stiffness = pad.limit * kept
    for way in ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)):
        _add_square(hessian, way + cross(arm, way), stiffness)
    for axis in range(3, 6):
        hessian[axis, axis] += stiffness * PAD_RADIUS_M**2
    if kept < 1 or unbounded > 1:
        _add_square(hessian, pressing, -stiffness)
    if kept < 1:
        slide = scale(shear, 1 / sideways)
        spin = along(cross(arm, slide), twist, PAD_RADIUS_M / sideways)
        _add_square(hessian, slide + spin, -stiffness)
        if unbounded < 1:
            edge = along(inward, slide, friction) + along(cross(arm, inward), spin, friction)
            _add_square(hessian, edge, pad.limit / (1 + friction**2))
    work = normal * (asked - SQUEEZE) + kept * sideways**2
    return pad.limit * (work - ((normal - SQUEEZE) ** 2 + (kept * sideways) ** 2) / 2)


@inlined
def _add_square(matrix: np.ndarray, vector: Six, weight: float) -> None:
    for row in range(6):
        for column in range(row + 1):
            matrix[row, column] += weight * vector[row] * vector[column]
