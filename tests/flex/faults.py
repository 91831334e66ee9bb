"""Faults in a seeded order, under the real drivers of the flex gloves and the Leap, on a simulated clock."""

import contextlib
import random
import time
from types import SimpleNamespace
from typing import NamedTuple
from unittest.mock import patch

import numpy as np

from sim.frame import TICK_HZ, HeadSample
from sim.runtime import plugins
from tests.baselines.leap_service import LeapService, flat_hand, leap_frame, seen_from_desk
from tests.flex import rigs
from tests.flex.rigs import CURLED, Bench

PATIENCE_S = 5.0  # for a fault to be named, and for the hand to be back after it
HARMLESS = ""  # the name of a mishap that must raise no fault


class Outcome(NamedTuple):
    fault: str
    mistake: str  # empty if the fault was named rightly and the hand came back
    named_s: float
    back_s: float


def fault(name):
    """Marks a method that causes a fault, yields, and mends it. The status must have `name` in between."""

    def marked(method):
        method = contextlib.contextmanager(method)
        method.expected = name
        return method

    return marked


class Rig(Bench):
    kind, slowest_tick_s = "", 0.0

    def __init__(self, text, device):
        self.text = text
        super().__init__(plugins.find("inputs", self.kind)(text), device)

    def reopen(self, text):
        with patch("sim.inputs.flex.link.wall", SimpleNamespace(sleep=lambda _: None)):
            self.source.close()
        self.source, self.status = plugins.find("inputs", self.kind)(text), None

    def tick(self):
        start = time.perf_counter()
        super().tick(pause=0)
        self.slowest_tick_s = max(self.slowest_tick_s, time.perf_counter() - start)

    def seconds_until(self, done):
        start = self.time
        self.tick()
        while not done() and self.time - start < PATIENCE_S:
            self.tick()
        return self.time - start

    def is_well(self):
        return bool(self.hand and self.status and not self.faults)

    def endure(self, name, seconds):
        cause, mistake = getattr(self, name), ""

        def is_named():
            faults = self.status.faults if self.status else ()
            return len(faults) == 1 and cause.expected in faults[0] if cause.expected else not faults

        with cause():
            named = self.seconds_until(is_named)
            for _ in range(round(seconds * TICK_HZ)):
                self.tick()
                mistake = mistake or ("" if is_named() else f"the status was {self.status}")
        back = self.seconds_until(self.is_well)
        mistake = mistake or ("" if self.is_well() else f"no healthy hand afterwards: {self.status}")
        self.run(0.1)
        return Outcome(f"{self.kind}: {name.replace('_', ' ')}", mistake, named, back)


class SerialRig(Rig):
    def __init__(self, glove, flat, curled):
        super().__init__(str(glove.path), glove)
        self.glove, glove.values = glove, flat
        self.calibrate(glove, flat, curled)

    def close(self):
        self.glove.pull()
        self.source.close()

    @fault("plug the glove in")
    def cable_pulled(self):
        self.glove.pull()
        yield
        self.glove.plug()

    @fault("plug the glove in")
    def port_vanishes_while_opened(self):
        with rigs.vanishing_while_opened():
            self.glove.pull()
            self.glove.plug()
            yield

    @fault("no glove answers")
    def power_lost(self):
        with patch.object(self.glove, "write"):
            yield
        self.glove.streaming = False


class ThesisRig(SerialRig):
    kind = "flex"

    def __init__(self, folder):
        super().__init__(rigs.ThesisGlove(folder / "flex"), rigs.FLAT, CURLED)

    @fault("index_pip (channel 4) reads open")
    def wire_broken(self):
        with patch.object(self.glove, "values", [*CURLED[:4], 1023, CURLED[5]]):
            yield


class CyberGloveRig(SerialRig):
    kind = "cyberglove"

    def __init__(self, folder):
        super().__init__(rigs.CyberGlove(folder / "cyberglove"), [60] * 22, [200] * 22)

    @fault(HARMLESS)
    def readings_of_255(self):
        with patch.object(self.glove, "values", [255] * 22):
            yield

    @fault("index_pip (channel 5) reads open")
    def channel_dead(self):
        with patch.object(self.glove, "values", [200] * 5 + [1] + [200] * 16):
            yield

    @fault("not plugged into its interface unit")
    def glove_unplugged(self):
        with patch.object(self.glove, "errors", b"eg"):
            yield

    @fault("too fast")
    def sampled_too_fast(self):
        with patch.object(self.glove, "errors", b"es"):
            yield

    @fault(HARMLESS)
    def left_streaming(self):
        self.glove.stopped_by = b"^c" if self.glove.stopped_by == b"\x03" else b"\x03"
        self.reopen(self.text)
        self.glove.step()
        self.glove.streaming = True
        yield


class VrpnRig(Rig):
    """The device's name is typed in the wrong case throughout."""

    kind = "vrpn"

    def __init__(self, folder):
        self.server = rigs.VrpnServer()
        self.wearer = rigs.Trembling(self.server, rigs.FLAT)
        super().__init__(f"glove0@127.0.0.1:{self.server.port}", self.wearer)
        self.calibrate(self.wearer)

    def close(self):
        self.source.close()
        self.server.stop()

    @fault(HARMLESS)
    def readings_near_1023(self):
        with patch.object(self.wearer, "values", np.linspace(1016, 1023, 6)):
            yield

    @fault(HARMLESS)
    def glove_still(self):
        with patch.object(self, "devices", [self.server]):
            self.run(2.5)
            yield

    @fault("move a finger")
    def server_restarts_while_still(self):
        self.server.stop()
        self.server.start()
        with patch.object(self, "devices", [self.server]):
            yield

    @fault("start the VRPN server")
    def server_stopped(self):
        self.server.stop()
        yield
        self.server.start()

    @fault("stopped answering")
    def server_hung(self):
        with patch.object(self.server, "hung", True):
            yield

    @fault("check the name")
    def name_unknown(self):
        self.reopen(f"x{self.text}")
        yield
        self.reopen(self.text)


class LeapRig(Rig):
    """On the desk."""

    kind = "leap"
    POINTS = seen_from_desk(flat_hand((0, -0.1, 0.2)))

    def __init__(self, folder):
        self.service, self.started, self.junk = LeapService(), 0.0, []
        super().__init__(str(self.service.port), self)
        self.until(self.is_well)

    def close(self):
        self.source.close()
        self.service.stop()

    def step(self):
        for message in [*self.junk, leap_frame(self.time - self.started, self.POINTS)]:
            self.service.send(message)

    @fault("nothing answers on port")
    def service_stopped(self):
        self.service.stop()
        yield
        self.service.start()
        self.started = self.time

    @fault("plug the Leap in")
    def device_unplugged(self):
        with patch.object(self, "devices", []):
            yield

    @fault(HARMLESS)
    def messages_that_are_no_frames(self):
        with patch.object(self, "junk", ['{"event":{"type":"deviceEvent"}}', b"\xff", "{"]):
            yield

    @fault("if it lies on the desk")
    def taken_to_be_on_the_headset(self):
        self.reopen(self.text)
        self.source.take(SimpleNamespace(samples=[HeadSample(self.time, np.array([0, -0.5, 0.4, 0, 0, 0, 1]))]))
        yield
        self.reopen(self.text)


RIGS = [ThesisRig, CyberGloveRig, VrpnRig, LeapRig]


def run_faults(kind, folder, seconds, longest_s, seed=0):
    """Rounds of all this rig's faults, until `seconds` have passed. Gives each outcome, and the slowest tick."""
    dice, outcomes = random.Random(seed), []
    names = [name for name in dir(kind) if hasattr(getattr(kind, name), "expected")]
    with (
        rigs.connecting_at_once(),
        patch("sim.inputs.calibration.profile.default_folder", lambda: folder),
        contextlib.closing(kind(folder)) as rig,
    ):
        rig.slowest_tick_s = 0.0  # the first ticks load compiled code
        while not outcomes or rig.time < seconds:
            outcomes += [rig.endure(name, dice.uniform(0.1, longest_s)) for name in dice.sample(names, len(names))]
    return outcomes, rig.slowest_tick_s
