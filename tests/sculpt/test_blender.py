import json
import shutil
import socket
import struct
import subprocess
import threading
from pathlib import Path

import numpy as np
import pytest
import trimesh

from sim.blender_addon import wire
from sim.cli import main
from sim.errors import InputError
from sim.session.live import run_live
from sim.session.live.autosave import Autosave
from sim.session.live.blender_server import serving
from sim.session.live.mesh_saver import sculpture_folder
from sim.session.live.remote import Setup
from sim.session.live.view_link import BlenderLink
from sim.world.scene import Scene
from tests.puppet import Puppet
from tests.sculpt.poking import poke


@pytest.fixture(autouse=True)
def link_file(tmp_path, monkeypatch):
    monkeypatch.setenv("GLOVESIM_BLENDER_LINK", str(tmp_path / "private" / "link.json"))
    return wire.link_file()


@pytest.fixture
def asked():
    requests = []

    def answer(message):
        requests.append(message)
        if message["request"] == "refused":
            raise InputError("not that")
        return {"twice": message["numbers"] * 2}

    with serving(answer):
        yield requests


def all_that_comes(connection):
    data = b""
    try:
        while piece := connection.recv(4096):
            data += piece
    except ConnectionResetError:
        pass
    return data


def test_arrays_and_refusals_come_back(asked):
    with wire.connect() as connection:
        assert connection.getpeername()[0] == "127.0.0.1"
        with pytest.raises(wire.LinkError, match="not that"):
            wire.ask(connection, "refused")
        assert wire.ask(connection, "double", numbers=np.eye(2))["twice"].tolist() == [[2, 0], [0, 2]]


def test_the_key_is_private_and_lasts_only_as_long_as_the_session(link_file):
    with serving(dict):
        assert link_file.stat().st_mode & 0o077 == link_file.parent.stat().st_mode & 0o077 == 0
    assert not link_file.exists()
    with pytest.raises(wire.LinkError, match="glovesim run clay --blender"):
        wire.connect()


def test_a_caller_without_the_key_gets_nothing_but_the_greeting(asked, link_file):
    address = (wire.HOST, json.loads(link_file.read_text())["port"])
    with socket.create_connection(address, 5) as page:
        page.sendall(b"POST / HTTP/1.1\r\nHost: localhost\r\nOrigin: http://page.test\r\nContent-Length: 0\r\n\r\n")
        assert len(all_that_comes(page)) <= 64
    with socket.create_connection(address, 5) as other, pytest.raises((wire.LinkError, ConnectionError)):
        wire.greet(other, b"a wrong key", b"add-on", b"simulator")
    assert not asked


def test_the_add_on_sends_nothing_to_a_listener_without_the_key(asked, link_file):
    link_file.write_text(json.dumps(json.loads(link_file.read_text()) | {"key": "00" * 32}))
    with pytest.raises(wire.LinkError, match="not your session"):
        wire.connect()


@pytest.mark.parametrize(
    ("text", "size", "cause"),
    [
        (b"{}", 2**31, "MiB"),
        (b'{"version": 2}', 0, "version"),
        (b"[" * 60_000, 0, "damaged"),
        (b'{"version": 1, "values": {}, "arrays": [["a", "O", [1]]]}', 0, "damaged"),
        (b'{"version": 1, "values": {}, "arrays": [["a", "f", [1000000000, 3]]]}', 0, "damaged"),
    ],
    ids=["too large", "newer", "nested", "objects", "short"],
)
def test_a_bad_message_is_refused_with_its_cause(asked, text, size, cause):
    with wire.connect() as connection:
        connection.sendall(struct.pack("<II", len(text), size) + text * (size == 0))
        assert cause in wire.receive(connection, 5)["error"]
    assert not asked


@pytest.mark.skipif(not shutil.which("blender"), reason="Blender is not installed")
def test_blender_shows_the_hand_sends_its_cube_and_takes_it_back_dented(tmp_path, monkeypatch, link_file):
    monkeypatch.chdir(tmp_path)
    archive, report = tmp_path / "add-on.zip", tmp_path / "report.json"
    assert main(["blender", "--out", str(archive)]) == 0
    hand, runs, poking = Puppet(lambda time: None), [], []

    def run_blender():
        script = [Path(__file__).with_name("in_blender.py"), "--", archive, report]
        home = {"HOME": str(tmp_path), "PATH": "/usr/bin:/bin", "GLOVESIM_BLENDER_LINK": str(link_file)}
        command = [shutil.which("blender"), "-b", "--factory-startup", "--python-exit-code", "1", "--python", *script]
        runs.append(subprocess.run(command, env=home, capture_output=True, text=True, timeout=500))

    def until(frame):
        if frame.tick == 0:
            blender.start()
        if frame.objects and not poking:  # the cube has come, at 12 cm across
            poking.append(poke(frame.poses[0, :3] + (0, 0, 0.06), start=frame.time + 0.3))
            hand.joints_at = lambda time: poking[0](min(time, frame.time + 0.75)) if time < frame.time + 2 else None
        return not blender.is_alive()

    blender = threading.Thread(target=run_blender)
    run_live(Scene(), [hand], until=until, sinks=[BlenderLink(Setup(Scene(), "caging")), Autosave()])
    assert runs[0].returncode == 0, runs[0].stdout + runs[0].stderr
    seen, scale = json.loads(report.read_text()), 2 / 0.12
    assert "press Connect" in seen["unconnected"] and "no mesh has been sent" in seen["too early"]
    points = np.array(seen["points"]) - (5, 0, 1)
    assert np.abs(points[:8]).tolist() == [[1, 1, 1]] * 8 and seen["original"] == 98
    middle = points[(np.hypot(*points.T[:2]) < 0.1) & (points[:, 2] > 0)]
    assert (1 - middle[:, 2].min()) / scale == pytest.approx(0.008, abs=0.0005)
    assert seen["closed"] and seen["quads"] and seen["materials"] == ["Material"]
    assert seen["uv areas"][1] == pytest.approx(seen["uv areas"][0], rel=1e-3)
    skin, bone = (np.reshape(seen["tips"][-1], (2, 3)) - (5, 0, 2)) / scale
    assert skin == pytest.approx((0, 0, -0.008), abs=0.003) and bone == pytest.approx((0, 0, 0.014), abs=0.001)
    assert not link_file.exists()
    (kept,) = sculpture_folder().glob("Cube-sculpted-*.ply")  # for a user who quits before taking it back
    assert trimesh.load_mesh(kept).volume == pytest.approx(0.12**3 - 2 * np.pi * 0.008**3, abs=5e-7)
