"""The headset against a stand-in runtime that has openvr's own structs and reads back what is submitted."""

from contextlib import ExitStack

import numpy as np
import pytest
import trimesh
from OpenGL.platform import PLATFORM
from scipy.spatial.transform import Rotation

from sim.frame import Calibrate, Choose, HandSample, Recentre, Reset, Rezero, StartRecording, Status, StopRecording
from sim.hand.capsules import capsules
from sim.hand.kinematics import pose_hand
from sim.hand.shape import HandShape
from sim.inputs.source import Source
from sim.inputs.steamvr.connection import ROOM_TO_WORLD, open_steamvr
from sim.session.session import Session
from sim.view import table_placement
from sim.view.headset.view import HeadsetView
from sim.view.image import offscreen_context
from sim.world.scene import Scene, SceneObject
from tests.window import emulated_headset
from tests.window.emulated_headset import EmulatedHeadset
from tests.window.views import SEATED

FLAT = pose_hand(HandShape.typical("right"), np.zeros((5, 3, 3)))
LABELS = ["Calibrate", "Re-zero", "Recentre", "Table height", "Reset scene", "Start recording"]


class Room(Source):
    """A real session in this process, in the place of a `RemoteSession`, with a hand that the test places."""

    def __init__(self, scene, stack, head, size):
        self.scene, self.ended, self.head, self.hand = scene, False, head, None
        self.commands, self.sent, self._waiting, self._samples = [], [], [], []
        self._session = stack.enter_context(Session(scene, [self]))
        self.frame = self._session.tick()
        self.runtime = EmulatedHeadset(self._head_at, size, clock=lambda: 0.0)
        self.steamvr = stack.enter_context(open_steamvr("scene", self.runtime))
        context = offscreen_context()
        stack.callback(context.release)
        self.wearer = HeadsetView(self.steamvr, context, self)

    def _head_at(self, time):
        return self.head(time) if callable(self.head) else self.head

    def poll(self, time):
        samples, self._samples = self._samples, []
        return samples + ([] if self.hand is None else [HandSample(time, "right", self.hand)])

    def send(self, message):
        self.sent.append(message)
        (self._samples if isinstance(message, tuple) else self._waiting).append(message)

    def newest(self):
        commands, self._waiting = self._waiting, []
        self.commands += commands
        for _ in range(24):
            self._session.tick()
        self.frame = self._session.tick(commands)
        return self.frame

    def draw(self, times=1):
        for _ in range(times):
            self.wearer.draw()
        return self.runtime.pictures

    def move_tip(self, number, gaps):
        """Bring the index fingertip to these distances in front of a button's middle."""
        button_to_world = self.wearer.panels[number].panel_to_world
        for gap in gaps:
            self.hand = FLAT.copy()
            self.hand[:, :3] += (button_to_world @ [0.5, 0.5, gap, 1])[:3] - FLAT[8, :3]
            self.draw()

    def press(self, label):
        self.draw()
        self.move_tip(LABELS.index(label), (0.05, 0.05, -0.005))
        self.draw()


@pytest.fixture
def enter(tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_config_path", lambda *_, **__: tmp_path)
    with ExitStack() as stack:
        yield lambda scene=None, head=SEATED, size=(36, 40): Room(scene or Scene(), stack, head, size)


def expected_pixel(point, head, eye, size):
    """By similar triangles, with no projection matrix. Columns count from the left and rows from the top."""
    outwards = (-1, 1)[eye]
    in_head = Rotation.from_quat(head[3:]).inv().apply(point - head[:3])
    from_eye = in_head - (outwards * emulated_headset.HALF_IPD_M, 0, emulated_headset.BEHIND_M)
    x, y, z = Rotation.from_euler("y", outwards * emulated_headset.CANT).apply(from_eye)
    left, right, low, high = emulated_headset.EDGES[eye]
    return size[0] * (x / -z - left) / (right - left), size[1] * (high - y / -z) / (high - low)


@pytest.mark.parametrize("turn", [(60, 0, 0), (75, 15, -25)])
def test_a_known_point_lands_within_a_pixel_in_each_eye_at_the_predicted_pose(enter, tmp_path, turn):
    trimesh.creation.icosphere(radius=0.012).export(tmp_path / "dot.stl")
    dot = SceneObject(str(tmp_path / "dot.stl"), position=(0.25, -0.1), colour=(1, 0, 1))
    orientation, size = Rotation.from_euler("xyz", turn, degrees=True).as_quat(), (540, 600)

    def head(time):
        return np.array([2.0 * time, -0.55, 0.4, *orientation])  # 5 cm further on by the time that it is shown

    pictures = enter(Scene(objects=(dot,)), head, size).draw()
    for eye in (0, 1):
        red, green, blue = pictures[eye].astype(int).transpose(2, 0, 1)
        rows, columns = np.nonzero((red > green + 40) & (blue > green + 40))
        expected = expected_pixel(np.array([0.25, -0.1, 0.012]), head(emulated_headset.TO_PHOTONS_S), eye, size)
        assert np.hypot(columns.mean() + 0.5 - expected[0], rows.mean() + 0.5 - expected[1]) < 1


@pytest.mark.parametrize(("loss", "remedy"), [("focus", "close that one"), ("tracking", "base stations")])
def test_nothing_is_submitted_without_focus_or_tracking_and_then_it_recovers(enter, loss, remedy):
    room = enter()
    room.runtime.has_focus, room.head = loss != "focus", None if loss == "tracking" else SEATED
    assert room.draw(2) == {}
    assert remedy in room.frame.statuses["headset"].faults[0]
    room.runtime.has_focus, room.head = True, SEATED
    assert len(room.draw(2)) == 2 and room.frame.statuses["headset"].faults == ()


def test_an_opengl_error_that_the_compositor_leaves_pending_stops_nothing(enter):
    room = enter()
    submit = room.runtime.submit

    def submit_carelessly(eye, texture):
        PLATFORM.GL.glGetError()  # PyOpenGL 4 may have left the last frame's, and would raise it in the stand-in
        submit(eye, texture)
        if eye == room.runtime.Eye_Right:
            PLATFORM.GL.glEnable(0)  # unchecked, and no such capability

    room.runtime.submit = submit_carelessly
    assert len(room.draw(2)) == 2
    assert not room.wearer.eyes.trouble


def test_a_fingertip_presses_each_button(enter):
    room = enter()
    for label in ("Calibrate", "Re-zero", "Reset scene", "Start recording"):
        room.press(label)
    room.send(Status("recorder", "recording a.mcap, episode 1"))
    room.press("Start recording")
    assert room.commands == [Calibrate(), Rezero(), Reset(), StartRecording(), StopRecording()]


def test_a_finger_that_rests_trembles_or_comes_from_behind_presses_no_more(enter):
    room = enter()
    room.draw()
    room.move_tip(4, (-0.05, -0.01, 0.005, -0.005))
    assert room.commands == []
    room.move_tip(4, (0.04, -0.002, 0.003, -0.003, 0.003, -0.003, 0.003, -0.003))
    assert room.commands == [Reset()]


def test_prompts_are_yellow_and_faults_red_in_both_eyes_until_they_pass(enter):
    room, words = enter(size=(540, 600)), "Lay the hand flat on the table"
    pictures = []
    for status in (Status("glove"), Status("glove", prompt=words), Status("glove", faults=(words,)), Status("glove")):
        room.send(status)
        pictures.append(np.array(list(room.draw().values()), int))
    for plain, prompt, fault, again in zip(*pictures, strict=True):
        yellow, red = (picture[(picture - plain)[..., 0] > 20].mean(axis=0) for picture in (prompt, fault))
        assert yellow[1] > 0.75 * yellow[0] and red[1] < 0.65 * red[0]
        assert np.array_equal(plain, again)


def test_recentring_puts_the_table_in_front_wherever_the_user_has_gone(enter):
    room = enter()
    room.draw()
    room.head = np.array([1.5, 0.7, 0.5, *Rotation.from_euler("xyz", (50, 0, 130), degrees=True).as_quat()])
    room.press("Recentre")
    room.draw()
    head = room.sent[-1].head_to_world
    assert head[:3] == pytest.approx((0, -0.57, 0.5), abs=1e-5)
    assert Rotation.from_quat(head[3:]).as_euler("xyz", degrees=True) == pytest.approx((50, 0, 0), abs=1e-3)


def test_a_flat_still_hand_on_the_desk_sets_the_height_of_the_table(enter):
    room = enter()
    room.press("Table height")
    room.draw(10)  # flat and still, but up by the buttons
    assert "flat on the real desk" in room.frame.statuses[table_placement.NAME].prompt
    fist = pose_hand(HandShape.typical("right"), np.tile([1.0, 0, 0], (5, 3, 1)))
    room.hand = fist
    room.draw(10)
    for step in range(10):
        room.hand = FLAT + np.array([0.01 * step, 0, -0.04, 0, 0, 0, 0])
        room.draw()
    assert room.commands == []
    room.draw(12)
    (command,) = room.commands
    start, _, radius = np.split(capsules(room.hand)[3], (3, 6))  # the palm's lowest, to a few millimetres
    assert isinstance(command, Recentre) and not room.frame.statuses[table_placement.NAME].prompt
    assert np.subtract(command.room_to_world, ROOM_TO_WORLD) == pytest.approx(
        (0, 0, radius[0] - start[2], 0, 0, 0, 0), abs=0.006
    )


def test_a_sources_choices_replace_the_buttons_and_a_press_answers(enter):
    room = enter()
    room.send(Status("study", prompt="How natural?", choices=tuple("1234567"), with_reason=("Redo",)))
    room.draw(2)
    assert len(room.wearer.panels) == 7 + 1
    room.move_tip(4, (0.05, 0.05, -0.005))
    room.draw()
    assert room.commands == [Choose("study", "5")]
