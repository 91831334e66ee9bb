"""A mesh's mass properties and convex hull."""

import numpy as np
import trimesh
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from sim.runtime.cache import Arrays
from sim.world.meshes.collision_mesh import BULLET_MARGIN_M, CollisionMesh, collision_mesh
from sim.world.meshes.reader import DENSE_FACES
from sim.world.meshes.stated_inertia import preferring_stated

HULL_TOLERANCE_M, CLOSE_FIT_M = 0.0003, 0.0004
MOST_HULL_VERTICES, ROUND_HULL_VERTICES = 96, 192
_GOLDEN_ANGLE = np.pi * (3 - 5**0.5)
FINE_BOXES, COARSE_BOXES = 64, 24  # along each axis: for where an object rests, and for PyBullet's few vertices


def mass_properties(mesh: trimesh.Trimesh, stated: np.ndarray | None = None) -> Arrays:
    """The centre of mass, principal axes and moments for one kilogram: of a solid if closed, else of a shell."""
    if _is_solid(mesh):
        centre, tensor = mesh.center_mass, mesh.moment_inertia / mesh.volume
    else:
        points = trimesh.sample.sample_surface(mesh, 4000, seed=0)[0]
        centre, spread = points.mean(axis=0), np.cov(points.T)
        tensor = np.trace(spread) * np.eye(3) - spread
    centre, tensor = preferring_stated(stated, mesh.bounds, centre, tensor)
    moments, axes = np.linalg.eigh(tensor)
    axes[:, 2] *= np.linalg.det(axes)
    moments = np.maximum(moments, moments.max() / 50)  # a needle's spin about its length would blow up the solver
    return {"inertial_to_object": np.r_[centre, Rotation.from_matrix(axes).as_quat()], "moments": moments}


def outline(mesh: trimesh.Trimesh, probes: int) -> Arrays:
    """The hull's corners, and evenly spread points that stand for the surface."""
    corners = hull_corners(mesh)
    dense = np.r_[corners, trimesh.sample.sample_surface(mesh, 4000, seed=0)[0]]
    chosen, gap = [0], np.linalg.norm(dense - dense[0], axis=1)
    while len(chosen) < probes:
        chosen.append(int(gap.argmax()))
        gap = np.minimum(gap, np.linalg.norm(dense - dense[chosen[-1]], axis=1))
    return {"corners": corners, "probes": dense[chosen], "probe_gap": gap.max()}


def is_convex(mesh: trimesh.Trimesh, part: np.ndarray) -> bool:
    """Whether a part that `for_bullet` made of it lies close to all of its surface, once PyBullet has grown it."""
    points = np.r_[
        mesh.vertices[:: len(mesh.vertices) // 2000 + 1], trimesh.sample.sample_surface(mesh, 2000, seed=0)[0]
    ]
    return bool(np.abs(_heights_over(part, points) - BULLET_MARGIN_M).max() < CLOSE_FIT_M)


def _heights_over(corners: np.ndarray, points: np.ndarray) -> np.ndarray:
    """How far each point is outside the hull of some corners."""
    planes = ConvexHull(thickened(corners), qhull_options="QJ").equations
    return np.asarray((points @ planes[:, :3].T + planes[:, 3]).max(axis=1))


def is_thin(corners: np.ndarray) -> bool:
    """Whether `for_bullet` cannot draw it in by enough of PyBullet's margin."""
    planes = ConvexHull(thickened(corners), qhull_options="QJ").equations
    return bool(-(planes @ np.r_[corners.mean(axis=0), 1]).max() / 2 < BULLET_MARGIN_M - HULL_TOLERANCE_M)


def hull_collision_mesh(corners: np.ndarray) -> CollisionMesh:
    hull = ConvexHull(thickened(corners))
    a, b, c = hull.points[hull.simplices.T]
    outward = (np.cross(b - a, c - a) * hull.equations[:, :3]).sum(axis=1)
    faces = np.where(outward[:, None] < 0, hull.simplices[:, ::-1], hull.simplices)
    return collision_mesh(hull.points, faces[np.abs(outward) > 1e-15].astype(np.int64), corners)


def _is_solid(mesh: trimesh.Trimesh) -> bool:
    return bool(mesh.is_watertight and mesh.is_winding_consistent and abs(mesh.volume) > 1e-10)


def hull_corners(mesh: trimesh.Trimesh, boxes: int = FINE_BOXES) -> np.ndarray:
    """Those of its hull. A dense mesh puts up only its outermost vertices."""
    vertices = np.array(mesh.vertices)
    return _hull(vertices if len(mesh.faces) <= DENSE_FACES else outermost(vertices, boxes))


def outermost(vertices: np.ndarray, boxes: int) -> np.ndarray:
    """The vertex that is farthest out in each box of a grid, and the extreme ones along each axis."""
    within = (vertices - vertices.min(axis=0)) / np.maximum(np.ptp(vertices, axis=0), 1e-9)
    box = np.ravel_multi_index(tuple((within.T * (boxes - 1e-6)).astype(int)), (boxes,) * 3)
    reach, farthest = ((within - 0.5) ** 2).sum(axis=1), np.zeros(boxes**3)
    np.maximum.at(farthest, box, reach)
    tied = np.flatnonzero(reach == farthest[box])
    kept = tied[np.unique(box[tied], return_index=True)[1]]
    return np.array(vertices[np.union1d(kept, [within.argmin(axis=0), within.argmax(axis=0)])])


def _hull(points: np.ndarray) -> np.ndarray:
    return np.array(points[ConvexHull(thickened(points)).vertices % len(points)])


def thickened(points: np.ndarray) -> np.ndarray:
    """The points, repeated to either side if they are flat, so that they have a hull."""
    spreads, axes = np.linalg.eigh(np.cov(points.T))
    thin = axes.T[spreads < (BULLET_MARGIN_M / 10) ** 2] * BULLET_MARGIN_M / 4
    return np.concatenate([points + sign * axis for axis in thin for sign in (-1, 1)]) if len(thin) else points


def for_bullet(points: np.ndarray, most: int = MOST_HULL_VERTICES) -> np.ndarray:
    """Few vertices with nearly the same hull, drawn in by the margin that PyBullet will add."""
    points = thickened(_hull(points))
    middle = points.mean(axis=0)
    axes = np.linalg.eigh(np.cov(points.T))[1]
    reach = (points - middle) @ axes
    chosen = {*reach.argmax(axis=0), *reach.argmin(axis=0)}
    while len(chosen) < most:
        outside = _heights_over(points[sorted(chosen)], points)
        if outside.max() < HULL_TOLERANCE_M and len(chosen) >= 4:
            break
        chosen.add(np.where(np.isin(np.arange(len(points)), list(chosen)), -np.inf, outside).argmax())
    return _drawn_in(points[sorted(chosen)])


def rounder(part: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """A part that `for_bullet` made of these corners, or a finer one if that had too few vertices for a round shape.

    A ball that lies on a large facet is drawn inside the table.
    """
    if len(part) < MOST_HULL_VERTICES:
        return part
    heights = np.linspace(-1, 1, 2 * ROUND_HULL_VERTICES + 1)[1::2]  # of a Fibonacci lattice on the sphere
    across = np.sqrt(1 - heights**2) * np.exp(1j * _GOLDEN_ANGLE * np.arange(ROUND_HULL_VERTICES))
    whitened = np.linalg.svd(corners - corners.mean(axis=0), full_matrices=False)[0]  # an ellipsoid becomes a ball
    finer = _drawn_in(corners[np.unique((whitened @ [across.real, across.imag, heights]).argmax(axis=0))])
    return min(part, finer, key=lambda own: _heights_over(own, corners).max())


def _drawn_in(points: np.ndarray) -> np.ndarray:
    kept = thickened(points)
    hull = ConvexHull(kept, qhull_options="QJ")
    depth = -(hull.equations @ np.r_[kept.mean(axis=0), 1]).max()
    margin = min(BULLET_MARGIN_M, depth / 2)
    # Each corner moves so that the faces which meet there all move in by the margin, as nearly as one point can.
    for corner in hull.vertices:
        normals = hull.equations[(hull.simplices == corner).any(axis=1), :3]
        kept[corner] -= np.linalg.lstsq(normals, np.full(len(normals), margin), rcond=0.2)[0]
    return np.array(kept[hull.vertices])
