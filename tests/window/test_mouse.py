import numpy as np
import pytest
import trimesh
from msgspec.structs import replace
from scipy.spatial.transform import Rotation

from sim.frame import Reset, Steering
from sim.inputs.mouse import MouseHand
from sim.session.session import Session
from sim.session.stages.sculpting import SculptingStage
from sim.world.meshes.reader import load_geometry
from sim.world.scene import Scene, SceneObject
from sim.world.scene_file import load_scene, locate

EYE = np.array([0.1, -0.9, 0.7])


def ray_to(point):
    point = np.array(point)
    return EYE, (point - EYE) / np.linalg.norm(point - EYE)


class Player:
    def __init__(self, scene, **options):
        self.mouse, self.events = MouseHand(), []
        self.session = Session(scene, [self.mouse], [self.mouse], **options)
        self.start = self.session.tick().poses

    def point_on(self, body, seed=0):
        item, place = self.session.world.objects[body].item, self.start[body]
        point = trimesh.sample.sample_surface(load_geometry(item), 1, seed=seed)[0][0]
        return Rotation.from_quat(place[3:]).apply(point) + place[:3]

    def press(self, point, down_for=0, poking=False, seconds=2.5):
        before = self.mouse.steering or Steering(ray_to(point), ray_to(point))
        self.mouse.steering = before._replace(pressed_ray=ray_to(point), presses=before.presses + 1, poking=poking)
        return self.steer(ray=ray_to(point), down_for=down_for, seconds=seconds)

    def steer(self, seconds=1.0, **changes):
        self.mouse.steering = self.mouse.steering._replace(**changes)
        for _ in range(int(seconds * 120)):
            frame = self.session.tick()
            self.events += [(event.kind, event.body) for event in frame.events if event.kind != "pulse"]
        return frame


@pytest.fixture
def play():
    players = []
    yield lambda scene, **options: players.append(Player(scene, **options)) or players[-1]
    for player in players:
        player.session.close()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("body", range(4))
def test_a_click_anywhere_on_an_object_lifts_it_alone_and_another_sets_it_down(play, paper, body, seed):
    player = play(paper)
    point = player.point_on(body, seed)
    poses = player.press(point).poses
    assert poses[body, 2] - player.start[body, 2] > 0.05
    assert np.delete(poses - player.start, body, axis=0) == pytest.approx(0, abs=0.002)
    end, start = player.press(point).poses[body], player.start[body]
    assert end[:3] == pytest.approx(start[:3], abs=0.03) and abs(end[3:] @ start[3:]) > 0.995
    assert player.events == [("grasp", body), ("release", body)]


@pytest.mark.parametrize("size", [(0.6, 0.6, 0.02), (0.015, 0.015, 0.015), (0.06, 0.06, 0.35), (0.15, 0.008, 0.008)])
def test_it_takes_what_fits_between_its_fingers_and_says_so_of_the_rest(play, tmp_path, size):
    solid = trimesh.creation.cylinder(0.5, 1.0, sections=64)
    solid.apply_scale(size).export(tmp_path / "solid.stl")
    item = SceneObject(str(tmp_path / "solid.stl"), name="solid", rotation=(0, 0, 25), collision="hull")
    player = play(Scene(objects=(item,)))
    frame = player.press(player.point_on(0))
    fits = min(size[:2]) < 0.1
    assert (frame.poses[0, 2] - player.start[0, 2] > 0.05) == fits
    assert frame.statuses["mouse"].prompt.startswith("The solid ") != fits


def test_a_drag_carries_raises_turns_and_ends_with_the_button(play, mug):
    player = play(mug)
    point = player.point_on(0)
    lifted = player.press(point, down_for=10).poses[0]
    moved = player.steer(ray=ray_to((0.3, 0.1, 0)), rise=0.1).poses[0]
    assert moved[:3] == pytest.approx((0.3, 0.1, lifted[2] + 0.1), abs=0.015)
    turn = Rotation.from_quat(player.steer(turn=1.0).poses[0, 3:]) * Rotation.from_quat(moved[3:]).inv()
    assert turn.as_rotvec() == pytest.approx((0, 0, 1), abs=0.05)
    assert player.steer(rise=-1.0).holds
    last = player.steer(down_for=0, seconds=2)
    assert not last.holds and last.poses[0, 2] == pytest.approx(player.start[0, 2], abs=0.003)


@pytest.mark.parametrize("body", range(3))  # the goose topples, and a hand that is closing can catch it once
def test_under_the_attach_rule_it_does_not_take_again_what_it_has_set_down(play, paper, body):
    player = play(replace(paper, objects=paper.objects[body : body + 1]), grasp="attach")
    assert player.press(player.point_on(0)).holds
    player.events.clear()
    assert not player.press((-0.15, -0.2, 0), seconds=4).holds
    assert player.events == [("release", 0)]


def test_a_second_click_drops_what_is_being_set_down(play, mug):
    player = play(mug)
    player.press(player.point_on(0))
    player.steer(rise=0.4)
    player.steer(presses=2, seconds=0.1)
    frame = player.steer(presses=3, seconds=0.4)
    assert not frame.holds and frame.hands["right"].joints[0, 2] > 0.4


def test_passing_over_the_scene_and_resetting_it_disturb_nothing(play, paper):
    player = play(paper)
    player.press(player.point_on(0))
    player.session.tick([Reset()])
    for point in np.random.default_rng(1).uniform((-0.5, -0.3, 0), (0.5, 0.2, 0), (15, 3)):
        frame = player.steer(ray=ray_to(point), seconds=0.4)
    assert player.steer(ray=ray_to(np.array([0, 0, 5.0]))).hands["right"].joints[0, 2] < 0.5  # at the sky
    assert frame.poses == pytest.approx(player.start, abs=1e-3)


def test_dragging_on_the_table_pushes(play, mug):
    player = play(replace(mug, objects=(replace(mug.objects[0], position=(0.0, 0.0)),)))
    player.press(np.array([0.2, 0.0, 0.0]), down_for=10)
    for x in np.linspace(0.2, 0.0, 20):
        frame = player.steer(ray=ray_to(np.array([x, 0.0, 0.0])), seconds=0.05)
    assert frame.poses[0, 0] < -0.02


def box(size, position, **fields):
    return locate(SceneObject(shape="box", size=size, position=position, collision="hull", **fields))


CUBE = box(0.04, (0.3, -0.2), mass=0.05)


def carried_to(player, point):
    """The frames when the first object waits over a point, and when it has been put down there."""
    player.press(player.start[0, :3])
    return player.steer(ray=ray_to(point), seconds=2.5), player.press(point, seconds=2)


@pytest.mark.parametrize(
    ("others", "pointed", "landing"),
    [
        ([box((0.3, 0.2, 0.02), (-0.2, 0.2, 0.3), fixed=True)], (-0.2, 0.2, 0.31), (-0.2, 0.2, 0.31)),
        ([box(0.06, (-0.1, -0.1))], (-0.1, -0.1, 0.06), (-0.1, -0.1, 0.06)),
        ([box(0.06, (-0.1, -0.1))], (-0.09, -0.13, 0.03), (-0.1, -0.1, 0.06)),
        ([box((0.04, 0.2, 0.25), (0.05, -0.2))], (-0.2, -0.2, 0), (-0.2, -0.2, 0)),
        ([], (0.1, 2.0, 0), (0.1, 0.41, 0)),
    ],
    ids=["on a shelf", "on an object", "on one whose side is pointed at", "behind a tower", "not past the table"],
)
def test_an_object_lands_on_the_marker_where_the_pointer_is_and_disturbs_nothing(play, others, pointed, landing):
    player = play(Scene(objects=(CUBE, *others)))
    waiting, last = carried_to(player, pointed)
    assert waiting.statuses["mouse"].marker[:3] == pytest.approx(landing, abs=0.005)
    assert last.poses[0, :3] - (0, 0, 0.02) == pytest.approx(landing, abs=0.008)
    assert not last.holds and not last.statuses["mouse"].marker
    assert last.poses[1:, :3] == pytest.approx(player.start[1:, :3], abs=0.003)


def test_it_goes_in_under_an_upper_shelf_and_comes_out_again(play):
    shelves = [box((0.4, 0.25, 0.02), (-0.2, 0.2, height), fixed=True) for height in (0.1, 0.35)]
    player = play(Scene(objects=(CUBE, *shelves)))
    last = carried_to(player, (-0.2, 0.15, 0.11))[1]
    assert last.poses[0, :3] == pytest.approx((-0.2, 0.15, 0.13), abs=0.008)
    player.start = last.poses
    assert carried_to(player, (-0.2, 0.2, 0.36))[1].poses[0, :3] == pytest.approx((-0.2, 0.2, 0.38), abs=0.008)


def test_one_key_levels_a_tilted_object(play):
    player = play(Scene(objects=(CUBE,)))
    player.press(player.start[0, :3])
    tilted, level = (player.steer(**change).poses[0, 3:] for change in ({"tilt": 0.7, "turn": 0.4}, {"levellings": 1}))
    assert Rotation.from_quat([tilted, level]).apply((0, 0, 1))[:, 2] == pytest.approx((np.cos(0.7), 1), abs=0.002)


def test_a_poke_pushes_an_object_without_taking_it(play):
    player = play(Scene(objects=(box((0.08, 0.08, 0.05), (0.1, 0.0)),)))
    frame = player.press((0.1, -0.04, 0.025), poking=True, seconds=3)
    assert 0.01 < frame.poses[0, 1] < 0.1 and not player.events


def test_a_click_dents_clay_and_holding_the_button_dents_it_deeper(play):
    depths = []
    for down_for in (0, 10):
        player = play(Scene(objects=(box((0.12, 0.12, 0.06), (0.0, 0.0), softness=1.0, fixed=True),)))
        player.press((0.0, 0.0, 0.06), down_for=down_for)
        points = player.session.stage(SculptingStage).sculptor.soft[0].clay.points
        depths.append(0.03 - points[(np.hypot(*points[:, :2].T) < 0.01) & (points[:, 2] > -0.029), 2].min())
    assert 0.003 < depths[0] < depths[1] - 0.005


@pytest.fixture(scope="module")
def kitchen():
    return load_scene("kitchen")


def test_a_drag_pulls_a_drawer_as_far_as_the_pointer_and_a_poke_shuts_it(play, kitchen):
    player = play(kitchen)
    assert player.press((0.085, -0.09, 0.16), down_for=10, seconds=3).holds
    assert player.steer(ray=ray_to((0.085, -0.21, 0.16))).joints["drawer"] == pytest.approx(0.12, abs=0.015)
    left = player.steer(down_for=0, seconds=1.5)
    assert not left.holds and left.joints["drawer"] == pytest.approx(0.12, abs=0.015)
    front = (0.0, -0.037 - left.joints["drawer"], 0.205)
    assert player.press(front, down_for=10, poking=True, seconds=4).joints["drawer"] < 0.003


def test_a_drag_swings_a_door(play, kitchen):
    player = play(kitchen)
    hinge, handle = np.array([-0.325, -0.029, 0.12]), np.array([0.23, -0.061, 0.0])
    assert player.press(hinge + handle, down_for=10, seconds=3).holds
    for angle in (0.4, 0.8, 1.2):
        frame = player.steer(ray=ray_to(hinge + Rotation.from_euler("z", -angle).apply(handle)), seconds=0.6)
    assert frame.joints["door"] == pytest.approx(1.2, abs=0.1)
    assert player.steer(down_for=0, seconds=1.5).joints["door"] == pytest.approx(1.2, abs=0.15)


def test_keys_and_the_pointer_turn_a_knob_clockwise(play, kitchen):
    player = play(kitchen)
    assert player.press((0.45, -0.26, 0.07), seconds=3).holds
    assert player.steer(turn=-1.0).joints["knob"] == pytest.approx(1.0, abs=0.1)
    assert player.steer(ray=ray_to((0.55, -0.22, 0.07))).joints["knob"] > 1.5


def test_a_click_on_the_side_of_a_button_presses_it_home_and_lets_it_go(play, kitchen):
    player = play(kitchen)
    assert player.press((0.34, -0.278, 0.038), down_for=10).joints["button"] > 0.009
    assert player.steer(down_for=0).joints["button"] < 0.001
