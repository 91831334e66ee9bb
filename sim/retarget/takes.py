"""What a person did, as the retargeter needs it: where the hand went, and which objects it carried where."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from sim.frame import TICK_HZ, AddObject, DeleteObject, Frame, MoveObject, Reset, UseScene
from sim.hand.shape import Side
from sim.participant import Participant
from sim.retarget.transforms import rigid
from sim.world.editing import PARKED, assembly
from sim.world.scene import SceneObject

FPS = 30
CUTS = (Reset, UseScene)  # after which the robot appears anew
EDITS = (AddObject, MoveObject, DeleteObject)  # through which it goes on
FEWEST_FRAMES = 5  # a shorter take, as before a task first sets out its objects, would be an empty episode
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
    """A stretch from one reset to the next. Its frames are those in which the hand was seen.

    Each array of poses has a row for every item. One that has not been added yet is parked, as a deleted one is.
    """

    times: np.ndarray
    keypoints: np.ndarray  # (frames, 21, 3)
    items: tuple[SceneObject, ...]
    carries: list[Carry]
    after: np.ndarray  # (objects, 7): where the robot leaves every object that it does not hold
    seen: dict[int, np.ndarray]  # where the objects really were: at the last frame, and at the first of each hold
    edited: dict[int, np.ndarray]  # for each frame after which the scene was edited, the poses until then


@dataclass
class _Hold:
    body: int
    first: int
    before: np.ndarray
    path: list[np.ndarray] = field(default_factory=list)  # it goes on during a lapse
    held_frames: int = 0
    grip: tuple[np.ndarray, ...] = ()  # the hand's keypoints and the object's pose, when this hand last held it


class TakeCollector(Participant):
    """A sink that splits frames into takes. A hand that holds two objects at once counts as holding the first.

    The robot has one hand. So it keeps an object that is handed over, until that is put down or the hand takes another.
    """

    def __init__(self, side: Side) -> None:
        self._side, self._takes, self._first_tick = side, list[Take](), -1
        self._latest: Frame | None = None
        self.sides_seen = set[Side]()
        self._begin()

    def take(self, frame: Frame) -> None:
        self._first_tick = frame.tick if self._first_tick < 0 else self._first_tick
        time = (frame.tick - self._first_tick) / TICK_HZ
        if any(type(command) in CUTS for command in frame.commands):
            self._end()
            self._begin()
        earlier = self._latest if self._latest and self._times else frame
        for command in (own for own in frame.commands if isinstance(own, EDITS)):
            self._edited.setdefault(len(self._times) - 1, self._unpushed(earlier))
            if not isinstance(command, AddObject):
                self._forget(assembly(frame.objects, command.body))
            earlier = frame
        for body in frame.contacts["body"].tolist() if len(frame.near) else ():
            self._untouched.setdefault(body, earlier.poses[body])
        self._latest = frame
        self.sides_seen.update(frame.hands)
        if frame.tick % (TICK_HZ // FPS) == 0 and (hand := frame.hands.get(self._side)):
            self._times.append(time)
            self._keypoints.append(hand.joints[:, :3])
            self._follow_hold(frame, [hold.body for hold in frame.holds if hold.side == self._side])

    def finish(self) -> list[Take]:
        self._end()
        return [take for take in self._takes if len(take.times) >= FEWEST_FRAMES] or self._takes

    def _begin(self) -> None:
        self._times, self._keypoints = list[float](), list[np.ndarray]()
        self._seen, self._edited = dict[int, np.ndarray](), dict[int, np.ndarray]()
        self._carries, self._untouched = list[Carry](), dict[int, np.ndarray]()
        self._hold: _Hold | None = None

    def _end(self) -> None:
        self._end_hold()
        if not (self._times and self._latest):
            return
        items, after = tuple(body.item for body in self._latest.objects), self._unpushed(self._latest)
        self._seen[len(self._times) - 1] = self._latest.poses
        carries = [carry._replace(before=padded(carry.before, len(items))) for carry in self._carries]
        seen, edited = (
            {frame: padded(poses, len(items)) for frame, poses in own.items()} for own in (self._seen, self._edited)
        )
        keypoints = np.array(self._keypoints, float)
        self._takes.append(Take(np.array(self._times), keypoints, items, carries, after, seen, edited))

    def _forget(self, bodies: list[int]) -> None:
        """These were put somewhere else, and out of the hand."""
        if self._hold and self._hold.body in bodies:
            self._hold.path.append(self._hold.path[-1])
            self._end_hold()
        for body in bodies:
            self._untouched.pop(body, None)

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
            self._seen[self._hold.first] = frame.poses
        if hold := self._hold:
            hold.path.append(frame.poses[hold.body])
            if hold.body in held:
                hold.held_frames, hold.grip = len(hold.path), (self._keypoints[-1], hold.path[-1])
            elif not held and any(other.body == hold.body for other in frame.holds):
                keypoints, pose = hold.grip
                hold.held_frames = len(hold.path)
                self._keypoints[-1] = (rigid(hold.path[-1]) * rigid(pose).inv()).apply(keypoints)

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
            self._let_be(hold)

    def _let_be(self, hold: _Hold) -> None:
        """The carried object is where the person left it, and so is whatever lay in it, or was joined to it."""
        assert self._latest
        ends = (hold.before, self._latest.poses.astype(float))
        for body in [own for own in self._untouched if own < len(hold.before)]:
            start, end = (rigid(poses[hold.body]).inv().apply(poses[body, :3]) for poses in ends)
            moved = np.linalg.norm(ends[1][body, :3] - ends[0][body, :3])
            if body == hold.body or np.linalg.norm(end - start) < moved / 2:
                del self._untouched[body]


def scene_after(take: Take, number: int) -> np.ndarray:
    """Where the robot should leave the objects after one of the take's carries."""
    return take.carries[number + 1].before if number + 1 < len(take.carries) else take.after


def padded(poses: np.ndarray, count: int) -> np.ndarray:
    """With a row for each object that is added later."""
    return np.vstack([poses, np.tile([*PARKED, 0, 0, 0, 1], (count - len(poses), 1))])
