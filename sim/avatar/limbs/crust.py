"""Real-time meshing (Naik 2002, §5.2): the crust of Amenta and Bern, found afresh for every reading.

1. Samples fill in between the turns, from this reading's positions and normals.
2. A sample's poles are where its normal leaves its Voronoi cell, inside the limb and outside.
3. The samples and the poles are triangulated together (Delaunay).
4. The crust is the triangles of three samples that part the tetrahedra inside from those outside.
"""

import numpy as np
from scipy.spatial import Delaunay

from sim.avatar.limbs.axis import LimbAxis
from sim.avatar.limbs.limb import Limb
from sim.avatar.limbs.shape import LimbShape
from sim.avatar.limbs.surface_fit import redrawn
from sim.avatar.limbs.tube import capped, columns, creased, rings, tube_faces
from sim.avatar.tape import Tape
from sim.avatar.tape.vectors import crosses, lengths, units

SAMPLES = 240
COLUMN_RANGE = (6, 24)
CLOSEST = 0.45  # of the usual distance between rings
JITTER_M = 2e-5  # rings of samples lie on common spheres, where the triangulation is not unique
NEAREST_POLE, FARTHEST_POLE = 0.6, 2.0  # in radii. Nearer ones would meet between the samples
SAMPLE, INNER, OUTER = 0, 1, 8  # added up over a tetrahedron, they count its poles of each kind
OPPOSITE = np.array([(1, 2, 3), (0, 3, 2), (0, 1, 3), (0, 2, 1)])  # each corner's face, in a right-handed tetrahedron
REPAIRS = 8


class Crust(Limb):
    same_faces = False

    def __init__(self, shape: LimbShape) -> None:
        super().__init__(shape)
        girths = (shape.span[1] - shape.span[0]) / (2 * np.pi * shape.girth.scale_m)
        count = int(np.clip(2 * round(0.6 * np.sqrt(SAMPLES / girths)), *COLUMN_RANGE))
        self._angles, self._ring_count = columns(count), SAMPLES // count
        self._chord_allowance = 1 + (np.pi / count) ** 2 / 3  # a polygon's sides lie inside its corners
        self._jitter = np.random.default_rng(0).uniform(-JITTER_M, JITTER_M, (2 * SAMPLES, 3))

    def _rings(self, axis: LimbAxis) -> np.ndarray:
        """Evenly spaced on the outside of the bend, where the skin is longest."""
        first, last = self.shape.span
        rounding = min(float(axis.rounding), -0.9 * first, 0.9 * last)
        extra = self.shape.girth.scale_m * axis.bend * 0.7
        bone = [first, -rounding, rounding, last]
        skin = [first - extra, -rounding - extra, rounding + extra, last + extra]
        return np.interp(rings(skin[0], skin[-1], (skin[-1] - skin[0]) / self._ring_count, 0.0), skin, bone)

    def _mesh(self, tape: Tape, axis: LimbAxis) -> tuple[np.ndarray, np.ndarray]:
        along = self._rings(axis)
        joint_ring = int(np.abs(along).argmin())
        beneath = tape.positions - self.shape.depths * tape.axes[:, 1]
        radii = redrawn(self.shape.girth, axis, tape, beneath).radii(along, self._angles)
        grid = creased(axis.points(along, self._angles, radii * self._chord_allowance), joint_ring, axis)
        tube = capped(grid, axis)
        kept, outward = _spaced(grid, joint_ring)
        lids = (grid[[0, -1], ::2] + tube[-2:, None]) / 2  # or the poles would meet through the ends
        ends = np.repeat([-axis.upper, axis.lower] * 2, [1, 1, *map(len, lids)], axis=0)
        samples = np.vstack([grid[kept], tube[-2:], *lids])
        thickness = np.r_[radii.mean(axis=1)[np.nonzero(kept)[0]], np.full(len(ends), radii.max())]
        if mesh := crust(samples + self._jitter[: len(samples)], np.vstack([outward[kept], ends]), thickness):
            return mesh
        self.failures += 1
        return tube, tube_faces(*radii.shape)


def _spaced(grid: np.ndarray, joint_ring: int) -> tuple[np.ndarray, np.ndarray]:
    """Which points to keep, where the inside of a bend crowds them, and their normals."""
    steps = lengths(np.diff(grid, axis=0))
    runs = np.cumsum(np.vstack([np.zeros(grid.shape[1]), steps]), axis=0)
    cells = np.trunc((runs - runs[joint_ring]) / (CLOSEST * np.median(steps)))
    kept = np.ones(runs.shape, bool)
    kept[1:joint_ring] = np.diff(cells, axis=0)[1:joint_ring] != 0
    kept[joint_ring + 1 : -1] = np.diff(cells, axis=0)[joint_ring:-1] != 0
    rows, column = np.arange(len(grid))[:, None], np.arange(grid.shape[1])
    before = np.maximum.accumulate(np.where(kept, rows, 0))[np.maximum(rows[:, 0] - 1, 0)]
    after = np.minimum.accumulate(np.where(kept, rows, len(grid))[::-1])[np.maximum(rows[:, 0] - 1, 0)][::-1]
    lengthwise = units(grid[after, column] - grid) + units(grid - grid[before, column])
    return kept, units(crosses(grid[:, (column + 1) % len(column)] - grid[:, column - 1], lengthwise))


def crust(samples: np.ndarray, normals: np.ndarray, radii: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """The vertices and faces through samples of a solid with about these radii; None unless they close like a ball."""
    inner, outer = poles(samples, normals, radii)
    points = np.vstack([samples, inner, outer])
    kinds = np.repeat([SAMPLE, INNER, OUTER], [len(samples), len(inner), len(outer)])
    mesh = Delaunay(points, qhull_options="Qbb Qt Q5")
    corners, sums = points[mesh.simplices], kinds[mesh.simplices].sum(axis=1)
    bare = sums == 0  # slivers in the surface, and wherever the poles were thinned out: the normals decide
    heights = np.vecdot(corners[bare].mean(axis=1, keepdims=True) - corners[bare], normals[mesh.simplices[bare]])
    likely = np.zeros(len(sums), bool)
    likely[bare] = heights.sum(axis=1) < 0
    core = (sums > 0) & (sums < OUTER)
    faces = ball_surface(mesh, core, likely, bare)
    if faces is None:
        faces = ball_surface(mesh, core, bare, bare)
    if faces is None or faces.max() >= len(samples):
        return None
    used, faces = np.unique(faces, return_inverse=True)
    return samples[used], faces


def poles(samples: np.ndarray, normals: np.ndarray, radii: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The centre of the largest empty ball that touches each sample, inside and outside, with near twins left out.

    The ball that touches p along n and passes through q has the radius |q − p|² / 2 n · (q − p).
    """
    centred = samples - samples.mean(axis=0)
    squares = np.vecdot(centred, centred)
    heights = normals @ centred.T - np.vecdot(normals, centred)[:, None]
    curvatures = 2 * heights / (squares + squares[:, None] - 2 * centred @ centred.T + 1e-8)
    found = []
    for side, curvature, cell in ((-1, -curvatures.min(axis=1), 0.8), (1, curvatures.max(axis=1), 2.4)):
        reaches = 1 / np.maximum(curvature, 1 / (FARTHEST_POLE * radii))
        chosen = np.flatnonzero(reaches > NEAREST_POLE * radii)
        chosen = chosen[np.argsort(-reaches[chosen])]
        centres = samples[chosen] + side * reaches[chosen, None] * normals[chosen]
        cells = np.floor(centres / (cell * np.median(radii))) @ [1, 1e3, 1e6]
        found.append(centres[np.unique(cells, return_index=True)[1]])
    return found[0], found[1]


def ball_surface(mesh: Delaunay, core: np.ndarray, likely: np.ndarray, allowed: np.ndarray) -> np.ndarray | None:
    """The outward faces of the `core` and the `likely` tetrahedra that adjoin it; None unless it is shaped like a ball.

    Where the surface touches itself, the `allowed` tetrahedra there are filled in.
    """
    inside = np.append(core, False)  # a neighbour of −1 is outside
    waiting = np.flatnonzero(likely)
    while (adjoining := inside[mesh.neighbors[waiting]].any(axis=1)).any():
        inside[waiting[adjoining]], waiting = True, waiting[~adjoining]
    count = len(mesh.points)
    for _ in range(REPAIRS):
        inside[:-1] |= allowed & (inside[mesh.neighbors].sum(axis=1) > 2)
        owners, corners = np.nonzero(inside[:-1, None] & ~inside[mesh.neighbors])
        faces = mesh.simplices[owners[:, None], OPPOSITE[corners]]
        edges = mesh.points[mesh.simplices[owners, 1:]] - mesh.points[mesh.simplices[owners, :1]]
        left_handed = np.vecdot(crosses(edges[:, 0], edges[:, 1]), edges[:, 2]) < 0
        faces = np.where(left_handed[:, None], faces[:, ::-1], faces)
        sides = np.sort(faces * count + faces[:, [1, 2, 0]], axis=None)
        shared = sides[1:][sides[1:] == sides[:-1]]
        if not len(shared):
            closed = np.array_equal(sides, np.sort(sides % count * count + sides // count))
            return faces if closed and 2 * len(np.unique(faces)) - len(faces) == 4 else None  # V − E + F = 2
        for side in shared:
            has_start, has_end = ((mesh.simplices == vertex).any(axis=1) for vertex in divmod(side, count))
            inside[:-1] |= allowed & has_start & has_end
    return None
