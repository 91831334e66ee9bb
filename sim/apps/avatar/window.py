"""The avatar's window: its panels, and the gestures that reach it from a glove or a dropped file."""

import math
from collections.abc import Sequence

import numpy as np
from imgui_bundle import imgui

from sim.apps.avatar.motion_panel import MotionPanel
from sim.apps.avatar.performer import Performer
from sim.apps.avatar.play_panel import PlayPanel
from sim.apps.avatar.pose_panel import BodyPosePanel
from sim.apps.avatar.signal_files import motions_in
from sim.apps.avatar.stage import AvatarStage
from sim.apps.live_hands import LiveHands
from sim.avatar.motions import Motion
from sim.frame import GestureEvent
from sim.gestures.library import Library
from sim.view.controls import Message, messages
from sim.view.window.canvas import Canvas
from sim.view.window.notices import Notices, draw_messages
from sim.view.window.orbit import Orbit
from sim.view.window.panels.diagnostics import draw_inputs
from sim.view.window.shell import Window
from sim.view.window.widgets import SIDEBAR_LINES, card

EDITING_LINES = 29.0
HINT = "1 to 9: gestures.   Drag: look around.   Wheel: zoom.   Drop a signal file to perform its gestures."


def show(performer: Performer, library: Library, live: LiveHands | None, first: Sequence[Motion]) -> None:
    """`library` recognises the signal files that are dropped on the window."""
    with Window("glovesim perform") as window:
        content = _AvatarWindow(window, performer, library, live)
        if first:
            performer.perform(first)
        for _ in window.frames():
            content.draw()


class _AvatarWindow:
    def __init__(self, window: Window, performer: Performer, library: Library, live: LiveHands | None) -> None:
        self._window, self._performer, self._library, self._live = window, performer, library, live
        self._stage, self._canvas, self._notices = AvatarStage(window.context), Canvas(window), Notices()
        self._orbit = orbit = Orbit(furthest=12.0)
        orbit.centre, orbit.distance = np.array([-0.42, 0.16, 1.12]), 3.9  # to one side of the panels
        orbit.azimuth, orbit.elevation = math.radians(158), math.radians(8)
        self._posing, self._tab = BodyPosePanel(performer, self._notices), "Perform"
        self._tabs = {
            "Perform": PlayPanel(performer, self._notices).draw,
            "Poses": self._posing.draw,
            "Motions": MotionPanel(performer, self._notices).draw,
        }

    def draw(self) -> None:
        self._take_gestures()
        self._orbit.steer()
        with card("panels", (1.0, 0.0), SIDEBAR_LINES if self._tab == "Perform" else EDITING_LINES):
            self._draw_tabs()
        with card("notices", (0.0, 1.0), lines=46):
            self._notices.draw(HINT)
        joints = self._performer.advance(min(imgui.get_io().delta_time, 0.25))
        camera = self._orbit.camera(self._canvas.aspect)
        state = np.concatenate([camera.world_to_eye, joints], axis=None)
        self._canvas.fill(lambda target: self._stage.draw(target, camera, joints), state)

    def _draw_tabs(self) -> None:
        if imgui.begin_tab_bar("tabs"):
            for label, draw in self._tabs.items():
                if imgui.begin_tab_item(label)[0]:
                    if label != self._tab:
                        self._open(label)
                    draw()
                    imgui.end_tab_item()
            imgui.end_tab_bar()
        if self._tab == "Perform" and self._live and (frame := self._live.newest):
            imgui.separator_text("Inputs")
            draw_inputs(frame)

    def _open(self, tab: str) -> None:
        """The libraries are read again, in case they have been typed in."""
        self._tab, performer = tab, self._performer
        with self._notices.trying():
            performer.poses.reload()
            performer.motions.reload()
            performer.hold(self._posing.pose if tab == "Poses" else performer.poses[performer.start])

    def _take_gestures(self) -> None:
        performer, live, dropped = self._performer, self._live, self._window.dropped
        if dropped:
            paths, dropped[:] = dropped[:], []
            with self._notices.trying():
                self._perform(
                    [motion for path in paths for motion in motions_in(path, self._library, performer.motions)]
                )
        if not live:
            return
        for event in (event for frame in live.frames() for event in frame.events):
            if isinstance(event, GestureEvent) and self._tab != "Poses":
                with self._notices.trying():
                    self._perform([performer.motions.for_gesture(event.name)])
        newest = live.newest
        draw_messages(messages(newest) if newest else [Message(live.failure, True)] * bool(live.failure))

    def _perform(self, motions: Sequence[Motion]) -> None:
        self._performer.perform(motions)
        self._notices.say(f"Recognised {', '.join(self._performer.playing)}")
