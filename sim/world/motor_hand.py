"""Hands that are bodies in PyBullet, with motors that chase the tracked pose and so press on whatever is in the way."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from sim.hand.capsules import capsules
from sim.hand.shape import SIDES, Side
from sim.rig.poses import pose, untransform
from sim.rig.rotations import IDENTITY, from_joint_angles, multiply, swing_angles, unrotate
from sim.rig.vectors import ZERO, along, scale, sub, unit, vec
from sim.runtime.compiled import kernel
from sim.world.bullet import ANCHORED_LINKS, CONVEX, SLABS, Bullet, pybullet
from sim.world.contacts import NO_CONTACTS

SUBSTEPS = 2
PADDING_M = 0.004  # a tracked finger stops at the surface, and only one that wants to be inside it presses
MOTOR_HAND_FRICTION = 1.5
SPINNING_FRICTION_M = 0.005  # a pad is a patch, so a pinched object does not swing freely
FLEXING_N_M, SPREADING_N_M = 2.5, 1.2  # spreading is weaker, so that things do not wedge between open fingers
JOINT_GAIN = 0.2  # the share of a joint's error that its motor makes up in a step
WRIST_FORCE_N = 200.0
PALM_KG, LINK_KG = 0.4, 0.02
PALM_KG_M2, LINK_KG_M2 = 1e-3, 1e-4  # far above a finger's own, as the solver needs for a long chain
WAKE_GAP_M = PADDING_M + 0.006
LEFT_BEHIND_M = 0.15  # a hand that is this far from the tracked one is put there, not flung there
_LINKS = list(range(30))  # for each bone a flexing link, and on that a spreading one with the capsule
_GROUP, _MEETS = SLABS, CONVEX | ANCHORED_LINKS  # a hand meets objects, but no table and no hand
_PART_OF_LINK = {-1: 0} | {link: 1 + link // 2 for link in _LINKS}  # the base is the palm
# On the body, as PyBullet reports it: `force` is along the normal, and `friction` across it.
PRESS = np.dtype([("body", "i8"), ("part", "i8"), ("force", "f8", 3), ("friction", "f8", 3)])
MOTION = np.dtype(  # all that is needed to make a `MotorHand` again, as it was
    [
        ("present", "?"),
        ("made_from", "f8", (21, 7)),  # the tracked joints
        ("wrist", "f8", 7),
        ("velocities", "f8", (2, 3)),  # the wrist's, linear and angular
        ("hinges", "f8", (30, 2)),  # angle and rate
        ("aims", "f8", 30),
    ]
)


class MotorBody:
    """A jointed body in PyBullet, whose base is pulled as if by an arm, and whose joints have position motors."""

    def __init__(self, client: int, handle: int, joints: list[int]) -> None:
        """`joints` are PyBullet's indices, in the order in which their values are given and returned."""
        self.client, self.handle, self._joints = client, handle, joints
        self._wrist = pybullet.createConstraint(
            handle, -1, -1, -1, pybullet.JOINT_FIXED, ZERO, ZERO, ZERO, IDENTITY, IDENTITY, client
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

    def remove(self) -> None:
        pybullet.removeConstraint(self._wrist, self.client)
        pybullet.removeBody(self.handle, self.client)

    def _pull(self, base: np.ndarray, targets: np.ndarray, **motors: list[float]) -> None:
        pybullet.changeConstraint(
            self._wrist, *pose(base.tolist()), maxForce=WRIST_FORCE_N, physicsClientId=self.client
        )
        pybullet.setJointMotorControlArray(
            self.handle,
            self._joints,
            pybullet.POSITION_CONTROL,
            targets.tolist(),
            physicsClientId=self.client,
            **motors,
        )


class MotorHand(MotorBody):
    """One hand, made to the measure and in the pose of `joints`."""

    def __init__(self, bullet: Bullet, joints: np.ndarray) -> None:
        client = bullet.client
        palm, solids = pose(joints[0]), capsules(joints)
        radii = (solids[:, 6] + PADDING_M).tolist()
        ends = [(untransform(palm, vec(solid)), untransform(palm, vec(solid[3:]))) for solid in solids[:4]]
        shapes: list[int] = []
        offsets: list[Any] = []
        parents: list[int] = []
        for bone, (solid, radius) in enumerate(zip(solids[4:], radii[4:], strict=True)):
            at_root = bone % 3 == 0
            before = solids[3 + bone]
            offsets += [untransform(palm, vec(solid)) if at_root else (math.dist(before[:3], solid[:3]), 0, 0), ZERO]
            parents += [0 if at_root else 2 * bone, 2 * bone + 1]
            shapes += [-1, bullet.capsules([(ZERO, (math.dist(solid[:3], solid[3:6]), 0.0, 0.0))], radius)]
        self.handle = pybullet.createMultiBody(
            PALM_KG,
            bullet.capsules(ends, radii[0]),
            -1,
            *palm,
            linkMasses=[LINK_KG] * 30,
            linkCollisionShapeIndices=shapes,
            linkVisualShapeIndices=[-1] * 30,
            linkPositions=offsets,
            linkOrientations=[IDENTITY] * 30,
            linkInertialFramePositions=[ZERO] * 30,
            linkInertialFrameOrientations=[IDENTITY] * 30,
            linkParentIndices=parents,
            linkJointTypes=[pybullet.JOINT_REVOLUTE] * 30,
            linkJointAxis=[(0, 1, 0), (0, 0, 1)] * 15,
            physicsClientId=client,
        )
        for link in (-1, *_LINKS):
            pybullet.changeDynamics(
                self.handle,
                link,
                lateralFriction=MOTOR_HAND_FRICTION,
                spinningFriction=SPINNING_FRICTION_M,
                localInertiaDiagonal=[PALM_KG_M2 if link < 0 else LINK_KG_M2] * 3,
                physicsClientId=client,
            )
            pybullet.setCollisionFilterGroupMask(self.handle, link, _GROUP, _MEETS, client)
        self._angles = np.zeros(30)
        _aim(joints, self._angles)
        for link, angle in enumerate(self._angles.tolist()):
            pybullet.resetJointState(self.handle, link, angle, physicsClientId=client)
        super().__init__(client, self.handle, _LINKS)

    def chase(self, joints: np.ndarray) -> None:
        _aim(joints, self._angles)
        self._pull(joints[0], self._angles, forces=[FLEXING_N_M, SPREADING_N_M] * 15, positionGains=[JOINT_GAIN] * 30)

    def store(self, motion: np.void) -> None:
        position, turn = pybullet.getBasePositionAndOrientation(self.handle, self.client)
        motion["wrist"], motion["velocities"] = position + turn, pybullet.getBaseVelocity(self.handle, self.client)
        motion["hinges"] = [state[:2] for state in pybullet.getJointStates(self.handle, _LINKS, self.client)]
        motion["present"], motion["aims"] = True, self._angles

    def resume(self, motion: np.void) -> None:
        angles, rates = motion["hinges"].T
        self.place(motion["wrist"], angles, np.r_[motion["velocities"].ravel(), rates])
        self._angles[:] = motion["aims"]

    def is_left_behind(self, joints: np.ndarray) -> bool:
        wrist = pybullet.getBasePositionAndOrientation(self.handle, self.client)[0]
        return not math.dist(wrist, joints[0, :3]) < LEFT_BEHIND_M

    def presses(self, awake: dict[int, int]) -> np.ndarray:
        """A `PRESS` record for each loaded contact of the last step."""
        bodies = {handle: body for body, handle in awake.items()}
        rows = [
            (
                bodies[point[2]],
                _PART_OF_LINK[point[3]],
                scale(point[7], -point[9]),
                along(scale(point[11], -point[10]), point[13], -point[12]),
            )
            for point in pybullet.getContactPoints(self.handle, physicsClientId=self.client)
            if point[9] > 0 and point[2] in bodies
        ]
        return np.array(rows, PRESS)


class MotorHands:
    """A `MotorHand` for each of `tracked`, for as long as any object is awake."""

    is_always_stepped = False

    def __init__(self) -> None:
        self.tracked: Mapping[Side, np.ndarray] = {}  # joints
        self.presses: dict[Side, np.ndarray] = {}
        self.motions = np.zeros(len(SIDES), MOTION)  # after the last step; a hand that is only here is made again
        self._hands: dict[Side, MotorHand] = {}
        self._near, self._turns = NO_CONTACTS, np.zeros((0, 4))  # this tick's contacts, and the bodies' orientations

    def wake(self, bodies: np.ndarray, near: np.ndarray) -> None:
        rest, self._near, self._turns = bodies["rest"], near, bodies["pose"][:, 3:]
        rest[near["body"][near["depth"] > -WAKE_GAP_M]] = 0.0
        for presses in self.presses.values():
            rest[presses["body"]] = 0.0

    def step(self, bullet: Bullet, awake: dict[int, int]) -> None:
        for side, motion in zip(SIDES, self.motions, strict=True):
            if motion["present"] and side not in self._hands:
                self._hands[side] = MotorHand(bullet, motion["made_from"].copy())
                self._hands[side].resume(motion)
        self.motions["present"] = False
        for side, hand in list(self._hands.items()):
            if side not in self.tracked or hand.is_left_behind(self.tracked[side]):
                self._hands.pop(side).remove()
        for side, joints in self.tracked.items():
            if side not in self._hands:
                self._hands[side] = MotorHand(bullet, joints)
                self.motions["made_from"][SIDES.index(side)] = joints
            self._hands[side].chase(joints)
        bullet.step(SUBSTEPS)
        for side, hand in self._hands.items():
            hand.store(self.motions[SIDES.index(side)])
        self.presses = {side: hand.presses(awake) for side, hand in self._hands.items()}
        self._report_forces()

    def leave(self) -> None:
        for side, hand in self._hands.items():
            hand.remove()
            self.motions["present"][SIDES.index(side)] = False
        self._hands, self.presses = {}, {}

    def _report_forces(self) -> None:
        """Give each part's force to the deepest of its contacts with that body."""
        near = self._near
        keys = near[["owner", "body", "part"]].tolist()
        rows = {keys[row]: row for row in near["depth"].argsort().tolist()}
        for side, presses in self.presses.items():
            # PyBullet divides the last substep's impulse by the whole tick.
            forces = SUBSTEPS * (presses["force"] + presses["friction"])
            for (body, part), force in zip(presses[["body", "part"]].tolist(), forces, strict=True):
                if (row := rows.get((SIDES.index(side), body, part))) is not None:
                    near["force"][row] += force
                    near["force_in_object"][row] += unrotate(self._turns[body].tolist(), force.tolist())


@kernel
def _aim(joints: np.ndarray, angles: np.ndarray) -> None:
    """Turn each bone's two hinges, the short way round, so that it points as the tracked one does."""
    for digit in range(5):
        frame = pose(joints[0])[1]
        for bone in range(3):
            joint, hinge = 1 + 4 * digit + bone, 6 * digit + 2 * bone
            flexion, spread = swing_angles(unrotate(frame, unit(sub(vec(joints[joint + 1]), vec(joints[joint])))))
            angles[hinge] += (flexion - angles[hinge] + np.pi) % (2 * np.pi) - np.pi
            angles[hinge + 1] = spread
            frame = multiply(frame, from_joint_angles((flexion, spread, 0.0)))
