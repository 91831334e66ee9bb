"""The operator's panels and keys for a live session, over either the window's own picture or the headset's."""

from collections.abc import Sequence
from contextlib import AbstractContextManager

import numpy as np
from imgui_bundle import imgui

from sim.frame import Frame, Reset, Rezero, Steering
from sim.inputs import mouse
from sim.session.live.mesh_import import Importer
from sim.session.live.remote import RemoteSession
from sim.view.camera import Camera
from sim.view.controls import Button, glove_buttons, has_clay, messages, scene_buttons
from sim.view.window import mouse_input as steering
from sim.view.window.marks import GREEN, draw_plumb_line
from sim.view.window.notices import Notices, draw_messages
from sim.view.window.panels import editor as editing
from sim.view.window.panels import sculpt_tools as sculpting
from sim.view.window.panels.choices import ChoicePanel
from sim.view.window.panels.diagnostics import Diagnostics
from sim.view.window.panels.meshes import ask_for_mesh, draw_progress, draw_refusal
from sim.view.window.panels.recording import RecordingPanel
from sim.view.window.panels.save_scene import SavingPanel
from sim.view.window.panels.webcam import WebcamPanel
from sim.view.window.shell import Window
from sim.view.window.widgets import (
    SIDEBAR_LINES,
    align_right,
    button_row,
    card,
    key_line,
    make_room,
    pressed,
    section,
    toggle,
    toolbar,
)

Keys = Sequence[tuple[str, str]]
KEYS = [("R", "reset"), ("H", "hide the panels")]
EDITOR, SCULPTING, DIAGNOSTICS = "Edit scene", "Sculpting", "Diagnostics"


class Console(AbstractContextManager["Console"]):
    """In a blinded session it offers no panel, recording or editing: those would tell or change the condition."""

    def __init__(self, window: Window, session: RemoteSession) -> None:
        self._window, self._session, self._notices = window, session, Notices()
        self._importer = Importer(session.scene.table, session.send)
        self._recording = RecordingPanel(session.send, self._notices)
        self._editor = editing.SceneEditor(session.scene.table, session.send)
        self._saving = SavingPanel(session.scene, self._notices)
        self._diagnostics, self._sculpting = Diagnostics(session), sculpting.SculptingPanel(session)
        self._choices, self._webcam = ChoicePanel(), WebcamPanel(window.context, session.scene.table)
        self._steering: Steering | None = None
        self._panel = SCULPTING if has_clay(session.frame) and not session.blinded else ""  # the one that is open
        self._hidden = False
        self.overlays = self._diagnostics.overlays

    @property
    def is_editing(self) -> bool:
        return self._panel == EDITOR and not self._hidden

    def take(self, frame: Frame) -> None:
        """Call this with every frame, drawn here or not."""
        if self._session.blinded:
            return self._window.dropped.clear()
        while self._window.dropped:
            self._importer.add_file(self._window.dropped.pop(0))
        self._importer.take(frame)
        self._recording.take(frame)
        self._diagnostics.take(frame)
        self._saving.report()

    def previewed(self, frame: Frame) -> Frame:
        """The frame to draw. The editor has the pointer in place of the mouse hand, so that hand is left out."""
        if not self.is_editing:
            return frame
        return self._editor.previewed(frame._replace(hands={}) if mouse.NAME in frame.statuses else frame)

    def draw(self, frame: Frame, camera: Camera, buttons: Sequence[Button] = (), keys: Keys = ()) -> None:
        """`camera` is the one whose picture fills the window; `buttons` and `keys` are that picture's own."""
        keys, top = self._obey(frame, camera, keys), 0.0
        self._recording.draw_border()
        if not self._hidden:
            if self._session.preview:
                self._webcam.draw(self._session.preview, frame, camera)
            with toolbar("keys", at_top=False):
                key_line(keys)
            with toolbar("tools", at_top=True):
                self._draw_tools(frame, buttons)
                top = imgui.get_window_height()
            if self._panel:
                with card("panel", (1.0, 0.0), SIDEBAR_LINES, below=top):
                    self._draw_panel(frame)
        draw_messages([*messages(frame), *self._notices.current()], below=top)
        self._choices.draw(frame, self._session.send)
        draw_progress(self._importer)
        draw_refusal(self._importer)

    def __exit__(self, *_: object) -> None:
        self._importer.close()
        self._saving.close()

    def _obey(self, frame: Frame, camera: Camera, keys: Keys) -> Keys:
        """Act on the pointer and keys. Returns those that now do something."""
        send = self._session.send
        if self.is_editing:
            self._editor.obey(frame, camera)
            keys = [*editing.KEYS, *keys]
        elif mouse.NAME in frame.statuses:
            self._steering = steering.steered(self._steering, camera)
            if self._steering:
                send(self._steering)
            if (marker := frame.statuses[mouse.NAME].marker) and frame.holds:
                foot = np.array(marker[:3])
                draw_plumb_line(np.r_[foot[:2], foot[2] + 0.03], foot, marker[3], GREEN, camera)
            keys = steering.keys_for(frame, keys)
        else:
            keys = [*keys, ("0", "centre the hands" if self._session.preview else "re-zero the gloves")]
            if pressed(imgui.Key._0):
                send(Rezero())
        if has_clay(frame):
            self._sculpting.obey_keys()
            keys = [*keys, *sculpting.KEYS]
        if pressed(imgui.Key.r):
            send(Reset())
        self._hidden ^= pressed(imgui.Key.h)
        return [*keys, *KEYS]

    def _draw_tools(self, frame: Frame, buttons: Sequence[Button]) -> None:
        session, panels = self._session, []
        if frame.tick < 0:
            return imgui.text_disabled("glovesim")
        if not session.blinded:
            panels = [EDITOR, *[SCULPTING] * has_clay(frame), DIAGNOSTICS]
            self._recording.draw(frame)
            make_room("Reset scene")
        gloves = glove_buttons(session.send) if session.blinded or mouse.NAME not in frame.statuses else []
        button_row([*scene_buttons(session.send), *buttons, *gloves])
        for number, name in enumerate(panels):
            align_right(panels[number:])
            if toggle(name, name == self._panel):
                self._panel = "" if name == self._panel else name
        if self._panel not in panels:
            self._panel = ""

    def _draw_panel(self, frame: Frame) -> None:
        if self._panel == SCULPTING:
            self._sculpting.draw(frame)
        elif self._panel == DIAGNOSTICS:
            self._diagnostics.draw(frame)
        else:
            if section("Objects"):
                self._editor.draw(frame)
            if section("Add"):
                ask_for_mesh(self._importer)
            if section("Save the scene"):
                self._saving.draw(frame)
