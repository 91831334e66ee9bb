"""Clips as `glovesim track` writes them: with no object, and perhaps with two hands."""

import json

import numpy as np
import pytest

from sim.cli import main
from sim.errors import InputError
from sim.hand.kinematics import pose_hand
from sim.hand.shape import HandShape
from sim.inputs.clip_file import load_clip
from sim.inputs.webcam.messages import CameraSetup, Detection
from sim.inputs.webcam.video_clip import clip_of
from sim.record.reader import Recording
from tests.webcam.test_fit import posture


def hand(side, frames=4):
    joints = pose_hand(HandShape.typical(side), posture("cup"), np.array([0, 0.2 * (side == "left"), 0.2, 0, 0, 0, 1]))
    return np.array([joints[:, :3]] * frames)


def saved(folder, **more):
    np.savez(path := folder / "clip.npz", joints=hand("right"), fps=30, side="right", **more)
    return path


def test_both_hands_replay_with_no_object(tmp_path, capsys):
    path = saved(tmp_path, other_joints=hand("left"))
    assert main(["replay", str(path), "--json", "--record", str(tmp_path)]) == 0
    assert json.loads(capsys.readouterr().out)["object_position"] == []
    *_, last = Recording(tmp_path / "clip.mcap").frames()
    for side in ("left", "right"):
        np.testing.assert_allclose(last.hands[side].joints[:, :3], hand(side)[-1], atol=0.001)
    assert main(["replay", str(path)]) == 0
    assert "it has no object" in capsys.readouterr().out


def test_no_hand_is_seen_where_the_video_has_no_pictures():
    joints = pose_hand(HandShape.typical("right"), posture("cup"))
    detections = [Detection(time, {"right": joints}) for time in (0.0, 0.1, 2.0)]
    seen = np.isfinite(clip_of(detections, 10, CameraSetup()).keypoints[:, 0, 0])
    assert np.flatnonzero(seen).tolist() == [0, 1, 2, 3, 18, 19, 20]


def test_a_command_that_needs_an_object_says_so(tmp_path, capsys):
    assert main(["dent", str(saved(tmp_path)), "--out", str(tmp_path / "dented.ply")]) == 1
    assert "the clip has no object" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ({"object_mass": 1.0}, "no object_mesh, object_position, object_quaternion_xyzw in it"),
        ({"other_joints": hand("left", 3)}, "other_joints has 3 frames"),
        ({"other_joints": 1000 * hand("left")}, "give other_joints in metres"),
        ({"other_joints": hand("right")}, "other_joints bend backwards"),
    ],
)
def test_half_an_object_or_a_wrong_other_hand_is_refused(tmp_path, more, cause):
    with pytest.raises(InputError, match=cause):
        load_clip(saved(tmp_path, **more))
