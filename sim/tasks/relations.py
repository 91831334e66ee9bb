"""How two objects lie to each other, from their true shapes."""

import functools
import math
from typing import NamedTuple

import numpy as np
from scipy.ndimage import map_coordinates
from scipy.spatial import ConvexHull
from scipy.spatial.distance import cdist

from sim.tasks import measures
from sim.world.meshes.shape import Shape

TOUCHING_M = 0.005  # above the error of a distance field, and of the convex parts on which objects rest
FAR_M = 1000.0  # the distance of a point that is off a field's grid
UP = np.array([0.0, 0.0, 1.0])
_BEARINGS = np.array([[math.cos(turn), math.sin(turn)] for turn in np.linspace(0, math.tau, 16, endpoint=False)])


class Placed(NamedTuple):
    """A shape in the world."""

    shape: Shape
    origin: np.ndarray
    axes: np.ndarray  # a row for each of its own
    centre: np.ndarray  # of mass
    lowest: float  # the height of its lowest point

    @classmethod
    def at(cls, shape: Shape, object_to_world: np.ndarray) -> "Placed":
        lowest = measures.place(object_to_world, shape.inertial_to_object, shape.corners, rows := np.empty((4, 3)))
        return cls(shape, object_to_world[:3], rows[:3], rows[3], lowest)

    @property
    def up_in_object(self) -> np.ndarray:
        return self.axes[:, 2]

    @property
    def probes(self) -> np.ndarray:
        return self.origin + self.shape.probes @ self.axes

    @property
    def outline(self) -> np.ndarray:
        """The probes, which are spread evenly, and the corners on which it may stand."""
        return self.origin + _outline(self.shape) @ self.axes

    def to_object(self, points: np.ndarray) -> np.ndarray:
        return (points - self.origin) @ self.axes.T

    def distances(self, points: np.ndarray) -> np.ndarray:
        cells = (self.to_object(points) - self.shape.corner) / self.shape.cell
        return map_coordinates(self.shape.distances, cells.T, order=1, cval=FAR_M)


def is_within(first: Placed, second: Placed, metres: float) -> bool:
    """Whether the surfaces are at most this far apart. Past the fields' grids, it is measured between the probes."""
    if math.dist(first.centre, second.centre) > _radius(first.shape) + _radius(second.shape) + metres:
        return False
    return bool(
        second.distances(first.outline).min() <= metres
        or first.distances(second.outline).min() <= metres
        or (metres > TOUCHING_M and cdist(first.outline, second.outline).min() <= metres)
    )


def is_on(upper: Placed, lower: Placed) -> bool:
    """They touch where the surface is within 60° of level, and the upper one's centre is over the lower one."""
    reach = ((lower.outline - upper.centre)[:, :2] @ _BEARINGS.T).max(axis=0)
    return bool(reach.min() >= 0) and (_meets(upper.outline, lower, UP) or _meets(lower.outline, upper, -UP))


def share_inside(content: Placed, container: Placed) -> float:
    """How much of a surface is within the container's convex hull."""
    if math.dist(content.centre, container.centre) > _radius(content.shape) + _radius(container.shape):
        return 0.0
    planes = _hull_planes(container.shape)
    return float(((container.to_object(content.probes) @ planes[:, :3].T + planes[:, 3]).max(axis=1) <= 0).mean())


def prepare(shape: Shape) -> None:
    """Do now what the first use of a shape would."""
    _hull_planes(shape), _outline(shape), _radius(shape)
    measures.warm_up()


def _meets(points: np.ndarray, body: Placed, away: np.ndarray) -> bool:
    """Whether some point touches the body, and would come clear if it moved in this direction."""
    distances = body.distances(points)
    touching = distances <= max(TOUCHING_M, float(body.shape.cell) / 2)
    gain = body.distances(points[touching] + TOUCHING_M * away) - distances[touching]
    return bool((gain > TOUCHING_M / 2).any())


def _extremes(shape: Shape, count: int) -> np.ndarray:
    """The corners that lie farthest in this many directions, since a scan may have thousands."""
    directions = np.random.default_rng(0).normal(size=(count, 3))
    return shape.corners[np.unique((shape.corners @ directions.T).argmax(axis=0))]


@functools.lru_cache(maxsize=256)
def _outline(shape: Shape) -> np.ndarray:
    return np.concatenate([shape.probes, _extremes(shape, 200)])


@functools.lru_cache(maxsize=256)
def _hull_planes(shape: Shape) -> np.ndarray:
    return ConvexHull(_outline(shape), qhull_options="QJ").equations  # joggled, as a sheet has no volume


@functools.lru_cache(maxsize=256)
def _radius(shape: Shape) -> float:
    return float(np.linalg.norm(shape.corners - shape.inertial_to_object[:3], axis=1).max())
