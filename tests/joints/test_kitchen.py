import json
import struct

import numpy as np
import pyarrow.parquet as pq
import pytest
from msgspec.structs import replace

from sim import Recording, Session, load_scene
from sim.cli import main
from sim.frame import StartRecording
from sim.record.writer import RecordingWriter
from tests.joints.working_hands import Hand, kitchen_hands, play, values


@pytest.fixture(scope="module")
def kitchen():
    return load_scene("kitchen")


@pytest.fixture(scope="module")
def hands():
    return kitchen_hands()


def clicks(frames):
    return [event for frame in frames for event in frame.events if getattr(event, "cause", "") == "click"]


@pytest.mark.parametrize(("joint", "least", "most"), [("drawer", 0.14, 0.155), ("door", 1.1, 1.3), ("knob", 1.4, 1.8)])
def test_a_hand_works_a_joint_and_leaves_it_there(kitchen, hands, joint, least, most):
    frames = play(kitchen, *hands[joint])
    assert least < frames[-1].joints[joint] < most
    assert not frames[-1].holds
    assert [name for name, value in frames[-1].joints.items() if value > 1e-6] == [joint]
    if joint == "knob":  # which ticks every 30 degrees
        assert len(clicks(frames)) == np.degrees(frames[-1].joints["knob"]) // 30


def test_a_button_ticks_at_its_stop_and_springs_back(kitchen, hands):
    frames = play(kitchen, *hands["button"])
    assert values(frames, "button").max() == pytest.approx(0.01)
    assert frames[-1].joints["button"] == pytest.approx(0, abs=1e-6)
    assert clicks(frames)[0].regions == ("index",)


def test_a_cap_comes_off_a_bottle_in_the_other_hand_and_goes_back_on(kitchen):
    left, right = kitchen_hands()["cap"]
    off, axis = 2 * len(right.frames), (-0.42, -0.24, 0)
    left.wait(3)
    right.move((0, 0, -0.1)).move(turn=(0, 0, -120), about=axis).open().move((0, 0, 0.1))
    frames = play(kitchen, left, right)
    heights = [frame.poses[7, 2] - frame.poses[6, 2] for frame in frames]
    assert frames[off].joints["cap"] == pytest.approx(np.pi)
    assert heights[off] > 0.22
    assert {hold.body for hold in frames[off].holds} == {6, 7}
    assert frames[-1].joints["cap"] < 2
    assert heights[-1] == pytest.approx(0.139 + 0.012 * frames[-1].joints["cap"] / (2 * np.pi), abs=1e-4)


def test_a_cap_that_is_on_lifts_its_bottle(kitchen):
    frames = play(kitchen, Hand("end", (-0.42, -0.24, 0.155), 0.046).move((0, 0, 0.1)).wait(0.3))
    assert frames[-1].poses[6, 2] == pytest.approx(0.1, abs=0.015)


def test_a_drawer_carries_what_is_in_it(kitchen, hands):

    scene = replace(kitchen, objects=(*kitchen.objects[:-1], replace(kitchen.objects[-1], position=(0.1, 0.1, 0.11))))
    last = play(scene, *hands["drawer"])[-1]
    assert last.joints["drawer"] > 0.14
    assert last.poses[-1, :3] == pytest.approx([0.1, 0.1 - last.joints["drawer"], 0.106], abs=0.004)


@pytest.fixture(scope="module")
def recorded(kitchen, hands, tmp_path_factory):
    """It starts while the cap is being turned."""
    start = StartRecording(str(tmp_path_factory.mktemp("kitchen") / "cap.mcap"))
    with Session(kitchen, [hand.source(kitchen) for hand in hands["cap"]]) as session:
        while session.tick().joints["cap"] < 0.5:
            pass
        session.join(RecordingWriter(start, kitchen, "caging"))
        frames = [session.tick([start]), *(session.tick() for _ in range(359))]
    return start.path, values(frames, "cap")


def test_a_recording_from_mid_session_replays_exactly(recorded, capsys):
    path, cap = recorded
    assert cap[-1] == pytest.approx(np.pi)
    assert np.array_equal(Recording(path).joints()["cap"], cap)
    assert np.array_equal(values(Recording(path).frames(), "cap"), cap)
    assert main(["replay", "--json", path]) == 0
    line = json.loads(capsys.readouterr().out)
    assert line["differs_from"] is None
    assert list(line["joint_position"]) == ["drawer", "door", "button", "knob", "cap"]
    assert line["joint_position"]["cap"] == pytest.approx(cap, abs=1e-6)


def test_exports_have_the_joints(recorded, tmp_path):
    path, cap = recorded
    for kind in ("parquet", "lerobot", "glb"):
        no_video = ("--camera", "none") if kind == "lerobot" else ()
        assert main(["export", path, "--to", kind, "--out", str(tmp_path / kind), *no_video]) == 0
    table = pq.read_table(tmp_path / "parquet/joints.parquet", filters=[("joint", "=", "cap")])
    assert table["value"].to_pylist() == pytest.approx(cap, abs=1e-6)
    rows = pq.read_table(tmp_path / "lerobot/data/chunk-000/file-000.parquet")["observation.object_joints"]
    assert [row[4] for row in rows.to_pylist()[:80]] == pytest.approx(cap[:320:4], abs=1e-6)
    content = next((tmp_path / "glb").glob("*.glb")).read_bytes()
    tree = json.loads(content[20 : 20 + struct.unpack_from("<I", content, 12)[0]])
    assert tree["scenes"][0]["extras"]["joint_position"]["cap"] == pytest.approx(cap[::4], abs=1e-6)
