"""The real binary in simavr, on simulated time, so that each test gives the same result on any computer."""

import subprocess
from types import SimpleNamespace

import pytest

from sim.inputs.flex.dialects import Atmega
from sim.inputs.flex.link import SerialLink
from tests.flex.rigs import checked_record, connecting_at_once

MILLIVOLTS = [0, 806, 2500, 4890, 5000, 4210]
STEPS_PER_S = 11520  # a step is the time of one byte on the line
RECORD_STEPS = 119  # to measure and send one record, at 97 a second


class SteppedBoard:
    """Also a serial port. Time passes only in `run`."""

    def __init__(self, process):
        self.millivolts, self.received = MILLIVOLTS, b""
        self._process = process

    def run(self, steps, sending=b""):
        print(*self.millivolts, steps, *sending, file=self._process.stdin, flush=True)
        self.received += bytes.fromhex(self._process.stdout.readline())

    def write(self, data):
        self.run(len(data), data)

    def read(self, most=4096):
        taken, self.received = self.received[:most], self.received[most:]
        return taken

    def line(self):
        """Runs until the last byte of a line has left."""
        for _ in range(2 * RECORD_STEPS):
            if b"\0" in self.received:
                return self.read(self.received.index(0) + 1)
            self.run(1)
        pytest.fail(f"no whole line came, only {self.received}")

    def close(self):
        pass


@pytest.fixture
def board(built):
    """The emulator exits with an error if the firmware sleeps on a byte that it is sending."""
    command = [built / "emulator", built / "glove.hex", "--stepped"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        yield SteppedBoard(process)
    assert process.returncode == 0


def test_the_first_record_is_right_and_has_separators_and_a_crc(board):
    board.write(b"?n")
    assert board.line() == b"?n 6\r\n\0"
    board.write(b"s")
    first = board.line()
    values = [int(field) for field in first[1:].partition(b"*")[0].split()]
    assert values == pytest.approx([millivolts * 1024 / 5000 for millivolts in MILLIVOLTS], abs=2)
    assert first == checked_record(values) == board.line()


@pytest.mark.parametrize(("command", "answer"), [(b"^c", b"^c"), (b"\x03", b"^c"), (b"?n", b"?n 6")])
def test_a_command_is_lost_while_it_measures_and_stops_it_while_it_sends(board, command, answer):
    board.write(b"s")
    record = board.line()
    board.run(RECORD_STEPS // 4)  # it measures for the first two thirds
    board.write(command)
    assert [board.line() for _ in range(3)] == [record] * 3
    board.run(RECORD_STEPS * 5 // 6)
    board.write(command)
    board.run(3 * RECORD_STEPS)
    assert board.read() == record + answer + b"\r\n\0"


def test_other_bytes_do_nothing(board):
    board.write(b"n c ?N S \xff\x00 ?n")
    board.run(3 * RECORD_STEPS)
    assert board.read() == b"?n 6\r\n\0"


def test_a_record_is_the_mean_of_ten_samples(board):
    """The later that the pins step from 0 to 1000 counts, the fewer tenths of the step a record has."""
    board.write(b"s")
    means = []
    for delay in range(0, RECORD_STEPS * 3 // 4, 3):
        board.millivolts = [0] * 6
        board.line()
        board.run(delay)
        board.millivolts = [4888] * 6
        means.append(int(board.line().split()[4]))
    assert means == sorted(means, reverse=True) and set(means) == set(range(0, 1001, 100))


@pytest.mark.parametrize("delay", range(0, RECORD_STEPS, 20))
def test_the_driver_joins_a_running_stream_and_leaves_the_glove_stopped(board, delay, monkeypatch):
    waiting = SimpleNamespace(sleep=lambda seconds: board.run(round(seconds * STEPS_PER_S)))
    monkeypatch.setattr("sim.inputs.flex.link.wall", waiting)
    monkeypatch.setattr("serial.Serial", lambda *_, **__: board)
    board.write(b"s")
    board.run(RECORD_STEPS + delay)
    with connecting_at_once():
        link = SerialLink("board", Atmega)
    for tick in range(30):
        link.poll(tick / 120)
        waiting.sleep(1 / 120)
    assert link.raw[2] == 511
    link.close()
    board.read()
    board.run(3 * RECORD_STEPS)
    assert not board.read()
