"""The timeline: playing, and inserting, retiming and deleting keys."""

import math
from dataclasses import replace

from imgui_bundle import imgui

from sim.studio.animation import FRAME_RATES, LONGEST_S, SPEEDS
from sim.studio.editor import KEY_GAP_S, Editor
from sim.view.window.notices import Notices
from sim.view.window.widgets import PROMPT, button, lines, number, pressed

SHORTEST_SPAN_S = 4.0
RULER_STEPS_S = (0.1, 0.25, 0.5, 1, 2, 5, 10, 30, 60, 120)
TRACK_LINES = 4.0
KEY_COLOUR, PLAYHEAD_COLOUR = (0.55, 0.75, 1.0, 1.0), (1.0, 0.45, 0.4, 1.0)


class KeyPanel:
    def __init__(self, notices: Notices) -> None:
        self._notices = notices
        self._span = SHORTEST_SPAN_S  # of the ruler; it stays as it is during a drag
        self._holding_key = False

    def draw(self, editor: Editor) -> None:
        self._draw_controls(editor)
        self._draw_track(editor)
        frames = pressed(imgui.Key.right_arrow, repeat=True) - pressed(imgui.Key.left_arrow, repeat=True)
        if frames and imgui.get_io().key_shift:
            editor.step_to_key(frames)
        elif frames:
            editor.seek(editor.time + frames / editor.animation.fps)
        if pressed(imgui.Key.home) or pressed(imgui.Key.end):
            editor.seek(editor.animation.keys[-1].time * pressed(imgui.Key.end))

    def _draw_controls(self, editor: Editor) -> None:
        if button("Pause" if editor.playing else "Play", tip="Space", width=lines(4)) or pressed(imgui.Key.space):
            editor.toggle_playing()
        imgui.same_line()
        _, editor.looping = imgui.checkbox("Loop", editor.looping)
        imgui.same_line(spacing=lines(1.2))
        if button("Insert key", tip="K. On a key, the new one goes after it") or pressed(imgui.Key.k):
            with self._notices.trying():
                editor.insert_key()
        imgui.same_line()
        can_go = editor.selected is not None and len(editor.animation.keys) > 1
        if button("Delete key", can_go, "Delete") or pressed(imgui.Key.delete):
            editor.delete_key()
        _draw_key(editor)
        _draw_timing(editor)

    def _draw_track(self, editor: Editor) -> None:
        (left, top), width = imgui.get_cursor_screen_pos(), max(imgui.get_content_region_avail().x, lines(4))
        imgui.invisible_button("track", (width, lines(TRACK_LINES)))
        if not imgui.is_item_active():
            self._span = max(SHORTEST_SPAN_S, 1.1 * editor.animation.keys[-1].time + KEY_GAP_S, editor.time)
        origin, per_second, row = left + lines(1), (width - lines(2)) / self._span, top + lines(2.1)
        mouse = imgui.get_io().mouse_pos
        pointed = (mouse.x - origin) / per_second
        if imgui.is_item_activated():
            nearest = min((key.time for key in editor.animation.keys), key=lambda time: abs(time - pointed))
            self._holding_key = abs(nearest - pointed) * per_second < lines(0.6) and mouse.y > row - lines(0.8)
            editor.seek(nearest if self._holding_key else pointed)
        elif imgui.is_item_active() and imgui.is_mouse_dragging(0) and imgui.is_mouse_pos_valid():
            if self._holding_key:
                editor.retime_key(pointed, with_later=imgui.get_io().key_shift)
            else:
                editor.seek(pointed)
        drawing, colour, bottom = imgui.get_window_draw_list(), imgui.get_color_u32, top + lines(TRACK_LINES)
        drawing.add_rect_filled((left, top), (left + width, bottom), colour((1, 1, 1, 0.06)), lines(0.3))
        step = next((step for step in RULER_STEPS_S if step * per_second > lines(4)), LONGEST_S)
        for mark in range(math.floor(self._span / step) + 1):
            x = origin + mark * step * per_second
            drawing.add_line((x, top), (x, bottom), colour((1, 1, 1, 0.1)))
            drawing.add_text((x + 3, top + 1), colour(imgui.Col_.text_disabled), f"{mark * step:g} s")
        places = [origin + key.time * per_second for key in editor.animation.keys]
        drawing.add_line((places[0], row), (places[-1], row), colour((*KEY_COLOUR[:3], 0.4)), 3)
        x = origin + editor.time * per_second
        drawing.add_line((x, top), (x, bottom), colour(PLAYHEAD_COLOUR), 2)
        selected = editor.selected
        for place, (key, x, after) in enumerate(zip(editor.animation.keys, places, [*places[1:], 1e6], strict=True)):
            shade = colour(PROMPT if place == selected else KEY_COLOUR)
            drawing.add_ngon_filled((x, row), lines(0.55 if key.stop else 0.3), shade, 4 if key.stop else 12)
            if imgui.calc_text_size(key.name).x < after - x:
                drawing.add_text((x - lines(0.5), row + lines(0.65)), shade, key.name)


def _draw_key(editor: Editor) -> None:
    """The selected key's name, time and kind. Between keys they are greyed, so that nothing beside them moves."""
    selected = editor.selected
    key = editor.animation.keys[selected or 0]
    imgui.begin_disabled(selected is None or editor.playing)
    imgui.same_line()
    imgui.set_next_item_width(lines(7))
    named, name = imgui.input_text_with_hint("##key name", "Key's name", "" if selected is None else key.name)
    imgui.same_line()
    imgui.set_next_item_width(lines(4.6))
    time = number("##key time", editor.time, (0.0, LONGEST_S), "at %.2f s", 0.01)
    imgui.same_line()
    toggled, stop = imgui.checkbox("Rests", key.stop)
    imgui.set_item_tooltip("The hand comes to rest at this key, instead of passing through it")
    imgui.end_disabled()
    if selected is not None and (named or toggled):
        editor.change(editor.animation.with_key(key._replace(name=name[:60], stop=stop)))
    if time is not None:
        editor.retime_key(time)


def _draw_timing(editor: Editor) -> None:
    imgui.same_line(spacing=lines(1.2))
    toggled, smooth = imgui.checkbox("Smooth", editor.animation.smooth)
    imgui.set_item_tooltip("Speed up and slow down as a person does; otherwise the speed is even")
    if toggled:
        editor.change(replace(editor.animation, smooth=smooth))
    imgui.same_line()
    imgui.set_next_item_width(lines(6.5))
    if speed := number("##speed", editor.animation.speed, SPEEDS, "speed %.2f×", 0.01):
        editor.change(replace(editor.animation, speed=speed))
    imgui.same_line()
    imgui.set_next_item_width(lines(4.2))
    if fps := number("##fps", editor.animation.fps, FRAME_RATES, "%.4g fps", 1):
        editor.change(replace(editor.animation, fps=fps))
    imgui.same_line()
    animation = editor.animation
    frame = min(round(editor.time / animation.speed * animation.fps), animation.frame_count - 1)
    imgui.text_disabled(f"frame {frame} of {animation.frame_count}, {animation.duration:.2f} s in all")
