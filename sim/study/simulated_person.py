"""A simulated person, who moves, looks and corrects (docs/studies.md).

They see where the object and their hands are drawn, a moment late. They know no condition, contact or hold.
"""

import math
from collections.abc import Callable, Generator, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import RigidTransform, Rotation

from sim.frame import TICK_HZ, Frame, HandSample, Sample
from sim.hand import INDEX_TIP, MIDDLE_KNUCKLE
from sim.hand.shape import HandShape, Side, thumbward
from sim.inputs.clip_file import Clip
from sim.inputs.reaches.holds import found_fits, miss
from sim.inputs.reaches.motion import CLOSING_S
from sim.inputs.source import Source
from sim.participant import call, show_frame
from sim.rig.vectors import vec
from sim.study.motions import (
    ACROSS_M,
    CORRECTING_S,
    LIFT_M,
    STILL,
    Brief,
    PickUp,
    SimulatedArm,
    rigid_fit,
    turned_about,
)
from sim.tasks.relations import UP, Placed
from sim.tasks.symmetry import stands_alike
from sim.tasks.tracked_object import LIFTED_M
from sim.world.fields import field_shape

DELAY_S = 0.2  # from seeing to moving: a usual visual reaction time
ATTEMPTS = 3  # at picking the object up
ADJUSTMENTS = 2  # after it has been lowered
GOOD_ENOUGH_M, GOOD_ENOUGH_TURN = np.array([0.02, 0.02, 0.004]), math.radians(8)
MOST_WRIST_TURN = math.radians(100)
BESIDE_THE_SHOULDER_M = (0.45, -0.1, -0.15)  # from the eyes: outwards, ahead and up
SWING_S = (0.9, 1.7)  # each way, drawn evenly; the hand is then out of sight for some 0.6 to 1.1 s
ROOM_BELOW_M = 0.1  # an object that is handed over
AFTERWARDS_S = 2.0  # so that an object which rises late still has its time
PALM = [0, 5, 9, 13, 17]  # keypoints


class View(NamedTuple):
    """All that a person knows of the session."""

    object_to_world: np.ndarray
    hands: dict[Side, np.ndarray]  # the keypoints of those that are drawn


# It gives the seconds to wait once the arms have stopped, and is sent what can be seen by then.
Script = Generator[float, View, None]
AT_ONCE = -math.inf  # in place of those seconds: look while the arms go on


class Behaviour:
    """One attempt at a task. `script` adds to the `arms`' motion as it goes."""

    def __init__(self, brief: Brief) -> None:
        self.arms: dict[Side, SimulatedArm] = {brief.side: SimulatedArm(brief, brief.side)}
        self._brief, self._arm, self._made = brief, self.arms[brief.side], brief.pick_up
        self._shape, self._rng = field_shape(brief.scene.objects[0]), np.random.default_rng(brief.seed)

    def script(self) -> Script:
        brief, swing = self._brief, self._rng.uniform(*SWING_S)
        start = self._placed((yield from self._take(self._arm, self._made)))
        for attempt in range(ATTEMPTS):
            self._arm.move(self._made.lift)
            view = yield 0.0
            if self._placed(view).lowest > start.lowest + LIFTED_M or not brief.hand or attempt + 1 == ATTEMPTS:
                break
            self._arm.let_go(self._made)
            self._arm.go_back(self._made)
            view = yield 0.0
            if not (fits := found_fits(self._shape, view.object_to_world, brief.hand)):
                return
            self._made = PickUp.of(fits[(brief.tried + attempt) % len(fits)], self._seed())
            yield from self._take(self._arm, self._made, view)
        if brief.task == "move":
            self._swing(swing)
        elif brief.task == "place":
            yield from self._place(start)
        elif brief.task == "handover":
            yield from self._hand_over()
        yield AFTERWARDS_S

    def _take(self, arm: SimulatedArm, pick_up: PickUp, planned: View | None = None) -> Generator[float, View, View]:
        """Line up with a miss, look, and close in so that the drawn hand arrives. Returns what it was planned by."""
        if not len(pick_up.lining_up):
            arm.play(pick_up.closing)
            return (yield AT_ONCE)
        shift, turn = miss(self._seed())
        missed = corrected = turned_about(pick_up.lining_up[-1, INDEX_TIP], turn, shift)
        arm.play(pick_up.lining_up, STILL, missed)
        planned = planned or (yield AT_ONCE)
        view = yield DELAY_S
        if (drawn := view.hands.get(arm.clip.side)) is not None:
            moved = _rigid(view.object_to_world) * _rigid(planned.object_to_world).inv()
            corrected = rigid_fit(drawn, moved.apply(pick_up.lining_up[-1])) * missed
        arm.play(pick_up.closing, missed, corrected, CORRECTING_S)
        arm.trigger_changes.append(arm.busy_until - CLOSING_S / 2)
        arm.move(STILL, DELAY_S)
        return planned

    def _swing(self, seconds: float) -> None:
        brief, here = self._brief, self._arm.hand[MIDDLE_KNUCKLE]
        outwards = -brief.shift / ACROSS_M
        ahead = np.cross(UP, outwards) * thumbward(brief.side)
        far = brief.head[:3] + BESIDE_THE_SHOULDER_M @ np.array([outwards, ahead, UP])
        self._arm.move(far - here, seconds)
        self._arm.move(here + brief.shift - far, seconds)

    def _place(self, start: Placed) -> Script:
        """Carry it over the goal, stand it upright, and lower it until it looks right."""
        goal = start.centre + self._brief.shift
        now = self._placed((yield 0.0))
        turn, shift = self._way_to_stand(now, start, goal)
        self._arm.move(turned_about(now.centre, turn, shift * (1, 1, 0)))
        left_at = yield from self._lower(start, goal)
        self._arm.let_go(self._made)
        if self._is_stuck(left_at, (yield 0.0)):
            yield from self._lower(start, goal)
            self._arm.spread()
            self._arm.move(UP * LIFT_M)
        self._arm.go_back(self._made)

    def _lower(self, start: Placed, goal: np.ndarray) -> Generator[float, View, View]:
        for lowering in count():
            now = self._placed(view := (yield DELAY_S))
            turn, shift = self._way_to_stand(now, start, goal)
            looks_right = (abs(shift) < GOOD_ENOUGH_M).all() and turn.magnitude() < GOOD_ENOUGH_TURN
            if looks_right or lowering > ADJUSTMENTS:
                break
            self._arm.move(turned_about(now.centre, turn, shift))
        return view

    def _is_stuck(self, before: View, after: View) -> bool:
        """Whether the object has come away with the hand."""
        if (side := self._brief.side) not in before.hands.keys() & after.hands.keys():
            return False
        was, now = self._placed(before).centre, self._placed(after).centre
        carried = rigid_fit(before.hands[side][PALM], after.hands[side][PALM]).apply(was)
        return math.dist(now, carried) < math.dist(was, carried) / 2

    def _way_to_stand(self, now: Placed, start: Placed, goal: np.ndarray) -> tuple[Rotation, np.ndarray]:
        """The turn about its centre, and the shift, that stand the object at the goal as it stood at first."""
        turn = Rotation.align_vectors(UP, start.up_in_object @ now.axes)[0]
        is_alike = turn.magnitude() > math.pi / 4 and stands_alike(
            self._shape, vec(start.up_in_object), vec(now.up_in_object)
        )
        if is_alike or turn.magnitude() > MOST_WRIST_TURN:
            turn = Rotation.identity()
        below = turn.apply(now.origin + self._shape.corners @ now.axes - now.centre)[:, 2].min()
        return turn, np.r_[goal[:2], -below] - now.centre

    def _hand_over(self) -> Script:
        """The other hand finds a grip on the object as it is seen, clear of the first hand."""
        brief, view = self._brief, (yield DELAY_S)
        assert brief.hand
        if (lowest := self._placed(view).lowest) < ROOM_BELOW_M:  # it hangs low, and the other hand needs room
            self._arm.move(UP * (LIFT_M - lowest))
            view = yield DELAY_S
        side: Side = "left" if brief.side == "right" else "right"
        first = view.hands.get(brief.side, self._arm.hand)
        if fits := found_fits(self._shape, view.object_to_world, HandShape.typical(side, brief.hand.length), first):
            other = self.arms[side] = SimulatedArm(brief, side)
            other.now = self._arm.now
            yield from self._take(other, PickUp.of(fits[0], self._seed()), view)
            yield 0.0
            self._arm.let_go(self._made)
            self._arm.go_back(self._made)

    def _placed(self, view: View) -> Placed:
        return Placed.at(self._shape, view.object_to_world)

    def _seed(self) -> int:
        return int(self._rng.integers(2**32))


class SimulatedPerson(Source):
    """Carries a behaviour's hands to the session through a via, and shows it what is drawn.

    Whenever a hand's clip grows, its via's `extend` is given the longer clip. A via that has no such method is opened
    anew, and run through the past.
    With `has_triggers`, the hands of generated reaches hold controllers, and pull their triggers as they close.
    """

    def __init__(self, brief: Brief, via: Callable[[Clip], Source], has_triggers: bool = False) -> None:
        self.is_finished, self._has_triggers = False, has_triggers and brief.hand is not None
        self._behaviour, self._via = Behaviour(brief), via
        self._frames: list[Frame] = []
        self._sources: dict[Side, tuple[Clip, Source]] = {}
        self._script = self._behaviour.script()
        self._wait(next(self._script))

    def poll(self, time: float) -> Sequence[Sample]:
        while self._frames and time >= self._looks_at and not self.is_finished:
            self._look(time)
        for side, arm in self._behaviour.arms.items():
            if side not in self._sources:
                self._open(arm.clip)
            elif self._sources[side][0] is not arm.clip:
                self._extend(arm.clip)
        samples = [sample for _, source in self._sources.values() for sample in source.poll(time)]
        return list(map(self._with_trigger, samples)) if self._has_triggers else samples

    def take(self, frame: Frame) -> None:
        self._frames.append(frame)
        for _, source in self._sources.values():
            show_frame(source, frame)

    def close(self) -> None:
        for _, source in self._sources.values():
            call(source, "close")

    def _with_trigger(self, sample: Sample) -> Sample:
        if type(sample) is not HandSample:
            return sample
        return sample._replace(trigger=self._behaviour.arms[sample.side].trigger_at(sample.time))

    def _look(self, time: float) -> None:
        for arm in self._behaviour.arms.values():
            arm.now = time
        frame = self._frames[max(0, len(self._frames) - round(DELAY_S * TICK_HZ))]
        view = View(frame.poses[0], {side: hand.joints[:, :3] for side, hand in frame.hands.items()})
        try:
            self._wait(self._script.send(view))
        except StopIteration:
            self.is_finished = True

    def _wait(self, seconds: float) -> None:
        self._looks_at = max(max(arm.busy_until, arm.now) for arm in self._behaviour.arms.values()) + seconds

    def _extend(self, clip: Clip) -> None:
        source = self._sources[clip.side][1]
        if hasattr(source, "extend"):
            source.extend(clip)
            self._sources[clip.side] = clip, source
        else:
            call(self._sources.pop(clip.side)[1], "close")
            self._open(clip)

    def _open(self, clip: Clip) -> None:
        self._sources[clip.side] = clip, (source := self._via(clip))
        call(source, "enter_scene", clip.scene)
        for frame in self._frames:
            source.poll(frame.time)
            show_frame(source, frame)


def _rigid(pose: np.ndarray) -> RigidTransform:
    return RigidTransform.from_components(pose[:3], Rotation.from_quat(pose[3:]))
