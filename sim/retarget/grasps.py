"""Grasps for the robot near the person's: sampled, settled on the object by inverse kinematics, and ranked."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls
from scipy.spatial.transform import Rotation

from sim.retarget.antipodal import Grip, person_axes, sample_grips, stray_cost
from sim.retarget.clearance import Obstacles, Solver
from sim.retarget.situation import Situation
from sim.retarget.transforms import rigid
from sim.rig.poses import pose, untransform
from sim.robot.follower import Follower
from sim.robot.inverse_kinematics import GOAL

GAP_M, TABLE_GAP_M, OTHERS_GAP_M = 0.002, 0.0015, 0.005  # before the fingers press
OPEN_GAP_M, OPEN_BY_M = 0.012, 0.02
TOUCHING_M = 0.0045
SQUEEZE_M = 0.012  # how far inside the object each finger is aimed
STAND_OFF_M = 0.05
NEARER_M = 0.05  # half of the samples draw the palm this much nearer, which gives the fingers shorter levers
CURL = 0.2  # the share of a squeeze that is towards the palm
GRIPS, SETTLED = 2500, 32  # how many are sampled at a time, and how many of those the robot is fitted to
FRICTION = 0.5  # for ranking, well below that of rubber
SPINNING_M = 0.003
GOAL_WEIGHT, TURN_WEIGHT, POSTURE_WEIGHT, SQUEEZE_WEIGHT = 0.15, 1e-4, 2e-5, 3e-4
GRIP_SHARE, MISS_M = 0.5, 0.02  # in a grasp's cost: of its grip's cost, and the unit of its distance from that grip
_ROUND = np.array([[np.cos(angle), np.sin(angle)] for angle in np.arange(6) * np.pi / 3])


class Grasp(NamedTuple):
    cost: float
    state: np.ndarray  # with the fingers about to touch
    contacts: np.ndarray  # `NEAR` records: one for each finger that will press
    forces: np.ndarray  # (contacts, 3): directions in which they can press with no net force on the object


class GraspSampler:
    def __init__(self, solver: Solver, situation: Situation, dice: np.random.Generator) -> None:
        self._solver, self._situation, self._dice = solver, situation, dice
        follower = Follower(solver.robot)
        self._like_person = np.concatenate([follower.follow(situation.hand)[0], follower.relaxed])
        self._backwards = person_axes(situation)[2]

    def sample(self, boldness: float) -> list[Grasp]:
        """Some grasps. `boldness` scales how far they may be from the person's."""
        grips = sample_grips(self._situation, self._solver.skin, self._dice, GRIPS, boldness, SETTLED)
        return [grasp for grip in grips if (grasp := self._judged(self._settled(grip), grip, boldness))]

    def _settled(self, grip: Grip) -> np.ndarray:
        """The hand starts open and some way off, so that it comes to the object from the outside."""
        solver, obstacles, robot = self._solver, self._situation.obstacles, self._solver.robot
        goals = np.zeros(len(grip.fingers), GOAL)
        goals["link"] = [robot.fingers[finger].tip_link for finger in grip.fingers]
        goals["point"] = solver.skin.pads[grip.fingers, self._dice.integers(solver.skin.pads.shape[1])]
        rest = self._like_person.copy()
        rest[:3] = grip.middle + grip.turn.apply(rest[:3] - self._situation.pinch)
        rest[3:7] = (grip.turn * Rotation.from_quat(rest[3:7])).as_quat()
        state = np.concatenate([rest[:7], (robot.neutral + rest[7:]) / 2])
        state[:3] += STAND_OFF_M * grip.turn.apply(self._backwards)
        stiffness = solver.stiffness(0.0, TURN_WEIGHT, POSTURE_WEIGHT)
        if self._dice.random() < 0.5:
            rest[:3] -= NEARER_M * grip.turn.apply(self._backwards)
            stiffness[:3] = 0.01
        for gap, steps, weight, touch in ((OPEN_GAP_M, 10, GOAL_WEIGHT, 0.0), (GAP_M, 12, GOAL_WEIGHT, 1.0)):
            goals["target"], goals["weight"] = grip.points + gap * grip.normals, weight
            state = solver.solve(state, rest, stiffness, goals, obstacles, margins(obstacles, gap), steps, touch)
        return solver.solve(state, state, stiffness, goals, obstacles, margins(obstacles, GAP_M), 8, 2.0)

    def _judged(self, state: np.ndarray, grip: Grip, boldness: float) -> Grasp | None:
        situation, robot = self._situation, self._solver.robot
        near = self._solver.near(state, situation.obstacles, TOUCHING_M)
        if not len(near) or near["gap"].min() < -0.001:
            return None
        near = near[near["obstacle"] == 0]
        fingers, chosen = robot.finger_of_link[near["link"]], []
        for finger in grip.fingers:
            own = np.flatnonzero((fingers == finger) & (near["link"] >= robot.fingers[finger].tip_link))
            chosen += own[[near["gap"][own].argmin()]].tolist() if len(own) else []
        if len(chosen) < 2 or fingers[chosen[0]] != 0:
            return None
        contacts = near[chosen]
        strain, forces = _strain(contacts, self._solver.jacobians(state, contacts) / robot.effort, situation)
        stray = np.linalg.norm(contacts["point"].mean(axis=0) - situation.pinch)
        missed = np.linalg.norm(contacts["point"] - grip.points[fingers[chosen]], axis=1).mean()
        cost = (
            np.log(strain)
            + stray_cost(stray, boldness)
            + GRIP_SHARE * grip.cost
            + missed / MISS_M
            + 0.3 * (len(grip.fingers) - len(chosen))
        )
        return Grasp(float(cost), state, contacts, forces)


def margins(obstacles: Obstacles, gap: float) -> np.ndarray:
    """For `Solver.solve`: this gap to the object, and the usual ones to all else."""
    return np.repeat([gap, OTHERS_GAP_M, TABLE_GAP_M], [1, len(obstacles.poses) - 1, len(obstacles.planes)])


def _strain(contacts: np.ndarray, levers: np.ndarray, situation: Situation) -> tuple[float, np.ndarray]:
    """The greatest force that a finger needs for each newton of the object's weight, and the forces of a squeeze.

    Each contact's force is a sum of the edges of its friction cone, with weights that are not negative.
    """
    normals, count = -contacts["normal"], len(contacts)
    first = np.cross(normals, np.eye(3)[np.abs(normals).argmin(axis=1)])
    first /= np.linalg.norm(first, axis=1, keepdims=True)
    edges = normals[:, None] + FRICTION * _ROUND @ np.stack([first, np.cross(normals, first)], axis=1)
    edges = np.concatenate([edges, normals[:, None], normals[:, None]], axis=1)
    middle = contacts["point"].mean(axis=0)
    torques = np.cross((contacts["point"] - middle)[:, None], edges)
    torques[:, -2:] += SPINNING_M * normals[:, None] * [[1], [-1]]
    wrenches = np.concatenate([edges, torques / 0.04], axis=2).reshape(-1, 6).T
    pressing = np.repeat(np.eye(count), edges.shape[1], axis=1)
    # The share of each motor's strength that the object's weight takes, for each unit of an edge.
    loads = np.einsum("cej,cjk->kce", edges, levers).reshape(levers.shape[2], -1) * situation.mass * 9.81
    system, centre = np.vstack([wrenches, 0.04 * pressing, 0.04 * loads]), situation.centre_of_mass
    strain = 0.0
    for down in situation.downs:
        load = np.concatenate([-down, np.cross(centre - middle, -down) / 0.04, np.zeros(len(system) - 6)])
        strain = max(strain, nnls(system, load, maxiter=1000)[1] / 0.04)
    # A squeeze: the thumb presses with one newton, and all press as squarely as they can.
    tangential = 0.15 * np.diag(np.tile([1.0] * 6 + [0.3] * 2, count))
    weights, _ = nnls(
        np.vstack([wrenches, tangential, 0.1 * pressing, pressing[:1]]), np.eye(7 + 9 * count)[-1], maxiter=1000
    )
    squeeze = (weights.reshape(count, -1, 1) * edges).sum(axis=1) + 0.02 * normals
    imbalance = np.linalg.norm(wrenches @ weights)
    return strain * (1 + 10 * imbalance), squeeze / np.linalg.norm(squeeze, axis=1, keepdims=True)


def _displaced(solver: Solver, grasp: Grasp, shifts: np.ndarray) -> np.ndarray:
    """Goals that move the grasp's contacts."""
    poses, goals = solver.robot.link_poses(grasp.state[:7], grasp.state[7:]), np.zeros(len(grasp.contacts), GOAL)
    goals["link"], goals["target"], goals["weight"] = grasp.contacts["link"], grasp.contacts["point"] + shifts, 1.0
    goals["point"] = [untransform(pose(poses[own["link"]]), tuple(own["point"])) for own in grasp.contacts]
    return goals


def squeezed(solver: Solver, grasp: Grasp, obstacles: Obstacles, depth: float) -> np.ndarray:
    """The state to aim at, so that the motors press."""
    palm = rigid(grasp.state).apply(solver.robot.palm_to_base[:3]) - grasp.contacts["point"].mean(axis=0)
    directions = grasp.forces + CURL * palm / np.linalg.norm(palm)
    goals = _displaced(solver, grasp, (depth + grasp.contacts["gap"][:, None]) * directions)
    gaps = np.repeat([-1.0, 0.001], [1, len(obstacles.poses) + len(obstacles.planes) - 1])
    return solver.solve(
        grasp.state,
        grasp.state,
        solver.stiffness(1e3, 1e2, SQUEEZE_WEIGHT),
        goals,
        obstacles,
        gaps,
        8,
        collide_with_itself=False,
    )


def opened(solver: Solver, grasp: Grasp, obstacles: Obstacles) -> np.ndarray:
    """The state from which the fingers close: clear of the object all round."""
    goals = _displaced(solver, grasp, OPEN_BY_M * grasp.contacts["normal"])
    goals["weight"] = 0.3
    state = grasp.state
    for share in (0.5, 1.0):
        gaps = margins(obstacles, share * OPEN_GAP_M)
        state = solver.solve(state, grasp.state, solver.stiffness(0.5, 5e-3, 1e-4), goals, obstacles, gaps, 7)
    return state
