import igl
import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from sim.frame import Redo, Reset, SetSigma, Undo, UseDentMethod
from sim.sculpt.base_mesh import weld
from sim.sculpt.clay import Clay
from sim.session.session import Session
from sim.session.stages.sculpting import SculptingStage
from sim.world.scene import Scene
from tests.puppet import FLAT, Puppet, box, events, path, pinching, placed, solid
from tests.sculpt.poking import TOP, as_mesh, pointing, poke, random_stroke, sculpt, slab

SURFACE = 0.2 + TOP


def depths(clay):
    """The vertices of the slab's top, and how far each has sunk."""
    top = clay.points[clay.rests[:, 2] > TOP - 1e-6]
    return top, TOP - top[:, 2]


def crossings(clay):
    """How many edges pass through a face that they do not belong to, by libigl's rays."""
    mesh, tree = as_mesh(clay), igl.AABB()
    vertices, faces, edges = np.array(mesh.vertices), np.array(mesh.faces), mesh.edges_unique
    tree.init(vertices, faces)
    spans = vertices[edges[:, 1]] - vertices[edges[:, 0]]
    hit, share, _ = tree.intersect_ray_first(vertices, faces, vertices[edges[:, 0]] + spans * 0.01, spans)
    own = (faces[hit][:, :, None] == edges[:, None, :]).any(axis=(1, 2))
    return int(((hit >= 0) & (share < 0.98) & ~own).sum())


@pytest.mark.parametrize("method", ["bone", "axis"])
@pytest.mark.parametrize("sigma", [0.004, 0.01, 0.02])
def test_an_8_mm_poke_leaves_an_8_mm_gaussian_in_a_12_triangle_box(tmp_path, sigma, method):
    _, soft = sculpt([slab(tmp_path)], 1.2, poke(), commands={0: [SetSigma(sigma), UseDentMethod(method)]})
    clay = soft[0].clay
    top, sunk = depths(clay)
    assert sunk.max() == pytest.approx(0.008, abs=0.0003)
    assert sunk == pytest.approx(0.008 * np.exp(-(top[:, 0] ** 2 + top[:, 1] ** 2) / (2 * sigma**2)), abs=0.0003)
    far = np.linalg.norm(clay.rests - (0, 0, TOP), axis=1) > 3.01 * sigma
    assert far.sum() >= 8 and np.array_equal(clay.points[far], clay.rests[far])
    assert as_mesh(clay).is_volume and 300 < len(clay.points) < 3000


@pytest.mark.parametrize(("method", "way"), [("bone", (0.6, 0, -0.8)), ("axis", (0, 0, -1))])
def test_a_slanting_finger_dents_along_its_bone_or_the_axis(tmp_path, method, way):
    _, soft = sculpt([slab(tmp_path)], 1.2, poke(way=(0.6, 0, -0.8)), commands={0: [UseDentMethod(method)]})
    moves = soft[0].clay.points - soft[0].clay.rests
    assert trimesh.unitize(moves[np.linalg.norm(moves, axis=1).argmax()]) == pytest.approx(way, abs=0.01)


def test_a_sliding_finger_leaves_an_even_groove_that_stays(tmp_path):
    low, high = SURFACE - 0.005, SURFACE + 0.02
    tip = path((0, (-0.04, 0, high)), (0.3, (-0.04, 0, low)), (1.3, (0.04, 0, low)), (1.6, (0.04, 0, high)))
    _, soft = sculpt([slab(tmp_path)], 2.5, lambda time: pointing(tip(time)))
    top, sunk = depths(soft[0].clay)
    assert sunk[(abs(top[:, 0]) < 0.04) & (abs(top[:, 1]) < 0.001)] == pytest.approx(0.005, abs=0.0005)
    assert sunk.max() < 0.0055


def test_a_trembling_finger_and_a_second_poke_dig_no_deeper(tmp_path):
    rng, steady = np.random.default_rng(0), poke()

    def hand(time):
        return steady(time % 1.2) + np.r_[rng.normal(0, 0.0002, 3), 0, 0, 0, 0]

    assert depths(sculpt([slab(tmp_path)], 4.8, hand)[1][0].clay)[1].max() == pytest.approx(0.008, abs=0.001)


def test_firmer_clay_takes_a_shallower_dent_and_rigid_scenes_have_no_stage(tmp_path):
    _, soft = sculpt([slab(tmp_path, softness=0.5)], 1.2, poke())
    assert depths(soft[0].clay)[1].max() == pytest.approx(0.003, abs=0.0003)
    with Session(Scene(objects=(slab(tmp_path, softness=0.0),)), []) as session:
        assert session.stage(SculptingStage).sculptor is None


def test_every_finger_of_a_flat_hand_dents_and_feels_it(tmp_path):
    height = path((0, 0.04), (1.0, 0.002), (1.3, 0.002), (1.6, 0.04))
    item = slab(tmp_path, (0.3, 0.3, 2 * TOP))
    frames, soft = sculpt([item], 2, lambda time: placed(FLAT, np.array([0, 0, SURFACE + height(time)])))
    felt = {region for pulse in events(frames, "pulse") if pulse.cause == "dent" for region in pulse.regions}
    assert felt >= {"palm", "thumb", "index", "middle", "ring", "little"}
    top, sunk = depths(soft[0].clay)
    for tip in frames[150].hands["right"].joints[[8, 12, 16, 20], :2]:
        assert sunk[np.linalg.norm(top[:, :2] - tip, axis=1) < 0.012].max() > 0.003


def test_contacts_follow_the_dent_and_equal_objects_do_not_share_it(tmp_path):
    items = [slab(tmp_path), slab(tmp_path, position=(0.4, 0.0, 0.2))]
    frames, soft = sculpt(items, 1.2, poke())
    assert frames[58].near["depth"].max() == pytest.approx(0, abs=0.001)  # 8 mm in, and only just touching
    shape, clay = soft[0].shape, soft[0].clay
    grid = np.indices(shape.distances.shape).reshape(3, -1).T * shape.cell + shape.corner
    near = (abs(shape.distances.ravel()) < 0.009) & (np.linalg.norm(grid - (0, 0, TOP), axis=1) < 0.04)
    true = igl.signed_distance(grid[near].copy(), clay.points.copy(), clay.faces.astype(int))[0]
    assert shape.distances.ravel()[near] == pytest.approx(true, abs=0.0007)
    assert soft[1].changes == 0 and not np.array_equal(soft[1].shape.distances, shape.distances)


@pytest.mark.parametrize("thickness", [0.001, 0.004, 0.012])
def test_a_thin_wall_bends_and_is_not_pierced(tmp_path, thickness):
    _, soft = sculpt([slab(tmp_path, (0.1, 0.1, thickness))], 1.2, poke((0, 0, 0.2 + thickness / 2), 0.014))
    mesh = as_mesh(soft[0].clay)
    assert (soft[0].clay.rests - mesh.vertices)[:, 2].max() == pytest.approx(0.014, abs=0.001)
    assert mesh.is_volume and mesh.volume > 0.8 * 0.01 * thickness and crossings(soft[0].clay) == 0


def test_two_fingers_do_not_pinch_through_a_wall(tmp_path):
    width = path((0, 0.05), (1.0, -0.004), (1.5, -0.004), (2.0, 0.05))
    item = slab(tmp_path, (0.014, 0.08, 0.04))
    _, soft = sculpt([item], 2.4, lambda time: pinching(width(time), np.array([0, 0, 0.208]), 0.005))
    clay = soft[0].clay
    assert abs(clay.points - clay.rests).max() > 0.004 and as_mesh(clay).is_volume and crossings(clay) == 0


def test_an_open_sheet_takes_a_dent_from_either_side(tmp_path):
    corners = [[-0.06, -0.06, 0], [0.06, -0.06, 0], [0.06, 0.06, 0], [-0.06, 0.06, 0]]
    sheet = trimesh.Trimesh(corners, [[0, 1, 2], [0, 2, 3]])
    for way in (-1, 1):
        item = solid(tmp_path, sheet, softness=1.0, fixed=True, position=(0.0, 0.0, 0.4))
        _, soft = sculpt([item], 1.2, poke((0, 0, 0.4), way=(0, 0, way)))
        assert (way * soft[0].clay.points[:, 2]).max() == pytest.approx(0.008, abs=0.0005)


def test_a_watertight_mesh_stays_so_through_1000_random_strokes():
    start, rng = trimesh.creation.box((0.16, 0.14, 0.12)), np.random.default_rng(1)
    clay = Clay(*weld(start.vertices, start.faces)[:2])
    for _ in range(1000):
        random_stroke(clay, rng)
    mesh = trimesh.Trimesh(clay.points.astype("f4"), clay.faces)  # welded again, as by a reader of STL
    assert mesh.is_volume and mesh.euler_number == 2 and mesh.volume < 0.9 * start.volume
    assert crossings(clay) == 0


def test_undo_and_redo_cross_strokes_and_a_reset_keeps_the_work(tmp_path):
    first, second = poke(), poke((0.012, 0.01, SURFACE), 0.01, start=1.2)

    def after(*commands):
        hand = lambda time: first(time) if time < 1.2 else second(time)  # noqa: E731
        return sculpt([slab(tmp_path)], 2.5, hand, commands={2.4: commands})[1][0]

    both, one, none = after(), after(Undo()), after(Undo(), Undo(), Undo())
    assert depths(both.clay)[1].max() > 0.0095
    top, sunk = depths(one.clay)
    assert sunk == pytest.approx(0.008 * np.exp(-(top[:, 0] ** 2 + top[:, 1] ** 2) / (2 * 0.008**2)), abs=0.0004)
    assert none.clay.points == pytest.approx(none.clay.rests, abs=1e-12)
    assert after(Undo(2), Redo(5)).clay.points == pytest.approx(both.clay.points, abs=1e-12)
    assert np.array_equal(after(Reset()).clay.points, both.clay.points)
    untouched = sculpt([slab(tmp_path)], 0.1, None)[1][0].shape.distances
    near = abs(untouched) < 0.009
    assert none.shape.distances[near] == pytest.approx(untouched[near], abs=0.001)


def test_work_done_between_ticks_changes_no_contact_and_no_dent(tmp_path):
    def run(between):
        with Session(Scene(objects=(slab(tmp_path),)), [Puppet(poke())]) as session:
            contacts = []
            for _ in range(120):
                contacts.append(session.tick().near.tolist())
                between(session)
            return repr(contacts), session.stage(SculptingStage).sculptor.soft[0].clay.points

    (contacts, points), (prepared_contacts, prepared_points) = run(lambda _: None), run(Session.prepare)
    assert points[:, 2].max() - points[np.hypot(*points[:, :2].T) < 0.002, 2].max() > 0.007
    assert contacts == prepared_contacts and np.array_equal(points, prepared_points)


@pytest.mark.parametrize("softness", [1.0, 0.7])
def test_a_squeezed_object_is_held_and_keeps_the_finger_marks(tmp_path, softness):
    item = box(tmp_path, (0.05, 0.05, 0.06), softness=softness)
    width = path((0, 0.08), (0.6, 0.04), (1.0, 0.04), (1.4, 0.032), (2.2, 0.032), (2.5, 0.08))
    height = path((0.7, 0.04), (1.1, 0.1), (1.6, 0.1), (2.0, 0.04), (2.6, 0.04), (3.0, 0.2))
    frames, soft = sculpt([item], 3.6, lambda time: pinching(width(time), np.array([0, 0, height(time)]), 0.05))
    assert [event.kind for event in events(frames, "grasp", "release")] == ["grasp", "release"]
    assert frames[180].poses[0, 2] > 0.08 and frames[-1].poses[0, 2] == pytest.approx(0.03, abs=0.002)
    moves = soft[0].clay.points - soft[0].clay.rests
    assert moves[:, 0].max() > 0.003 and moves[:, 0].min() < -0.003 and crossings(soft[0].clay) == 0


def test_a_marble_comes_to_rest_lower_in_a_dent(tmp_path):
    marble = solid(tmp_path, trimesh.creation.icosphere(2, 0.008), position=(0.5, 0.0))
    clay = slab(tmp_path, (0.1, 0.1, 2 * TOP))
    with Session(Scene(objects=(clay, marble)), [Puppet(poke(depth=0.02))]) as session:
        for tick in range(400):
            if tick == 150:
                session.world.put(1, np.array([0.002, 0, SURFACE + 0.009, 0, 0, 0, 1]))
                session.world.wake(1)
            frame = session.tick([SetSigma(0.018)] * (tick == 0))
    assert SURFACE - 0.02 < frame.poses[1, 2] - 0.008 < SURFACE - 0.008


@pytest.mark.parametrize(("gap", "turned"), [(-0.004, 40), (0.05, 0)])
def test_a_pinch_of_the_other_hand_turns_the_mesh(tmp_path, gap, turned):
    width, turn = path((0, 0.06), (0.3, gap), (1.0, gap), (1.2, 0.06)), path((0.4, 0), (0.9, 40), (1.3, 40), (1.6, 0))
    frames, _ = sculpt(
        [slab(tmp_path)],
        1.8,
        lambda time: pointing(np.array([0, 0, 0.3])),
        lambda time: pinching(width(time), np.array([-0.3, 0, 0.3]), turn=(0, 0, turn(time)), side="left"),
    )
    assert Rotation.from_quat(frames[-1].poses[0, 3:]).as_rotvec(degrees=True) == pytest.approx((0, 0, turned), abs=0.5)
    assert frames[-1].poses[0, :3] == pytest.approx((0, 0, 0.2), abs=1e-4)
