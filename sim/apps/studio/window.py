"""The studio's panels, put together."""

import sys
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from imgui_bundle import imgui

from sim.apps.live_hands import LiveHands
from sim.apps.studio.appearance import AppearancePanel
from sim.apps.studio.capture import CapturePanel
from sim.apps.studio.files import FileBar
from sim.apps.studio.joints import draw_joints
from sim.apps.studio.keys import TRACK_LINES, KeyPanel
from sim.apps.studio.poses import PosePanel
from sim.apps.studio.recording import RecordPanel
from sim.apps.studio.views import Views
from sim.rig.pose_library import PoseLibrary
from sim.studio.animation import Key
from sim.studio.document import Document
from sim.studio.posture import HandPosture
from sim.view.stage.stage import Stage, StagedHand
from sim.view.window.notices import Notices
from sim.view.window.shell import Window
from sim.view.window.widgets import lines, pane, pressed

POSES_LINES, TABS_LINES = 15.5, 22.0
ACTIVE_FOR_S = 2.0  # after the last sign of life; an idle studio then costs next to nothing
HINT = (
    "Posing goes into the key at the playhead.   Drag a key to retime it; with Shift, all after it too.   "
    "Ctrl+click types a number.   Double-click enlarges a view."
)
_FLAGS = imgui.WindowFlags_
# With no graphics card, blending a background over the whole window would take longer than drawing the hand.
_FILLING = _FLAGS.no_decoration | _FLAGS.no_move | _FLAGS.no_nav | _FLAGS.no_background


def show(document: Document, library: PoseLibrary, live: LiveHands | None = None) -> None:
    """Until the window closes."""
    with Window("glovesim studio") as window:
        studio = _Studio(window, document, library, live)
        with closing(studio.recording):
            try:
                for _ in window.frames():
                    studio.draw()
            finally:
                if draft := studio.files.document.leave():
                    print(f'The unsaved animation is kept: glovesim studio "{draft}"', file=sys.stderr)
            if studio.recording.job:
                window.hide()
                print("Finishing the recording; Ctrl-C abandons it.", file=sys.stderr)
                print(studio.recording.outcome(wait=True), file=sys.stderr)


class _Studio:
    def __init__(self, window: Window, document: Document, library: PoseLibrary, live: LiveHands | None) -> None:
        stage, notices = Stage(window.context, quick=window.in_software), Notices()
        self._window, self._notices, self._views = window, notices, Views(stage, window.in_software)
        self.files, self.recording = FileBar(document, notices), RecordPanel(self._views, notices)
        self._poses, self._keys = PosePanel(library, stage, notices), KeyPanel(notices)
        self._appearance = AppearancePanel(self._views, notices)
        self._capture = CapturePanel(live, notices) if live else None
        self._fitted, self._active_at = document.editor.animation, 0.0
        self._views.fit(self._fitted)

    def draw(self) -> None:
        opened = self.files.document
        self._take_dropped()
        if imgui.is_key_pressed(imgui.Key.escape):
            imgui.internal.close_popups_except_modals()
        imgui.set_next_window_pos((0, 0))
        imgui.set_next_window_size(imgui.get_io().display_size)
        imgui.begin("studio", flags=_FILLING)
        self.files.draw()
        self.recording.draw_progress()
        editor = self.files.document.editor
        if self.files.document is not opened or pressed(imgui.Key.f):
            self._views.fit(editor.animation)
        editor.advance(min(imgui.get_io().delta_time, 0.25))
        live = self._capture.update(editor) if self._capture else None
        hand, spacing = editor.animation.hand, imgui.get_style().item_spacing
        posed = hand.posed(live or editor.posture)
        below = -lines(TRACK_LINES + 1) - imgui.get_frame_height() - 3 * spacing.y
        with pane("poses", (lines(POSES_LINES), below)):
            self._poses.draw(editor)
        imgui.same_line()
        with pane("views", (-lines(TABS_LINES) - spacing.x, below)):
            self._views.draw(StagedHand(hand.side, posed.joints, posed.bones))
        imgui.same_line()
        with pane("tabs", (0, below)):
            self._draw_tabs()
        self._keys.draw(editor)
        self._notices.draw(HINT)
        imgui.end()
        if not imgui.is_any_item_active():
            self._settle(live)
        context = imgui.get_current_context()
        if live or editor.playing or self._poses.is_rendering or (context and context.input_events_trail.size()):
            self._active_at = imgui.get_time()
        self._window.resting = imgui.get_time() > self._active_at + ACTIVE_FOR_S

    def _draw_tabs(self) -> None:
        document = self.files.document
        tabs: dict[str, Callable[[], None]] = {
            "Joints": lambda: draw_joints(document.editor, self._notices),
            "Appearance": lambda: self._appearance.draw(document.editor),
            "Glove": self._draw_capture,
            "Record": lambda: self.recording.draw(document),
        }
        if imgui.begin_tab_bar("tabs"):
            for label, draw in tabs.items():
                if imgui.begin_tab_item(label)[0]:
                    with pane(label, (0, 0)):
                        draw()
                    imgui.end_tab_item()
            imgui.end_tab_bar()

    def _draw_capture(self) -> None:
        if self._capture:
            self._capture.draw(self.files.document.editor)
        else:
            imgui.text_disabled("To capture a live hand, start with: glovesim studio --input glove")

    def _settle(self, live: HandPosture | None) -> None:
        """Nothing is being dragged or typed."""
        editor = self.files.document.editor
        if not (self._capture and self._capture.is_taking):
            editor.commit()
        self.files.keep_draft()
        shown = replace(editor.animation, keys=(Key(0.0, live),)) if live else editor.animation
        if shown is not self._fitted:
            self._fitted = shown
            self._views.fit(shown, only_if_outside=True)

    def _take_dropped(self) -> None:
        while self._window.dropped:
            path = self._window.dropped.pop()
            if Path(path).suffix.lower() == ".toml":
                self.files.open(path)
            else:
                self._appearance.use_background(path)
