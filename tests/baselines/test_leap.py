"""Real recordings, read from their files and served over a WebSocket of the test's own."""

import json
import socket
import threading
import time
from contextlib import closing, contextmanager, suppress

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from sim.cli import main
from sim.errors import InputError
from sim.frame import HandSample, HeadSample
from sim.inputs.leap import live, open_leap
from sim.inputs.leap.recording import unpacked
from sim.inputs.log_file import read_log
from sim.inputs.source import Source
from sim.session.session import Session
from sim.world.scene import Scene
from tests.baselines.lz_compress import compress_to_base64

NAMES = ["grab", "pinch-57fps", "confidence2-49fps"]
HEAD = np.r_[0.1, -0.5, 0.4, Rotation.from_euler("x", 90, degrees=True).as_quat()]  # level, facing +Y


class Headset(Source):
    def poll(self, time):
        return [HeadSample(time, HEAD)]


def frames_of(data, name):
    return unpacked(json.loads((data / f"leap/{name}.json").read_text()))


@contextmanager
def serving(messages, hang_up=False):
    """Gives the port, and a list of each connection's path and requests."""
    asked = []

    def talk(link):
        with suppress(ConnectionClosed):
            link.send('{"serviceVersion":"4.1.0","version":6}')
            asked.append((link.request.path, [json.loads(link.recv()) for _ in range(3)]))
            for message in messages:
                link.send(message if isinstance(message, str | bytes) else json.dumps(message))
                time.sleep(0.004)
            if not hang_up:
                link.recv()

    with serve(talk, "127.0.0.1", 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.socket.getsockname()[1], asked


def until(session, condition):
    deadline = time.monotonic() + 30
    while not condition(frame := session.tick()):
        assert time.monotonic() < deadline
        time.sleep(0.002)
    return frame


@pytest.mark.parametrize("name", NAMES)
def test_every_recorded_hand_keeps_its_joints_and_faces_as_the_leap_says(data, name):
    log, first = read_log(data / f"leap/{name}.json"), None
    for when, frame in zip(log.times, frames_of(data, name), strict=True):
        hands = {sample.side: sample.joints for sample in log.poll(when)}
        assert sorted(hands) == sorted(hand["type"] for hand in frame["hands"])
        for hand in frame["hands"]:
            joints = hands[hand["type"]]
            fingers = sorted(frame["pointables"], key=lambda finger: finger["id"])
            dips = np.array([finger["dipPosition"] for finger in fingers if finger["handId"] == hand["id"]])
            shifts = joints[3::4, :3] - dips[:, [0, 2, 1]] * [1, -1, 1] / 1000
            first = shifts[0] if first is None else first
            assert np.abs(shifts - first).max() < 0.004
            x, y, z = hand["palmNormal"]
            assert Rotation.from_quat(joints[0, 3:]).apply([0, 0, -1]) @ [x, -z, y] > 0.95


def test_a_recording_from_a_headset_has_its_palms_down_too(data):
    desk_to_head = Rotation.from_euler("z", 180, degrees=True) * Rotation.from_euler("x", -50, degrees=True)
    frames, on_desk = frames_of(data, "grab"), read_log(data / "leap/grab.json")
    for part in (part for frame in frames for part in (*frame["hands"], *frame["pointables"])):
        for key in [key for key in part if key.endswith("Position") or key in ("wrist", "direction", "palmNormal")]:
            part[key] = desk_to_head.apply(part[key]).tolist()
    on_head = type(on_desk)({"frames": frames})
    for when in on_desk.times[:40:8]:
        for hand, same in zip(on_desk.poll(when), on_head.poll(when), strict=True):
            assert same.joints[:, :3] == pytest.approx(hand.joints[:, :3], abs=0.001)


def test_a_compressed_recording_replays_as_the_plain_one_does(data, tmp_path, capsys):
    text = json.dumps({"frames": frames_of(data, "pinch-57fps")[:70:3]})
    (tmp_path / "a.json").write_text(text)
    (tmp_path / "b.json.LZ").write_text(compress_to_base64(text))
    assert main(["replay", "--json", str(tmp_path)]) == 0
    plain, compressed = (json.loads(line) for line in capsys.readouterr().out.splitlines())
    assert plain["events"] and compressed | {"clip": plain["clip"]} == plain
    assert plain["object_position"][1] == pytest.approx(plain["object_position"][0], abs=0.001)  # at rest on its stand
    (tmp_path / "cut.json.lz").write_bytes((tmp_path / "b.json.LZ").read_bytes()[:999])
    with pytest.raises(InputError, match=r"cut\.json\.lz: .* cut short"):
        open_leap(str(tmp_path / "cut.json.lz"))


def test_a_missing_bone_end_is_worked_out_as_the_leap_would_have(data):
    content = {"frames": frames_of(data, "pinch-57fps")}
    given = read_log(data / "leap/pinch-57fps.json")
    for frame in content["frames"]:
        for finger in frame["pointables"]:
            del finger["btipPosition"]
    for own, worked_out in zip(given.frames, type(given)(content).frames, strict=True):
        assert worked_out.keypoints()["right"] == pytest.approx(own.keypoints()["right"], abs=0.0005)


@pytest.mark.parametrize("name", NAMES)
def test_a_live_hand_is_in_front_of_the_headset(data, name):
    frames = frames_of(data, name)[::4]
    junk = ['{"event":{"type":"deviceEvent"}}', "{", b"\xff", '{"timestamp":1,"hands":[1],"pointables":[]}']
    hand = frames[-1]["hands"][0]
    x, y, z = next(f["mcpPosition"] for f in frames[-1]["pointables"] if f["id"] == 10 * hand["id"] + 2)
    knuckle = HEAD[:3] + np.array([-x, 80 + y, -z]) / 1000

    def arrived(frame):
        own = [s for s in frame.samples if type(s) is HandSample and s.side == hand["type"]]
        return own and np.linalg.norm(own[0].joints[9, :3] - knuckle) < 0.001

    with (
        serving([*junk, *frames]) as (port, asked),
        Session(Scene(), [Headset(), open_leap(f"head,{port}")]) as session,
    ):
        status = until(session, arrived).statuses["leap"]
    assert asked == [("/v6.json", [{"background": True}, {"focused": True}, {"optimizeHMD": True}])]
    assert hand["type"] in status.health
    assert "no headset" not in status.health


def test_it_says_when_the_service_goes_and_connects_again(data, monkeypatch):
    monkeypatch.setattr("sim.inputs.reconnecting_link.RETRY_EVERY_S", 0.2)
    with (
        serving(frames_of(data, "grab")[:30], True) as (port, asked),
        Session(Scene(), [open_leap(str(port))]) as session,
    ):
        until(session, lambda frame: any("bridge" in fault for fault in frame.statuses["leap"].faults))
        frame = until(session, lambda frame: len(asked) > 1 and not frame.statuses["leap"].faults)
    assert "on the desk" in frame.statuses["leap"].health


def test_the_doctor(data, capsys):
    with closing(socket.socket()) as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert main(["doctor", "--leap", str(deaf.getsockname()[1])]) == 1
    assert "Ultraleap's separate bridge" in capsys.readouterr().out
    with serving([]) as (port, _):
        assert "plug the Leap in" in live.examine(port).text
    with serving(frames_of(data, "grab") * 3) as (port, _):
        assert live.examine(port).verdict == "ok"


@pytest.mark.parametrize("text", ["0", "70000", "9" * 5000])
def test_a_wrong_port_is_refused(text):
    with pytest.raises(InputError, match="is not a port"):
        open_leap(text)
