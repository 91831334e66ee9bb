"""A live session, as a view's process sees it. `view_link.py` is the other end."""

import pkgutil
from collections import deque
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

from sim.frame import TICK_HZ, Command, Frame, Sample, SessionState, Status
from sim.session.live.frame_stream import FrameDecoder
from sim.world.contacts import NO_CONTACTS
from sim.world.joints.mechanisms import start_poses
from sim.world.meshes.shape import load_shape
from sim.world.scene import Scene
from sim.world.world import Body

NEXT = "next"  # asks for a frame, its `Timing`s and a preview; the answer is None once the session has ended
REPLY_WAIT_S = 0.002  # a session that is busy for longer must not hold up the headset
TIMINGS_KEPT = 2 * TICK_HZ


class Timing(NamedTuple):
    work: float  # seconds that a tick took
    interval: float  # seconds since the one before it began


class Setup(NamedTuple):
    """What a view knows before the first frame."""

    scene: Scene
    grasp: str
    blinded: bool = False  # a person in a study may see the view, so it must not show how the session is set up


class RemoteSession:
    """A view is a function of one of these. It returns when the user closes it, or once `ended` is true."""

    def __init__(self, pipe: Connection, setup: Setup) -> None:
        self.scene, self.blinded, self.ended = setup.scene, setup.blinded, False
        self.frame = _before_the_start(setup)  # the last that came
        self.timings: deque[Timing] = deque(maxlen=TIMINGS_KEPT)
        self.preview: Any = None  # an input's, such as a webcam's picture; only for the window on this computer
        self._pipe, self._asked, self._decoder = pipe, False, FrameDecoder()

    def newest(self) -> Frame:
        """The newest frame, with every event and Command since the last call. The session starts at the first call."""
        if not self._asked:
            self._pipe.send(NEXT)
            self._asked = True
        if self._pipe.poll(REPLY_WAIT_S):
            answer, self._asked = self._pipe.recv(), False
            if answer is not None:
                frame, timings, self.preview = answer
                self.frame = self._decoder.decode(frame)
                self.timings.extend(timings)
                return self.frame
            self.ended = True
        return self.frame._replace(events=(), commands=())

    def send(self, message: Command | Sample) -> None:
        """Hand something to the next tick. A sample gets that tick's time."""
        self._pipe.send(message)


def run_view(pipe: Connection, view: str, setup: Setup) -> None:
    pkgutil.resolve_name(view)(RemoteSession(pipe, setup))


def _before_the_start(setup: Setup) -> Frame:
    items = setup.scene.objects
    poses = start_poses(items, [load_shape(item) for item in items])
    statuses = {"session": Status("session", prompt="Starting… A first run is slower, as it compiles.")}
    objects = tuple(map(Body, items))
    return Frame(-1, 0.0, {}, objects, poses, NO_CONTACTS, (), (), statuses, (), (), state=SessionState(setup.grasp))
