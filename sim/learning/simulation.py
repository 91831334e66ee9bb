"""One episode, driven by actions."""

import math
from collections.abc import Sequence

import numpy as np

from sim.frame import TICK_HZ, HeadSample, Sample, UseHaptics
from sim.learning.hands import Embodiment
from sim.learning.observations import FPS, nearer_sign
from sim.learning.start import EpisodeStart
from sim.participant import Participant
from sim.runtime.compiled import inlined, kernel
from sim.session.session import Session
from sim.tasks.judge import Judge, Verdict
from sim.tasks.task import Task
from sim.world.editing import is_joined
from sim.world.world import World

TICKS_A_STEP = TICK_HZ // FPS
SHORTEST_QUATERNION = 1e-6  # a shorter one says nothing, so the hand does not turn
IN_PLACE = 1e-6  # metres, or of a quaternion


class Simulation:
    """It has a session of its own, so nothing is left over from an earlier episode."""

    def __init__(self, start: EpisodeStart, hand: Embodiment, task: Task) -> None:
        self._hand, self._bounds = hand, hand.bounds(start.scene.table)
        self._path = np.tile(start.action, (TICKS_A_STEP, 1)).astype(float)  # where the hand is at each tick of a step
        _plan(self._path, self._path[-1].copy(), self._bounds, hand.quaternions)
        self._input = _Input([*hand.samples([0.0], self._path[-1:])[0], *_head_samples(start)])
        self._session = Session(start.scene, [self._input], grasp=start.grasp)
        _arrange(self._session.world, start)
        self.frame = self._session.tick([UseHaptics(False), *hand.commands])
        self.thing = start.scene.objects[start.main_object].name if start.scene.objects else ""
        self.judge = Judge(task, self.thing)
        self.verdict: Verdict | None = self.judge.take(self.frame)

    def step(self, action: np.ndarray) -> None:
        """Move the hand to this action at a steady speed. The first verdict stands."""
        _plan(self._path, action, self._bounds, self._hand.quaternions)
        times = [(self._session.ticks + tick) / TICK_HZ for tick in range(TICKS_A_STEP)]
        for samples in self._hand.samples(times, self._path):
            self._input.samples = samples
            self.frame = self._session.tick()
            self.verdict = self.verdict or self.judge.take(self.frame)

    def close(self) -> None:
        self._session.close()


class _Input(Participant):
    def __init__(self, samples: Sequence[Sample]) -> None:
        self.samples = samples

    def poll(self, time: float) -> Sequence[Sample]:
        return self.samples


def _head_samples(start: EpisodeStart) -> list[Sample]:
    return [HeadSample(0.0, np.array(start.head))] if start.head else []


def _arrange(world: World, start: EpisodeStart) -> None:
    """Put each loose body where the episode found it. The others follow from their joints."""
    links = world.mechanisms.links
    for body, wanted in enumerate(np.array(start.poses)):
        item = world.objects[body].item
        if not is_joined(item, world.joint_values) and np.abs(wanted - world.poses[body]).max() > IN_PLACE:
            links["is_off"][links["body"] == body] = bool(item.joints)  # a cap
            world.put(body, wanted)
            world.wake(body)


@kernel
def _plan(path: np.ndarray, action: np.ndarray, bounds: np.ndarray, quaternions: np.ndarray) -> None:
    """Replace the path by a straight one from its end to the action, which is held within its bounds."""
    start, end = path[-1], np.empty(len(action))
    for index, value in enumerate(action):
        end[index] = min(max(value, bounds[0, index]), bounds[1, index])
    for first in quaternions:
        length, sign = _length(action, first), nearer_sign(start, action, first)
        for index in range(first, first + 4):
            end[index] = sign * action[index] / length if length > SHORTEST_QUATERNION else start[index]
    for tick, place in enumerate(path):
        for index in range(len(end)):
            place[index] = start[index] + (end[index] - start[index]) * (tick + 1) / len(path)
        for first in quaternions:
            length = _length(place, first)
            for index in range(first, first + 4):
                place[index] /= length


@inlined
def _length(values: np.ndarray, first: int) -> float:
    return math.sqrt(values[first] ** 2 + values[first + 1] ** 2 + values[first + 2] ** 2 + values[first + 3] ** 2)
