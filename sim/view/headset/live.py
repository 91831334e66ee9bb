"""A live session in the headset, mirrored to the window. Until there is a headset, the window draws it alone."""

import sys
import time
from typing import Any

import numpy as np

from sim.errors import InputError
from sim.frame import Frame, Status
from sim.inputs import mouse
from sim.inputs.steamvr.connection import SteamVr, open_steamvr
from sim.inputs.steamvr.trackers import SEARCH_EVERY_S
from sim.session.live.remote import RemoteSession
from sim.view.camera import Camera
from sim.view.controls import Button
from sim.view.headset.view import NAME, HeadsetView
from sim.view.window import live as window_view
from sim.view.window.console import Console
from sim.view.window.live import FreeView
from sim.view.window.shell import Window
from sim.view.window.widgets import backdrop

MIRROR_PERIOD_S = 1 / 30  # the window takes its time out of the headset's


def show(session: RemoteSession, openvr: Any = None) -> None:
    """This never starts SteamVR. `openvr` is a stand-in to use in place of the library."""
    try:
        tracking = open_steamvr("tracking", openvr)
    except InputError as error:
        _say_why_not(error)
        return window_view.show(session)
    with tracking, Window("glovesim", vsync=False) as window, Console(window, session) as console:
        free_view = FreeView(window, console, session)
        found = _find_headset(tracking, free_view)
        tracking.close()
        if found:
            try:
                steamvr = open_steamvr("scene", openvr)
            except InputError as error:
                session.send(Status(NAME, "dark", faults=(f"{error}, then start glovesim again",)))
            else:
                with steamvr:  # SteamVR must let go of the textures before their context ends
                    return _show_in_headset(steamvr, session, window, console, free_view)
        if not session.ended:
            free_view.run()


def _find_headset(steamvr: SteamVr, free_view: FreeView) -> bool:
    """Show the window until SteamVR has one. A mouse session does not wait: it would take it from a later program."""
    found, searched = steamvr.connected and steamvr.has_headset(), 0.0

    def search(frame: Frame) -> bool:
        nonlocal found, searched
        if mouse.NAME in frame.statuses:
            return True
        if (now := time.perf_counter()) > searched + SEARCH_EVERY_S:
            steamvr.update(searched := now)
            found = steamvr.connected and steamvr.has_headset()
        return found

    if not found:
        _say_why_not(steamvr.fault or "SteamVR runs without one")
        free_view.run(until=search)
    return found


def _say_why_not(reason: object) -> None:
    print(f"No headset ({reason}), so this uses the window.", file=sys.stderr)


def _show_in_headset(
    steamvr: SteamVr, session: RemoteSession, window: Window, console: Console, free_view: FreeView
) -> None:
    headset, mirrored = HeadsetView(steamvr, window.context, session, free_view.placer), 0.0
    mirror = _Mirror(window, console, headset, free_view)
    while steamvr.connected and not (session.ended or window.closing):
        frame = headset.draw(frozenset(console.overlays))
        console.take(frame)
        if not session.ended and time.perf_counter() > mirrored + MIRROR_PERIOD_S:
            mirrored = time.perf_counter()
            with window.frame():
                mirror.draw(frame)
        steamvr.update(frame.time)


class _Mirror:
    """The middle of the left eye's picture fills the window. While there is none, or on request, a free camera does."""

    def __init__(self, window: Window, console: Console, headset: HeadsetView, free_view: FreeView) -> None:
        self._window, self._console, self._headset, self._free_view = window, console, headset, free_view
        self._is_free = False

    def draw(self, frame: Frame) -> None:
        buttons = self._free_view.table_buttons(frame)
        if self._headset.eyes.trouble:
            return self._free_view.draw(frame, buttons)
        switch = Button("Headset's view" if self._is_free else "Free camera", self._switch)
        buttons = [*self._headset.placer.head_buttons, *buttons, switch]
        if self._is_free:
            return self._free_view.draw(frame, buttons)
        target, camera = self._headset.eyes.targets[0], self._headset.cameras[0]
        shown = np.divide(self._window.pixels, target.size)
        shown /= shown.max()
        backdrop(target.texture, tuple(shown))
        cropped = Camera(camera.world_to_eye, np.diag([*1 / shown, 1, 1]) @ camera.projection)
        self._console.draw(frame, cropped, buttons)

    def _switch(self) -> None:
        self._is_free = not self._is_free
