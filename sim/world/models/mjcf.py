"""MJCF, through MuJoCo's own compiler."""

import math
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace
from PIL import Image
from trimesh import Trimesh
from trimesh.transformations import quaternion_matrix

from sim.errors import InputError
from sim.world.meshes.assembly import painted_piece, primitive
from sim.world.meshes.paint import Paint, linear
from sim.world.meshes.parts import MOST_PIXELS
from sim.world.meshes.stated_inertia import pseudo_inertia
from sim.world.models.links import (
    ModelLink,
    box_mapping,
    capsule,
    check_counts,
    check_numbers,
    check_texture,
    read_xml,
    unsupported,
)
from sim.world.scene import Joint

SHOWN_GROUPS = 3  # as in MuJoCo's viewer
MOST_FILES = 200
PLAIN_RGBA = (0.5, 0.5, 0.5, 1.0)  # a geom with any other overrides its material's


def read_mjcf(path: Path) -> list[ModelLink]:
    try:
        import mujoco
    except ImportError:
        raise InputError('reading MJCF needs MuJoCo; install it with: pip install "glovesim[mjcf]"') from None

    _check_text(path)
    mujoco.set_mju_user_warning(lambda _: None)  # or it writes a log file into the working folder
    try:
        spec = mujoco.MjSpec.from_file(str(path))
        check_counts(len(spec.bodies), len(spec.geoms))
        if any(texture.width * texture.height > MOST_PIXELS for texture in spec.textures):
            raise InputError(f"a texture has over {MOST_PIXELS:,} pixels; scale it down")
        for name in filter(None, (name for texture in spec.textures for name in (texture.file, *texture.cubefiles))):
            check_texture(path.parent / spec.texturedir.replace("\\", "/") / name.replace("\\", "/"), path)
        spec.memory = -1
        with warnings.catch_warnings(action="ignore"):  # they are about MuJoCo's own physics
            model = spec.compile()
    except InputError:
        raise
    except (ValueError, mujoco.FatalError) as error:
        raise InputError(f"MuJoCo cannot read it ({' '.join(str(error).split())[:300]}); correct that") from None
    for name in (
        "body_pos",
        "body_quat",
        "geom_pos",
        "geom_quat",
        "geom_size",
        "geom_rgba",
        "mat_rgba",
        "mat_texrepeat",
    ):
        check_numbers(f"a {name.replace('_', ' ')}", getattr(model, name))
    if model.tendon_limited.any() or model.tendon_stiffness.any():
        raise unsupported("a tendon with limits or a spring", "give those to the joints")
    joints, pictures, links = _joints(model, mujoco), _Pictures(model), list[ModelLink]()
    check_counts(triangles=_count_triangles(model, mujoco))
    for number in range(model.nbody):
        body = model.body(number)
        own = range(body.jntadr[0], body.jntadr[0] + body.jntnum[0])
        link = ModelLink(body.name, int(body.parentid[0]) if number else None, _matrix(body.pos, body.quat))
        link.joints, link.mass = [joints[joint] for joint in own if joint in joints], float(body.mass[0])
        link.pseudo_inertia = pseudo_inertia(link.mass, np.diag(body.inertia), _matrix(body.ipos, body.iquat))
        link.is_loose = len(link.joints) < len(own)
        for geom in map(model.geom, range(body.geomadr[0], body.geomadr[0] + body.geomnum[0])):
            kind = mujoco.mjtGeom(geom.type[0]).name.removeprefix("mjGEOM_").lower()
            if kind == "plane":  # the table takes its place
                continue
            mesh, to_link = _mesh(model, geom, kind), _matrix(geom.pos, geom.quat)
            if geom.group[0] < SHOWN_GROUPS and _rgba(model, geom)[3] > 0:
                paint = _paint(model, geom, mesh, kind, pictures)
                link.seen.append(painted_piece(mesh.triangles, paint).apply_transform(to_link))
            if geom.contype[0] or geom.conaffinity[0]:
                hull = mesh.convex_hull if kind == "mesh" else mesh
                link.colliders.append(painted_piece(hull.triangles, None).apply_transform(to_link))
        links.append(link)
    return links


def _check_text(path: Path) -> None:
    """Refuse what would keep MuJoCo's parser busy, since that unfolds copies as it reads."""
    copies, seen = [1], set[Path]()

    def tags(file: Path) -> Iterator[bytes]:
        seen.add(file.resolve())
        if len(seen) > MOST_FILES:
            raise InputError(f"it includes over {MOST_FILES} files; join them")
        for tag in re.findall(rb"<(?:/?replicate|include|composite|flex)[^<>]*", read_xml(file)):
            name = re.search(rb"""^<include.*?\sfile\s*=\s*["']([^"']*)""", tag, re.DOTALL)
            places = [folder / name[1].decode(errors="replace") for folder in (path.parent, file.parent) if name]
            for other in [place for place in places if place.is_file() and place.resolve() not in seen][:1]:
                yield from tags(other)
            yield tag

    for tag in tags(path):
        if tag.startswith((b"<composite", b"<flex")):
            raise unsupported("a composite or flexible body")
        if tag.startswith(b"</"):
            copies = copies[:-1] or [1]
        elif tag.startswith(b"<replicate"):
            count = re.search(rb"""count\s*=\s*["']\s*\+?(\d{1,12})""", tag)
            copies.append(copies[-1] * int(count[1] if count else 1))
            check_counts(shapes=copies[-1])


def _count_triangles(model: Any, mujoco: Any) -> int:
    """Those of the meshes and the rounded shapes; the other shapes have too few to matter."""
    kinds, types = mujoco.mjtGeom, model.geom_type
    balls = np.isin(types, [int(kinds.mjGEOM_SPHERE), int(kinds.mjGEOM_ELLIPSOID)]).sum()
    rounded = balls * len(primitive("sphere", 1.0).faces) if balls else 0
    rounded += np.sum(types == kinds.mjGEOM_CAPSULE) * len(capsule(1.0, 1.0).faces)
    return int(rounded + model.mesh_facenum[model.geom_dataid[types == kinds.mjGEOM_MESH]].sum())


def _matrix(position: np.ndarray, quaternion_wxyz: np.ndarray) -> np.ndarray:
    matrix = quaternion_matrix(quaternion_wxyz)
    matrix[:3, 3] = position
    return matrix


def _joints(model: Any, mujoco: Any) -> dict[int, Joint]:
    """Every joint but the free ones."""
    joints, kinds = {}, mujoco.mjtJoint
    for own in map(model.joint, range(model.njnt)):
        name, freedom = own.name or model.body(own.bodyid[0]).name or f"joint-{own.id + 1}", own.dofadr[0]
        if own.type[0] == kinds.mjJNT_BALL:
            raise unsupported(f"the ball joint {name}", "use three hinges")
        if own.type[0] != kinds.mjJNT_FREE:
            joints[own.id] = Joint(
                "slider" if own.type[0] == kinds.mjJNT_SLIDE else "hinge",
                name if own.name or model.body_jntnum[own.bodyid[0]] == 1 else f"{name}-{own.id + 1}",
                tuple(own.axis.tolist()),
                tuple(own.pos.tolist()),
                tuple(own.range.tolist()) if own.limited[0] else None,
                start=float(own.qpos0[0]),
                zero=float(own.qpos0[0]),
                friction=float(model.dof_frictionloss[freedom]),
                damping=float(model.dof_damping[freedom]),
                armature=float(model.dof_armature[freedom]),
                spring=float(model.jnt_stiffness[own.id]),
                rest=float(own.qpos_spring[0]),
            )
    for number in np.flatnonzero(model.eq_active0).tolist():
        kind = mujoco.mjtEq(model.eq_type[number]).name.removeprefix("mjEQ_").lower()
        first, second = int(model.eq_obj1id[number]), int(model.eq_obj2id[number])
        offset, ratio, *curved = model.eq_data[number, :5].tolist()
        if kind != "joint" or second < 0 or any(curved) or joints[first].follows:
            raise unsupported(f"this <equality><{kind}>", "only make one joint follow another, in proportion")
        offset += joints[first].zero - ratio * joints[second].zero
        joints[first] = replace(joints[first], follows=joints[second].name, ratio=ratio, offset=offset)
    return _with_buttons_up(joints, model, mujoco)


def _with_buttons_up(joints: dict[int, Joint], model: Any, mujoco: Any) -> dict[int, Joint]:
    """A sprung slider that its own weight would push right in could not be pressed, so its spring takes that weight."""
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    for number, joint in joints.items():
        if joint.type == "slider" and joint.spring and joint.limits and joint.rest == joint.start:
            gears = {number: 1.0}
            gears |= {own: other.ratio for own, other in joints.items() if other.follows == joint.name}
            gears |= {
                own: 1 / joint.ratio for own, other in joints.items() if other.name == joint.follows and joint.ratio
            }
            sag = -sum(gear * data.qfrc_bias[model.jnt_dofadr[own]] for own, gear in gears.items()) / joint.spring
            end = joint.limits[int(sag > 0)]
            if not math.isclose(end, joint.rest) and abs(sag) > abs(end - joint.rest):
                joints[number] = replace(joint, rest=float(joint.rest - sag))
    return joints


def _mesh(model: Any, geom: Any, kind: str) -> Trimesh:
    x, y, z = (2 * geom.size).tolist()
    if kind == "mesh":
        own = model.mesh(geom.dataid[0])
        vertices = model.mesh_vert[own.vertadr[0] : own.vertadr[0] + own.vertnum[0]]
        return Trimesh(vertices, model.mesh_face[own.faceadr[0] : own.faceadr[0] + own.facenum[0]], process=False)
    if kind == "capsule":
        return capsule(x / 2, y)
    if kind in ("sphere", "ellipsoid"):
        return primitive("sphere", x if kind == "sphere" else (x, y, z))
    if kind in ("box", "cylinder"):
        return primitive("box", (x, y, z)) if kind == "box" else primitive("cylinder", (x, x, y))
    raise unsupported(f"a geom of the type {kind}", "use a mesh")


def _rgba(model: Any, geom: Any) -> np.ndarray:
    is_own = geom.matid[0] < 0 or tuple(geom.rgba.tolist()) != PLAIN_RGBA
    return np.asarray(geom.rgba if is_own else model.mat_rgba[geom.matid[0]])


class _Pictures(dict[int, Image.Image]):
    """Each texture as a picture. A cube's is that of its first side."""

    def __init__(self, model: Any) -> None:
        self._model = model

    def __missing__(self, number: int) -> Image.Image:
        model = self._model
        height, width, depth = model.tex_height[number], model.tex_width[number], model.tex_nchannel[number]
        pixels = model.tex_data[model.tex_adr[number] :][: height * width * depth].reshape(height, width, depth)
        pixels = pixels[: width if model.tex_type[number] else height, :, [0, 1, 2] if depth >= 3 else [0, 0, 0]]
        return self.setdefault(number, Image.fromarray(np.ascontiguousarray(pixels)))


def _paint(model: Any, geom: Any, mesh: Trimesh, kind: str, pictures: _Pictures) -> Paint:
    colour, material = linear(_rgba(model, geom)[:3].clip(0, 1)), geom.matid[0]
    texture = int(model.mat_texid[material, 1]) if material >= 0 else -1  # the role of colour
    if texture < 0:
        return Paint(colour)
    own = geom.dataid[0]
    if model.tex_type[texture]:
        uv = box_mapping(mesh)
    elif kind == "mesh" and model.mesh_texcoordadr[own] >= 0:
        corners = model.mesh_facetexcoord[model.mesh_faceadr[own] :][: len(mesh.faces)].ravel()
        uv = model.mesh_texcoord[model.mesh_texcoordadr[own] + corners] * (1, -1) + (0, 1)
    else:
        uv = box_mapping(mesh) * model.mat_texrepeat[material]
    return Paint(colour, uv=uv, picture=pictures[texture])
