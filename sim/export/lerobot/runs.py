"""Finding the parts of recordings that become LeRobot's episodes."""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from sim.errors import errors_about
from sim.export.collection import LEFT_OUT, Collection, Entry, labels_success
from sim.frame import (
    AddObject,
    DeleteObject,
    Frame,
    HandSample,
    HeadSample,
    MoveObject,
    Recentre,
    Reset,
    UseRobot,
    UseScene,
)
from sim.hand.kinematics import shape_of
from sim.hand.shape import SIDES, HandShape, Side
from sim.learning.observations import FPS
from sim.record.layout import Episode
from sim.record.lost_hands import is_lost
from sim.record.reader import Recording
from sim.record.robots import recorded_robot
from sim.robot.model import Robot
from sim.tasks.judge import Judge, Verdict
from sim.tasks.task import Task, filled_in

# Commands after which an object or a hand is suddenly somewhere else.
_JUMPS = (Reset, Recentre, AddObject, MoveObject, DeleteObject, UseScene, UseRobot)
MEASURED_EVERY = 5  # frames; a tracker's idea of the hand's size changes slowly
LEVER_M = 0.03  # at which an object's turn counts as travel
LEAST_WORK = 0.2  # of the most in an episode; a hand that rests on an object may nudge it
PIECE_FRAMES = 90  # of a video, which one process draws


class Seen(NamedTuple):
    """Where the cameras' mounts were last tracked."""

    head: HeadSample | None
    hands: dict[Side, HandSample]


@dataclass(eq=False)
class Run:
    """Frames of one episode, `FPS` a second, in which the same hands are seen throughout and nothing jumps."""

    entry: Entry
    episode: Episode
    sides: tuple[Side, ...]  # none for a robot
    first: Frame
    object_names: tuple[str, ...]  # distinct within the export
    frames: int = 0
    frames_before_success: int = 0
    ends_holding: bool = False
    is_idle: bool = False  # another run of its episode does the work
    work: float = 0.0  # the farthest that an object has travelled while this hand touched it
    touches: Counter[int] = field(default_factory=Counter)  # of each body
    seen: list[Seen] = field(default_factory=list)  # at the start of each piece
    shapes: list[list[HandShape]] = field(default_factory=list)

    @property
    def robot(self) -> Robot | None:
        return recorded_robot(self.first.robot.file) if self.first.robot else None

    @property
    def is_faithful(self) -> bool:
        """False for a robot that was not found to do what the person did."""
        return self.episode.number not in self.entry.unverified

    @property
    def success(self) -> bool | None:
        """Its episode's. A success is None for an idle hand, and for the runs before and after the one that has it."""
        return None if self.episode.success and not self.is_decisive else self.episode.success

    @property
    def is_decisive(self) -> bool:
        return 0 < self.frames_before_success < self.frames and not self.is_idle

    @property
    def successes(self) -> np.ndarray:
        """For each action, whether the task is done after it."""
        return np.arange(1, self.frames) >= (self.frames_before_success if self.success else self.frames)

    @property
    def step(self) -> int:
        """Ticks from one of its frames to the next."""
        return self.entry.recording.header.tick_hz // FPS

    def ticks(self) -> Iterator[Frame]:
        """The recording's frame at every tick, from its first frame to its last."""
        return ticks_from(self.entry.recording, self.first.tick, self.frames)

    def judge(self, task: Task, thing: str) -> None:
        """Replace the recorded verdict by this task's. `thing` is for a task that takes any object."""
        verdict = self._verdict(Judge(task, thing))
        words = self.episode.task or filled_in(
            task.instructions, thing, self.robot.side if self.robot else self.sides[-1]
        )
        self.episode = self.episode._replace(task=words, success=verdict.outcome == "success")
        self.frames_before_success = round(verdict.seconds * FPS)

    def time_success(self, goal: Task) -> None:
        """A robot that copied an unjudged episode succeeds on reaching its goal, as it does in the environment."""
        is_untimed = self.episode.success and self.entry.done_at.get(self.episode.number, 0) is None
        if is_untimed and self.success and (verdict := self._verdict(Judge(goal))).outcome == "success":
            self.frames_before_success = round(verdict.seconds * FPS)

    def _verdict(self, judge: Judge) -> Verdict:
        with errors_about(f"{self.entry.recording.path} does not fit the task"):
            return next(filter(None, map(judge.take, self.ticks())), None) or judge.out_of_time()

    def add(self, frame: Frame, has_succeeded: bool, seen: Seen) -> None:
        if self.frames % PIECE_FRAMES == 0:
            self.seen.append(seen)
        if self.frames % MEASURED_EVERY == 0:
            self.shapes.append([shape_of(side, frame.hands[side].joints) for side in self.sides])
        owners = [SIDES.index(side) for side in self.sides or SIDES]
        self.touches.update(body for body, owner in frame.near[["body", "owner"]].tolist() if owner in owners)
        touched = [body for body, owner in frame.contacts[["body", "owner"]].tolist() if owner in owners]
        self.work = max(self.work, _travel(self.first.poses[touched], frame.poses[touched]) if touched else 0)
        self.ends_holding = bool(frame.holds)
        self.frames, self.frames_before_success = self.frames + 1, self.frames_before_success + (not has_succeeded)


def _travel(before: np.ndarray, after: np.ndarray) -> float:
    """The most metres between one of these poses and its later one."""
    turns = 2 * np.arccos(abs(np.sum(before[:, 3:] * after[:, 3:], axis=1)).clip(max=1))
    return float((np.linalg.norm(after[:, :3] - before[:, :3], axis=1) + LEVER_M * turns).max())


def ticks_from(recording: Recording, tick: int, frames: int) -> Iterator[Frame]:
    """The recording's frame at every tick, from this one until so many at `FPS` have come."""
    header = recording.header
    last = tick + (frames - 1) * (header.tick_hz // FPS)
    return itertools.takewhile(
        lambda own: own.tick <= last, recording.frames((tick - header.first_tick) / header.tick_hz)
    )


def find_runs(collection: Collection, entry: Entry) -> list[Run]:
    runs = [run for run in _runs(collection, entry) if run.frames > 1]
    episodes = defaultdict(list)
    for run in runs:
        episodes[run.episode.number].append(run)
    for own in episodes.values():
        _credit_success(own)
    return runs


def _credit_success(runs: list[Run]) -> None:
    """Of one episode's runs, those that move objects do the work. If none touches anything, all do.

    A hand that withdraws may be lost before the verdict. The last working run before the verdict then ends in success.
    """
    least = LEAST_WORK * max(run.work for run in runs)
    working = [run for run in runs if run.touches and run.work >= least] or runs
    for run in runs:
        run.is_idle = run not in working
    earlier = [run for run in working if run.frames_before_success]
    if earlier and not any(run.is_decisive for run in working):
        last = max(earlier, key=lambda run: run.first.tick + run.frames * run.step)
        last.frames_before_success = last.frames - 1


def _runs(collection: Collection, entry: Entry) -> Iterator[Run]:
    """A lost hand or a jump ends a run, since the state after it is no action."""
    groups: list[tuple[Side, ...]] = [SIDES] if collection.choices.both_hands else [(side,) for side in SIDES]
    header, runs = entry.recording.header, dict[tuple[Side, ...], Run]()
    episodes, step = {episode.number: episode for episode in entry.episodes}, header.tick_hz // FPS
    head, hands, succeeded = None, dict[Side, HandSample](), LEFT_OUT
    for block, numbers in collection.blocks(entry):
        lost, names = is_lost(block.inferred), tuple(body.item.name for body in block.objects)
        for row, (frame, number) in enumerate(zip(entry.recording.frames_in(block), numbers.tolist(), strict=True)):
            head = next((sample for sample in reversed(frame.samples) if type(sample) is HeadSample), head)
            hands = {**hands, **frame.hands}
            if labels_success(frame.commands):
                succeeded = number
            if any(type(command) in _JUMPS for command in frame.commands):
                yield from runs.values()
                runs.clear()
            if (tick := frame.tick - header.first_tick) % step or number == LEFT_OUT:
                continue
            is_done = succeeded == number or tick >= min(
                episodes[number].stop - step, entry.done_at.get(number) or math.inf
            )
            tracked = {side for side in frame.hands if not lost[row, SIDES.index(side)]}
            for sides in [()] * bool(frame.robot) if frame.state.robot else filter(tracked.issuperset, groups):
                run = runs.get(sides)
                if run and (run.episode.number != number or run.first.tick + run.frames * step != frame.tick):
                    yield runs.pop(sides)
                if sides not in runs:
                    first = frame._replace(objects=collection.recorded_objects, samples=(), near=frame.near[:0].copy())
                    runs[sides] = Run(entry, episodes[number], sides, first, names)
                runs[sides].add(frame, is_done, Seen(head, hands))
    yield from runs.values()
