"""A robot hand in PyBullet: a wrist that a light arm carries, and joints with position motors."""

import numpy as np

from sim.robot.bullet_model import bullet_urdf
from sim.robot.model import Robot
from sim.world.bullet import openable_name, pybullet
from sim.world.motor_hand import LINK_KG_M2, SPINNING_FRICTION_M, MotorBody

STEP_HZ = 240  # with longer steps, motors and contacts give way


class RobotBody(MotorBody):
    """It starts at rest. The owner of `client` steps that, at `STEP_HZ`. Its links do not meet each other."""

    def __init__(self, robot: Robot, client: int, base: np.ndarray, angles: np.ndarray, friction: float = 1.0) -> None:
        self._efforts = robot.effort.tolist()
        flags = pybullet.URDF_IGNORE_VISUAL_SHAPES | pybullet.URDF_USE_INERTIA_FROM_FILE
        with openable_name(bullet_urdf(robot)) as name:
            self.handle = pybullet.loadURDF(name, flags=flags, physicsClientId=client)
        names = (pybullet.getJointInfo(self.handle, own, client)[1] for own in range(len(robot.joint_names)))
        self.links = {-1: 0} | dict(enumerate(map(int, names)))  # PyBullet's index → that in `robot.links`
        joints = {robot.tree["joint"][link]: own for own, link in self.links.items()}
        for own in self.links:
            pybullet.changeDynamics(
                self.handle, own, lateralFriction=friction, spinningFriction=SPINNING_FRICTION_M, physicsClientId=client
            )
        super().__init__(client, self.handle, [joints[joint] for joint in range(len(robot.joint_names))])
        self.place(base, angles)
        self.drive(base, angles)

    def drive(self, base: np.ndarray, targets: np.ndarray) -> None:
        """Set what the wrist and the motors pull towards. A mimic joint has a motor too, and needs its target."""
        self._pull(base, targets, forces=self._efforts)

    def steady(self) -> None:
        """Give light links the inertia that geared motors add. The solver then converges, so grips do not creep."""
        for own in self.links:
            moments = np.maximum(pybullet.getDynamicsInfo(self.handle, own, self.client)[2], LINK_KG_M2)
            pybullet.changeDynamics(
                self.handle, own, localInertiaDiagonal=moments.tolist(), physicsClientId=self.client
            )

    def is_clear(self, gap: float) -> bool:
        """Whether every other body in the client is at least this far from it."""
        others = (pybullet.getBodyUniqueId(own, self.client) for own in range(pybullet.getNumBodies(self.client)))
        return not any(
            pybullet.getClosestPoints(self.handle, other, gap, physicsClientId=self.client)
            for other in others
            if other != self.handle
        )
