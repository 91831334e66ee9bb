"""The search for a grasp that carries one object: the best samples are tried in physics until one holds well."""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from scipy.spatial.transform import RigidTransform

from sim.retarget.carry_path import CarryPath, CarryPlanner
from sim.retarget.clearance import Solver
from sim.retarget.grasps import RobotGrasp, sample_grasps
from sim.retarget.situation import situation_of
from sim.retarget.takes import Carry, Take
from sim.retarget.transforms import rigid
from sim.retarget.trial import Trials
from sim.retarget.waypoints import joined, sampled
from sim.robot.body import STEP_HZ
from sim.world.meshes.shape import load_shape


class Round(NamedTuple):
    boldness: float  # how far its samples stray from the person's grip
    worst_cost: float  # of a grasp that is worth a trial
    friction: float  # of its trials. A grasp that holds with less than the true friction has a margin


ROUNDS = (
    Round(1.0, 2.5, 0.7),
    Round(1.0, 3.5, 0.7),
    Round(1.4, 4.0, 0.8),
    Round(1.4, 5.0, 0.8),
    Round(2.0, 5.5, 0.9),
    Round(2.0, 6.5, 0.9),
    *[Round(3.0, np.inf, 1.0)] * 6,
)
TRIALS_IN_ROUND = 2
MOST_STEPS, USUAL_FRAMES = 11000, 90  # of physics, for a carry of up to so many frames; a longer one gets more
# A grasp's error is 1 if the object ends this far off, turned this far, or held this far from the person's grip.
OFF_M, TURNED, STRAY_M = 0.02, np.radians(12), 0.028
MOST_STRAY_ERROR = 8.0  # a wrong grip is still better than a lost object
GOOD_ERROR, STEPS_FOR_ERROR = 0.3, 5000  # the search accepts more error as it goes on
TRUSTED_SHARE = 0.5  # of a slip; the rest would be different in another simulator, or in the world
UNCHECKED, DROPPED = 2.0, 1000.0  # errors added for a grasp that had no second trial, and one that failed its first
LEAST_GRIP_N, GRIP_N_KG = 3.0, 8.0  # the squeeze that is wanted
FIRMER, FIRMEST = 2.0, 8.0  # times the usual depth: each step, and the most
HOLDING_S = 0.25
MISPLACED_M = np.array([0.002, 0.002, 0, 0, 0, 0, 0])


class Candidate(NamedTuple):
    error: float
    path: CarryPath


class _Result(NamedTuple):
    slipped: float  # the error of the object's last pose
    strayed: float  # that of the robot's contacts
    slip: RigidTransform  # the object's motion in the hand


class GraspSearch:
    def __init__(self, solver: Solver, take: Take, carry: Carry) -> None:
        self._solver, self._take, self._carry, self._item = solver, take, carry, take.items[carry.body]
        self._rounds, self._steps, self._dice = list(ROUNDS), 0.0, np.random.default_rng(0)
        self._waiting, self._tried = list[RobotGrasp](), list[Candidate]()

    def next_path(self) -> CarryPath | None:
        """The best path that has not been given yet."""
        if self._should_go_on():
            self._search()
        self._tried.sort(key=lambda candidate: -candidate.error)
        return self._tried.pop().path if self._tried else None

    def _should_go_on(self) -> bool:
        return self._steps < MOST_STEPS and self._least_error() > GOOD_ERROR + self._steps / STEPS_FOR_ERROR

    def _least_error(self) -> float:
        return min((candidate.error for candidate in self._tried), default=np.inf)

    def _search(self) -> None:
        planner = CarryPlanner(self._solver, situation_of(self._take, self._carry), self._carry)
        trials = Trials(self._solver.robot, load_shape(replace(self._item, collision="parts")), self._item.mass)
        while self._rounds and self._should_go_on():
            own, left = self._rounds.pop(0), TRIALS_IN_ROUND
            self._waiting += sample_grasps(self._solver, planner.situation, self._dice, own.boldness)
            self._waiting.sort(key=lambda grasp: -grasp.cost)
            while left and self._waiting and self._waiting[-1].cost < own.worst_cost and self._should_go_on():
                if (way := planner.way_in(grasp := self._waiting.pop())) is not None:
                    left, before = left - 1, trials.steps
                    if self._item.joints:  # a trial has no joints, so only a session can tell
                        self._tried.append(Candidate(0.0, planner.path(grasp, way)))
                    else:
                        if left == TRIALS_IN_ROUND - 1:
                            _choose_firmness(planner, trials, grasp, way)
                        self._tried.append(_candidate(planner, trials, grasp, way, own.friction, self._least_error()))
                    self._steps += (trials.steps - before) / max(len(self._carry.path) / USUAL_FRAMES, 1)


def _choose_firmness(planner: CarryPlanner, trials: Trials, grasp: RobotGrasp, way: np.ndarray) -> None:
    """Motors of light links give way like springs. Aim them deeper for as long as that gives force that is needed."""
    wanted, force, planner.firmness = LEAST_GRIP_N + GRIP_N_KG * planner.situation.mass, 0.0, 1.0
    while True:
        states = sampled(planner.path(grasp, way).closing, planner.solver.robot, STEP_HZ)
        trials.run(states, planner.object_path[0], 1.0, 0.0)
        before, force = force, trials.grip_force()
        if planner.firmness > 1 and force <= before * FIRMER**0.5:  # the motors are at their limits
            planner.firmness /= FIRMER
            return
        if force > wanted or planner.firmness >= FIRMEST:
            return
        planner.firmness *= FIRMER


def _candidate(
    planner: CarryPlanner, trials: Trials, grasp: RobotGrasp, way: np.ndarray, friction: float, to_beat: float
) -> Candidate:
    """A first trial shows how the object settles in the grasp. The path makes up for that, and a second checks it."""
    path = planner.path(grasp, way)
    if not (first := _trial(planner, trials, grasp, path, friction, MISPLACED_M, 1.0)):
        return Candidate(DROPPED + grasp.cost, path)
    if first.strayed + first.slipped / 4 > to_beat:
        return Candidate(first.strayed + first.slipped + UNCHECKED, path)
    mended = planner.path(grasp, way, first.slip, TRUSTED_SHARE)
    if not (second := _trial(planner, trials, grasp, mended, 1.0, -MISPLACED_M, 1 / friction)):
        return Candidate(first.strayed + first.slipped + 2 * UNCHECKED, path)
    return Candidate((first.strayed + second.strayed) / 2 + first.slipped / 4 + second.slipped, mended)


def _trial(
    planner: CarryPlanner,
    trials: Trials,
    grasp: RobotGrasp,
    path: CarryPath,
    friction: float,
    misplaced: np.ndarray,
    load: float,
) -> _Result | None:
    states = sampled(joined(path.closing, path.carrying), planner.solver.robot, STEP_HZ)
    states = np.pad(states, ((0, round(HOLDING_S * STEP_HZ)), (0, 0)), "edge")
    if not (outcome := trials.run(states, planner.object_path[0] + misplaced, friction, load)):
        return None
    start, end, reached = rigid(planner.object_path[0]), rigid(planner.object_path[-1]), rigid(outcome.object_to_world)
    stray = np.linalg.norm(start.apply(outcome.contacts.mean(axis=0)) - planner.situation.pinch)
    slip = rigid(grasp.state) * rigid(states[-1]).inv() * reached * start.inv()
    return _Result(_error(end.inv() * reached), min(float(stray / STRAY_M) ** 4, MOST_STRAY_ERROR), slip)


def _error(motion: RigidTransform) -> float:
    return float((np.linalg.norm(motion.translation) / OFF_M) ** 2 + (motion.rotation.magnitude() / TURNED) ** 2)
