import json
import threading

import numpy as np
import pytest

from sim.cli import main
from sim.errors import InputError
from sim.frame import Rezero
from sim.hand.kinematics import angles_of, pose_hand
from sim.hand.shape import HandShape
from sim.inputs.flex.joint_angles import AngleModel
from sim.inputs.flex.layout import USUAL
from sim.inputs.flex.setup import read_setup
from tests.flex.rigs import CURLED, FLAT, Bench


@pytest.fixture
def bench(opened, thesis_glove):
    return Bench(opened("flex", thesis_glove.path), thesis_glove)


def angles_at(bench, glove, values):
    glove.values = values
    bench.run(0.1)
    return angles_of("right", bench.hand.joints)


def test_angles_are_linear_between_the_poses_whichever_way_a_sensor_reads(bench, thesis_glove):
    flat, curled = np.array([800, *FLAT[1:]]), np.array([400, *CURLED[1:]])
    bench.until(lambda: "not calibrated" in bench.faults)
    bench.calibrate(thesis_glove, flat, curled)
    full = angles_at(bench, thesis_glove, curled)
    assert np.degrees(full[1, :, 0]).min() > 30 and not bench.faults
    assert angles_at(bench, thesis_glove, flat) == pytest.approx(0, abs=1e-9)
    assert angles_at(bench, thesis_glove, (flat + curled) // 2) == pytest.approx(full / 2, abs=0.003)
    assert full[1, 0, 0] > full[2, 0, 0] > full[3, 0, 0] > full[4, 0, 0] > 0


@pytest.mark.parametrize("sensors", [*USUAL.values(), ("thumb_ip", "index_pip", "middle_pip", "ring_pip")])
@pytest.mark.parametrize("shape", [HandShape.typical("left", 0.15), HandShape.typical("right", 0.21)])
def test_the_tips_meet_in_the_curled_pose_with_any_layout(shape, sensors):
    joints = pose_hand(shape, AngleModel(shape).angles(sensors, np.ones(len(sensors)))[0])
    assert np.linalg.norm(joints[4, :3] - joints[8, :3]) < 0.001


@pytest.mark.parametrize(
    ("pip", "cause"), [(FLAT[4], "same in both poses"), (FLAT[4] + 5, "same in both poses"), (1023, "open")]
)
def test_a_bad_sensor_is_refused_by_name_and_the_old_profile_stands(bench, thesis_glove, profiles, pip, cause):
    bench.calibrate(thesis_glove)
    stored, before = (profiles / "default/flex.right.json").read_bytes(), bench.hand.joints
    bench.calibrate(thesis_glove, curled=[*CURLED[:4], pip, CURLED[5]])
    assert "refused: index_pip (channel 4) read" in bench.faults and cause in bench.faults
    angles_at(bench, thesis_glove, CURLED)
    assert np.array_equal(bench.hand.joints, before)
    assert (profiles / "default/flex.right.json").read_bytes() == stored


def test_a_moving_finger_and_a_glove_that_drops_out_are_refused(bench, thesis_glove, profiles):
    def wave():
        thesis_glove.values = np.add(thesis_glove.values, [0, 0, 0, 150 * np.sin(40 * bench.time), 0, 0])

    bench.calibrate(thesis_glove, each_tick=wave)
    assert "index_mcp (channel 3) did not hold steady" in bench.faults
    bench.calibrate(thesis_glove, each_tick=lambda: thesis_glove.glove_end and thesis_glove.pull())
    assert "too few readings" in bench.faults and not profiles.exists()
    thesis_glove.plug()


def test_a_rezero_takes_out_a_slip_but_not_a_fist(bench, thesis_glove):
    bench.calibrate(thesis_glove)
    full = angles_at(bench, thesis_glove, CURLED)
    for held, fault in [(np.add(FLAT, 30), False), (CURLED, True)]:
        angles_at(bench, thesis_glove, held)
        bench.source.apply(Rezero())
        bench.run(0.4)
        assert ("far from flat" in bench.faults) == fault
        assert angles_at(bench, thesis_glove, np.add(CURLED, 30)) == pytest.approx(full)


def test_the_command_stores_a_profile_that_a_session_uses(opened, thesis_glove, profiles, capsys, monkeypatch):
    done, command = threading.Event(), ["calibrate", "--input", f"flex:{thesis_glove.path}", "--person", "Ana"]

    def wear():
        while not done.wait(0.005):
            thesis_glove.step()

    def obey(text, **_):
        thesis_glove.values = CURLED if "curl" in text else FLAT

    assert main(command) == 1 and "--hand-length" in capsys.readouterr().err
    monkeypatch.setattr("sim.cli.calibrate.print", obey, raising=False)
    threading.Thread(target=wear).start()
    try:
        assert main([*command, "--hand-length", "17cm", "--pace", "0.15"]) == 0
    finally:
        done.set()
    assert json.loads((profiles / "ana/flex.right.json").read_text())["version"] == 1
    bench = Bench(opened("flex", f"{thesis_glove.path},person=ana"), thesis_glove)
    thesis_glove.values = FLAT
    bench.until(lambda: bench.hand)
    assert np.linalg.norm(bench.hand.joints[12, :3] - bench.hand.joints[0, :3]) == pytest.approx(0.17, abs=1e-3)
    assert not bench.faults


@pytest.mark.parametrize(
    ("old", "new", "cause"), [('"version":1', '"version":2', "version"), ("480.0", "200.0", "damaged")]
)
def test_an_unusable_profile_is_named(bench, opened, thesis_glove, profiles, old, new, cause):
    bench.calibrate(thesis_glove)
    path = profiles / "default/flex.right.json"
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError, match=f"flex.right.json.*{cause}"):
        opened("flex", thesis_glove.path)


def test_a_setup_file_as_people_save_it(tmp_path):
    path = tmp_path / "Rig.TOML"
    path.write_bytes(b'\xef\xbb\xbfVersion = 1\r\ndevice = "COM3"\r\nSensors = ["Index_PIP "]\r\nUp = "-Z"\r\n')
    setup = read_setup("flex", f"{path}, ahead=X")
    assert (setup.device, setup.sensors, setup.up, setup.ahead) == ("COM3", ("index_pip",), "-z", "+x")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no device"),
        ("{port},sid=left", 'did you mean "side"'),
        ("{port},side=both", "choose from left, right"),
        ("{port},tracker", "no value"),
        ("{port},up=y", "along one axis"),
        ("{port},tracker=vive,up=-z", "for VRPN trackers"),
        ("{port},tracker=T@localhost:99999", "not a VRPN device"),
        ("{port},person=../x", "cannot name a person"),
        ('sensors = ["index_pp"]', 'did you mean "index_pip"'),
        ('sensors = ["index_pip", "index_pip"]', "listed twice"),
        ("origin = [0, nan, 0]", "origin"),
    ],
)
def test_a_bad_setup_gets_its_cause(opened, tmp_path, text, cause):
    if " = " in text:
        (tmp_path / "rig.toml").write_text(f'version = 1\ndevice = "{tmp_path}/tty"\n{text}')
        text = str(tmp_path / "rig.toml")
    with pytest.raises(InputError, match=cause):
        opened("flex", text.format(port=tmp_path / "tty"))
