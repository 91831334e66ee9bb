"""The search for a grasp that carries one object: the best samples are tried in physics until one holds well."""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from scipy.spatial.transform import RigidTransform

from sim.retarget.carry_path import CarryPath, CarryPlanner
from sim.retarget.clearance import Solver
from sim.retarget.grasps import Grasp, sample_grasps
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
    Round(1.4, 4.5, 0.8),
    Round(2.0, 5.0, 0.9),
    Round(2.0, 6.0, 0.9),
    Round(3.0, 7.0, 1.0),
    Round(3.0, np.inf, 1.0),
    Round(4.0, np.inf, 1.0),
)
TRIALS_IN_ROUND = 2
MOST_STEPS = 6000  # of physics, for one carry
# A grasp's error is 1 if the object ends this far off, turned this far, or held this far from the person's grip.
OFF_M, TURNED, STRAY_M = 0.02, np.radians(12), 0.028
MOST_STRAY_ERROR = 8.0  # a wrong grip is still better than a lost object
GOOD_ERROR, STEPS_FOR_ERROR = 0.4, 2000  # the search accepts more error as it goes on
SLIGHT_SLIP, GREAT_SLIP = 1.5, 25.0  # as errors: one that is made up for with no second trial, and one past mending
TRUSTED_SHARE = 0.5  # of a slip; the rest would be different in another simulator, or in the world
DROPPED = 1000.0
HOLDING_S = 0.25
MISPLACED_M = np.array([0.002, 0.002, 0, 0, 0, 0, 0])


class Candidate(NamedTuple):
    error: float
    path: CarryPath


class GraspSearch:
    def __init__(self, solver: Solver, take: Take, carry: Carry) -> None:
        self._solver, self._take, self._carry, self._item = solver, take, carry, take.items[carry.body]
        self._rounds, self._steps, self._dice = list(ROUNDS), 0, np.random.default_rng(0)
        self._waiting, self._tried = list[Grasp](), list[Candidate]()

    def next_path(self) -> CarryPath | None:
        """The best path that has not been given yet."""
        if self._should_go_on():
            self._search()
        self._tried.sort(key=lambda candidate: -candidate.error)
        return self._tried.pop().path if self._tried else None

    def _should_go_on(self) -> bool:
        return self._steps < MOST_STEPS and all(own.error > GOOD_ERROR + self._steps / STEPS_FOR_ERROR for own in self._tried)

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
                        self._tried.append(_candidate(planner, trials, grasp, way, own.friction))
                    self._steps += trials.steps - before


def _candidate(planner: CarryPlanner, trials: Trials, grasp: Grasp, way: np.ndarray, friction: float) -> Candidate:
    """A trial shows how the object settles in the grasp. The path makes up for that, and is tried again if it is much."""
    start, end = rigid(planner.object_path[0]), rigid(planner.object_path[-1])
    pinch, path = start.inv().apply(planner.situation.pinch), planner.path(grasp, way)
    best = Candidate(DROPPED + grasp.cost, path)
    for is_second in (False, True):
        states = sampled(joined(path.closing, path.carrying), planner.solver.robot, STEP_HZ)
        states = np.pad(states, ((0, round(HOLDING_S * STEP_HZ)), (0, 0)), "edge")
        outcome = trials.run(states, planner.object_path[0] + (0 if is_second else MISPLACED_M), friction)
        if not outcome:
            break
        reached = rigid(outcome.object_to_world)
        slipped = _error(end.inv() * reached)
        strayed = min((np.linalg.norm(outcome.contacts.mean(axis=0) - pinch) / STRAY_M) ** 4, MOST_STRAY_ERROR)
        best = min(best, Candidate(float(slipped + strayed + is_second * 0.5), path), key=lambda own: own.error)
        if slipped > GREAT_SLIP:
            break
        slip = rigid(grasp.state) * rigid(states[-1]).inv() * reached * start.inv()
        path = planner.path(grasp, way, slip, TRUSTED_SHARE)
        if slipped < SLIGHT_SLIP:
            return Candidate(float(slipped / 4 + strayed + is_second * 0.5), path)
    return best


def _error(motion: RigidTransform) -> float:
    return float((np.linalg.norm(motion.translation) / OFF_M) ** 2 + (motion.rotation.magnitude() / TURNED) ** 2)
