"""The mouse hand's body: where it is, what it feels, and the simple motions that its actions are made of."""

import itertools
import math
from collections.abc import Callable, Collection, Iterator

import numpy as np
from scipy.spatial.transform import Rotation

from sim.frame import TICK_HZ, Frame, Steering
from sim.hand.shape import SIDES, region_of
from sim.inputs.mouse.jaws import Jaws
from sim.inputs.mouse.obstacles import FrameObstacles, Load
from sim.rig.axes import turned_axes
from sim.rig.poses import Pose
from sim.rig.rotations import Quat, from_rotation_vector, multiply, normalised, quat, turn_between
from sim.rig.vectors import Vec, at_most, norm, scale, vec
from sim.world.holding import Hold
from sim.world.scene import Table

Motion = Iterator[None]  # a tick at a time

FOLLOWING_PER_S, FASTEST_M_S, FASTEST_TURN_PER_S = 14.0, 1.2, 4.0
CLOSING_PER_S = 1.5
SQUEEZE_M = 0.005  # real fingers are tracked about this far into what they hold
OPENING_M = 0.045  # wider than the object
RELAXED = 0.2
CLEAR_M = 0.01  # of objects, before the hand relaxes: closing beside one could count as a new grasp
TRYING_S, LONGEST_WAY_S = 1.0, 5.0
LOOK_TICKS = 10  # between looks at what is in the way
CLICK_FRAMES = 2
NATURAL_HEADING = math.radians(145)  # from the right, so that the forearm does not hide the fingers


def headed(heading: float) -> Quat:
    """The turn of a hand that reaches straight down."""
    return from_rotation_vector((0.0, 0.0, heading))


def swing(start: Vec | np.ndarray, end: Vec | np.ndarray) -> Quat:
    """The least turn that takes one direction to another."""
    return quat(Rotation.align_vectors([end], [start])[0].as_quat().tolist())


NATURAL = headed(NATURAL_HEADING)


class Arm:
    """Its frame is between the jaws, with X from the thumb to the fingers. It reaches along -Z."""

    def __init__(self) -> None:
        self.centre, self.turn = np.array([0.1, -0.25, 0.2]), NATURAL
        self.table, self.presses = Table(), 0  # those that have been acted on
        self.marker: tuple[float, ...] = ()
        self.frame: Frame
        self.steering: Steering
        self.jaws, self._level_at, self._closures = Jaws(), RELAXED, np.full(5, RELAXED)

    @property
    def pose(self) -> Pose:
        return vec(self.centre), self.turn

    @property
    def hold(self) -> Hold | None:
        return next((hold for hold in self.frame.holds if hold.side == "right"), None)

    @property
    def is_pressed_anew(self) -> bool:
        return self.steering.presses != self.presses

    def joints(self) -> np.ndarray:
        joints = self.jaws.joints(self._level_at, self._closures)
        turns = multiply(self.turn, tuple(joints[:, 3:].T))
        return np.c_[joints[:, :3] @ turned_axes(self.turn) + self.centre, np.transpose(turns)]

    def points(self, closures: float | np.ndarray, turn: Quat) -> np.ndarray:
        """Where the joints would be from the centre, once `relax` had reached these closures."""
        closures = np.full(5, closures)
        return self.jaws.joints(_level(closures), closures)[:, :3] @ turned_axes(turn)

    def obstacles(self, ignoring: Collection[int] = ()) -> FrameObstacles:
        return FrameObstacles(self.frame, self.table, ignoring)

    def contacts(self, depth: float) -> np.ndarray:
        near = self.frame.near
        return near[(near["owner"] == SIDES.index("right")) & (near["depth"] > depth)]

    def move(self, goal: np.ndarray, turn: Quat, within: float = 0.002, fastest: float = FASTEST_M_S) -> bool:
        """One tick towards a pose. Returns whether the hand is there."""
        away, share = math.dist(goal, self.centre), FOLLOWING_PER_S / TICK_HZ
        self.centre = self.centre + (goal - self.centre) * min(share, fastest / TICK_HZ / max(away, 1e-9))
        left = turn_between(self.turn, turn)
        step = at_most(scale(left, share), FASTEST_TURN_PER_S / TICK_HZ)
        self.turn = normalised(multiply(from_rotation_vector(step), self.turn))
        return away < within and norm(left) < 0.1

    def relax(self, closures: float | np.ndarray) -> None:
        """One tick towards a closure for every digit, or one for each."""
        step = 2 * CLOSING_PER_S / TICK_HZ
        self._closures = self._closures + (closures - self._closures).clip(-step, step)
        self._level_at += min(max(_level(closures) - self._level_at, -step), step)

    def travel(self, goal: np.ndarray, turn: Quat, closures: float | np.ndarray) -> Motion:
        """Take the empty hand to a pose, round whatever is in the way."""
        hand = Load(self.points(closures, turn))
        for tick in range(int(LONGEST_WAY_S * TICK_HZ)):
            if tick % LOOK_TICKS == 0:
                waypoint = self.obstacles().waypoint(hand, self.centre + hand.foot, goal + hand.foot) - hand.foot
            self.relax(closures)
            if self.move(waypoint, turn, within=0.01) and math.dist(self.centre, goal) < 0.01:
                return
            yield

    def take_hold(self, centre: np.ndarray, turn: Quat, width: float, standoff: np.ndarray) -> Motion:
        """Come in straight from the standoff, and close until something is held or it is time to give up."""
        opened = self.opened_for(width)
        yield from self.travel(standoff, turn, opened)
        while not self.move(centre, turn):
            self.relax(opened)
            yield
        for _ in range(int(TRYING_S * TICK_HZ)):
            if not self._close_on(width) and self.hold:
                break
            yield

    def let_go(self, width: float, away: np.ndarray) -> Motion:
        """Open, and back off by `away`, or further if that does not clear the object."""
        opened, goal = self.opened_for(width), self.centre + away
        for _ in range(TICK_HZ // 3):
            self.relax(-1.0 if self.hold else min(opened, self._closures[0]))
            yield
        while not self.move(goal, self.turn, within=0.01):
            yield
        for _ in range(int(TRYING_S * TICK_HZ)):
            if not len(self.contacts(-CLEAR_M)):
                break
            self.move(self.centre + away, self.turn)
            yield

    def opened_for(self, width: float) -> float:
        return self.jaws.closure_for(width + OPENING_M)

    def while_wanted(self, also: Callable[[], object]) -> Iterator[int]:
        """Counts ticks. After a click it goes on until the next, and a drag ends when the button comes up."""
        dragging = False
        for tick in itertools.count():
            if self.is_pressed_anew or (dragging and not self.steering.down_for) or not also():
                break
            dragging |= self.steering.down_for > CLICK_FRAMES
            yield tick
        self.presses = self.steering.presses

    def _close_on(self, width: float) -> bool:
        """Close each digit until it presses on something. Returns whether the thumb or first two fingers still move."""
        step, meeting = CLOSING_PER_S / TICK_HZ, self.jaws.closure_for(width)
        pressing = [region_of(part) for part in self.contacts(SQUEEZE_M)["part"].tolist()]
        free = (self._closures < min(meeting + 0.25, 1.0)) & ~np.isin(range(1, 6), pressing)
        self._closures = self._closures + step * free
        self._level_at = min(self._level_at + step, meeting)
        return bool(free[:3].any())


def _level(closures: float | np.ndarray) -> float:
    """The closure at which the jaws are level: the thumb's."""
    return max(float(np.ravel(closures)[0]), 0.0)
