"""Parquet and the dataset, read with other people's tools."""

import hashlib

import duckdb
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
import trimesh
from msgspec.structs import replace

from sim.files.names import distinct, file_stem
from sim.frame import DiscardEpisode, MarkEpisode
from sim.inputs.clip import ClipSource
from tests.record.sessions import clip, glovesim, record

AWKWARD = '=SUM(1) "x" ../../é|<b>'


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Two people, one of them twice, with a discarded episode and a finger whose sensor is lost."""

    class IndexLost(ClipSource):
        def poll(self, time):
            return [hand._replace(inferred=0b1110000) for hand in super().poll(time)]

    folder = tmp_path_factory.mktemp("study")
    scene = replace(clip().scene, objects=(replace(clip().scene.objects[0], name=AWKWARD),))
    record(folder / "1 zoe.mcap", participant="Zoë Quist", notes="sore wrist", ticks=20)
    record(folder / "2 bo.mcap", participant="Bo Hendriks", source=IndexLost(clip()), scene=scene, task=AWKWARD)
    commands = {10: [MarkEpisode()], 70: [DiscardEpisode()]}
    record(folder / "3 zoe.mcap", participant="zoe\u0308 quist ", commands=commands, ticks=100)
    return folder


def test_tables_hold_what_the_session_gave(take, tmp_path):
    assert glovesim("export", take.path, "--to", "parquet", "--out", tmp_path) == 0
    hands, objects, contacts, events = (
        pd.read_parquet(tmp_path / f"{name}.parquet") for name in ("hands", "objects", "contacts", "events")
    )
    tips = hands[hands.joint == "index_tip"]
    assert np.array_equal(tips[["x_m", "y_m", "z_m"]], [frame.hands["right"].joints[8, :3] for frame in take.frames])
    assert len(hands) == 26 * len(take.frames) and tips.time_s.tolist() == [frame.time for frame in take.frames]
    assert np.allclose(objects.loc[:, "x_m":"qw"], [frame.poses[0] for frame in take.frames], atol=1e-6)
    assert objects.held.tolist() == [bool(frame.holds) for frame in take.frames]
    assert np.allclose(contacts.depth_m, np.concatenate([f.contacts["depth"] for f in take.frames]), atol=1e-5)
    assert all(part.startswith(finger) for finger, part in zip(contacts.finger, contacts.part, strict=True))
    given = [event for frame in take.frames for event in frame.events]
    assert list(zip(events.kind, events.time_s, strict=True)) == [(event.kind, event.time) for event in given]
    assert list(map(tuple, events.regions[events.kind == "pulse"])) == [e.regions for e in given if e.kind == "pulse"]
    assert pq.read_schema(tmp_path / "contacts.parquet").field("depth_m").metadata[b"unit"] == b"m"
    joined = f"""select count(*) from '{tmp_path}/contacts.parquet' join '{tmp_path}/objects.parquet'
                 using (recording, tick, body)"""
    assert duckdb.sql(joined).fetchall() == [(len(contacts),)]


def test_people_are_pseudonyms_and_notes_stay_out(study, tmp_path):
    assert glovesim("export", study, "--to", "dataset", "--out", tmp_path) == 0
    episodes = pd.read_parquet(tmp_path / "episodes.parquet")
    assert episodes.participant.tolist() == ["person-01", "person-02", "person-01", "person-01"]
    shown = (tmp_path / "README.md").read_text("utf-8")
    shown += "".join(str(pq.read_table(path).to_pydict()) for path in tmp_path.glob("*.parquet"))
    assert not any(secret in shown.lower() for secret in ("quist", "hendriks", "zoe", "sore", "recorded"))


def test_identify_keeps_them(study, tmp_path):
    assert glovesim("export", study, "--to", "parquet", "--out", tmp_path, "--identify", "--discarded") == 0
    episodes = pd.read_parquet(tmp_path / "episodes.parquet")
    assert episodes.loc[0, ["participant", "notes", "file"]].tolist() == ["Zoë Quist", "sore wrist", "1 zoe.mcap"]
    assert episodes.discarded.tolist() == [False, False, False, True, False]


def test_someone_who_withdraws_is_gone_however_the_name_is_typed(study, tmp_path, capsys):
    assert glovesim("export", study, "--to", "parquet", "--out", tmp_path / "a", "--exclude", "ZOË  QUIST") == 0
    assert set(pd.read_parquet(tmp_path / "a/hands.parquet").participant) == {"person-02"}
    assert glovesim("export", study, "--to", "parquet", "--out", tmp_path / "b", "--exclude", "Zoe Qist") == 1
    assert 'no participant "Zoe Qist"' in capsys.readouterr().err and not (tmp_path / "b").exists()


def test_discarded_episodes_stay_out_and_inferred_contacts_are_flagged(study, tmp_path):
    assert glovesim("export", study, "--to", "parquet", "--out", tmp_path) == 0
    objects, contacts = (pd.read_parquet(tmp_path / f"{name}.parquet") for name in ("objects", "contacts"))
    assert objects[objects.recording == "recording-0003"].tick.tolist() == [*range(10), *range(70, 100)]
    assert contacts.inferred.tolist() == (contacts.finger == "index").tolist() and contacts.inferred.any()


def test_a_dataset_is_whole_and_its_text_stays_text(study, tmp_path):
    out = tmp_path / "deep/er/out"
    options = ["--licence", "CC BY 4.0", "--keep-texts"]
    assert glovesim("export", study / "2 bo.mcap", "--to", "dataset", "--out", out, *options) == 0
    files = {path.relative_to(out).as_posix() for path in tmp_path.rglob("*") if path.is_file()}
    sums = dict(line.split("  ")[::-1] for line in (out / "SHA256SUMS").read_text("utf-8").splitlines())
    assert sums == {name: hashlib.sha256((out / name).read_bytes()).hexdigest() for name in files - {"SHA256SUMS"}}
    bodies, contacts = (pd.read_parquet(out / f"{name}.parquet") for name in ("bodies", "contacts"))
    assert bodies.object[0] == pd.read_parquet(out / "episodes.parquet").task[0] == AWKWARD
    points = contacts[["x_m", "y_m", "z_m"]].to_numpy()[::100]
    assert trimesh.proximity.closest_point_naive(trimesh.load(out / bodies.mesh[0]), points)[1].max() < 1e-4
    card = (out / "README.md").read_text("utf-8")
    assert "CC BY 4.0" in card and "glovesim's own, MIT" in card and r"é\|\<b\>" in card


def test_nothing_in_the_folder_is_replaced(take, tmp_path, capsys):
    (tmp_path / "events.parquet").write_text("mine")
    assert glovesim("export", take.path, "--to", "parquet", "--out", tmp_path) == 1
    assert "events.parquet: it already exists" in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
    assert glovesim("export", take.path, "--to", "parquet", "--out", tmp_path / "events.parquet") == 1
    assert "one of its folders is a file" in capsys.readouterr().err


def test_objects_share_a_name_only_if_they_are_the_same_in_other_recordings(tmp_path):
    mug, bowl = (replace(clip(name).scene.objects[0], name="thing") for name in ("mug/handle", "bowl/rim"))
    for name, objects in {"a": (mug, replace(mug, position=(0.4, 0.2))), "b": (bowl,), "c": (mug,)}.items():
        record(tmp_path / f"{name}.mcap", scene=replace(clip().scene, objects=objects), ticks=2)
    assert glovesim("export", tmp_path, "--to", "parquet", "--out", tmp_path) == 0
    for table in ("bodies", "objects"):
        rows = pd.read_parquet(tmp_path / f"{table}.parquet").drop_duplicates(["recording", "body"])
        assert rows.object.tolist() == ["thing", "thing-2", "thing-3", "thing"]


def test_names_for_files():
    assert [file_stem(name) for name in ("../a b", "", "NUL", "é")] == ["a_b", "_", "NUL_", "é"]
    assert distinct(["Mug", "mug", "mug-2"]) == ["Mug", "mug-2", "mug-2-2"]
