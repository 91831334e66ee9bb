import contextlib
import socket
import struct

import numpy as np
import pytest

from sim.errors import InputError
from sim.inputs.vrpn.peer import VrpnAddress
from tests.flex.rigs import COOKIE, CURLED, FLAT, Bench, Trembling, vrpn_message, vrpn_name


@pytest.fixture
def client(opened, server):
    bench = Bench(opened("vrpn", f"Glove0@tcp://127.0.0.1:{server.port}"), server)
    bench.until(lambda: server.clients)
    server.values = FLAT
    bench.until(lambda: bench.hand)
    return bench


@pytest.fixture
def serving(opened, thesis_glove):
    """A glove that is served, and its port."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    bench = Bench(opened("flex", f"{thesis_glove.path},serve=Glove0@127.0.0.1:{port}"), thesis_glove)
    bench.until(lambda: bench.hand)
    return bench, port


def test_a_name_with_no_host_is_on_loopback():
    assert VrpnAddress.parse("Glove0") == ("Glove0", "127.0.0.1", 3883)


def test_an_analog_device_in_any_units_makes_a_hand(client, server):
    client.calibrate(server, np.linspace(-0.9, -0.5, 6), np.linspace(0.2, 0.6, 6))
    assert not client.faults
    assert np.linalg.norm(client.hand.joints[4, :3] - client.hand.joints[8, :3]) < 0.001
    server.values = [np.nan, np.inf, 1e300, 0.3, 0.3, 0.3]
    client.run(0.1)
    assert np.isfinite(client.hand.joints).all()
    assert "thumb_cmc (channel 0), thumb_mcp (channel 1), thumb_ip (channel 2) reads open" in client.faults


def test_no_ordinary_number_is_taken_for_a_broken_sensor(client, server):
    client.calibrate(server, np.linspace(1016, 1023, 6), [3000] * 6)
    server.values = [0, 1, 255, 1020, 1023, 65535]
    client.run(0.1)
    assert not client.faults and client.source.link.readings.tolist() == server.values


def test_a_name_in_the_wrong_case_works_while_the_glove_is_still(opened, server):
    bench = Bench(opened("vrpn", f"GLOVE0@127.0.0.1:{server.port}"), hand := Trembling(server, FLAT))
    for _ in range(2):  # the second time, the server lists the wrong spelling too
        bench.devices = [hand]
        bench.until(lambda: bench.hand)
        bench.devices = [server]
        for _ in range(400):
            bench.tick()
            assert bench.hand
        server.write(b"\xff" * 100)
        bench.until(lambda: not bench.hand)


def test_a_device_with_the_exact_name_is_not_mixed_with_one_in_another_case(client, server):
    server.write(vrpn_name(20, -1, b"glove0") + vrpn_message(20, 7, struct.pack(">7d", 6, *CURLED)))
    client.run(0.1)
    assert client.source.link.raw.tolist() == FLAT


def test_a_glove_that_has_not_moved_yet_is_asked_to(opened, server):
    server.values = FLAT
    server.step()
    bench = Bench(opened("vrpn", f"Glove0@127.0.0.1:{server.port}"), server)
    bench.until(lambda: "move a finger" in bench.faults)
    assert "name" not in bench.faults
    server.values = CURLED
    bench.until(lambda: bench.hand)


@pytest.mark.parametrize("poses", [{}, {0: (0, 0, 0, 0, 0, 0, 1)}], ids=["silent server", "busy server"])
def test_an_unknown_name_gets_the_names_that_the_server_has(opened, server, poses):
    server.poses = poses
    bench = Bench(opened("vrpn", f"Hand@127.0.0.1:{server.port}"), server)
    bench.until(lambda: "check the name" in bench.faults)
    for _ in range(300):
        bench.tick()
        assert "it lists 'Glove0', 'Tracker0')" in bench.faults


def test_an_unknown_number_of_channels_asks_for_a_layout(client, server):
    server.values = [0.5] * 14
    client.until(lambda: "has 14 channels" in client.faults)
    assert client.hand is None


def test_a_message_may_come_a_byte_at_a_time_among_useless_ones(client, server):
    server.hung = True  # so that no pong comes in the middle of the message
    server.write(vrpn_message(3, 7, struct.pack(">2d", 99, 1)) + vrpn_message(3, 7, b"x") + vrpn_message(9, 9, b""))
    for byte in vrpn_message(3, 7, struct.pack(">7d", 6, *CURLED)):
        assert client.source.link.raw.tolist() == FLAT
        server.write(bytes([byte]))
        client.tick()
    client.until(lambda: client.source.link.raw.tolist() == CURLED)


@pytest.mark.parametrize("mishap", ["closes", "hangs", "babbles"])
def test_it_connects_again(client, server, mishap):
    server.hung = mishap == "hangs"
    if mishap == "closes":
        server.stop()
        server.start()
    elif mishap == "babbles":
        server.write(b"\xff" * 100)
    client.until(lambda: client.hand is None)
    server.hung, client.devices = False, [Trembling(server, CURLED)]
    client.until(lambda: client.hand)
    assert client.source.link.raw == pytest.approx(CURLED)


def received(bench, line, wanted):
    data = bytearray()

    def enough():
        with contextlib.suppress(BlockingIOError):
            data.extend(line.recv(4096))
        return all(part in data for part in wanted)

    line.setblocking(False)
    bench.until(enough)
    return bytes(data)


def test_a_stock_client_is_called_back_and_gets_channels_and_a_pong(serving):
    bench, port = serving
    with socket.create_server(("127.0.0.1", 0)) as home, socket.socket(type=socket.SOCK_DGRAM) as asking:
        asking.sendto(b"127.0.0.1 %d\0" % home.getsockname()[1], ("127.0.0.1", port))
        bench.run(0.1)
        home.settimeout(10)
        with home.accept()[0] as line:
            names = vrpn_name(4, -1, b"Glove0") + vrpn_name(6, -2, b"vrpn_Base ping_message")
            line.sendall(COOKIE + names + vrpn_message(4, 6, b""))
            data = received(bench, line, [struct.pack(">7d", 6, *FLAT), b"vrpn_Base pong_message\0"])
    assert data[:14] == COOKIE[:14]
    length, _, _, sender, kind = struct.unpack_from(">5i", data, 24)
    assert (length, sender, kind, data[48:64]) == (35, 0, -1, b"\0\0\0\7Glove0\0\0\0\0\0\0")


def test_something_that_is_not_vrpn_gets_no_readings(serving):
    bench, port = serving
    with socket.create_connection(("127.0.0.1", port), 10) as line:
        line.sendall(b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n")
        bench.run(0.2)
        assert len(line.makefile("rb").read()) == len(COOKIE)


def test_a_served_glove_comes_and_goes_with_its_cable(serving, opened, thesis_glove):
    bench, port = serving
    bench.step = bench.tick
    far = Bench(opened("vrpn", f"Glove0@127.0.0.1:{port}"), bench)
    far.until(lambda: far.hand)
    assert far.source.link.raw.tolist() == FLAT
    thesis_glove.pull()
    far.until(lambda: far.hand is None)
    thesis_glove.plug()
    far.until(lambda: far.hand)
    with pytest.raises(InputError, match="cannot serve there"):
        opened("flex", f"{thesis_glove.path},serve=Glove1@127.0.0.1:{port}")
