import dataclasses
import json
import tracemalloc

import numpy as np
import pytest
from PIL import ExifTags, Image

from sim.apps.truth import dataset as truth
from sim.cli import main
from sim.inputs.reaches import reach_clip, save_clip

SMALL = ("--size", "64x48", "--camera", "movable")


def refusal(capsys, *arguments):
    assert main(["truth", *map(str, arguments)]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    return line


def test_the_manifest_describes_the_folder(record, tmp_path):
    views = record("WAVE", tmp_path, *SMALL, "--camera", "Back-Top-Left", "--fps", 2, "--side", "left")
    manifest = json.loads((tmp_path / "truth.json").read_text())
    assert (manifest["version"], manifest["fps"], manifest["cameras"]) == (1, 2, ["movable", "back-top-left"])
    assert [view["time"] for view in views[::2]] == [frame / 2 for frame in range(manifest["frames"])]
    assert {view["side"] for view in views} == {"left"}
    assert views[0]["image"].shape == (manifest["height"], manifest["width"], 3) == (48, 64, 3)
    assert (views[0]["depth"].dtype, views[0]["mask"].dtype) == (np.uint16, np.uint8)
    assert (manifest["labels"][7], manifest["keypoints"][8]) == ("index_distal", "index_tip")


def test_styles_change_only_the_image_and_thickness_the_mask(record, tmp_path):
    options = [("--style", "shaded"), ("--style", "coloured"), ("--style", "wireframe"), ("--thickness", 1.3)]
    shaded, coloured, wire, thick = (record("flat", tmp_path / str(pair[1]), *SMALL, *pair)[0] for pair in options)
    hand = shaded["mask"] > 0
    for other in (coloured, wire):
        assert np.array_equal(other["mask"], shaded["mask"])
        assert np.array_equal(other["depth"], shaded["depth"])
        assert abs(other["image"][hand].astype(int) - shaded["image"][hand]).mean() > 20
    assert np.count_nonzero(thick["mask"]) > 1.15 * hand.sum()


def test_a_quick_image_covers_exactly_the_mask(record, tmp_path):
    (view,) = record("flat", tmp_path, *SMALL, "--quick", "--background", "black")
    assert np.array_equal(view["image"].any(axis=2), view["mask"] > 0)


def test_a_photograph_is_turned_upright_and_cropped_to_fill(record, tmp_path):
    pixels = np.zeros((96, 64, 3), np.uint8)  # of which the middle 48 rows fit
    pixels[20:48, :32], pixels[48:76, 32:] = (255, 0, 0), (0, 0, 255)
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(np.rot90(pixels)).save(tmp_path / "room.png", exif=exif)
    (view,) = record("flat", tmp_path / "out", *SMALL, "--background", tmp_path / "room.png")
    assert view["image"][[0, 0, -1, -1], [0, -1, 0, -1]].tolist() == [[255, 0, 0], [0, 0, 0], [0, 0, 0], [0, 0, 255]]


def test_keypoints_beyond_the_picture_are_marked(record, tmp_path):
    (view,) = record("flat", tmp_path, *SMALL, "--distance", 0.15, "--azimuth", 180, "--background", "#204060")
    inside = ((view["keypoints_2d"] >= -0.5) & (view["keypoints_2d"] < (63.5, 47.5))).all(axis=1)
    assert 0 < inside.sum() < 21
    assert np.array_equal(view["visibility"] > 0, inside)
    assert np.allclose(view["extrinsics"][2, :3], (0, -1, 0))
    assert view["image"][0, 0].tolist() == [0x20, 0x40, 0x60]


def test_a_clip_is_followed_and_its_frames_without_a_hand_are_left_out(record, tmp_path, capsys):
    whole = reach_clip("block/pinch")
    keypoints = whole.keypoints[::30][:4].copy()
    keypoints[1] = np.nan
    save_clip(dataclasses.replace(whole, keypoints=keypoints, fps=2.0), tmp_path / "pinch.npz")
    views = record(tmp_path / "pinch.npz", tmp_path / "out", *SMALL, "--follow")
    assert [view["frame"] for view in views] == [0, 2, 3]
    for view in views:
        assert np.allclose(view["keypoints_3d"], keypoints[view["frame"]], atol=0.002)
        assert np.allclose(view["keypoints_2d"][9], (31.5, 23.5), atol=1e-3)
    assert "leave out --side" in refusal(capsys, tmp_path / "pinch.npz", "--out", tmp_path / "no", "--side", "left")


def test_nothing_is_replaced(tmp_path, capsys):
    (tmp_path / "mask").write_text("mine")
    assert "already exists" in refusal(capsys, "flat", "--out", tmp_path, *SMALL)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("mask", "mine")]


def test_an_interrupt_leaves_nothing(tmp_path, monkeypatch):
    add = truth.TruthWriter.add

    def add_until_interrupted(writer, *frame):
        add(writer, *frame)
        if writer.frames == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr(truth.TruthWriter, "add", add_until_interrupted)
    assert main(["truth", "wave", "--out", str(tmp_path), *SMALL]) == 130
    assert not list(tmp_path.iterdir())


def test_a_full_disk_is_reported_and_leaves_nothing(tmp_path, monkeypatch, capsys):
    def fail(*_, **__):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Image.Image, "save", fail)
    assert "No space" in refusal(capsys, "flat", "--out", tmp_path, *SMALL)
    assert not list(tmp_path.iterdir())


def test_memory_does_not_grow_with_the_frames(tmp_path, monkeypatch):
    add, held = truth.TruthWriter.add, []

    def add_and_weigh(writer, *frame):
        add(writer, *frame)
        writer.files.wait()
        if writer.frames == 2:
            tracemalloc.start()
        held.append(tracemalloc.get_traced_memory()[0])

    monkeypatch.setattr(truth.TruthWriter, "add", add_and_weigh)
    (tmp_path / "still.toml").write_text("[[key]]\ntime = 1.5")
    main(["truth", str(tmp_path / "still.toml"), "--out", str(tmp_path), *SMALL])
    tracemalloc.stop()
    assert len(held) == 31
    assert held[-1] - held[10] < 20 * 2000  # one frame's pictures are 24 kB, and its line 4 kB


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["waev"], 'did you mean "wave"'),
        (["absent.toml"], "absent.toml: No such file"),
        (["session.mcap"], "does not read recordings"),
        (["flat", "--camera", "front"], "choose from front-top-left"),
        (["flat", "--style", "colored"], 'did you mean "coloured"'),
        (["flat", "--thickness", "nan"], "give 0.75 to 1.3"),
        (["flat", "--fps", "0"], "give 1 to 240"),
        (["flat", "--azimuth", "0", "--camera", "back-top-left"], "add --camera movable"),
        (["flat", "--background", "whiet"], "not a colour or a file"),
        (["flat", "--background", __file__], "not a picture"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(arguments, words, tmp_path, capsys):
    assert words in refusal(capsys, *arguments, "--out", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_depth_that_would_not_fit_is_refused(tmp_path, capsys):
    (tmp_path / "far.toml").write_text("fps = 1\n[[key]]\ntime = 0\n[[key]]\ntime = 1\nposition = [5, 0, 0]")
    assert "--follow" in refusal(capsys, tmp_path / "far.toml", "--out", tmp_path / "out", *SMALL)
    assert not list((tmp_path / "out").iterdir())
