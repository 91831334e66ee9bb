"""The environment by itself."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from sim.environment import TaskEnv
from sim.errors import InputError
from sim.tasks.task import Step, Task
from sim.world.scene import SceneObject

ID = "sim.environment:glovesim/Task-v0"
TASK = """
instructions = "Push the block away"
time_limit_s = 2
object = [
    { name = "near", mesh = "block", collision = "hull", position = [0.18, -0.25] },
    { name = "far", mesh = "block", collision = "hull", position = [-0.3, 0.1] },
]
start = [{ object = "near", shift = 0.01, turn = 20 }]
step = [{ object = "near", near = [0.18, -0.1], within = 0.08 }]
"""


@pytest.fixture
def task(tmp_path):
    (path := tmp_path / "push.toml").write_text(TASK)
    return path


def push(env, seed):
    """Lower the hand and move it across the table. Returns each step's results."""
    start, steps = env.reset(seed=seed)[0]["observation.state"], []
    while not (steps and (steps[-1][2] or steps[-1][3])):
        action = start.copy()
        action[1:3] += 0.01 * max(len(steps) - 8, 0), -0.175 * min(len(steps) / 8, 1)
        steps.append(env.step(action))
    return steps


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "options", [{"hands": "both"}, {"robot": "box_hand"}, {"cameras": ["wrist"], "size": (32, 24)}]
)
def test_gymnasiums_checker_has_no_warning(task, options):
    with gymnasium.make(ID, task=task, normalised_actions=True, **options) as env:
        check_env(env.unwrapped, skip_render_check="cameras" not in options)


def test_in_metres_and_radians_the_checker_only_advises_normalising(task):
    with gymnasium.make(ID, task=task) as env, pytest.warns(UserWarning) as warned:
        check_env(env.unwrapped, skip_render_check=True)
    assert ["symmetric and normalized" in str(own.message) for own in warned] == [True]


def test_a_seed_repeats_an_episode_whatever_came_before(task):
    with TaskEnv(task) as env:
        first, other, again = (push(env, seed) for seed in (1, 2, 1))
    assert [step[1:4] for step in first[-2:]] == [(0, False, False), (1, True, False)] and first[-1][4]["is_success"]
    assert max(np.abs(step[0]["observation.contact_forces"]).max() for step in first) > 0.1
    assert gymnasium.utils.env_checker.data_equivalence(first, again, exact=True)
    assert not np.allclose(first[0][0]["observation.objects"], other[0][0]["observation.objects"])


def test_the_time_limit_truncates_and_says_what_was_lacking():
    objects = tuple(
        SceneObject("block", name=name, position=(x, 0), collision="hull") for name, x in (("a", 0), ("b", 0.2))
    )
    task = Task(instructions="Lift {object}", steps=(Step(lifted=0.1),), time_limit_s=0.2, objects=objects)
    with TaskEnv(task, hands="left") as env:
        state = env.reset(seed=0)[0]["observation.state"]
        steps = [env.step(state) for _ in range(6)]
        thing = env.feature_names["observation.objects"].index(env.task_description.split()[-1] + ".x")
    assert [step[2:4] for step in steps[-2:]] == [(False, False), (False, True)]
    assert steps[-1][4]["failure"] == "not lifted"
    seen = steps[-1][0]
    assert np.array_equal(seen["observation.environment_state"], seen["observation.objects"][thing : thing + 7])
    assert np.allclose(seen["observation.state"], state, atol=1e-6) and seen["observation.right_hand"] == 0


def test_spawned_copies_do_what_one_does(task):
    copies = gymnasium.make_vec(ID, 2, "async", {"context": "spawn"}, task=task)
    try:
        together = copies.step(copies.reset(seed=[1, 2])[0]["observation.state"])[0]
    finally:
        copies.close()
    with TaskEnv(task) as env:
        alone = env.step(env.reset(seed=2)[0]["observation.state"])[0]
    assert all(np.array_equal(together[key][1], alone[key]) for key in alone)


def test_wild_actions_are_bounded_and_wrong_ones_refused(task):
    with TaskEnv(task) as env:
        env.reset(seed=0)
        for value in (0.0, 1e30, -1e30):
            state = env.step(np.full(52, value))[0]["observation.state"]
            assert np.abs(state).max() < 2.5 and np.linalg.norm(state[3:7]) == pytest.approx(1)
        for action in (np.zeros(51), np.full(52, np.nan)):
            with pytest.raises(InputError, match="finite numbers"):
                env.step(action)
        with pytest.raises(InputError, match="give a `dataset`"):
            env.reset(options={"episode": 0})


@pytest.mark.parametrize(
    "options, words",
    [
        ({"hands": "three"}, "left, right, both"),
        ({"cameras": ["had"]}, 'did you mean "head"'),
        ({"dataset": "."}, "export --to lerobot"),
        ({"grasp": "cagin"}, 'did you mean "caging"'),
        ({"size": (0, 10)}, "size"),
    ],
)
def test_a_wrong_option_is_named(task, options, words):
    with pytest.raises(InputError, match=words):
        TaskEnv(task, **options)
