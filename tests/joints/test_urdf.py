import io
import zipfile

import numpy as np
import pytest
import trimesh
from mcap.reader import make_reader
from PIL import Image
from scipy.spatial.transform import Rotation

from sim import Session, load_scene, replay
from sim.errors import InputError
from sim.frame import StartRecording
from sim.view.appearance import load_appearance
from sim.world.bullet import pybullet
from sim.world.meshes.shape import load_shape
from sim.world.meshes.side_files import side_files
from tests.joints.working_hands import FPS, Hand

BOX = '<visual><geometry><box size=".04 .04 .04"/></geometry></visual>'
LIMIT = '<limit lower="{}" upper="1" effort="1" velocity="1"/><dynamics friction="50"/>'


def link(name, inside=BOX):
    return f'<link name="{name}">{inside}</link>'


def joint(name, kind, parent, child, inside=""):
    return f'<joint name="{name}" type="{kind}"><parent link="{parent}"/><child link="{child}"/>{inside}</joint>'


def mesh(name, material=""):
    return f'<visual><geometry><mesh filename="{name}" scale=".001 .001 .001"/></geometry>{material}</visual>'


def load(folder, *elements, settings="position = [0, 0, 0.3]", copies=1, head="", encoding="utf-8"):
    (folder / "kit/urdf").mkdir(parents=True, exist_ok=True)
    (folder / "kit/meshes").mkdir(exist_ok=True)
    trimesh.creation.box((40, 40, 40)).export(folder / "kit/meshes/a part.STL", "stl")
    (folder / "kit/urdf/kit.urdf").write_text(f'{head}<robot name="kit">{"".join(elements)}</robot>', encoding)
    (folder / "scene.toml").write_text(f'[[object]]\nmesh = "kit/urdf/kit.urdf"\n{settings}\n' * copies)
    return load_scene(folder / "scene.toml")


def first_frame(scene):
    with Session(scene, []) as session:
        return session.tick()


def test_links_are_where_pybullet_puts_them(tmp_path):
    origin = '<origin xyz=".1 .02 .05" rpy=".3 -.5 1"/><axis xyz="0 .6 .8"/>'
    scene = load(
        tmp_path,
        *(link("world", ""), link("base"), link("gimbal", ""), link("arm"), link("handle"), link("tip")),
        joint("mount", "fixed", "world", "base", origin),
        joint("pan", "revolute", "base", "gimbal", origin + LIMIT.format(0.4)),
        joint("tilt", "revolute", "gimbal", "arm", origin + LIMIT.format(0.7)),
        joint("weld", "fixed", "arm", "handle", origin),
        joint("reach", "prismatic", "handle", "tip", origin + LIMIT.format(0.1)),
        settings="position = [0.1, 0, 0.3]\nrotation = [0, 0, 30]",
    )
    frame, client = first_frame(scene), pybullet.connect(pybullet.DIRECT)
    assert frame.joints == pytest.approx({"pan": 0.4, "tilt": 0.7, "reach": 0.1})
    turn = Rotation.from_euler("z", 30, True).as_quat()
    model = pybullet.loadURDF(str(tmp_path / "kit/urdf/kit.urdf"), (0.1, 0, 0.3), turn, physicsClientId=client)
    for number, value in zip((1, 2, 4), frame.joints.values(), strict=True):
        pybullet.resetJointState(model, number, value, physicsClientId=client)
    assert [item.name for item in scene.objects] == ["base", "arm", "tip"]
    for own, number in zip(frame.poses, (0, 2, 4), strict=True):
        position, orientation = pybullet.getLinkState(model, number, 0, 1, client)[4:6]
        assert own[:3] == pytest.approx(position, abs=1e-5)
        assert abs(own[3:] @ orientation) == pytest.approx(1)
    pybullet.disconnect(client)


@pytest.mark.parametrize(
    "name",
    [
        "package://kit/meshes/a%20part.STL",
        "package://renamed/meshes/a part.STL",
        "../meshes/a part.STL",
        "meshes\\a part.STL",
        "file:///home/author/kit/meshes/a part.STL",
    ],
)
def test_a_mesh_is_found_as_people_name_it(tmp_path, name):
    scene = load(tmp_path, link("base", mesh(name)), settings="", encoding="utf-16")
    assert first_frame(scene).poses[0, 2] == pytest.approx(0.02)
    assert (scene.objects[0].mass, scene.objects[0].fixed) == (0.2, False)


def test_heavy_links_on_a_light_loose_root_come_to_lie_on_the_table(tmp_path):
    masses, hinge = (0.02, 0.5, 0.5, 0.1), '<origin xyz="0 0 .06"/><axis xyz="0 1 0"/><limit lower="-1" upper="1"/>'
    scene = load(
        tmp_path,
        *(link(number, f'{BOX}<inertial><mass value="{mass}"/></inertial>') for number, mass in enumerate(masses)),
        *(joint(number, "revolute", number, number + 1, hinge) for number in range(3)),
        settings="position = [0, 0, 0.06]\nrotation = [0, 30, 0]",
    )
    with Session(scene, []) as session:
        frames = [session.tick() for _ in range(360)]
    assert frames[-1].poses[:, 2] == pytest.approx(0.022, abs=0.007)


def test_two_copies_keep_their_own_links_and_mimics(tmp_path):
    mimic = '<mimic joint="b" multiplier="2" offset="0.1"/>'
    scene = load(
        tmp_path,
        *(link(name) for name in ("base", "left", "right")),
        joint("a", "continuous", "base", "left", mimic),
        joint("b", "prismatic", "base", "right", '<limit lower="0" upper="0.1"/><axis xyz="0 0 1"/>'),
        settings="fixed = true\nscale = 2",
        copies=2,
    )
    assert [item.parent for item in scene.objects] == ["", "base", "base", "", "base-2", "base-2"]
    assert scene.objects[5].joints[0].follows == "a-2"
    assert scene.objects[5].joints[0].limits == (0, 0.2)
    assert first_frame(scene).joints == pytest.approx({"a": 0.1, "b": 0, "a-2": 0.1, "b-2": 0}, abs=1e-5)


@pytest.mark.parametrize(
    ("elements", "words"),
    [
        ([link("a", mesh("package://kit/meshes/gone.stl"))], 'mesh "package://kit/meshes/gone.stl" is not there'),
        ([link("a", mesh("kit.urdf"))], "not a mesh format"),
        ([link("a"), link("b"), joint("j", "planar", "a", "b")], "planar joint j is not supported"),
        ([link("a"), link("b"), joint("j", "fixed", "a", "b"), joint("k", "fixed", "b", "a")], "loop"),
        ([link("a"), joint("j", "fixed", "a", "b")], 'link "b" that is not there'),
        ([link("a"), link("a")], "same name"),
        ([link("a"), link("b"), joint("j", "continuous", "a", "b", '<mimic joint="k"/>')], 'follow "k"'),
        ([link("a"), link("b"), joint("j", "revolute", "a", "b", '<axis xyz="0 nan 0"/>')], "joint j"),
        ([link("a"), link("b"), joint("j", "revolute", "a", "b", '<origin xyz="0 x 0"/>')], "value"),
        ([link("a", BOX.replace(".04 ", "40 "))], "smaller scale"),
        ([link("a", "<visual><geometry><cone/></geometry></visual>")], "<cone>"),
        ([link("a", "<visual><geometry><sphere/></geometry></visual>")], "radius"),
        ([link("a", "")], "no shape"),
        (['<xacro:include filename="x"/>'], "run xacro"),
        (["<link>"], "XML is damaged"),
        ([link(f"n{number}") for number in range(501)], "over 500 links"),
    ],
)
def test_a_fault_is_named_in_one_line(tmp_path, elements, words):
    with pytest.raises(InputError, match=f"kit.urdf: .*{words}") as caught:
        load(tmp_path, *elements)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_entities_are_refused(tmp_path, encoding):
    with pytest.raises(InputError, match="XML entity"):
        load(tmp_path, link("&a;"), head='<!DOCTYPE robot [<!ENTITY a SYSTEM "notes.txt">]>', encoding=encoding)


def test_a_clip_has_a_model_and_its_recording_only_meshes_and_textures(tmp_path):

    (tmp_path / "kit").mkdir()
    (tmp_path / "kit/notes.txt").write_text("private words")
    Image.new("RGB", (4, 4), (200, 30, 30)).save(tmp_path / "kit/red.png")
    with (tmp_path / "kit/red.png").open("ab") as picture:
        picture.write(b"private words")
    material = '<material name="m"><texture filename="package://kit/red.png"/></material>'
    rail = joint("rail", "prismatic", "world", "box", '<axis xyz="0 -1 0"/><limit lower="0" upper="0.3"/>')
    scene = load(tmp_path, link("box", mesh("../meshes/a part.STL", material)), rail, "<gazebo>../notes.txt</gazebo>")
    assert load_appearance(scene.objects[0])[0].picture.getpixel((0, 0))[:3] == (200, 30, 30)
    hand = Hand("side", (0, 0, 0.2), 0.04).move((0, -0.15, 0))
    start = {"object_position": (0, 0, 0.2), "object_quaternion_xyzw": (0, 0, 0, 1), "object_mass": 0.3}
    np.savez(tmp_path / "c.npz", joints=hand.frames, fps=FPS, side="right", object_mesh="kit/urdf/kit.urdf", **start)
    result = replay(tmp_path / "c.npz", record=StartRecording(str(tmp_path / "c.mcap")))
    assert len(result.joint_position["rail"]) == len(hand.frames)
    assert result.joint_position["rail"][-1] > 0.13
    assert result.object_position[-1] == pytest.approx([0, -result.joint_position["rail"][-1], 0.2])
    with (tmp_path / "c.mcap").open("rb") as file:
        archives = [own.data for own in make_reader(file).iter_attachments() if own.name.endswith(".zip")]
    with zipfile.ZipFile(io.BytesIO(*archives)) as archive:
        assert archive.namelist() == ["mesh.glb"]
        assert b"private" not in archive.read("mesh.glb")
    (tmp_path / "kit").rename(tmp_path / "elsewhere")
    assert replay(tmp_path / "c.mcap").joint_position["rail"][-1] == result.joint_position["rail"][-1]


def textured(name):
    return link("box", mesh("../meshes/a part.STL", f'<material name="m"><texture filename="{name}"/></material>'))


@pytest.mark.parametrize("name", ["../../photos/me.png", "{}/photos/me.png", "package://photos/me.png", "link.png"])
def test_a_picture_from_outside_the_package_is_refused(tmp_path, name):
    (tmp_path / "photos").mkdir()
    (tmp_path / "kit/urdf").mkdir(parents=True)
    Image.new("RGB", (4, 4)).save(tmp_path / "photos/me.png")
    if name == "link.png":
        try:
            (tmp_path / "kit/urdf/link.png").symlink_to(tmp_path / "photos/me.png")
        except OSError:
            pytest.skip("links are not allowed here")
    with pytest.raises(InputError, match="outside the model's package"):
        load(tmp_path, textured(name.format(tmp_path)))


@pytest.mark.parametrize("private", ["work/assets/me.png", "work/textures/me.png", "project/doc/me.png"])
def test_a_picture_of_another_project_is_refused(tmp_path, private):
    (tmp_path / "project").mkdir()
    (tmp_path / "project/package.xml").write_text("<package/>")
    (tmp_path / private).parent.mkdir(parents=True)
    Image.new("RGB", (4, 4)).save(tmp_path / private)
    with pytest.raises(InputError, match="outside the model's package"):
        load(tmp_path, textured(tmp_path / private))


def test_a_model_in_the_home_folder_does_not_own_everything_there(tmp_path, monkeypatch):
    monkeypatch.setattr("pathlib.Path.home", lambda: tmp_path / "kit")
    for folder in ("photos", "textures"):
        (tmp_path / "kit" / folder).mkdir(parents=True)
        Image.new("RGB", (4, 4)).save(tmp_path / "kit" / folder / "a.png")
    assert load_appearance(load(tmp_path, textured("../textures/a.png")).objects[0])[0].picture
    with pytest.raises(InputError, match="outside the model's package"):
        load(tmp_path, textured("../photos/a.png"))
    (tmp_path / "kit/a.obj").write_text("map_Kd photos/a.png\nmap_Kd textures/a.png\n")
    assert side_files(tmp_path / "kit/a.obj") == ["textures/a.png"]


def test_a_texture_may_be_in_another_package(tmp_path):
    (tmp_path / "paints").mkdir()
    (tmp_path / "paints/package.xml").write_text("<package/>")
    Image.new("RGB", (4, 4), "red").save(tmp_path / "paints/red.png")
    scene = load(tmp_path, textured("package://paints/red.png"))
    assert load_appearance(scene.objects[0])[0].picture.getpixel((0, 0))[:3] == (255, 0, 0)


@pytest.mark.parametrize(("name", "is_shown"), [("../images/red.png", True), ("../../images/red.png", False)])
def test_a_mesh_has_the_pictures_of_its_own_package(tmp_path, name, is_shown):
    for folder in ("kit/parts", "kit/images", "images"):
        (tmp_path / folder).mkdir(parents=True)
    Image.new("RGB", (4, 4), "red").save(tmp_path / "kit/parts" / name)
    (tmp_path / "kit/parts/a.mtl").write_text(f"newmtl m\nKd 1 1 1\nmap_Kd {name}\n")
    (tmp_path / "kit/parts/a.obj").write_text(
        "mtllib a.mtl\nusemtl m\nv 0 0 0\nv 40 0 0\nv 0 40 9\nvt 0 0\nvt 1 0\nvt 0 1\nf 1/1 2/2 3/3\n"
    )
    picture = load_appearance(load(tmp_path, link("a", mesh("../parts/a.obj"))).objects[0])[0].picture
    assert bool(picture and picture.getpixel((0, 0))[:3] == (255, 0, 0)) == is_shown


@pytest.mark.parametrize("xyz", ["0.1, 0, 0.2", "0.1,0,0.2", "0.1. 0 0.2", "$(optenv PLACE 0.1 0 0.2)"])
def test_slips_that_other_programs_read_past_change_nothing(tmp_path, xyz):
    shape = BOX.replace("</geometry>", '<material name="m"><color rgba="1 0 0 1"/></material></geometry>')
    shape += '<inertial><mass value="0.3"/><inertia ixx=""/></inertial>'
    scene = load(tmp_path, link("a"), link("b", shape), joint("j", "continuous", "a", "b", f'<origin xyz="{xyz}"/>'))
    assert (scene.objects[1].position, scene.objects[1].mass) == (pytest.approx((0.1, 0, 0.2)), 0.3)


def test_a_decimal_comma_is_not_taken_for_two_numbers(tmp_path):
    with pytest.raises(InputError, match="0,1"):
        load(tmp_path, link("a"), link("b"), joint("j", "continuous", "a", "b", '<origin xyz="0,1 0 0"/>'))


def test_a_base_with_a_mass_of_zero_is_fixed(tmp_path):
    base = link("a", BOX + '<inertial><mass value="0"/></inertial>')
    assert load(tmp_path, base, link("b"), joint("j", "continuous", "a", "b")).objects[0].fixed
    assert not load(tmp_path, base).objects[0].fixed


def test_a_cart_stands_on_light_wheels(tmp_path):
    wheel = '<visual><origin rpy="1.5708 0 0"/><geometry><cylinder radius=".02" length=".02"/></geometry></visual>'
    elements = [link("cart", BOX.replace(".04 .04 .04", ".2 .1 .02") + '<inertial><mass value="1"/></inertial>')]
    for number, (x, y) in enumerate([(0.08, 0.05), (0.08, -0.05), (-0.08, 0.05), (-0.08, -0.05)]):
        axle = f'<origin xyz="{x} {y} -.04"/><axis xyz="0 1 0"/>'
        elements += [link(number, wheel + '<inertial><mass value="0.01"/></inertial>')]
        elements += [joint(number, "continuous", "cart", number, axle)]
    with Session(load(tmp_path, *elements, settings=""), []) as session:
        frames = [session.tick() for _ in range(360)]
    assert frames[-1].poses[1:, 2] == pytest.approx(0.02, abs=0.001)


def weighted(name, mass, x, moment, shape='<visual><geometry><box size=".2 .04 .04"/></geometry></visual>'):
    inertia = f'<inertia ixx="{moment}" iyy="{moment}" izz="{moment}" ixy="0" ixz="0" iyz="0"/>'
    return link(name, f'{shape}<inertial><origin xyz="{x} 0 0"/><mass value="{mass}"/>{inertia}</inertial>')


@pytest.mark.parametrize(
    ("x", "moment", "centre", "moments"),
    [(0.06, 1e-3, 0.06, [2e-3] * 3), (0.06, 1, 0.06, None), (0.06, "?", 0.06, None), (0.5, 1e-3, 0, None)],
)
def test_a_stated_centre_of_mass_and_inertia_are_used_where_the_shape_could_have_them(
    tmp_path, x, moment, centre, moments
):
    shape = load_shape(load(tmp_path, weighted("bar", 0.5, x, moment)).objects[0])
    assert shape.inertial_to_object[:3] == pytest.approx([centre, 0, 0], abs=1e-6)
    assert shape.moments == pytest.approx(moments or np.array([0.0032, 0.0416, 0.0416]) / 12, rel=1e-4)


def test_a_welded_weight_moves_the_centre_of_mass(tmp_path):
    weld = joint("weld", "fixed", "bar", "head", '<origin xyz="0 0.01 0" rpy="0 0 3.14159265"/>')
    scene = load(
        tmp_path, weighted("bar", 0.1, 0, 1e-4), weighted("head", 0.3, 0.08, 0, ""), weld, settings="scale = 2"
    )
    shape = load_shape(scene.objects[0])
    assert shape.inertial_to_object[:3] == pytest.approx([-0.12, 0.015, 0], abs=1e-6)
    assert shape.moments.max() == pytest.approx(4 * (1e-4 + 0.075 * (0.08**2 + 0.01**2)) / 0.4)
