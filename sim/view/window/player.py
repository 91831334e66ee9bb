"""Scrubbing a recording in the window."""

from imgui_bundle import imgui

from sim.frame import Frame
from sim.record.reader import Recording
from sim.view.controls import messages
from sim.view.window import orbit, timeline
from sim.view.window.notices import draw_messages
from sim.view.window.panels.diagnostics import Diagnostics
from sim.view.window.shell import Window
from sim.view.window.viewport import Viewport
from sim.view.window.widgets import SIDEBAR_LINES, card, key_table, section

LONGEST_STRIDE_S = 1.0  # any further is a jump, whose events were not watched


def play(recording: Recording, start: float = 0.0, playing: bool = True) -> None:
    hz = recording.header.tick_hz
    line = timeline.Timeline(recording.ticks, hz, round(start * hz), playing)
    diagnostics, shown = Diagnostics(), line.tick - 1
    with Window(f"glovesim: {recording.path.name}") as window:
        viewport = Viewport(window, recording.scene, recording.frame_at(0.0))
        for _ in window.frames():
            if not 0 <= line.tick - shown <= LONGEST_STRIDE_S * hz:
                diagnostics.forget_events()
                shown = line.tick - 1
            frame, shown = _frame_since(recording, shown, line.tick), line.tick
            diagnostics.take(frame)
            viewport.orbit.steer()
            viewport.draw(frame, diagnostics.overlays)
            draw_messages(messages(frame))
            with card("panels", (1.0, 0.0), SIDEBAR_LINES):
                if section("Recording"):
                    _describe(recording, line.tick)
                diagnostics.draw(frame)
            with card("keys", (1.0, 1.0), clickable=False):
                key_table([*timeline.KEYS, *orbit.KEYS])
            with card("timeline", (0.0, 1.0), lines=50):
                line.draw([episode.start for episode in recording.episodes[1:]])


def _frame_since(recording: Recording, shown: int, tick: int) -> Frame:
    """The frame of a tick, with the events of all those after `shown`."""
    hz = recording.header.tick_hz
    events = [event for passed in range(shown + 1, tick + 1) for event in recording.frame_at(passed / hz).events]
    return recording.frame_at(tick / hz)._replace(events=events)


def _describe(recording: Recording, tick: int) -> None:
    header = recording.header
    for line in filter(None, (recording.path.name, header.participant, header.notes)):
        imgui.text(line)
    for episode in recording.episodes:
        if episode.start <= tick < episode.stop:
            name = f"Episode {episode.number} of {len(recording.episodes)}{' (discarded)' * episode.discarded}"
            imgui.text(": ".join(filter(None, (name, episode.task))))
