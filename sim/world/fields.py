"""Objects' distance fields: end to end in one array for a `World`, and one at a time for those who have only frames."""

import functools
from collections.abc import Iterable

import numpy as np
from msgspec.structs import replace

from sim.world.meshes.shape import Shape, load_shape
from sim.world.meshes.surface import SURFACE
from sim.world.scene import SceneObject

SPARE_CELLS = 2**23  # about 30 more fields, so that a new object copies only its own; unused pages take no memory


class FieldStore:
    def __init__(self, fields: Iterable[np.ndarray]) -> None:
        self.distances = np.zeros(0, np.float32)
        self._firsts: dict[int, tuple[int, np.ndarray]] = {}  # each field is kept, so that its id stays its own
        self._used = 0
        distinct = {id(field): field for field in fields}.values()
        if len(distinct) > 1:
            self._grow(sum(field.size for field in distinct))

    def first_of(self, field: np.ndarray) -> int:
        """Where a field begins in `distances`, to which it is added if it is new."""
        if id(field) not in self._firsts:
            first, end = self._used, self._used + field.size
            if len(self.distances):
                if end > len(self.distances):
                    self._grow(end)
                self.distances[first:end] = field.ravel()
            else:
                self.distances = field.ravel()  # a lone field is not copied
            self._firsts[id(field)], self._used = (first, field), end
        return self._firsts[id(field)][0]

    def _grow(self, needed: int) -> None:
        old, self.distances = self.distances, np.empty(needed + SPARE_CELLS, np.float32)
        self.distances[: self._used] = old[: self._used]


@functools.lru_cache(maxsize=1024)
def field_shape(item: SceneObject) -> Shape:
    """The object's shape, with no wait for its convex parts."""
    return load_shape(replace(item, collision="hull"))


@functools.lru_cache(maxsize=128)
def as_surface(shape: Shape) -> tuple[np.ndarray, np.ndarray]:
    """One `SURFACE` record in an array, and its distances."""
    return np.array([(0, shape.distances.shape, shape.corner, shape.cell)], SURFACE), shape.distances.ravel()
