"""A quick trial of one grasp, with only the robot, the object and the table.

It has PyBullet's default settings, as most programs that will play the motion do. The session that checks the whole
motion has others, so a grasp that passes both does not owe that to either.
"""

import functools
from typing import NamedTuple

import numpy as np

from sim.hand.kinematics import AT_ORIGIN
from sim.retarget.transforms import as_poses, rigid
from sim.rig.poses import compose, invert, pose
from sim.robot.body import STEP_HZ, RobotBody
from sim.robot.model import Robot
from sim.world.bodies import GRAVITY
from sim.world.bullet import collision_shape, pybullet
from sim.world.meshes.shape import Shape

LOST_M = 0.05  # an object that has moved this far in the hand is falling
STEPS_BETWEEN_CHECKS = 12


class TrialEnd(NamedTuple):
    object_to_world: np.ndarray
    contacts: np.ndarray  # (n, 3): where the robot presses on the object at the end, in the object's frame


class Trials:
    """Only the newest instance can be used. `steps` counts the work that it has done."""

    def __init__(self, robot: Robot, shape: Shape, mass: float) -> None:
        self.steps, self._shape, client = 0, shape, _client()
        pybullet.resetSimulation(physicsClientId=client)
        pybullet.setTimeStep(1 / STEP_HZ, client)
        table = pybullet.createCollisionShape(pybullet.GEOM_PLANE, physicsClientId=client)
        pybullet.createMultiBody(0, table, physicsClientId=client)
        self._object = pybullet.createMultiBody(mass, collision_shape(shape, client), physicsClientId=client)
        self._robot = RobotBody(robot, client, AT_ORIGIN, robot.neutral)

    def run(self, states: np.ndarray, start: np.ndarray, friction: float, load: float) -> TrialEnd | None:
        """Play states at `STEP_HZ`. The object stays at `start` until it is touched. None if it is dropped.

        Its weight is multiplied by `load`.
        """
        robot, client, item = self._robot, _client(), self._object
        at_start, is_touched = compose(pose(start), pose(self._shape.inertial_to_object)), False
        in_hand = np.array(compose(invert(pose(states[0])), at_start)[0])
        pybullet.changeDynamics(item, -1, lateralFriction=friction, physicsClientId=client)
        pybullet.setGravity(*np.multiply(GRAVITY, load), client)
        robot.place(states[0, :7], states[0, 7:])
        for step, state in enumerate(states):
            if not is_touched:
                pybullet.resetBasePositionAndOrientation(item, *at_start, client)
            robot.drive(state[:7], state[7:])
            pybullet.stepSimulation(client)
            self.steps += 1
            is_touched = is_touched or bool(self._contacts())
            if step % STEPS_BETWEEN_CHECKS == 0:
                centre = compose(invert(pose(state)), pybullet.getBasePositionAndOrientation(item, client))[0]
                if np.linalg.norm(centre - in_hand) > LOST_M:
                    return None
        inertial_to_world = rigid(np.concatenate(pybullet.getBasePositionAndOrientation(item, client)))
        end, contacts = inertial_to_world * rigid(self._shape.inertial_to_object).inv(), self._contacts()
        return TrialEnd(as_poses(end), end.inv().apply(contacts)) if contacts else None

    def grip_force(self) -> float:
        """The newtons with which the robot now squeezes: half of the normal forces that cancel each other."""
        points = pybullet.getContactPoints(self._robot.handle, self._object, physicsClientId=_client())
        forces = np.array([np.multiply(point[7], point[9]) for point in points]).reshape(-1, 3)
        return float(np.linalg.norm(forces, axis=1).sum() - np.linalg.norm(forces.sum(axis=0))) / 2

    def _contacts(self) -> list[tuple[float, float, float]]:
        points = pybullet.getContactPoints(self._robot.handle, self._object, physicsClientId=_client())
        return [point[6] for point in points if point[9] > 0]


@functools.cache
def _client() -> int:
    return int(pybullet.connect(pybullet.DIRECT))
