"""Places near the person's grip where a thumb and a row of fingers can press against each other.

Balls as large as the robot's fingertips are cast at the object from two sides. This costs microseconds, so thousands of
grips are compared before any is given to inverse kinematics.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from sim.retarget.situation import THUMB_TIP, Situation
from sim.retarget.surface_points import SurfacePoints
from sim.retarget.transforms import rigid
from sim.rig.poses import pose, untransform
from sim.rig.rotations import rotate
from sim.rig.vectors import along, store, unit, vec
from sim.runtime.compiled import kernel
from sim.world.meshes.surface import probe

SAMPLES, KEPT = 2500, 32
SHIFT_M, TURN = 0.012, 0.35  # deviations of the samples from the person's grip
DEEPER_M, INWARDS_M = 0.02, 0.03  # the most that they go farther round the object, and towards its centre of mass
UPWARDS = 0.8  # the most that a level hand turns towards coming from above, in radians
WIDER_M = (0.01, 0.04)  # than the person's grip, on each side
LEAST_FACING = 0.5  # the cosine between a finger's way and the face that it meets
PAD_LEVER_M = 0.008  # with which a single pad resists turning
ERROR_M = 0.007  # a fingertip that is this far out should still press squarely
SPACINGS = (2.3, 3.8)  # of the fingers, in radii of a fingertip
TIP_OVER_TABLE_M = 0.0015
PALM_BEHIND_M, PALM_OVER_TABLE_M = 0.12, 0.06
STRAY_M = 0.03
# A grip's cost is the logarithm of the force that it needs, plus these for each unit of what they name.
SLANT_COST, TURN_COST, STRAY_COST, ONE_FINGER_COST = 6.0, 0.5, 1.2, 0.5
MOST_STRAY_COST = 5.0
ANYWHERE = 2.0  # from this boldness on, half of the samples are anywhere on the object
_MISSES = ERROR_M * np.array([[0, 0], [1, 0], [-1, 0], [0, 1], [0, -1]])
_MISS_WEIGHTS = (0.4, 0.15, 0.15, 0.15, 0.15)


class Grip(NamedTuple):
    cost: float
    turn: Rotation  # from the person's hand
    middle: np.ndarray
    fingers: np.ndarray  # indices in the robot's `fingers`, the thumb first
    points: np.ndarray  # where each of them touches
    normals: np.ndarray


class _Jaws(NamedTuple):
    """Many open hands. Each array has a row for each."""

    turns: Rotation
    middles: np.ndarray
    presses: np.ndarray  # (hands, fingers): the thumb and the first few fingers do
    places: np.ndarray  # (hands, fingers): each fingertip's offset along the row of fingers
    half_open: np.ndarray

    @property
    def shares(self) -> np.ndarray:
        """Of each finger in the grip. The thumb's is a half."""
        return np.column_stack([np.ones(len(self.presses)), self.presses[:, 1:] / self.finger_counts[:, None]]) / 2

    @property
    def finger_counts(self) -> np.ndarray:
        return np.asarray(self.presses[:, 1:].sum(axis=1))


def sample_grips(
    situation: Situation, surface: SurfacePoints, dice: np.random.Generator, boldness: float
) -> list[Grip]:
    """The best of many samples. `boldness` scales how far they may be from the person's grip."""
    radius = surface.tip_radius
    jaws = _open_jaws(situation, len(surface.pads), radius, dice, boldness)
    _, normals, outwards = _close(situation, jaws, radius, _MISSES[:1])
    squaring = np.einsum("nf,nfi->ni", jaws.shares, np.cross(outwards, normals)[:, :, 0])  # to the faces that they met
    jaws = jaws._replace(turns=Rotation.from_rotvec(squaring) * jaws.turns)
    centres, normals, outwards = _close(situation, jaws, radius, _MISSES)
    points, facing = centres[:, :, 0] - radius * normals[:, :, 0], (outwards * normals).sum(axis=3)
    jaws = jaws._replace(middles=np.einsum("nf,nfi->ni", jaws.shares, points))
    costs = _costs(situation, jaws, points, facing, boldness)
    is_possible = (~jaws.presses | (facing[:, :, 0] > LEAST_FACING)).all(axis=1)
    grips = []
    for own in [own for own in np.argsort(costs).tolist() if is_possible[own]][:KEPT]:
        fingers = np.flatnonzero(jaws.presses[own])
        touches = points[own, fingers], normals[own, fingers, 0]
        grips.append(Grip(costs[own], jaws.turns[own], jaws.middles[own], fingers, *touches))
    return grips


def _open_jaws(situation: Situation, fingers: int, radius: float, dice: np.random.Generator, boldness: float) -> _Jaws:
    """Scattered round the person's grip. They lean towards coming from above, deeper, and nearer the centre of mass."""
    backwards, inwards = situation.axes[2], situation.centre_of_mass - situation.pinch
    inwards *= min(1.0, INWARDS_M * boldness / np.linalg.norm(inwards))
    upwards = np.cross(backwards, (0, 0, 1)) * dice.uniform(0, UPWARDS * boldness, (SAMPLES, 1))
    spreads = boldness * dice.uniform(0.5, 2.0, (SAMPLES, 1))
    turns = Rotation.from_rotvec(upwards + dice.normal(0, TURN * spreads, (SAMPLES, 3)))
    middles = situation.pinch + dice.normal(0, SHIFT_M * spreads, (SAMPLES, 3))
    middles += dice.random((SAMPLES, 1)) * inwards - dice.uniform(0, DEEPER_M, (SAMPLES, 1)) * backwards
    if boldness >= ANYWHERE:
        probes = situation.shape.probes[dice.integers(len(situation.shape.probes), size=SAMPLES // 2)]
        probes = probes + dice.normal(0, SHIFT_M, probes.shape)
        middles[: len(probes)] = rigid(situation.obstacles.poses[0]).apply(probes)
    middles[:, 2] = np.maximum(middles[:, 2], radius + TIP_OVER_TABLE_M)
    used = np.maximum(dice.integers(1, fingers, SAMPLES), dice.integers(1, fingers, SAMPLES))[:, None]
    places = (np.arange(fingers) - (used + 1) / 2) * dice.uniform(*SPACINGS, (SAMPLES, 1)) * radius
    places[:, 0] = dice.normal(0, 0.15, SAMPLES) * places[:, 1]  # the thumb faces the middle of the row
    half_open = np.linalg.norm(situation.hand[THUMB_TIP] - situation.pinch) + radius + dice.uniform(*WIDER_M, SAMPLES)
    return _Jaws(turns, middles, np.arange(fingers) <= used, places, half_open)


def _close(situation: Situation, jaws: _Jaws, radius: float, misses: np.ndarray) -> tuple[np.ndarray, ...]:
    """Where each fingertip stops, the normal there and the way that it came from, as (hands, fingers, misses, 3)."""
    axes = np.einsum("nij,aj->nai", jaws.turns.as_matrix(), situation.axes)
    sides = np.where(np.arange(jaws.places.shape[1]), 1.0, -1.0)
    offsets = np.zeros((*jaws.places.shape, len(misses), 3))
    offsets[..., 0], offsets[..., 1:] = (jaws.half_open[:, None] * sides)[..., None], misses
    offsets[..., 1] += jaws.places[..., None]
    starts = jaws.middles[:, None, None] + np.einsum("nfma,nai->nfmi", offsets, axes)
    outwards = np.broadcast_to(sides[:, None, None] * axes[:, None, None, 0], starts.shape)
    centres, normals = starts.reshape(-1, 3).copy(), np.zeros((starts.size // 3, 3))
    surfaces, distances, poses, _ = situation.obstacles
    _cast_balls(surfaces, distances, poses[0], radius, centres, -outwards.reshape(-1, 3).copy(), normals)
    return centres.reshape(starts.shape), normals.reshape(starts.shape), outwards


def _costs(situation: Situation, jaws: _Jaws, points: np.ndarray, facing: np.ndarray, boldness: float) -> np.ndarray:
    slant = (jaws.shares * ((1 - np.maximum(facing, 0) ** 2) @ _MISS_WEIGHTS)).sum(axis=1)
    torques = np.cross((situation.centre_of_mass - jaws.middles)[:, None], situation.downs)
    strain = 1 + np.linalg.norm(torques, axis=2).max(axis=1) / (PAD_LEVER_M + np.abs(jaws.places[:, 1]))
    contacts = (points * jaws.presses[..., None]).sum(axis=1) / (jaws.finger_counts[:, None] + 1)
    palm_height = jaws.middles[:, 2] + PALM_BEHIND_M * jaws.turns.apply(situation.axes[2])[:, 2]
    return np.asarray(
        np.log(strain)
        + SLANT_COST * slant
        + TURN_COST * (jaws.turns.magnitude() / boldness) ** 2
        + ONE_FINGER_COST * (jaws.finger_counts == 1)
        + np.maximum(1 - palm_height / PALM_OVER_TABLE_M, 0)
        + stray_cost(np.linalg.norm(contacts - situation.pinch, axis=1), boldness)
    )


def stray_cost(stray: np.ndarray | np.floating, boldness: float) -> np.ndarray:
    """For a grip whose contacts have their middle this far from that of the person's."""
    return np.asarray(np.minimum(STRAY_COST * (stray / STRAY_M) ** 4 / boldness**2, MOST_STRAY_COST / boldness))


@kernel
def _cast_balls(
    surfaces: np.ndarray,
    distances: np.ndarray,
    object_to_world: np.ndarray,
    radius: float,
    centres: np.ndarray,
    directions: np.ndarray,
    normals: np.ndarray,
) -> None:
    """Move each ball until it touches, rolling along the table. One that misses, or starts inside, gets no normal."""
    to_world = pose(object_to_world)
    for ball in range(len(centres)):
        travelled = 0.0
        for _ in range(24):
            x, y, z = along(vec(centres[ball]), vec(directions[ball]), travelled)
            centre = (x, y, max(z, radius + TIP_OVER_TABLE_M))
            gap, normal = probe(surfaces[0], distances, untransform(to_world, centre))
            if gap < radius + 0.0005:
                if travelled:
                    store(centres[ball], centre)
                    store(normals[ball], rotate(to_world[1], unit(normal)))
                break
            travelled += gap - radius
            if travelled > 0.2:
                break
