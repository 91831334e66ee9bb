"""The hand that is drawn at a controller, whose own frame has −Z along the handle and +Y out of its face."""

import math

import numpy as np

from sim.hand.kinematics import pose_hand
from sim.hand.parts import ALL_PARTS
from sim.hand.shape import SIDES, HandShape, Side, thumbward
from sim.rig.poses import Pose, compose, pose
from sim.rig.rotations import from_axes, rotate
from sim.rig.vectors import cross, sub

GUESSED = ALL_PARTS & ~1  # its `inferred` bits: every part but the palm
HANDLE_IN_CONTROLLER = (0.0, -0.01, 0.09)
HANDLE_IN_PALM = (0.08, 0.0, -0.04)
RAKE = math.radians(45)  # a handle lies diagonally across the palm
OPEN = np.radians([[[25, 10, 0], [10, 0, 0], [10, 0, 0]], *[[[10, 0, 0], [15, 0, 0], [10, 0, 0]]] * 4])
CLOSED = np.radians([[[40, 0, 0], [25, 0, 0], [30, 0, 0]], *[[[55, 0, 0], [65, 0, 0], [35, 0, 0]]] * 4])


def _palm_to_controller(side: Side) -> Pose:
    ahead, back = (0.0, -math.sin(RAKE), -math.cos(RAKE)), (thumbward(side), 0.0, 0.0)
    turn = from_axes(ahead, cross(back, ahead), back)
    return sub(HANDLE_IN_CONTROLLER, rotate(turn, HANDLE_IN_PALM)), turn


PALM_TO_CONTROLLER = {side: _palm_to_controller(side) for side in SIDES}
_SHAPES = {side: HandShape.typical(side) for side in SIDES}


def hand_at(side: Side, controller_to_world: np.ndarray, trigger: float) -> np.ndarray:
    """The joints of a hand that closes as far as the trigger is pulled."""
    position, turn = compose(pose(controller_to_world.tolist()), PALM_TO_CONTROLLER[side])
    return pose_hand(_SHAPES[side], OPEN + (CLOSED - OPEN) * trigger, np.array(position + turn))
