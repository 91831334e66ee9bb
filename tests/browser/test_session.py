"""What pages are sent of a session, and what the person in the headset can do in it, with no browser."""

import itertools
import time
from types import SimpleNamespace

import msgspec
import numpy as np

from sim.frame import Choose, Reset, StartRecording
from sim.hand.kinematics import pose_hand
from sim.inputs.calibration.profile import Profile
from sim.inputs.controller.hand import HANDLE_IN_CONTROLLER, PALM_TO_CONTROLLER
from sim.inputs.glove.performance import lie_flat
from sim.inputs.glove.via import BRISK, SimulatedSource
from sim.inputs.webxr.headset import own_headset
from sim.inputs.webxr.trackers import HeadsetTrackers
from sim.inputs.webxr.tracking import Controller, Tracking
from sim.rig.poses import compose, invert, pose
from sim.rig.rotations import IDENTITY
from sim.runtime import plugins
from sim.sculpt.sculptures import warm_up_block
from sim.session.session import Session
from sim.study.journal import Journal, Result
from sim.study.live import run_participant
from sim.view.browser.address import Serving
from sim.view.browser.messages import encode
from sim.view.browser.picture import Copy, PagePicture
from sim.world.scene import Scene
from tests.browser.headset_glove import SEATED_HEAD, pose_in_xr
from tests.browser.rig import Live, in_xr, join, updates
from tests.puppet import Puppet, placed
from tests.study.laboratory import HAND, Laboratory, Wearer, WornGlove, lifting

FLAT = np.zeros((5, 3, 3))
HEAD_IN_XR = pose_in_xr(SEATED_HEAD)


def apply(update, held):
    """Keep what each resource holds, as the page does."""
    end = 4 + int.from_bytes(update[:4], "little")
    for change in msgspec.json.decode(update[4:end])["changes"] if update else ():
        data, end = update[end : end + change["bytes"]], end + change["bytes"]
        if change["kind"] == "Write":
            held[change["number"]][change["offset"] : change["offset"] + len(data)] = data
        elif change["kind"] == "Release":
            del held[change["number"]]
        else:
            held[change["number"]] = bytearray(data)


def test_pages_that_miss_frames_or_come_late_get_the_same_dents():
    scene = Scene(objects=(msgspec.structs.replace(warm_up_block(), fixed=True),))
    finger = Puppet(lambda time: placed(FLAT, (0, 0, 0.06 - 0.06 * min(time, 1 - time)), turn=(0, 80, 0), about=12))
    pages = {period: (Copy(), {}) for period in (1, 37, 1000)}
    with Session(scene, [finger]) as session:
        picture, sizes = PagePicture(scene, session.tick()), []
        for tick in range(1, 181):
            picture.show(frame := session.tick())
            for period, (copy, held) in pages.items():
                if tick % period == 0 or tick == 180:
                    apply(update := picture.update(copy), held)
                    sizes += [len(update)] * (period == 1)
    assert frame.dents.total > 3 and pages[1][1] == pages[37][1] == pages[1000][1]
    assert np.median(sizes) < 10_000 and not picture.update(pages[1][0])


def test_the_drivers_fingertip_presses_a_button_and_a_watchers_does_not():
    head = np.array([0, -0.6, 0.4, np.sqrt(0.5), 0, 0, np.sqrt(0.5)])
    clock = itertools.count(0, 1 / 72)

    def report(socket, tip):
        """The hand trembles, so that each report gives a new picture."""
        tip = tip + 1e-4 * np.sin(now := next(clock))
        joints = pose_hand(HAND, FLAT)[:, :3]
        hand = tuple(in_xr(joints - joints[8] + tip).ravel().tolist())
        socket.send(encode(Tracking(now, pose_in_xr(head), {"right": hand})))

    with (
        Live(Scene()) as live,
        join(live.link.address, page="driver") as driver,
        join(live.link.address, page="watcher") as watcher,
    ):
        pictures = updates(driver)
        report(driver, head[:3])
        panels = []
        while len(panels) < 4:
            panels = [call[3] for call in next(pictures)[0].get("scene", ()) if call[0] == "matrix"]
        reset = np.reshape(panels[3], (4, 4)).T  # after the table's three
        front, behind = (reset[:3] @ (0.5, 0.5, gap, 1) for gap in (0.04, -0.01))

        def poke(socket, other):
            for tip in (front, behind):
                for _ in range(10):
                    report(socket, tip)
                    if other:
                        report(other, head[:3])
                    next(pictures)

        poke(watcher, driver)
        assert not any(frame.commands for frame in live.frames)
        live.until(lambda frame: Reset() in frame.commands, lambda: poke(driver, None))


PROTOCOL = """
title = "In a browser"
objects = ["bowl"]
tasks = ["grasp"]
practice = 0
time_limit_s = 5
break_s = 0
condition = [
    { name = "bare", input = "webxr:hands" },
    { name = "held", input = "webxr:controllers", grasp = "attach" },
    { name = "worn", input = "glove" },
]
participant = [{ name = "Ana" }]
"""


class GloveUnderHeadset(WornGlove):
    def __init__(self, laboratory):
        self._laboratory, self._wearer = laboratory, Wearer(lie_flat(HAND))
        solving = msgspec.structs.replace(BRISK, tracker="hands")
        SimulatedSource.__init__(self, self._wearer, Profile.uncalibrated(HAND), laboratory.time, solving)
        self.trackers.close()
        self.trackers = HeadsetTrackers(own_headset(), "hands")


class InHeadset(Laboratory):
    """Its hand and controller both make each trial's reach, and each condition takes its own."""

    began = np.inf

    def take(self, frame):
        super().take(frame)
        if any(isinstance(command, StartRecording) for command in frame.commands):
            self.began = frame.time
        elif any(isinstance(command, Choose) for command in frame.commands):
            self.began = np.inf
        motion, since = lifting()[0], frame.time - self.began
        joints = motion.joints[int(np.clip(since * motion.fps, 0, len(motion.joints) - 1))]
        controller = compose(pose(joints[0].tolist()), invert(PALM_TO_CONTROLLER["right"]))
        grip = pose_in_xr(np.concatenate(compose(controller, (HANDLE_IN_CONTROLLER, IDENTITY))))
        hands, held = (
            {"right": tuple(in_xr(joints[:, :3]).ravel())},
            Controller(grip, float(since > motion.phases[0].close)),
        )
        uses_controller = frame.state.grasp == "attach"
        own_headset().report(
            Tracking(frame.time, HEAD_IN_XR, *(({}, {"right": held}) if uses_controller else (hands, {})))
        )


def test_a_study_compares_bare_hands_controllers_and_the_glove(tmp_path, monkeypatch):
    (path := tmp_path / "protocol.toml").write_text(PROTOCOL)
    monkeypatch.setattr(
        "sim.session.live.clock.time", SimpleNamespace(sleep=lambda _: None, perf_counter=time.perf_counter)
    )
    person, find, journal = InHeadset({}), plugins.find, Journal(tmp_path / "out")
    monkeypatch.setattr(
        plugins,
        "find",
        lambda *name: (lambda _: GloveUnderHeadset(person)) if name == ("inputs", "glove") else find(*name),
    )
    run_participant(path, journal, None, sinks=[person], serving=Serving(port=0))
    outcomes = {result.trial.condition: result.outcome for result in journal.of_kind(Result)}
    assert outcomes == dict.fromkeys(("bare", "held", "worn"), "success")
