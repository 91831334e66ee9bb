"""A slider for every angle of every joint, the wrist's place, and the constraints."""

import math
from dataclasses import replace

import numpy as np
from imgui_bundle import imgui

from sim.studio.editor import Editor
from sim.studio.posture import AXES, FARTHEST_M, FINGERS, JOINTS, joint_limits
from sim.view.window.notices import Notices
from sim.view.window.widgets import button, lines, make_room, number, slider

CONSTRAINTS = {
    "static": ("Limits", "Each joint keeps to the range of an unaided hand"),
    "within_fingers": ("DIP = 2/3 PIP", "Either of a finger's outer joints moves the other"),
    "between_fingers": ("Coupling", "A finger that bends at the knuckle draws its neighbours along"),
}


def draw_joints(editor: Editor, notices: Notices) -> None:
    _draw_constraints(editor)
    posture, limits = editor.posture, np.degrees(joint_limits(editor.constraints))
    imgui.push_style_var(imgui.StyleVar_.cell_padding, (lines(0.12), lines(0.06)))
    if imgui.begin_table("joints", 4, imgui.TableFlags_.sizing_stretch_same):
        for heading in ("", *AXES):
            imgui.table_next_column()
            imgui.text_disabled(heading)
        for joint, name in enumerate(JOINTS):
            digit, _, own = name.partition("_")
            _begin_row(f"{digit} {own.upper()}", spaced=joint % 3 == FINGERS.start)
            for axis, (low, high) in enumerate(limits[joint].round(3).tolist()):
                imgui.table_next_column()
                imgui.set_next_item_width(-1)
                degrees = round(math.degrees(posture.angles[joint, axis]), 2) + 0.0
                if low == high and not degrees:
                    continue
                if (moved := slider(f"##{name} {AXES[axis]}", degrees, (low, high), "%.0f°")) is not None:
                    with notices.trying():
                        editor.set_angle(joint, axis, math.radians(moved))
        _begin_row("place, mm", spaced=True)
        for axis, letter in enumerate("xyz"):
            imgui.table_next_column()
            imgui.set_next_item_width(-1)
            reach = -1000 * FARTHEST_M, 1000 * FARTHEST_M
            if (moved := number(f"##{letter}", 1000 * posture.position[axis], reach, f"{letter} %.0f", 1)) is not None:
                with notices.trying():
                    editor.set_position(np.where(np.arange(3) == axis, moved / 1000, posture.position))
        imgui.end_table()
    imgui.pop_style_var()
    natural = posture.constrained(editor.constraints)
    is_outside = not editor.playing and not np.allclose(natural.angles, posture.angles, atol=math.radians(0.5))
    if button("Apply the constraints", is_outside, "Move this posture to the nearest that keeps to them"):
        with notices.trying():
            editor.set_posture(natural)


def _draw_constraints(editor: Editor) -> None:
    for place, (field, (label, tip)) in enumerate(CONSTRAINTS.items()):
        if place:
            make_room(label, extra=1.0)
        _, on = imgui.checkbox(label, getattr(editor.constraints, field))
        imgui.set_item_tooltip(tip)
        editor.constraints = replace(editor.constraints, **{field: on})


def _begin_row(label: str, spaced: bool) -> None:
    if spaced:
        imgui.table_next_row(min_row_height=lines(0.35))
    imgui.table_next_row()
    imgui.table_next_column()
    imgui.align_text_to_frame_padding()
    imgui.push_text_wrap_pos(-1.0)
    imgui.text(label)
    imgui.pop_text_wrap_pos()
