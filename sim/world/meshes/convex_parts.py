"""Convex parts for PyBullet, which has no other kind of loose shape. They are made in a bounded time."""

import numpy as np
import trimesh
from scipy.spatial import ConvexHull

from sim.runtime.cache import Arrays
from sim.world.meshes.collision_mesh import BULLET_MARGIN_M
from sim.world.meshes.solids import COARSE_BOXES, for_bullet, hull_corners, outermost, thickened

MOST_PARTS, MOST_OWN_PARTS, MOST_PART_VERTICES = 24, 256, 32
SURFACE_POINTS, INNER_POINTS, TRIAL_POINTS = 6000, 2000, 400
MOST_CORNERS = 2000
BULGE_M = 0.0015  # a part that stands out from the surface by less is not cut


def own_parts(pieces: list[trimesh.Trimesh]) -> list[np.ndarray]:
    """The hulls of a model's pieces, if it has several and each is convex."""
    if not 1 < len(pieces) <= MOST_OWN_PARTS:
        return []
    hulls = [_hull(hull_corners(piece)) for piece in pieces]
    for piece, hull in zip(pieces, hulls, strict=True):
        middles = piece.triangles_center[:: len(piece.faces) // TRIAL_POINTS + 1]
        if (middles @ hull.equations[:, :3].T + hull.equations[:, 3]).max(axis=1).min() < -BULGE_M / 3:
            return []
    return _within([for_bullet(hull.points) for hull in hulls], np.concatenate([hull.points for hull in hulls]))


def convex_parts(mesh: trimesh.Trimesh, corners: np.ndarray, field: Arrays) -> list[np.ndarray]:
    """Cut a cloud of the object's points by planes, each time in the part whose hull bulges the most.

    There are no parts if one hull will do.
    """
    dice = np.random.default_rng(0)
    if len(corners) > MOST_CORNERS:
        corners = outermost(corners, COARSE_BOXES)
    inner = dice.permutation(np.argwhere(field["distances"] < 0))[:INNER_POINTS] * field["cell"] + field["corner"]
    cloud = dice.permutation(np.r_[corners, inner, trimesh.sample.sample_surface(mesh, SURFACE_POINTS, seed=0)[0]])
    parts, bulges = [cloud], [_bulge(cloud, field)]
    while len(parts) < MOST_PARTS and max(bulges) > BULGE_M:
        worst = int(np.argmax(bulges))
        del bulges[worst]
        parts += (halves := _halves(parts.pop(worst)))
        bulges += [_bulge(half, field) for half in halves]
    return _within([for_bullet(part, MOST_PART_VERTICES) for part in parts], corners) if len(parts) > 1 else []


def _within(parts: list[np.ndarray], corners: np.ndarray) -> list[np.ndarray]:
    """A thin part cannot be drawn in by PyBullet's margin. It is moved in instead, or the object would hover."""
    planes, points = _hull(corners).equations, np.concatenate(parts)
    planes[:, 3] += min(BULLET_MARGIN_M, -(planes @ np.r_[corners.mean(axis=0), 1]).max() / 2)
    for _ in range(6):
        outside = points @ planes[:, :3].T + planes[:, 3]
        points -= planes[outside.argmax(axis=1), :3] * outside.max(axis=1, keepdims=True).clip(0)
    return np.split(points, np.cumsum([len(part) for part in parts])[:-1])


def _bulge(points: np.ndarray, field: Arrays) -> float:
    """How far the middles of the hull's faces are outside the object, beyond the field's own error."""
    if len(points) < 40:
        return 0.0
    hull = _hull(points)
    cells = ((hull.points[hull.simplices].mean(axis=1) - field["corner"]) / field["cell"]).round().astype(int)
    return float(
        field["distances"][tuple(cells.clip(0, np.array(field["distances"].shape) - 1).T)].max() - field["cell"] / 2
    )


def _halves(points: np.ndarray) -> list[np.ndarray]:
    """The cut across an axis that leaves the smallest hulls. The power prefers an even cut where all are alike."""
    some, trials = points[:TRIAL_POINTS], []
    for axis in range(3):
        for level in np.quantile(some[:, axis], (0.15, 0.3, 0.5, 0.7, 0.85)):
            below = some[:, axis] < level
            if 4 <= below.sum() <= len(some) - 4:
                trials.append((_hull(some[below]).volume ** 1.2 + _hull(some[~below]).volume ** 1.2, axis, level))
    _, axis, level = min(trials)
    return [points[points[:, axis] < level], points[points[:, axis] >= level]]


def _hull(points: np.ndarray) -> ConvexHull:
    return ConvexHull(thickened(points), qhull_options="QJ")
