"""Where an object starts."""

import math
from collections.abc import Iterable

import numpy as np

from sim.rig.axes import turned_axes
from sim.rig.rotations import Quat, from_rotation_vector, multiply, quat, rotate, unrotate
from sim.world.meshes.collision_mesh import BULLET_MARGIN_M
from sim.world.meshes.shape import Shape
from sim.world.scene import SceneObject

SNAP_M = 0.015  # an object that starts this near the table or a shelf is meant to rest on it
MOST_SUPPORTS = 64
ALLOWED_DEPTH_M = 0.0004  # in the table
FLAT_M, FLAT_SLOPE = 0.001, math.tan(math.radians(2))  # a base that is this near to level counts as on the table


def start_pose(
    item: SceneObject, shape: Shape, fixed: Iterable[tuple[SceneObject, Shape]] = ()
) -> tuple[np.ndarray, bool]:
    """The object's pose, and whether it is at rest: at the table's height, or on one of the fixed objects.

    One that is given inside the table is lifted out.
    """
    orientation = from_degrees(item.rotation)
    if item.fixed and len(item.position) == 3:
        return np.array([*item.position, *orientation]), True
    resting_z = -(shape.collision_mesh.hull @ unrotate(orientation, (0.0, 0.0, 1.0))).min()
    if len(item.position) == 3 and item.position[2] >= resting_z + SNAP_M:
        place = np.array([*item.position, *orientation])
        for level in filter(None, (_level_under(item, shape, place[2] - resting_z, *own) for own in fixed)):
            return np.array([*item.position[:2], level + resting_z, *orientation]), True
        return place, False
    resting = item.fixed or item.asleep or is_stable(shape, orientation)
    return np.array([*item.position[:2], resting_z, *orientation]), resting


def depth_in_table(shape: Shape, object_to_world: np.ndarray) -> float:
    """How much deeper than is allowed it lies. Its shape in PyBullet must be too, or it would only fall back."""
    up, level = unrotate(quat(object_to_world[3:].tolist()), (0.0, 0.0, 1.0)), object_to_world[2] + ALLOWED_DEPTH_M
    if (depth := -level - (shape.collision_mesh.hull @ up).min()) > 0:
        depth = min(depth, BULLET_MARGIN_M - level - (np.concatenate(shape.parts) @ up).min())
    return max(float(depth), 0.0)


def is_stable(shape: Shape, orientation: Quat) -> bool:
    """Whether the centre of mass is over the support polygon: the corners that touch the table lie all round it."""
    return _surrounds(_support(shape, orientation))


def _support(shape: Shape, orientation: Quat) -> np.ndarray:
    """The corners on which it stands, as x and y from its centre of mass."""
    corners = (shape.collision_mesh.hull - shape.inertial_to_object[:3]) @ turned_axes(orientation)
    x, y, z = (corners - corners[corners[:, 2].argmin()]).T
    return np.array(corners[z <= FLAT_M + FLAT_SLOPE * np.hypot(x, y), :2])


def _surrounds(support: np.ndarray) -> bool:
    bearings = np.sort(np.arctan2(support[:, 1], support[:, 0]))
    return len(support) > 0 and bool(np.diff(bearings, append=bearings[0] + 2 * math.pi).max() < math.pi)


def _level_under(item: SceneObject, shape: Shape, base: float, below: SceneObject, its_shape: Shape) -> float | None:
    """The height of a fixed object's level face that is near an object's base, if the object can stand on that."""
    place, orientation = start_pose(below, its_shape)[0], from_degrees(item.rotation)
    axes, triangles = turned_axes(quat(place[3:].tolist())), its_shape.collision_mesh.triangles
    faces = triangles[triangles[:, 3] @ axes[:, 2] > math.cos(math.radians(0.5)), :3] @ axes + place[:3]
    faces = faces[np.abs(faces[:, 0, 2] - base) < SNAP_M]
    support = _support(shape, orientation) if len(faces) else np.zeros((0, 2))
    support = support[:: len(support) // MOST_SUPPORTS + 1]
    centre = np.add(item.position, shape.inertial_to_object[:3] @ turned_axes(orientation))
    sides, offsets = np.roll(faces, -1, axis=1) - faces, (support + centre[:2])[:, None, None] - faces[..., :2]
    is_over = (sides[..., 0] * offsets[..., 1] - sides[..., 1] * offsets[..., 0] > -1e-9).all(axis=2)
    heights = np.where(is_over, faces[:, 0, 2], -np.inf).max(axis=1, initial=-np.inf)
    if (level := heights.max(initial=-np.inf)) == -np.inf:
        return None
    return float(level) if item.asleep or _surrounds(support[heights > level - FLAT_M]) else None


def bounds(shape: Shape, object_to_world: np.ndarray) -> np.ndarray:
    """The lowest and the highest corner of the box round an object, along the world's axes."""
    turn = quat(object_to_world[3:].tolist())
    reach = turned_axes(turn).T @ shape.corners.T
    return np.array([reach.min(axis=1), reach.max(axis=1)]) + object_to_world[:3]


def from_degrees(rotation: tuple[float, float, float]) -> Quat:
    x, y, z = (math.radians(angle) for angle in rotation)
    about_x_then_y = multiply(from_rotation_vector((0, y, 0)), from_rotation_vector((x, 0, 0)))
    return multiply(from_rotation_vector((0, 0, z)), about_x_then_y)


def to_degrees(orientation: Quat) -> tuple[float, float, float]:
    """A scene's `rotation` for a quaternion."""
    ahead = rotate(orientation, (1.0, 0.0, 0.0))
    y = math.degrees(math.atan2(-ahead[2], math.hypot(ahead[0], ahead[1])))
    z = math.degrees(math.atan2(ahead[1], ahead[0]))
    # What is left is about X, which stays true where Y is ±90° and Z is arbitrary.
    across = unrotate(from_degrees((0.0, y, z)), rotate(orientation, (0.0, 1.0, 0.0)))
    return math.degrees(math.atan2(across[2], across[1])), y, z
