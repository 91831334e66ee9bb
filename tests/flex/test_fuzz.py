"""Seeded property tests of the serial records and VRPN's messages, through the real links on lines in memory."""

import random
import struct
import tracemalloc
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sim.errors import InputError
from sim.inputs.flex.dialects import Atmega, CyberGlove
from sim.inputs.flex.link import SerialLink
from sim.inputs.vrpn.client import VrpnClient
from sim.inputs.vrpn.peer import Peer, VrpnAddress
from tests.flex.rigs import (
    COOKIE,
    CURLED,
    FLAT,
    checked_record,
    connecting_at_once,
    thesis_record,
    vrpn_message,
    vrpn_name,
)

SEEDED = settings(derandomize=True, database=None, max_examples=200, deadline=None)
NAMES = b"".join(
    vrpn_name(*name)
    for name in ((3, -1, b"Glove0"), (7, -2, b"vrpn_Analog Channel"), (8, -2, b"vrpn_Tracker Pos_Quat"))
)
CYBER = b"S" + bytes(range(100, 122)) + b"\0"


class Line:
    """Both a serial port and a socket."""

    def __init__(self, greeting=b""):
        self.waiting, Line.newest = greeting, self

    def read(self, most):
        taken, self.waiting = self.waiting[:most], self.waiting[most:]
        return taken

    def recv(self, most):
        if not self.waiting:
            raise BlockingIOError
        return self.read(most)

    write = send = staticmethod(len)
    close = setblocking = setsockopt = staticmethod(lambda *_: None)


@pytest.fixture(autouse=True, scope="module")
def lines_in_memory():
    """Every link gets a new `Line` as soon as it has none."""
    with (
        connecting_at_once(),
        patch("sim.inputs.reconnecting_link.RETRY_EVERY_S", 0),
        patch("serial.Serial", lambda *_, **__: Line()),
        patch("socket.create_connection", lambda *_: Line(COOKIE + NAMES)),
    ):
        yield


class Fed:
    def __init__(self, link):
        self.link, self.time = link, 0.0
        self.feed(b"")

    def feed(self, data):
        if data:
            Line.newest.waiting += data
        self.time += 1 / 120
        self.link.poll(self.time)


def serial(dialect):
    return Fed(SerialLink("nowhere", dialect))


def vrpn():
    return Fed(VrpnClient(VrpnAddress.parse("Glove0")))


def damaged(wholes):
    def damage(data, edits):
        data = bytearray(data)
        for at, cut, put in edits:
            at %= len(data) + 1
            data[at : at + cut] = put
        return bytes(data)

    edits = st.lists(st.tuples(st.integers(0, 200), st.integers(0, 3), st.binary(max_size=3)), max_size=3)
    return st.lists(st.builds(damage, wholes, edits) | st.binary(max_size=80), max_size=12)


@SEEDED
@given(damaged(st.sampled_from([checked_record(FLAT), thesis_record(CURLED), b"?n 6\r\n\0"])))
def test_no_bytes_make_a_checked_glove_read_wrongly_or_stay_lost(pieces):
    fed = serial(Atmega)
    for piece in [checked_record(FLAT)] * 3 + pieces:
        fed.feed(piece)
        assert fed.link.raw is None or fed.link.raw.tolist() == FLAT
    for _ in range(4):
        fed.feed(checked_record(CURLED))
    assert fed.link.raw.tolist() == CURLED


@SEEDED
@given(
    damaged(
        st.sampled_from(
            [CYBER, CYBER[:-1] + b"eg\0", CYBER[:-1] + b"es\0", b"?N\x12\0", b"?N\x16\0", thesis_record([1023] * 6)]
        )
    )
)
@pytest.mark.parametrize(("dialect", "counts", "top"), [(Atmega, {6}, 1029), (CyberGlove, {18, 22}, 255)])
def test_unchecked_records_keep_their_size_and_range(dialect, counts, top, pieces):
    fed = serial(dialect)
    for piece in [b"?N\x16\0", (CYBER + thesis_record(FLAT)) * (dialect is Atmega) * 12, CYBER * 4, *pieces]:
        fed.feed(piece)
        assert (raw := fed.link.raw) is None or (len(raw) in counts and 0 <= raw.min() <= raw.max() <= top)


DOUBLES = st.lists(st.floats() | st.sampled_from([0.0, 1.0, 2.0]), max_size=8).map(
    lambda values: struct.pack(f">{len(values)}d", *values)
)
POSES = st.tuples(*[st.floats() | st.just(0.5)] * 7).map(lambda pose: struct.pack(">2i7d", 0, 0, *pose))


@SEEDED
@given(damaged(st.builds(vrpn_message, st.just(3), st.sampled_from([7, 8, -1, -2]), DOUBLES | POSES)))
def test_no_vrpn_message_gives_an_impossible_pose_or_a_fault_of_many_lines(pieces):
    fed = vrpn()
    for piece in pieces:
        fed.feed(piece)
        if (pose := fed.link.pose) is not None:
            assert np.abs(pose).max() < 1000 and np.linalg.norm(pose[3:]) == pytest.approx(1)
        assert fed.link.channels is None or 0 < len(fed.link.channels) <= 128
        assert fed.link.problem("poses", "wait").isprintable()


@SEEDED
@given(st.lists(st.integers(1, 90), min_size=1, max_size=20))
def test_a_vrpn_stream_means_the_same_however_it_is_cut(sizes):
    sent = [bytes([size]) * size for size in sizes]
    line, got = Line(), []
    peer, data = Peer(line), COOKIE + NAMES + b"".join(vrpn_message(3, 7, payload) for payload in sent)
    for size in (*sizes, len(data)):
        line.waiting, data = data[:size], data[size:]
        got += peer.exchange()
    assert got == [("Glove0", "vrpn_Analog Channel", payload) for payload in sent]


@SEEDED
@given(st.text("a0@:./-_ \n\0é", max_size=20))
def test_any_text_is_an_address_that_reads_back_or_one_line_of_refusal(text):
    try:
        address = VrpnAddress.parse(text)
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert VrpnAddress.parse(str(address)) == address


@pytest.mark.parametrize(
    ("make", "flood"),
    [
        (lambda: serial(Atmega), lambda dice, _: dice.randbytes(4096).replace(b"\0", b"s")),
        (lambda: serial(CyberGlove), lambda *_: b"?N\x16\0" + CYBER * 170),
        (vrpn, lambda dice, _: dice.randbytes(2**16)),
        (vrpn, lambda *_: vrpn_message(3, 7, bytes(65000))),
        (vrpn, lambda _, tick: b"".join(vrpn_name(100 * tick + n, -1, b"x" * 600) for n in range(100))),
    ],
    ids=["endless line", "records", "noise", "longest messages", "new names"],
)
def test_a_flood_takes_no_lasting_memory(make, flood):
    fed, dice = make(), random.Random(0)
    tracemalloc.start()
    for tick in range(150):
        fed.feed(flood(dice, tick))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * 2**20
