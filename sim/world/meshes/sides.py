"""Making a user's mesh fit to be a collision mesh: which side of its faces is out, and not too many of them."""

import igl
import numpy as np
import trimesh
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from sim.world.meshes.collision_mesh import CollisionMesh, collision_mesh
from sim.world.meshes.distance_field import WIDEST_HOLE_M
from sim.world.meshes.grid_merge import merged_on_grid

MOST_FACES = 250_000
FINEST_GRID_M = 0.0001
MOST_HOLES = 0.05  # as a share of the surface


def true_collision_mesh(mesh: trimesh.Trimesh, hull: np.ndarray) -> CollisionMesh:
    is_sheet, step = _is_sheet(mesh), FINEST_GRID_M
    vertices, faces = np.array(mesh.vertices), np.array(mesh.faces)
    if not mesh.is_winding_consistent:
        faces = np.array(igl.bfs_orient(faces)[0], np.int64)
    faces = _right_side_out(vertices, faces)
    while len(faces) > MOST_FACES:
        (vertices, faces), step = merged_on_grid(vertices, faces, step), 1.5 * step
    corners = vertices[faces]
    has_area = np.abs(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])).max(axis=1) > 1e-15
    return collision_mesh(vertices, faces[has_area], hull, is_sheet)


def _is_sheet(mesh: trimesh.Trimesh) -> bool:
    """Whether it is too open to have an inside. A scan with a few small holes still has one."""
    rims = mesh.edges_unique[np.bincount(mesh.edges_unique_inverse) == 1]
    holes = _components(rims, len(mesh.vertices))[rims[:, 0]]
    radii = np.bincount(holes, np.linalg.norm(np.subtract(*mesh.vertices[rims.T]), axis=1), 1) / (2 * np.pi)
    return bool(radii.max() > WIDEST_HOLE_M or np.pi * (radii**2).sum() > MOST_HOLES * mesh.area)


def _right_side_out(vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """Each separate piece is turned so that its volume is positive."""
    pieces = _components(np.r_[faces[:, :2], faces[:, 1:]], len(vertices))
    middles = np.column_stack([np.bincount(pieces, axis) for axis in vertices.T]) / np.bincount(pieces)[:, None]
    a, b, c = (vertices - middles[pieces])[faces.T]
    volumes = np.bincount(pieces[faces[:, 0]], (np.cross(a, b) * c).sum(axis=1))
    return np.where(volumes[pieces[faces[:, :1]]] < 0, faces[:, ::-1], faces)


def _components(edges: np.ndarray, vertices: int) -> np.ndarray:
    graph = coo_array((np.ones(len(edges), bool), tuple(edges.T)), (vertices, vertices))
    return np.asarray(connected_components(graph, directed=False)[1])
