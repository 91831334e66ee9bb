"""URDF, through yourdfpy."""

import io
import math
import re
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote
from xml.etree.ElementTree import Element, ParseError, tostring

import numpy as np
import yourdfpy
from defusedxml import ElementTree
from PIL import Image
from trimesh import Trimesh

from sim.errors import InputError
from sim.world.meshes.assembly import painted_piece, primitive
from sim.world.meshes.paint import Paint, linear, paint_of
from sim.world.meshes.parts import decode_texture
from sim.world.meshes.reader import read_pieces
from sim.world.meshes.stated_inertia import pseudo_inertia
from sim.world.models.links import (
    ModelLink,
    box_mapping,
    capsule,
    check_counts,
    check_numbers,
    check_texture,
    unsupported,
)
from sim.world.scene import Joint, MeshFile, Primitive

WORLD = "world"
_TYPES = ("revolute", "continuous", "prismatic")
_UNUSED = ("safety_controller", "calibration")
_NUMBERS = ("xyz", "rpy", "size", "rgba", "radius", "length", "lower", "upper", "value", "effort", "velocity")


def read_urdf(path: Path, content: bytes) -> list[ModelLink]:
    robot = _parse(content)
    check_counts(len(robot.links), sum(len(link.visuals) + len(link.collisions) for link in robot.links))
    sources, children = {link.name: link for link in robot.links}, defaultdict(list)
    if len(sources) < len(robot.links) or len({joint.name for joint in robot.joints}) < len(robot.joints):
        raise InputError("two links or two joints have the same name; give each its own")
    for joint in robot.joints:
        for name in {joint.parent, joint.child} - {*sources, WORLD}:
            raise InputError(f'the joint {joint.name} names a link "{name}" that is not there; correct the name')
        children[joint.parent].append(joint)
    carried = [joint.child for joint in robot.joints]
    roots = [name for name in dict.fromkeys([*sources, *children]) if name not in carried]
    if len(set(carried)) < len(carried):
        raise unsupported("a loop of joints", "give each link one parent")
    shapes, links, names = _Shapes(path, robot), list[ModelLink](), set[str]()
    waiting: list[tuple[str, int | None, Any]] = [(name, None, None) for name in reversed(roots)]
    while waiting:
        name, parent, joint = waiting.pop()
        link = ModelLink(name, parent, is_loose=joint.type == "floating" if joint else name != WORLD)
        if joint:
            link.to_parent, link.joints = _matrix(joint.origin), _joints(joint)
        if joint and joint.limit:
            link.effort, link.speed = joint.limit.effort or 0.0, joint.limit.velocity or 0.0
        if source := sources.get(name):
            link.seen = [piece for visual in source.visuals for piece in shapes.pieces(visual, True)]
            link.colliders = [piece for collision in source.collisions for piece in shapes.pieces(collision, False)]
            link.mass = (source.inertial and source.inertial.mass) or 0.0
            if (stated := source.inertial) and (stated.origin is not None or stated.inertia is not None):
                inertia = np.zeros((3, 3)) if stated.inertia is None else stated.inertia
                link.pseudo_inertia = pseudo_inertia(link.mass, inertia, _matrix(stated.origin))
            if source.inertial and source.inertial.mass == 0 and link.seen and not joint and _moves(robot):
                link.is_loose = False  # as PyBullet marks a fixed base
        waiting += [(child.child, len(links), child) for child in reversed(children[name])]
        links.append(link)
        names.add(name)
    if not set(sources) <= names:
        raise unsupported("a loop of joints", "leave one link with no parent")
    return links


def _moves(robot: Any) -> bool:
    return any(joint.type in _TYPES for joint in robot.joints)


def _parse(content: bytes) -> Any:
    """yourdfpy guesses at broken XML, so it is given only what a strict parser has read."""
    if re.search(rb"<xacro:|\$\{", content):
        raise unsupported("xacro", "run xacro on it first, and give the URDF that this writes")
    try:
        root = ElementTree.fromstring(content.lstrip())
    except (ParseError, ValueError, LookupError) as error:
        raise InputError(f"the XML is damaged ({error}); correct it there") from None
    _tidy(root)
    _check_numbers(root)
    for geometry in root.iterfind("link/*/geometry/*"):
        if geometry.tag == "capsule":  # an extension that PyBullet and Drake read
            geometry.tag, geometry.attrib["filename"] = (
                "mesh",
                "capsule:{radius} {length}".format_map(defaultdict(str, geometry.attrib)),
            )
        elif geometry.tag not in ("box", "cylinder", "sphere", "mesh"):
            raise unsupported(f"the geometry <{geometry.tag}>", "use a box, cylinder, sphere or mesh")
    for joint in root.iterfind("joint"):
        if (kind := joint.get("type")) not in (*_TYPES, "fixed", "floating"):
            raise unsupported(f"the {kind} joint {joint.get('name')}", "use revolute, continuous, prismatic or fixed")
    try:
        return yourdfpy.URDF.load(io.BytesIO(tostring(root)), build_scene_graph=False, load_meshes=False).robot
    except RecursionError:
        raise InputError("its elements nest too deeply; check that each one is closed") from None
    except (KeyError, AttributeError, TypeError, IndexError) as error:
        what = f"the attribute {error}" if isinstance(error, KeyError) else "a parent, a child or a geometry"
        raise InputError(f"an element lacks {what}; check the file with ROS's check_urdf") from None


def _tidy(root: Element) -> None:
    """Mend the slips that PyBullet and ROS read past, and drop what is not used, so that no slip there matters."""
    root.attrib.setdefault("name", "")
    for inertial in root.iterfind("link/inertial"):
        inertial[:] = [own for own in inertial if own.tag != "inertia" or _has_only_numbers(own)]
    for visual in root.iterfind("link/visual"):
        visual.extend(visual.findall("geometry/material"))
    for element in list(root.iter()):
        is_geometry = element.tag == "geometry"
        element[:] = [own for own in element if own.tag not in _UNUSED and not (is_geometry and own.tag == "material")]
        for key in element.attrib.keys() & _NUMBERS:
            text = re.sub(r"\$\(optenv \w+ ([^)]*)\)", r"\1", element.attrib[key])  # its default
            # A comma between digits may be a decimal one, unless the numbers have points or nothing else parts them.
            commas = "," if "." in text or (key in _NUMBERS[:4] and len(text.split()) == 1) else r",(?=\s)"
            element.set(key, re.sub(r"(\.\d+)\.(?!\S)", r"\1", re.sub(commas, " ", text)))


def _has_only_numbers(element: Element) -> bool:
    try:
        return all(abs(float(text)) < 1e9 for text in element.attrib.values())
    except ValueError:
        return False


def _check_numbers(root: Element) -> None:
    """A joint's limits are left out, as exporters write infinity there."""
    for owner in root:
        paths = {
            "link": ("visual//*", "collision//*", "inertial/origin"),
            "joint": ("origin", "axis", "mimic"),
            "material": ("color",),
        }
        for element in (own for path in paths.get(owner.tag, ()) for own in owner.iterfind(path)):
            for key in element.attrib.keys() & {*_NUMBERS, "scale", "multiplier", "offset"}:
                what = f"in the {owner.tag} {owner.get('name')}, the {key} of <{element.tag}>"
                check_numbers(what, [float(own) for own in element.attrib[key].split()])


def _matrix(origin: np.ndarray | None) -> np.ndarray:
    return np.eye(4) if origin is None else origin


def _joints(joint: Any) -> list[Joint]:
    if joint.type not in _TYPES:
        return []
    given: dict[str, Any] = {}
    if joint.type != "continuous" and (limit := joint.limit) and (limit.lower, limit.upper) != (None, None):
        ends = limit.lower or 0.0, limit.upper or 0.0
        given["limits"] = ends if ends[0] <= ends[1] else None  # as PyBullet writes a joint with none
    if dynamics := joint.dynamics:
        given["friction"] = float(dynamics.friction or 0)
        given["damping"] = None if dynamics.damping is None else float(dynamics.damping)
    if mimic := joint.mimic:
        given |= {"follows": mimic.joint, "ratio": mimic.multiplier, "offset": mimic.offset}
    x, y, z = joint.axis.tolist()
    return [Joint("slider" if joint.type == "prismatic" else "hinge", joint.name, (x, y, z), **given)]


class _Shapes:
    """Makes the meshes of visuals and collisions, in their links' frames."""

    def __init__(self, path: Path, robot: Any) -> None:
        self._path, self._triangles = path, 0
        inline = [visual.material for link in robot.links for visual in link.visuals if visual.material]
        self._materials = {own.name: own for own in (*reversed(inline), *robot.materials) if own.color or own.texture}
        self._pictures: dict[Path, Image.Image] = {}
        self._files: dict[Path, list[Trimesh]] = {}

    def pieces(self, element: Any, is_seen: bool) -> list[Trimesh]:
        pieces, source = self._unplaced(element.geometry)
        self._triangles += sum(len(piece.faces) for piece in pieces)
        check_counts(triangles=self._triangles)
        scale = element.geometry.mesh.scale if element.geometry.mesh else None
        to_link = _matrix(element.origin) @ np.diag([*np.broadcast_to(1.0 if scale is None else scale, 3), 1])
        paints = [self._paint(piece, source, element.material) if is_seen else None for piece in pieces]
        return [
            painted_piece(own.triangles, paint).apply_transform(to_link)
            for own, paint in zip(pieces, paints, strict=True)
        ]

    def _unplaced(self, geometry: Any) -> tuple[list[Trimesh], MeshFile]:
        if geometry.mesh and (geometry.mesh.filename or "").startswith("capsule:"):
            radius, length = map(float, geometry.mesh.filename.removeprefix("capsule:").split())
            return [capsule(radius, length)], MeshFile()
        if geometry.mesh:
            file = find_file(self._path, geometry.mesh.filename or "", "mesh")
        else:
            shape: Primitive
            if geometry.box:
                shape, size = "box", tuple(geometry.box.size.tolist())
            elif cylinder := geometry.cylinder:
                shape, size = "cylinder", (2 * cylinder.radius, 2 * cylinder.radius, cylinder.length)
            else:
                shape, size = "sphere", (2 * geometry.sphere.radius,) * 3
            if len(size) != 3 or not all(0 <= extent < math.inf for extent in size):
                raise InputError(f"a {shape} has the size {size}; give lengths in metres")
            return [primitive(shape, size)] * all(size), MeshFile()
        source = MeshFile(str(file), up=None if file.suffix.lower() in (".glb", ".gltf") else "z")  # as in ROS
        if file not in self._files:
            self._files[file] = read_pieces(source, self._path)[0]
        return self._files[file], source

    def _paint(self, piece: Trimesh, source: MeshFile, material: Any) -> Paint | None:
        """A mesh's own colours come first, as in ROS."""
        if material and not (material.color or material.texture):
            material = self._materials.get(material.name)
        own = paint_of(piece, source) if source.mesh else None
        if not material or (own and own.picture):
            return own
        if material.texture and material.texture.filename:
            uv, file = getattr(piece.visual, "uv", None), find_file(self._path, material.texture.filename, "texture")
            package = re.match(r"\s*(?:package://|model://|(?:file://)?\$\(find )([^/)]+)", material.texture.filename)
            check_texture(file, self._path, unquote(package[1]) if package else "")
            picture = self._pictures[file] = self._pictures.get(file) or _picture(file)
            return Paint(np.ones(3), uv=box_mapping(piece) if uv is None else uv[piece.faces.ravel()], picture=picture)
        return own or (Paint(linear(material.color.rgba[:3].clip(0, 1))) if material.color else None)


def _picture(file: Path) -> Image.Image:
    try:
        picture = Image.open(file, formats=("PNG", "JPEG", "BMP", "TGA", "TIFF", "WEBP"))
    except (OSError, Image.DecompressionBombError):
        raise InputError(f"{file}: not a picture that can be read; save the texture as PNG or JPEG") from None
    decode_texture(picture, file)
    return picture.convert("RGB")  # only its pixels go any further


def find_file(model: Path, given: str, what: str) -> Path:
    """A package is looked for in and beside each folder above the model; so is a path from another computer."""
    scheme, _, rest = given.strip().replace("\\", "/").rpartition("://")
    rest = re.sub(r"^\$\(find ([^)]*)\)", r"\1", unquote(rest) if scheme else rest)
    parts, folder = [part for part in rest.split("/") if part], model.resolve().parent
    is_remote = scheme not in ("", "file", "package", "model") or rest.startswith("//")
    places = [folder / rest] * (scheme in ("", "file"))
    places += [above.joinpath(*parts[cut:]) for cut in (0, 1) for above in (folder, *folder.parents)]
    places += [above.joinpath(*parts[cut:]) for cut in range(2, len(parts)) for above in (folder, folder.parent)]
    for place in [] if is_remote else places:
        with suppress(OSError, ValueError):
            if place.is_file():
                return place
    raise InputError(f'the {what} "{given}" is not there; put it, or its package, beside or above the model\'s folder')
