"""Who the server lets in, and what it takes from them. Every connection is to our own server, on loopback."""

import http.client
import json
import os
import re
import socket
from contextlib import ExitStack, closing
from itertools import islice
from queue import SimpleQueue

import psutil
import pytest
from websockets.exceptions import ConnectionClosed

from sim.cli import main
from sim.errors import InputError
from sim.inputs.webxr.tracking import Tracking
from sim.view.browser import access, messages
from sim.view.browser.access import Gate
from sim.view.browser.address import Serving
from sim.view.browser.certificate import certificate_path, load_certificate
from sim.view.browser.messages import VERSION, Hello, Leave, Seek, Welcome, encode
from sim.view.browser.server import MOST_VISITORS, Server
from tests.browser.rig import PATIENCE_S, join, notices, port_of

UPGRADE = {
    "Upgrade": "websocket",
    "Connection": "Upgrade",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
    "Sec-WebSocket-Version": "13",
}


@pytest.fixture
def serve():
    with ExitStack() as stack:

        def serve(lan=False):
            received = SimpleQueue()
            server = stack.enter_context(Server(Serving(lan, port=0), received.put))
            return server, port_of(server.address), received

        yield serve


def status_of(port, path, **headers):
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE_S)) as connection:
        connection.request("GET", path, headers=headers)
        return connection.getresponse().status


def role_becomes(socket, driver):
    return any(notice.get("driver") == driver for notice in notices(socket))


def test_only_its_own_names_origin_and_files_are_served(serve):
    server, port, _ = serve()
    own = f"http://127.0.0.1:{port}"
    assert server.address.urls == (f"{own}/{server.address.code}",)
    assert status_of(port, "/123456?detail=quick") == status_of(port, "/main.js", Host=f"localhost:{port}") == 200
    for host in ("other.example", f"127.0.0.1.other.example:{port}", "other.example@localhost", "localhost/x", "[", ""):
        assert status_of(port, "/", Host=host) == 403
        assert status_of(port, "/session", Host=host, Origin=f"http://{host}", **UPGRADE) == 403
    for origin in ("http://other.example", "null", f"http://127.0.0.1:{port + 1}", f"{own}.other.example", ""):
        assert status_of(port, "/session", Origin=origin, **UPGRADE) == 403
    assert status_of(port, "/session", **UPGRADE) == 403
    assert status_of(port, "/session", Origin=own, **UPGRADE) == 101
    for path in ("/../server.py", "/%2e%2e/server.py", "/messages.d.ts", "/page/main.js"):
        assert status_of(port, path) == 404


def test_without_lan_it_listens_on_loopback_alone(serve):
    _, port, _ = serve()
    listening = [own.laddr.ip for own in psutil.Process().net_connections() if own.laddr.port == port]
    assert listening == ["127.0.0.1"]


@pytest.mark.parametrize("lan", [False, True])
def test_without_the_code_a_visitor_gets_nothing_and_gives_nothing(serve, lan):
    server, _, received = serve(lan)
    for hello in ({"code": ""}, {"code": "wrong"}, {"token": "guessed"}, {"code": "ø" * 6}):
        with join(server.address, **hello) as socket, pytest.raises(ConnectionClosed):
            assert next(notices(socket))["asks_code"]
            socket.send(encode(Tracking(1.0)))
            socket.recv(PATIENCE_S)
    assert not server.visitors and received.empty()
    with join(server.address, code=f" {server.address.code[:3]} {server.address.code[3:]}") as socket:
        token = next(notices(socket))["token"]
    with join(server.address, token=token) as socket:
        socket.send(encode(Tracking(2.0)))
        assert received.get(timeout=PATIENCE_S) == Tracking(2.0)


def test_the_address_on_a_browsers_command_line_works_once(serve, monkeypatch):
    address, opened = serve()[0].address, SimpleQueue()
    monkeypatch.setattr("webbrowser.open", opened.put)
    address.announce(Serving(opens_browser=True))
    ticket = opened.get(timeout=PATIENCE_S).rpartition("/")[2]
    for answer in ("Welcome", "Refusal"):
        with join(address, code=ticket) as socket:
            assert next(notices(socket))["type"] == answer


def test_wrong_codes_are_limited_for_each_address_and_in_all():
    now = [0.0]
    gate = Gate(lan=True, clock=lambda: now[0])

    def lets_in(address, **hello):
        return isinstance(gate.admit(Hello(VERSION, "page", **hello), address), Welcome)

    token = gate.admit(Hello(VERSION, "page", gate.code), "first").token
    assert not any(lets_in("guesser", code="wrong") for _ in range(access.TRIES))
    assert not lets_in("guesser", code=gate.code) and lets_in("other", code=gate.code)
    now[0] += access.TRIES_WITHIN_S
    assert lets_in("guesser", code=gate.code)
    assert not any(lets_in(str(address), code="wrong") for address in range(access.MOST_WRONG))
    assert not lets_in("new", code=gate.code) and lets_in("first", token=token)


def test_the_certificate_is_made_once_and_kept_private():
    first = load_certificate()[1]
    assert load_certificate()[1] == first
    assert os.name != "posix" or not certificate_path().stat().st_mode & 0o077
    assert re.findall("BEGIN (.*?)-", certificate_path().with_suffix(".crt").read_text()) == ["CERTIFICATE"]
    certificate_path().write_text("spoilt")
    with pytest.raises(InputError, match=r"certificate\.pem: .*delete it"):
        load_certificate()


def test_one_visitor_drives_until_it_leaves_or_connects_again(serve, monkeypatch):
    monkeypatch.setattr("sim.view.browser.visitor.DRIVER_SILENT_S", PATIENCE_S)
    server, _, received = serve()
    with join(server.address, page="first") as first, join(server.address, page="second") as second:
        first.send(encode(Tracking(1.0)))
        assert received.get(timeout=PATIENCE_S).time == 1
        second.send(encode(Tracking(2.0)))
        second.send(encode(Seek(3.0, False)))
        assert received.get(timeout=PATIENCE_S).time == 3
        with join(server.address, page="first") as again:  # while the old link still seems open
            again.send(encode(Tracking(4.0)))
            assert received.get(timeout=PATIENCE_S).time == 4 and role_becomes(second, "another")
            again.send(encode(Leave()))
            assert role_becomes(second, "nobody")
            second.send(encode(Tracking(5.0)))
            assert received.get(timeout=PATIENCE_S).time == 5


def test_a_driver_that_falls_silent_does_not_lock_out_a_reloaded_page(serve, monkeypatch):
    monkeypatch.setattr("sim.view.browser.visitor.DRIVER_SILENT_S", 0.1)
    server, _, received = serve()
    with join(server.address, page="frozen") as frozen:
        frozen.send(encode(Tracking(1.0)))
        assert received.get(timeout=PATIENCE_S).time == 1
        with join(server.address, page="reloaded") as reloaded:
            assert any(notice.get("driver") == "nobody" for notice in islice(notices(reloaded), 10))
            reloaded.send(encode(Tracking(2.0)))
            assert received.get(timeout=PATIENCE_S).time == 2


def test_a_bad_message_ends_only_its_own_link(serve):
    server, _, received = serve()
    bad = [
        {"type": "Reset"},
        {"type": "StartRecording", "path": "x"},
        {"type": "Tracking", "time": 1, "head": [0] * 7},
        {"type": "Tracking", "time": 1, "head": [0, 0, 1e9, 0, 0, 0, 1]},
        {"type": "Tracking", "time": 1, "hands": {"right": [0] * 62}},
        {"type": "Tracking", "time": 1, "hands": {"third": [0] * 63}},
        {"type": "Tracking", "time": float("nan")},
        {"type": "Leave", "ø" * 200: 1},
    ]
    for message in [*map(json.dumps, bad), b"\x80\x04N.", "[" * 5000, " " * (messages.MOST_BYTES + 1)]:
        with join(server.address) as socket, pytest.raises(ConnectionClosed) as closed:
            socket.send(message)
            list(notices(socket))
        assert closed.value.rcvd.code in (1008, 1009)
    with join(server.address) as socket:
        socket.send(encode(Tracking(1.0)))
        assert received.get(timeout=PATIENCE_S) == Tracking(1.0)


def test_visitors_are_limited(serve):
    server, _, _ = serve()
    with ExitStack() as stack:
        answers = [
            next(notices(stack.enter_context(join(server.address, page=str(n)))))["type"]
            for n in range(MOST_VISITORS + 1)
        ]
    assert answers == ["Welcome"] * MOST_VISITORS + ["Refusal"]


def test_a_port_that_is_taken_is_named_or_passed_over(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(InputError, match=f"port {port}.*--port"):
            Server(Serving(port=port), print)
        monkeypatch.setattr("sim.view.browser.server.PORT", port)
        with Server(Serving(), print) as server:
            assert port_of(server.address) > port


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        ("--input webxr", "add --browser"),
        ("--input webxr:feet", "hands"),
        ("--port 80", "add --browser or --lan"),
        ("--browser --port 70000", "0 to 65535"),
    ],
)
def test_options_that_do_not_fit_get_one_line(options, remedy, capsys):
    assert main(["run", "--headless", *options.split()]) == 1
    assert remedy in (error := capsys.readouterr().err) and error.count("\n") == 1
