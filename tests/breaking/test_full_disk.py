"""The disk fills up in the middle of a command. A limit on the size of files stands in for that."""

from contextlib import contextmanager
from pathlib import Path

import pytest

from sim.cli import main
from sim.errors import InputError
from sim.inputs.clip_file import load_clip
from sim.inputs.reaches import save_clip
from sim.robot.motion import load_motion, save_motion

resource = pytest.importorskip("resource")
STORED = Path(__file__).parents[1] / "stored"
CLIP, RECORDING = str(STORED / "0.2/clip.npz"), str(STORED / "0.3/recording.mcap")


@contextmanager
def room_for(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "words",
    [
        ("cameras", RECORDING, "--camera", "front", "--size", "64x48", "--quick"),
        ("export", RECORDING, "--to", "lerobot", "--camera", "front", "--size", "64x48"),
    ],
    ids=lambda words: words[0],
)
def test_a_folder_gets_one_line_and_no_file(tmp_path, capsys, words):
    assert main([*words, "--out", str(tmp_path / "whole")]) == 0  # which also fills the cache
    capsys.readouterr()
    for size in (100, max(map(len, contents(tmp_path / "whole").values())) - 1):
        with room_for(size):
            status = main([*words, "--out", str(tmp_path / "cut")])
        (line,) = capsys.readouterr().err.splitlines()
        assert status == 1 and "too large" in line and not contents(tmp_path / "cut")


def test_a_clip_and_its_mesh_appear_together_or_not_at_all(tmp_path):
    clip = load_clip(CLIP)
    save_clip(clip, tmp_path / "whole/clip.npz")
    with pytest.raises(InputError, match="cannot be written"), room_for(10_000):
        save_clip(clip, tmp_path / "cut/clip.npz")
    assert not contents(tmp_path / "cut")


def test_an_older_motion_is_kept(tmp_path):
    motion = load_motion(STORED / "robot/motion.npz")
    save_motion(motion, tmp_path / "motion.npz")
    before = contents(tmp_path)
    with pytest.raises(InputError, match="cannot be written"), room_for(10_000):
        save_motion(motion, tmp_path / "motion.npz", overwrite=True)
    assert contents(tmp_path) == before
