import numpy as np
import pytest
import trimesh
from msgspec.structs import replace
from scipy.spatial.transform import Rotation

from sim.frame import AddObject, Reset, Reshape
from sim.session.session import Session
from sim.world.scene import Scene, SceneObject
from sim.world.scene_file import locate
from tests.puppet import FLAT, box, path, placed, play, solid, tilt, track

CUBE = (0.05, 0.05, 0.05)


def pushing(*keys):
    """A flat hand on its edge, its palm facing +Y."""
    place = path(*keys)
    return lambda time: placed(FLAT, place(time), (90, 0, 0))


@pytest.mark.parametrize("height", [0.017, 0.025, 0.034])
def test_an_object_given_near_the_table_rests_on_it(tmp_path, height):
    assert track(play([box(tmp_path, CUBE, position=(0, 0, height))], 0.1))[:, 2] == pytest.approx(0.025)


def test_a_pose_that_is_given_as_asleep_stays_until_it_is_touched(tmp_path):
    leaning = box(tmp_path, (0.04, 0.04, 0.2), rotation=(-20, 0, 0), asleep=True)
    frames = play([leaning], 2.5, pushing((0, [0, -0.2, 0.1]), (1, [0, -0.2, 0.1]), (1.4, [0, -0.02, 0.1])))
    assert tilt(frames[120]) == pytest.approx(20)
    assert tilt(frames[-1]) == pytest.approx(90, abs=1)


def test_things_fall_at_the_rate_of_gravity_and_come_to_sleep(tmp_path):
    frames = play([box(tmp_path, CUBE, position=(0, 0, 0.5))], 2)
    assert 0.5 - frames[29].poses[0, 2] == pytest.approx(9.81 * 0.25**2 / 2, rel=0.05)
    assert frames[-1].poses[0, 2] == pytest.approx(0.025, abs=0.001)
    assert frames[-1].poses is frames[-2].poses


def test_an_object_beside_the_table_falls_to_the_floor(tmp_path):
    assert track(play([box(tmp_path, CUBE, position=(2, 0))], 1.5))[-1, 2] == pytest.approx(-0.725, abs=0.002)


def test_a_stack_stands_and_falls_when_its_base_is_pushed_away(tmp_path):
    stack = [box(tmp_path, CUBE, position=(0, 0, 0.025 + 0.052 * level)) for level in range(3)]
    frames = play(stack, 4, pushing((0, [0, -0.2, -0.03]), (2, [0, -0.2, -0.03]), (2.4, [0, 0.2, -0.03])))
    assert frames[239].poses[:, 2] == pytest.approx([0.025, 0.075, 0.125], abs=0.002)
    assert frames[239].poses[:, :2] == pytest.approx(0, abs=0.003)
    assert frames[-1].poses[2, 2] < 0.08


@pytest.mark.parametrize("mass", [0.1, 0.3])
def test_a_heavy_thing_stands_on_a_light_one(tmp_path, mass):
    light, heavy = (
        box(tmp_path, [0.04] * 3, mass=0.01),
        box(tmp_path, [0.04] * 3, mass=mass, position=(0.004, 0, 0.065)),
    )
    assert track(play([light, heavy], 2), 1)[-1] == pytest.approx([0.004, 0, 0.06], abs=0.003)


def test_a_ball_falls_into_a_concave_cup(tmp_path):
    outline = [[0, 0], [0.05, 0], [0.05, 0.07], [0.042, 0.07], [0.042, 0.01], [0, 0.01]]
    cup = solid(tmp_path, trimesh.creation.revolve(outline, sections=8), collision="parts")
    ball = solid(tmp_path, trimesh.creation.icosphere(2, 0.015), position=(0, 0, 0.15))
    assert track(play([cup, ball], 1), 1)[-1, 2] == pytest.approx(0.025, abs=0.008)


@pytest.mark.parametrize("mass", [0.005, 0.2, 5])
@pytest.mark.parametrize("seconds", [0.5, 2])
def test_an_open_hand_pushes_without_firing_things_off(tmp_path, mass, seconds):
    item = box(tmp_path, (0.1, 0.1, 0.06), mass=mass)
    moved = track(play([item], seconds + 0.6, pushing((0, [0, -0.15, 0.02]), (seconds, [0, 0.05, 0.02]))))
    assert 0.09 < moved[-1, 1] < 0.16
    assert np.linalg.norm(np.diff(moved, axis=0), axis=1).max() * 120 < 1.5 * 0.2 / seconds + 0.25
    assert moved[:, 2].max() < 0.04


def test_a_hand_that_appears_inside_an_object_eases_it_out(tmp_path):
    moved = track(play([box(tmp_path, CUBE)], 1, lambda _: placed(FLAT, [0, -0.01, 0.025], (90, 0, 0))))
    assert np.linalg.norm(np.diff(moved, axis=0), axis=1).max() * 120 < 0.3


def test_a_pushed_object_wakes_only_what_it_meets(tmp_path):
    row = [box(tmp_path, CUBE, position=place) for place in ((0, 0), (0, 0.1), (0.4, 0.1))]
    frames = play(row, 2, pushing((0, [0, -0.1, 0.02]), (1.5, [0, 0.08, 0.02])))
    assert frames[-1].poses[1, 1] > 0.14
    assert frames[-1].poses[2].tolist() == frames[0].poses[2].tolist()


def test_commands_add_reshape_and_reset(tmp_path):
    cube = box(tmp_path, CUBE)
    with Session(Scene(objects=(cube,)), []) as session:
        first = session.tick()
        session.tick([AddObject(replace(cube, position=(0, 0, 0.2)))])
        session.tick([Reshape(1, replace(cube, position=(0, 0, 0.2), collision="parts"))])
        settled = [session.tick() for _ in range(200)][-1]
        again = session.tick([Reset()])
    assert first.poses.shape == (1, 7)
    assert [body.shape_version for body in settled.objects] == [0, 1]
    assert settled.poses[1, 2] == pytest.approx(0.075, abs=0.002)
    assert again.poses[1, 2] == pytest.approx(0.2, abs=0.002)


def test_a_tower_of_five_stands_and_goes_to_sleep():
    frames = play([locate(SceneObject("block", position=(0, 0, 0.04 * level))) for level in range(5)], 2)
    assert frames[-1].poses[:, 2] == pytest.approx(0.04 * np.arange(5), abs=0.002)
    assert frames[-1].poses is frames[-2].poses


def test_a_floor_of_blocks_in_two_layers_goes_to_sleep_although_some_block_always_shakes():
    places = [(0.04 * x, 0.04 * y, 0.04 * z) for z in range(2) for x in range(7) for y in range(7)]
    frames = play([locate(SceneObject("block", position=place)) for place in places], 0.8)
    assert frames[-1].poses[:, :3] == pytest.approx(np.array(places), abs=0.003)
    assert frames[-1].poses is frames[-2].poses


def test_a_fixed_object_that_is_set_into_the_table_stays_there_under_a_pile(tmp_path):
    post = box(tmp_path, CUBE, position=(0, 0, 0.01), fixed=True)
    frames = play([post, *(box(tmp_path, CUBE, position=(0, 0, height)) for height in (0.1, 0.17, 0.24))], 0.5)
    assert frames[-1].poses[0, 2] == pytest.approx(0.01)


def test_a_ball_lies_on_the_table_whichever_way_it_is_turned():
    turns = np.random.default_rng(0).uniform(0, 360, (8, 3)).tolist()
    ball = locate(SceneObject("ball"))
    last = play([replace(ball, position=(0.1 * n - 0.4, 0, 0.05), rotation=tuple(turns[n])) for n in range(8)], 1)[-1]
    assert max(abs(last.box(body)[0, 2]) for body in range(8)) < 0.0007


def test_a_tumbling_pile_stays_out_of_the_table(tmp_path):
    dice = np.random.default_rng(0)
    places = [(*dice.uniform(-0.05, 0.05, 2), 0.08 + 0.04 * level) for level in range(12)]
    frames = play([box(tmp_path, CUBE, position=place, rotation=tuple(dice.uniform(0, 90, 3))) for place in places], 2)
    poses = np.concatenate([frame.poses for frame in frames])
    reach_down = np.abs(Rotation.from_quat(poses[:, 3:]).as_matrix()[:, 2]) @ CUBE / 2
    assert (poses[:, 2] - reach_down).min() > -0.001
    assert np.abs(frames[-1].poses[:, :3]).max() < 0.4
