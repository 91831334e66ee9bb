"""What a source asks to have chosen, such as an answer in a study."""

from imgui_bundle import imgui

from sim.frame import Choose, Frame
from sim.view.controls import Send, choice_buttons, is_led
from sim.view.window.widgets import button, button_row, card, text_field


class ChoicePanel:
    def __init__(self) -> None:
        self._reason = ""

    def draw(self, frame: Frame, send: Send) -> None:
        if not is_led(frame):
            return
        with card("choices", (0.5, 0.93), lines=22):
            imgui.push_font(None, imgui.get_style().font_size_base * 1.8)
            button_row(choice_buttons(frame, send))
            imgui.pop_font()
            for status in frame.statuses.values():
                for choice in status.with_reason:
                    if button(choice, bool(self._reason.strip())):
                        send(Choose(status.source, choice, self._reason))
                        self._reason = ""
                    imgui.same_line()
                    self._reason = text_field(f"##{choice}", self._reason, "First, type why")
