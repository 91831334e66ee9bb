"""Reaches are measured against the exact triangles, not the distance field that they were made with."""

import igl
import numpy as np
import pytest
from msgspec.structs import replace
from scipy.spatial.transform import Rotation

from sim import InputError, load_clip, load_scene, replay
from sim.hand.capsules import capsules
from sim.hand.keypoints import KeypointFit
from sim.hand.shape import HandShape
from sim.inputs.reaches import Reach, grip_names, lone_reach, plan, reach_clip, save_clip
from sim.inputs.reaches.clips import paper_tour
from sim.world.meshes.reader import load_geometry
from sim.world.scene import Scene

RIGHT = HandShape.typical("right")


def placed(item, move=(0, 0, 0)):
    mesh = load_geometry(item)
    vertices = Rotation.from_euler("xyz", item.rotation, degrees=True).apply(np.array(mesh.vertices))
    return vertices + np.r_[item.position[:2], -vertices[:, 2].min()] + move, np.array(mesh.faces)


def gaps(frames, mesh):
    """(frames, 19) from each capsule's skin to the mesh."""
    skin = np.array([capsules(joints) for joints in frames])
    axes = np.linspace(skin[..., :3], skin[..., 3:6], 12)
    return igl.signed_distance(axes.reshape(-1, 3), *mesh)[0].reshape(axes.shape[:3]).min(axis=0) - skin[..., 6]


def during(motion, start, end, step=3):
    return motion.joints[round(start * motion.fps) : round(end * motion.fps) + 1 : step]


def lowest(motion):
    skin = np.array([capsules(joints) for joints in motion.joints])
    return (skin[..., [2, 5]] - skin[..., 6:]).min()


@pytest.mark.parametrize(("side", "length"), [("right", 0.185), ("left", 0.16), ("left", 0.205)])
@pytest.mark.parametrize("name", grip_names())
def test_the_hand_comes_in_clear_presses_lightly_carries_and_leaves(name, side, length):
    reach = lone_reach(name, side)
    motion = plan([reach], HandShape.typical(side, length))
    (phases,), at_start, at_goal = motion.phases, placed(reach.item), placed(reach.item, reach.move)
    assert gaps(during(motion, 0, phases.close), at_start).min() > -0.006
    for time, mesh in ((phases.carry, at_start), (phases.open, at_goal)):
        digits = gaps(during(motion, time, time), mesh)[0, 4:].reshape(5, 3).min(axis=1)
        assert digits.min() > -0.006
        assert digits[1] < -0.001 and (digits[0] > 0.01 if name == "mug/hook" else digits[0] < -0.001)
    assert gaps(during(motion, phases.end, phases.end), at_goal).min() > 0.02
    assert lowest(motion) > -1e-9
    wrist = during(motion, phases.carry, phases.open, 1)[:, 0]
    assert np.ptp(wrist[:, 2]) == pytest.approx(reach.lift, abs=0.002)
    assert np.linalg.norm(np.diff(motion.joints[..., :3], axis=0), axis=2).max() * motion.fps < 2  # m/s


@pytest.mark.parametrize("name", ["mug/handle", "racket/handle", "bowl/rim"])
def test_a_left_reach_mirrors_a_right_one(name):
    right, left = (reach_clip(name, side).keypoints for side in ("right", "left"))
    frames = min(len(right), len(left))
    assert np.abs(left[:frames] * (-1, 1, 1) - right[:frames]).max() < 0.005


def test_a_grip_follows_the_object():
    def palm_in_object(item):
        motion = plan([Reach(item, "handle", (0.1, 0, 0))], RIGHT)
        wrist = during(motion, motion.phases[0].carry, motion.phases[0].carry)[0, 0, :3]
        return Rotation.from_euler("xyz", item.rotation, degrees=True).inv().apply(wrist - (*item.position, 0))

    mug = lone_reach("mug/handle").item
    assert palm_in_object(replace(mug, position=(-0.2, 0.1), rotation=(0, 0, 70))) == pytest.approx(
        palm_in_object(mug), abs=0.002
    )


def test_a_seed_misses_by_a_centimetre_and_ten_degrees_and_repeats():
    def palm(seed):
        motion = plan([lone_reach("goose/neck", seed=seed)], RIGHT)
        return during(motion, motion.phases[0].carry, motion.phases[0].carry)[0, 0]

    item, true = lone_reach("goose/neck").item, palm(None)
    neck = Rotation.from_euler("xyz", item.rotation, degrees=True).apply((0.054, 0, 0.17)) + np.r_[item.position, 0]
    for seed in range(3):
        missed = palm(seed)
        turn = Rotation.from_quat(missed[3:]) * Rotation.from_quat(true[3:]).inv()
        assert np.degrees(turn.magnitude()) == pytest.approx(10)
        assert np.linalg.norm(missed[:3] + turn.apply(neck - true[:3]) - neck) == pytest.approx(0.01, abs=1e-4)
    assert np.array_equal(palm(1), palm(1)) and not np.allclose(palm(1), palm(2))


@pytest.mark.parametrize("name", ["racket/handle", "mug/handle", "cylinder/lying"])
def test_a_missed_aim_stays_above_the_table(name):
    assert min(lowest(plan([lone_reach(name, seed=seed)], RIGHT)) for seed in range(4)) > -1e-9


def test_the_tour_touches_only_the_object_in_hand():
    tour = paper_tour(load_scene("paper"))
    motion, meshes = plan(tour, RIGHT), [placed(reach.item) for reach in tour]
    for number, (reach, phases) in enumerate(zip(tour, motion.phases, strict=True)):
        frames = during(motion, phases.approach, phases.end)
        assert min(gaps(frames, mesh).min() for mesh in meshes[:number] + meshes[number + 1 :]) > 0.01
        assert gaps(during(motion, phases.approach, phases.close), meshes[number]).min() > -0.002
        meshes[number] = placed(reach.item, reach.move)
    assert gaps(during(motion, phases.end, 99), meshes[-1]).min() > 0.01


def test_a_saved_clip_gives_the_same_hand_and_object(tmp_path):
    clip = reach_clip("cylinder/lying", "left")
    save_clip(clip, tmp_path / "one.npz")
    loaded = load_clip(tmp_path / "one.npz")
    assert (loaded.side, loaded.fps) == ("left", clip.fps)
    (before, _), (after, _) = (placed(each.scene.objects[0]) for each in (clip, loaded))
    assert np.sort(after, axis=0) == pytest.approx(np.sort(before, axis=0), abs=1e-6)
    fit = KeypointFit("left")
    assert max(np.abs(fit.fit(frame)[:, :3] - frame).max() for frame in loaded.keypoints) < 0.002

    saved = (tmp_path / "one.npz").read_bytes()
    with pytest.raises(InputError, match="there already"):
        save_clip(reach_clip("block/pinch"), tmp_path / "one.npz")
    assert (tmp_path / "one.npz").read_bytes() == saved
    with pytest.raises(InputError, match="one of its folders is a file"):
        save_clip(clip, tmp_path / "one.ply" / "one.npz")


def test_an_unknown_grip_lists_the_choices():
    with pytest.raises(InputError, match=r'did you mean "mug/handle"\? choose from .*goose/neck'):
        reach_clip("mug/handel")


@pytest.mark.parametrize(("side", "length"), [("right", 0.205), ("left", 0.16)])
@pytest.mark.parametrize("mesh", ["mug", "racket", "bowl", "goose", "block"])
def test_a_found_grip_comes_in_clear_and_carries_the_object(mesh, side, length):
    reach = lone_reach(mesh, side)
    motion = plan([reach], HandShape.typical(side, length))
    assert gaps(during(motion, 0, motion.phases[0].close, 6), placed(reach.item)).min() > -0.006
    positions = replay(motion.clip(Scene(objects=(reach.item,)))).object_position
    assert np.ptp(positions[:, 2]) > 0.08 and positions[-1] - positions[0] == pytest.approx(reach.move, abs=0.03)
