"""What a session is doing inside: its inputs, motors, timing and grasps, and the overlays."""

import time
from collections import deque
from collections.abc import Callable, Collection

import numpy as np
from imgui_bundle import imgui

from sim.frame import TICK_HZ, Command, Frame, UseGraspRule
from sim.hand.shape import REGIONS, SIDES, Side
from sim.runtime import plugins
from sim.session.live.remote import RemoteSession, Timing
from sim.session.live.terminal import describe
from sim.view.overlays import OVERLAYS
from sim.view.window.widgets import FAULT, make_room, section

GLOW_S = 0.5  # a pulse itself is over before the eye has found it
FRAMES_KEPT = 60
REFRESH_S = 0.25  # figures that change faster cannot be read
EVENTS_SHOWN = 4


class Diagnostics:
    """With no `session` it is a recording's, which has no timing, no choice of rule, and begins folded."""

    def __init__(self, session: RemoteSession | None = None) -> None:
        self.overlays: set[str] = set()
        self._session, self._timing = session, TimingPanel()
        self.forget_events()

    def forget_events(self) -> None:
        self._grasps, self._motors = GraspPanel(), MotorPanel()

    def take(self, frame: Frame) -> None:
        self._grasps.take(frame)
        self._motors.take(frame)
        self._timing.count_frame()

    def draw(self, frame: Frame) -> None:
        session, is_live = self._session, self._session is not None
        if section("Overlays", is_live):
            choose_overlays(self.overlays)
        if section("Inputs", is_live):
            draw_inputs(frame)
        if section("Motors", is_live):
            self._motors.draw(frame)
        if session and section("Timing"):
            self._timing.draw(session.timings)
        if section("Grasp", is_live):
            if session:
                choose_rule(frame.state.grasp, session.send)
            self._grasps.draw(frame)


def choose_overlays(chosen: set[str]) -> None:
    for number, name in enumerate(OVERLAYS):
        if number:
            make_room(name, extra=1.0)
        if imgui.checkbox(name, name in chosen)[0]:
            chosen ^= {name}


def draw_inputs(frame: Frame) -> None:
    """Each source's health, and the hands that they give."""
    for name, status in frame.statuses.items():
        if status.faults:
            imgui.text_colored(FAULT, f"{name}: {status.health or 'fault'}")
        elif status.health:
            imgui.text(f"{name}: {status.health}")
    for side, hand in frame.hands.items():
        guessed = f", {hand.inferred.bit_count()} parts guessed" if hand.inferred else ""
        imgui.text_disabled(f"{side} hand: {1000 * (frame.time - hand.time):.0f} ms old{guessed}")
    if not frame.hands:
        imgui.text_disabled("No hand is tracked")


class MotorPanel:
    """A light for each motor."""

    def __init__(self) -> None:
        self._pulsed: dict[tuple[Side, str], tuple[float, float]] = {}  # when it was first shown, and how strongly

    def take(self, frame: Frame) -> None:
        for event in frame.events:
            if event.kind == "pulse":
                self._pulsed |= {(event.side, region): (frame.time, event.strength) for region in event.regions}

    def draw(self, frame: Frame) -> None:
        if not imgui.begin_table("motors", 1 + len(REGIONS), imgui.TableFlags_.sizing_fixed_fit):
            return
        imgui.push_text_wrap_pos(-1.0)
        for side in SIDES:
            imgui.table_next_column()
            imgui.text(side[0].upper())
            for region in REGIONS:
                imgui.table_next_column()
                since, strength = self._pulsed.get((side, region), (0.0, 0.0))
                glow = strength * max(0.0, 1 - abs(frame.time - since) / GLOW_S)
                imgui.table_set_bg_color(imgui.TableBgTarget_.cell_bg, imgui.get_color_u32((0.95, 0.3, 0.2, glow)))
                (imgui.text if glow else imgui.text_disabled)(region)
        imgui.pop_text_wrap_pos()
        imgui.end_table()


class TimingPanel:
    """How long ticks and drawn frames take."""

    def __init__(self) -> None:
        self._drawn: deque[float] = deque(maxlen=FRAMES_KEPT)
        self._lines: list[str] = []
        self._work = np.zeros(0, np.float32)
        self._refreshed = 0.0

    def count_frame(self) -> None:
        self._drawn.append(time.perf_counter())

    def draw(self, ticks: Collection[Timing]) -> None:
        if ticks and len(self._drawn) > 1 and self._drawn[-1] > self._refreshed + REFRESH_S:
            self._refreshed = self._drawn[-1]
            self._work, intervals = 1000 * np.array(list(zip(*ticks, strict=True)), np.float32)
            frames = 1000 * np.diff(self._drawn)
            self._lines = [
                f"Tick: {1000 / intervals.mean():.0f} Hz, {self._work.mean():.2f} ms (worst {self._work.max():.1f})",
                f"Frame: {1000 / frames.mean():.0f} Hz, {frames.mean():.1f} ms (worst {frames.max():.0f})",
            ]
        for line in self._lines:
            imgui.text(line)
        imgui.plot_lines("##ticks", self._work, scale_min=0, scale_max=1000 / TICK_HZ, graph_size=(-1, 0))


class GraspPanel:
    """What is held, how, and how securely."""

    def __init__(self) -> None:
        self.log: deque[str] = deque(maxlen=EVENTS_SHOWN)

    def take(self, frame: Frame) -> None:
        self.log.extendleft(describe(event, frame).strip() for event in frame.events if event.kind != "pulse")

    def draw(self, frame: Frame) -> None:
        for hold in frame.holds:
            imgui.text(f"The {hold.side} hand holds {frame.objects[hold.body].item.name}")
            imgui.text(": ".join(filter(None, (hold.grasp_type, ", ".join(hold.regions)))))
            imgui.progress_bar(hold.security, overlay=f"security {hold.security:.0%}")
        if not frame.holds:
            imgui.text("Nothing is held")
        for line in self.log:
            imgui.text_disabled(line)


def choose_rule(current: str, send: Callable[[Command], None]) -> None:
    if imgui.begin_combo("rule", current):
        for name in plugins.names("grasp_rules"):
            if imgui.selectable(name, name == current)[0] and name != current:
                send(UseGraspRule(name))
        imgui.end_combo()
