"""Live retargeting: a robot's fingertips follow a person's, one frame at a time."""

import numpy as np

from sim.hand import MIDDLE_KNUCKLE
from sim.hand.keypoints import palm_to_world
from sim.hand.shape import DIGITS, thumbward
from sim.rig.poses import compose, invert, pose, store_pose
from sim.rig.vectors import along, lerp, store, sub, unit, vec
from sim.robot.inverse_kinematics import GOAL, normal_equations, reach
from sim.robot.kinematics import with_mimics
from sim.robot.model import Robot
from sim.robot.spheres import sphere_pairs
from sim.runtime.compiled import kernel

FIRST_STEPS, STEPS = 40, 4
# Beside a weight of 1 for each fingertip, these only choose among the many ways of reaching the same tips.
PALM_SHIFT_WEIGHT, PALM_TURN_WEIGHT, POSTURE_WEIGHT = 0.02, 6e-4, 2e-5
SQUEEZE_M = 0.008
RELAXED = 0.5  # the share of the way from the open hand to the middle of each joint's range


class Follower:
    """The base follows the person's palm, and gives way as far as the fingertips need.

    `state` is all that it remembers: the base's pose and the joints' values, or NaN before the first frame.
    """

    def __init__(self, robot: Robot) -> None:
        joints = len(robot.joint_names)
        self.robot, self.state = robot, np.full(7 + joints, np.nan)
        self.relaxed = robot.neutral + RELAXED * (
            with_mimics(robot.tree, (robot.lower + robot.upper) / 2) - robot.neutral
        )
        self._rest = np.concatenate([np.zeros(7), self.relaxed])
        self._stiffness = np.repeat([PALM_SHIFT_WEIGHT, PALM_TURN_WEIGHT, POSTURE_WEIGHT], [3, 3, joints])
        self._goals = np.array([(own.tip_link, own.tip, (0, 0, 0), 1.0) for own in robot.fingers], GOAL)
        self._tips = np.array([4 + 4 * DIGITS.index(own.name) for own in robot.fingers])
        self._model = robot.tree, np.array([robot.lower, robot.upper]), sphere_pairs(robot)
        self._system, self._poses = normal_equations(joints), np.empty((len(robot.links), 7))

    def follow(self, keypoints: np.ndarray, squeeze: float = 0.0) -> tuple[np.ndarray, np.ndarray]:
        """The base's pose and every joint's target, for a hand's (21, 3) keypoints, which must be finite.

        With a `squeeze` of 1, the thumb and the fingers each aim `SQUEEZE_M` farther in than the person's.
        """
        robot, state, steps = self.robot, self.state, STEPS
        keypoints = np.ascontiguousarray(keypoints, float)
        _aim(
            keypoints,
            thumbward(robot.side),
            robot.palm_to_base,
            self._tips,
            squeeze * SQUEEZE_M,
            self._goals,
            self._rest,
        )
        if np.isnan(state[0]):
            state[:], steps = self._rest, FIRST_STEPS
        reach(self._system, *self._model, self._goals, self._rest, self._stiffness, steps, state, self._poses)
        return state[:7].copy(), state[7:].copy()

    def forget(self) -> None:
        """The hand was lost, and may come back anywhere."""
        self.state[:] = np.nan


@kernel
def _aim(
    keypoints: np.ndarray,
    mirror: float,
    palm_to_base: np.ndarray,
    tips: np.ndarray,
    inwards: float,
    goals: np.ndarray,
    rest: np.ndarray,
) -> None:
    """Aim at the person's fingertips, from a base that would put the robot's knuckles at theirs."""
    knuckles_to_world = (vec(keypoints[MIDDLE_KNUCKLE]), palm_to_world(keypoints, mirror)[0][1])
    store_pose(rest, compose(knuckles_to_world, invert(pose(palm_to_base))))
    facing = lerp(vec(keypoints[tips[1]]), vec(keypoints[tips[min(2, len(tips) - 1)]]), 0.5)
    closing = unit(sub(facing, vec(keypoints[tips[0]])))
    for number in range(len(tips)):
        store(goals[number].target, along(vec(keypoints[tips[number]]), closing, -inwards if number else inwards))
