"""The widgets that the avatar's panels share."""

from collections.abc import Callable, Sequence
from typing import Any

from imgui_bundle import imgui

from sim.files.named_library import Named, NamedLibrary
from sim.rig.pose_library import PoseLibrary
from sim.view.window.notices import Notices
from sim.view.window.widgets import button, lines


def caption(text: str, width_lines: float = 5) -> None:
    """Words to the left of the next widget, which takes the rest of the line."""
    imgui.align_text_to_frame_padding()
    imgui.text(text)
    imgui.same_line(lines(width_lines))
    imgui.set_next_item_width(-1)


def pick(label: str, current: str, groups: Sequence[tuple[str, Sequence[Named]]]) -> str | None:
    """A list that drops down. Gives the name that was clicked."""
    chosen = None
    if imgui.begin_combo(label, current, imgui.ComboFlags_.height_largest):
        for group, items in groups:
            imgui.separator_text(group)
            for item in items:
                if imgui.selectable(f"{item.name}##choice", item.name == current)[0]:
                    chosen = item.name
        imgui.end_combo()
    return chosen


def pick_pose(label: str, current: str, poses: PoseLibrary) -> str | None:
    """The user's own groups come first."""
    return pick(label, current, sorted(poses.groups().items(), key=lambda group: group[1][0].built_in))


def draw_saving(library: NamedLibrary[Any], name: str, save: Callable[[bool], None], notices: Notices) -> None:
    """Buttons that say when they would lose something. `save` is told whether to replace."""
    kind, taken = library.kind, name in library
    if button(f"{'Replace' if taken else 'Save'} {kind}", bool(name.strip())):
        with notices.trying():
            save(taken)
            notices.say(f"Saved the {kind} {name.strip()} in {library.path}")
    imgui.same_line()
    if button(f"Delete {kind}", library.is_own(name)):
        imgui.open_popup("delete")
    if imgui.begin_popup("delete"):
        if button("Delete for good"):
            imgui.close_current_popup()
            with notices.trying():
                library.delete(name)
                notices.say(f"Deleted your {kind} {name.strip()}")
        imgui.end_popup()
