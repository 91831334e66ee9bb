"""The hardware that a command expects, emulated under its real drivers, and the person who uses it.

They share a clock that moves only when the command sleeps, so a busy machine changes nothing.
"""

import contextlib
import itertools
import re
import select
import socket
import threading
import time
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
from scipy.spatial.transform import Rotation

from glove_pi.clock import SimulatedClock
from glove_pi.emulator.simulation import SimulatedGlove
from glove_pi.protocol import FINGERS
from sim.frame import Calibrate
from sim.hand.kinematics import pose_hand
from sim.inputs.flex.source import FlexGlove
from sim.inputs.glove.glove import Glove
from sim.inputs.glove.performance import follow_guide, lie_flat
from sim.inputs.glove.scripted_wearer import ScriptedWearer
from sim.inputs.glove.via import SERIAL
from sim.inputs.steamvr.connection import open_steamvr
from sim.inputs.steamvr.emulator import EmulatedDevice, EmulatedSteamVr
from sim.view.window.shell import Window
from tests.flex.rigs import CURLED, FLAT, ThesisGlove
from tests.glove.wearing import performance
from tests.study.laboratory import HAND, Wearer
from tests.window.desktop import PATIENCE_S

TICKS, FRAMES = 30, 2  # before the person stops a session, and closes a window
SERIAL_PORT = "tty"


class Clock(SimulatedClock):
    """Also in place of the `time` module."""

    perf_counter = monotonic = SimulatedClock.now


class Person:
    def __init__(self, clock, patient):
        self.clock, self.ticks, self.pressed_ctrl_c = clock, -float("inf") if patient else 0, False

    def wait_for_tick(self, seconds):
        if threading.current_thread() is not threading.main_thread():  # beside a window, which is closed instead
            time.sleep(seconds)
        elif self.ticks == TICKS:
            self.pressed_ctrl_c = True
            raise KeyboardInterrupt
        self.ticks += 1
        self.clock.sleep(seconds)


@contextlib.contextmanager
def at_the_desk(words):
    """For the `glovesim` command with these arguments. Gives the person."""
    clock = Clock(-2.0)
    person = Person(clock, patient="--seconds" in words)
    with contextlib.ExitStack() as stack:

        def put(name, value):
            stack.enter_context(patch(name, value))

        put("sim.session.live.clock.time", SimpleNamespace(perf_counter=clock.now, sleep=person.wait_for_tick))
        put("sim.inputs.source.time", clock)
        put("sim.cli.live_gestures.time", clock)
        put("sim.inputs.leap.PORT", stack.enter_context(_silent_port()))
        _close_windows(put)
        if words[0] != "demo":  # which brings its own
            _wear_glove(put, clock, gesturing=words[0] in ("gestures", "perform"))
        if f"flex:{SERIAL_PORT}" in words:
            _wear_flex_glove(put, glove := ThesisGlove(Path(SERIAL_PORT)))
            stack.callback(glove.pull)
        yield person


@contextlib.contextmanager
def _silent_port():
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        yield ours.getsockname()[1]


def _close_windows(put):
    frames = Window.frames
    put("sim.view.window.shell.Window.frames", lambda window: itertools.islice(frames(window), FRAMES))


def _wear_glove(put, clock, gesturing):
    """A paired glove and its tracker. The hand lies flat or waves, and follows the prompts."""
    hand, apply = ScriptedWearer("wave") if gesturing else Wearer(lie_flat(HAND)), Glove.apply
    steamvr = EmulatedSteamVr({3: EmulatedDevice(SERIAL, hand.tracker)}, clock.now)

    def obey(glove, command):
        apply(glove, command)
        if isinstance(command, Calibrate) and isinstance(glove.client, _Client):
            guided = follow_guide(HAND, pace=1.0)
            hand.perform(guided, clock.time + guided.times[0])

    def hear(*words, say=print, **options):
        say(*words, **options)
        if asked := _as_asked(str(words[0]) if words else ""):
            hand.perform(performance(asked, 8.0), clock.time)

    put("builtins.print", hear)
    put("sim.inputs.glove.source.wall", clock)
    put("sim.inputs.glove.source.GloveClient", SimpleNamespace(connect=lambda *_: _Client(hand, clock)))
    put("sim.inputs.glove.glove.Glove.apply", obey)
    for module in ("glove", "controller"):
        put(f"sim.inputs.{module}.source.open_steamvr", lambda **_: open_steamvr(openvr=steamvr))


def _as_asked(prompt):
    """The hand at each time, if this line asks for a finger to be wiggled or put on the jig."""
    bent, palm = np.zeros((5, 3, 3)), lie_flat(HAND).joints[0, 0]
    if wiggle := re.match(r"do .* map of (\w+)", prompt):
        bent[("thumb", *FINGERS).index(wiggle[1]), :, 0] = 0.7
        return lambda time: pose_hand(HAND, bent * np.sin(3 * time) ** 2, palm)
    if jig := re.search(r"middle joint to (\d+)°", prompt):
        joints, bend = pose_hand(HAND, bent, palm), Rotation.from_euler("y", int(jig[1]), degrees=True)
        joints[6:9, 3:] = (Rotation.from_quat(joints[5, 3:]) * bend).as_quat()  # a jig goes past a finger's limit
        return lambda time: joints
    return None


class _Client:
    def __init__(self, hand, clock):
        self._chain, self._clock = SimulatedGlove(hand, start=clock.time), clock

    def poll(self):
        return self._chain.poll(self._clock.time)

    def __getattr__(self, name):
        return getattr(self._chain.client, name)


def _wear_flex_glove(put, glove):
    poll = FlexGlove.poll

    def obey(source, now):
        glove.values = CURLED if source.poses and "flat" not in source.poses.prompt else FLAT
        glove.step()
        select.select([glove.host_end], [], [], PATIENCE_S if glove.streaming else 0.01)  # the kernel takes real time
        return poll(source, now)

    put("sim.inputs.flex.source.FlexGlove.poll", obey)
    put("sim.inputs.flex.source.CONNECT_S", PATIENCE_S)
