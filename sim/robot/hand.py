"""A robot hand among a world's objects."""

import math

import numpy as np

from sim.frame import RobotFile, RobotState
from sim.rig.poses import pose
from sim.rig.rotations import from_rotation_vector, multiply, normalised, turn_between
from sim.rig.vectors import add, at_most, sub
from sim.robot.body import STEP_HZ, RobotBody
from sim.robot.contacts import ContactReader
from sim.robot.kinematics import with_mimics
from sim.robot.model import load_robot
from sim.robot.neighbours import Neighbours
from sim.world.bodies import SKIN_FRICTION
from sim.world.bullet import SLABS, Bullet, pybullet
from sim.world.contacts import NO_CONTACTS
from sim.world.world import World

# The wrist is pulled towards a place at most this far ahead of it, which keeps it under 2.4 m/s and 14 rad/s.
LEAD_M, LEAD_RAD = 0.05, 0.3
CLEAR_M, RISE_M, MOST_RISE_M = 0.001, 0.005, 2.0  # a robot that would appear inside something is raised in such steps
FINGER_KG = 0.05  # about what an object feels of a finger; lighter objects need more of the solver
_EVERYTHING = -1  # as a mask of collision groups


class RobotHand:
    """The `HandBodies` of a world in which a robot takes the place of people's hands. It is absent until `aim`.

    `state` is all its memory, so a new one that is given a copy goes on from there.
    """

    is_always_stepped = True

    def __init__(self, file: RobotFile, world: World) -> None:
        self.file, self.robot, self._world = file, load_robot(file.urdf), world
        self.contacts = NO_CONTACTS  # of the last step, and likewise:
        self.seen: RobotState | None = None
        joints = len(self.robot.joint_names)
        sizes = {"base": 7, "angles": joints, "speeds": 6 + joints, "target_base": 7, "targets": joints, "aims": joints}
        self.state = {
            "motion": np.zeros(1, [("aimed", "?"), ("placed", "?"), *((n, "f8", (s,)) for n, s in sizes.items())])
        }
        self._motion = self.state["motion"][0]  # its `aims` follow its `targets` at the joints' top speeds
        self._body: RobotBody | None = None
        self._reader = ContactReader(self.robot)
        self._neighbours = Neighbours(self.robot, world)

    @property
    def base(self) -> np.ndarray:
        return np.array(self._motion["base"])

    def aim(self, base: np.ndarray, targets: np.ndarray, afresh: bool = False) -> None:
        """Say where it should go. The first time, or `afresh`, it is put there, or as far above as makes it clear."""
        robot, motion = self.robot, self._motion
        targets = with_mimics(robot.tree, _single(np.clip(targets, robot.lower, robot.upper)))
        motion["target_base"], motion["targets"] = _single(base), _single(targets)
        if afresh or not motion["aimed"]:
            self.leave()
            motion["aimed"], motion["placed"], motion["base"], motion["speeds"] = True, False, self._target_pose(), 0.0
            motion["angles"] = motion["aims"] = motion["targets"]

    def wake(self, bodies: np.ndarray, near: np.ndarray) -> None:
        if not self._motion["aimed"]:
            return
        links = self.robot.link_poses(self._motion["base"], self._motion["angles"])
        self._neighbours.wake(links, self.contacts, rising=not self._motion["placed"])

    def step(self, bullet: Bullet, awake: dict[int, int]) -> None:
        motion, steps = self._motion, round(self._world.dt * STEP_HZ)
        if not motion["aimed"]:
            return bullet.step(steps)
        body = self._body = self._body or self._enter(bullet)
        stride = self.robot.speed * self._world.dt
        motion["aims"] += np.clip(motion["targets"] - motion["aims"], -stride, stride)
        wrist, aims = self._wrist_aim(), with_mimics(self.robot.tree, motion["aims"])
        for number in range(steps):
            body.drive(wrist, aims)
            with self._neighbours.kept_still(body, awake):
                bullet.step(1, 1 / steps, FINGER_KG)
            if number == 0:
                self.contacts, forces = self._reader.read(body, awake, self._world.poses)
        (motion["base"], motion["angles"]), motion["speeds"] = body.read(), body.speeds()
        base, angles, told = _single(motion["base"]), _single(motion["angles"]), motion.copy()
        base[3:] *= np.copysign(1.0, base[3:] @ told["target_base"][3:])  # PyBullet's sign jumps as the hand turns
        links = self.robot.link_poses(base, angles)
        self.seen = RobotState(self.file, base, angles, links, told["target_base"], told["targets"], _single(forces))

    def leave(self) -> None:
        if self._body:
            self._body.remove()
        self._body = None

    def _enter(self, bullet: Bullet) -> RobotBody:
        motion = self._motion
        body = RobotBody(self.robot, bullet.client, motion["base"], motion["angles"], SKIN_FRICTION)
        body.steady()
        for link in body.links:
            pybullet.setCollisionFilterGroupMask(body.handle, link, SLABS, _EVERYTHING, bullet.client)
        for _ in range(0 if motion["placed"] else round(MOST_RISE_M / RISE_M)):
            if body.is_clear(CLEAR_M):
                break
            motion["base"][2] += RISE_M
            body.place(motion["base"], motion["angles"])
        motion["placed"] = True
        body.place(motion["base"], motion["angles"], motion["speeds"])
        return body

    def _target_pose(self) -> np.ndarray:
        target = self._motion["target_base"]
        return np.array([*target[:3], *target[3:] / math.hypot(*target[3:])])

    def _wrist_aim(self) -> np.ndarray:
        (position, turn), (goal, goal_turn) = pose(self.base.tolist()), pose(self._target_pose().tolist())
        swing = from_rotation_vector(at_most(turn_between(turn, goal_turn), LEAD_RAD))
        return np.array([*add(position, at_most(sub(goal, position), LEAD_M)), *normalised(multiply(swing, turn))])


def _single(values: np.ndarray) -> np.ndarray:
    """Rounded to single precision, so that a recording or a dataset holds them exactly in half the room."""
    return np.asarray(values, "f4").astype(float)
