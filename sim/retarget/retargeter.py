"""From a file to a robot's motion that has been checked in a session."""

import dataclasses
import functools
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sim.errors import InputError
from sim.files.kinds import is_mcap
from sim.frame import TICK_HZ, Frame
from sim.retarget.assembly import Timed, assemble, following_states
from sim.retarget.clearance import Solver
from sim.retarget.clip_paths import with_path_from_fingers
from sim.retarget.search import GraspSearch
from sim.retarget.takes import FPS, Carry, Take, TakeCollector
from sim.retarget.transforms import rigid
from sim.robot.model import Robot, load_robot
from sim.robot.motion import RobotMotion, is_motion
from sim.session.replay_clip import play_motion, replay

ATTEMPTS = 3  # of the whole motion in a session
ARRIVED_M, ARRIVED_TURN = 0.05, np.radians(30)


def retarget(path: str | Path, robot: Robot | str | Path) -> RobotMotion:
    """Motion with which the robot carries what the hand of its side carried in a clip or a recording.

    The same files always give the same motion.
    """
    path, robot = Path(path), robot if isinstance(robot, Robot) else load_robot(robot)
    solver, takes = _solver(robot), _read_takes(path, robot)
    carries = [carry for take in takes for carry in take.carries]
    searches = [GraspSearch(solver, take, carry) for take in takes for carry in take.carries]
    following = [following_states(solver, take) for take in takes]
    paths, best = [search.next_path() for search in searches], None
    for attempt in range(ATTEMPTS):
        remaining = iter(paths)
        timed = [
            assemble(solver, take, states, [next(remaining) for _ in take.carries])
            for take, states in zip(takes, following, strict=True)
        ]
        motion = _checked(path, robot, timed, carries)
        best = motion if best is None or motion.carry_verified.sum() > best.carry_verified.sum() else best
        failed = np.flatnonzero(~motion.carry_verified) if attempt + 1 < ATTEMPTS else ()
        others = {number: other for number in failed if (other := searches[number].next_path())}
        if not others:
            break
        paths = [others.get(number, own) for number, own in enumerate(paths)]
    assert best
    return best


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
    if not (takes := collector.finish()):
        raise InputError(f"{path}: it has no {robot.side} hand, which {robot.name} is; give a robot of the other side")
    return takes if is_recording else [with_path_from_fingers(take) for take in takes]


def _checked(source: Path, robot: Robot, timed: Sequence[Timed], carries: Sequence[Carry]) -> RobotMotion:
    """The takes as one motion, played to see whether each object goes where the person took it."""
    states, source_time = (np.concatenate([take[field] for take in timed]) for field in (0, 1))
    firsts = np.cumsum([0, *(len(take.states) for take in timed[:-1])])
    marks = np.concatenate([take.carries + first for take, first in zip(timed, firsts, strict=True)])
    unchecked = np.zeros(len(carries), bool)
    motion = RobotMotion(
        FPS, states[:, :7], robot.joint_names, states[:, 7:], robot.path, source, source_time, marks[:, :2], unchecked
    )
    if not carries:
        return motion
    play_motion(motion, [seen := _PosesAt(marks[:, 1:])])
    verified = [
        closes < arrives
        and _is_near(seen.poses[arrives][carry.body], carry.path[-1], ARRIVED_TURN)
        and (carry.rest is None or _is_near(seen.poses[leaves][carry.body], carry.rest, np.pi))
        for carry, (closes, arrives, leaves) in zip(carries, marks.tolist(), strict=True)
    ]
    return dataclasses.replace(motion, carry_verified=np.array(verified, bool))


def _is_near(pose: np.ndarray, wanted: np.ndarray, turn: float) -> bool:
    error = rigid(wanted).inv() * rigid(pose.astype(float))
    return bool(np.linalg.norm(error.translation) < ARRIVED_M and error.rotation.magnitude() <= turn)


class _PosesAt:
    """A sink that keeps the objects' poses at some of a motion's frames."""

    def __init__(self, frames: np.ndarray) -> None:
        self._ticks, self.poses = set((frames.ravel() * (TICK_HZ // FPS)).tolist()), dict[int, np.ndarray]()

    def take(self, frame: Frame) -> None:
        if frame.tick in self._ticks:
            self.poses[frame.tick // (TICK_HZ // FPS)] = frame.poses
