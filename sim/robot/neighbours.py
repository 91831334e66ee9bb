"""The objects near a robot. PyBullet must have them before they are touched, but until then they must not stir."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import numpy as np

from sim.rig.poses import pose, transform, untransform
from sim.rig.vectors import norm, sub, vec
from sim.robot.body import RobotBody
from sim.robot.model import Robot
from sim.runtime.compiled import kernel
from sim.world.active_bodies import SLEEP_AFTER_S
from sim.world.bullet import pybullet
from sim.world.meshes.surface import probe
from sim.world.world import World

NEAR_M = 0.025  # more than the robot moves in a tick
SPHERE = np.dtype([("link", "i8"), ("centre", "f8", 3), ("radius", "f8")], align=True)  # round one of a link's shapes


class Neighbours:
    """It remembers nothing from one tick to the next: an object that has been kept still counts as asleep again."""

    def __init__(self, robot: Robot, world: World) -> None:
        pieces = [(number, piece) for number, link in enumerate(robot.links) for piece in link.colliders]
        self._spheres = np.array([(link, own.bounds.mean(axis=0), own.scale / 2) for link, own in pieces], SPHERE)
        self._world, self._waiting = world, list[int]()

    def wake(self, links: np.ndarray, contacts: np.ndarray, rising: bool) -> None:
        """Wake what is near these poses of the links for one tick. With `rising`, also what is piled above that."""
        bodies, links = self._world.bodies, links.copy()
        is_near, rest = np.zeros(len(bodies), bool), bodies["rest"]
        while _mark_near(self._spheres, links, bodies, self._world.distances, is_near) and rising:
            links[:, 2] += NEAR_M
        rest[contacts["body"][contacts["force"].any(axis=1)]] = 0.0
        is_asleep = is_near & (rest >= SLEEP_AFTER_S)
        rest[is_near] = np.minimum(rest[is_near], SLEEP_AFTER_S - self._world.dt / 2)
        self._waiting = np.flatnonzero(is_asleep & (bodies["group"] == 0) & ~bodies["fixed"]).tolist()

    @contextmanager
    def kept_still(self, robot: RobotBody, awake: Mapping[int, int]) -> Iterator[None]:
        """Round a step. It is undone for each object that was asleep, unless the robot or a moving object meets it."""
        client, rest = robot.client, self._world.bodies["rest"]
        starts = {body: pybullet.getBasePositionAndOrientation(awake[body], client) for body in self._waiting}
        yield
        for body, start in starts.items():
            moving = {handle for other, handle in awake.items() if rest[other] < SLEEP_AFTER_S - self._world.dt}
            points = pybullet.getContactPoints(awake[body], physicsClientId=client)
            if any(point[2] in moving or (point[2] == robot.handle and point[9] > 0) for point in points):
                self._waiting.remove(body)
                rest[body] = 0.0
            else:
                pybullet.resetBasePositionAndOrientation(awake[body], *start, client)


@kernel
def _mark_near(
    spheres: np.ndarray, links: np.ndarray, bodies: np.ndarray, distances: np.ndarray, is_near: np.ndarray
) -> bool:
    """Returns whether any body is near one of the spheres."""
    found = False
    for sphere in spheres:
        centre, reach = transform(pose(links[sphere.link]), vec(sphere.centre)), sphere.radius + NEAR_M
        for index, body in enumerate(bodies):
            is_close = norm(sub(centre, vec(body.centre))) < body.radius + reach
            if is_close and probe(body.surface, distances, untransform(pose(body.pose), centre))[0] < reach:
                is_near[index] = found = True
    return found
