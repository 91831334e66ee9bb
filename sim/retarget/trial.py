"""A quick trial of one grasp in PyBullet, with only the robot, the object and the table."""

from typing import NamedTuple, Self

import numpy as np
from msgspec.structs import replace

from sim.retarget.transforms import as_poses, rigid
from sim.rig.poses import compose, invert, pose
from sim.robot.body import STEP_HZ, RobotBody
from sim.robot.model import AT_ORIGIN, Robot
from sim.world.bullet import Bullet, pybullet
from sim.world.meshes.shape import Shape
from sim.world.scene import SceneObject, Table

LOST_M = 0.05  # an object that has moved this far in the hand is falling
STEPS_BETWEEN_CHECKS = 12


class Outcome(NamedTuple):
    object_to_world: np.ndarray
    contacts: np.ndarray  # (n, 3): where the robot presses on the object at the end, in the object's frame


class Trials:
    """`steps` counts the work done so far."""

    def __init__(self, robot: Robot, item: SceneObject, shape: Shape) -> None:
        self.steps, self._shape = 0, shape
        self._bullet = Bullet(Table(size=(1000.0, 1000.0)), 1 / STEP_HZ)
        self._robot = RobotBody(robot, self._bullet.client, AT_ORIGIN, robot.neutral)
        self._object = self._bullet.add(replace(item, fixed=False), shape, pose(AT_ORIGIN))

    def run(self, states: np.ndarray, start: np.ndarray, friction: float) -> Outcome | None:
        """Play states at `STEP_HZ`. The object stays at `start` until it is touched. None if it is dropped."""
        robot, client, item = self._robot, self._bullet.client, self._object
        inertial_to_object = pose(self._shape.inertial_to_object)
        at_start, is_touched = compose(pose(start), inertial_to_object), False
        pybullet.changeDynamics(item, -1, lateralFriction=friction, physicsClientId=client)
        robot.place(states[0, :7], states[0, 7:])
        self._bullet.put(item, at_start)
        in_hand = np.array(compose(invert(pose(states[0])), at_start)[0])
        for step, state in enumerate(states):
            robot.drive(state[:7], state[7:])
            pybullet.stepSimulation(client)
            self.steps += 1
            if not (is_touched := is_touched or bool(self._contacts())):
                self._bullet.put(item, at_start)
            elif step % STEPS_BETWEEN_CHECKS == 0:
                centre = compose(invert(pose(state)), pybullet.getBasePositionAndOrientation(item, client))[0]
                if np.linalg.norm(centre - in_hand) > LOST_M:
                    return None
        end = (
            rigid(np.concatenate(pybullet.getBasePositionAndOrientation(item, client)))
            * rigid(self._shape.inertial_to_object).inv()
        )
        contacts = self._contacts()
        return Outcome(as_poses(end), end.inv().apply(contacts)) if contacts else None

    def _contacts(self) -> list[tuple[float, float, float]]:
        points = pybullet.getContactPoints(self._robot.handle, self._object, physicsClientId=self._bullet.client)
        return [point[6] for point in points if point[9] > 0]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._bullet.close()
