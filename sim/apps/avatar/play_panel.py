"""The start and end poses, a button for each gesture, and export."""

import os
from pathlib import Path

from imgui_bundle import imgui

from sim.apps.avatar.performer import Performer
from sim.apps.avatar.pickers import caption, pick_pose
from sim.export.performance import writer_for
from sim.files.names import file_stem
from sim.files.whole_file import whole_file
from sim.view.window.notices import Notices
from sim.view.window.widgets import button, lines, may_replace, pressed, text_field, typed_path

COLUMNS = 3
NUMBER_KEYS = [imgui.Key(imgui.Key._1.value + number) for number in range(9)]


class PlayPanel:
    def __init__(self, performer: Performer, notices: Notices) -> None:
        self._performer, self._notices = performer, notices
        self._path, self._stem, self._taken = "", "avatar", Path()

    def draw(self) -> None:
        performer = self._performer
        for which in ("start", "end"):
            caption(f"{which.title()} pose")
            if name := pick_pose(f"##{which}", getattr(performer, which), performer.poses):
                setattr(performer, which, name)
                performer.hold(performer.poses[name])
        imgui.separator_text("Gestures")
        self._draw_gestures()
        imgui.separator_text("Export the last performance")
        self._draw_export()

    def _draw_gestures(self) -> None:
        width = (imgui.get_content_region_avail().x - (COLUMNS - 1) * imgui.get_style().item_spacing.x) / COLUMNS
        for number, motion in enumerate(self._performer.motions):
            if number % COLUMNS:
                imgui.same_line()
            colour = imgui.Col_.plot_histogram if motion.name in self._performer.playing else imgui.Col_.button
            imgui.push_style_color(imgui.Col_.button, imgui.get_style_color_vec4(colour))
            clicked = imgui.button(f"{motion.name}##gesture", (width, lines(2.4)))
            imgui.pop_style_color()
            if clicked or any(map(pressed, NUMBER_KEYS[number : number + 1])):
                with self._notices.trying():
                    self._performer.perform([motion])

    def _draw_export(self) -> None:
        if self._performer.playing:
            self._stem = file_stem("-".join(self._performer.playing))
        self._path = text_field("##file", self._path, self._stem)
        for suffix in (".bvh", ".glb"):
            if button(f"Export {suffix[1:].upper()}", self._performer.last is not None):
                typed = typed_path(self._path) or self._stem
                path = Path((typed[:-4] if typed.lower().endswith((".bvh", ".glb")) else typed) + suffix)
                if os.path.lexists(path):
                    self._taken = path
                    imgui.open_popup("replace")
                else:
                    self._export(path, replace=False)
            imgui.same_line()
        imgui.new_line()
        if may_replace(f"{self._taken} already exists"):
            self._export(self._taken, replace=True)

    def _export(self, path: Path, replace: bool) -> None:
        assert self._performer.last
        with self._notices.trying():
            with whole_file(path, replace) as stream:
                writer_for(path)(stream, self._performer.last.frames())
            self._notices.say(f"Exported {path.absolute()}")
