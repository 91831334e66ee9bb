"""A glfw window with an OpenGL context and Dear ImGui."""

import ctypes
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import Any

import glfw
import imgui_bundle
import moderngl
from imgui_bundle import imgui

from sim.errors import InputError

SIZE = (1280, 800)
FONT_PIXELS = 16
SHORTEST_FRAME_S = 1 / 120  # a window that is hidden, or has no vertical sync, would otherwise spin
SHORTEST_SOFTWARE_FRAME_S = 1 / 25  # with no graphics card, drawing takes the session's own cores
RESTING_FRAME_S = 0.25
BACKGROUND = (0.08, 0.09, 0.11)
_MODIFIERS = (glfw.KEY_LEFT_CONTROL, glfw.KEY_RIGHT_CONTROL, glfw.KEY_LEFT_SHIFT, glfw.KEY_RIGHT_SHIFT)


class Window(AbstractContextManager["Window"]):
    """Use it in a `with`, and draw inside `for _ in window.frames()`. Ctrl+Q closes it."""

    def __init__(self, title: str, vsync: bool = True) -> None:
        self.dropped: list[str] = []  # paths of the files that were dropped on it; take them out as you use them
        self.resting = False  # while it is, `frames` come slowly until the user does something
        with ExitStack() as owned:
            owned.callback(glfw.terminate)
            self._handle = _open(title)
            glfw.swap_interval(int(vsync))
            glfw.set_drop_callback(self._handle, lambda _, paths: self.dropped.extend(paths))
            self.context = moderngl.create_context(330)
            self.in_software = "llvmpipe" in self.context.info["GL_RENDERER"]
            owned.callback(imgui.destroy_context, imgui.create_context())
            _set_style(glfw.get_window_content_scale(self._handle)[0] * self._points_per_pixel())
            glfw.set_key_callback(self._handle, _keep_chords)  # ImGui calls it before its own
            imgui.backends.glfw_init_for_opengl(ctypes.cast(self._handle, ctypes.c_void_p).value or 0, True)
            owned.callback(imgui.backends.glfw_shutdown)
            imgui.backends.opengl3_init("#version 330 core")
            owned.callback(imgui.backends.opengl3_shutdown)
            self._owned = owned.pop_all()

    @property
    def closing(self) -> bool:
        return bool(glfw.window_should_close(self._handle))

    @property
    def pixels(self) -> tuple[int, int]:
        width, height = glfw.get_framebuffer_size(self._handle)
        return max(width, 1), max(height, 1)

    def hide(self) -> None:
        glfw.hide_window(self._handle)

    def frames(self) -> Iterator[None]:
        """One `frame` after another, until the user closes the window."""
        shortest = SHORTEST_SOFTWARE_FRAME_S if self.in_software else SHORTEST_FRAME_S
        while not self.closing:
            began = time.perf_counter()
            with self.frame():
                yield
            if _input_is_waiting():
                continue
            time.sleep(max(0.0, began + shortest - time.perf_counter()))
            if self.resting:
                glfw.wait_events_timeout(RESTING_FRAME_S)

    @contextmanager
    def frame(self) -> Iterator[None]:
        """Take the user's input, let the caller use `imgui`, and show the result."""
        glfw.poll_events()
        imgui.backends.opengl3_new_frame()
        imgui.backends.glfw_new_frame()
        imgui.new_frame()
        if imgui.is_key_chord_pressed(imgui.Key.mod_ctrl.value | imgui.Key.q.value):
            glfw.set_window_should_close(self._handle, True)
        yield
        imgui.render()
        if _input_is_waiting():  # ImGui takes quick typing a key to a frame, so catch up before drawing
            return
        self.context.screen.use()
        self.context.screen.viewport = self.context.screen.scissor = (0, 0, *self.pixels)
        self.context.screen.clear(*BACKGROUND)
        imgui.backends.opengl3_render_draw_data(imgui.get_draw_data())
        glfw.swap_buffers(self._handle)

    def __exit__(self, *_: object) -> None:
        self._owned.close()

    def _points_per_pixel(self) -> float:
        return max(glfw.get_window_size(self._handle)[0], 1) / self.pixels[0]


def _input_is_waiting() -> bool:
    context = imgui.get_current_context()
    return bool(context and context.input_events_queue.size())


def _keep_chords(_: Any, key: int, __: int, action: int, ___: int) -> None:
    """ImGui sees a plain S if Ctrl comes up in the frame in which S went down. It ends a frame at a key's second
    change, so a tap on a spare one puts the release into the next."""
    if key in _MODIFIERS and action == glfw.RELEASE:
        for down in (True, False):
            imgui.get_io().add_key_event(imgui.Key.f24, down)


def _open(title: str) -> Any:
    causes: list[str] = []
    glfw.set_error_callback(lambda _, words: causes.append(words.decode(errors="replace")))
    handle = None
    if glfw.init():
        glfw.window_hint(glfw.CONTEXT_VERSION_MAJOR, 3)
        glfw.window_hint(glfw.CONTEXT_VERSION_MINOR, 3)
        glfw.window_hint(glfw.OPENGL_PROFILE, glfw.OPENGL_CORE_PROFILE)
        glfw.window_hint(glfw.OPENGL_FORWARD_COMPAT, True)
        glfw.window_hint(glfw.SCALE_TO_MONITOR, True)
        handle = glfw.create_window(*SIZE, title, None, None)
    if not handle:
        raise InputError(f"the window did not open ({'; '.join(causes[-1:])}); it needs a display with OpenGL 3.3")
    glfw.set_error_callback(lambda *_: None)  # from here on they are of things a platform lacks, such as a cursor
    glfw.make_context_current(handle)
    return handle


def _set_style(scale: float) -> None:
    io, style = imgui.get_io(), imgui.get_style()
    io.set_ini_filename(None)
    font = Path(imgui_bundle.__file__).with_name("assets") / "fonts" / "Roboto" / "Roboto-Regular.ttf"
    io.fonts.add_font_from_file_ttf(str(font), FONT_PIXELS)
    style.window_rounding, style.frame_rounding, style.grab_rounding, style.window_border_size = 8, 4, 4, 0
    style.window_padding, style.frame_padding = imgui.ImVec2(12, 10), imgui.ImVec2(8, 3)
    style.scale_all_sizes(scale)
    style.font_scale_dpi = scale
    style.set_color_(imgui.Col_.window_bg, (*BACKGROUND, 0.9))
    style.set_color_(imgui.Col_.slider_grab, (0.26, 0.52, 0.88, 0.55))  # numbers show through
    style.set_color_(imgui.Col_.frame_bg, (1.0, 1.0, 1.0, 0.14))
    style.set_color_(imgui.Col_.header, (1.0, 1.0, 1.0, 0.09))
    style.set_color_(imgui.Col_.text_disabled, (0.66, 0.68, 0.72, 1.0))
    style.set_color_(imgui.Col_.plot_histogram, (0.2, 0.55, 0.35, 1.0))
