"""Distances from points and rays of the world to objects' surfaces."""

import math

import numpy as np

from sim.rig.poses import pose, untransform
from sim.rig.rotations import rotate
from sim.rig.vectors import Vec, add, along, unit, vec
from sim.runtime.compiled import kernel
from sim.world.fields import as_surface
from sim.world.meshes.shape import Shape
from sim.world.meshes.surface import probe

AIM_M = 0.012  # a click may miss by this much


def pointed_at(
    shapes: list[Shape], poses: np.ndarray, origin: np.ndarray, direction: np.ndarray
) -> tuple[int, np.ndarray] | None:
    """The nearest body on a ray, or only just off it, and the point where the ray meets it."""
    hits = [_hit(*as_surface(shape), place, origin, direction) for shape, place in zip(shapes, poses, strict=True)]
    miss, reach = min(hits, default=(math.inf, 0.0))
    return (hits.index((miss, reach)), origin + reach * direction) if miss < AIM_M else None


@kernel
def surface_at(
    surfaces: np.ndarray, distances: np.ndarray, object_to_world: np.ndarray, point: np.ndarray
) -> tuple[float, Vec]:
    """How far a point is outside the object, and the outward normal there."""
    distance, slope = probe(surfaces[0], distances, untransform(pose(object_to_world), vec(point)))
    return distance, rotate(pose(object_to_world)[1], unit(slope))


@kernel
def narrow_gaps(
    surfaces: np.ndarray,
    distances: np.ndarray,
    object_to_world: np.ndarray,
    points: np.ndarray,
    size: float,
    places: np.ndarray,
    gaps: np.ndarray,
) -> None:
    """Lower each place's gap to the least distance of the points, moved by that place, if it is within `size`."""
    placed = pose(object_to_world)
    for index in range(len(places)):
        place = vec(places[index])
        if probe(surfaces[0], distances, untransform(placed, place))[0] < size:
            for point in points:
                distance = probe(surfaces[0], distances, untransform(placed, add(place, vec(point))))[0]
                gaps[index] = min(gaps[index], distance)


@kernel
def _hit(
    surfaces: np.ndarray, distances: np.ndarray, place: np.ndarray, origin: np.ndarray, direction: np.ndarray
) -> tuple[float, float]:
    """By how much a ray misses (zero for a hit), and how far along it that is."""
    reach, miss, at = 0.0, math.inf, 0.0
    for _ in range(200):
        distance = probe(surfaces[0], distances, untransform(pose(place), along(vec(origin), vec(direction), reach)))[0]
        if distance < surfaces[0].cell / 2:
            return 0.0, reach
        if distance < miss:
            miss, at = distance, reach
        if distance > miss + 1.0:
            break
        reach += 0.8 * distance
    return miss, at
