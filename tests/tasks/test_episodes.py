"""Tasks that are really done, with the mouse hand and physics."""

import time
from types import SimpleNamespace

import pyarrow.parquet as pq
import pytest
from msgspec.structs import replace

from sim.cli import main
from sim.environment import TaskEnv
from sim.errors import InputError
from sim.frame import TICK_HZ, AddObject, Choose, MarkEpisode, Reset, StartRecording, UseScene
from sim.inputs.mouse import MouseHand
from sim.record.reader import Recording
from sim.record.writer import RecordingWriter
from sim.session.replay_recording import replay_recording
from sim.session.session import Session
from sim.study import dialogue
from sim.study.journal import Journal
from sim.study.live import run_participant
from sim.tasks.episodes import TaskEpisodes
from sim.tasks.task_file import load_task, task_names
from sim.world.scene import Scene
from tests.learning.playing import play
from tests.tasks.person import Person

TASK = """
instructions = "Put the small block on the large one"
time_limit_s = 6
object = [
    { name = "large", mesh = "block", collision = "hull", scale = 1.5, position = [0, -0.15] },
    { name = "small", mesh = "block", collision = "hull", mass = 0.04, position = [0.15, -0.2] },
]
start = [{ object = "small", shift = 0.03, turn = 20 }]
step = [
    { object = "small", held = true, lifted = 0.03 },
    { object = "small", on = "large", released = true, for_s = 0.3, instructions = "Set it down" },
]
"""
PROTOCOL = """
title = "Two scenes"
objects = ["bowl"]
tasks = ["pile.toml", "grasp"]
practice = 0
time_limit_s = 2
break_s = 0
condition = [{ name = "one", input = "mouse" }, { name = "two", input = "mouse", haptics = false }]
participant = [{ name = "P01" }]
"""


@pytest.fixture
def task_file(tmp_path):
    (path := tmp_path / "pile.toml").write_text(TASK)
    return path


def test_each_episode_has_its_task_and_verdict_in_the_recording_and_the_exports(task_file, tmp_path):
    given, person, path = load_task(task_file), Person(), tmp_path / "session.mcap"
    judged, writer = TaskEpisodes(given, seed=1), RecordingWriter(StartRecording(str(path)), given.scene, "caging")
    with Session(given.scene, [person, MouseHand()], [judged, writer]) as session:
        person.doing, prompts = person.put("small", "large"), {}
        while len(judged.verdicts) < 2:
            prompts |= dict.fromkeys(own.prompt for own in session.tick().statuses.values() if own.prompt)
        for command in (MarkEpisode(), Reset()):
            for tick in range(TICK_HZ // 2):
                session.tick([command] * (tick == 10))
    assert list(prompts)[:2] == ["Put the small block on the large one", "Set it down"]
    recording = Recording(path)
    verdicts = [(True, ""), (False, "small: not lifted"), (False, "not finished"), (False, "not finished")]
    assert [(each.success, each.reason) for each in recording.episodes] == verdicts
    assert {each.task for each in recording.episodes} == {given.task.instructions}
    assert len({tuple(recording.frame_at(each.start / TICK_HZ + 0.1).poses[1]) for each in recording.episodes}) == 4
    assert replay_recording(recording).differs_from is None
    for form, *options in (["dataset"], ["lerobot", "--camera", "none"]):
        assert main(["export", str(path), "--to", form, "--out", str(tmp_path / form), *options]) == 0
    table = pq.read_table(tmp_path / "dataset/episodes.parquet").to_pydict()
    assert list(zip(table["success"], table["failure"], strict=True)) == verdicts
    assert "| 4 | 1 | 3 |" in (tmp_path / "dataset/README.md").read_text("utf-8")
    table = pq.read_table(tmp_path / "lerobot/meta/episodes/chunk-000/file-000.parquet").to_pydict()
    assert table["success"] == table["verified"] == [True, False, False, False]
    rows = pq.read_table(tmp_path / "lerobot/data").to_pydict()
    played = play(TaskEnv(task_file, dataset=tmp_path / "lerobot"), tmp_path / "lerobot")
    assert played.rewards.sum() == sum(rows["next.reward"]) == 1
    assert abs(played.rewards.argmax() - rows["next.success"].index(True)) <= 1


def test_an_added_object_stays_and_a_removed_one_comes_back(task_file):
    judged = TaskEpisodes(given := load_task(task_file))
    large, small = given.scene.objects
    changes = AddObject(replace(small, name="third", position=(-0.2, 0))), Reset(), UseScene(Scene(objects=(large,)))
    with Session(given.scene, [], [judged]) as session:
        last = [[session.tick([command] * (tick == 3)) for tick in range(12)][-1] for command in changes]
    assert [len(frame.objects) for frame in last] == [3, 3, 2]


@pytest.mark.parametrize("name", task_names())
def test_no_built_in_task_is_decided_by_doing_nothing(name):
    judged = TaskEpisodes(given := load_task(name))
    with Session(given.scene, [], [judged]) as session:
        for _ in range(3 * TICK_HZ // 2):
            frame = session.tick()
    assert not judged.verdicts and frame.statuses["task"].prompt and "{" not in frame.statuses["task"].prompt


@pytest.mark.parametrize(
    ("name", "moves"),
    [
        ("ball-in-bowl", [("ball", "bowl")]),
        ("peg-in-hole", [("peg", "socket")]),
        ("stack", [("blue block", "red block"), ("green block", "blue block")]),
    ],
)
def test_a_built_in_task_can_be_done(name, moves):
    judged, person = TaskEpisodes(given := load_task(name)), Person()
    person.doing = (tick for move in moves for tick in person.put(*move))
    with Session(given.scene, [person, MouseHand()], [judged]) as session:
        while not judged.verdicts and session.ticks < 15 * TICK_HZ:
            session.tick()
    assert [(each.outcome, each.drops) for each in judged.verdicts] == [("success", 0)]


class Volunteer(Person):
    def __init__(self):
        super().__init__()
        self._commands, self._offered = [], ()

    def commands(self):
        commands, self._commands = self._commands, []
        return commands

    def take(self, frame):
        super().take(frame)
        choices = frame.statuses[dialogue.NAME].choices if dialogue.NAME in frame.statuses else ()
        if choices and not self._offered:
            self._commands.append(Choose(dialogue.NAME, choices[-1]))
            self.doing = self.put("small", "large") if "Start" in choices and len(frame.objects) == 2 else iter(())
        self._offered = choices


def test_a_live_study_changes_scene_between_tasks(task_file, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "sim.session.live.clock.time", SimpleNamespace(sleep=lambda _: None, perf_counter=time.perf_counter)
    )
    (path := tmp_path / "protocol.toml").write_text(PROTOCOL)
    run_participant(path, journal := Journal(tmp_path / "out"), None, sinks=[Volunteer()])
    results = journal.scored()
    assert [(each.trial.object, each.trial.task, each.reason or each.outcome) for each in results] == [
        *[("bowl", "grasp", "never lifted")] * 2,
        *[("whole scene", "pile", "success")] * 2,
    ]
    recordings = [Recording(journal.folder / each.recording) for each in results]
    assert [[episode.success for episode in each.episodes] for each in recordings] == [[False], [False], [True], [True]]
    assert [len(each.scene.objects) for each in recordings] == [1, 1, 2, 2]
    assert recordings[2].scene.objects[1].position == recordings[3].scene.objects[1].position != (0.15, -0.2)
    assert [replay_recording(each).differs_from for each in recordings[1:3]] == [None, None]
    task_file.write_text(TASK.replace("0.3", "0.4"))
    path.write_text(PROTOCOL.replace('"P01" }', '"P01" }, { name = "P02" }'))
    with pytest.raises(InputError, match="other criteria"):
        run_participant(path, Journal(tmp_path / "out"), None)
