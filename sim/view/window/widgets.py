"""Where things go in a window, and the widgets that panels share. Sizes are in lines of text."""

import math
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import moderngl
from imgui_bundle import imgui

from sim.view.controls import Button
from sim.view.target import Target

SIDEBAR_LINES = 19.0
PROMPT = (1.0, 0.85, 0.4, 1.0)
FAULT = (1.0, 0.5, 0.45, 1.0)
_FLAGS = imgui.WindowFlags_
_FIXED = _FLAGS.no_title_bar | _FLAGS.no_resize | _FLAGS.no_move | _FLAGS.always_auto_resize | _FLAGS.no_nav
CLAMPED = imgui.SliderFlags_.always_clamp


def backdrop(texture: moderngl.Texture, shown: tuple[float, float] = (1.0, 1.0)) -> None:
    """Fill the window with a picture, or with the middle `shown` share of its width and height."""
    u, v = (0.5 - share / 2 for share in shown)
    picture, size = imgui.ImTextureRef(texture.glo), imgui.get_io().display_size
    imgui.get_background_draw_list().add_image(picture, (0, 0), size, (u, 1 - v), (1 - u, v))


@contextmanager
def card(
    name: str, place: tuple[float, float], lines: float = 0.0, clickable: bool = True, below: float = 0.0
) -> Iterator[None]:
    """A box that fits its content. `place` is a share of the window's width and height: (1, 0) is the top right.

    It keeps clear of the top `below` pixels.
    """
    margin, size = imgui.get_font_size() * 0.6, imgui.get_io().display_size
    room = (max(size.x - 2 * margin, 1), max(size.y - 2 * margin - below, 1))
    width = min(lines * imgui.get_font_size(), room[0])
    imgui.set_next_window_pos((margin + place[0] * room[0], margin + below + place[1] * room[1]), pivot=place)
    imgui.set_next_window_size_constraints((width, 0), (width or room[0], room[1]))
    imgui.begin(name, flags=_FIXED | _FLAGS.no_focus_on_appearing | (0 if clickable else _FLAGS.no_inputs))
    imgui.push_text_wrap_pos(0.0 if lines else -1.0)
    yield
    imgui.pop_text_wrap_pos()
    imgui.end()


@contextmanager
def toolbar(name: str, at_top: bool) -> Iterator[None]:
    """A strip across the window. One at the bottom only tells, so the pointer passes through it."""
    size = imgui.get_io().display_size
    imgui.set_next_window_pos((0, 0 if at_top else size.y), pivot=(0, 0 if at_top else 1))
    imgui.set_next_window_size_constraints((size.x, 0), (size.x, size.y))
    imgui.push_style_var(imgui.StyleVar_.window_rounding, 0.0)
    imgui.begin(name, flags=_FIXED | _FLAGS.no_focus_on_appearing | (0 if at_top else _FLAGS.no_inputs))
    imgui.pop_style_var()
    yield
    imgui.end()


def section(title: str, start_open: bool = True) -> bool:
    return imgui.collapsing_header(title, imgui.TreeNodeFlags_.default_open if start_open else 0)


def make_room(label: str, extra: float = 0.0) -> None:
    """Put the next widget beside the last, if its label fits there."""
    imgui.same_line()
    if imgui.get_content_region_avail().x < imgui.calc_text_size(label).x + imgui.get_font_size() * (1 + extra):
        imgui.new_line()


def align_right(labels: Sequence[str]) -> None:
    """Put the next widget where buttons with these labels would end at the right edge."""
    style = imgui.get_style()
    width = sum(imgui.calc_text_size(label).x + 2 * style.frame_padding.x + style.item_spacing.x for label in labels)
    make_room("", extra=width / imgui.get_font_size() - 1)
    imgui.set_cursor_pos_x(imgui.get_cursor_pos_x() + max(imgui.get_content_region_avail().x - width, 0))


def button_row(buttons: Sequence[Button]) -> None:
    for number, (label, press) in enumerate(buttons):
        if number:
            make_room(label)
        if imgui.button(label):
            press()


def key_table(keys: Sequence[tuple[str, str]]) -> None:
    column = max(imgui.calc_text_size(key).x for key, _ in keys) + 1.8 * imgui.get_font_size()
    for key, does in keys:
        imgui.text(key)
        imgui.same_line(column)
        imgui.text_disabled(does)


def key_line(keys: Sequence[tuple[str, str]]) -> None:
    for number, (key, does) in enumerate(keys):
        if number:
            make_room(f"{key} {does}", extra=1.0)
        imgui.text(key)
        imgui.same_line()
        imgui.text_disabled(f"{does}    ")


def pointer() -> tuple[float, float] | None:
    """Where the pointer is, from -1 to 1 rightwards and upwards; None while it is elsewhere or on a panel."""
    io = imgui.get_io()
    if io.want_capture_mouse or not imgui.is_mouse_pos_valid() or min(io.display_size.x, io.display_size.y) < 1:
        return None
    return 2 * io.mouse_pos.x / io.display_size.x - 1, 1 - 2 * io.mouse_pos.y / io.display_size.y


def pressed(key: imgui.Key, repeat: bool = False) -> bool:
    """Whether a key went down, and was not meant for a text field or a shortcut."""
    io = imgui.get_io()
    return not (io.want_text_input or io.key_ctrl) and imgui.is_key_pressed(key, repeat)


def lines(count: float) -> float:
    return count * imgui.get_font_size()


@contextmanager
def pane(name: str, size: tuple[float, float]) -> Iterator[None]:
    """A size of 0 takes all the room that is left, and a negative one all but so much."""
    imgui.begin_child(name, size)
    imgui.push_text_wrap_pos(0.0)
    yield
    imgui.pop_text_wrap_pos()
    imgui.end_child()


def button(label: str, enabled: bool = True, tip: str = "", width: float = 0.0) -> bool:
    imgui.begin_disabled(not enabled)
    clicked = imgui.button(label, (width, 0))
    imgui.end_disabled()
    if tip:
        imgui.set_item_tooltip(tip)
    return clicked


def toggle(label: str, is_on: bool) -> bool:
    """A button that is bright while its panel is open. Returns whether it was clicked."""
    imgui.push_style_color(
        imgui.Col_.button, imgui.get_style_color_vec4(imgui.Col_.button_active if is_on else imgui.Col_.header)
    )
    clicked = imgui.button(label)
    imgui.pop_style_color()
    return clicked


def may_replace(question: str) -> bool:
    """Call it every frame. It asks after `imgui.open_popup("replace")`, and is true when the user agrees."""
    if not imgui.begin_popup("replace"):
        return False
    imgui.text(question)
    agreed = button("Replace")
    imgui.same_line()
    if button("Keep it") or agreed:
        imgui.close_current_popup()
    imgui.end_popup()
    return agreed


def text_field(label: str, text: str, hint: str, width: float = -1) -> str:
    """The text as it now is. A negative width takes all the room but so much."""
    imgui.set_next_item_width(width)
    return imgui.input_text_with_hint(label, hint, text)[1]


def was_entered() -> bool:
    """Whether the last field has just been left with Enter."""
    return imgui.is_item_deactivated() and imgui.is_key_pressed(imgui.Key.enter)


def slider(label: str, value: float, limits: tuple[float, float], form: str) -> float | None:
    """The new value, if there is one. Ctrl+click lets one be typed."""
    changed, value = imgui.slider_float(label, value, *limits, form, CLAMPED)
    return _within(value, limits) if changed else None


def number(label: str, value: float, limits: tuple[float, float], form: str, per_pixel: float) -> float | None:
    """Like `slider`, for a wide range. A double click lets one be typed."""
    changed, value = imgui.drag_float(label, value, per_pixel, *limits, form, CLAMPED)
    return _within(value, limits) if changed else None


def picture(target: Target, low: tuple[float, float], size: tuple[float, float]) -> None:
    high = (low[0] + size[0], low[1] + size[1])
    imgui.get_window_draw_list().add_image(imgui.ImTextureRef(target.texture.glo), low, high, (0, 1), (1, 0))


def typed_path(text: str) -> str:
    """As a shell would take it. Windows puts a copied path in quotes."""
    return os.path.expanduser(text.strip().strip("\"'"))  # noqa: PTH111  (Path's own raises for an unknown user)


def shortcut(key: imgui.Key, shift: bool = False) -> bool:
    """Ctrl and a key, unless text is being typed."""
    chord = imgui.Key.mod_ctrl.value | imgui.Key.mod_shift.value * shift | key.value
    return not imgui.get_io().want_text_input and imgui.is_key_chord_pressed(chord)


def _within(value: float, limits: tuple[float, float]) -> float | None:
    """ImGui's numbers have seven digits, so its own clamp may leave one just outside."""
    return min(max(round(value, 4), limits[0]), limits[1]) if math.isfinite(value) else None
