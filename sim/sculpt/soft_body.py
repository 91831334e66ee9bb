"""A soft object's shape, as its dents so far have left it."""

import dataclasses
from collections.abc import Iterable, Iterator

import numpy as np

from sim.frame import LEAST_SIGMA_M, MOST_SIGMA_M, Dent
from sim.rig.vectors import Vec, dot, norm
from sim.sculpt.base_mesh import load_base_mesh
from sim.sculpt.boxes import RUN
from sim.sculpt.clay import Change, Clay
from sim.sculpt.field import Cells, Patch, follow, own_field
from sim.sculpt.gaussian import Press
from sim.sculpt.parts import block_corners, convex_part
from sim.world.fields import field_shape
from sim.world.meshes.distance_field import SHEET_THICKNESS_M
from sim.world.scene import SceneObject

FIELD_MARGIN_M = 0.012  # a finger's axis must stay in the grid to be felt


def is_possible(dent: Dent) -> bool:
    """Whether a session could have made a dent that comes from a file."""
    if dent.kind != "press":
        return dent.kind in ("end", "undo", "redo")
    sized = LEAST_SIGMA_M <= dent.sigma <= MOST_SIGMA_M and 0 < dent.depth < 10 and norm(dent.centre) < 1e4
    units = abs(norm(dent.direction) - 1) + abs(norm(dent.normal) - 1) < 0.01
    return sized and units and dot(dent.direction, dent.normal) < 0


class SoftBody:
    """The same dents always give the same mesh and field."""

    def __init__(self, item: SceneObject) -> None:
        self.item, self.blank = item, load_base_mesh(item)
        self.clay, self.shape = Clay(self.blank.points, self.blank.faces), own_field(field_shape(item))
        self.changes = 0
        self.stale_cells: list[Cells] = []  # of the field; for a picture to redraw and clear
        self._solid = bool(self.shape.distances.min() < -SHEET_THICKNESS_M / 2)  # else a sheet, with air on both sides
        far_corner = self.shape.corner + np.subtract(self.shape.distances.shape, 1) * self.shape.cell
        self._room = list(zip(self.shape.corner + FIELD_MARGIN_M, far_corner - FIELD_MARGIN_M, strict=True))

    def has_room_at(self, point: Vec) -> bool:
        """Whether its surface may be pushed out to a point."""
        return all(low < value < high for value, (low, high) in zip(point, self._room, strict=True))

    def apply(self, dent: Dent) -> None:
        for patch in filter(None, self.make_patch_in_steps(self.change_mesh(dent))):
            self.patch_field(patch)

    def change_mesh(self, dent: Dent) -> Change:
        """The first half of `apply`. The field must be patched before the next dent."""
        if dent.kind == "end":
            self.clay.end_stroke()
            return Change()
        self.changes += 1
        if dent.kind == "press":
            return self.clay.press(Press(dent.centre, dent.direction, dent.normal, dent.sigma, dent.depth), dent.afresh)
        return self.clay.undo() if dent.kind == "undo" else self.clay.redo()

    def make_patch_in_steps(self, change: Change) -> Iterator[Patch | None]:
        """In steps that change nothing, of which the last gives the patch."""
        if change.farthest:
            yield from follow(self.shape, self.clay, self.blank.outward, self._solid, change)

    def patch_field(self, patch: Patch) -> None:
        cells, distances = patch
        self.shape.distances[cells] = distances
        both = zip(cells, *self.stale_cells, strict=True)
        self.stale_cells = [tuple(slice(min(s.start for s in own), max(s.stop for s in own)) for own in both)]

    def renew_parts_in_steps(self) -> Iterator[bool]:
        """Give `shape` new convex parts, in steps that are each short enough for a tick."""
        groups, blocks, parts = self.clay.face_boxes[:, RUN], [], []
        for block in block_corners(self.shape, np.array([groups[:, :3].min(axis=0), groups[:, 3:6].max(axis=0)])):
            if len(part := convex_part(block)) >= 4:
                blocks.append(block[:, :3])
                parts.append(part)
            yield True
        if parts:
            corners = np.concatenate(blocks) if self.changes else self.shape.corners  # the file's are exact
            self.shape = dataclasses.replace(self.shape, parts=tuple(parts), corners=corners)


def rebuilt(item: SceneObject, dents: Iterable[Dent]) -> SoftBody:
    body = SoftBody(item)
    for dent in dents:
        body.apply(dent)
    return body
