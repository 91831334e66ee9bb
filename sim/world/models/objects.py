"""From a model's file to scene objects: one for each set of links that move as one."""

import math
import re
from pathlib import Path

import msgspec
import numpy as np
from msgspec.structs import replace
from scipy.spatial.transform import Rotation
from trimesh import Trimesh
from trimesh.transformations import transform_points

from sim.errors import InputError
from sim.files.names import distinct
from sim.files.settings import unknown
from sim.world.meshes.assembly import assemble_pieces
from sim.world.meshes.reader import LARGEST_M, SMALLEST_M
from sim.world.meshes.stated_inertia import moved
from sim.world.models.links import ModelLink, read_xml
from sim.world.placement import from_degrees, to_degrees
from sim.world.scene import METRES_PER_UNIT, Joint, SceneObject, Table

_UPRIGHT = {"x": (0.0, -90.0, 0.0), "y": (90.0, 0.0, 0.0), "z": (0.0, 0.0, 0.0)}
_VALUES = ("start", "zero", "rest")


def model_objects(item: SceneObject, table: Table) -> list[SceneObject]:
    """`item.mesh` is the model's path. The objects have the item's other settings, and the first has its name."""
    path = Path(item.mesh)
    try:
        if item.joints or item.parent or item.parts or item.colliders or item.softness or np.ptp(item.scale):
            raise InputError("a model takes no joint, parent, part, collider or softness, and only one scale")
        links, is_in_place = _read(path)
        scale = float(np.mean(item.scale)) * METRES_PER_UNIT[item.units]
        bodies = _welded(links, item.fixed, scale)
        if not bodies:
            raise InputError("it has no shape of 2 mm or more; add visual or collision geometry, in metres")
        return _objects(bodies, item, scale, table, is_in_place)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except ValueError as error:  # a word where a number belongs, or too few numbers
        raise InputError(f"{path}: a value cannot be used ({str(error)[:120]}); correct it") from None


def _read(path: Path) -> tuple[list[ModelLink], bool]:
    """The links, and whether the model says how high it is."""
    content = read_xml(path)
    root = re.search(rb"<([A-Za-z][\w:]*)", content)
    if root and root[1] == b"mujoco":
        from sim.world.models.mjcf import read_mjcf

        return read_mjcf(path), False
    if root and root[1] == b"robot":
        from sim.world.models.urdf import WORLD, read_urdf

        links = read_urdf(path, content)
        return links, any(link.name == WORLD for link in links)
    raise InputError("it is neither URDF nor MJCF; give the file that starts with <robot> or <mujoco>")


def _welded(links: list[ModelLink], is_fixed: bool, scale: float) -> list[ModelLink]:
    """Join each link that has no joint to its parent, and pass the joints of a link with no shape to its children."""
    for link in links:
        if not np.isfinite(link.to_parent).all():
            raise InputError(f"the place of {link.name} is not a number; correct it")
        link.is_loose &= not is_fixed
        link.seen = link.seen or link.colliders
    hosts, to_hosts = list(range(len(links))), [np.eye(4)] * len(links)
    is_static = [False] * len(links)
    for number, link in enumerate(links):
        is_static[number] = not (link.joints or link.is_loose) and (link.parent is None or is_static[link.parent])
        if link.parent is not None:
            link.to_parent, link.parent = to_hosts[link.parent] @ link.to_parent, hosts[link.parent]
            host = links[link.parent]
            # Fixed things stay apart if they can, so that each has a fine distance field.
            if not (link.joints or link.is_loose) and (
                not is_static[number] or (host.seen and host.parent is not None)
            ):
                hosts[number], to_hosts[number] = link.parent, link.to_parent
                host.colliders = _moved(link.colliders, link.to_parent) + host.colliders
                host.seen, host.mass = host.seen + _moved(link.seen, link.to_parent), host.mass + link.mass
                host.pseudo_inertia = host.pseudo_inertia + moved(link.pseudo_inertia, link.to_parent)
    kept: dict[int, ModelLink] = {}
    for number, link in enumerate(links):
        while link.parent is not None and (link.parent not in kept or link.is_loose or is_static[number]):
            above = links[link.parent]
            if not link.is_loose:
                link.joints = [_seen_from(joint, link.to_parent) for joint in above.joints] + link.joints
            link.to_parent, link.parent = above.to_parent @ link.to_parent, above.parent
        if hosts[number] == number and link.seen and _size(link) * scale >= SMALLEST_M:
            kept[number] = link
    numbers = {number: place for place, number in enumerate(kept)}
    for link in kept.values():
        link.parent = None if link.parent is None else numbers[link.parent]
    return list(kept.values())


def _moved(pieces: list[Trimesh], matrix: np.ndarray) -> list[Trimesh]:
    return [piece.copy().apply_transform(matrix) for piece in pieces]


def _size(link: ModelLink) -> float:
    return float(np.ptp(np.concatenate([piece.bounds for piece in link.seen]), axis=0).max())


def _seen_from(joint: Joint, child_to_link: np.ndarray) -> Joint:
    turn, shift = child_to_link[:3, :3], child_to_link[:3, 3]
    return replace(
        joint, axis=tuple((joint.axis @ turn).tolist()), anchor=tuple(((joint.anchor - shift) @ turn).tolist())
    )


def _objects(
    links: list[ModelLink], item: SceneObject, scale: float, table: Table, is_in_place: bool
) -> list[SceneObject]:
    joints = _scene_joints(links, scale)
    for link in links:
        link.to_parent[:3, 3] *= scale
        link.seen, link.colliders = (_moved(own, np.diag([scale] * 3 + [1])) for own in (link.seen, link.colliders))
        if not (size := _size(link)) <= LARGEST_M:
            raise InputError(f"{link.name} is {size:.3g} m across, over {LARGEST_M} m; give the model a smaller scale")
    model_to_world = _model_to_world(links, item, table, is_in_place)
    wanted = [link.name or (link.joints[0].name if link.joints else Path(item.mesh).stem) for link in links]
    names, objects = distinct([item.name or wanted[0], *wanted[1:]]), []
    for link, name, own in zip(links, names, joints, strict=True):
        place = link.to_parent if link.parent is not None else model_to_world @ link.to_parent
        is_stated = link.mass > 0 and math.isclose(link.pseudo_inertia[3, 3], link.mass)  # for every welded part
        stated = moved(link.pseudo_inertia, np.diag([scale] * 3 + [1])) if is_stated else None
        made = replace(
            item,
            mesh=str(assemble_pieces(link.seen, link.colliders, stated)),
            units="m",
            up=None,
            scale=1.0,
            name=name,
            mass=min(max(link.mass, 1e-4), 1000.0) if link.mass > 0 else item.mass,
            position=tuple(place[:3, 3].tolist()),
            rotation=to_degrees(tuple(Rotation.from_matrix(place[:3, :3]).as_quat().tolist())),
            fixed=not (own or link.is_loose),
            joints=tuple(_checked(joint) for joint in own),
            parent="" if link.parent is None else names[link.parent],
        )
        objects.append(made)
    return objects


def _model_to_world(links: list[ModelLink], item: SceneObject, table: Table, is_in_place: bool) -> np.ndarray:
    """With no z, it stands on the table, as a mesh does."""
    matrix = np.eye(4)
    turns = Rotation.from_quat([from_degrees(item.rotation), from_degrees(_UPRIGHT[item.up or "z"])])
    matrix[:3, :3], matrix[:3, 3] = (turns[0] * turns[1]).as_matrix(), (*item.position, 0.0)[:3]
    places: list[np.ndarray] = []
    for link in links:
        places.append((matrix if link.parent is None else places[link.parent]) @ link.to_parent)
    corners = [transform_points(own.vertices, to) for link, to in zip(links, places, strict=True) for own in link.seen]
    low, high = (pick(np.concatenate(corners), axis=0) for pick in (np.min, np.max))
    if len(item.position) == 2 and not is_in_place:
        matrix[2, 3] -= low[2]
        if table.is_under(*item.position) and not table.is_under(*(middle := (low + high)[:2] / 2)):
            matrix[:2, 3] += item.position - middle
    elif all(link.is_loose or link.parent is not None for link in links):
        matrix[2, 3] -= min(low[2], 0.0)
    return matrix


def _scene_joints(links: list[ModelLink], scale: float) -> list[list[Joint]]:
    """Of joints that move together, the first leads and the others follow it. Angles become degrees."""
    by_name = {joint.name: joint for link in links for joint in link.joints}
    leaders: dict[str, tuple[Joint, float, float]] = {}  # for the joint that the file has lead: a, and b, in a q + b

    def converted(joint: Joint) -> Joint:
        root, ratio, offset, unit = joint, 1.0, 0.0, _per_unit(joint, scale)
        for _ in by_name:
            if root.follows in by_name:
                root, ratio, offset = by_name[root.follows], ratio * root.ratio, offset + ratio * root.offset
        if root.follows in by_name:
            raise InputError(f"the joint {joint.name} follows itself; take out one mimic")
        if root.follows:
            raise InputError(unknown("joint to follow", root.follows, list(by_name)))
        values = {name: getattr(joint, name) * unit for name in _VALUES}
        values["anchor"] = tuple(scale * value for value in joint.anchor)
        if joint is not root:
            values["start"] = (ratio * root.start + offset) * unit
        limits = joint.limits and (joint.limits[0] * unit, joint.limits[1] * unit)
        own = replace(joint, follows="", ratio=1.0, offset=0.0, limits=limits, **values)
        if ratio == 0:
            return replace(own, limits=(offset * unit, offset * unit))
        if root.name not in leaders:
            leaders[root.name] = joint, ratio, offset
            return own
        leader, lead_ratio, lead_offset = leaders[root.name]
        ratio /= lead_ratio
        offset -= ratio * lead_offset
        return replace(own, follows=leader.name, ratio=ratio * unit / _per_unit(leader, scale), offset=offset * unit)

    return [[converted(joint) for joint in link.joints] for link in links]


def _per_unit(joint: Joint, scale: float) -> float:
    return scale if joint.type == "slider" else math.degrees(1)


def _checked(joint: Joint) -> Joint:
    """As if it had come from a scene file. A limit beyond a scene's is none."""
    if joint.limits:
        joint = replace(joint, limits=(max(joint.limits[0], -1e6), min(joint.limits[1], 1e6)))
    try:
        return msgspec.convert(msgspec.structs.asdict(joint), Joint)
    except msgspec.ValidationError as error:
        raise InputError(f"the joint {joint.name} has an impossible value ({error}); correct it") from None
