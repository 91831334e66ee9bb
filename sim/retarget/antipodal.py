"""Places near the person's grip where a thumb and a row of fingers can press against each other.

Balls as large as the robot's fingertips are cast at the object from two sides. This costs microseconds, so hundreds of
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

SHIFT_M, TURN = 0.012, 0.35  # deviations of the samples from the person's grip
DEEPER_M, INWARDS_M = 0.02, 0.03  # the most that they go farther round the object, and towards its centre of mass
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


class Grip(NamedTuple):
    cost: float
    turn: Rotation  # from the person's hand
    middle: np.ndarray
    fingers: np.ndarray  # indices in the robot's `fingers`, the thumb first
    points: np.ndarray  # where each of them touches
    normals: np.ndarray


def sample_grips(
    situation: Situation, surface: SurfacePoints, dice: np.random.Generator, count: int, boldness: float, best: int
) -> list[Grip]:
    """The best of `count` samples. `boldness` scales how far they may be from the person's grip."""
    axes, fingers, radius = situation.axes, len(surface.pads), surface.tip_radius
    upwards = np.cross(axes[2], (0, 0, 1)) * dice.uniform(0, 0.8 * boldness, (count, 1))
    spreads = boldness * dice.uniform(0.5, 2.0, (count, 1))
    turns = Rotation.from_rotvec(upwards + dice.normal(0, TURN * spreads, (count, 3)))
    inwards = situation.centre_of_mass - situation.pinch
    inwards *= min(1.0, INWARDS_M * boldness / np.linalg.norm(inwards))
    middles = situation.pinch + dice.normal(0, SHIFT_M * spreads, (count, 3))
    middles += dice.random((count, 1)) * inwards - dice.uniform(0, DEEPER_M, (count, 1)) * axes[2]
    if boldness >= ANYWHERE:
        probes = situation.shape.probes[dice.integers(len(situation.shape.probes), size=count // 2)]
        middles[: count // 2] = rigid(situation.obstacles.poses[0]).apply(
            probes + dice.normal(0, SHIFT_M, probes.shape)
        )
    middles[:, 2] = np.maximum(middles[:, 2], radius + TIP_OVER_TABLE_M)
    # The thumb faces the middle of the first few fingers.
    used = np.maximum(dice.integers(1, fingers, count), dice.integers(1, fingers, count))
    presses = np.arange(fingers) <= used[:, None]
    places = (np.arange(fingers) - (used[:, None] + 1) / 2) * dice.uniform(*SPACINGS, (count, 1)) * radius
    places[:, 0] = dice.normal(0, 0.15, count) * places[:, 1]
    sides = np.where(np.arange(fingers), 1.0, -1.0)
    half_open = np.linalg.norm(situation.hand[THUMB_TIP] - situation.pinch) + radius + dice.uniform(0.01, 0.04, count)
    for misses in (_MISSES[:1], _MISSES):
        turned = np.einsum("nij,aj->nai", turns.as_matrix(), axes)
        offsets = np.zeros((count, fingers, len(misses), 3))
        offsets[..., 0], offsets[..., 1:] = (half_open[:, None] * sides)[..., None], misses
        offsets[..., 1] += places[..., None]
        starts = middles[:, None, None] + np.einsum("nfma,nai->nfmi", offsets, turned)
        outwards = np.broadcast_to(sides[:, None, None] * turned[:, None, None, 0], starts.shape)
        centres, normals = _cast(situation, starts, -outwards, radius)
        shares = presses / np.where(np.arange(fingers), 2 * used[:, None], 2)
        if len(misses) == 1:  # square the grip to the faces that it has met
            turns = Rotation.from_rotvec(np.einsum("nf,nfi->ni", shares, np.cross(outwards, normals)[:, :, 0])) * turns
    points = centres[:, :, 0] - radius * normals[:, :, 0]
    slant = (1 - np.maximum((outwards * normals).sum(axis=3), 0) ** 2) @ (0.4, 0.15, 0.15, 0.15, 0.15)
    is_possible = (~presses | ((normals[:, :, 0] * outwards[:, :, 0]).sum(axis=2) > 0.5)).all(axis=1)
    middles = np.einsum("nf,nfi->ni", shares, points)
    torques = np.linalg.norm(np.cross((situation.centre_of_mass - middles)[:, None], situation.downs), axis=2).max(
        axis=1
    )
    strain = 1 + torques / (0.008 + np.abs(places[:, 1]))
    stray = np.linalg.norm((points * presses[..., None]).sum(axis=1) / (used[:, None] + 1) - situation.pinch, axis=1)
    palm_too_low = (
        np.maximum(PALM_OVER_TABLE_M - middles[:, 2] - PALM_BEHIND_M * turned[:, 2, 2], 0) / PALM_OVER_TABLE_M
    )
    costs = SLANT_COST * (shares * slant).sum(axis=1) + np.log(strain) + ONE_FINGER_COST * (used == 1) + palm_too_low
    costs += TURN_COST * (turns.magnitude() / boldness) ** 2 + stray_cost(stray, boldness)
    chosen = [own for own in np.argsort(costs) if is_possible[own]][:best]
    return [
        Grip(
            costs[own],
            turns[int(own)],
            middles[own],
            np.flatnonzero(presses[own]),
            points[own, presses[own]],
            normals[own, presses[own], 0],
        )
        for own in chosen
    ]


def stray_cost(stray: np.ndarray, boldness: float) -> np.ndarray:
    """For a grip whose contacts have their middle this far from that of the person's."""
    return np.asarray(np.minimum(STRAY_COST * (stray / STRAY_M) ** 4 / boldness**2, MOST_STRAY_COST / boldness))


def _cast(
    situation: Situation, starts: np.ndarray, directions: np.ndarray, radius: float
) -> tuple[np.ndarray, np.ndarray]:
    centres, normals = starts.reshape(-1, 3).copy(), np.zeros((starts.size // 3, 3))
    surfaces, distances, poses, _ = situation.obstacles
    _cast_balls(surfaces, distances, poses[0], radius, centres, directions.reshape(-1, 3).copy(), normals)
    return centres.reshape(starts.shape), normals.reshape(starts.shape)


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
