"""Whether the objects did with the robot what they did with the person."""

from typing import NamedTuple

import numpy as np

from sim.retarget.assembly import Timed
from sim.retarget.carry_path import BLENDING_FRAMES
from sim.retarget.takes import Carry, Take
from sim.retarget.transforms import as_poses, rigid
from sim.world.fields import field_shape
from sim.world.meshes.shape import Shape

NEAR_M, NEAR_TURN = 0.05, np.radians(30)  # to the person's object; less for a move that is itself small
SAME_HEIGHT_M = 0.02  # so that on a thing, or in it, differs from beside it
SAME_OUTLINE = 0.1  # of an object's radius
MOST_COMPARED = 64  # poses of one carry


class TakeVerdict(NamedTuple):
    carried: list[bool]  # for each carry: its object followed the person's, and the robot left all as they did
    missed: list[tuple[int, int]]  # frames between which the person moved something in another way, as by a push

    @property
    def failures(self) -> int:
        return self.carried.count(False) + len(self.missed)


def judge(take: Take, timed: Timed, poses: np.ndarray) -> TakeVerdict:
    """`poses` has every object at each frame of the robot's motion. The scene is compared before each grasp."""
    shapes, last = [field_shape(item) for item in take.items], len(poses) - 1
    carried = [
        closes < arrives and _follows(shapes[carry.body], carry, poses[closes : arrives + 1, carry.body])
        for carry, (_, closes, arrives) in zip(take.carries, timed.marks, strict=True)
    ]

    def lies_alike(body: int, some: np.ndarray, others: np.ndarray) -> bool:
        has_hinge = any(joint.type == "hinge" for joint in take.items[body].joints)
        if has_hinge and errors(shapes[body], some[body], others[body])[0, 0, 1] > NEAR_TURN:
            return False
        return _lies_alike(shapes[body], some[body], others[body])

    missed, start, wrong = [], 0, set[int]()
    for number in range(max(len(take.carries), 1)):
        later, own = take.carries[number + 1 :], take.carries[number] if take.carries else None
        stop = timed.marks[number + 1].closes if later else last
        until = later[0].first if later else len(take.times)
        wanted = take.seen[max((frame for frame in take.seen if frame <= until), default=min(take.seen))].copy()
        for carry in later:  # the person may push it about before they take it
            wanted[carry.body] = later[0].before[carry.body]
        if own and not own.is_released:
            wanted[own.body] = poses[stop, own.body]
        earlier = wrong - {own.body} if own else wrong
        wrong = {body for body in range(len(shapes)) if not lies_alike(body, poses[stop], wanted)}
        for body in wrong - earlier:
            if own and (body == own.body or not lies_alike(body, poses[stop], poses[start])):
                carried[number] = False
            elif (start, stop) not in missed and all(carried[number : number + 1]):
                missed.append((start, stop))
        start = stop
    return TakeVerdict(carried, missed)


def is_ball(shape: Shape) -> bool:
    """How a ball is turned does not matter."""
    radii = np.linalg.norm(shape.probes - shape.inertial_to_object[:3], axis=1)
    return bool(np.ptp(radii) < SAME_OUTLINE * radii.max())


def errors(shape: Shape, some: np.ndarray, others: np.ndarray) -> np.ndarray:
    """(some, others, 2): the distance between the centres of mass, and the angle, for each pair of poses."""
    first, second = (as_poses(rigid(np.atleast_2d(own)) * rigid(shape.inertial_to_object)) for own in (some, others))
    angles = 2 * np.arccos(np.abs(first[:, 3:] @ second[:, 3:].T).clip(0, 1)) * (not is_ball(shape))
    return np.stack([np.linalg.norm(first[:, None, :3] - second[:, :3], axis=2), angles], axis=2)


def _follows(shape: Shape, carry: Carry, poses: np.ndarray) -> bool:
    """It passes near every pose of the person's object, and ends near the last."""
    allowed = np.array([NEAR_M, NEAR_TURN])
    extent = errors(shape, carry.path[0], carry.path)[0].max(axis=0) / allowed
    allowed[extent.argmax()] *= min(1.0, extent.max() / 2)  # or an object that stays where it is would pass
    path = carry.path[min(BLENDING_FRAMES, len(carry.path) - 1) :][::-1]
    is_near = np.asarray((errors(shape, path[:: len(path) // MOST_COMPARED + 1], poses) <= allowed).all(axis=2))
    return bool(is_near[0, -1] and is_near.any(axis=1).all())


def _lies_alike(shape: Shape, pose: np.ndarray, wanted: np.ndarray) -> bool:
    """In the same place, and the same way up. A can that has rolled, or a cube on another face, is the same way up."""
    if (pose == wanted).all():
        return True
    both = rigid(pose), rigid(wanted)
    shift = np.subtract(*(own.apply(shape.inertial_to_object[:3]) for own in both))
    ups = [own.as_matrix()[2, :3] for own in both]
    points = shape.probes - shape.inertial_to_object[:3]
    outlines = [np.percentile(points @ up, (0, 25, 50, 75, 100)) for up in ups]
    is_tipped = np.abs(np.subtract(*outlines)).max() > SAME_OUTLINE * np.linalg.norm(points, axis=1).max()
    is_near = np.linalg.norm(shift) < NEAR_M and abs(shift[2]) < SAME_HEIGHT_M
    return bool(is_near and not (is_tipped and ups[0] @ ups[1] < np.cos(NEAR_TURN)))
