"""Where objects start, and long sessions."""

import numpy as np
import pytest
import trimesh
from msgspec.structs import replace

from sim import Session, load_scene
from sim.world import bullet
from sim.world.scene import Scene, SceneObject
from sim.world.scene_file import locate
from tests.puppet import box, play, solid, tilt, track

CUBE = (0.04, 0.04, 0.04)


def test_objects_given_in_one_place_are_stacked_and_neighbours_are_left_alone(tmp_path):
    frames = play([box(tmp_path, CUBE), box(tmp_path, CUBE, position=(0.04, 0)), box(tmp_path, CUBE)], 1)
    assert frames[0].poses[:, 2] == pytest.approx([0.02, 0.02, 0.06], abs=0.005)
    assert frames[-1].poses[:, :3] == pytest.approx(np.array([[0, 0, 2], [4, 0, 2], [0, 0, 6]]) / 100, abs=0.002)


def test_fifty_blocks_in_one_place_start_as_a_stack_without_gaps(tmp_path):
    with Session(Scene(objects=(box(tmp_path, CUBE),) * 50), []) as session:
        assert session.world.poses[:, 2] == pytest.approx(0.02 + 0.04 * np.arange(50))


@pytest.mark.parametrize("position", [(0, 0), (0, 0, 0)])
@pytest.mark.parametrize("degrees", [10, 30, 45, 70])
def test_a_tilted_mug_falls_onto_its_base_or_its_side(degrees, position):
    frames = play([locate(SceneObject("mug", position=position, rotation=(degrees, 0, 0), collision="hull"))], 2)
    assert tilt(frames[-1]) == pytest.approx(0 if degrees < 40 else 90, abs=6)


def test_an_object_that_is_stable_or_told_to_sleep_does_not_move():
    scene = load_scene("paper")
    tilted = locate(SceneObject("mug", position=(0.6, 0.3), rotation=(45, 0, 0), asleep=True))
    frames = play([*(replace(item, collision="hull") for item in scene.objects), tilted], 0.2)
    assert frames[-1].poses.tolist() == frames[0].poses.tolist() and tilt(frames[-1], -1) == pytest.approx(45)


@pytest.mark.parametrize("name", ["paper", "cylinders", "clutter"])
def test_nothing_in_a_built_in_scene_starts_inside_another_thing(name):
    scene = load_scene(name)
    with Session(scene, []) as session:
        for item, place in zip(scene.objects, session.world.poses, strict=True):
            with Session(Scene(objects=(item,)), []) as alone:
                assert alone.world.poses[0].tolist() == place.tolist()


def test_a_mesh_far_from_its_origin_is_put_on_the_table(tmp_path):
    item = solid(tmp_path, trimesh.creation.box(CUBE).apply_translation([3, 2, 1]), position=(0.1, -0.2))
    assert np.add(track(play([item], 0.5))[-1], [3, 2, 1]) == pytest.approx([0.1, -0.2, 0.02])


def test_the_floor_catches_the_longest_throw(tmp_path):
    assert track(play([box(tmp_path, CUBE, position=(150, 0))], 1.5))[-1] == pytest.approx([150, 0, -0.73], abs=0.005)


def test_pybullet_is_renewed_before_its_leak_adds_up(tmp_path, monkeypatch):
    monkeypatch.setattr("sim.world.world.MANY_LEAKED", 3)
    resets, reset = [], bullet.pybullet.resetSimulation
    monkeypatch.setattr(bullet.pybullet, "resetSimulation", lambda **client: resets.append(reset(**client)))
    with Session(Scene(objects=(box(tmp_path, CUBE),)), []) as session:
        for tick in range(9 * 60):
            if tick % 60 == 0:
                session.world.wake(0)
            frame = session.tick()
        assert len(resets) == 2
    assert frame.poses[0, :3] == pytest.approx([0, 0, 0.02], abs=0.001)


def test_pybullet_is_renewed_in_the_end_even_if_nothing_rests(tmp_path, monkeypatch):
    resets, reset = [], bullet.pybullet.resetSimulation
    monkeypatch.setattr(bullet.pybullet, "resetSimulation", lambda **client: resets.append(reset(**client)))
    with Session(Scene(objects=(box(tmp_path, CUBE, position=(0, 0, 2)),)), []) as session:
        heights = []
        for tick in range(40):
            monkeypatch.setattr("sim.world.world.MOST_LEAKED", 0 if tick == 20 else 2000)
            heights.append(session.tick().poses[0, 2])
        assert len(resets) == 1
    assert np.diff(heights, 2) * 120**2 == pytest.approx(-9.81, abs=0.01)


def test_pybullet_is_given_only_ascii_file_names(tmp_path, monkeypatch):
    (folder := tmp_path / "Jürgen").mkdir()
    monkeypatch.setattr(bullet, "scratch_folder", lambda: folder)
    names, create = [], bullet.pybullet.createCollisionShape

    def watched(*kind, **given):
        names.append(given.get("fileName", ""))
        return create(*kind, **given)

    monkeypatch.setattr(bullet.pybullet, "createCollisionShape", watched)
    mug = locate(SceneObject("mug", position=(0, 0, 0.03)))
    assert track(play([mug], 0.5))[-1, 2] == pytest.approx(0, abs=0.002)
    assert "".join(names).isascii()
    assert any(names)
