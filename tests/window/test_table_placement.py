"""A glove and its tracker with no headset, whose poses come in SteamVR's raw space."""

import sys
from contextlib import ExitStack
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from sim import Recording
from sim.errors import InputError
from sim.frame import TICK_HZ, HandSample, Recentre, StartRecording
from sim.hand.capsules import capsules
from sim.hand.kinematics import pose_hand
from sim.hand.shape import HandShape
from sim.inputs.controller.controllers import Controllers
from sim.inputs.glove.performance import lie_flat
from sim.inputs.glove.via import calibrated
from sim.inputs.source import Source
from sim.inputs.steamvr import emulator
from sim.inputs.steamvr.connection import open_steamvr
from sim.inputs.steamvr.emulator import EmulatedController, EmulatedSteamVr
from sim.inputs.steamvr.table_place import TableGuide, load_place, place_path, save_place
from sim.record.writer import RecordingWriter
from sim.session.live import run_live
from sim.session.replay_recording import replay_recording
from sim.session.session import Session
from sim.view import table_placement
from sim.view.table_placement import TablePlacer
from sim.world.scene import Scene

SHAPE = HandShape.typical("right")
FLAT = pose_hand(SHAPE, np.zeros((5, 3, 3)))


@pytest.fixture(autouse=True)
def raw_space(tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_config_path", lambda *_, **__: tmp_path)
    monkeypatch.setattr(emulator, "WORLD_TO_STANDING", emulator.WORLD_TO_RAW)


class Desk(Source):
    """A session with a table's guide and a view's placer, in the place of a `RemoteSession`."""

    def __init__(self, stack, source, sinks):
        self.scene, self._samples, self._commands = Scene(), [], []
        self._placer, guide = TablePlacer(self), TableGuide(self.scene.table)
        self.session = stack.enter_context(Session(self.scene, [source, guide, self], sinks))

    def send(self, message):
        (self._samples if isinstance(message, tuple) else self._commands).append(message)

    def poll(self, time):
        samples, self._samples = self._samples, []
        return samples

    def press(self, label):
        dict(self._placer.hand_buttons)[label]()

    def run(self, seconds):
        for _ in range(round(seconds * TICK_HZ)):
            commands, self._commands = self._commands, []
            self._placer.take(frame := self.session.tick(commands))
        return frame


@pytest.fixture
def sit(monkeypatch):
    def sit(source, as_library=None, sinks=()):
        if as_library:
            monkeypatch.setitem(sys.modules, "openvr", as_library)
        return Desk(stack, source, sinks)

    with ExitStack() as stack:
        yield sit


class Hand(Source):
    def __init__(self, inferred=0):
        self.shift, self._inferred = np.zeros(3), inferred

    def poll(self, time):
        return [HandSample(time, "right", FLAT + np.r_[self.shift, 0, 0, 0, 0], self._inferred)]


def assert_at_the_near_edge(hand):
    parts = capsules(hand.joints)[: None if hand.trigger else 4]  # a flat hand rests on its palm
    assert hand.joints[0, :2] == pytest.approx((0, -0.4), abs=0.005)
    assert (parts[:, [2, 5]] - parts[:, 6:]).min() == pytest.approx(0, abs=0.012)
    x, y, _ = Rotation.from_quat(hand.joints[0, 3:]).apply((1, 0, 0))
    assert y > 0 and abs(x) < 0.02


def test_a_far_glove_is_told_places_the_table_and_finds_it_there_next_time(sit, tmp_path):
    glove = calibrated(lie_flat(SHAPE), SHAPE)
    desk = sit(glove, glove.steamvr)
    (fault,) = desk.run(2.5).statuses["table"].faults
    assert "2.0 m below the table" in fault and "Place table" in fault
    desk.press("Place table")
    frame = desk.run(2.0)
    assert_at_the_near_edge(frame.hands["right"])
    assert not frame.statuses["table"].faults and not frame.statuses[table_placement.NAME].prompt
    desk.session.close()

    glove, file = calibrated(lie_flat(SHAPE), SHAPE), tmp_path / "next.mcap"
    desk = sit(glove, glove.steamvr, [RecordingWriter(StartRecording(str(file)), Scene(), "caging")])
    frame = desk.run(0.5)
    assert_at_the_near_edge(frame.hands["right"])
    desk.session.close()
    replayed = []
    replay_recording(Recording(file), sinks=[SimpleNamespace(take=replayed.append, close=lambda: None)])
    assert [command for each in replayed for command in each.commands if type(command) is Recentre] == [load_place()]
    assert np.array_equal(replayed[-1].hands["right"].joints, frame.hands["right"].joints)


def test_a_controller_places_the_table_only_while_its_trigger_is_pulled(sit):
    controller = EmulatedController("C", lambda time: np.array([0.3, 0.2, 0.1, 0.5**0.5, 0, 0, 0.5**0.5]))
    desk = sit(Controllers(open_steamvr(openvr=EmulatedSteamVr({1: controller}, lambda: 0.0))))
    desk.run(0.1)
    desk.press("Place table")
    assert "trigger" in desk.run(2.0).statuses[table_placement.NAME].prompt and load_place() is None
    controller.trigger = lambda time: 1.0
    assert_at_the_near_edge(desk.run(2.0).hands["right"])


def test_a_slide_turns_the_table(sit):
    desk = sit(hand := Hand())
    before = TablePlacer(desk).room_to_world
    desk.press("Turn table")
    assert "slide" in desk.run(4.0).statuses[table_placement.NAME].prompt
    hand.shift = np.array([-0.2, 0.2, 0])
    desk.run(2.0)
    room_to_world = np.array(load_place().room_to_world)
    turn = Rotation.from_quat(room_to_world[3:])
    assert turn.apply(hand.shift) == pytest.approx((0, 0.08**0.5, 0), abs=1e-4)
    assert turn.apply(FLAT[0, :3] - before[:3]) + room_to_world[:3] == pytest.approx(FLAT[0, :3], abs=1e-4)


def test_a_hand_with_no_tracker_places_nothing_and_is_told_so(sit):
    desk = sit(Hand(inferred=1))
    desk.press("Place table")
    assert "has not moved" in desk.run(table_placement.PATIENCE_S + 1).statuses[table_placement.NAME].faults[0]
    assert load_place() is None


def test_an_input_that_steamvr_does_not_track_is_left_where_it_is(sit):
    save_place(Recentre((1.0, 2.0, 3.0, 0.0, 0.0, 0.0, 1.0)))
    frame = sit(Controllers(open_steamvr(openvr=EmulatedSteamVr({}, lambda: 0.0)))).run(1 / TICK_HZ)
    assert not frame.commands and "table" not in frame.statuses


@pytest.mark.parametrize("text", ["", "version = 2", "room_origin = [nan, 0, 0]\nroom_turn_degrees = 0", "\0\0"])
def test_a_file_that_cannot_be_read_is_named_and_kept(sit, text):
    place_path().write_text(text)
    runtime = EmulatedSteamVr({}, lambda: 0.0)
    assert "table.toml" in sit(Controllers(open_steamvr(openvr=runtime)), runtime).run(0.1).statuses["table"].faults[0]
    with pytest.raises(InputError, match="delete the file"):
        save_place(Recentre((0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0)))
    assert place_path().read_text() == text


def test_version_1_of_the_file_opens():
    place_path().write_text("version = 1\nroom_origin = [0.5, -1, 2]\nroom_turn_degrees = 180\n")
    assert load_place().room_to_world == pytest.approx((0.5, -1, 2, 0, 0, 1, 0))


def test_a_glove_whose_tracker_is_reclassed_stays_where_it_was(sit):
    glove = calibrated(lie_flat(SHAPE), SHAPE)
    desk = sit(glove)
    before = desk.run(0.5).hands["right"].joints
    glove.steamvr.devices[3].kind = emulator.CONTROLLER
    for _ in range(8):
        assert desk.run(0.25).hands["right"].joints[:, :3] == pytest.approx(before[:, :3], abs=0.015)


def test_a_live_session_begins_at_the_kept_place(monkeypatch):
    save_place(Recentre((1.0, 2.0, 3.0, 0.0, 0.0, 0.0, 1.0)))
    monkeypatch.setitem(sys.modules, "openvr", EmulatedSteamVr({}, lambda: 0.0))
    first = run_live(Scene(), [Controllers(open_steamvr())], until=lambda frame: True)
    assert load_place() in first.commands and first.statuses["table"].health == "placed"
