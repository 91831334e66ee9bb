"""Where the Leap was when it saw a frame: face up on the desk, or on the front of a headset that moves."""

import bisect
import math
from collections import Counter, deque
from collections.abc import Iterable

from sim.frame import TICK_HZ, HeadSample
from sim.inputs.leap.frames import FACE_UP, LeapFrame
from sim.rig.poses import Pose, blend, compose, pose
from sim.rig.rotations import Quat, from_axes, from_rotation_vector

# It cannot see a hand that is much nearer than 10 cm, so a hand at that height is the one that touches the table.
ON_DESK = ((0.0, 0.0, -0.1), FACE_UP)
# LeapJS's own mounting: 8 cm in front of the eyes, facing ahead, with its +X to the wearer's left.
LEAP_TO_HEAD = ((0.0, 0.0, -0.08), from_axes((-1.0, 0.0, 0.0), (0.0, 0.0, -1.0), (0.0, -1.0, 0.0)))
SEATED_HEAD = ((0.0, -0.57, 0.45), from_rotation_vector((math.radians(50), 0.0, 0.0)))  # looks down at the table
CLOCK_FRAMES = 30  # few, since the session's clock slips against the Leap's whenever a tick is late
MOST_LATE_S = 0.1
DOUBT_FRAMES = 200  # of hands that face the wrong way for a guessed mount, before that is called a fault
DOUBT_RATIO = 10  # to those that face the right way
_DOUBTS = {
    "head": "it is taken to be on the headset, but sees only palms; if it lies on the desk, give --input leap:desk",
    "desk": "it is taken to lie on the desk, but sees only backs of hands; if it looks down, give --input leap:head",
}


class FrameClock:
    """Turns the service's timestamps into the session's time. The quickest recent frame took `delay` seconds."""

    def __init__(self, delay: float) -> None:
        self.delay = delay
        self._offsets: deque[float] = deque(maxlen=CLOCK_FRAMES)
        self._last = -math.inf

    def seen_at(self, time: float, frame: LeapFrame) -> float:
        if frame.timestamp < self._last:  # the service has restarted
            self._offsets.clear()
        self._last = frame.timestamp
        self._offsets.append(offset := time - frame.timestamp / 1e6)
        return time - self.delay - min(offset - min(self._offsets), MOST_LATE_S)


class Mounting:
    """With no mount `given`, the Leap is on the headset if there is one, and otherwise on the desk."""

    def __init__(self, given: str) -> None:
        self._given = given
        self._heads: deque[HeadSample] = deque(maxlen=TICK_HZ)
        self._suggested = Counter[str]()

    @property
    def mount(self) -> str:
        return self._given or ("head" if self._heads else "desk")

    def description(self) -> str:
        if self.mount == "desk":
            return "on the desk"
        return "on the headset" if self._heads else "no headset, so it is taken to face the table"

    def doubt(self) -> str:
        """A fault, if the hands suggest that the mount was guessed wrongly."""
        agreeing = self._suggested[self.mount]
        against = self._suggested.total() - agreeing
        return _DOUBTS[self.mount] if not self._given and against > max(DOUBT_FRAMES, DOUBT_RATIO * agreeing) else ""

    def note_head(self, head: HeadSample) -> None:
        if self._heads and head.time < self._heads[-1].time:
            self._heads.clear()
        self._heads.append(head)

    def note_hands(self, frame: LeapFrame) -> None:
        self._suggested.update(_suggested_mounts(frame))

    def leap_to_world(self, time: float) -> Pose:
        return ON_DESK if self.mount == "desk" else compose(self._head_at(time), LEAP_TO_HEAD)

    def _head_at(self, time: float) -> Pose:
        if not self._heads:
            return SEATED_HEAD
        after = bisect.bisect(self._heads, time, key=lambda head: head.time)
        start, end = self._heads[max(after - 1, 0)], self._heads[min(after, len(self._heads) - 1)]
        share = 0.0 if start is end else (time - start.time) / (end.time - start.time)
        return blend(pose(start.head_to_world.tolist()), pose(end.head_to_world.tolist()), share)


def recorded_turn(frames: Iterable[LeapFrame]) -> Quat:
    """From the Leap to the world, in a recording. It lay on the desk, unless it saw hardly any palms."""
    suggested = Counter(mount for frame in frames for mount in _suggested_mounts(frame))
    return compose(SEATED_HEAD, LEAP_TO_HEAD)[1] if suggested["head"] > DOUBT_RATIO * suggested["desk"] else FACE_UP


def _suggested_mounts(frame: LeapFrame) -> set[str]:
    """Hands at work are mostly palm down: from a desk the Leap sees their palms, and from a head their backs."""
    return {"desk" if hand.palm_normal[1] < 0 else "head" for hand in frame.hands if hand.palm_normal}
