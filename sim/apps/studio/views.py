"""Five views, one large and four small, each through any of the nine cameras."""

import math
from typing import NamedTuple

import numpy as np
from imgui_bundle import imgui

from sim.studio.animation import Animation
from sim.view.stage.background import GREY, Background
from sim.view.stage.cameras import CAMERAS, FLESH_M, MOVABLE, Box, Viewpoint
from sim.view.stage.stage import Stage, StagedHand, Style
from sim.view.target import Target
from sim.view.window.orbit import ZOOM_PER_NOTCH
from sim.view.window.widgets import lines, picture

SMALL_VIEWS = ("front-top-left", "front-top-right", "back-top-left", "back-top-right")
TURN_PER_HEIGHT = 3.5  # radians, for a drag of the view's height
DISTANCES_M, STEEPEST = (0.1, 5.0), math.radians(89)
FITTED_MOMENTS = 60
STILL_S = 0.5


class _Drawn(NamedTuple):
    target: Target
    of: tuple[object, ...]  # everything that the picture depends on
    smooth: bool
    time: float


class Views:
    def __init__(self, stage: Stage, in_software: bool) -> None:
        self.cameras = [MOVABLE, *SMALL_VIEWS]
        self.style: Style = "shaded"
        self.background: Background = GREY
        self.viewpoints: dict[str, Viewpoint] = {}
        self._stage, self._in_software = stage, in_software
        self._box, self._drawn = Box((0.0, 0.0, 0.0), 0.0), dict[int, _Drawn]()
        self._turn = 0

    def fit(self, animation: Animation, only_if_outside: bool = False) -> None:
        """Put the cameras round the whole motion. The movable one keeps its direction and its lens."""
        key_times = [key.time for key in animation.keys]
        postures = animation.postures(np.union1d(key_times, np.linspace(0, key_times[-1], FITTED_MOMENTS)))
        # With room to open wherever it is, the cameras stay still while fingers are posed.
        opened = [posture.with_fingers(np.zeros((5, 3, 3))) for posture in postures]
        joints = np.array([animation.hand.joints(posture) for posture in postures + opened])
        reach = np.linalg.norm(joints[..., :3] - self._box.centre, axis=2).max()
        if not only_if_outside or reach > self._box.radius - FLESH_M / 2:
            self._box, was = Box.around(joints), self.viewpoints.get(MOVABLE)
            self.viewpoints = self._box.viewpoints()
            if was:
                distance = self._box.radius / math.sin(was.field_of_view / 2)
                self.viewpoints[MOVABLE] = was._replace(centre=self._box.centre, distance=distance)

    def draw(self, hand: StagedHand) -> None:
        (left, top), room, gap = imgui.get_cursor_screen_pos(), imgui.get_content_region_avail(), lines(0.3)
        width = (room.x - 3 * gap) / 4
        height = min(width, 0.27 * room.y)
        # With no graphics card the small views take turns, since each costs a third as much as the large one.
        self._turn = self._turn % len(SMALL_VIEWS) + 1
        self._draw_view(0, hand, (left, top), (room.x, room.y - height - gap))
        for place in range(4):
            self._draw_view(1 + place, hand, (left + place * (width + gap), top + room.y - height), (width, height))

    def _draw_view(self, view: int, hand: StagedHand, low: tuple[float, float], size: tuple[float, float]) -> None:
        size = max(size[0], 1), max(size[1], 1)
        imgui.set_cursor_screen_pos(low)
        imgui.set_next_item_allow_overlap()
        buttons = imgui.ButtonFlags_.mouse_button_left | imgui.ButtonFlags_.mouse_button_right
        imgui.invisible_button(f"view {view}", size, buttons | imgui.ButtonFlags_.mouse_button_middle)
        if self.cameras[view] == MOVABLE:
            self._steer(size[1])
        if view and imgui.is_item_hovered() and imgui.is_mouse_double_clicked(0):
            self.cameras[0], self.cameras[view] = self.cameras[view], self.cameras[0]
        picture(self._rendered(view, hand, size), low, size)
        imgui.set_cursor_screen_pos((low[0] + lines(0.25), low[1] + size[1] - lines(0.25) - imgui.get_frame_height()))
        imgui.push_style_color(imgui.Col_.frame_bg, (0.0, 0.0, 0.0, 0.65))
        flags = imgui.ComboFlags_.width_fit_preview | imgui.ComboFlags_.no_arrow_button | imgui.ComboFlags_.height_large
        if imgui.begin_combo(f"##camera {view}", self.cameras[view], flags):
            for name in CAMERAS:
                if imgui.selectable(name, name == self.cameras[view])[0]:
                    self.cameras[view] = name
            imgui.end_combo()
        imgui.pop_style_color()

    def _rendered(self, view: int, hand: StagedHand, size: tuple[float, float]) -> Target:
        """Only what has changed is drawn again. With no graphics card, edges are smoothed once nothing moves."""
        scale = imgui.get_io().display_framebuffer_scale
        pixels = max(round(size[0] * scale.x), 1), max(round(size[1] * scale.y), 1)
        viewpoint, old = self.viewpoints[self.cameras[view]], self._drawn.get(view)
        of = (pixels, viewpoint, self.style, self.background, hand.side, hand.bones.tobytes())
        smooth = not self._in_software
        if old and old.target.size == pixels and self._in_software and view not in (0, self._turn):
            return old.target
        if old and old.of == of:
            if old.smooth or imgui.get_time() < old.time + STILL_S or imgui.is_any_item_active():
                return old.target
            smooth = True
        if old and (old.target.size, old.smooth) == (pixels, smooth):
            target = old.target
        else:
            if old:
                old.target.release()
            target = Target(self._stage.context, pixels, 4 * smooth)
        self._drawn[view] = _Drawn(target, of, smooth, imgui.get_time())
        if self._stage.shown is not hand:
            self._stage.show(hand)
        self._stage.draw(target, viewpoint.camera(pixels[0] / pixels[1]), self.style, self.background)
        return target

    def _steer(self, height: float) -> None:
        io, at = imgui.get_io(), self.viewpoints[MOVABLE]
        right, down = io.mouse_delta.x / height, io.mouse_delta.y / height
        dragging = imgui.is_item_active() and not imgui.is_item_activated()
        if dragging and (io.key_shift or not imgui.is_mouse_down(0)):
            seen_m = at.distance * 2 * math.tan(at.field_of_view / 2)
            slid = [-right, down] @ at.camera(1.0).world_to_eye[:2, :3] * seen_m
            at = at._replace(centre=tuple((at.centre + slid).tolist()))
        elif dragging:
            elevation = min(max(at.elevation + down * TURN_PER_HEIGHT, -STEEPEST), STEEPEST)
            azimuth = math.remainder(at.azimuth - right * TURN_PER_HEIGHT, math.tau)
            at = at._replace(azimuth=azimuth, elevation=elevation)
        if imgui.is_item_hovered() and io.mouse_wheel:
            at = at._replace(distance=float(np.clip(at.distance * ZOOM_PER_NOTCH**io.mouse_wheel, *DISTANCES_M)))
        self.viewpoints[MOVABLE] = at
