"""The slow step that turns a mesh into a distance field."""

import igl
import numpy as np
import trimesh
from scipy import ndimage

from sim.runtime.cache import Arrays
from sim.world.meshes.fast_sweep import swept_distances
from sim.world.meshes.inside import MOST_CROWDING, crowding, inside_points
from sim.world.meshes.reader import DENSE_FACES

CELLS = 64**3
FINEST_CELL_M = 0.001
PADDING_M = 0.015  # a finger's axis is inside the grid by the time it touches
WIDEST_HOLE_M = 0.01  # the radius past which a hole is an opening, and what lies behind it is air
SHEET_THICKNESS_M = 0.001


def sample_field(mesh: trimesh.Trimesh) -> Arrays:
    """Signed distances on a grid of cubic cells. The mesh may be open."""
    vertices, faces = np.array(mesh.vertices), np.array(mesh.faces)
    if not mesh.is_winding_consistent:
        faces = np.array(igl.bfs_orient(faces)[0], np.int64)
    extent = mesh.extents + 2 * PADDING_M
    cell = max((extent.prod() / CELLS) ** (1 / 3), FINEST_CELL_M)
    counts = np.ceil(extent / cell).astype(int) + 1
    corner = mesh.bounds.mean(axis=0) - (counts - 1) * cell / 2
    in_cells = (vertices - corner) / cell
    is_hard = len(faces) > DENSE_FACES or crowding(in_cells[faces], tuple(counts)) > MOST_CROWDING
    if is_hard:
        distance = swept_distances(in_cells, faces, counts) * cell
    else:
        points = np.ascontiguousarray(np.indices(counts).reshape(3, -1).T * cell + corner)
        distance = np.sqrt(igl.point_mesh_squared_distance(points, vertices, faces)[0]).reshape(counts)
    inside = inside_points(in_cells, faces, distance / cell, is_hard)
    if not mesh.is_watertight:
        inside &= ~_open_to_the_air(inside, distance > WIDEST_HOLE_M + cell)
    signed = np.where(inside, -distance, distance) - (0 if inside.any() else SHEET_THICKNESS_M / 2)
    return {"distances": signed.astype(np.float32), "corner": corner, "cell": np.array(cell)}


def highest_on(field: Arrays, triangles: np.ndarray) -> np.ndarray:
    """The field's highest value on some triangles, from their corners and some points that are spread by area."""
    dice, areas = np.random.default_rng(0), trimesh.triangles.area(triangles)
    chosen = triangles[dice.choice(len(areas), 5000, p=areas / areas.sum())]
    points = np.r_[triangles[:, 0], np.einsum("nk,nkj->nj", dice.dirichlet((0.3, 0.3, 0.3), len(chosen)), chosen)]
    cells = (points - field["corner"]) / field["cell"]
    highest = ndimage.map_coordinates(field["distances"], cells.T, order=1, cval=np.inf).max()
    return np.array(highest + field["cell"] / 10, float)


def _open_to_the_air(inside: np.ndarray, far_from_surface: np.ndarray) -> np.ndarray:
    """The inside regions that end in mid-air, such as the hollow of a cup modelled as one sheet."""
    regions, _ = ndimage.label(inside)
    return np.isin(regions, np.unique(regions[inside & ndimage.binary_dilation(~inside) & far_from_surface]))
