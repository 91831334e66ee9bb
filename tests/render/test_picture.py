import numpy as np
import pytest
import trimesh
from msgspec.structs import replace
from PIL import Image, ImageDraw
from trimesh.visual import TextureVisuals
from trimesh.visual.material import PBRMaterial

from sim.frame import Pulse
from sim.hand.skin import hand_skin
from sim.hand.skin_bones import skin_bones
from sim.rig.skinning import skinned_vertices
from sim.view.appearance import load_appearance
from sim.view.camera import Camera, look_at, perspective
from sim.view.image import Photographer
from sim.view.overlays import OVERLAYS
from sim.view.panels import Panel
from sim.view.target import Target
from sim.world.bullet import pybullet
from sim.world.scene import Light, MeshFile, Scene, SceneObject, Table

SIZE, HEIGHT_M, FOV_Y = 200, 1.0, 0.6
ABOVE = Camera(look_at((0, 0, HEIGHT_M), (0, 0, 0)), perspective(FOV_Y, 1))
SCENE = Scene(table=Table(colour=(0.5, 0.5, 0.5)), lights=(Light((1.0, 0.0, 1.0)),))


def pixel(x, y, z):
    """Where a pinhole above the table sees a point, as column and row."""
    focal = SIZE / 2 / np.tan(FOV_Y / 2)
    return SIZE / 2 + focal * x / (HEIGHT_M - z), SIZE / 2 - focal * y / (HEIGHT_M - z)


def colour_at(picture, *point):
    column, row = pixel(*point)
    return picture[int(row), int(column)].astype(int)


def placed(mesh, path, z=0.1, **more):
    mesh.export(path)
    return SceneObject(str(path), up="z", position=(0.0, 0.0, z), collision="hull", **more)


def square():
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
    return trimesh.Trimesh(np.c_[0.1 * corners - 0.05, np.zeros(4)], [(0, 1, 2), (0, 2, 3)]), corners


@pytest.fixture(scope="module")
def photographer():
    with Photographer(SCENE, (SIZE, SIZE)) as photographer:
        yield photographer


@pytest.fixture(scope="module")
def shoot(photographer):
    return lambda frame, *overlays: photographer.picture(frame, ABOVE, frozenset(overlays)).astype(int)


def test_cameras_agree_with_pybullets():
    theirs = pybullet.computeViewMatrix((1, -2, 3), (0.1, 0.2, 0.3), (0, 0, 1))
    np.testing.assert_allclose(look_at((1, -2, 3), (0.1, 0.2, 0.3)).T.ravel(), theirs, atol=1e-5)
    theirs = pybullet.computeProjectionMatrixFOV(40, 1.5, 0.1, 9)
    np.testing.assert_allclose(perspective(np.radians(40), 1.5, 0.1, 9).T.ravel(), theirs, atol=1e-5)


def test_objects_are_drawn_where_they_are_in_the_colours_given(shoot, frame_of, tmp_path):
    bar = placed(trimesh.creation.box((0.12, 0.02, 0.02)), tmp_path / "bar.stl")
    green = replace(bar, position=(0.1, 0.15, 0.2), rotation=(0, 0, 30), colour=(0.0, 0.8, 0.0))
    picture = shoot(frame_of([green, replace(bar, colour=(0, 0, 1))]))
    rows, columns = np.nonzero(picture[..., 1] > picture[..., 0] + 60)
    np.testing.assert_allclose((columns.mean() + 0.5, rows.mean() + 0.5), pixel(0.1, 0.15, 0.2), atol=1)
    assert colour_at(picture, 0.1 + 0.043, 0.15 + 0.025, 0.2).argmax() == 1
    assert colour_at(picture, 0, 0, 0.11).argmax() == 2
    assert np.ptp(shoot(frame_of()), axis=2).max() < 30


def test_a_shadow_falls_away_from_the_light_and_softens_with_height(shoot, frame_of, tmp_path):
    plate, empty, edges = placed(square()[0], tmp_path / "plate.stl"), shoot(frame_of()), []
    for height in (0.04, 0.22):
        light = shoot(frame_of([replace(plate, position=(height, 0.0, height))]))[..., 1] / empty[..., 1]
        assert light[100, int(pixel(-0.035, 0, 0)[0])] < 0.8 and light[100, int(pixel(-0.075, 0, 0)[0])] > 0.97
        across = light[95:105, 70:90].mean(axis=0)
        edges.append(np.sum((across > across.min() + 0.03) & (across < 0.97)))
    assert edges[1] > edges[0] + 2


@pytest.mark.parametrize("name", ["flag.obj", "flag.glb"])
def test_a_texture_is_the_right_way_up(shoot, frame_of, tmp_path, name):
    mesh, uv = square()
    flag = Image.new("RGB", (32, 32), "blue")
    flag.paste("red", (0, 0, 16, 16))
    mesh.visual = TextureVisuals(uv, image=flag)
    picture = shoot(frame_of([placed(mesh, tmp_path / name)]))
    corners = [colour_at(picture, x, y, 0.1).argmax() for y in (0.025, -0.025) for x in (-0.025, 0.025)]
    assert corners == [0, 2, 2, 2]


def test_each_format_gives_the_same_colour(shoot, frame_of, tmp_path):
    as_shown, as_light = (200, 120, 40), (147, 48, 5, 255)
    meshes = {name: square()[0] for name in ("vertices.ply", "faces.ply", "vertices.glb", "material.glb", "plain.stl")}
    meshes["vertices.ply"].visual.vertex_colors = meshes["faces.ply"].visual.face_colors = as_shown
    meshes["vertices.glb"].visual.vertex_colors = as_light
    meshes["material.glb"].visual = TextureVisuals(material=PBRMaterial(baseColorFactor=as_light, roughnessFactor=0.4))
    items = [placed(mesh, tmp_path / name) for name, mesh in meshes.items()]
    items[-1] = replace(items[-1], colour=tuple(np.divide(as_shown, 255)))
    for item in items:
        np.testing.assert_allclose(colour_at(shoot(frame_of([item])), 0, 0, 0.1), as_shown, atol=25)


def test_a_mesh_whose_material_is_missing_gets_a_colour(tmp_path):
    text = "mtllib gone.mtl\nusemtl gone\nv 0 0 0\nv .1 0 0\nv 0 .1 0\nvt 0 0\nvt 1 0\nvt 0 1\nf 1/1 2/2 3/3\n"
    (tmp_path / "lost.obj").write_text(text)
    (piece,) = load_appearance(MeshFile(str(tmp_path / "lost.obj")))
    assert piece.picture is None and np.ptp(piece.attributes["paint"][0, :3]) > 0.2


def test_curves_are_smooth_and_edges_sharp(tmp_path):
    (piece,) = load_appearance(placed(trimesh.creation.cylinder(0.04, 0.1), tmp_path / "can.stl"))
    places, normals = piece.attributes["position"], piece.attributes["normal"]
    side = np.abs(normals[:, 2]) < 0.5
    np.testing.assert_allclose(normals[side, :2], places[side, :2] / 0.04, atol=0.04)
    np.testing.assert_allclose(normals[~side, 2], places[~side, 2] / 0.05, atol=1e-4)


def test_a_mesh_that_is_inside_out_looks_the_same(shoot, frame_of, tmp_path):
    ball = trimesh.creation.icosphere(2, 0.05)
    right = shoot(frame_of([placed(ball, tmp_path / "right.stl", colour=(0.2, 0.4, 0.8))]))
    ball.invert()
    wrong = shoot(frame_of([placed(ball, tmp_path / "wrong.stl", colour=(0.2, 0.4, 0.8))]))
    assert np.percentile(np.abs(right - wrong), 99.5) <= 3


@pytest.mark.parametrize("side", ["left", "right"])
def test_the_gpu_skins_the_hand_as_the_exporter_does(shoot, frame_of, hand_at, side):
    joints, skin = hand_at((0.0, 0.0, 0.25), 20, side, 0.16), hand_skin(side)
    picture, outline = shoot(frame_of(path=[joints], side=side)), Image.new("L", (4 * SIZE, 4 * SIZE))
    corners = 4 * np.transpose(pixel(*skinned_vertices(skin, skin_bones(side, joints)).T))
    pen = ImageDraw.Draw(outline)
    for triangle in corners[skin.faces]:
        pen.polygon(triangle.ravel().tolist(), 255)
    expected, seen = np.array(outline.reduce(4))[:, 100:] > 160, (picture[..., 0] > picture[..., 2] + 30)[:, 100:]
    assert (expected & seen).sum() / (expected | seen).sum() > 0.9


def test_only_the_finger_that_touches_turns_red(shoot, frame_of, hand_at, tmp_path):
    joints = hand_at((-0.1, 0.0, 0.25))
    x, y, z = (joints[7, :3] + joints[8, :3]) / 2
    bead = placed(trimesh.creation.icosphere(1, 0.005), tmp_path / "bead.stl")
    redness = []
    for gap in (0.005, -0.001):
        picture = shoot(frame_of([replace(bead, position=(x, y, z - 0.013 - gap))], [joints]))
        colours = [colour_at(picture, *joints[joint : joint + 2, :3].mean(axis=0)) for joint in (7, 11, 15)]
        redness.append(np.array([red / green for red, green, _ in colours]))
    np.testing.assert_array_equal(redness[1] > 1.12 * redness[0], [True, False, False])


@pytest.mark.parametrize("overlay", OVERLAYS)
def test_an_overlay_appears_only_on_request(shoot, frame_of, hand_at, tmp_path, overlay):
    plate = placed(trimesh.creation.box((0.05, 0.05, 0.02)), tmp_path / "plate.stl", z=0.233)
    for time, y in ((0.0, 0.1), (0.1, 0.0)):
        frame = frame_of([plate], [hand_at((-0.15, y, 0.25))], time=time)
        frame.near["force"] = -4 * frame.near["normal"] * (frame.near["depth"][:, None] >= 0)
        plain = shoot(frame)
    assert (np.abs(shoot(frame, overlay) - plain).max(axis=2) > 40).sum() > 10
    assert np.array_equal(shoot(frame), plain)


def test_a_motor_lights_up_while_it_pulses(shoot, frame_of, hand_at):
    joints, pulse = hand_at((-0.1, 0, 0.25)), Pulse(1.0, "right", ("palm",), 1.0, 0.05, "touch")
    moments = [(1.0, [pulse]), (1.04, ()), (1.5, ())]
    pictures = [shoot(frame_of(path=[joints], time=time, events=events), "motors") for time, events in moments]
    assert [colour_at(picture, -0.05, 0, 0.268)[0] > 200 for picture in pictures] == [True, True, False]


def test_a_panel_keeps_its_colours_and_its_bottom_row_is_at_the_bottom(photographer, frame_of):
    texture = photographer.context.texture((1, 2), 4, bytes([10, 200, 90, 255, 250, 30, 140, 255]))
    texture.repeat_y = False
    panel_to_world = np.array([[0.1, 0, 0, 0.05], [0, 0.2, 0, -0.1], [0, 0, 1, 0.1], [0, 0, 0, 1]])
    photographer.renderer.show(frame_of(), panels=[Panel(panel_to_world, texture)])
    for samples in (0, 4):
        target = Target(photographer.context, (SIZE, SIZE), samples)
        photographer.renderer.draw(target, ABOVE)
        rgba = np.frombuffer(target.texture.read(), np.uint8).reshape(SIZE, SIZE, 4)[::-1]
        assert colour_at(rgba, 0.1, -0.08, 0.1).tolist() == [10, 200, 90, 255]
        assert colour_at(rgba, 0.1, 0.08, 0.1).tolist() == [250, 30, 140, 255]
        assert rgba[..., 3].min() == 255
        target.release()


def test_samples_smooth_an_edge(photographer, frame_of, tmp_path):
    plate = placed(square()[0], tmp_path / "plate.stl", z=0.5, rotation=(0, 0, 10), colour=(0, 0, 1))
    photographer.renderer.show(frame_of([plate]))
    between = []
    for samples in (0, 4):
        photographer.renderer.draw(target := Target(photographer.context, (SIZE, SIZE), samples), ABOVE)
        blueness = np.diff(target.read()[..., 1:].astype(int))
        between.append(np.sum((blueness > 30) & (blueness < blueness.max() - 30)))
    assert between[0] == 0 and between[1] > 100


@pytest.mark.parametrize("table", [Table(), Table(size=(4.0, 4.0))], ids=["small table", "large table"])
def test_kept_shadows_give_the_same_pictures_as_fresh_ones(frame_of, hand_at, tmp_path, table):
    box = placed(trimesh.creation.box((0.1, 0.1, 0.1)), tmp_path / "box.stl", z=0.05)
    ball = placed(trimesh.creation.icosphere(2, 0.04), tmp_path / "ball.stl", z=0.15)
    start = frame_of([box, ball])
    moved = start._replace(poses=start.poses + np.outer((0, 0.15), np.eye(7)[1]))
    reached = moved._replace(hands=frame_of(path=[hand_at((0.1, -0.1, 0.06))]).hands)
    alone = reached._replace(objects=moved.objects[1:], poses=moved.poses[1:])
    frames = [start, moved, reached, alone, start]
    with Photographer(replace(SCENE, table=table), (96, 96), samples=0) as photographer:
        for frame in frames:
            pictures = [photographer.picture(frame, ABOVE) for _ in range(4)]  # the last is made of kept shadows
            photographer.renderer.show(frame_of())
            fresh = photographer.picture(frame, ABOVE)
            assert all(np.array_equal(picture, fresh) for picture in pictures)
            for _ in range(3):
                photographer.renderer.show(frame)


@pytest.mark.parametrize(("light", "samples"), [((0.7, -1.0, 2.0), 4), ((-1.0, 0.4, 0.5), 0)])
def test_a_still_camera_gets_the_same_pictures_as_if_all_were_drawn_again(frame_of, hand_at, tmp_path, light, samples):
    draw, scene = np.random.default_rng(3), replace(SCENE, lights=(Light(light),))
    item = placed(trimesh.creation.box((0.06, 0.1, 0.15)), tmp_path / "box.ply")
    start = frame_of([replace(item, position=(x, 0.1)) for x in (-0.3, 0.0, 0.3)])
    camera, frames = Camera(look_at((0.3, -1.6, 1.2), (0, 0, 0)), perspective(0.9, 1)), [start]
    for step in range(12):
        poses, hands = frames[-1].poses.copy(), {}
        if step % 3:
            place = draw.uniform((-0.5, -0.3, 0.03), (0.5, 0.3, 0.3))
            hands = frame_of(path=[hand_at(place, 15 * (step % 4), length=draw.uniform(0.15, 0.23))]).hands
        if step % 2:
            poses[draw.integers(3), :3] = (
                draw.uniform((-0.5, -0.3, 0.08), (0.5, 0.3, 0.3)) if step != 9 else (0, -0.6, -0.6)
            )
        frames.append(start._replace(poses=poses, hands=hands))
    with Photographer(scene, (128, 128), samples) as photographer:
        for frame in frames:
            kept = photographer.picture(frame, camera)
            photographer.renderer.draw(fresh := Target(photographer.context, (128, 128), samples), camera)
            assert np.array_equal(kept, fresh.read())
