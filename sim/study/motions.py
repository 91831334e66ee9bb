"""What a simulated person starts from: a pick-up, generated or recorded, and an arm that can make it and move on."""

import bisect
import functools
import math
from dataclasses import replace
from typing import Literal, NamedTuple, get_args

import numpy as np
from scipy.spatial.transform import RigidTransform, Rotation

from sim.errors import InputError
from sim.hand import MIDDLE_KNUCKLE
from sim.hand.keypoints import KeypointFit
from sim.hand.kinematics import angles_of, pose_hand
from sim.hand.shape import HandShape, Side, thumbward
from sim.inputs.clip_file import Clip
from sim.inputs.optical import head_for
from sim.inputs.reaches import lone_reach
from sim.inputs.reaches.holds import Fit, fits_of
from sim.inputs.reaches.motion import CLOSING_S, FPS, OPENING_S, Reach, pick_up, travel_time
from sim.rig.keyframes import minimum_jerk
from sim.rig.rotations import quat, rotate
from sim.tasks.relations import UP
from sim.world.scene import Scene, SceneObject

TaskName = Literal["grasp", "move", "place", "handover"]  # the built-in tasks that have a motion
TASKS: tuple[TaskName, ...] = get_args(TaskName)
ACROSS_M = 0.25  # as those tasks ask
LIFT_M = 0.15
MISJUDGED = 0.3  # the share of a miss that a person does not see, and so does not correct
CORRECTING_S = 0.5
TURNING_M = 0.1  # a turn of one radian takes as long as a move of this length
LEVEL_M = 0.005  # a recorded hand that is at rest wavers by less
STILL = RigidTransform.identity()


class PickUp(NamedTuple):
    """Keypoints. A recorded one is all `closing`, since its person has aimed already."""

    lining_up: np.ndarray
    closing: np.ndarray

    @classmethod
    def of(cls, fit: Fit, seed: int) -> "PickUp":
        return cls(*pick_up(fit.hold(seed, MISJUDGED), fit.clearance.hand))

    @property
    def lift(self) -> np.ndarray:
        """What is left of the lift, once the pick-up has been made."""
        heights = self.closing[:, MIDDLE_KNUCKLE, 2]
        return UP * max(0.0, LIFT_M - (heights[-1] - heights.min()))

    @property
    def lift_off(self) -> int:
        """The frame at which the hand began its last rise: the end, unless the pick-up includes a lift."""
        heights = self.closing[::-1, MIDDLE_KNUCKLE, 2]
        lowest = np.minimum.accumulate(heights)
        rise = heights[np.logical_and.accumulate(heights < lowest + 2 * LEVEL_M)]
        return len(heights) - 1 - int((rise < rise.min() + LEVEL_M).argmax())


class Brief(NamedTuple):
    """What a person is to do, and how they start. It is the same in every condition."""

    task: TaskName
    scene: Scene  # its first object is the one to take
    side: Side
    fps: float
    pick_up: PickUp
    seed: int
    hand: HandShape | None = None  # with which other reaches can be generated; a clip has none
    tried: int = 0  # how many of the found grips the pick-up has used

    @property
    def head(self) -> np.ndarray:
        lining_up, closing = self.pick_up
        waiting = KeypointFit(self.side).fit((lining_up if len(lining_up) else closing)[0])
        assert waiting is not None
        on_table = np.r_[self.scene.objects[0].position[:2], 0] if self.hand is None else closing[-1, 8] * (1, 1, 0)
        return head_for(waiting, (on_table + closing[-1, MIDDLE_KNUCKLE] + self.pick_up.lift) / 2)

    @property
    def shift(self) -> np.ndarray:
        """From the object's start to its goal, across the body."""
        return -ACROSS_M * thumbward(self.side) * np.array(rotate(quat(self.head[3:]), (1.0, 0.0, 0.0)))


def generated(task: TaskName, thing: str | SceneObject, side: Side, length: float, seed: int) -> Brief:
    """`thing` is as `lone_reach` takes it."""
    reach, fit = _first_fit(thing, side, length)
    first, hand = PickUp.of(fit, seed), fit.clearance.hand
    return Brief(task, Scene(objects=(reach.item,)), side, FPS, first, seed, hand, tried=int(not reach.grip))


@functools.lru_cache(maxsize=1)
def _first_fit(thing: str | SceneObject, side: Side, length: float) -> tuple[Reach, Fit]:
    """A person does every task with an object before the next object."""
    reach = lone_reach(thing, side)
    return reach, fits_of(reach.item, reach.grip, HandShape.typical(side, length))[0]


def recorded(task: TaskName, clip: Clip, seed: int) -> Brief:
    """The pick-up is the clip, from the first frame with a hand to the last."""
    fit = KeypointFit(clip.side)
    seen = [index for index, frame in enumerate(clip.keypoints) if fit.fit(frame) is not None]
    if len(seen) < 2:
        raise InputError("no hand is seen in it; give clips in which a hand picks the object up")
    latest = np.take(seen, np.searchsorted(seen, np.arange(seen[0], seen[-1] + 1), side="right") - 1)
    return Brief(task, clip.scene, clip.side, clip.fps, PickUp(clip.keypoints[:0], clip.keypoints[latest]), seed)


class SimulatedArm:
    """A hand's true motion so far, and the movements that add to it."""

    def __init__(self, brief: Brief, side: Side) -> None:
        self.clip = Clip(np.empty((0, 21, 3)), brief.fps, side, brief.scene, brief.head)
        self.now = 0.0  # the next movement starts no earlier
        self.trigger_changes: list[float] = []  # when its person would pull a controller's trigger, release it, ...

    @property
    def hand(self) -> np.ndarray:
        """Its keypoints, once it has made all its movements."""
        return np.asarray(self.clip.keypoints[-1])

    @property
    def busy_until(self) -> float:
        return (len(self.clip.keypoints) - 1) / self.clip.fps

    def trigger_at(self, time: float) -> float:
        return float(bisect.bisect(self.trigger_changes, time) % 2)

    def play(
        self,
        keypoints: np.ndarray,
        start: RigidTransform = STILL,
        end: RigidTransform | None = None,
        seconds: float = 0,
    ) -> None:
        """Make a motion, displaced by `start`. That changes to `end` in some seconds, or else over the whole motion."""
        if not len(keypoints):
            return
        shares = np.arange(1, len(keypoints) + 1) / (seconds * self.clip.fps or len(keypoints))
        change = ((start if end is None else end) * start.inv()).as_exp_coords()
        moves = (RigidTransform.from_exp_coords(np.outer(minimum_jerk(shares.clip(max=1)), change)) * start).as_matrix()
        moved = keypoints @ moves[:, :3, :3].swapaxes(1, 2) + moves[:, None, :3, 3]
        past = self.clip.keypoints
        idle = max(0, math.ceil(self.now * self.clip.fps - 1e-6) + 1 - len(past))
        waiting = np.repeat(past[-1:] if len(past) else moved[:1], idle, axis=0)
        self.clip = replace(self.clip, keypoints=np.concatenate([past, waiting, moved]))

    def move(self, by: RigidTransform | np.ndarray, seconds: float | None = None) -> None:
        """Carry the hand as it is, by default at the generated reaches' pace."""
        by = by if isinstance(by, RigidTransform) else RigidTransform.from_translation(by)
        metres = (
            math.dist(by.apply(self.hand[MIDDLE_KNUCKLE]), self.hand[MIDDLE_KNUCKLE])
            + TURNING_M * by.rotation.magnitude()
        )
        frames = max(1, round((seconds or travel_time(metres)) * self.clip.fps))
        self.play(np.repeat(self.hand[None], frames, axis=0), STILL, by)

    def let_go(self, made: PickUp) -> None:
        """Open and withdraw, by playing a pick-up backwards from where the hand now is."""
        self.trigger_changes.append(max(self.now, self.busy_until) + CLOSING_S / 2)
        reach, lifting = np.split(made.closing, [made.lift_off])
        self.play(np.array([rigid_fit(own, self.hand).apply(own) for own in lifting[::-1]]))  # in place
        self.play(reach[::-1], rigid_fit(lifting[0], self.hand))

    def go_back(self, made: PickUp) -> None:
        """To rest, once it has let go."""
        self.play(made.lining_up[::-1], rigid_fit(made.closing[0], self.hand), STILL)

    def spread(self) -> None:
        """Open the hand until it is flat."""
        joints = (fit := KeypointFit(self.clip.side)).fit(self.hand)
        assert joints is not None
        angles, shares = angles_of(self.clip.side, joints), np.linspace(0, 1, round(OPENING_S * self.clip.fps) + 2)
        self.play(
            np.array([pose_hand(fit.shape, angles * left, joints[0])[:, :3] for left in 1 - minimum_jerk(shares)])
        )


def rigid_fit(points: np.ndarray, onto: np.ndarray) -> RigidTransform:
    start, end = points.mean(axis=0), onto.mean(axis=0)
    return turned_about(start, Rotation.align_vectors(onto - end, points - start)[0], end - start)


def turned_about(pivot: np.ndarray, turn: Rotation, shift: np.ndarray) -> RigidTransform:
    return RigidTransform.from_components(pivot + shift - turn.apply(pivot), turn)
