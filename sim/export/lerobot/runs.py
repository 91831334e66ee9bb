"""Finding the parts of recordings that become LeRobot's episodes."""

import itertools
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from sim.errors import errors_about
from sim.export.collection import LEFT_OUT, Collection, Entry
from sim.frame import (
    AddObject,
    DeleteObject,
    Frame,
    HeadSample,
    LabelEpisode,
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
from sim.record.robots import recorded_robot
from sim.robot.model import Robot
from sim.tasks.judge import Judge
from sim.tasks.task import Task, filled_in

# Commands after which an object or a hand is suddenly somewhere else.
_JUMPS = (Reset, Recentre, AddObject, MoveObject, DeleteObject, UseScene, UseRobot)
MEASURED_EVERY = 5  # frames; a tracker's idea of the hand's size changes slowly


@dataclass
class Run:
    """Frames of one episode, `FPS` a second, in which the same hands are seen throughout and nothing jumps."""

    entry: Entry
    episode: Episode
    sides: tuple[Side, ...]  # none for a robot
    first: Frame
    object_names: tuple[str, ...]  # distinct within the export
    head: HeadSample | None  # the newest at the start
    frames: int = 0
    frames_before_success: int = 0
    ends_holding: bool = False
    touches: Counter[int] = field(default_factory=Counter)  # of each body
    shapes: list[list[HandShape]] = field(default_factory=list)

    @property
    def robot(self) -> Robot | None:
        return recorded_robot(self.first.robot.file) if self.first.robot else None

    @property
    def is_faithful(self) -> bool:
        """False for a robot that was not found to do what the person did."""
        return self.episode.number not in self.entry.unverified

    @property
    def successes(self) -> np.ndarray:
        """For each action, whether the task is done after it."""
        return np.arange(1, self.frames) >= (self.frames_before_success if self.episode.success else self.frames)

    @property
    def step(self) -> int:
        """Ticks from one of its frames to the next."""
        return self.entry.recording.header.tick_hz // FPS

    def ticks(self) -> Iterator[Frame]:
        """The recording's frame at every tick, from its first frame to its last."""
        recording, last = self.entry.recording, self.first.tick + (self.frames - 1) * self.step
        return itertools.takewhile(
            lambda own: own.tick <= last, recording.frames(self.first.time - recording.start_time)
        )

    def judge(self, task: Task, thing: str) -> None:
        """Replace the recorded verdict by this task's. `thing` is for a task that takes any object."""
        judge = Judge(task, thing)
        with errors_about(f"{self.entry.name} does not fit the task"):
            verdict = next(filter(None, map(judge.take, self.ticks())), None) or judge.out_of_time()
        words = self.episode.task or filled_in(
            task.instructions, thing, self.robot.side if self.robot else self.sides[-1]
        )
        self.episode = self.episode._replace(task=words, success=verdict.outcome == "success")
        self.frames_before_success = round(verdict.seconds * FPS)

    def add(self, frame: Frame, has_succeeded: bool) -> None:
        if self.frames % MEASURED_EVERY == 0:
            self.shapes.append([shape_of(side, frame.hands[side].joints) for side in self.sides])
        owners = [SIDES.index(side) for side in self.sides or SIDES]
        self.touches.update(body for body, owner in frame.near[["body", "owner"]].tolist() if owner in owners)
        self.ends_holding = bool(frame.holds)
        self.frames, self.frames_before_success = self.frames + 1, self.frames_before_success + (not has_succeeded)


def find_runs(collection: Collection, entry: Entry) -> list[Run]:
    return [run for run in _runs(collection, entry) if run.frames > 1]


def _runs(collection: Collection, entry: Entry) -> Iterator[Run]:
    """A lost hand or a jump ends a run, since the state after it is no action."""
    groups: list[tuple[Side, ...]] = [SIDES] if collection.choices.both_hands else [(side,) for side in SIDES]
    header, runs = entry.recording.header, dict[tuple[Side, ...], Run]()
    episodes, step = {episode.number: episode for episode in entry.episodes}, header.tick_hz // FPS
    head, succeeded = None, LEFT_OUT
    for block, numbers in collection.blocks(entry):
        lost, names = is_lost(block.inferred), tuple(body.item.name for body in block.objects)
        for row, (frame, number) in enumerate(zip(entry.recording.frames_in(block), numbers.tolist(), strict=True)):
            head = next((sample for sample in reversed(frame.samples) if type(sample) is HeadSample), head)
            if any(type(command) is LabelEpisode and command.success for command in frame.commands):
                succeeded = number
            if any(type(command) in _JUMPS for command in frame.commands):
                yield from runs.values()
                runs.clear()
            if (tick := frame.tick - header.first_tick) % step or number == LEFT_OUT:
                continue
            seen = {side for side in frame.hands if not lost[row, SIDES.index(side)]}
            for sides in [()] * bool(frame.robot) if frame.state.robot else filter(seen.issuperset, groups):
                run = runs.get(sides)
                if run and (run.episode.number != number or run.first.tick + run.frames * step != frame.tick):
                    yield runs.pop(sides)
                if sides not in runs:
                    first = frame._replace(objects=collection.recorded_objects, samples=(), near=frame.near[:0].copy())
                    runs[sides] = Run(entry, episodes[number], sides, first, names, head)
                runs[sides].add(frame, succeeded == number or tick + step >= episodes[number].stop)
    yield from runs.values()
