"""Opening and saving animations, undo, and the draft that is kept meanwhile."""

import time
from pathlib import Path

from imgui_bundle import imgui

from sim.errors import InputError
from sim.studio.animation_file import built_in_animations
from sim.studio.document import Document, WouldReplace, drafts
from sim.view.window.notices import Notices
from sim.view.window.widgets import button, lines, may_replace, shortcut, text_field, typed_path, was_entered

DRAFT_EVERY_S = 2.0
MOST_LISTED = 12
_ON_ENTER = imgui.InputTextFlags_.enter_returns_true


class FileBar:
    def __init__(self, document: Document, notices: Notices) -> None:
        self.document, self._notices = document, notices
        self._path, self._opening = str(document.path or ""), ""
        self._listed: dict[str, list[Path]] = {}
        self._question, self._drafted_at = "", 0.0
        if waiting := drafts():
            notices.say(f"Unsaved work from before is under Open: {waiting[0].stem}")

    def open(self, given: str | Path | None) -> None:
        with self._notices.trying():
            opened, draft = Document(given), self.document.keep_draft()
            opened.editor.constraints = self.document.editor.constraints
            self.document, self._path = opened, str(opened.path or "")
            self._notices.say(f"Opened {opened.name}" + ". The work that was unsaved is under Open" * bool(draft))

    def keep_draft(self) -> None:
        """Call it between edits."""
        if time.monotonic() > self._drafted_at + DRAFT_EVERY_S:
            self._drafted_at = time.monotonic()
            with self._notices.trying():
                self.document.keep_draft()

    def draw(self) -> None:
        if button("New"):
            self.open(None)
        imgui.same_line()
        if button("Open", tip="Ctrl+O, or drop a file on the window") or shortcut(imgui.Key.o):
            nearby = sorted(Path().glob("*.toml"))
            self._listed = {"Unsaved": drafts(), "This folder": nearby, "Examples": [*built_in_animations().values()]}
            imgui.open_popup("open")
        self._draw_opening()
        imgui.same_line()
        hint = f"{self.document.name}.toml"
        self._path = text_field("##file", self._path, hint, lines(20))
        entered = was_entered()
        imgui.same_line()
        saving = imgui.is_key_chord_pressed(imgui.Key.mod_ctrl.value | imgui.Key.s.value)
        if button("Save", tip="Ctrl+S") or saving or entered:
            self._path = self._path.strip() or hint
            self._save()
        if may_replace(self._question):
            self._save(replace=True)
        editor = self.document.editor
        imgui.same_line(spacing=lines(1.2))
        if button("Undo", editor.can_undo, "Ctrl+Z") or shortcut(imgui.Key.z):
            editor.undo()
        imgui.same_line()
        if button("Redo", editor.can_redo, "Ctrl+Y") or shortcut(imgui.Key.y) or shortcut(imgui.Key.z, shift=True):
            editor.redo()
        imgui.same_line(spacing=lines(1.2))
        imgui.text_disabled("Not saved yet; a draft is kept" if self.document.unsaved else "")

    def _save(self, replace: bool = False) -> None:
        path = Path(typed_path(self._path))
        try:
            self.document.save(path if path.suffix or not path.name else path.with_suffix(".toml"), replace)
        except WouldReplace as error:
            self._question = str(error)
            imgui.open_popup("replace")
        except InputError as error:
            self._notices.say(str(error), is_fault=True)
        else:
            self._path = str(self.document.path)
            self._notices.say(f"Saved {Path(self._path).absolute()}")

    def _draw_opening(self) -> None:
        if not imgui.begin_popup("open"):
            return
        if imgui.is_window_appearing():
            imgui.set_keyboard_focus_here()
        imgui.set_next_item_width(lines(24))
        entered, self._opening = imgui.input_text_with_hint("##open", "A path, then Enter", self._opening, _ON_ENTER)
        if entered and self._opening.strip():
            self.open(typed_path(self._opening))
            imgui.close_current_popup()
        for heading, paths in self._listed.items():
            if paths:
                imgui.separator_text(heading)
            for path in paths[:MOST_LISTED]:
                if imgui.selectable(f"{path.stem}##{heading}", False)[0]:
                    self.open(path)
        imgui.end_popup()
