"""The layout that LeRobot's loader reads. The loader itself needs PyTorch, so `benchmarks.learning` runs that."""

import json

import numpy as np
import pandas as pd

from sim.export.lerobot import writer
from sim.frame import MarkEpisode, Reset
from sim.hand.kinematics import pose_hand, shape_of
from sim.inputs.clip import ClipSource
from tests.record.sessions import clip, glovesim, record

NO_VIDEO = ("--to", "lerobot", "--camera", "none")


def test_layout_states_and_statistics(tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "FRAMES_A_FILE", 20)
    frames = record(tmp_path / "a.mcap", task="reach", commands={120: [MarkEpisode("carry")]}, ticks=400)
    assert glovesim("export", tmp_path / "a.mcap", *NO_VIDEO, "--out", tmp_path) == 0
    info, stats = (json.loads((tmp_path / f"meta/{name}.json").read_text()) for name in ("info", "stats"))
    tasks = pd.read_parquet(tmp_path / "meta/tasks.parquet")
    assert (info["codebase_version"], info["total_frames"], tasks.index.tolist()) == ("v3.0", 98, ["reach", "carry"])
    tables = []
    for episode in pd.read_parquet(tmp_path / "meta/episodes/chunk-000/file-000.parquet").to_dict("records"):
        file = info["data_path"].format(chunk_index=episode["data/chunk_index"], file_index=episode["data/file_index"])
        tables.append(table := pd.read_parquet(tmp_path / file))
        assert table["index"].tolist() == list(range(episode["dataset_from_index"], episode["dataset_to_index"]))
        assert np.allclose(table.timestamp, table.frame_index / info["fps"], atol=1e-6)
        assert tasks.iloc[table.task_index[0]].name == episode["tasks"][0]
        assert np.array_equal(np.stack(table.action)[:-1], np.stack(table["observation.state"])[1:])
    data = pd.concat(tables)
    assert list(data.columns) == list(info["features"]) == list(stats)
    states = np.stack(data["observation.state"]).astype(float)
    assert [states.shape[1]] == info["features"]["observation.state"]["shape"] == [52]
    wanted = {"mean": states.mean(0), "std": states.std(0)}
    wanted |= {f"q{percent:02d}": np.percentile(states, percent, axis=0) for percent in (1, 50, 99)}
    for name, values in wanted.items():
        assert np.allclose(stats["observation.state"][name], values, rtol=0, atol=1.01e-4), name
    assert (np.ptp(states, axis=0) == 0).sum() == 15 and (np.ptp(states, axis=0) < 1e-4).sum() == 15
    for key in ("observation.state", "action", "observation.environment_state"):
        own = {name: np.array(values) for name, values in stats[key].items()}
        for divisor in (own["std"], own["max"] - own["min"], own["q99"] - own["q01"], own["q90"] - own["q10"]):
            assert divisor.min() > 0.99e-4
    joints = frames[392].hands["right"].joints
    posed = pose_hand(shape_of("right", joints), states[-1, 7:].reshape(5, 3, 3).copy(), states[-1, :7].copy())
    assert np.allclose(posed[:, :3], joints[:, :3], atol=2e-4)


def test_a_gap_ends_an_episode_and_two_hands_can_share_a_state(tmp_path):
    left = ClipSource(clip(side="left"))

    class Both(ClipSource):
        def poll(self, time):
            return [*super().poll(time), *(() if 0.25 < time < 2 else left.poll(time))]

    record(tmp_path / "a.mcap", source=Both(clip()), ticks=300)
    for options, lengths, width in (([], [7, 14, 74], 52), (["--both-hands"], [7, 14], 104)):
        out = tmp_path / str(width)
        assert glovesim("export", tmp_path / "a.mcap", *NO_VIDEO, "--out", out, *options) == 0
        data = pd.read_parquet(out / "data/chunk-000/file-000.parquet")
        assert sorted(data.episode_index.value_counts()) == lengths and len(data.action[0]) == width


def test_no_object_jumps_inside_an_episode(tmp_path):
    frames = record(tmp_path / "a.mcap", commands={381: [Reset()]}, ticks=400)
    jump = np.abs(frames[381].poses[0, :3] - frames[380].poses[0, :3]).max()
    assert glovesim("export", tmp_path / "a.mcap", *NO_VIDEO, "--out", tmp_path) == 0
    data = pd.read_parquet(tmp_path / "data/chunk-000/file-000.parquet")
    episodes = [np.stack(own["observation.environment_state"])[:, :3] for _, own in data.groupby("episode_index")]
    assert [len(places) for places in episodes] == [95, 3]
    assert max(np.abs(np.diff(places, axis=0)).max() for places in episodes) < jump / 2
