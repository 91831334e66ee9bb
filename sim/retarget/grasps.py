"""Grasps for the robot near the person's: sampled, settled on the object by inverse kinematics, and ranked."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from sim.retarget.antipodal import Grip, sample_grips, stray_cost
from sim.retarget.clearance import Obstacles, Solver
from sim.retarget.situation import Situation
from sim.retarget.strain import holding_strain
from sim.rig.poses import pose, untransform
from sim.robot.follower import Follower
from sim.robot.inverse_kinematics import GOAL

GAP_M, TABLE_GAP_M, OTHERS_GAP_M = 0.002, 0.0015, 0.005  # before the fingers press
OPEN_GAP_M, OPEN_BY_M = 0.012, 0.02
TOUCHING_M = 0.0045
# How far inside the object each finger is aimed. A harder squeeze than the weight needs turns the object in the hand.
SQUEEZE_M, SQUEEZE_M_KG, DEEPEST_SQUEEZE_M = 0.005, 0.008, 0.014
STAND_OFF_M = 0.05
NEARER_M, NEARER_WEIGHT = 0.05, 0.01  # half of the samples draw the palm in, which gives the fingers shorter levers
GOAL_WEIGHT, TURN_WEIGHT, POSTURE_WEIGHT, SQUEEZE_WEIGHT = 0.15, 1e-4, 2e-5, 3e-4
GRIP_SHARE, MISS_M = 0.5, 0.02  # in a grasp's cost: of its grip's cost, and the unit of its distance from that grip
IDLE_FINGER_COST = 0.3


class RobotGrasp(NamedTuple):
    cost: float
    state: np.ndarray  # with the fingers about to touch
    contacts: np.ndarray  # `NEAR` records: one for each finger that will press
    forces: np.ndarray  # (contacts, 3): directions in which they can press with no net force on the object


def sample_grasps(solver: Solver, situation: Situation, dice: np.random.Generator, boldness: float) -> list[RobotGrasp]:
    """`boldness` scales how far they may be from the person's grip."""
    follower = Follower(solver.robot)
    like_person = np.concatenate([follower.follow(situation.hand)[0], follower.relaxed])
    grips = sample_grips(situation, solver.surface_points, dice, boldness)
    states = [_settled(solver, situation, dice, like_person, grip) for grip in grips]
    grasps = (_judged(solver, situation, boldness, *own) for own in zip(states, grips, strict=True))
    return [grasp for grasp in grasps if grasp]


def _settled(
    solver: Solver, situation: Situation, dice: np.random.Generator, like_person: np.ndarray, grip: Grip
) -> np.ndarray:
    """The hand starts open and some way off, so that it comes to the object from the outside."""
    obstacles, robot, backwards = situation.obstacles, solver.robot, grip.turn.apply(situation.axes[2])
    goals = np.zeros(len(grip.fingers), GOAL)
    goals["link"], goals["weight"] = [robot.fingers[finger].tip_link for finger in grip.fingers], GOAL_WEIGHT
    goals["point"] = solver.surface_points.pads[grip.fingers, dice.integers(solver.surface_points.pads.shape[1])]
    rest = like_person.copy()
    rest[:3] = grip.middle + grip.turn.apply(rest[:3] - situation.pinch)
    rest[3:7] = (grip.turn * Rotation.from_quat(rest[3:7])).as_quat()
    state = np.concatenate([rest[:3] + STAND_OFF_M * backwards, rest[3:7], (robot.neutral + rest[7:]) / 2])
    is_drawn_in = dice.random() < 0.5
    rest[:3] -= is_drawn_in * NEARER_M * backwards
    stiffness = solver.stiffness(is_drawn_in * NEARER_WEIGHT, TURN_WEIGHT, POSTURE_WEIGHT)
    for gap, steps, touch in ((OPEN_GAP_M, 10, 0.0), (GAP_M, 12, 1.0)):
        goals["target"] = grip.points + gap * grip.normals
        state = solver.solve(state, rest, stiffness, goals, obstacles, margins(obstacles, gap), steps, touch)
    return solver.solve(state, state, stiffness, goals, obstacles, margins(obstacles, GAP_M), 8, 2.0)


def _judged(solver: Solver, situation: Situation, boldness: float, state: np.ndarray, grip: Grip) -> RobotGrasp | None:
    """None if the hand is in something, or if its thumb or all its fingers have failed to reach the object."""
    robot, near = solver.robot, solver.near(state, situation.obstacles, TOUCHING_M)
    if not len(near) or near["gap"].min() < -0.001:
        return None
    near = np.sort(near[near["obstacle"] == 0], order="gap")
    fingers = robot.finger_of_link[near["link"]]
    on_tips = [np.flatnonzero((fingers == own) & (near["link"] >= robot.fingers[own].tip_link)) for own in grip.fingers]
    chosen = [own[0] for own in on_tips if len(own)]
    if len(chosen) < 2 or not len(on_tips[0]):
        return None
    contacts = near[chosen]
    strain, forces = holding_strain(contacts, solver.jacobians(state, contacts) / robot.effort, situation)
    stray = np.linalg.norm(contacts["point"].mean(axis=0) - situation.pinch)
    missed = np.linalg.norm(contacts["point"] - grip.points[fingers[chosen]], axis=1).mean()
    cost = np.log(strain) + stray_cost(stray, boldness) + GRIP_SHARE * grip.cost + missed / MISS_M
    return RobotGrasp(float(cost + IDLE_FINGER_COST * (len(grip.fingers) - len(chosen))), state, contacts, forces)


def margins(obstacles: Obstacles, gap: float) -> np.ndarray:
    """For `Solver.solve`: this gap to the object, and the usual ones to all else."""
    return np.repeat([gap, OTHERS_GAP_M, TABLE_GAP_M], [1, len(obstacles.poses) - 1, len(obstacles.planes)])


def _displaced(solver: Solver, grasp: RobotGrasp, shifts: np.ndarray) -> np.ndarray:
    """Goals that move the grasp's contacts."""
    poses, goals = solver.robot.link_poses(grasp.state[:7], grasp.state[7:]), np.zeros(len(grasp.contacts), GOAL)
    goals["link"], goals["target"], goals["weight"] = grasp.contacts["link"], grasp.contacts["point"] + shifts, 1.0
    goals["point"] = [untransform(pose(poses[own["link"]]), tuple(own["point"])) for own in grasp.contacts]
    return goals


def squeezed(solver: Solver, grasp: RobotGrasp, situation: Situation) -> np.ndarray:
    """The state to aim at, so that the motors press."""
    obstacles, depth = situation.obstacles, min(SQUEEZE_M + SQUEEZE_M_KG * situation.mass, DEEPEST_SQUEEZE_M)
    goals = _displaced(solver, grasp, (depth + grasp.contacts["gap"][:, None]) * grasp.forces)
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


def opened(solver: Solver, grasp: RobotGrasp, obstacles: Obstacles) -> np.ndarray:
    """The state from which the fingers close: clear of the object all round."""
    goals = _displaced(solver, grasp, OPEN_BY_M * grasp.contacts["normal"])
    goals["weight"] = 0.3
    state = grasp.state
    for share in (0.5, 1.0):
        gaps = margins(obstacles, share * OPEN_GAP_M)
        state = solver.solve(state, grasp.state, solver.stiffness(0.5, 5e-3, 1e-4), goals, obstacles, gaps, 7)
    return state
