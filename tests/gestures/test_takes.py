"""Files of several takes, and gestures that are named by their files."""

import numpy as np
import pytest

from sim.cli import main
from sim.errors import InputError
from sim.gestures.examples import examples_in
from sim.gestures.library import load_library
from sim.gestures.signal import GRAVITY
from sim.gestures.strokes import sensed, stroke

TINYML = "aX,aY,aZ,gX,gY,gZ\n"


def printed(rows):
    return "".join(",".join(f"{cell:.3f}" for cell in row) + "\n" for row in rows)


def written(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content)
    return str(path)


def swing(rows, strength):
    """In g and °/s. It starts at full speed, as a take does that a threshold has set off."""
    phase = np.linspace(0, 1, rows)[:, None] * (5, 8, 11)
    fading = strength * np.linspace(1, 0.2, rows)[:, None]
    return np.c_[(0, 0, 1) + fading * np.cos(phase), 20 * fading * np.cos(phase[:, ::-1])]


def timed(name, seed=None, rest=0):
    _, acceleration, spin = sensed(*stroke(name, seed, hertz=50))
    return np.pad(np.c_[acceleration, spin], ((0, rest), (0, 0)), "edge")


def edge_impulse(*takes):
    rows = np.concatenate(takes)
    return "timestamp,accX,accY,accZ,gyrX,gyrY,gyrZ\n" + printed(np.c_[np.arange(len(rows)) * 20, rows])


@pytest.mark.parametrize("between", ["\n", "", TINYML], ids=["an empty line", "nothing", "the header"])
@pytest.mark.parametrize("lengths", [[119, 119, 118, 119, 119], [100] * 4, [80, 131, 102, 64], [119, 90]], ids=str)
def test_each_take_is_an_example_and_all_have_one_unit(tmp_path, lengths, between):
    takes = [swing(rows, strength) for rows, strength in zip(lengths, (1, 2, 4, 3, 0.6), strict=False)]
    examples = examples_in(written(tmp_path / "jab.csv", TINYML + between.join(map(printed, takes))))
    assert [name for name, _ in examples] == ["jab"] * len(takes)
    for (_, signal), take in zip(examples, takes, strict=True):
        np.testing.assert_allclose(np.c_[signal.acceleration / GRAVITY, np.degrees(signal.spin)], take, atol=1e-3)


def test_a_take_that_was_cut_off_is_left_out(tmp_path):
    take = swing(119, 2)
    content = TINYML + "\n".join(map(printed, [take[-9:], take, take, take, take[:3]]))
    assert [len(signal.times) for _, signal in examples_in(written(tmp_path / "jab.csv", content))] == [119] * 3


def test_stray_empty_lines_do_not_cut_a_take(tmp_path):
    take = swing(119, 2)
    content = TINYML + "\n".join(map(printed, [take[:1], take[1:], take, take]))
    assert [len(signal.times) for _, signal in examples_in(written(tmp_path / "a.csv", content))] == [119] * 3
    for content in (printed(take[:40]) + "\n" + printed(take[40:]), printed(take).replace("\n", "\n\n")):
        assert [len(signal.times) for _, signal in examples_in(written(tmp_path / "a.csv", TINYML + content))] == [119]


def test_repeats_with_rests_between_them_are_learnt_apart(tmp_path):
    content = edge_impulse(*(timed("circle", seed, rest=50) for seed in range(4)))
    assert len(examples_in(written(tmp_path / "circle.1.csv", content))) == 4
    two_movements = edge_impulse(timed("circle", rest=50), timed("chop"))
    assert len(examples_in(written(tmp_path / "both.csv", two_movements))) == 1


def test_takes_that_cannot_be_told_apart_are_refused(tmp_path):
    rows = np.sin(np.arange(1500)[:, None] / (5, 7, 9, 6, 8, 10)) * (1, 1, 1, 99, 99, 99) + (0, 0, 1, 0, 0, 0)
    with pytest.raises(InputError, match="its takes cannot be told apart"):
        examples_in(written(tmp_path / "stir.csv", TINYML + printed(rows)))


@pytest.mark.parametrize(
    "files",
    [
        "mine/chop.csv mine/circle.csv",
        "mine/chop_1.csv mine/chop2.csv mine/circle-(1).csv",
        "training/chop.3f9ab1c.csv testing/circle.ingestion-7d.s1.csv",
        "chop/monday.csv chop/tuesday.csv circle/monday.csv",
        "chop/monday.csv chop/tuesday.csv",
        "chop/take-1.csv chop/Raw_Data.csv chop/2026-05-04.csv chop/hard_chop.csv",
    ],
)
def test_a_gesture_is_named_by_its_file_or_its_folder(tmp_path, files):
    names = ["chop" if "chop" in file else "circle" for file in files.split()]
    for seed, (file, name) in enumerate(zip(files.split(), names, strict=True)):
        written(tmp_path / file, edge_impulse(timed(name, seed)))
    assert learnt(tmp_path) == names


def learnt(folder):
    assert main(["gestures", "learn", str(folder), "--library", str(folder / "a.xml")]) == 0
    return sorted(name for name, _ in load_library(folder / "a.xml").examples)


@pytest.mark.parametrize(("other", "names"), [("circle", ["move1"] * 3 + ["move2"] * 3), ("chop", ["move"] * 6)])
def test_numbered_files_of_several_takes_are_one_gesture_only_if_they_are_one_movement(tmp_path, other, names):
    for number, name in enumerate(("chop", other), 1):
        takes = (printed(timed(name, 3 * number + seed)) for seed in range(3))
        written(tmp_path / f"move{number}.csv", TINYML + "\n".join(takes))
    assert learnt(tmp_path) == names


def test_edge_impulses_label_keeps_its_number(tmp_path):
    for name in ("7.4ab3cd4e", "move1.2ab3cd4e.ingestion-7d", "move2.json.3ab3cd4e"):
        written(tmp_path / f"training/{name}.csv", edge_impulse(timed("chop")))
    assert learnt(tmp_path) == ["7", "move1", "move2"]


def test_sensor_loggers_folders_are_read_as_they_come(tmp_path):
    """The last phone cannot take gravity out, so its `Accelerometer.csv` is empty."""
    for seed, folder in enumerate(("chop-2024-01-05_12-30-45", "chop-2024-01-05_12-31-02", "chop/2024-01-05_12-32-02")):
        rows = timed("chop", seed)
        for sensor, values in (("Accelerometer", rows), ("TotalAcceleration", rows), ("Gyroscope", rows[:, 3:])):
            table = printed(np.c_[np.arange(len(rows))[:, None] * (2e7, 0.02), values[:, 2::-1]])
            written(tmp_path / folder / f"{sensor}.csv", "time,seconds_elapsed,z,y,x\n" + table)
    written(tmp_path / folder / "Accelerometer.csv", "")
    assert learnt(tmp_path) == ["chop"] * 3


def test_the_serial_monitors_timestamps_change_nothing(tmp_path):
    plain = TINYML + "\n".join(printed(swing(rows, 2)) for rows in (119, 90, 119))
    stamped = "".join(f"12:01:{2 + n / 119:06.3f} -> {line}\n" for n, line in enumerate(plain.splitlines()))
    one, other = (examples_in(written(tmp_path / "jab.csv", content)) for content in (plain, stamped))
    assert len(other) == 3
    assert all(np.array_equal(a.signal.acceleration, b.signal.acceleration) for a, b in zip(one, other, strict=True))


@pytest.mark.parametrize("name", ["punch", "chop"])
def test_an_empty_line_parts_unequal_takes_that_run_smoothly_into_each_other(tmp_path, name):
    takes = [timed(name, seed) for seed in range(5)]
    examples = examples_in(written(tmp_path / "a.csv", TINYML + "\n".join(map(printed, takes))))
    assert [len(signal.times) for _, signal in examples] == list(map(len, takes))


def test_parts_that_are_left_out_are_named(tmp_path, capsys):
    takes = [swing(119, 2), swing(119, 3), swing(119, 1), swing(119, 4), swing(119, 2)[:20]]
    cut_off = written(tmp_path / "jab.csv", TINYML + "\n".join(map(printed, takes)))
    odd = written(
        tmp_path / "o.csv", edge_impulse(*(timed(name, n, 60) for n, name in enumerate(["circle"] * 3 + ["chop"])))
    )
    assert main(["gestures", "learn", cut_off, odd, "--library", str(tmp_path / "mine.xml")]) == 0
    first, second = capsys.readouterr().err.splitlines()
    assert "jab.csv: left out lines 482-501:" in first and "o.csv: left out" in second
    assert len(load_library(tmp_path / "mine.xml").examples) == 7


@pytest.mark.parametrize("unit", [1.0, np.degrees(1)], ids=["rad/s", "°/s"])
def test_a_slow_tilt_has_the_same_spin_in_either_unit(tmp_path, unit):
    times = np.arange(150) * 0.02
    angle, spin, zero = 0.2 * np.sin(2 * times), 0.4 * np.cos(2 * times), 0 * times
    acceleration = GRAVITY * np.c_[zero, np.sin(angle), np.cos(angle)] + 0.5 * np.sin(5 * times)[:, None]
    ((_, signal),) = examples_in(
        written(tmp_path / "a.csv", edge_impulse(np.c_[acceleration, spin * unit, zero, zero]))
    )
    assert signal.spin[:, 0] == pytest.approx(spin, abs=1e-3)
