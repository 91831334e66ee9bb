"""The places where one body's vertices and edges may soon touch another body."""

from typing import NamedTuple

import numpy as np

from sim.rig.poses import Pose, compose, invert, pose, transform, untransform
from sim.rig.rotations import rotate, unrotate
from sim.rig.vectors import ZERO, Vec, add, along, clamp, dot, lerp, norm, scale, store, sub, unit, vec
from sim.runtime.compiled import Record, inlined
from sim.world.close_fits.mesh_store import MeshStore
from sim.world.close_fits.motions import velocity_at
from sim.world.close_fits.nearest_surface import FACING_AWAY, least_distance, nearest_surface, row

MOST_CANDIDATES = 1024
SKIN_M = 0.00005  # objects rest this far apart, since from inside a corner the way out is ambiguous
ACCURACY_M = 0.00002
GOOD_FIELD_M = 0.003  # with a larger error, the triangles are searched as well
SAMPLE_SPACING_M = 0.001
LEVEL_SLOPE = 0.02  # an edge that is this nearly level with a face may tip over that face's rim
MOST_REFINEMENTS = 6

# In the world. The normal is the way out of the surface that the point meets.
CANDIDATE = np.dtype(
    [
        ("point", "f8", 3),
        ("normal", "f8", 3),
        ("gap", "f8"),
        ("is_of_first", "?"),  # whether the point is the pair's first body's
        # For choosing among them:
        ("push", "f8", 3),  # the normal as it pushes the first body
        ("moment", "f8", 3),  # of that push, over that body's radius
        ("least_gap", "f8"),  # that is expected
        ("novelty", "f8"),
        ("impulse", "f8"),
        ("friction", "f8", 3),
    ],
    align=True,
)
_PLANE = np.dtype([("search", "i8"), ("gap", "f8"), ("normal", "f8", 3)])
SEARCH = np.dtype([("number", "i8"), ("count", "i8"), ("edges", "i8"), ("reach", "f8"), ("horizon", "f8")])


class Workspace(NamedTuple):
    """The shapes, and room to search them."""

    meshes: MeshStore
    distances: np.ndarray
    search: np.ndarray  # one record: its number, its candidates, the tick's edges, and how far it looks
    candidates: np.ndarray
    planes: np.ndarray  # what each point of a mesh meets, and in which search that was found


def workspace(meshes: MeshStore, distances: np.ndarray) -> Workspace:
    room = np.zeros(1, SEARCH), np.empty(MOST_CANDIDATES + 1, CANDIDATE), np.zeros(len(meshes.points), _PLANE)
    return Workspace(meshes, distances, *room)


@inlined
def find_on_plane(space: Workspace, own: Record, height: float) -> None:
    object_to_world, hull = pose(own.pose), space.meshes.hull
    up, above = unrotate(object_to_world[1], (0.0, 0.0, 1.0)), object_to_world[0][2] - height
    reach = space.search[0].reach
    for index in range(own.mesh.first_corner, own.mesh.first_corner + own.mesh.corners):
        corner = hull[np.uint64(index), 0], hull[np.uint64(index), 1], hull[np.uint64(index), 2]
        gap = dot(corner, up) + above
        if gap < reach:
            _add(space, transform(object_to_world, corner), (0.0, 0.0, 1.0), gap, True)


@inlined
def find_on_mesh(space: Workspace, own: Record, other: Record, is_of_first: bool) -> None:
    """Search the tree of one's edges for the leaves that are within reach of the other's surface."""
    search, tree, meshes = space.search[0], own.mesh.edges, space.meshes
    search.number += 1
    own_to_other = compose(invert(pose(other.pose)), pose(own.pose))
    node = 1
    while node:
        low, high = row(meshes.edge_boxes, tree.first_box + node, 0), row(meshes.edge_boxes, tree.first_box + node, 1)
        middle, radius = transform(own_to_other, lerp(low, high, 0.5)), norm(sub(high, low)) / 2
        reach = radius + search.reach
        is_near = least_distance(space.distances, other, middle) < reach
        if is_near and other.mesh.field_error > GOOD_FIELD_M:
            is_near = nearest_surface(meshes, other, middle, reach, ZERO)[0] < np.inf
        if is_near:
            if node < tree.leaves:
                node *= 2
                continue
            first = tree.first_item + (node - tree.leaves) * tree.in_leaf
            for edge in range(first, first + tree.in_leaf):
                if _is_near(space, own, other, own_to_other, edge):
                    search.edges += 1
                    _find_on_edge(space, own, other, edge, reach + radius, is_of_first)
        while node & 1:
            node >>= 1
        node += node > 0


@inlined
def _is_near(space: Workspace, own: Record, other: Record, own_to_other: Pose, edge: int) -> bool:
    """Whether the other's distance field leaves it possible that an edge is within reach."""
    points, edges, first = space.meshes.points, space.meshes.edges, own.mesh.first_point
    start = transform(own_to_other, row(points, first + edges[edge, 0], 0))
    end = transform(own_to_other, row(points, first + edges[edge, 1], 0))
    length, walked = norm(sub(end, start)) + 1e-9, 0.0
    while walked < length + SAMPLE_SPACING_M:
        clear = (
            least_distance(space.distances, other, lerp(start, end, min(walked / length, 1.0))) - space.search[0].reach
        )
        if clear < 0:
            return True
        walked += max(clear, SAMPLE_SPACING_M)
    return False


@inlined
def _find_on_edge(space: Workspace, own: Record, other: Record, edge: int, reach: float, is_of_first: bool) -> None:
    search, points, own_to_world = space.search[0], space.meshes.points, pose(own.pose)
    first, last = own.mesh.first_point + space.meshes.edges[edge, 0], own.mesh.first_point + space.meshes.edges[edge, 1]
    for index in (first, last):
        plane = space.planes[index]
        if plane.search != search.number:
            point = transform(own_to_world, row(points, index, 0))
            facing = rotate(own_to_world[1], row(points, index, 1))
            plane.gap, normal = _plane_ahead(space, own, other, point, facing, reach)
            plane.search = search.number
            store(plane.normal, normal)
            if plane.gap < search.reach and dot(normal, facing) < FACING_AWAY:
                _add(space, point, normal, plane.gap, is_of_first)
    start, end = space.planes[first], space.planes[last]
    if start.gap + end.gap < np.inf:
        ends = transform(own_to_world, row(points, first, 0)), transform(own_to_world, row(points, last, 0))
        outward = rotate(own_to_world[1], lerp(row(points, first, 1), row(points, last, 1), 0.5))
        point, gap, normal = _lowest_between(space, own, other, ends, start, end, outward, reach)
        if gap < search.reach and dot(normal, outward) < FACING_AWAY:
            _add(space, point, normal, gap, is_of_first)


@inlined
def _lowest_between(
    space: Workspace,
    own: Record,
    other: Record,
    ends: tuple[Vec, Vec],
    start: Record,
    end: Record,
    outward: Vec,
    reach: float,
) -> tuple[Vec, float, Vec]:
    """Where an edge crosses over a ridge of the other body: the point, the gap, which is infinite if it does not, and
    the normal.

    The planes that its ends meet lie on the two sides of the ridge. The blend of them that is parallel to the edge is
    the plane of contact, if the true gap where they cross is no wider. Otherwise the search narrows to one side.
    """
    (a, b), gap_a, normal_a, gap_b, normal_b = ends, start.gap, vec(start.normal), end.gap, vec(end.normal)
    way = unit(sub(b, a))
    for refinement in range(MOST_REFINEMENTS):
        falling, rising, length = -dot(normal_a, way), dot(normal_b, way), norm(sub(b, a))
        if min(falling, rising) < -LEVEL_SLOPE or falling + rising < 3 * LEVEL_SLOPE:
            break
        crossing = clamp((gap_a - gap_b + rising * length) / (falling + rising), 0.0, length)
        point, share = along(a, way, crossing), clamp(falling / (falling + rising), 0.0, 1.0)
        blend = lerp(normal_a, normal_b, share)
        bound = (gap_a - falling * crossing) * (1 - share) + (gap_b - rising * (length - crossing)) * share
        if bound > space.search[0].reach * norm(blend):
            break
        gap, normal = _plane_ahead(space, own, other, point, outward, reach)
        plane_gap = bound / max(norm(blend), 1e-3)
        if gap - max(plane_gap, bound) < ACCURACY_M:
            return point, plane_gap if norm(blend) > 0.3 or bound > 0 else gap, unit(blend)
        if (abs(dot(normal, way)) < LEVEL_SLOPE and refinement > 1) or refinement == MOST_REFINEMENTS - 1:
            return point, gap, normal
        if dot(normal, way) < 0 or (dot(normal, way) < LEVEL_SLOPE and falling < rising):
            a, gap_a, normal_a = point, gap, normal
        else:
            b, gap_b, normal_b = point, gap, normal
    return a, np.inf, normal_a


@inlined
def _plane_ahead(
    space: Workspace, own: Record, other: Record, point: Vec, outward: Vec, reach: float
) -> tuple[float, Vec]:
    """The gap from a point to the plane that should stop it, and that plane's normal, in the world.

    That is the tangent plane of the nearest surface, unless the point's path crosses it where there is no surface, as
    when it passes close by a rim. Then it is the tangent plane that is nearest to that crossing.
    """
    other_to_world = pose(other.pose)
    velocity = sub(velocity_at(own, sub(point, vec(own.centre))), velocity_at(other, sub(point, vec(other.centre))))
    start = untransform(other_to_world, point)
    path = unrotate(other_to_world[1], scale(velocity, space.search[0].horizon))
    gap, normal = nearest_surface(space.meshes, other, start, reach, ZERO)
    outward = unrotate(other_to_world[1], outward)
    if gap < 1e-6 and dot(normal, outward) > FACING_AWAY:  # as when two sides are flush: that is not the way out
        gap, normal = nearest_surface(space.meshes, other, start, reach, outward)
    for _ in range(3):
        if not 4 * SKIN_M < gap < -dot(normal, path):
            break
        ahead = scale(path, gap / -dot(normal, path))
        miss, turned = nearest_surface(space.meshes, other, add(start, ahead), reach, ZERO)
        if not ACCURACY_M < miss < np.inf or miss - dot(turned, ahead) < 0:
            break
        gap, normal = miss - dot(turned, ahead), turned
    return gap - SKIN_M, rotate(other_to_world[1], normal)


@inlined
def _add(space: Workspace, point: Vec, normal: Vec, gap: float, is_of_first: bool) -> None:
    """Once there is no more room, a candidate may take the place of one with a wider gap."""
    search = space.search[0]
    candidate = space.candidates[search.count % MOST_CANDIDATES]
    if search.count < MOST_CANDIDATES or gap < candidate.gap:
        store(candidate.point, point)
        store(candidate.normal, normal)
        candidate.gap, candidate.is_of_first = gap, is_of_first
    search.count += 1
