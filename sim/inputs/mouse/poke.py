"""Pressing with the tip of the index finger: on a button, into clay, or to push something away."""

import math

import numpy as np

from sim.frame import TICK_HZ
from sim.hand import INDEX_TIP
from sim.inputs.mouse.arm import LOOK_TICKS, NATURAL, SQUEEZE_M, Arm, Motion, swing
from sim.inputs.mouse.obstacles import UP, Hit
from sim.rig.poses import pose, transform, untransform
from sim.rig.rotations import multiply, rotate, unrotate
from sim.rig.vectors import vec

POINTING = np.array([0.6, -0.4, 1.8, 1.8, 1.8])  # each digit's closure
INDEX_ROOT = 5  # among the hand's joints
STANDOFF_M, START_M = 0.05, 0.012  # from the surface to the fingertip
PUSHING_M_S, DENTING_M_S = 0.12, 0.04
DEEPEST_M, DEEPEST_IN_CLAY_M = 0.012, 0.06
CLICK_S = 0.3  # for which a click presses
STEEPER = 0.6  # the finger comes from above its push, which keeps the hand off the table


def poke(arm: Arm, hit: Hit) -> Motion:
    """Press along the surface's normal while the button is down. The finger follows a body that gives way."""
    assert hit.body is not None
    body, is_soft = hit.body, bool(arm.frame.objects[hit.body].item.softness)
    joints = arm.points(POINTING, NATURAL)
    turn = multiply(swing(joints[INDEX_TIP] - joints[INDEX_ROOT], -hit.normal - STEEPER * UP), NATURAL)
    to_tip = arm.points(POINTING, turn)[INDEX_TIP]
    placed = pose(arm.frame.poses[body])
    spot, outward = untransform(placed, vec(hit.point)), unrotate(placed[1], vec(hit.normal))

    def at_depth(depth: float) -> np.ndarray:
        placed = pose(arm.frame.poses[body])
        return np.subtract(transform(placed, spot), np.multiply(depth, rotate(placed[1], outward))) - to_tip

    yield from arm.travel(at_depth(-STANDOFF_M), turn, POINTING)
    for _ in range(TICK_HZ // 3):
        arm.relax(POINTING)
        arm.move(at_depth(-START_M), turn)
        yield
    speed, deepest = (DENTING_M_S, DEEPEST_IN_CLAY_M) if is_soft else (PUSHING_M_S, DEEPEST_M)
    depth, pressed_for, ticks, is_sliding = -START_M, 0.0, 0, False
    while not arm.is_pressed_anew and (arm.steering.down_for or pressed_for < CLICK_S):
        if is_soft and ticks % LOOK_TICKS == 0 and (now := arm.obstacles().hit(arm.steering.ray)).body == body:
            before, spot = spot, untransform(pose(arm.frame.poses[body]), vec(now.point))
            is_sliding = pressed_for > CLICK_S and math.dist(before, spot) > 0.001
        if not (is_sliding or len(arm.contacts(SQUEEZE_M))):
            depth = min(depth + speed / TICK_HZ, deepest)
        pressed_for += bool(pressed_for or depth == deepest or len(arm.contacts(0.0))) / TICK_HZ
        arm.move(at_depth(depth), turn)
        ticks += 1
        yield
    back = at_depth(-STANDOFF_M)
    while not arm.move(back, turn, within=0.01):
        yield
