"""What a person did, as the retargeter needs it: where the hand went, and which objects it carried where."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from sim.frame import TICK_HZ, AddObject, DeleteObject, Frame, MoveObject, Reset, UseScene
from sim.hand.shape import Side
from sim.retarget.transforms import rigid
from sim.world.scene import SceneObject

FPS = 30
CUTS = (Reset, UseScene, AddObject, MoveObject, DeleteObject)  # after which the scene is another
LONGEST_LAPSE_FRAMES = 9  # a hold that comes back sooner is the same carry
LIFT_OFF_M, LIFT_OFF_TURN = 0.008, np.radians(6)  # a held object that has moved less is still where it was
LEAST_CARRY = 2.0  # times that; a hold that moves its object less carries nothing


class Carry(NamedTuple):
    body: int
    first: int  # the frame of its take at which the object begins to move
    path: np.ndarray  # (frames, 7): the object's poses from then on
    rest: np.ndarray | None  # its pose soon after it is let go; None if the take ends with it in the hand
    before: np.ndarray  # (objects, 7): where the robot will find every object, as it pushes none of them

    @property
    def is_released(self) -> bool:
        return self.rest is not None

    @property
    def last(self) -> int:
        return self.first + len(self.path) - 1


class Take(NamedTuple):
    """A stretch in which only hands change the scene. Its frames are those in which the hand was seen."""

    start: float  # when the scene was set, in the source's time
    times: np.ndarray
    keypoints: np.ndarray  # (frames, 21, 3)
    items: tuple[SceneObject, ...]
    carries: list[Carry]
    after: np.ndarray  # (objects, 7): where the robot leaves every object that it does not hold


@dataclass
class _Hold:
    body: int
    first: int
    before: np.ndarray
    path: list[np.ndarray] = field(default_factory=list)  # it goes on during a lapse
    held_frames: int = 0


class TakeCollector:
    """A sink that splits frames into takes. A hand that holds two objects at once counts as holding the first."""

    def __init__(self, side: Side) -> None:
        self._side, self._takes, self._first_tick = side, list[Take](), -1
        self._latest: Frame | None = None
        self._begin(0.0)

    def take(self, frame: Frame) -> None:
        self._first_tick = frame.tick if self._first_tick < 0 else self._first_tick
        time = (frame.tick - self._first_tick) / TICK_HZ
        if any(type(command) in CUTS for command in frame.commands):
            self._end()
            self._begin(time)
        for body in frame.contacts["body"].tolist() if len(frame.near) else ():
            self._untouched.setdefault(body, (self._latest if self._latest and self._times else frame).poses[body])
        self._latest = frame
        if frame.tick % (TICK_HZ // FPS) == 0 and (hand := frame.hands.get(self._side)):
            self._times.append(time)
            self._keypoints.append(hand.joints[:, :3])
            self._follow_hold(frame, [hold.body for hold in frame.holds if hold.side == self._side])

    def finish(self) -> list[Take]:
        self._end()
        return self._takes

    def _begin(self, start: float) -> None:
        self._start, self._times, self._keypoints = start, list[float](), list[np.ndarray]()
        self._carries, self._untouched = list[Carry](), dict[int, np.ndarray]()
        self._hold: _Hold | None = None

    def _end(self) -> None:
        self._end_hold()
        if self._times and self._latest:
            items, after = tuple(body.item for body in self._latest.objects), self._unpushed(self._latest)
            keypoints = np.array(self._keypoints, float)
            self._takes.append(Take(self._start, np.array(self._times), keypoints, items, self._carries, after))

    def _unpushed(self, frame: Frame) -> np.ndarray:
        poses = frame.poses.astype(float)
        for body, pose in self._untouched.items():
            poses[body] = pose
        return poses

    def _follow_hold(self, frame: Frame, held: list[int]) -> None:
        if self._hold and len(self._hold.path) - self._hold.held_frames >= LONGEST_LAPSE_FRAMES:
            self._end_hold()
        if held and not self._hold:
            self._hold = _Hold(held[0], len(self._times) - 1, self._unpushed(frame))
        if hold := self._hold:
            hold.path.append(frame.poses[hold.body])
            hold.held_frames = len(hold.path) if hold.body in held else hold.held_frames

    def _end_hold(self) -> None:
        hold, self._hold = self._hold, None
        if not hold:
            return
        path = np.array(hold.path[: hold.held_frames], float)
        turned = (rigid(path[0]).inv() * rigid(path)).rotation.magnitude()
        moved = np.maximum(np.linalg.norm(path[:, :3] - path[0, :3], axis=1) / LIFT_OFF_M, turned / LIFT_OFF_TURN)
        if moved.max() > LEAST_CARRY:
            still, rest = max(int(np.argmax(moved > 1)) - 2, 0), hold.path[-1] if len(path) < len(hold.path) else None
            self._carries.append(Carry(hold.body, hold.first + still, path[still:], rest, hold.before))
            self._untouched.pop(hold.body, None)
