"""A robot hand in PyBullet: a wrist that a light arm carries, and joints with position motors."""

import contextlib

import numpy as np

from sim.rig.rotations import IDENTITY
from sim.rig.vectors import ZERO
from sim.robot.bullet_model import bullet_urdf
from sim.robot.kinematics import with_mimics
from sim.robot.model import Robot
from sim.world.bullet import pybullet
from sim.world.motor_hand import LINK_KG_M2, SPINNING_FRICTION_M, WRIST_FORCE_N

STEP_HZ = 240  # with longer steps, motors and contacts give way


class RobotBody:
    """It starts at rest. The owner of `client` steps that, at `STEP_HZ`. Its links do not meet each other."""

    def __init__(self, robot: Robot, client: int, base: np.ndarray, angles: np.ndarray, friction: float = 1.0) -> None:
        self._robot, self.client, self._efforts = robot, client, robot.effort.tolist()
        file = bullet_urdf(robot)
        flags = pybullet.URDF_IGNORE_VISUAL_SHAPES | pybullet.URDF_USE_INERTIA_FROM_FILE
        is_ascii = str(file).isascii()  # on Windows, C's fopen does not take UTF-8
        with contextlib.nullcontext() if is_ascii else contextlib.chdir(file.parent):
            name = str(file) if is_ascii else file.name
            self.handle: int = pybullet.loadURDF(name, flags=flags, physicsClientId=client)
        names = (pybullet.getJointInfo(self.handle, own, client)[1] for own in range(len(robot.joint_names)))
        self.links = {-1: 0} | dict(enumerate(map(int, names)))  # PyBullet's index → that in `robot.links`
        joints = {robot.tree["joint"][link]: own for own, link in self.links.items()}
        self._joints = [joints[joint] for joint in range(len(robot.joint_names))]
        for own in self.links:
            pybullet.changeDynamics(
                self.handle, own, lateralFriction=friction, spinningFriction=SPINNING_FRICTION_M, physicsClientId=client
            )
        self._wrist = pybullet.createConstraint(
            self.handle, -1, -1, -1, pybullet.JOINT_FIXED, ZERO, ZERO, ZERO, IDENTITY, IDENTITY, client
        )
        self.place(base, angles)
        self.drive(base, angles)

    def drive(self, base: np.ndarray, targets: np.ndarray) -> None:
        """Set what the wrist and the motors pull towards. A mimic joint's target comes from its leader's."""
        pybullet.changeConstraint(
            self._wrist, base[:3].tolist(), base[3:].tolist(), maxForce=WRIST_FORCE_N, physicsClientId=self.client
        )
        pybullet.setJointMotorControlArray(
            self.handle,
            self._joints,
            pybullet.POSITION_CONTROL,
            with_mimics(self._robot.tree, targets).tolist(),
            forces=self._efforts,
            physicsClientId=self.client,
        )

    def place(self, base: np.ndarray, angles: np.ndarray, speeds: np.ndarray | None = None) -> None:
        """Put it somewhere at once: at rest, or moving as `speeds` once said."""
        rates = [0.0] * (6 + len(angles)) if speeds is None else speeds.tolist()
        pybullet.resetBasePositionAndOrientation(self.handle, base[:3].tolist(), base[3:].tolist(), self.client)
        pybullet.resetBaseVelocity(self.handle, rates[:3], rates[3:6], self.client)
        for joint, angle, rate in zip(self._joints, angles.tolist(), rates[6:], strict=True):
            pybullet.resetJointState(self.handle, joint, angle, rate, self.client)

    def read(self) -> tuple[np.ndarray, np.ndarray]:
        """The base's pose, and the value of each joint."""
        position, turn = pybullet.getBasePositionAndOrientation(self.handle, self.client)
        states = pybullet.getJointStates(self.handle, self._joints, self.client)
        return np.array(position + turn), np.array([state[0] for state in states])

    def speeds(self) -> np.ndarray:
        """The base's velocity and spin, then the rate of each joint."""
        velocity, spin = pybullet.getBaseVelocity(self.handle, self.client)
        states = pybullet.getJointStates(self.handle, self._joints, self.client)
        return np.array([*velocity, *spin, *(state[1] for state in states)])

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

    def remove(self) -> None:
        pybullet.removeConstraint(self._wrist, self.client)
        pybullet.removeBody(self.handle, self.client)
