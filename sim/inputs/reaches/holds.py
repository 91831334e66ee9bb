"""How a hand holds an object: by a named grip, or by those that the grip finder offers."""

import math
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from sim.errors import InputError
from sim.hand.kinematics import pose_hand
from sim.hand.shape import HandShape, Side, thumbward
from sim.inputs.grip_finder import DOWN, FoundGrip, find_grips
from sim.inputs.reaches.grips import Placement, find_grip, forearm_direction, place_palm
from sim.inputs.reaches.posture_fit import Clearance, Seated, close_fingers, open_fingers, over_the_table, seat, way_in
from sim.inputs.reaches.postures import POSTURES
from sim.rig.poses import pose, transform
from sim.rig.vectors import vec
from sim.world.fields import field_shape
from sim.world.meshes.shape import Shape
from sim.world.placement import start_pose
from sim.world.scene import SceneObject

OFFSET_M, OFFSET_TURN = 0.01, np.radians(10)  # of a seeded reach
LAST_APPROACH_M = 0.09  # the hand is open and lined up from this far
FROM_ABOVE, FROM_THE_SIDE = 3, 1  # how many of the finder's grips are fitted
ALIKE_M, ALIKE_TURN = 0.025, math.radians(40)  # grips that are this near count as one
LOWEST_FROM_THE_SIDE_M = 0.055  # half the breadth of a hand
WIDE_M, THIN_M = 0.085, 0.035  # between the tips' centres
COST_PER_SCORE = 60.0  # a grip that is 1 cm further from the centre of mass may fit worse by 3
COST_PER_OVERLAP, OVERLAP_M = 10.0, 0.02  # of each keypoint with the other hand
_UP = np.array([0.0, 0.0, 1.0])


class HandOnObject(NamedTuple):
    palm: np.ndarray
    opened: np.ndarray
    closed: np.ndarray
    entry: np.ndarray  # the last straight move of the approach


class Fit(NamedTuple):
    """A posture, seated on an object."""

    placement: Placement
    clearance: Clearance
    seated: Seated

    @classmethod
    def of(cls, placement: Placement, clearance: Clearance) -> "Fit":
        return cls(placement, clearance, seat(placement.posture, clearance, placement.palm_to_world(clearance.hand)))

    def hold(self, seed: int | None = None, share: float = 1.0) -> HandOnObject:
        """With a seed, the hand misses by this share of 1 cm and 10°, and its fingers close on what is there."""
        posture, clearance, (seated, palm, _) = self.placement.posture, self.clearance, self.seated
        opened = open_fingers(posture, clearance, seated, palm)
        if seed is not None:
            (shift, turn), middle = miss(seed, share), self.placement.middle
            position = middle + turn.apply(palm[:3] - middle) + shift
            palm = np.r_[position, (turn * Rotation.from_quat(palm[3:])).as_quat()]
            for angles in (opened, seated):
                palm = over_the_table(clearance.hand, angles, palm)[1]
        closed = close_fingers(posture, clearance, opened, seated, palm)
        return HandOnObject(palm, opened, closed, way_in(posture, clearance, opened, palm, LAST_APPROACH_M))


def miss(seed: int, share: float = 1.0) -> tuple[np.ndarray, Rotation]:
    shift, axis = (share * way / np.linalg.norm(way) for way in np.random.default_rng(seed).normal(size=(2, 3)))
    return shift * OFFSET_M, Rotation.from_rotvec(axis * OFFSET_TURN)


def fits_of(item: SceneObject, grip: str, hand: HandShape) -> list[Fit]:
    """For an object where its scene puts it: the named grip or, with no name, those that are found. There is one."""
    shape = field_shape(item)
    object_to_world = start_pose(item, shape)[0]
    if grip:
        placement = place_palm(find_grip(f"{Path(item.mesh).stem}/{grip}"), hand.side, object_to_world, item.scale)
        return [Fit.of(placement, Clearance(hand, shape, object_to_world))]
    if fits := found_fits(shape, object_to_world, hand):
        return fits
    raise InputError(f"{item.name}: no part of it fits between thumb and fingers; check its units and scale")


def found_fits(
    shape: Shape, object_to_world: np.ndarray, hand: HandShape, other: np.ndarray | None = None
) -> list[Fit]:
    """The finder's best grips from above and from the side, in order of how well this hand fits them.

    `other` has the keypoints of a hand that holds the object already. Grips that keep clear of it are preferred.
    """
    clearance = Clearance(hand, shape, object_to_world)
    middle = np.array(transform(pose(object_to_world), vec(shape.inertial_to_object)))
    near = middle if other is None else 2 * middle - other.mean(axis=0)
    ranked = []
    for grip, facing in _offered(shape, object_to_world, near, hand.side, forearm_direction(hand.side, middle)):
        for name in _postures(grip.width):
            fit = Fit.of(Placement.of(POSTURES[name], hand.side, grip.centre, facing, grip.across), clearance)
            crowding = 0.0 if other is None else _crowding(pose_hand(hand, *fit.seated[:2])[:, :3], other)
            ranked.append((fit.seated.cost - COST_PER_SCORE * grip.score + COST_PER_OVERLAP * crowding, fit))
    return [fit for _, fit in sorted(ranked, key=lambda pair: pair[0])]


def _offered(
    shape: Shape, object_to_world: np.ndarray, near: np.ndarray, side: Side, arm: np.ndarray
) -> Iterator[tuple[FoundGrip, np.ndarray]]:
    """Each with the way that the hand faces. From the side, the thumb is uppermost and the palm faces inwards."""
    for grip in islice(_distinct(find_grips(shape, object_to_world, near, vec(arm))), FROM_ABOVE):
        yield grip, np.array(DOWN)
    inwards = np.cross(_UP, arm) * thumbward(side)
    facing, across = (inwards + arm) / math.sqrt(2), (arm - inwards) / math.sqrt(2)
    beside = find_grips(shape, object_to_world, near, vec(across), vec(facing))
    high = (grip for grip in beside if grip.centre[2] > LOWEST_FROM_THE_SIDE_M + abs(grip.across[2]) * grip.width)
    for grip in islice(_distinct(high), FROM_THE_SIDE):
        yield grip, facing


def _distinct(grips: Iterator[FoundGrip]) -> Iterator[FoundGrip]:
    kept: list[FoundGrip] = []
    for grip in grips:
        near = (other for other in kept if math.dist(grip.centre, other.centre) < ALIKE_M)
        if all(abs(grip.across @ other.across) < math.cos(ALIKE_TURN) for other in near):
            kept.append(grip)
            yield grip


def _crowding(keypoints: np.ndarray, other: np.ndarray) -> float:
    return float(np.exp(-((cdist(keypoints, other).min(axis=1) / OVERLAP_M) ** 2)).sum())


def _postures(width: float) -> tuple[str, ...]:
    if width > WIDE_M:
        return "claw", "fingertips"
    return ("edge", "tripod") if width < THIN_M else ("fingertips", "tripod")
