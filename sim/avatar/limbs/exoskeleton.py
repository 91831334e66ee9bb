"""The virtual exoskeleton (Naik 2002, §5.3): bicubic Bézier patches, whose control points are tied to the sensors.

The patches are the pieces of one B-spline surface, fitted by least squares, so they stay smooth where they meet
however the control points move. Each control point is a fixed weighted sum of points that ride on the sensors.
"""

import numpy as np

from sim.avatar.limbs.axis import LimbAxis
from sim.avatar.limbs.limb import Limb
from sim.avatar.limbs.shape import LimbShape
from sim.avatar.limbs.tube import capped, columns, creased, rings, tube_faces
from sim.avatar.tape import Tape
from sim.avatar.tape.vectors import lengths

PATCHES_ROUND = 8
PATCH_LENGTH_M = 0.036
STEPS = 3  # of the mesh across a patch
STRUT_M = 0.015
SLACK_M = 0.015  # the ties smooth over detail finer than this
SPLINE_TO_BEZIER = np.array([[1, 4, 1, 0], [0, 4, 2, 0], [0, 2, 4, 0], [0, 1, 4, 1]]) / 6


def patch_basis(patches: int, closed: bool) -> np.ndarray:
    """From a line of control points to the mesh's points on it, by each patch's Bernstein polynomials."""
    places = np.arange(patches * STEPS + (not closed)) / STEPS
    patch = np.minimum(places.astype(int), patches - 1)[:, None]
    share, powers = places[:, None] - patch, np.arange(4)
    bernstein = np.array([1, 3, 3, 1]) * share**powers * (1 - share) ** (3 - powers)
    basis = np.zeros((len(places), patches if closed else patches + 3))
    np.put_along_axis(basis, (patch + powers) % basis.shape[1], bernstein @ SPLINE_TO_BEZIER, axis=1)
    return basis


class Exoskeleton(Limb):
    def __init__(self, shape: LimbShape) -> None:
        super().__init__(shape)
        knots, angles = rings(*shape.span, PATCH_LENGTH_M), columns(PATCHES_ROUND * STEPS)
        along = np.interp(np.arange((len(knots) - 1) * STEPS + 1) / STEPS, np.arange(len(knots)), knots)
        self._joint_ring = int(np.abs(along).argmin())
        self._lengthwise, self._roundwise = patch_basis(len(knots) - 1, False), patch_basis(PATCHES_ROUND, True)
        skin = shape.axis.points(along, angles, shape.girth.radii(along, angles))
        controls = np.linalg.pinv(self._roundwise) @ np.tensordot(np.linalg.pinv(self._lengthwise), skin, 1)
        self._ties = _ties(shape, controls.reshape(-1, 3), np.repeat(np.r_[knots[0], knots, knots[-1]], PATCHES_ROUND))
        self._faces = tube_faces(len(along), len(angles))

    def _mesh(self, tape: Tape, axis: LimbAxis) -> tuple[np.ndarray, np.ndarray]:
        controls = self._ties @ _struts(self.shape, tape)
        lines = self._roundwise @ controls.reshape(-1, PATCHES_ROUND, 3)
        grid = (self._lengthwise @ lines.reshape(len(lines), -1)).reshape(len(self._lengthwise), -1, 3)
        return capped(creased(grid, self._joint_ring, axis), axis), self._faces


def _struts(shape: LimbShape, tape: Tape) -> np.ndarray:
    """Three points that move with each sensor: one at either edge of the tape, and one in the middle of the limb."""
    across = STRUT_M * tape.axes[:, 2]
    return np.vstack(
        [tape.positions + across, tape.positions - across, tape.positions - shape.depths * tape.axes[:, 1]]
    )


def _ties(shape: LimbShape, controls: np.ndarray, along: np.ndarray) -> np.ndarray:
    """The matrix from the struts to the control points: a smoothing polyharmonic spline, r³ plus an affine part.

    Distances are taken on the straightened limb, so that a forearm does not pull on the upper arm that it lies beside.
    """

    def straightened(points: np.ndarray, along: np.ndarray) -> np.ndarray:
        centres, frames = shape.axis.sections(along)
        return np.matvec(frames, points - centres) + along[:, None] * (0, 0, 1)

    struts = _struts(shape, shape.tape)
    knots = straightened(struts, np.tile(shape.along, 3))
    among, towards = (lengths(knots[:, None] - other) ** 3 for other in (knots, straightened(controls, along)))
    affine = np.c_[np.ones(len(struts)), struts]
    system = np.block([[among + SLACK_M**3 * np.eye(len(struts)), affine], [affine.T, np.zeros((4, 4))]])
    return np.linalg.solve(system, np.vstack([towards, np.ones(len(controls)), controls.T]))[:-4].T.copy()
