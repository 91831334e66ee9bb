"""A play button and a slider, over anything that is counted in ticks."""

from collections.abc import Sequence

from imgui_bundle import imgui

from sim.view.window.widgets import PROMPT, button, lines, pressed

SPEEDS = (0.1, 0.25, 1.0, 4.0)
KEYS = [("Space", "play, pause"), ("Left, Right", "one tick; with Shift, a second"), ("Home, End", "start, end")]


class Timeline:
    def __init__(self, ticks: int, tick_hz: int, start: int = 0, playing: bool = True) -> None:
        self.playing, self.speed = playing, 1.0
        self._last, self._hz, self._place = ticks - 1, tick_hz, float(min(start, ticks - 1))

    @property
    def tick(self) -> int:
        return int(self._place)

    def draw(self, marks: Sequence[int] = ()) -> None:
        """Show the controls, with a line at each of the marked ticks, and move on by one drawn frame."""
        if button("Pause" if self.playing else "Play", width=lines(4)) or pressed(imgui.Key.space):
            self.playing = not self.playing
            if self.playing and self.tick == self._last:
                self._place = 0.0
        for speed in SPEEDS:
            imgui.same_line()
            if imgui.radio_button(f"{speed:g}×", speed == self.speed):
                self.speed = speed
        imgui.set_next_item_width(-1)
        label = f"{self.tick / self._hz:.2f} s of {self._last / self._hz:.2f}"
        moved, tick = imgui.slider_int("##time", self.tick, 0, self._last, label, imgui.SliderFlags_.no_input)
        self._mark(marks)
        if moved:
            self._place = tick
        elif self.playing and not imgui.is_item_active():
            self._place += self.speed * self._hz * min(imgui.get_io().delta_time, 0.25)
        self._obey_keys()
        self._place = min(max(self._place, 0.0), self._last)
        self.playing &= self._place < self._last

    def _obey_keys(self) -> None:
        steps = pressed(imgui.Key.right_arrow, repeat=True) - pressed(imgui.Key.left_arrow, repeat=True)
        steps *= self._hz if imgui.get_io().key_shift else 1
        steps += self._last * (pressed(imgui.Key.end) - pressed(imgui.Key.home))
        if steps:
            self._place, self.playing = self.tick + steps, False

    def _mark(self, ticks: Sequence[int]) -> None:
        low, high = imgui.get_item_rect_min(), imgui.get_item_rect_max()
        for tick in ticks:
            x = low.x + (high.x - low.x) * tick / max(self._last, 1)
            imgui.get_window_draw_list().add_line((x, low.y), (x, high.y), imgui.get_color_u32(PROMPT))
