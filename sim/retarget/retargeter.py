"""From a file to a robot's motion that has been checked in a session."""

import dataclasses
import functools
import itertools
import threading
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sim.errors import InputError
from sim.files.kinds import is_mcap
from sim.frame import TICK_HZ, Frame
from sim.participant import Participant
from sim.retarget.clearance import Solver
from sim.retarget.clip_paths import with_path_from_fingers
from sim.retarget.take_plan import TakePlan
from sim.retarget.takes import FPS, Take, TakeCollector, padded
from sim.robot.model import Robot, load_robot
from sim.robot.motion import RobotMotion, is_motion
from sim.session.replay_clip import play_motion, replay

MOST_MENDINGS = 6  # after each, the whole motion is played again
_ONE_AT_A_TIME = threading.Lock()  # a Dask worker's threads would share the solver and the trials' physics


def retarget(path: str | Path, robot: Robot | str | Path) -> RobotMotion:
    """Motion with which the robot carries what the hand of its side carried in a clip or a recording.

    The same files always give the same motion.
    """
    with _ONE_AT_A_TIME:
        return _retarget(Path(path), robot if isinstance(robot, Robot) else load_robot(robot))


def _retarget(path: Path, robot: Robot) -> RobotMotion:
    plans = [TakePlan(_solver(robot), take) for take in _read_takes(path, robot)]
    for attempt in itertools.count():
        firsts = np.cumsum([0, *(len(plan.timed.states) for plan in plans)]).tolist()
        play_motion(motion := _joined(path, robot, plans), [seen := _Poses()])
        changes = [
            plan.played(seen.between(first, stop, len(plan.take.items)), attempt < MOST_MENDINGS)
            for plan, (first, stop) in zip(plans, itertools.pairwise(firsts), strict=True)
        ]
        if not any(changes):
            break
    return _labelled(motion, plans, firsts[:-1])


@functools.lru_cache(maxsize=4)
def _solver(robot: Robot) -> Solver:
    return Solver(robot)


def _read_takes(path: Path, robot: Robot) -> list[Take]:
    collector = TakeCollector(robot.side)
    if is_motion(path):
        raise InputError(f"{path}: it is a robot's motion already; give the clip or recording that it was made from")
    if is_recording := is_mcap(path):
        from sim.record.reader import Recording

        for frame in Recording(path).frames():
            collector.take(frame)
    else:
        replay(path, sinks=[collector])
    if takes := collector.finish():
        return takes if is_recording else [with_path_from_fingers(take) for take in takes]
    if not collector.sides_seen:
        raise InputError(f"{path}: no person's hand is seen in it; give a clip or a recording of a person")
    raise InputError(f"{path}: it has no {robot.side} hand, which {robot.name} is; give a robot of the other side")


def _joined(source: Path, robot: Robot, plans: Sequence[TakePlan]) -> RobotMotion:
    states = np.concatenate([plan.timed.states for plan in plans])
    source_time = np.concatenate([plan.timed.source_time for plan in plans])
    no_carries = np.zeros((0, 2), int), np.zeros(0, bool)
    return RobotMotion(
        FPS, states[:, :7], robot.joint_names, states[:, 7:], robot.path, source, source_time, *no_carries
    )


def _labelled(motion: RobotMotion, plans: Sequence[TakePlan], firsts: Sequence[int]) -> RobotMotion:
    """What the person moved with no carry of this hand counts as a carry that failed."""
    rows = []
    for plan, first in zip(plans, firsts, strict=True):
        for marks, worked in zip(plan.timed.marks, plan.verdict.carried, strict=True):
            rows.append((first + marks.closes, first + marks.arrives, worked))
        rows += [(first + start, first + stop, False) for start, stop in plan.verdict.missed]
    table = np.array(sorted(rows), int).reshape(-1, 3)
    return dataclasses.replace(motion, carries=table[:, :2], carry_verified=table[:, 2].astype(bool))


class _Poses(Participant):
    """A sink that keeps the objects' poses at each of a motion's frames."""

    def __init__(self) -> None:
        self._poses = list[np.ndarray]()

    def take(self, frame: Frame) -> None:
        if frame.tick % (TICK_HZ // FPS) == 0:
            self._poses.append(frame.poses)

    def between(self, first: int, stop: int, objects: int) -> np.ndarray:
        return np.array([padded(poses, objects) for poses in self._poses[first:stop]])
