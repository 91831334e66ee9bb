"""Skin and bones (Naik 2002, §5.1): the fitted surface, straightened, on a chain of bones.

Two bones alone would pinch the joint to half its width at 120°, so a few helpers share the bend between them.
"""

import numpy as np

from sim.avatar.limbs.axis import LimbAxis
from sim.avatar.limbs.limb import Limb
from sim.avatar.limbs.shape import LimbShape
from sim.avatar.limbs.tube import capped, columns, creased, rings, tube_faces
from sim.avatar.tape import Tape
from sim.rig.rotations import from_axes
from sim.rig.skinning import Skin, skinned_vertices, strongest

COLUMNS = 24
RING_SPACING_M = 0.016
BONES = 9


class Bones(Limb):
    def __init__(self, shape: LimbShape) -> None:
        super().__init__(shape)
        along, angles = rings(*shape.span, RING_SPACING_M), columns(COLUMNS)
        self._joint_ring = int(np.abs(along).argmin())
        self._stations = np.linspace(-1, 1, BONES) * shape.axis.rounding
        straight = LimbAxis(np.zeros(3), np.eye(3)[2], np.eye(3)[2], np.eye(3)[0], shape.axis.rounding)
        rest = straight.points(along, angles, shape.girth.radii(along, angles)).reshape(-1, 3)
        weights = np.column_stack([np.interp(rest[:, 2], self._stations, own) for own in np.eye(BONES)])
        rest_to_bone = np.tile(np.eye(4), (BONES, 1, 1))
        rest_to_bone[:, 2, 3] = -self._stations
        unused = np.empty((0, 3))
        self._skin = Skin(rest, unused, unused, tube_faces(len(along), COLUMNS), *strongest(weights), rest_to_bone)

    def _mesh(self, tape: Tape, axis: LimbAxis) -> tuple[np.ndarray, np.ndarray]:
        centres, frames = axis.sections(self._stations)
        placements = np.column_stack([centres, [from_axes(*frame) for frame in frames.tolist()], np.ones((BONES, 3))])
        grid = skinned_vertices(self._skin, placements).reshape(-1, COLUMNS, 3)
        return capped(creased(grid, self._joint_ring, axis), axis), self._skin.faces
