from types import SimpleNamespace

import numpy as np
import pytest

from sim.hand.kinematics import angles_of
from sim.inputs.flex.dialects import Atmega
from tests.flex.rigs import CURLED, FLAT, Bench, CyberGlove, checked_record, thesis_record, vanishing_while_opened


def flexions(hand):
    return np.degrees(angles_of(hand.side, hand.joints)[..., 0])


def test_fields_that_run_together_and_zeros_are_read_by_width():
    dialect, values = Atmega(), [1023, 1000, 0, 999, 1001, 7]
    read = [dialect.record(thesis_record(values)[:-1]) for _ in range(10)]
    assert read[:9] == [None] * 9
    assert read[9].tolist() == values


def test_no_damage_to_a_checked_record_changes_its_values():
    dialect, whole = Atmega(), checked_record(CURLED)[:-1]
    assert dialect.record(b"s  1" + whole).tolist() == CURLED
    damaged = [whole[:at] + bytes([byte]) + whole[at + 1 :] for at in range(len(whole)) for byte in range(256)]
    damaged += [whole[:start] + whole[end:] for end in range(len(whole) + 1) for start in range(end)]
    assert all(read is None or read.tolist() == CURLED for read in map(dialect.record, damaged))


@pytest.mark.parametrize("already_streaming", [False, True])
def test_the_thesis_glove_is_right_from_its_first_reading(opened, thesis_glove, already_streaming):
    thesis_glove.streaming = already_streaming
    bench = Bench(opened("flex", thesis_glove.path), thesis_glove)
    bench.until(lambda: bench.hand)
    assert bench.source.link.readings.tolist() == FLAT


def test_noise_half_records_and_stray_digits_do_not_move_the_hand(opened, thesis_glove):
    bench, random = Bench(opened("flex", thesis_glove.path), thesis_glove), np.random.default_rng(0)
    bench.calibrate(thesis_glove)
    steady, record = bench.hand.joints, thesis_record(CURLED)
    for junk in [random.bytes(300), record[:13], record[13:], record.replace(b"600", b"900"), b"s" * 900] * 8:
        thesis_glove.write(junk)
        for _ in range(4):
            bench.tick()
            assert np.array_equal(bench.hand.joints, steady)


def test_an_open_sensor_is_named_and_its_joint_follows_the_coupling(opened, thesis_glove):
    bench = Bench(opened("flex", thesis_glove.path), thesis_glove)
    bench.calibrate(thesis_glove)
    curled = flexions(bench.hand)
    assert not bench.hand.inferred >> 5 & 1
    for pip in (850, 1023, 1023, 1023, 1023, 1023):  # the wire breaks part of the way through an average
        thesis_glove.values = [*CURLED[:4], pip, CURLED[5]]
        bench.tick()
        assert flexions(bench.hand) == pytest.approx(curled, abs=0.1)
    bench.until(lambda: "index_pip (channel 4)" in bench.faults)
    assert bench.hand.inferred >> 5 & 1
    thesis_glove.values = CURLED
    bench.until(lambda: not bench.faults)


def test_a_pulled_cable_takes_the_hand_away_until_it_is_back(opened, thesis_glove):
    bench = Bench(opened("flex", thesis_glove.path), thesis_glove)
    bench.calibrate(thesis_glove)
    before = bench.hand.joints
    thesis_glove.pull()
    bench.until(lambda: "plug the glove in" in bench.faults)
    assert bench.hand is None
    thesis_glove.plug()
    bench.until(lambda: bench.hand)
    assert np.array_equal(bench.hand.joints, before) and not bench.faults


def test_a_silent_port_and_a_busy_one_say_so(opened, thesis_glove):
    silent = Bench(opened("flex", thesis_glove.path))
    silent.until(lambda: "no glove answers" in silent.faults)
    second = Bench(opened("flex", thesis_glove.path))
    second.until(lambda: "another program" in second.faults)


@pytest.mark.parametrize(("count", "ring_pip", "trailer"), [(22, 12, b""), (18, 10, b"\x07"), (22, 12, b"12345\x01")])
def test_a_cyberglove_bends_the_joint_that_its_manual_order_says(opened, tmp_path, count, ring_pip, trailer):
    glove = CyberGlove(tmp_path / "tty")
    flat, curled = [ord("S")] * count, [163] * count
    glove.values, glove.trailer = flat, trailer
    bench = Bench(opened("cyberglove", f"{glove.path}, Side=Left"), glove)
    bench.calibrate(glove, flat, curled)
    assert not bench.faults and bench.hand.side == "left"
    assert np.linalg.norm(bench.hand.joints[4, :3] - bench.hand.joints[8, :3]) < 0.001
    full = flexions(bench.hand)[3, 1]
    glove.values = [*flat[:ring_pip], 123, *flat[ring_pip + 1 :]]
    bench.run(0.1)
    expected = np.zeros((4, 3))
    expected[2, 1:] = full / 2, full / 3 if count == 18 else 0
    assert flexions(bench.hand)[1:] == pytest.approx(expected, abs=0.01)
    for _ in range(5):
        glove.write(glove.record()[:3] + glove.record()[4:])  # a lost byte
        bench.tick()
        assert flexions(bench.hand)[1:] == pytest.approx(expected, abs=0.01)
    glove.pull()


@pytest.mark.parametrize(("flat", "curled"), [(60, 255), (255, 60), (1, 200)])
def test_a_cyberglove_may_reach_either_end_of_its_range(opened, cyberglove, flat, curled):
    cyberglove.values = [flat] * 22
    bench = Bench(opened("cyberglove", cyberglove.path), cyberglove)
    bench.calibrate(cyberglove, [flat] * 22, [curled] * 22)
    assert not bench.faults
    for value in np.linspace(curled, flat, 20).round().astype(int).tolist() + [flat] * 5:
        cyberglove.values = [value] * 22
        bench.tick()
        assert not bench.faults


def test_a_cyberglove_channel_that_dies_is_named(opened, cyberglove):
    bench = Bench(opened("cyberglove", cyberglove.path), cyberglove)
    bench.calibrate(cyberglove, [60] * 22, [200] * 22)
    cyberglove.values = [200] * 5 + [1] + [200] * 16
    bench.until(lambda: "index_pip (channel 5) reads open" in bench.faults, 3)
    cyberglove.values = [200] * 22
    bench.until(lambda: not bench.faults)


@pytest.mark.parametrize("trailer", [b"", b"12345\x01"])
@pytest.mark.parametrize("from_the_start", [False, True])
@pytest.mark.parametrize(("errors", "cause"), [(b"eg", "not plugged"), (b"es", "too fast"), (b"eges", "not plugged")])
def test_a_cybergloves_own_errors_are_named(opened, cyberglove, trailer, from_the_start, errors, cause):
    cyberglove.trailer = trailer
    bench = Bench(opened("cyberglove", cyberglove.path), cyberglove)
    if not from_the_start:
        bench.until(lambda: bench.hand)
    cyberglove.errors = errors
    bench.until(lambda: cause in bench.faults, 3)
    bench.run(0.1)
    for _ in range(60):
        bench.tick()
        assert cause in bench.faults and bool(bench.hand) == (errors == b"es")
    cyberglove.errors = b""
    bench.until(lambda: bench.hand and cause not in bench.faults)


def test_readings_and_timestamps_that_spell_an_error_are_none(opened, cyberglove):
    cyberglove.values = [*[100] * 20, *b"eg"]
    bench = Bench(opened("cyberglove", cyberglove.path), cyberglove)
    bench.until(lambda: bench.hand)
    for trailer in (b"12345", b"123eg", b"123es"):
        cyberglove.trailer = trailer
        for _ in range(5):
            bench.tick()
            assert bench.hand and "plugged" not in bench.faults and "fast" not in bench.faults


@pytest.mark.parametrize("stopped_by", [b"^c", b"\x03"])
def test_a_cyberglove_left_streaming_is_joined_and_stopped_again(opened, cyberglove, stopped_by, monkeypatch):
    cyberglove.stopped_by, cyberglove.streaming = stopped_by, True
    bench = Bench(opened("cyberglove", cyberglove.path), cyberglove)
    bench.until(lambda: bench.hand, 3)
    waiting = SimpleNamespace(sleep=lambda _: Bench(SimpleNamespace(poll=lambda _: ()), cyberglove).run(0.03))
    monkeypatch.setattr("sim.inputs.flex.link.wall", waiting)
    bench.source.close()
    assert not cyberglove.streaming


@pytest.mark.parametrize("call", ["tcgetattr", "tcsetattr", "tcflush"])
def test_a_port_that_vanishes_while_it_is_opened_is_tried_again(opened, thesis_glove, call):
    bench = Bench(opened("flex", thesis_glove.path), thesis_glove)
    with vanishing_while_opened(call) as failing:
        bench.until(lambda: failing.call_count > 1 and "plug the glove in" in bench.faults)
    bench.until(lambda: bench.hand)
