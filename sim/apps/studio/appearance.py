"""The hand's shape, and how it is drawn and seen."""

import math
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from imgui_bundle import imgui

from sim.apps.studio.views import DISTANCES_M, STEEPEST, Views
from sim.hand.shape import SIDES
from sim.studio.animation import LENGTHS_M, THICKNESSES
from sim.studio.editor import Editor
from sim.studio.pose_fit import with_hand
from sim.view.stage.background import GREY, parse_background
from sim.view.stage.cameras import MOVABLE
from sim.view.stage.stage import STYLES
from sim.view.window.notices import Notices
from sim.view.window.widgets import button, lines, section, slider, typed_path

BUILDS = {"Child": (0.14, 1.05), "Thin": (0.18, 0.82), "Typical": (0.185, 1.0), "Thick": (0.195, 1.22)}
BACKGROUNDS = {"grey": GREY, "black": (0.0, 0.0, 0.0), "white": (1.0, 1.0, 1.0), "green": (0.0, 0.7, 0.25)}
_CAMERA_ANGLES = {
    "azimuth": (-180.0, 180.0),
    "elevation": (-math.degrees(STEEPEST), math.degrees(STEEPEST)),
    "field_of_view": (10.0, 100.0),
}


class AppearancePanel:
    def __init__(self, views: Views, notices: Notices) -> None:
        self._views, self._notices, self._picture = views, notices, ""

    def draw(self, editor: Editor) -> None:
        imgui.push_item_width(-lines(6))
        if section("Hand"):
            _draw_hand(editor)
        if section("Style"):
            self._views.style = _radio_row({style: style for style in STYLES}, self._views.style)
        if section("Background"):
            self._draw_background()
        if section("Movable camera"):
            self._draw_camera(editor)
        imgui.pop_item_width()

    def use_background(self, text: str) -> None:
        with self._notices.trying():
            self._views.background, self._picture = parse_background(text), text

    def _draw_background(self) -> None:
        views = self._views
        views.background = _radio_row(BACKGROUNDS, views.background)
        shown = (0.0, 0.0, 0.0) if isinstance(views.background, Path) else views.background
        changed, (red, green, blue) = imgui.color_edit3("colour", list(shown))
        if changed:
            views.background = red, green, blue
        _, self._picture = imgui.input_text_with_hint("picture", "a path, or drop a file here", self._picture)
        if imgui.is_item_deactivated_after_edit() and self._picture:
            self.use_background(typed_path(self._picture))

    def _draw_camera(self, editor: Editor) -> None:
        at, changes = self._views.viewpoints[MOVABLE], dict[str, Any]()
        for field, limits in _CAMERA_ANGLES.items():
            degrees = slider(field.replace("_", " "), math.degrees(getattr(at, field)), limits, "%.0f°")
            if degrees is not None:
                changes[field] = math.radians(degrees)
        if (distance := slider("distance", at.distance, DISTANCES_M, "%.2f m")) is not None:
            changes["distance"] = distance
        self._views.viewpoints[MOVABLE] = at._replace(**changes)
        if button("Fit all cameras to the motion", tip="F"):
            self._views.fit(editor.animation)


def _radio_row(choices: Mapping[str, Any], chosen: Any) -> Any:
    """Returns the choice that was clicked, or else the one that was chosen before."""
    for label, choice in choices.items():
        if imgui.radio_button(label, choice == chosen):
            chosen = choice
        imgui.same_line()
    imgui.new_line()
    return chosen


def _draw_hand(editor: Editor) -> None:
    was = editor.animation.hand
    hand = replace(was, side=_radio_row({side: side for side in SIDES}, was.side))
    for name, (length, thickness) in BUILDS.items():
        if button(name):
            hand = replace(hand, length=length, thickness=thickness)
        imgui.same_line()
    imgui.new_line()
    if (metres := slider("length", hand.length, LENGTHS_M, "%.3f m")) is not None:
        hand = replace(hand, length=metres)
    if (times := slider("thickness", hand.thickness, THICKNESSES, "%.2f×")) is not None:
        hand = replace(hand, thickness=times)
    if hand != was:
        editor.change(with_hand(editor.animation, hand))
