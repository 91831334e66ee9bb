"""A live session, in the process that serves its page. `link.py` is the other end."""

import sys
import threading
import time
from multiprocessing.connection import Connection
from typing import Any

from sim.inputs.webxr.tracking import Tracking
from sim.session.live.clock import TURN_S
from sim.session.live.remote import NEXT, RemoteSession, Setup
from sim.view.browser.address import Serving
from sim.view.browser.link import PageTick
from sim.view.browser.picture import PagePicture
from sim.view.browser.remote_gl import Context
from sim.view.browser.server import Server
from sim.view.controls import glove_buttons, messages
from sim.view.headset.boards import Boards, offered_buttons
from sim.view.panels import Panel
from sim.view.table_placement import TablePlacer

IDLE_S, STARTING_S = 0.004, 0.25  # between looks for a visitor, and for the session's first frame


def serve(pipe: Connection, setup: Setup, serving: Serving) -> None:
    """Runs until the session ends this process."""
    sys.setswitchinterval(TURN_S)
    session = _Session(pipe, setup)
    with Server(serving, lambda message: session.send(message) if isinstance(message, Tracking) else None) as server:
        picture = PagePicture(setup.scene, session.frame)
        wearer = _Wearer(session, picture.context)
        session.send(server.address)
        while True:
            if not server.is_awaited():
                time.sleep(IDLE_S)
            elif tick := session.next_tick():
                picture.show(tick.frame, wearer.panels(tick), tick.anchors)
                server.publish(picture, tick.pulses)
            else:
                server.publish(picture)


class _Session(RemoteSession):
    """Its frames come as soon as they are made, and any thread may send."""

    def __init__(self, pipe: Connection, setup: Setup) -> None:
        super().__init__(pipe, setup)
        self._sending = threading.Lock()

    def send(self, message: Any) -> None:
        with self._sending:
            super().send(message)

    def next_tick(self) -> PageTick | None:
        if not self._asked:
            self.send(NEXT)
        self._asked = not self._pipe.poll(STARTING_S)
        if self._asked:
            return None
        tick: PageTick = self._pipe.recv()
        self.frame = self._decoder.decode(tick.frame)
        return tick._replace(frame=self.frame)


class _Wearer:
    """The buttons and prompts of the person in the headset, and where their room is."""

    def __init__(self, session: RemoteSession, context: Context) -> None:
        self._session = session
        self._boards, self._placer = Boards(context), TablePlacer(session, kept=False)

    def panels(self, tick: PageTick) -> list[Panel]:
        frame, placer = tick.frame, self._placer
        placer.head_to_world = tick.head_to_world
        if placer.take(frame):
            self._boards.unplace()
        if tick.head_to_world is None:
            return []
        self._boards.follow(tick.head_to_world)
        table = [*placer.head_buttons, placer.hand_buttons[0]]
        has_glove = any(name.startswith("glove") for name in frame.statuses)
        buttons = offered_buttons(frame, self._session, glove_buttons(self._session.send) * has_glove + table)
        if len(buttons) == 1:  # a study is waiting for its participant, whose room no earlier session has kept
            buttons += table
        return self._boards.buttons(frame, buttons) + self._boards.messages(messages(frame))
