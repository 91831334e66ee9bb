"""Scoring one attempt from its frames, the same way for a person and a program, and whatever the grasp rule."""

import math
from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

import numpy as np

from sim.errors import InputError
from sim.files.settings import unknown
from sim.frame import TICK_HZ, Frame, HeadSample
from sim.hand.shape import Side
from sim.tasks.conditions import joint_lacking, lacking
from sim.tasks.measures import closeness, penetration_and_gap
from sim.tasks.relations import Placed
from sim.tasks.task import Condition, PythonStep, Step, Task, names_in
from sim.tasks.tracked_object import LIFTED_M, SEATED, Sight, TrackedObject
from sim.world.meshes.shape import load_shape
from sim.world.world import ShapeLoader

LOOK_EVERY = 4  # ticks
LOOK_S = LOOK_EVERY / TICK_HZ
JOINT_MOVED = 0.002  # metres or radians between looks; a hold that does this is of use


class Verdict(NamedTuple):
    outcome: Literal["success", "failure", "error"]
    reason: str
    seconds: float  # until it was decided
    drops: int
    false_grasps: int
    penetration: float | None  # metres; None if nothing was carried
    gap: float | None
    telling_moment: float  # what a picture of it should show


class Judge:
    """Give `take` each frame of one attempt, from its first, until it returns a verdict.

    `thing` names the object for conditions that name none. `sight` stands for the head until a frame says where that
    is. `heading` is the direction of `across`, which is otherwise along X towards the middle of the table.
    """

    def __init__(
        self,
        task: Task,
        thing: str = "",
        sight: Sight = SEATED,
        heading: np.ndarray | None = None,
        shapes: ShapeLoader = load_shape,
    ) -> None:
        self.steps_done, self.saw_a_hand, self.is_out_of_time = 0, False, False
        self._task, self._thing, self._sight, self._heading, self._shapes = task, thing, sight, heading, shapes
        self._watched: dict[str, TrackedObject] = {}
        self._handled: dict[str, TrackedObject] = {}  # those that a condition is about
        self._first_tick: int | None = None
        self._time = self._step_began = 0.0
        self._met_since: float | None = None
        self._joints: Mapping[str, float] = {}
        self._unused_holds: set[Side] = set()
        self._in_the_air: set[str] = set()  # carried, and not yet dropped or set down
        self._drops = self._false_grasps = 0
        self._depths: list[tuple[float, float]] = []  # penetration and gap, at each look while something is carried
        self._most_touching, self._telling_moment = -math.inf, 0.0
        self._lacking = ""

    @property
    def step(self) -> Step:
        """The one that is under way, or the last."""
        return self._task.steps[min(self.steps_done, len(self._task.steps) - 1)]

    @property
    def instructions(self) -> str:
        return self.step.instructions or self._task.instructions

    @property
    def ring(self) -> tuple[float, ...]:
        """The x, y and radius of the next goal on the table, if there is one."""
        for condition in (each for step in self._task.steps[self.steps_done :] for each in step.conditions):
            for name in names_in(condition.object, self._thing):
                if name in self._watched and (goal := self._goal(condition, name)) is not None and len(goal) == 2:
                    return (*goal.tolist(), condition.within)
        return ()

    def take(self, frame: Frame) -> Verdict | None:
        if self._first_tick is None:
            self._first_tick = frame.tick
            self._find_objects(frame)
        ticks = frame.tick - self._first_tick
        self._time = ticks / TICK_HZ
        for sample in frame.samples:
            if type(sample) is HeadSample:
                self._sight = Sight.of(sample.head_to_world)
        for event in frame.events:
            if event.kind == "grasp":
                self._unused_holds.add(event.side)
            elif event.kind == "release" and event.side in self._unused_holds:
                self._unused_holds.remove(event.side)
                self._false_grasps += 1
        return None if ticks % LOOK_EVERY else self._look(frame)

    def out_of_time(self) -> Verdict:
        """The verdict on an attempt that ends before it is decided."""
        return self._verdict("failure", (self._lacking or "out of time") if self.saw_a_hand else "hand never seen")

    def _find_objects(self, frame: Frame) -> None:
        bodies, conditions = {body.item.name: n for n, body in enumerate(frame.objects)}, self._task.conditions
        handled = [name for each in conditions if each.is_about_objects for name in names_in(each.object, self._thing)]
        if self._task.takes_any_object and not self._thing:
            raise InputError("this task is for any object; name one")
        for name in dict.fromkeys([*handled, *self._task.named_objects]):
            if name not in bodies:
                raise InputError(unknown("object", name, list(bodies)))
            self._watched[name] = TrackedObject(bodies[name], self._placed(frame, bodies[name]))
        self._sliders = {own.name for body in frame.objects for own in body.item.joints if own.type == "slider"}
        self._may_spare = {name for each in conditions if each.count for name in names_in(each.object)}
        self._handled = {name: self._watched[name] for name in handled}
        self._floor = min([0.0, *(own.start.lowest for own in self._watched.values())]) - LIFTED_M

    def _look(self, frame: Frame) -> Verdict | None:
        if not math.isfinite(sum(frame.poses.ravel().tolist())):
            return self._verdict("error", "the physics gave an object no finite pose")
        self.saw_a_hand |= bool(frame.hands or frame.robot)
        for own in self._watched.values():
            own.follow(frame, LOOK_S, self._sight, self._others(frame, own.body))
        # What only brushes a hand that holds something else, as when it is poured, is not carried.
        carried = [own for own in self._handled.values() if own.is_carried and (own.holding or not frame.holds)]
        self._measure(frame, carried)
        if mishap := self._mishap(carried):
            return self._verdict("failure", mishap)
        while self.steps_done < len(self._task.steps) and self._is_step_done(frame):
            self.steps_done, self._step_began, self._met_since = self.steps_done + 1, self._time, None
        if self.steps_done == len(self._task.steps):
            return self._verdict("success")
        self.is_out_of_time = self._time >= (self._task.time_limit_s or math.inf)
        self.is_out_of_time |= self._time - self._step_began >= (self.step.time_limit_s or math.inf)
        return self.out_of_time() if self.is_out_of_time else None

    def _is_step_done(self, frame: Frame) -> bool:
        step = self.step
        lacks = next(filter(None, (self._lacks(each, frame) for each in step.conditions)), "")
        if not lacks and isinstance(step, PythonStep) and not step.test(frame):
            lacks = f"step {self.steps_done + 1} not done"
        self._lacking = lacks and (step.failure or lacks)
        if lacks:
            self._met_since = None
            return False
        if self._met_since is None:
            self._met_since = self._time
        return self._time - self._met_since > step.for_s - LOOK_S / 2

    def _lacks(self, condition: Condition, frame: Frame) -> str:
        if condition.is_about_objects:
            names = names_in(condition.object, self._thing)
            spare = len(names) - (condition.count or len(names))
            for name in names:
                if lacks := lacking(condition, self._watched[name], self._watched, self._goal(condition, name)):
                    spare -= 1
                    if spare < 0:
                        who = "too many" if condition.count else f"{name}:"
                        return f"{who} {lacks}" if condition.object else lacks
        if condition.joint is None:
            return ""
        if condition.joint not in self._joints:
            raise InputError(unknown("joint", condition.joint, list(self._joints)))
        value = self._joints[condition.joint]
        return joint_lacking(condition, value if condition.joint in self._sliders else math.degrees(value))

    def _goal(self, condition: Condition, name: str) -> np.ndarray | None:
        if condition.across is None:
            return np.array(condition.near) if isinstance(condition.near, tuple) else None
        start = self._watched[name].start
        heading = np.array([-math.copysign(1, start.origin[0]), 0]) if self._heading is None else self._heading[:2]
        return start.centre[:2] + condition.across * heading / math.hypot(*heading)

    def _mishap(self, carried: list[TrackedObject]) -> str:
        """Count drops, and say what has failed the attempt, if anything."""
        for name, own in self._handled.items():
            if own in carried and not own.is_falling:
                self._in_the_air.add(name)
            elif name in self._in_the_air and (own.is_falling or own.has_landed):
                self._in_the_air.remove(name)
                is_drop = own.is_falling or not self._task.may_set_down
                self._drops += is_drop
                if is_drop and not (self._task.may_drop if own.is_falling else self._task.may_set_down):
                    return "dropped"
            if own.placed.lowest < self._floor and not own.at_it and name not in self._may_spare:
                return "knocked off the table" if name == self._thing else f"{name} fell off the table"
        return ""

    def _measure(self, frame: Frame, carried: list[TrackedObject]) -> None:
        before, self._joints = self._joints, frame.joints
        if before and any(abs(self._joints.get(name, value) - value) > JOINT_MOVED for name, value in before.items()):
            self._unused_holds -= {hold.side for hold in frame.holds}
        for own in carried:
            self._unused_holds -= own.holding
            self._depths.append(penetration_and_gap(frame.near, own.body))
        touching = closeness(frame.near)
        if self._depths or self.steps_done or touching > self._most_touching:
            self._most_touching, self._telling_moment = touching, self._time

    def _others(self, frame: Frame, body: int) -> Iterator[Placed]:
        return (self._placed(frame, other) for other in range(len(frame.objects)) if other != body)

    def _placed(self, frame: Frame, body: int) -> Placed:
        return Placed.at(self._shapes(frame.objects[body].item), frame.poses[body])

    def _verdict(self, outcome: Literal["success", "failure", "error"], reason: str = "") -> Verdict:
        penetration, gap = np.mean(self._depths, axis=0).round(6).tolist() if self._depths else (None, None)
        seconds, drops = round(self._time, 3), int(self._drops)
        return Verdict(outcome, reason, seconds, drops, self._false_grasps, penetration, gap, self._telling_moment)
