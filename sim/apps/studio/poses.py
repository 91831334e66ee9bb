"""The library, as pictures to click."""

import math

from imgui_bundle import imgui

from sim.rig.pose_library import OWN_GROUP, NamedPose, PoseLibrary
from sim.studio.animation import Hand
from sim.studio.editor import Editor
from sim.studio.posture import UPRIGHT
from sim.view.stage.cameras import MOVABLE, Box
from sim.view.stage.stage import Stage, StagedHand
from sim.view.target import Target
from sim.view.window.notices import Notices
from sim.view.window.widgets import button, lines, pane, picture, section, text_field

COLUMNS = 3
THUMBNAIL_PIXELS = 144
THUMBNAIL_AZIMUTH = math.radians(-30)  # from the little finger's side, so that a pinch shows its ring


class PosePanel:
    def __init__(self, library: PoseLibrary, stage: Stage, notices: Notices) -> None:
        self._library, self._stage, self._notices = library, stage, notices
        self._thumbnails: dict[tuple[str, bytes], Target] = {}
        self.is_rendering = False
        self._search, self._name, self._group, self._whole = "", "", "", False
        self._renaming = ["", ""]

    def draw(self, editor: Editor) -> None:
        self.is_rendering = False  # one new thumbnail a frame keeps the window quick
        self._search = text_field("##search", self._search, "Find a pose")
        wanted = self._search.strip().casefold()
        with pane("library", (0, -3 * imgui.get_frame_height_with_spacing() - lines(0.3))):
            own_first = sorted(self._library.groups().items(), key=lambda group: group[1][0].built_in)
            for group, poses in own_first:
                found = [pose for pose in poses if wanted in f"{pose.name} {group}".casefold()]
                if found and section(group):
                    for place, pose in enumerate(found):
                        if place % COLUMNS:
                            imgui.same_line(spacing=lines(0.25))
                        self._draw_pose(pose, editor)
        imgui.separator()
        self._draw_saving(editor)

    def _draw_pose(self, pose: NamedPose, editor: Editor) -> None:
        side = (imgui.get_window_width() - imgui.get_style().scrollbar_size) / COLUMNS - lines(0.25)
        (left, top), drawing = imgui.get_cursor_screen_pos(), imgui.get_window_draw_list()
        size = max(side, 1), side + lines(1.1)
        if imgui.invisible_button(f"pose {pose.name}", size):
            with self._notices.trying():
                if imgui.get_io().key_shift:
                    editor.seek(editor.animation.keys[-1].time)
                    editor.insert_key()
                editor.apply(pose)
        if imgui.is_item_visible() and (thumbnail := self._thumbnail(pose, Hand(editor.animation.hand.side))):
            picture(thumbnail, (left, top), (side, side))
        if imgui.is_item_hovered():
            drawing.add_rect((left, top), (left + side, top + side), imgui.get_color_u32(imgui.Col_.check_mark), 4)
        drawing.push_clip_rect((left, top), (left + size[0], top + size[1]), True)
        text = imgui.get_color_u32(imgui.Col_.text)
        drawing.add_text(imgui.get_font(), lines(0.85), (left + 1, top + side), text, pose.name)
        drawing.pop_clip_rect()
        own = "" if pose.built_in else "\nRight-click: rename or delete"
        imgui.set_item_tooltip(f"{pose.name}\nShift+click: add it as a new last key{own}")
        if not pose.built_in and imgui.begin_popup_context_item():
            self._draw_menu(pose)
            imgui.end_popup()

    def _draw_menu(self, pose: NamedPose) -> None:
        if imgui.is_window_appearing():
            self._renaming = [pose.name, pose.group]
        for place, label in enumerate(("new name", "new group")):
            imgui.set_next_item_width(lines(10))
            _, self._renaming[place] = imgui.input_text(label, self._renaming[place])
        if button("Rename"):
            with self._notices.trying():
                self._library.rename(pose.name, *self._renaming)
                imgui.close_current_popup()
        imgui.same_line()
        if button("Delete for good"):
            with self._notices.trying():
                self._library.delete(pose.name)
                self._notices.say(f"Deleted the pose {pose.name}")
                imgui.close_current_popup()

    def _draw_saving(self, editor: Editor) -> None:
        self._name = text_field("##pose name", self._name, "Name this pose", 0.55 * imgui.get_content_region_avail().x)
        imgui.same_line()
        self._group = text_field("##pose group", self._group, OWN_GROUP)
        imgui.set_item_tooltip("Its group")
        _, self._whole = imgui.checkbox("With arm, wrist and place", self._whole)
        taken = self._name in self._library
        if button("Replace pose" if taken else "Save pose", bool(self._name.strip()), width=-1):
            with self._notices.trying():
                self._library.save(editor.posture.as_pose(self._name, self._group, self._whole), replace=taken)
                self._notices.say(f"Saved the pose {self._name.strip()} in {self._library.path}")
                self._name = ""

    def _thumbnail(self, pose: NamedPose, hand: Hand) -> Target | None:
        key = hand.side, pose.angles.tobytes()
        if key not in self._thumbnails and not self.is_rendering:
            self.is_rendering, posed = True, hand.posed(UPRIGHT.with_pose(pose))
            turn = THUMBNAIL_AZIMUTH if hand.side == "right" else -THUMBNAIL_AZIMUTH
            viewpoint = Box.around(posed.joints).viewpoints()[MOVABLE]._replace(azimuth=turn)
            self._thumbnails[key] = Target(self._stage.context, (THUMBNAIL_PIXELS, THUMBNAIL_PIXELS), 0)
            self._stage.show(StagedHand(hand.side, posed.joints, posed.bones))
            self._stage.draw(self._thumbnails[key], viewpoint.camera(1.0))
        return self._thumbnails.get(key)
