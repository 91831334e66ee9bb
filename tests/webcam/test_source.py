"""From hands in the camera's frame to the table, with a stand-in for the tracker's process."""

import threading
from collections import deque
from types import SimpleNamespace

import numpy as np
import pytest

from sim.errors import InputError
from sim.frame import Rezero
from sim.inputs.webcam.messages import CameraSetup, Detection
from sim.inputs.webcam.source import HOLD_UP, WebcamSource, open_webcam
from sim.inputs.webcam.video_clip import clip_of
from sim.session.session import Session
from sim.world.scene import Scene, Table
from tests.webcam.test_fit import raised

START = np.array([0, 0.08, 0.55])
PICTURE = np.zeros((180, 320, 3), np.uint8)


class Desk:
    def __init__(self, session_of):
        self.link = SimpleNamespace(inbox=deque(), ended=threading.Event(), error=None, send=id, close=lambda: None)
        self.session = session_of(WebcamSource(self.link, CameraSetup()))

    def show(self, seconds, moved=None, fault=""):
        """`moved` is to the user's right, forwards and up. Returns the last frame."""
        hands = {} if moved is None else {"right": raised("right", place=START - np.array(moved)[[0, 2, 1]])}
        for _ in range(round(30 * seconds)):
            self.link.inbox.append(Detection(self.session.ticks / 120, hands, fault, PICTURE))
            frames = [self.session.tick() for _ in range(4)]
        return frames[-1]


@pytest.fixture
def desk():
    own = Desk(lambda source: Session(Scene(table=Table(size=(2.0, 1.2))), [source]))
    with own.session:
        yield own


def knuckle(frame):
    return frame.hands["right"].joints[9, :3]


def test_the_hand_appears_after_it_is_held_up_for_a_second_and_moves_as_the_users_does(desk):
    frame = desk.show(0.8, (0, 0, 0))
    assert not frame.hands and frame.statuses["webcam"].prompt == HOLD_UP
    frame = desk.show(0.4, (0, 0, 0))
    assert not frame.statuses["webcam"].prompt
    joints = frame.hands["right"].joints
    assert joints[12, 2] > joints[0, 2] > 0.05 and joints[2, 0] < joints[17, 0]  # fingers up, thumb to the left
    moved = knuckle(desk.show(0.2, (0.04, 0.05, 0.02))) - knuckle(frame)
    np.testing.assert_allclose(moved, (0.06, 0.05, 0.03), atol=1e-4)
    assert desk.show(0.2, (0, 0, -0.3)).hands["right"].joints[:, 2].min() > 0


def test_a_movement_of_a_quarter_of_a_metre_reaches_each_edge_and_goes_little_further(desk):
    desk.show(1.2, (0, 0, 0))
    for moved, corner in (((0.25, 0.24, 0), (1.0, 0.6)), ((-0.28, -0.15, 0), (-1.0, -0.6))):
        assert 0 <= min((knuckle(desk.show(3.5, moved))[:2] - corner) * np.sign(corner)) < 0.1
    desk.session.tick([Rezero()])
    assert knuckle(desk.show(1.2, (0, 0.1, 0)))[1] == pytest.approx(-0.25, abs=0.01)


def test_between_pictures_the_hand_moves_evenly(desk):
    before = knuckle(desk.show(1.2, (0, 0, 0)))
    desk.link.inbox.append(Detection(1.2, {"right": raised("right", place=START - (0, 0, 0.04))}, "", PICTURE))
    steps = np.diff([before[1], *(knuckle(desk.session.tick())[1] for _ in range(4))])
    np.testing.assert_allclose(steps, 0.01, atol=1e-4)


def test_faults_are_named_and_the_hand_comes_back(desk):
    desk.show(1.2, (0, 0, 0))
    assert not desk.show(0.5, fault="too dark").statuses["webcam"].faults
    frame = desk.show(0.7, fault="too dark")
    assert frame.statuses["webcam"].faults == ("too dark",) and not frame.hands
    frame = desk.show(0.1, (0, 0, 0))
    assert frame.hands and not frame.statuses["webcam"].faults
    assert "sends no pictures" in [desk.session.tick() for _ in range(400)][-1].statuses["webcam"].faults[0]
    desk.link.error = InputError("it has crashed")
    desk.link.ended.set()
    assert desk.session.tick().statuses["webcam"].faults == ("it has crashed",)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0,1", "one camera"),
        ("fov=200", "give degrees"),
        ("hand=0.18", "centimetres"),
        ("tilt=nan", "tilt"),
        ("a=1", "fov"),
    ],
)
def test_wrong_options_are_named(text, cause):
    with pytest.raises(InputError, match=cause):
        open_webcam(text)


def test_a_clip_has_the_hand_that_is_seen_most_at_an_even_rate():
    times = [0.0, 0.1, 0.2, 0.44, 0.5]
    detections = [Detection(time, {"left": raised("left", place=(0, 0, 0.6 - time / 5))}) for time in times]
    detections[1].hands["right"] = raised("right")
    clip = clip_of(detections, 10, CameraSetup())
    assert clip.side == "left" and np.isfinite(clip.other[:, 0, 0]).tolist() == [False, True, *[False] * 4]
    np.testing.assert_allclose(clip.keypoints[:, 0, 1] - clip.keypoints[0, 0, 1], np.r_[0, 10, 20, 20, 44, 50] / 500)
