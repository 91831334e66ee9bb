"""Everything that the person in the headset sees and does, one frame at a time."""

import moderngl

from sim.frame import Frame, HeadSample, Status
from sim.hand.kinematics import AT_ORIGIN
from sim.inputs.steamvr.connection import SteamVr
from sim.inputs.steamvr.errors import DASHBOARD
from sim.participant import StatusFilter
from sim.session.live.remote import RemoteSession
from sim.view.camera import Camera
from sim.view.controls import glove_buttons, messages
from sim.view.headset.boards import Boards, offered_buttons
from sim.view.headset.eyes import Eyes
from sim.view.panels import Panel
from sim.view.renderer import Renderer
from sim.view.table_placement import TablePlacer

NAME = "headset"


class HeadsetView:
    def __init__(
        self, steamvr: SteamVr, context: moderngl.Context, session: RemoteSession, placer: TablePlacer | None = None
    ) -> None:
        self.eyes = Eyes(steamvr, context)
        self.cameras: list[Camera] = self.eyes.cameras(AT_ORIGIN)  # of the last pictures
        self.panels: list[Panel] = []
        self.placer = placer or TablePlacer(session)
        self._steamvr, self._session = steamvr, session
        self._renderer, self._boards = Renderer(context, session.scene), Boards(context)
        self._renderer.limbs.hurried = True
        self._renderer.warm_up(session.frame)
        self._told = StatusFilter(Status(NAME))

    def draw(self, overlays: frozenset[str] = frozenset()) -> Frame:
        """Wait for the headset, then show it the newest frame, which is returned."""
        tracked, send = self.eyes.wait(), self._session.send
        frame = self._session.newest()
        if self._session.ended:
            return frame
        if self.placer.take(frame):  # only now, so that the head moves in the same frame as the hands
            self._boards.unplace()
        self._steamvr.room_to_world = self.placer.room_to_world
        self.placer.head_to_world = head = None if tracked is None else self._steamvr.in_world(tracked)
        if head is not None:
            if frame.tick >= 0:
                send(HeadSample(frame.time, head))
            self._boards.follow(head)
            buttons = offered_buttons(frame, self._session, [*glove_buttons(send), *self.placer.head_buttons])
            self.panels = self._boards.buttons(frame, buttons) + self._boards.messages(messages(frame))
            self._renderer.show(frame, overlays, self.panels)
            self.cameras = self.eyes.cameras(head)
            self.eyes.submit(self._renderer, self.cameras)
        self._report()
        return frame

    def _report(self) -> None:
        trouble = self.eyes.trouble
        status = Status(NAME, "dark", faults=(trouble,)) if trouble else Status(NAME, "drawing")
        if self._steamvr.dashboard_is_open():  # it hides the scene, whichever input is in use
            status = status._replace(interruption=DASHBOARD)
        for changed in self._told.changes(status):
            self._session.send(changed)
