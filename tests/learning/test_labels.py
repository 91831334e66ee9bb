"""An export calls a success only what the environment would."""

import numpy as np
import pyarrow.parquet as pq
import pytest

from sim.environment import TaskEnv
from sim.frame import TICK_HZ, StartRecording
from sim.record.writer import RecordingWriter
from sim.session.session import Session
from sim.tasks.episodes import TaskEpisodes
from sim.tasks.task import Step, Task
from sim.tasks.task_file import load_task
from sim.world.scene import Scene
from tests.learning.playing import play
from tests.puppet import FLAT, Puppet, box, path, pinching, placed
from tests.record.sessions import glovesim
from tests.robot.driving import AT, block_scene, lifting

LIFT = Task(instructions="Lift it", steps=(Step(lifted=0.05, held=True),))
PASS = Task(instructions="Pass it", steps=(*LIFT.steps, Step(lifted=0.05, held="other", for_s=0.1)))


def exported(folder, task, seconds, hands, *options, others=()):
    """Returns each episode's success, in the order of the recording."""
    scene = Scene(objects=(*block_scene(folder, mass=0.1).objects, *others))
    judged = [TaskEpisodes(load_task(task, scene))] if task else []
    writer = RecordingWriter(StartRecording(str(folder / "a.mcap")), scene, "caging")
    with Session(scene, hands, [*judged, writer]) as session:
        for _ in range(round(seconds * TICK_HZ)):
            session.tick()
    assert all(own.verdicts[0].outcome == "success" for own in judged)
    assert glovesim("export", folder / "a.mcap", "--to", "lerobot", "--camera", "none", "--out", folder, *options) == 0
    return pq.read_table(folder / "meta/episodes")["success"].to_pylist()


def test_an_idle_hand_and_the_parts_before_and_after_a_success_have_none(tmp_path):
    def right(time):
        return None if 0.1 < time < 0.3 or 1.1 < time < 1.3 else lifting(time)

    left = Puppet(lambda _: placed(FLAT, (-0.4, -0.2, 0.2), side="left"), "left")
    successes = exported(tmp_path, LIFT, 1.5, [Puppet(right), left])
    rows = pq.read_table(tmp_path / "data").to_pandas()
    assert successes.count(True) == 1 and successes.count(None) == 3
    (rewarded,) = rows[rows["next.reward"] > 0].to_dict("records")
    assert rewarded["episode_index"] == successes.index(True) and rewarded["observation.environment_state"][2] > 0.05


def test_a_hand_that_rests_on_another_object_has_no_success(tmp_path):
    left = Puppet(
        lambda time: placed(FLAT, (-0.35, 0, 0.066 + max(0.1 - 0.4 * time, 0)), side="left", about=12), "left"
    )
    other = box(tmp_path, (0.06, 0.06, 0.06), position=(-0.35, 0.0))
    assert exported(tmp_path, LIFT, 1.3, [Puppet(lifting), left], others=[other]) == [None, True]
    rows = pq.read_table(tmp_path / "data", filters=[("episode_index", "=", 0)])
    assert np.any(rows["observation.contact_forces"].to_pylist())


def test_a_success_is_kept_if_the_hand_is_lost_before_the_verdict(tmp_path):
    let_go = Task(
        steps=(*LIFT.steps, Step(held=False, for_s=0.5)), may_drop=True, may_set_down=True, instructions="Drop it"
    )
    assert exported(tmp_path, let_go, 2.3, [Puppet(lambda time: lifting(time) if time < 1.8 else None)]) == [True]
    *before, last = pq.read_table(tmp_path / "data")["next.reward"].to_pylist()
    assert last == 1 and not any(before)


def test_a_robot_with_one_hand_fails_a_handover(tmp_path):
    away, width = path((1.6, (0, 0, 0)), (1.8, (0, 0, 0.15))), path((1.1, 0.12), (1.35, 0.045))
    giving = Puppet(lambda time: lifting(time) + np.r_[away(time), 0, 0, 0, 0])
    taking = Puppet(lambda time: pinching(width(time), AT(time), turn=(0, 0, 90), side="left"), "left")
    taking.joints_at = lambda time, at=taking.joints_at: at(time) if time > 1.05 else None
    assert exported(tmp_path, PASS, 2.2, [giving, taking], "--robot", "box_hand") == [False]


@pytest.mark.parametrize("task", [LIFT, None], ids=["judged", "not judged"])
def test_a_robot_is_rewarded_when_the_environment_rewards_it(tmp_path, task):
    assert exported(tmp_path, task, 1.35, [Puppet(lifting)], "--robot", "box_hand") == [True]
    played = play(TaskEnv(task, dataset=tmp_path, robot="box_hand"), tmp_path)
    step = played.exported["next.reward"].argmax()
    assert played.rewards.sum() == 1 and abs(played.rewards.argmax() - step) <= 2 and step < len(played.rewards) - 5
