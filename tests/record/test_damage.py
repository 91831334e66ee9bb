"""Files that are cut, damaged, taken or not ours."""

import io
import sys
import zipfile
from contextlib import suppress

import numpy as np
import pytest
import zstandard
from mcap.reader import make_reader
from mcap.writer import Writer
from PIL import Image

from sim import InputError, Recording
from sim.frame import DiscardEpisode
from sim.inputs.clip import ClipSource
from sim.inputs.reaches import save_clip
from sim.record import layout
from sim.record.mesh_files import unpack_mesh
from sim.view.appearance import load_appearance
from sim.world.scene import MeshFile
from tests.record.sessions import clip, glovesim, record


@pytest.fixture(scope="module")
def growth(tmp_path_factory):
    """A whole file, and its size on disk as each tick began."""

    path, sizes = tmp_path_factory.mktemp("growth") / "whole.mcap", []

    class Watching(ClipSource):
        def poll(self, time):
            sizes.append(path.stat().st_size)
            return super().poll(time)

    frames = record(path, source=Watching(clip()))
    return path.read_bytes(), sizes, frames


def test_cut_at_any_byte_it_has_all_but_the_last_second(growth, tmp_path):
    data, sizes, frames = growth
    edges = [size + step for size in set(sizes) for step in (-1, 0, 1, 9)]
    for cut in [*range(0, 400, 7), *edges, *np.random.default_rng(0).integers(len(data), size=150), len(data) - 1]:
        (tmp_path / "cut.mcap").write_bytes(data[: max(cut, 0)])
        reached = np.searchsorted(sizes, cut, "right")  # the session's ticks, when the file grew past this
        try:
            recording = Recording(tmp_path / "cut.mcap")
        except InputError as error:
            assert reached <= 4 and ("before its first frame" in str(error) or cut <= 0)
            continue
        assert reached - 60 <= recording.ticks
        assert np.array_equal(recording.frame_at(99).poses, frames[recording.ticks - 1].poses)


@pytest.mark.parametrize("ending", [b"", bytes(5000)], ids=["cut", "zeros after a power cut"])
def test_every_command_opens_a_cut_file(growth, tmp_path, capsys, ending):
    (path := tmp_path / "cut.mcap").write_bytes(growth[0][: growth[1][-70] - 3000] + ending)
    assert glovesim("info", path) == glovesim("replay", path) == 0
    out = capsys.readouterr().out
    assert "not finished" in out and "as recorded" in out
    for kind in ("parquet",) if ending else ("parquet", "dataset", "heatmap", "lerobot", "glb"):
        small = ("--camera", "head", "--size", "32x32") if kind == "lerobot" else ()
        assert glovesim("export", path, "--to", kind, "--out", tmp_path / kind, *small) == 0
        assert any((tmp_path / kind).iterdir())
    assert glovesim("render", path, "--out", tmp_path / "a.png", "--size", "64x48", "--time", 1) == 0


def test_damage_in_the_middle_costs_half_a_second(growth, tmp_path, capsys):
    data, sizes, frames = growth
    place = sizes[100] + 500
    (tmp_path / "a.mcap").write_bytes(data[:place] + bytes(50) + data[place + 50 :])
    recording = Recording(tmp_path / "a.mcap")
    assert len(list(recording.frames())) == len(frames) - 60 and recording.frame_at(0.8).tick == 63
    assert "damaged at 0.5 s" in capsys.readouterr().err


def test_files_that_are_not_ours_are_named(take, tmp_path, capsys, monkeypatch):
    with (tmp_path / "robot.mcap").open("wb") as file:
        writer = Writer(file)
        writer.start("ros2", "rosbag2")
        writer.finish()
    monkeypatch.setattr(layout, "FORMAT_VERSION", layout.FORMAT_VERSION + 1)
    record(tmp_path / "newer.mcap", ticks=5)
    monkeypatch.undo()
    (tmp_path / "text.mcap").write_text("hello, world")
    (tmp_path / "void.mcap").touch()
    causes = [
        f"version {layout.FORMAT_VERSION + 1} is newer",
        "another program's MCAP file (written by 'rosbag2')",
        "not an MCAP",
        "empty",
        "No such",
    ]
    for command in (["info"], ["replay"], ["export", "--to", "parquet", "--out", tmp_path / "out"]):
        assert glovesim(*command, tmp_path, tmp_path / "absent.mcap", take.path) == 1
        captured = capsys.readouterr()
        assert all(cause in line for cause, line in zip(causes, captured.err.splitlines()[:5], strict=True))
        assert captured.out  # the good one was still done


def test_an_existing_file_is_never_overwritten(tmp_path, capsys):
    save_clip(clip(), tmp_path / "a.npz")
    (tmp_path / "a.mcap").write_text("an hour's work")
    assert glovesim("replay", "--record", tmp_path, tmp_path / "a.npz") == 1
    assert "a.mcap: it already exists" in capsys.readouterr().err
    assert (tmp_path / "a.mcap").read_text() == "an hour's work"


def test_clips_with_one_name_get_a_recording_each(tmp_path):
    for folder in "ab":
        (tmp_path / folder).mkdir()
        save_clip(clip(), tmp_path / folder / "clip.npz")
    assert glovesim("replay", "--record", tmp_path / "out", tmp_path / "a", tmp_path / "b") == 0
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["clip-2.mcap", "clip.mcap"]


def test_a_mesh_unpacks_only_into_its_own_folder():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in ("mesh.obj", "../outside.png", "paint/wood.png", "program.exe"):
            archive.writestr(name, "")
    folder = unpack_mesh(buffer.getvalue()).parent
    assert sorted(path.name for path in folder.rglob("*.*")) == ["mesh.obj", "wood.png"]
    assert not (folder.parent / "outside.png").exists()


def test_a_bad_sector_between_records_does_not_cost_the_rest(tmp_path, capsys):
    frames = record(tmp_path / "whole.mcap", commands={200: [DiscardEpisode()]})
    with (tmp_path / "whole.mcap").open("rb") as file:
        start = make_reader(file).get_summary().chunk_indexes[3].chunk_start_offset
    data = (tmp_path / "whole.mcap").read_bytes()
    longer = (int.from_bytes(data[start + 1 : start + 9], "little") + 20_000).to_bytes(8, "little")
    for place, damage in ((start - 9, bytes(512)), (start, b"\xff" * 512), (start + 1, longer)):
        (tmp_path / "a.mcap").write_bytes(data[:place] + damage + data[place + len(damage) :])
        recording = Recording(tmp_path / "a.mcap")
        assert recording.finished and recording.ticks == len(frames) and recording.episodes[0].discarded
        assert len(list(recording.frames())) >= len(frames) - 60
        assert "damaged at" in capsys.readouterr().err


def test_a_wrong_byte_in_the_header_or_settings_is_never_a_traceback(growth, tmp_path):
    data, random = growth[0], np.random.default_rng(0)
    settings = data.index(b"settings")
    for place in [
        *range(data.index(b"glovesim") - 20, data.index(b"notes"), 2),
        *range(settings - 13, settings + 60, 2),
    ]:
        (tmp_path / "a.mcap").write_bytes(data[:place] + bytes([random.choice(list(b"09\0\xff"))]) + data[place + 1 :])
        with suppress(InputError):
            recording = Recording(tmp_path / "a.mcap")
            recording.check()
            assert 0 < recording.duration < 60 and recording.frame_at(1).hands


def test_damaged_settings_cost_no_frame(growth, tmp_path, capsys):
    data, _, frames = growth
    (tmp_path / "a.mcap").write_bytes(data.replace(b'"sources":', b'"sources"?', 1))
    recording = Recording(tmp_path / "a.mcap")
    recording.check()
    assert recording.settings == [] and len(list(recording.frames())) == len(frames)
    assert "damaged settings" in capsys.readouterr().err


def test_a_chunk_that_claims_gigabytes_is_not_unpacked(growth, tmp_path, monkeypatch):
    data = growth[0]
    place = data.index(b"\x28\xb5\x2f\xfd", growth[1][100]) + 4  # after zstd's magic: a header with an 8-byte size
    (tmp_path / "a.mcap").write_bytes(data[:place] + b"\xe0" + (2**33).to_bytes(8, "little") + data[place + 9 :])
    sizes, decompress = [], zstandard.decompress
    monkeypatch.setattr(
        zstandard,
        "decompress",
        lambda data, most: sizes.append(zstandard.frame_content_size(data)) or decompress(data, most),
    )
    assert len(list(Recording(tmp_path / "a.mcap").frames())) == len(growth[2]) - 60 and max(sizes) < 2**28


def test_a_recorded_mesh_cannot_take_another_file_as_its_texture(tmp_path):
    Image.new("RGB", (4, 4), "red").save(tmp_path / "private.png")
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        corners = "v 0 0 0\nv .1 0 0\nv 0 .1 0\nvt 0 0\nvt 1 0\nvt 0 1"
        archive.writestr("mesh.obj", f"mtllib a.mtl\nusemtl a\n{corners}\nf 1/1 2/2 3/3")
        archive.writestr("a.mtl", f"newmtl a\nmap_Kd {tmp_path / 'private.png'}")
    (piece,) = load_appearance(MeshFile(str(unpack_mesh(buffer.getvalue()))))
    assert piece.picture is None or piece.picture.size != (4, 4)


def test_a_recording_with_another_suffix_replays_and_renders(take, tmp_path, capsys):
    (path := tmp_path / "monday").write_bytes(take.path.read_bytes())
    assert glovesim("replay", path) == 0 and "as recorded" in capsys.readouterr().out
    assert glovesim("render", path, "--out", tmp_path / "a.png", "--size", "64x48", "--time", 2) == 0


def test_frames_start_at_any_moment(take):
    for tick in (0, 3, 4, 64, 65, 200):
        assert [f.tick for f in Recording(take.path).frames(tick / 120)] == [f.tick for f in take.frames[tick:]]


def test_a_name_that_a_windows_pipe_cannot_spell_is_still_printed(tmp_path, monkeypatch):
    record(tmp_path / "a.mcap", ticks=5, participant="李")
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(said := io.BytesIO(), "cp1252"))
    assert glovesim("info", tmp_path / "a.mcap") == 0 and rb"\u674e" in said.getvalue()
