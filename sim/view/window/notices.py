"""Prompts and faults, where they cannot be missed, and the line that says how the last thing went."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from imgui_bundle import imgui

from sim.errors import InputError
from sim.view.controls import Message
from sim.view.window.widgets import FAULT, PROMPT, card

SHOWN_S = 12.0


class Notices:
    def __init__(self) -> None:
        self._message, self._left_s = Message("", False), 0.0

    def say(self, text: str, is_fault: bool = False) -> None:
        self._message, self._left_s = Message(text, is_fault), SHOWN_S

    @contextmanager
    def trying(self) -> Iterator[None]:
        """Show a refusal, and go on. Open nothing of ImGui's inside that would need closing."""
        try:
            yield
        except InputError as error:
            self.say(str(error), is_fault=True)

    def current(self) -> list[Message]:
        """The message, until it has been shown for long enough. Call this once in a frame."""
        self._left_s -= min(imgui.get_io().delta_time, 0.25)
        return [self._message] * (self._left_s > 0)

    def draw(self, otherwise: str) -> None:
        if self.current():
            imgui.text_colored(FAULT if self._message.is_fault else PROMPT, self._message.text)
            imgui.set_item_tooltip(self._message.text)
        else:
            imgui.text_disabled(otherwise)


def draw_messages(messages: Sequence[Message], below: float = 0.0) -> None:
    if messages:
        with card("messages", (0.0, 0.0), lines=34, clickable=False, below=below):
            for message in messages:
                imgui.push_font(None, imgui.get_style().font_size_base * (1.0 if message.is_fault else 1.3))
                imgui.text_colored(FAULT if message.is_fault else PROMPT, message.text)
                imgui.pop_font()
