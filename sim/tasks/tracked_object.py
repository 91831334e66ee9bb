"""An object of a task, followed from one look to the next."""

import itertools
import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from sim.frame import Frame
from sim.hand import MIDDLE_KNUCKLE
from sim.hand.shape import SIDES, Side
from sim.rig.rotations import quat, rotate
from sim.rig.vectors import ZERO, scale, sub
from sim.tasks.measures import hands_within
from sim.tasks.relations import TOUCHING_M, Placed, is_within

LIFTED_M = 0.03  # from where it lay to its lowest point
WITH_HAND_M = 0.01  # a hand this near an object in the air is carrying it
FALLING_M_S = 0.7  # reached in a fall of 2.5 cm; people set things down more slowly
LYING_M_S, LYING_S = 0.005, 0.05  # an object that stays this level for this long, untouched, lies on something
OUT_OF_SIGHT = math.radians(75)  # from where the head points: beyond a head-mounted tracker's 150°
IN_SIGHT = math.radians(45)
LOST_S = 0.2  # since a hand was last measured


class Sight(NamedTuple):
    eye: np.ndarray
    gaze: np.ndarray  # of length one

    @classmethod
    def of(cls, head_to_world: np.ndarray) -> "Sight":
        return cls(head_to_world[:3], np.array(rotate(quat(head_to_world[3:]), (0.0, 0.0, -1.0))))

    def angle_to(self, point: np.ndarray) -> float:
        return math.acos(np.clip(self.gaze @ (point - self.eye) / max(math.dist(point, self.eye), 1e-9), -1, 1))


SEATED = Sight(np.array([0.0, -0.57, 0.42]), np.array([0.0, 0.74, -0.672]))  # where no headset says otherwise


class TrackedObject:
    def __init__(self, body: int, start: Placed) -> None:
        self.body, self.start, self.placed = body, start, start
        self.velocity, self.height = ZERO, 0.0  # its lowest point, above where it lay
        self.holding: set[Side] = set()  # as the grasp rule says
        self.at_it: set[Side] = set()  # those, and the hands that are near it
        self.is_carried = False
        self.first_hand: Side | None = None  # to carry it
        self._centre = start.centre.tolist()
        self._seen: tuple[Frame, Sight] | None = None  # at the last look
        self._lay_at, self._still_for = max(start.lowest, 0.0), 0.0

    @property
    def hands(self) -> set[Side]:
        """Those that have it, whatever the grasp rule: an open palm may carry it too."""
        return self.at_it if self.is_carried else self.holding

    @property
    def is_falling(self) -> bool:
        return not self.holding and bool(self.velocity[2] < -FALLING_M_S)

    @property
    def is_on_table(self) -> bool:
        return -LIFTED_M < self.placed.lowest < TOUCHING_M

    @property
    def has_landed(self) -> bool:
        return self.placed.lowest < TOUCHING_M or (not self.holding and abs(self.height) < TOUCHING_M)

    @property
    def is_in_sight(self) -> bool | None:
        """Whether its hand is. None if that is at the edge of sight, or there is none."""
        if not (self.hands and self._seen):
            return None
        frame, sight = self._seen
        if frame.robot:
            angle, is_lost = sight.angle_to(frame.robot.base[:3]), False
        elif hand := frame.hands.get(min(self.holding or self.hands)):
            angle, is_lost = sight.angle_to(hand.joints[MIDDLE_KNUCKLE, :3]), frame.time - hand.time > LOST_S
        else:
            return None
        return True if angle < IN_SIGHT else False if is_lost or angle > OUT_OF_SIGHT else None

    def follow(self, frame: Frame, elapsed: float, sight: Sight, others: Iterable[Placed]) -> None:
        self.placed, self._seen = Placed.at(self.placed.shape, frame.poses[self.body]), (frame, sight)
        before, self._centre, lowest = self._centre, self.placed.centre.tolist(), self.placed.lowest
        self.velocity = scale(sub(self._centre, before), 1 / elapsed)
        self.holding = {hold.side for hold in frame.holds if hold.body == self.body}
        self.at_it = self.holding.union(itertools.compress(SIDES, hands_within(frame.near, self.body, WITH_HAND_M)))
        self._still_for = self._still_for + elapsed if not self.at_it and abs(self.velocity[2]) < LYING_M_S else 0.0
        if self._still_for > LYING_S:
            self._lay_at = max(lowest, 0.0)
        elif not self.first_hand:
            self._lay_at = min(self._lay_at, max(lowest, 0.0))  # it may have started in the air
        self.height = lowest - self._lay_at
        self.is_carried = bool(self.at_it) and min(lowest, abs(self.height)) >= LIFTED_M
        if self.is_carried and not self.holding:
            self.is_carried = not any(
                other.centre[2] < self.placed.centre[2] and is_within(self.placed, other, TOUCHING_M)
                for other in others
            )
        if self.is_carried:
            self.first_hand = self.first_hand or min(self.holding or self.at_it)
