"""Taking postures from a live hand."""

from imgui_bundle import imgui

from sim.apps.live_hands import LiveHands
from sim.frame import Frame
from sim.studio.editor import Editor, KeyRecorder
from sim.studio.posture import HandPosture
from sim.view.controls import choice_buttons, glove_buttons, messages
from sim.view.window.notices import Notices
from sim.view.window.panels.diagnostics import draw_inputs
from sim.view.window.widgets import FAULT, PROMPT, button, button_row, pressed


class CapturePanel:
    def __init__(self, live: LiveHands, notices: Notices) -> None:
        self._live, self._notices = live, notices
        self._whole, self._open = False, False
        self._take: KeyRecorder | None = None

    @property
    def is_taking(self) -> bool:
        return self._take is not None

    def update(self, editor: Editor) -> HandPosture | None:
        """Call it every frame. It gives the live posture, while that is the one to show."""
        frames, take, shown, self._open = self._live.frames(), self._take, self._open, False
        if take:
            self._take = None
            with self._notices.trying():
                if take.editor is editor and shown:
                    for frame in frames:
                        if posture := self._posture(frame, editor):
                            take.add(frame.time, posture)
                    self._take = take
        return self._posture(self._live.newest, editor) if shown and not editor.playing else None

    def draw(self, editor: Editor) -> None:
        self._open, frame = True, self._live.newest
        if frame is None:
            imgui.text_colored(
                FAULT if self._live.failure else PROMPT, self._live.failure or "The input is not running"
            )
            return
        posture = self._posture(frame, editor)
        imgui.text_disabled("While this tab is open, the views show the live hand.")
        _, self._whole = imgui.checkbox("With its direction and place", self._whole)
        if (button("Capture", bool(posture), "C: into the key at the playhead") or pressed(imgui.Key.c)) and posture:
            with self._notices.trying():
                editor.set_posture(posture, "captured")
                self._notices.say(f"Captured the live hand at {editor.time:.2f} s")
        imgui.same_line()
        label, tip = "Stop" if self._take else "Capture motion", "Adds keys after the last one, until you stop"
        if button(label, bool(posture or self._take), tip):
            self._take = None if self._take else KeyRecorder(editor)
        imgui.separator()
        draw_inputs(frame)
        for message in messages(frame):
            imgui.text_colored(FAULT if message.is_fault else PROMPT, message.text)
        button_row([*glove_buttons(self._live.send), *choice_buttons(frame, self._live.send)])

    def _posture(self, frame: Frame | None, editor: Editor) -> HandPosture | None:
        """From the animation's own side if that is tracked, or else mirrored from the other."""
        if frame is None or not frame.hands:
            return None
        hand = frame.hands.get(editor.animation.hand.side) or next(iter(frame.hands.values()))
        live = HandPosture.of_hand(hand.side, hand.joints)
        return live if self._whole else editor.posture.with_fingers(live.fingers)
