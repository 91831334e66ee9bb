"""The export and the environment agree."""

import json
from pathlib import Path

import av
import numpy as np
import pyarrow.parquet as pq
import pytest
from msgspec.structs import replace

from sim.environment import TaskEnv
from sim.errors import InputError
from sim.export.lerobot.runs import PIECE_FRAMES
from sim.export.lerobot.statistics import picture_statistics, statistics
from sim.frame import DiscardEpisode, MarkEpisode, StartRecording
from sim.inputs.clip import ClipSource
from sim.record.writer import RecordingWriter
from sim.world.scene import Part, SceneObject
from sim.world.scene_file import locate
from tests.learning.playing import play
from tests.puppet import Puppet
from tests.record.sessions import clip, glovesim, record
from tests.robot.driving import HELD_S, block_scene, follow, lifting


def export(source, out, *options):
    assert glovesim("export", source, "--to", "lerobot", "--out", out, *options) == 0
    return json.loads((out / "meta/info.json").read_text()), pq.read_table(out / "meta/episodes").to_pydict()


def assert_same_numbers(played, tolerance):
    observations = {key for key in played.exported if key.startswith("observation.")}
    assert observations == {key for key in played.observed if ".images." not in key}
    for key in observations - {"observation.contact_forces"}:
        assert np.abs(played.exported[key] - played.observed[key]).max() < tolerance, key
    exported, observed = (own["observation.contact_forces"] for own in (played.exported, played.observed))
    assert np.abs(exported).max() > 1 and np.abs(exported - observed).mean() < 0.1 * np.abs(exported).mean()


def test_a_persons_episodes_play_again_from_wherever_they_began(tmp_path):
    parts = Part(shape="box", size=0.04, colour=(1, 0, 0)), Part(shape="box", size=0.02, position=(0, 0, 0.03))
    other = locate(SceneObject(name="tower", parts=parts, position=(-0.2, 0), collision="hull"))
    scene = replace(clip().scene, objects=(other, *clip().scene.objects))
    frames = record(tmp_path / "a.mcap", scene=scene, commands={640: [MarkEpisode()]})
    assert not frames[640].holds
    info, episodes = export(tmp_path / "a.mcap", out := tmp_path / "out", "--camera", "none")
    assert episodes["verified"] == [True, False]  # nothing moves in the second
    assert info["features"]["observation.objects"]["names"][::7] == ["tower.x", "mug.x"]
    played = play(TaskEnv(dataset=out), out)
    assert_same_numbers(played, 0.003)
    last_held = max(frame.tick for frame in frames if frame.holds)
    assert played.rewards.sum() == 1 and abs(played.rewards.argmax() - last_held / 4) < 5
    later = play(TaskEnv(dataset=out), out, 1)
    assert np.allclose(later.observed["observation.objects"], later.exported["observation.objects"], atol=3e-3)
    assert np.linalg.norm(later.observed["observation.environment_state"][0, :3] - frames[0].poses[1, :3]) > 0.1
    assert not later.rewards.any()


def test_the_videos_show_what_the_environment_does(tmp_path):
    record(tmp_path / "a.mcap", of=clip(side="left"), source=ClipSource(clip(side="left")), ticks=41)
    info, episodes = export(tmp_path / "a.mcap", out := tmp_path / "out", "--size", "96x64")
    played, stats = play(TaskEnv(dataset=out), out), json.loads((out / "meta/stats.json").read_text())
    for key in ("observation.images.head", "observation.images.wrist"):
        with av.open(out / info["video_path"].format(video_key=key, chunk_index=0, file_index=0)) as video:
            times, pictures = zip(*((own.time, own.to_ndarray(format="rgb24")) for own in video.decode()), strict=True)
        assert np.allclose(times, played.exported["timestamp"].ravel(), atol=1e-5)
        assert episodes[f"videos/{key}/to_timestamp"] == [10 / 30] and info["features"][key]["shape"] == [64, 96, 3]
        assert np.abs(np.array(pictures, int) - played.observed[key]).mean() < 5 < np.std(pictures) / 3
        assert np.allclose(np.ravel(stats[key]["mean"]), np.mean(pictures, axis=(0, 1, 2)) / 255, atol=0.08)


def test_a_video_in_pieces_is_the_same_with_any_jobs_and_shows_no_seam(tmp_path, monkeypatch):
    record(tmp_path / "a.mcap", ticks=4 * (PIECE_FRAMES + 1) + 1)
    monkeypatch.setattr("sim.export.lerobot.videos.FRAMES_A_PROCESS", 1)
    for jobs in "12":
        export(tmp_path / "a.mcap", out := tmp_path / jobs, "--size", "96x64", "--camera", "wrist", "--jobs", jobs)
    alone, shared = tmp_path.glob("?/videos/**/*.mp4")
    assert alone.read_bytes() == shared.read_bytes()
    with av.open(shared) as video:
        assert video.streams.video[0].average_rate == 30  # by which LeRobot finds a frame
        times, pictures = zip(*((own.time, own.to_ndarray(format="rgb24")) for own in video.decode()), strict=True)
    assert np.allclose(times, np.arange(PIECE_FRAMES + 1) / 30, atol=1e-5)
    observed = play(TaskEnv(dataset=out), out).observed["observation.images.wrist"]
    assert np.abs(np.array(pictures, int) - observed).mean(axis=(1, 2, 3)).max() < 5


def test_the_statistics_of_pictures_are_numpys():
    pixels = np.random.default_rng(0).binomial(255, (0.2, 0.5, 0.7), (5000, 3))
    ours = picture_statistics(np.array([np.bincount(own, minlength=256) for own in pixels.T]))
    for name, values in statistics(pixels / 255).items():
        assert np.allclose(ours[name].ravel(), values, atol=1 / 255), name


def test_a_robots_recording_is_exported_as_it_is_and_plays_again(tmp_path, capsys):
    scene = block_scene(tmp_path, mass=0.1, collision="hull")
    frames = follow(scene, HELD_S, sinks=[RecordingWriter(StartRecording(str(tmp_path / "a.mcap")), scene, "caging")])
    info, episodes = export(tmp_path / "a.mcap", out := tmp_path / "out", "--camera", "none")
    assert info["robot_type"] == "box_hand" and episodes["verified"] == [True]
    played = play(TaskEnv(dataset=out, robot="box_hand"), out)
    assert np.allclose(played.exported["observation.state"][30, 7:], frames[120].robot.angles, atol=1e-5)
    assert np.allclose(played.exported["action"][30, :3], frames[124].robot.target_base[:3], atol=1e-5)
    assert played.rewards.sum() == 1 and played.observed["observation.environment_state"][-1, 2] > 0.15
    with pytest.raises(InputError, match="give its URDF"):
        TaskEnv(dataset=out)
    record(tmp_path / "b.mcap", ticks=9)
    assert glovesim("export", tmp_path, "--to", "lerobot", "--out", tmp_path / "both") == 1
    assert "show different hands" in capsys.readouterr().err


def test_a_retargeted_robot_that_is_verified_does_the_task_again(tmp_path, capsys):
    (task := tmp_path / "lift.toml").write_text('instructions = "Lift it"\nstep = [{ lifted = 0.05, held = true }]')
    scene, commands = block_scene(tmp_path, mass=0.1, collision="hull"), {8: [DiscardEpisode()]}
    record(tmp_path / "a.mcap", source=Puppet(lifting), scene=scene, ticks=156, commands=commands)
    record(tmp_path / "left.mcap", of=clip(side="left"), ticks=9)
    out, options = tmp_path / "out", ("--to", "lerobot", "--camera", "none", "--robot", "box_hand", "--judge", task)
    assert glovesim("export", tmp_path, "--out", out, *options) == 1
    assert "left.mcap: it has no right hand" in capsys.readouterr().err
    (episode,) = pq.read_table(out / "meta/episodes").to_pylist()
    assert [episode[key] for key in ("recorded_episode", "tasks", "success", "verified")] == [
        2,
        ["Lift it"],
        True,
        True,
    ]
    played = play(TaskEnv(task, dataset=out, robot="box_hand"), out)
    assert played.rewards.sum() == 1 and abs(played.rewards.argmax() - played.exported["next.reward"].argmax()) <= 1
    assert_same_numbers(played, 0.03)


def test_the_starts_of_version_1_still_open():
    with TaskEnv(dataset=Path(__file__).parent / "version-1") as env:
        seen = env.reset(seed=0)[0]
    assert np.allclose(seen["observation.state"][:3], (0.2, -0.4, 0.2)) and seen["observation.right_hand"] == 0
    assert np.allclose(seen["observation.objects"], (0.1, 0, 0.02, 0, 0, 0, 1), atol=1e-3)


@pytest.mark.parametrize(
    "name, change, words",
    [
        ("layout.json", lambda text: text.replace('"version":1', '"version":2'), "newer"),
        ("episode-000000.json", lambda text: text[:-9], "damaged"),
        ("episode-000000.json", lambda text: text.replace('"main_object":0', '"main_object":4'), "does not fit"),
        ("episode-000000.json", lambda text: text.replace('"action":[', '"action":[0,'), "does not fit"),
    ],
)
def test_a_changed_file_is_named(tmp_path, name, change, words):
    record(tmp_path / "a.mcap", ticks=9)
    export(tmp_path / "a.mcap", tmp_path, "--camera", "none")
    (path := tmp_path / "meta/glovesim" / name).write_text(change(path.read_text()))
    with pytest.raises(InputError, match=words):
        TaskEnv(dataset=tmp_path).reset()
