"""Where a frame's robot hand is, in the terms of a person's hand."""

import functools
import math

import numpy as np

from sim.frame import RobotState
from sim.hand.kinematics import AT_ORIGIN
from sim.record.robots import recorded_robot
from sim.rig.axes import turned_axes
from sim.rig.poses import Pose, compose, invert, pose, transform
from sim.robot.model import Robot

UNDER_PALM_M = 0.015


def wrist_pose(state: RobotState) -> np.ndarray:
    """Seven numbers, with the axes of a person's wrist."""
    robot = recorded_robot(state.file)
    return np.concatenate(compose(pose(state.links[robot.palm_link].tolist()), _wrist_to_palm_link(robot)))


def outline(state: RobotState) -> np.ndarray:
    """The origins of its links, and its fingertips."""
    return np.r_[state.links[:, :3], _tips(recorded_robot(state.file), state.links)]


def _tips(robot: Robot, links: np.ndarray) -> list[tuple[float, ...]]:
    return [transform(pose(links[own.tip_link].tolist()), tuple(own.tip)) for own in robot.fingers]


@functools.lru_cache(maxsize=4)
def _wrist_to_palm_link(robot: Robot) -> Pose:
    """As in a person's hand, it is a finger's length behind the knuckles, and just under the surface of the palm."""
    links, knuckles = robot.link_poses(AT_ORIGIN, robot.neutral), pose(robot.palm_to_base.tolist())
    reach = max(math.dist(tip, knuckles[0]) for tip in _tips(robot, links)[1:])
    lowest = 0.0
    for link in np.flatnonzero(robot.finger_of_link < 0):
        shift, turn = compose(invert(knuckles), pose(links[link].tolist()))
        for piece in robot.links[link].seen:
            x, _, z = (piece.vertices @ turned_axes(turn) + shift).T
            lowest = min(lowest, z[x > -reach].min(initial=0.0))
    wrist_to_base = transform(knuckles, (-reach, 0.0, min(lowest + UNDER_PALM_M, 0.0))), knuckles[1]
    return compose(invert(pose(links[robot.palm_link].tolist())), wrist_to_base)
