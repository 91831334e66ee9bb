"""The stage that tells a robot hand where to go. It is idle until a `UseRobot` comes."""

import math
from typing import TYPE_CHECKING

import numpy as np

from sim.errors import InputError
from sim.frame import Command, Recentre, Reset, RobotSample, UseRobot
from sim.grasp.friction import Grips
from sim.hand.parts import is_finger, is_thumb
from sim.participant import handles
from sim.rig.vectors import clamp
from sim.session.stages.grasping import report_holds
from sim.session.stages.stage import Memory, Tick, TickStage
from sim.world.contacts import NO_CONTACTS
from sim.world.motor_hand import LEFT_BEHIND_M
from sim.world.snapshot import copy_fields, restore_state, snapshot_state

if TYPE_CHECKING:
    from sim.robot.hand import RobotHand

SAMPLES_RULE_S = 1.0  # it follows no hand for this long after a `RobotSample`
SQUEEZING_S = 0.1
STUCK_S = 0.3  # left behind for this long with nothing in it, as under the table, it is put where the hand is


class RobotStage(TickStage):
    """While the hand of its side is not seen, the robot stays where it was, holding what it held."""

    _since_sample: float  # seconds
    _squeeze: float  # from 0 to 1. Nothing stops a real finger at a surface, so people do not know how far to press

    def run(self, tick: Tick) -> None:
        if not (hand := tick.robot):
            return
        world, side = tick.world, hand.robot.side
        samples = [sample for sample in tick.samples if type(sample) is RobotSample]
        self._since_sample = 0.0 if samples else self._since_sample + world.dt
        if samples:
            hand.aim(*_checked(samples[-1], len(hand.robot.joint_names)))
        elif side in tick.hands and self._since_sample > SAMPLES_RULE_S:
            self._follow(hand, tick.hands[side].joints[:, :3], tick)
        else:
            self._follower.forget()
            self._behind_for = STUCK_S  # a hand that comes back far away is not chased across the table
        world.near = hand.contacts
        if world.limbs:
            world.limbs.near = NO_CONTACTS
        report_holds(tick, self._grips.holds({side: hand.base}, {side: hand.contacts}, world))

    def _follow(self, hand: "RobotHand", keypoints: np.ndarray, tick: Tick) -> None:
        towards = 1 if _is_pinching(hand.contacts) else -1
        self._squeeze = clamp(self._squeeze + towards * tick.world.dt / SQUEEZING_S, 0.0, 1.0)
        base, targets = self._follower.follow(keypoints, self._squeeze)
        if not (np.isfinite(base).all() and np.isfinite(targets).all()):  # as when all keypoints are in one place
            return self._follower.forget()
        is_behind = not tick.holds and math.dist(base[:3], hand.base[:3]) > LEFT_BEHIND_M
        afresh = is_behind and self._behind_for >= STUCK_S
        self._behind_for = self._behind_for + tick.world.dt if is_behind and not afresh else 0.0
        hand.aim(base, targets, afresh)

    def snapshot(self, tick: Tick) -> Memory:
        if not tick.robot:
            return {}
        own = {"follower": self._follower.state.copy(), "since_sample": self._since_sample, "squeeze": self._squeeze}
        return {"robot": snapshot_state(tick.robot) | snapshot_state(self._grips) | own}

    def restore(self, memory: Memory, tick: Tick) -> None:
        self._renew(None, tick)
        if tick.robot and (saved := memory.get("robot")):
            restore_state(tick.robot, saved)
            restore_state(self._grips, saved)
            copy_fields(saved["follower"], self._follower.state)
            self._since_sample, self._squeeze = saved["since_sample"], saved["squeeze"]

    @handles(UseRobot)
    def _use_robot(self, command: UseRobot, tick: Tick) -> None:
        from sim.robot.model import load_robot

        if command.robot:
            load_robot(command.robot.urdf)  # a file that cannot be used must change nothing
        tick.set_state(robot=command.robot)
        self._renew(command, tick)

    @handles(Reset, Recentre)
    def _renew(self, _: Command | None, tick: Tick) -> None:
        tick.robot = None
        if tick.state.robot:
            from sim.robot.follower import Follower  # these are slow to import
            from sim.robot.hand import RobotHand

            tick.robot = RobotHand(tick.state.robot, tick.world)
            tick.world.embody(tick.robot)
            self._follower, self._grips = Follower(tick.robot.robot), Grips()
            self._since_sample, self._behind_for, self._squeeze = math.inf, 0.0, 0.0


def _is_pinching(contacts: np.ndarray) -> bool:
    """Whether the thumb and a finger touch the same object."""
    touches = contacts[["body", "part"]].tolist()
    return bool(
        {body for body, part in touches if is_thumb(part)} & {body for body, part in touches if is_finger(part)}
    )


def _checked(sample: RobotSample, joints: int) -> tuple[np.ndarray, np.ndarray]:
    base, targets = np.asarray(sample.base, float), np.asarray(sample.targets, float)
    if (base.shape, targets.shape) != ((7,), (joints,)):
        raise InputError(
            f"a RobotSample has shapes {base.shape} and {targets.shape}; give 7 numbers and {joints} targets"
        )
    if not ((abs(base) < 1e6).all() and np.isfinite(targets).all() and abs(base[3:]).max() > 1e-6):
        raise InputError("a RobotSample is not a pose; give finite numbers, and a quaternion that is not zero")
    return base, targets
