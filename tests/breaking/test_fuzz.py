"""Seeded slips in a small file of each format. The file is read to finite values, or refused in one line."""

import contextlib
import random
import re
import shutil
import warnings
from pathlib import Path

import msgspec
import numpy as np
import pytest

from sim.errors import InputError
from sim.frame import TICK_HZ, HandSample
from sim.gestures.table import read_signals
from sim.hand.flesh import REST_JOINTS
from sim.hand.kinematics import AT_ORIGIN
from sim.inputs.webxr.headset import Headset
from sim.inputs.webxr.source import WebXrSource
from sim.inputs.webxr.tracking import Controller, Tracking
from sim.learning.stored import StoredStarts
from sim.robot.model import load_robot
from sim.robot.motion import load_motion
from sim.tasks.task_file import load_task
from sim.view.browser import messages
from sim.world.scene_file import load_scene

SAMPLES = Path(__file__).with_name("samples")
STORED = Path(__file__).parents[1] / "stored"
NUMBER, QUOTED = r"(?<![\w.])-?\d+(?:\.\d+)?", r'(?<==)"[^"\n]*"|(?<= )"[^"\n]*"'
ODD_NUMBERS = (
    "0",
    "-1",
    "1e-12",
    "1e-7",
    "999",
    "1e30",
    "1e308",
    "nan",
    "inf",
    "-inf",
    "9" * 30,
    "",
    "x",
    "1 2",
    "1,5",
)
ODD_TEXTS = ('""', '" "', '"é 日"', '"a\\nb"', '"a&#10;b"', '"../x"', '"world"', f'"{"x" * 300}"')


def with_slip(text, rng):
    pattern, choices = rng.choices(
        [
            (NUMBER, ODD_NUMBERS),
            (QUOTED, (*ODD_TEXTS, *re.findall(QUOTED, text))),
            (r'\w+="[^"]*"|<[^<>]*/>|.*\n', ("", r"\g<0>\g<0>")),
            (r"(?s).", ("", "\0", '"', "\n")),
        ],
        weights=(5, 3, 3, 1),
    )[0]
    if not (places := list(re.finditer(pattern, text))):
        return text[: rng.randrange(len(text))]
    place, choice = rng.choice(places), rng.choice(choices)
    return text[: place.start()] + choice.replace(r"\g<0>", place[0]) + text[place.end() :]


def numbers_in(value):
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return [number for item in value for number in numbers_in(item)]
    return [value] if isinstance(value, float) else []


def scene_numbers(path):
    return numbers_in(msgspec.to_builtins(load_scene(path)))


def task_numbers(path):
    return numbers_in(msgspec.to_builtins(load_task(path)))


def model_numbers(path):
    (scene := path.with_name("with-model.toml")).write_text(f'[[object]]\nmesh = "{path.name}"')
    return scene_numbers(scene)


def robot_numbers(path):
    robot = load_robot(path.with_suffix(".urdf"))
    poses = [robot.link_poses(AT_ORIGIN, robot.within_limits(angles)) for angles in (robot.lower, robot.upper)]
    tips = [(finger.tip, finger.pad) for finger in robot.fingers]
    arrays = (poses, tips, robot.palm_to_base, robot.effort, robot.speed, *robot.corners)
    return np.concatenate([np.ravel(own) for own in arrays])


def gesture_numbers(path):
    return np.concatenate([np.ravel(own) for each in read_signals(path) for own in each.signal if own is not None])


READERS = [
    ("scene.toml", scene_numbers),
    ("task.toml", task_numbers),
    ("model.xml", model_numbers),
    ("gripper.urdf", model_numbers),
    ("gripper.urdf", robot_numbers),
    ("gripper.toml", robot_numbers),
    ("gesture.csv", gesture_numbers),
]


def check(path, read):
    with warnings.catch_warnings(action="error"):  # which would be printed as more lines
        try:
            assert np.isfinite(read(path)).all()
        except InputError as error:
            assert re.fullmatch(rf"{re.escape(str(path.parent))}.+: .+; .+", str(error)), (
                "it lacks the file, the cause or the remedy"
            )


@pytest.mark.parametrize(("name", "read"), READERS)
def test_a_file_with_a_slip_is_read_or_refused_in_one_line(tmp_path, name, read):
    path = shutil.copytree(SAMPLES, tmp_path / "samples") / name
    text, rng = path.read_text("utf-8"), random.Random(0)
    assert len(read(path)) > 10
    for _ in range(40):
        path.write_text(with_slip(text, rng), "utf-8")
        check(path, read)


def test_a_motion_with_a_wrong_byte_is_the_same_or_is_refused(tmp_path):
    path = shutil.copytree(STORED, tmp_path / "stored") / "robot/motion.npz"
    data, whole, rng = path.read_bytes(), load_motion(path), random.Random(0)
    for at in rng.sample(range(len(data) - 1500, len(data)), 100) + rng.sample(range(len(data)), 50):
        path.write_bytes(data[:at] + bytes([data[at] ^ 1 << rng.randrange(8)]) + data[at + 1 :])
        check(path, lambda path: 0 if np.array_equal(load_motion(path).targets, whole.targets) else np.nan)


def test_a_rotation_of_zeros_in_an_export_is_refused(tmp_path):
    path = shutil.copytree(STORED / "robot/lerobot", tmp_path / "out") / "meta/glovesim/episode-000000.json"
    path.write_text(path.read_text().replace("1.0]]", "0.0]]"))
    with pytest.raises(InputError, match=r"000\.json: .*quaternion"):
        StoredStarts(tmp_path / "out").start(0)


def test_a_label_is_one_whatever_its_case_and_a_mistyped_one_is_named(tmp_path):
    text, path = (SAMPLES / "gesture.csv").read_text("utf-8"), tmp_path / "gesture.csv"
    path.write_text(text.replace("wave", "WAVE", 1))
    assert np.array_equal(gesture_numbers(path), gesture_numbers(SAMPLES / "gesture.csv"))
    path.write_text(text.replace("wave", "wav", 1))
    with pytest.raises(InputError, match=r"line 2 .*correct the label 'wav'"):
        read_signals(path)


def test_whatever_a_page_reports_gives_a_possible_hand_or_none():
    rng, source, hands = random.Random(0), WebXrSource(headset := Headset()), []
    held = {"left": Controller((0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0), 0.5, (True,))}
    for tick in range(600):
        factors = rng.choice([1, 1, 1, 1, 0, -1, 1e-9, 999, (1, 0, 0), (1, 1, 0)])  # or a point, a line, a plane
        seen = {"right": tuple((REST_JOINTS[:, :3] * factors).ravel().tolist())}
        report = Tracking(rng.choice([tick / 72] * 9 + [0.0, 1e11]), None, seen, held)
        with contextlib.suppress(msgspec.DecodeError):
            text = messages.encode(report)
            headset.report(messages.decode(rng.choice([text, with_slip(text, rng)])))
        hands += [sample.joints for sample in source.poll(tick / TICK_HZ) if type(sample) is HandSample]
    assert len(hands) > 300 and np.abs(hands).max() < 1e4
    assert np.linalg.norm(np.array(hands)[:, :, 3:], axis=2) == pytest.approx(1, abs=1e-3)
