"""The state, the action and the forces of the hand that a policy drives. An action is where the hand goes next."""

import hashlib
import itertools
from collections.abc import Sequence
from typing import Protocol

import numpy as np

from sim.frame import Command, Frame, HandSample, RobotFile, RobotSample, Sample, UseRobot
from sim.hand.kinematics import angles_of, flat_digit, place_bone
from sim.hand.limits import LIMITS
from sim.hand.openxr import PART_NAMES
from sim.hand.shape import REGIONS, SIDES, HandShape, Side, region_of, thumbward
from sim.learning.start import HandSize
from sim.rig.poses import compose, invert, pose, store_pose
from sim.rig.vectors import vec
from sim.robot.model import Robot
from sim.runtime.compiled import kernel
from sim.world.scene import Table

POSE_NAMES = ("x", "y", "z", "qx", "qy", "qz", "qw")
BASE_NAMES = tuple(f"base.{name}" for name in POSE_NAMES)
REACH_M = 1.0  # how far past the table's edges, and twice how far above it, an action may put the wrist
PALM_M = 0.09  # from a person's wrist to the roots of the fingers
_ANGLE_NAMES = [f"{part}.{angle}" for part in PART_NAMES[1:] for angle in ("flexion", "spread", "twist")]
_HAND_NAMES = [*(f"wrist.{name}" for name in POSE_NAMES), *_ANGLE_NAMES]
_HAND_WIDTH = len(_HAND_NAMES)


class Embodiment(Protocol):
    """One or two of a person's hands, or a robot's."""

    state_names: list[str]
    action_names: list[str]
    force_names: list[str]
    quaternions: np.ndarray  # where each begins, in a state and in an action
    commands: Sequence[Command]  # that a session needs first

    def state(self, frame: Frame) -> np.ndarray: ...

    def action(self, frame: Frame) -> np.ndarray:
        """The action that led to this frame."""

    def forces(self, frame: Frame) -> np.ndarray:
        """Newtons that each finger exerts, along the world's axes."""

    def samples(self, times: Sequence[float], path: np.ndarray) -> Sequence[Sequence[Sample]]:
        """Each tick's samples, given its time and its action."""

    def bounds(self, table: Table) -> np.ndarray:
        """The lowest and the highest action."""

    def at_rest(self, table: Table) -> np.ndarray:
        """The action that holds it open above the near edge of the table."""


class HumanEmbodiment(Embodiment):
    """The tracked hand is exactly where it is told to be, so the action is the next state."""

    def __init__(self, sizes: Sequence[HandSize]) -> None:
        self._sizes = np.reshape([(own.roots, own.lengths) for own in sizes], (-1, 2, 5, 3)).astype(float)
        self._mirrors = np.array([thumbward(own.side) for own in sizes])
        self.sides = [own.side for own in sizes]
        prefixes = [f"{side}." for side in self.sides] if len(sizes) > 1 else [""]
        self.state_names = self.action_names = [prefix + name for prefix in prefixes for name in _HAND_NAMES]
        self.force_names = [f"{prefix}{region}.{axis}" for prefix in prefixes for region in REGIONS for axis in "xyz"]
        self.quaternions, self.commands = 3 + _HAND_WIDTH * np.arange(len(sizes)), ()
        self._owners = np.array([SIDES.index(side) for side in self.sides])

    def state(self, frame: Frame) -> np.ndarray:
        hands = [frame.hands[side] for side in self.sides]
        return np.concatenate(
            [own for hand in hands for own in (hand.joints[0], angles_of(hand.side, hand.joints).ravel())]
        )

    def action(self, frame: Frame) -> np.ndarray:
        return self.state(frame)

    def forces(self, frame: Frame) -> np.ndarray:
        _sum_forces(frame.near, self._owners, forces := np.zeros((len(self.sides), len(REGIONS), 3)))
        return forces.ravel()

    def samples(self, times: Sequence[float], path: np.ndarray) -> Sequence[Sequence[Sample]]:
        _pose_hands(self._sizes, self._mirrors, path, joints := np.empty((len(self.sides), len(path), 21, 7)))
        hands = (map(HandSample, times, itertools.repeat(side), joints[n]) for n, side in enumerate(self.sides))
        return list(zip(*hands, strict=True))

    def bounds(self, table: Table) -> np.ndarray:
        return np.tile(np.c_[_pose_bounds(table), LIMITS.reshape(-1, 2).T], len(self.sides))

    def at_rest(self, table: Table) -> np.ndarray:
        return np.concatenate([np.r_[_resting_wrist(table, side), np.zeros(len(_ANGLE_NAMES))] for side in self.sides])


class RobotEmbodiment(Embodiment):
    """The state has every joint as it is. The action has the targets of the joints that have motors."""

    def __init__(self, robot: Robot) -> None:
        self.robot = robot
        self.state_names = [*BASE_NAMES, *robot.joint_names]
        self.action_names = [*BASE_NAMES, *(robot.joint_names[joint] for joint in robot.driven)]
        self.force_names = [f"{finger.name}.{axis}" for finger in robot.fingers for axis in "xyz"]
        self.quaternions, self.commands = np.array([3]), [UseRobot(RobotFile(str(robot.path)))]

    def state(self, frame: Frame) -> np.ndarray:
        assert frame.robot
        return np.concatenate([frame.robot.base, frame.robot.angles])

    def action(self, frame: Frame) -> np.ndarray:
        assert frame.robot
        return np.concatenate([frame.robot.target_base, frame.robot.targets[self.robot.driven]])

    def forces(self, frame: Frame) -> np.ndarray:
        assert frame.robot
        return frame.robot.forces.ravel()

    def samples(self, times: Sequence[float], path: np.ndarray) -> Sequence[Sequence[Sample]]:
        targets = np.zeros((len(path), len(self.robot.joint_names)))
        targets[:, self.robot.driven] = path[:, 7:]
        return [[sample] for sample in map(RobotSample, times, path[:, :7].copy(), targets)]

    def bounds(self, table: Table) -> np.ndarray:
        return np.c_[_pose_bounds(table), np.array([self.robot.lower, self.robot.upper])[:, self.robot.driven]]

    def at_rest(self, table: Table) -> np.ndarray:
        palm = _resting_wrist(table, self.robot.side) + np.r_[0, PALM_M, np.zeros(5)]
        base = compose(pose(palm), invert(pose(self.robot.palm_to_base)))
        return np.concatenate([*base, self.robot.neutral[self.robot.driven]])


def embodiment_of(robot: Robot | None, sizes: Sequence[HandSize]) -> Embodiment:
    return RobotEmbodiment(robot) if robot else HumanEmbodiment(sizes)


def size_of(shape: HandShape) -> HandSize:
    return HandSize(shape.side, tuple(shape.roots.ravel().tolist()), tuple(shape.lengths.ravel().tolist()))


def fingerprint(robot: Robot | None) -> str:
    """The same for two robots if their states and actions mean the same. It is empty for people's hands."""
    described = robot and (robot.side, robot.joint_names, robot.driven.tolist())
    return hashlib.sha256(repr(described).encode()).hexdigest()[:16] if robot else ""


def _pose_bounds(table: Table) -> np.ndarray:
    x, y = np.divide(table.size, 2) + REACH_M
    return np.array([[-x, -y, -table.height, -1, -1, -1, -1], [x, y, 2 * REACH_M, 1, 1, 1, 1]])


def _resting_wrist(table: Table, side: Side) -> np.ndarray:
    """Palm down, and pointing across the table."""
    return np.array([0.18 * thumbward(side), -table.size[1] / 2 - 0.1, 0.2, 0, 0, 0.5**0.5, 0.5**0.5])


@kernel
def _pose_hands(sizes: np.ndarray, mirrors: np.ndarray, path: np.ndarray, joints: np.ndarray) -> None:
    """Fill `joints`, which is (hands, ticks, 21, 7), from each tick's action."""
    for hand, mirror in enumerate(mirrors):
        for tick, action in enumerate(path):
            own = action[hand * _HAND_WIDTH :]
            store_pose(joints[hand, tick, 0], pose(own))
            for digit in range(5):
                frame = flat_digit(pose(own), vec(sizes[hand, 0, digit]), digit, mirror)
                for bone in range(3):
                    angles, length = vec(own[7 + 9 * digit + 3 * bone :]), sizes[hand, 1, digit, bone]
                    frame = place_bone(joints[hand, tick], digit, bone, frame, angles, length, mirror)


@kernel
def _sum_forces(near: np.ndarray, owners: np.ndarray, forces: np.ndarray) -> None:
    for contact in near:
        for hand, owner in enumerate(owners):
            for axis in range(3 if contact.owner == owner else 0):
                forces[hand, region_of(contact.part), axis] += contact.force[axis]
