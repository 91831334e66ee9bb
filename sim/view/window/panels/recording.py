"""The record button, the task's text, and the signs that a recording is being made."""

from imgui_bundle import imgui

from sim.frame import DiscardEpisode, Frame, LabelEpisode, MarkEpisode, StartRecording, StopRecording
from sim.session.live import recorder
from sim.tasks import episodes
from sim.view.controls import Send
from sim.view.window.notices import Notices
from sim.view.window.widgets import button, lines, make_room, text_field, was_entered

RED = (0.8, 0.16, 0.14, 1.0)
TASK_LINES = 17


class RecordingPanel:
    def __init__(self, send: Send, notices: Notices) -> None:
        self._send, self._notices = send, notices
        self._typed = self._given = ""  # the task in the field, and the last that went to the recording
        self._since: float | None = None

    def take(self, frame: Frame) -> None:
        if not recorder.is_recording(frame):
            if self._since is not None and (path := recorder.last_file(frame)):
                self._notices.say(f"Recorded {path}")
            self._since = None
        elif self._since is None:
            self._since = frame.time

    def draw_border(self) -> None:
        """Round the whole window, so that it shows even while the panels are hidden."""
        if self._since is not None:
            size, colour = imgui.get_io().display_size, imgui.get_color_u32(RED)
            imgui.get_foreground_draw_list().add_rect((0, 0), size, colour, thickness=lines(0.3))

    def draw(self, frame: Frame) -> None:
        if self._since is None:
            if _red_button("Record"):
                self._send(StartRecording(task=self._give()))
            return self._draw_task(frame)
        minutes, seconds = divmod(int(frame.time - self._since), 60)
        if _red_button(f"Stop recording  {minutes}:{seconds:02d}###record"):
            self._label_episode()
            self._send(StopRecording())
        self._draw_task(frame)
        make_room("Episode 00")
        imgui.text(f"Episode {recorder.episode_number(frame)}")
        make_room("Next episode")
        if button("Next episode", tip="Keep this episode, and begin the next with the task that is typed"):
            self._send(MarkEpisode(self._give()))
        make_room("Discard episode")
        if button("Discard episode", tip="Leave this episode out of exports, and begin the next"):
            self._send(DiscardEpisode())

    def _draw_task(self, frame: Frame) -> None:
        make_room("", extra=TASK_LINES)
        if episodes.NAME in frame.statuses:  # a task file names each episode
            return imgui.text(frame.statuses[episodes.NAME].health)
        self._typed = text_field("##task", self._typed, "Task, such as: put the mug in the bowl", lines(TASK_LINES))
        entered = was_entered()
        if self._since is not None and self._typed.strip() not in ("", self._given):
            make_room("Use for this episode")
            if button("Use for this episode") or entered:
                self._label_episode()

    def _label_episode(self) -> None:
        if self._typed.strip() not in ("", self._given):
            self._send(LabelEpisode(self._give()))

    def _give(self) -> str:
        self._given = self._typed.strip()
        return self._given


def _red_button(label: str) -> bool:
    """With a dot before its words."""
    for part, light in ((imgui.Col_.button, 0.0), (imgui.Col_.button_hovered, 0.1), (imgui.Col_.button_active, 0.2)):
        imgui.push_style_color(part, [*(share + light for share in RED[:3]), 1.0])
    clicked = imgui.button(f"     {label}")
    imgui.pop_style_color(3)
    left, middle = imgui.get_item_rect_min().x, (imgui.get_item_rect_min().y + imgui.get_item_rect_max().y) / 2
    imgui.get_window_draw_list().add_circle_filled((left + lines(0.85), middle), lines(0.3), 0xFFFFFFFF)
    return clicked
