"""Against a real agent process on loopback."""

import io
import json
import subprocess
import sys
from unittest import mock

import pytest
from msgspec.structs import replace

from glove_pi.pairing import load_pairings, pair_agent, parse_line, save_pairing
from sim.cli import main
from sim.errors import InputError
from sim.frame import HandSample
from sim.hand.shape import HandShape
from sim.inputs.calibration.profile import Profile, profile_path, save_profile
from sim.inputs.glove import source as glove_source
from sim.inputs.glove import terminal
from sim.inputs.glove.source import open_gloves
from sim.inputs.source import listener
from sim.inputs.steamvr.connection import open_steamvr
from sim.inputs.steamvr.emulator import EmulatedSteamVr
from sim.rig.rotations import IDENTITY


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_config_path", lambda *_, **__: tmp_path / "pc")
    monkeypatch.setattr(glove_source, "open_steamvr", lambda **_: open_steamvr(openvr=EmulatedSteamVr({})))
    monkeypatch.setattr(terminal, "CONNECT_S", 60)  # it returns as soon as the agent answers
    return tmp_path / "pc"


@pytest.fixture(scope="module")
def line(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pi")
    code = pair_agent("right", "127.0.0.1", 1, folder).partition("/")[2]
    command = [sys.executable, "-m", "glove_pi", "run", "--emulate", "--folder", folder, "--port", "0", "--json"]
    with subprocess.Popen([*command, "--until-stdin-closes"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as agent:
        yield f"right@127.0.0.1:{json.loads(agent.stdout.readline())['port']}/{code}"


def test_pairing_then_a_live_hand(line, home, capsys, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO(f"\ufeffglovesim pair {line.upper()}\r\n"))
    assert main(["pair"]) == 0
    assert line.partition("/")[2] not in capsys.readouterr().out
    source = open_gloves("Right, person=Ana, orientation=IMU")
    try:
        assert any(type(sample) is HandSample for samples in listener(source)(60) for sample in samples)
        (pairing,) = load_pairings(home)
        assert pairing.pc_secret not in json.dumps(source.settings())
    finally:
        source.close()


def test_a_hand_that_never_moves_is_refused_and_nothing_is_stored(line, home, capsys):
    main(["pair", line])
    assert main(["calibrate"]) == 1
    assert "--hand-length" in capsys.readouterr().err
    assert main(["calibrate", "--hand-length", "18cm", "--pace", "0.1"]) == 1
    assert "calibration refused" in capsys.readouterr().err and not (home / "profiles").exists()


@pytest.mark.parametrize(("stored", "after"), [(0.2, 0.2), (0.185, 0.17)], ids=["measured", "from a session's button"])
def test_a_length_that_is_asked_for_one_glove_leaves_the_others_measurements(home, monkeypatch, stored, after):
    for port, name in enumerate(("left", "right"), 1):
        save_pairing(parse_line(pair_agent(name, "127.0.0.1", port, home / name)))
    own = Profile.uncalibrated(HandShape.typical("right", stored))
    save_profile(replace(own, bone_to_sensor=[IDENTITY] * 15), profile_path("default", "right"))
    lengths = []
    monkeypatch.setattr("sys.stdin", mock.Mock(isatty=lambda: True, readline=lambda: "17cm\n"))
    monkeypatch.setattr(glove_source, "connect", lambda *_: mock.MagicMock())
    monkeypatch.setattr(terminal, "answering", lambda *_: mock.Mock(profile=own))
    monkeypatch.setattr(terminal, "guide", lambda _, shape, *__: lengths.append(shape.length))
    assert main(["calibrate"]) == 0
    assert lengths == pytest.approx([0.17, after])


def test_mistakes_get_one_line(line, capsys):
    for command, cause in [(["doctor"], "no glove is paired"), (["pair", line[:-1]], "not a whole pairing line")]:
        assert main(command) == 1
        (error,) = capsys.readouterr().err.splitlines()
        assert cause in error
    main(["pair", line])
    for text, cause in [
        ("rigth", 'did you mean "right"'),
        ("persn=ana", 'did you mean "person"'),
        ("orientation=gyro", "choose from tracker, imu"),
        ("compensation=jig", "no jig has been measured"),
    ]:
        with pytest.raises(InputError, match=cause):
            open_gloves(text)
