"""The participant that stands for the page's server, which is another process. `live.py` is the other end.

The server asks for a frame, and gets the next tick's as soon as it is made. With no visitor, it does not ask.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from sim.errors import InputError
from sim.frame import Frame, HeadSample, Pulse, Recentre, Sample, Status
from sim.hand.shape import Side
from sim.inputs.steamvr.connection import ROOM_TO_WORLD
from sim.inputs.webxr.headset import Anchor, own_headset
from sim.inputs.webxr.tracking import IN_ROOM, Tracking, pose_in_world
from sim.participant import drained, handles
from sim.runtime.link import Link, wait_for
from sim.session.live.command_preloader import CommandPreloader
from sim.session.live.frame_stream import FrameEncoder
from sim.session.live.remote import NEXT, Setup
from sim.view.browser.address import Address, Serving

NAME = "browser"
FRESH_S = 0.2  # an older pulse is not worth playing


class PageTick(NamedTuple):
    frame: Frame
    head_to_world: np.ndarray | None  # of the page that drives, or last drove
    anchors: dict[Side, tuple[Anchor, float]]
    pulses: list[Pulse]


class BrowserLink(CommandPreloader):
    """It serves the page from when it is made, and gives the head's samples. Inputs may then use `served_headset`."""

    def __init__(self, setup: Setup, serving: Serving, censor: Callable[[Frame], Frame] = lambda frame: frame) -> None:
        """Pages get what `censor` leaves of each frame."""
        super().__init__(NAME, setup.scene)
        self._headset, self._censor, self._encoder = own_headset(), censor, FrameEncoder()
        self._reports, self._room_to_world = self._headset.listen(), np.array(ROOM_TO_WORLD)
        self._head: np.ndarray | None = None
        self._asked, self._serving, self.address = False, serving, Address(())
        crash = "the page's server has crashed"
        server = "sim.view.browser.live:serve"
        self._link = Link(server, setup, serving, crash=crash, receive=self._receive, on_end=self._on_end)
        try:
            pose_in_world(tuple(IN_ROOM), IN_ROOM)  # loads its compiled loop
            wait_for(self._link.answered)
            if self._link.error:
                raise self._link.error
        except BaseException:
            self.close()
            raise
        self._headset.served = True

    def announce(self) -> None:
        self.address.announce(self._serving)

    def poll(self, time: float) -> Sequence[Sample]:
        samples: list[Sample] = [*super().poll(time)]
        if (reports := drained(self._reports)) and (head := reports[-1].head):
            self._head = pose_in_world(head, self._room_to_world)
            samples.append(HeadSample(time, self._head))
        return samples

    def take(self, frame: Frame) -> None:
        if self._asked:
            self._asked = False
            pulses = [pulse for pulse in drained(self._headset.pulses) if frame.time - pulse.time < FRESH_S]
            shown = self._encoder.encode(self._censor(frame)._replace(events=(), commands=(), samples=()))
            self._link.send(PageTick(shown, self._head, dict(self._headset.anchors), pulses))

    def close(self) -> None:
        self._headset.served = False
        self._headset.stop_listening(self._reports)
        self._link.close()
        super().close()

    @handles(Recentre)
    def _recentre(self, command: Recentre) -> None:
        self._room_to_world, self._head = np.array(command.room_to_world), None

    def _receive(self, message: Any) -> None:
        if isinstance(message, Tracking):
            self._headset.report(message)
        elif isinstance(message, Address):
            self.address = message
        elif isinstance(message, str) and message == NEXT:
            self._asked = True
        else:
            self.send(message)

    def _on_end(self, error: InputError | None) -> None:
        self.send(Status(NAME, faults=(f"{error}; the session goes on without the page",)))
