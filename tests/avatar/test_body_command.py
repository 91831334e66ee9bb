from pathlib import Path

import av
import numpy as np
import pytest

from sim.apps.avatar import stage
from sim.cli import main
from sim.gestures.strokes import NAMES
from tests.avatar.signal_files import write_signals
from tests.window.conftest import no_desktop  # noqa: F401


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def bvh(*words, status=0):
    assert main(["perform", *words, "--out", "out.bvh", "--overwrite"]) == status
    return Path("out.bvh").read_text()


@pytest.mark.parametrize("gestures", [*([name] for name in NAMES), ["lift", "wave", "wave", "twist"]])
def test_a_file_of_signals_gives_the_motions_of_its_gestures(gestures):
    assert bvh(write_signals("take.csv", *gestures), "--start", "Sit") == bvh(*gestures, "--start", "sit")


def test_a_taught_gesture_moves_the_avatar_once_it_has_a_motion(tmp_path, capsys):
    assert main(["gestures", "learn", write_signals("a.csv", "chop"), "--name", "Flick", "--library", "l.xml"]) == 0
    words = write_signals("b.csv", "chop", seed=5), "--library", "l.xml"
    assert main(["perform", *words, "--out", "out.bvh"]) == 1
    assert "b.csv: the gesture 'Flick' has no motion" in capsys.readouterr().err and not Path("out.bvh").exists()
    manual = (Path(__file__).parents[2] / "docs" / "avatar.md").read_text("utf-8").split("```toml")
    for name, part in zip(("poses", "motions"), manual[1:], strict=True):
        Path(name).write_text(part.partition("\n")[2].partition("```")[0])
    assert "Frames: 58\n" in bvh(*words, "--poses", "poses", "--motions", "motions")


def test_a_bad_file_is_named_and_the_rest_are_performed(capsys):
    Path("empty.csv").touch()
    assert bvh("empty.csv", write_signals("a.csv", "lift"), "absent.csv", "wave", status=1) == bvh("lift", "wave")
    assert [line.split(": ")[1] for line in capsys.readouterr().err.splitlines()] == ["empty.csv", "lift", "absent.csv"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("wave --out old.bvh", "already exists"),
        ("wave --out a.fbx", ".bvh or .glb or .mp4"),
        ("wav --out a.bvh", 'did you mean "wave"'),
        ("--end kneal --out a.bvh", 'did you mean "kneel"'),
        ("--poses absent.toml --out a.bvh", "no such file"),
        ("wave", "no display"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_nothing(words, cause, tmp_path, capsys):
    Path("old.bvh").write_text("old")
    assert main(["perform", *words.split()]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line and [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_video_keeps_the_whole_avatar_in_the_picture(monkeypatch):
    monkeypatch.setattr(stage, "SIZE", (96, 96))
    assert main(["perform", "--start", "sit", "--end", "cheer", "--out", "a.mp4"]) == 0
    with av.open("a.mp4") as file:
        pictures = np.array([frame.to_ndarray(format="rgb24") for frame in file.decode(video=0)], int)
    jumper = pictures[..., 1] > pictures[..., 0] + 50
    tops = jumper.any(axis=2).argmax(axis=1)
    assert len(pictures) == 31 and tops[0] > 50 and 3 < tops[-1] < 25 and not jumper[:, :, [0, -1]].any()
