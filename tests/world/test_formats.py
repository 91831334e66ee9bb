"""glTF, DAE, 3MF and OFF, shapes with no file, and objects of several parts."""

import io
import json
import zipfile

import numpy as np
import pytest
import trimesh
from PIL import Image

from sim import InputError, load_scene
from sim.view.appearance import load_appearance
from sim.world.meshes.paint import linear
from sim.world.meshes.reader import load_geometry, load_model, load_pieces
from sim.world.meshes.shape import load_shape
from sim.world.meshes.side_files import side_files
from sim.world.scene import MeshFile, SceneObject


def box(extents=(0.08, 0.03, 0.05)):
    return trimesh.creation.box(extents)


def painted_box():
    mesh = box()
    mesh.visual = trimesh.visual.TextureVisuals(mesh.vertices[:, :2], image=Image.new("RGB", (4, 4), (9, 99, 199)))
    return mesh


def write_gltf(folder, mesh):
    """As Blender writes it: the buffer and the picture beside it, with spaces in their names."""
    files = trimesh.Scene(mesh).export(file_type="gltf", merge_buffers=True)
    tree = json.loads(files.pop("model.gltf"))
    (folder / "my box.bin").write_bytes(*files.values())
    (folder / "maps").mkdir(exist_ok=True)
    Image.new("RGB", (4, 4), (9, 99, 199)).save(folder / "maps/my paint.png")
    tree["buffers"][0]["uri"], tree["images"] = "my%20box.bin", [{"uri": "maps/my%20paint.png"}]
    (folder / "box.gltf").write_text(json.dumps(tree))
    return folder / "box.gltf"


def extents(path, **options):
    return load_geometry(MeshFile(str(path), **options)).extents


def only_object(folder, text):
    (folder / "scene.toml").write_text(f"[[object]]\n{text}")
    (item,) = load_scene(folder / "scene.toml").objects
    return item


def test_a_gltf_is_read_with_its_side_files(tmp_path):
    path = write_gltf(tmp_path, painted_box())
    assert extents(path) == pytest.approx([0.08, 0.05, 0.03])
    assert load_appearance(MeshFile(str(path)))[0].picture.getpixel((0, 0))[:3] == (9, 99, 199)
    assert side_files(path) == ["my box.bin", "maps/my paint.png"]
    (tmp_path / "my box.bin").unlink()
    with pytest.raises(InputError, match=r"box\.bin' is missing"):
        extents(path)


def test_two_gltf_files_that_differ_only_in_their_buffers_have_their_own_shapes(tmp_path):
    for factor in (1, 2):
        (folder := tmp_path / str(factor)).mkdir()
        path = write_gltf(folder, box())
        trimesh_faces, data = 12 * 3 * 4, (folder / "my box.bin").read_bytes()
        vertices = np.frombuffer(data[trimesh_faces:], "f4") * factor
        (folder / "my box.bin").write_bytes(data[:trimesh_faces] + vertices.tobytes())
        assert np.ptp(load_shape(SceneObject(str(path))).corners) == pytest.approx(0.08 * factor)


def test_no_other_file_counts_as_a_side_file(tmp_path):
    (folder := tmp_path / "model").mkdir()
    for name in ("private.png", "model/notes.txt", "model/.hidden.png", "model/wallet.bin"):
        (tmp_path / name).write_text("private")
    (folder / "link.png").symlink_to(tmp_path / "private.png")
    tree = json.loads((path := write_gltf(folder, painted_box())).read_text())
    names = ["../private.png", str(tmp_path / "private.png"), "notes.txt", ".hidden.png", "link.png", "wallet.bin"]
    tree["images"] += [{"uri": name} for name in names]
    tree["buffers"] += [{"uri": name, "byteLength": 999} for name in names]
    path.write_text(json.dumps(tree))
    assert side_files(path) == ["my box.bin", "maps/my paint.png"]


def test_stated_units_and_up_axes_are_used(tmp_path):
    box((80, 30, 50)).export(tmp_path / "a.3mf")
    box().export(tmp_path / "a.off")
    dae = trimesh.exchange.dae.export_collada(box((8, 3, 5))).decode()
    (tmp_path / "y.dae").write_text(dae := dae.replace("<up_axis>", '<unit name="cm" meter="0.01"/><up_axis>'))
    (tmp_path / "z.dae").write_text(dae.replace("Y_UP", "Z_UP"))
    for name in ("a.3mf", "a.off", "z.dae"):
        assert extents(tmp_path / name) == pytest.approx([0.08, 0.03, 0.05])
    assert extents(tmp_path / "y.dae") == pytest.approx([0.08, 0.05, 0.03])
    assert extents(tmp_path / "a.3mf", units="mm") == pytest.approx([0.08, 0.03, 0.05])
    assert extents(tmp_path / "y.dae", scale=(1, 2, 3)) == pytest.approx([0.08, 0.1, 0.09])
    assert len(load_appearance(MeshFile(str(tmp_path / "z.dae")))) == 1


@pytest.mark.parametrize("suffix", ["dae", "3mf", "off"])
def test_a_file_that_is_cut_short_is_refused(tmp_path, suffix):
    box((80, 30, 50)).export(path := tmp_path / f"a.{suffix}")
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(InputError, match=r"damaged|cut short"):
        extents(path, units="mm")


def test_a_file_that_unfolds_without_end_is_refused(tmp_path):
    nodes = (f'<node id="{n}">' + f'<instance_node url="#{n + 1}"/>' * 2 + "</node>" for n in range(40))
    (tmp_path / "a.dae").write_text(
        f'<COLLADA>{"".join(nodes)}<visual_scene><instance_node url="#0"/></visual_scene></COLLADA>'
    )
    objects = (f'<object id="{n}">' + f'<component objectid="{n + 1}"/>' * 2 + "</object>" for n in range(40))
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("3D/3dmodel.model", f'<model>{"".join(objects)}<build><item objectid="0"/></build></model>')
    (tmp_path / "a.3mf").write_bytes(buffer.getvalue())
    for name in ("a.dae", "a.3mf"):
        with pytest.raises(InputError, match="over 10,000 parts"):
            extents(tmp_path / name)


@pytest.mark.parametrize(("shape", "share"), [("box", 1), ("cylinder", np.pi / 4), ("sphere", np.pi / 6)])
def test_a_shape_needs_no_file(tmp_path, shape, share):
    item = only_object(tmp_path, f'shape = "{shape}"\nsize = [0.02, 0.04, 0.1]')
    mesh = load_geometry(item)
    assert item.name == shape
    assert mesh.bounds == pytest.approx(np.outer([-1, 1], [0.01, 0.02, 0.05]))
    assert mesh.volume == pytest.approx(share * 0.02 * 0.04 * 0.1, rel=0.01)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("mass = 1", "no mesh"),
        ('shape = "box"', "no size"),
        ('shape = "cube"\nsize = 0.1', "choose from box"),
        ('shape = "box"\nsize = 0.1\nmesh = "mug"', "both a mesh and a shape"),
        ('size = 0.1\nmesh = "mug"', "give a mesh a scale"),
        ('shape = "box"\nsize = [0.1, 0.1]', "object 1 size"),
        ('shape = "box"\nsize = [80, 30, 50]', 'units = "mm"'),
        ('[[object.part]]\nmesh = "absent.stl"', "absent.stl: no such mesh file"),
    ],
)
def test_a_bad_shape_gets_its_cause(tmp_path, text, words):
    with pytest.raises(InputError, match=words):
        load_pieces(only_object(tmp_path, text))


def test_parts_keep_their_places_and_colours_and_colliders_are_not_seen(tmp_path):
    write_gltf(tmp_path, painted_box())
    item = only_object(
        tmp_path,
        'mesh = "box.gltf"\n'
        '[[object.part]]\nshape = "cylinder"\nsize = [0.01, 0.01, 0.2]\nrotation = [0, 90, 0]\n'
        "position = [0.1, 0, 0.02]\ncolour = [0.8, 0.5, 0.2]\n"
        '[[object.collider]]\nshape = "box"\nsize = 0.5\nposition = [0, 0, 1]',
    )
    seen, (collider,) = load_model(item)
    rod = max(seen, key=lambda piece: len(piece.faces))
    assert rod.bounds == pytest.approx(np.array([[0, -0.005, 0.015], [0.2, 0.005, 0.025]]), abs=1e-6)
    assert collider.bounds.mean(axis=0) == pytest.approx([0, 0, 1])
    textured, plain = sorted(load_appearance(item), key=lambda piece: len(piece.faces))
    assert textured.picture.getpixel((0, 0))[:3] == (9, 99, 199)
    assert plain.attributes["paint"][0, :3] == pytest.approx(linear([0.8, 0.5, 0.2]), abs=0.003)
