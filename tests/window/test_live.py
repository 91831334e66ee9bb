"""The session's process against views that are slow, stuck or gone."""

import ast
import multiprocessing
import os
import signal
import subprocess
import sys
import threading

import numpy as np
import psutil
import pytest

from sim.errors import InputError
from sim.frame import HandSample, Status
from sim.hand.kinematics import pose_hand
from sim.hand.shape import HandShape
from sim.inputs.mouse import MouseHand
from sim.inputs.source import Source
from sim.participant import Participant
from sim.session.live import run_live, view_link
from sim.session.session import Session
from tests.window.desktop import PATIENCE_S, wait_for

VIEWS = "tests.window.views"
GLOVESIM = [sys.executable, "-c", "import sys; from sim.cli import main; sys.exit(main())"]
TAPS = 4


class Tapping(Source):
    """Taps the mug's rim four times, and notes the tick at which it is told of each pulse."""

    def __init__(self, scene):
        with Session(scene, []) as session:
            self.rim = session.world.poses[0, 2] + session.world.shapes[0].corners[:, 2].max()
        self.over, self.felt, self.closed = np.add(scene.objects[0].position, (-0.06, 0)), [], False

    def poll(self, time):
        self.time = time
        height = self.rim + (0.011 if round(time * 120) % 24 < 4 and time < TAPS / 5 else 0.04)
        palm = np.r_[self.over, height, 0, 0, 0, 1]
        return [HandSample(time, "right", pose_hand(HandShape.typical("right"), np.zeros((5, 3, 3)), palm))]

    def feel(self, pulses):
        self.felt += [(self.time, pulse.time) for pulse in pulses]

    def close(self):
        self.closed = True


class Keeping(Participant):
    def __init__(self):
        self.frames = []

    def take(self, frame):
        self.frames.append(frame)


def out_of_patience(frame):
    return frame.time > PATIENCE_S


@pytest.fixture(autouse=True)
def leaves_no_process():
    others = set(multiprocessing.active_children())  # joblib keeps an earlier test's workers for a while
    yield
    assert set(multiprocessing.active_children()) <= others


def test_a_slow_view_skips_frames_but_no_event_or_command(mug):
    kept, seen = Keeping(), []

    def heard_all(frame):
        seen[:] = ast.literal_eval(frame.statuses["slow"].health) if "slow" in frame.statuses else ([], 0, 0)
        events = [event.time for frame in kept.frames for event in frame.events]
        return frame.time > PATIENCE_S or (frame.time > 1 and seen[0] == events)

    last = run_live(mug, [Tapping(mug)], f"{VIEWS}:slow", sinks=[kept], until=heard_all)
    times, frames_drawn, resets = seen
    assert times == [event.time for frame in kept.frames for event in frame.events]
    assert len(times) >= TAPS and resets == 1
    assert frames_drawn < last.tick / 4


@pytest.mark.parametrize("view", ["stuck", "crashing"])
def test_the_ticks_and_pulses_are_those_of_a_session_with_no_view(mug, view, monkeypatch, capsys):
    monkeypatch.setattr(view_link, "CLOSING_S", 0.2)
    alone, watched = Tapping(mug), Tapping(mug)
    with Session(mug, [alone]) as session:
        for _ in range(120):
            session.tick()

    def done(frame):
        return frame.time > PATIENCE_S or (frame.tick >= 120 and (view == "stuck" or "view" in frame.statuses))

    run_live(mug, [watched], f"{VIEWS}:{view}", until=done)
    assert watched.felt == alone.felt and len(alone.felt) >= TAPS
    assert all(told == made for told, made in watched.felt)
    assert watched.closed
    assert ("the view has crashed" in capsys.readouterr().err) == (view == "crashing")


def test_a_command_that_cannot_be_obeyed_is_a_fault_and_not_the_end(mug, capsys):
    kept = Keeping()
    assert run_live(mug, [], f"{VIEWS}:changing_rule", sinks=[kept], until=out_of_patience).time < PATIENCE_S
    assert [command.name for frame in kept.frames for command in frame.commands] == ["centroid"]
    assert 'view: that change was not made: no grasp rule "glue"' in capsys.readouterr().err


def test_closing_the_view_ends_the_session(mug):
    assert run_live(mug, [], f"{VIEWS}:closing", until=out_of_patience).time < PATIENCE_S


def test_the_mouse_hand_does_not_go_on_without_its_window(mug):
    with pytest.raises(InputError, match="no OpenGL here; the mouse hand needs the window"):
        run_live(mug, [MouseHand()], f"{VIEWS}:refusing")


def test_a_paused_terminal_holds_up_nothing_and_loses_nothing(mug, monkeypatch):
    resumed, written = threading.Event(), []

    class Paused:
        def write(self, text):
            assert resumed.wait(PATIENCE_S)
            written.append(text)

        def flush(self):
            pass

    class Faulty(Source):
        def poll(self, time):
            return [Status("glove", f"{time} Hz", "lay the hand flat", ("IMU 3 is lost",))]

    monkeypatch.setattr(sys, "stderr", Paused())
    run_live(mug, [Faulty()], until=lambda frame: frame.tick == 10 and not written and (resumed.set() or True))
    assert "".join(written) == "   0.00 s  glove: lay the hand flat\n   0.00 s  glove: IMU 3 is lost\n"


@pytest.mark.parametrize("ending", ["Ctrl-C", "killed"])
def test_no_process_outlives_the_command(xdotool, tmp_path, ending):
    scene = tmp_path / "empty.toml"
    scene.write_text("version = 1")
    with subprocess.Popen([*GLOVESIM, "run", scene], stderr=subprocess.PIPE, text=True, start_new_session=True) as run:
        try:
            xdotool("search", "--sync", "--name", "glovesim")
            children = psutil.Process(run.pid).children(recursive=True)
            os.killpg(run.pid, signal.SIGINT) if ending == "Ctrl-C" else run.kill()
            said = run.communicate(timeout=PATIENCE_S)[1]  # which ends when every process has let go of the pipe
        finally:
            run.kill()
    assert children
    wait_for(lambda: all(child.status() == "zombie" for child in psutil.wait_procs(children, timeout=0.1)[1]))
    assert run.returncode == (130 if ending == "Ctrl-C" else -signal.SIGKILL)
    mouse, headset = said.splitlines()
    assert "the mouse drives the hand" in mouse and headset.startswith("No headset")


def test_with_no_display_it_is_headless_and_loads_no_opengl(tmp_path):
    (tmp_path / "empty.toml").write_text("version = 1")
    script = """
import sys
from sim.runtime import plugins
from sim.cli import main
from sim.inputs.source import Source
find = plugins.find
plugins.find = lambda group, name: (lambda _: type("Idle", (Source,), {"poll": lambda *_: ()})()) if name == "idle" else find(group, name)
assert main(["run", "empty.toml"]) == 1
assert main(["run", "empty.toml", "--input", "idle", "--seconds", "0.05"]) == 0
assert not {"moderngl", "glfw", "imgui_bundle", "OpenGL"} & set(sys.modules)
"""  # noqa: E501
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "no glove is paired, and the mouse hand needs a window" in done.stderr
    assert "There is no display, so this runs headless." in done.stderr
