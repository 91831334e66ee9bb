"""The participant that stands for a view in another process. `remote.py` is the other end.

A frame is sent only when the view asks for one, so a view that is slow or stuck costs the tick nothing, and gets the
newest state when it comes back.
"""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

from sim.errors import InputError
from sim.frame import Command, Event, Frame, Sample, Status
from sim.inputs.mouse import MouseHand
from sim.participant import Participant, drained
from sim.runtime.link import Link, wait_for
from sim.session.live.command_preloader import CommandPreloader
from sim.session.live.frame_stream import FrameEncoder
from sim.session.live.remote import NEXT, TIMINGS_KEPT, Setup, Timing
from sim.session.live.warm_up import warm_up_changes

NAME = "view"
OPENING_S = 30.0  # a view that takes longer joins a session that is already running
CLOSING_S = 2.0

Censor = Callable[[Frame], Frame]


class ViewLink(CommandPreloader):
    def __init__(self, view: str, setup: Setup, censor: Censor | None = None) -> None:
        """`view` names a function of a `RemoteSession`, as `module:function`. It gets what `censor` leaves."""
        super().__init__(NAME, setup.scene)
        self._censor = censor
        self._sources: Sequence[Participant] = ()
        self.closed = False  # by the user
        self.failure = ""  # why the view is gone, if not for that
        self._ending, self._began, self._interval = False, time.perf_counter(), 0.0
        self._timings: deque[Timing] = deque(maxlen=TIMINGS_KEPT)
        self._unsent: tuple[Frame | None, list[Event], list[Command]] = (None, [], [])
        self._encoder, self._lock = FrameEncoder(), threading.Lock()
        self._opened, self._ticking = threading.Event(), threading.Event()
        self._link = Link(
            "sim.session.live.remote:run_view",
            view,
            setup,
            crash="the view has crashed",
            receive=self._receive,
            on_end=self._on_end,
        )

    def wait_until_open(self) -> None:
        wait_for(self._opened, OPENING_S)

    def get_ready(self, sources: Sequence[Participant]) -> None:
        self._sources = sources
        warm_up_changes()
        self.wait_until_open()

    def commands(self) -> Sequence[Command]:
        now = time.perf_counter()  # a tick begins with this call
        self._began, self._interval = now, now - self._began
        return super().commands()

    def poll(self, time: float) -> Sequence[Sample]:
        samples: Sequence[Any] = super().poll(time)
        return [own._replace(time=time) if "time" in getattr(own, "_fields", ()) else own for own in samples]

    def take(self, frame: Frame) -> None:
        if self.failure or self.closed:
            return
        frame = self._censor(frame) if self._censor else frame
        with self._lock:
            _, events, commands = self._unsent
            events += frame.events
            commands += frame.commands
            self._unsent = (frame, events, commands)
        if self._ticking.is_set():
            self._timings.append(Timing(time.perf_counter() - self._began, self._interval))
        else:
            self._ticking.set()

    def ends_session(self) -> bool:
        if self.failure and self._sources and all(isinstance(source, MouseHand) for source in self._sources):
            raise InputError(f"{self.failure}; the mouse hand needs the window")
        return self.closed

    def close(self) -> None:
        self._ending = True
        self._ticking.set()
        self._link.close(CLOSING_S if self._opened.is_set() else 0.0)
        super().close()

    def _receive(self, message: Any) -> None:
        """On the link's thread: pass a Command or a sample on to the session, or answer a request for a frame."""
        if not (isinstance(message, str) and message == NEXT):
            return self.send(message)
        self._opened.set()
        self._ticking.wait()
        with self._lock:
            frame, events, commands = self._unsent
            self._unsent = (frame, [], [])
        if frame is None or (self._ending and not events and not commands):
            self._link.send(None)
        else:
            frame = frame._replace(events=events, commands=commands, samples=())
            # An input's `preview` goes beside the frame, so that it is never recorded.
            preview = next((source.preview for source in self._sources if hasattr(source, "preview")), None)
            self._link.send((self._encoder.encode(frame), drained(self._timings), preview))

    def _on_end(self, error: InputError | None) -> None:
        if error:
            self.send(Status(NAME, faults=(f"{error}; the session goes on without a view",)))
        self.closed, self.failure = not error, str(error or "")
        self._opened.set()


class BlenderLink(ViewLink):
    """The Blender add-on's server. It is a view that draws nothing, and so has no use for the inputs."""

    def __init__(self, setup: Setup) -> None:
        super().__init__("sim.session.live.blender:serve", setup)

    def get_ready(self, sources: Sequence[Participant]) -> None:
        super().get_ready(())
        if self.failure:
            raise InputError(self.failure)
