"""What the pointer points at, where an object would rest there, and how it gets there without meeting anything."""

import functools
import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from sim.frame import Frame, Ray
from sim.inputs.mouse.clearance import narrow_gaps, pointed_at, surface_at
from sim.rig.axes import turned_axes
from sim.rig.rotations import Quat
from sim.world.fields import as_surface, field_shape
from sim.world.meshes.shape import Shape
from sim.world.placement import bounds
from sim.world.scene import Table

UP = np.array([0.0, 0.0, 1.0])
NEAR_M = 0.03  # gaps are measured up to this
FREE_M = 0.002  # an object fits where it has this gap
MARGIN_M = 0.02  # is kept on the way, where there is room for it
EDGE_M = 0.04  # an object is put no nearer to the table's edge
STEEP = 0.6  # nothing rests on a surface whose normal is less upward
FURNITURE_M = 0.2  # an object with a greater radius has things put beside its walls, not on top of it
STEP_M = 0.01
_ORIGIN = np.zeros(3)
_BEARINGS = np.radians([270, 225, 315, 180, 0, 135, 45, 90])  # the user's side first
_COMPASS = np.c_[np.cos(_BEARINGS), np.sin(_BEARINGS), np.zeros(8)]


class Hit(NamedTuple):
    body: int | None  # None for the table
    point: np.ndarray
    normal: np.ndarray


class Load:
    """Points that move together. Their place is that of their *foot*: below `middle`, and level with the lowest."""

    def __init__(self, points: np.ndarray, middle: np.ndarray = _ORIGIN) -> None:
        self.foot = np.r_[middle[:2], points[:, 2].min()]  # from their origin
        self.points = points - self.foot
        self.radius = float(np.hypot(*self.points[:, :2].T).max())


def load_of(shape: Shape, orientation: Quat) -> Load:
    """An object, with its foot below its centre of mass."""
    axes = turned_axes(orientation)
    corners = shape.corners @ axes
    extremes = corners[(corners @ np.vstack([_COMPASS - UP, _COMPASS + UP, -UP]).T).argmax(axis=0)]
    return Load(np.vstack([shape.probes @ axes, extremes]), shape.inertial_to_object[:3] @ axes)


class FrameObstacles:
    """A frame's objects, as they were before any dent."""

    def __init__(self, frame: Frame, table: Table, ignoring: Collection[int] = ()) -> None:
        self._frame, self._room = frame, np.maximum(np.divide(table.size, 2) - EDGE_M, 0)
        self._bodies = [body for body in frame.present if body not in ignoring]
        self._shapes, self._poses = [self._shape(body) for body in self._bodies], frame.poses[self._bodies]
        self._reaches = np.array([_reach(shape) for shape in self._shapes])

    def hit(self, ray: Ray, exactly: bool = False) -> Hit:
        """A ray that just misses an object meets it, unless `exactly`. One that misses the table meets its edge."""
        if found := pointed_at(self._shapes, self._poses, *ray):
            index, point = found
            gap, normal = surface_at(*as_surface(self._shapes[index]), self._poses[index], point)
            if gap < self._shapes[index].cell or not exactly:
                return Hit(self._bodies[index], point - np.multiply(gap, normal), np.array(normal))
        origin, direction = ray
        point = origin + direction * abs(origin[2]) / max(-direction[2], 0.02)
        return Hit(None, np.r_[point[:2].clip(-self._room, self._room), 0.0], UP)

    def gaps(self, points: np.ndarray, places: np.ndarray) -> np.ndarray:
        """For each place, how near to an object these points come when they are moved by it."""
        gaps, size = np.full(len(places), NEAR_M), float(np.linalg.norm(points, axis=1).max()) + NEAR_M
        for index in self._near(places, size):
            narrow_gaps(*as_surface(self._shapes[index]), self._poses[index], points, size, places, gaps)
        return gaps

    def top(self, places: np.ndarray, radius: float) -> float:
        """The height of the tallest object that is within `radius` of these places, as seen from above."""
        low, high = places[:, :2].min(axis=0) - radius, places[:, :2].max(axis=0) + radius
        boxes = (bounds(self._shapes[index], self._poses[index]) for index in self._near(places[:, :2], radius))
        return max((box[1, 2] for box in boxes if (box[0, :2] < high).all() and (box[1, :2] > low).all()), default=0.0)

    def landing(self, load: Load, ray: Ray) -> np.ndarray:
        """Where a load's foot would rest: as near to the pointed place as it fits."""
        body, spot, normal = self.hit(ray, exactly=True)
        if body is not None and normal[2] < STEEP:
            low, high = bounds(self._shape(body), self._frame.poses[body])
            item = self._frame.objects[body].item
            if item.fixed or item.joints or math.dist(low, high) > 2 * FURNITURE_M:
                spot = spot + normal * (1, 1, 0) * (load.radius + STEP_M)
            else:
                spot = np.r_[(low + high)[:2] / 2, high[2]]
        aside = np.concatenate([share * (load.radius + STEP_M) * _COMPASS for share in (0.25, 0.5, 0.75, 1.0)])
        shifts = np.vstack([np.arange(0, 0.6, STEP_M)[:, None] * UP, aside])
        effort = np.abs(shifts[:, 2]) * (2 if body is None else 0.5) + np.hypot(*shifts[:, :2].T)
        places = spot + 3 * FREE_M * UP + shifts[effort.argsort(kind="stable")]
        place = places[(self.gaps(load.points, places) > FREE_M).argmax()]
        return self.resting(load, place)

    def resting(self, load: Load, place: np.ndarray) -> np.ndarray:
        """Where a load's foot stops when it is lowered from a place."""
        for step in (STEP_M / 2, STEP_M / 10):
            places = place - np.arange(0, max(place[2], step), step)[:, None] * UP
            blocked = np.flatnonzero(self.gaps(load.points, places) < step / 2)
            if not len(blocked):
                return np.r_[place[:2].clip(-self._room, self._room), 0.0]
            place = places[max(blocked[0] - 1, 0)]
        return place

    def hovering(self, load: Load, landing: np.ndarray, height: float) -> np.ndarray:
        """So far above a landing, or as far as there is room under a shelf."""
        places = landing + np.linspace(0, height, int(height / STEP_M) + 2)[:, None] * UP
        gaps = self.gaps(load.points, places)
        closing_in = np.flatnonzero((gaps[1:] < MARGIN_M) & (gaps[1:] < np.maximum.accumulate(gaps)[1:] - STEP_M / 2))
        return places[closing_in[0] if len(closing_in) else -1]

    def waypoint(self, load: Load, start: np.ndarray, goal: np.ndarray) -> np.ndarray:
        """Where to head for now. The way is out from under any shelf, up, across, down, and in under any shelf."""
        if self._is_clear(load, start, goal):
            return goal
        height = max(self.top(np.array([start, goal]), load.radius + NEAR_M) + NEAR_M + STEP_M, goal[2])
        way_in, way_out = self._in_the_open(load, goal, height), self._in_the_open(load, start, height)
        for place in (way_in, np.r_[way_in[:2], height], np.r_[way_out[:2], height]):
            if self._is_clear(load, start, place):
                return goal if math.dist(start, way_in) < STEP_M else place
        return np.r_[start[:2], height] if way_out is start else way_out

    def _in_the_open(self, load: Load, place: np.ndarray, height: float) -> np.ndarray:
        """The nearest place at this level from which the load can rise to a height."""
        if self._is_clear(load, place, np.r_[place[:2], height]):
            return place
        ways = list(_COMPASS)
        for distance in np.arange(1, 8) * 0.06:
            ways = [way for way in ways if self._is_clear(load, place, place + distance * way)]
            for way in ways:
                if self._is_clear(load, other := place + distance * way, np.r_[other[:2], height]):
                    return other + MARGIN_M * way
        return place

    def _is_clear(self, load: Load, start: np.ndarray, end: np.ndarray) -> bool:
        """Whether a straight move keeps the margin, or at least the gap that it has at one of its ends."""
        gaps = self.gaps(load.points, np.linspace(start, end, int(math.dist(start, end) / STEP_M) + 2))
        return bool(gaps.min() > max(min(MARGIN_M, gaps[0], gaps[-1]), 0.0) - FREE_M)

    def _near(self, places: np.ndarray, radius: float) -> list[int]:
        origins = self._poses[:, : places.shape[1]]
        away = np.linalg.norm(origins - origins.clip(places.min(axis=0), places.max(axis=0)), axis=1)
        return np.flatnonzero(away < self._reaches + radius).tolist()

    def _shape(self, body: int) -> Shape:
        return field_shape(self._frame.objects[body].item)


@functools.lru_cache(maxsize=1024)
def _reach(shape: Shape) -> float:
    return float(np.linalg.norm(shape.corners, axis=1).max())
