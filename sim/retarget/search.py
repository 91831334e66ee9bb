"""The search for a grasp that carries one object: the best samples are tried in physics until one holds."""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from scipy.spatial.transform import RigidTransform

from sim.retarget.carry_path import CarryPath, ObjectPath, carry_path, object_path, way_in
from sim.retarget.clearance import Solver
from sim.retarget.grasps import SQUEEZE_M, Grasp, GraspSampler
from sim.retarget.situation import Situation, situation_of
from sim.retarget.takes import Carry, Take
from sim.retarget.transforms import rigid
from sim.retarget.trial import Trials
from sim.retarget.waypoints import joined, sampled
from sim.robot.body import STEP_HZ
from sim.world.meshes.shape import load_shape

TRIED = 2
BOLDNESS = (1.0, 1.0, 1.4, 1.4, 2.0, 2.0, 3.0, 3.0)
WORST = (2.5, 3.5, 4, 4.5, 5, 5.5, 6, 99)
MOST_STEPS = 7000
HOLDING_S = 0.25
FRICTIONS = (0.9, 0.68)
MISPLACED_M = 0.003
NEAR_M, NEAR_TURN, NEAR_CONTACTS_M = 0.012, np.radians(8), 0.028


class Candidate(NamedTuple):
    error: float  # below 1 if it held well in every trial
    path: CarryPath


class GraspSearch:
    def __init__(self, solver: Solver, take: Take, carry: Carry) -> None:
        self._solver, self._take, self._carry, self._item = solver, take, carry, take.items[carry.body]
        self._rounds, self._steps, self._dice = list(zip(BOLDNESS, WORST, strict=True)), 0, np.random.default_rng(0)
        self._waiting, self._failed = list[Grasp](), list[Candidate]()

    def next_path(self) -> CarryPath | None:
        """Each path that passes its trials; then the others, the best first; then None."""
        if self._rounds and self._steps < MOST_STEPS and (path := self._search()):
            return path
        self._failed.sort(key=lambda candidate: -candidate.error)
        return self._failed.pop().path if self._failed else None

    def _search(self) -> CarryPath | None:
        solver, carry, waiting = self._solver, self._carry, self._waiting
        situation = situation_of(self._take, carry)
        path, sampler = object_path(carry, situation.shape.corners), GraspSampler(solver, situation, self._dice)
        with Trials(solver.robot, self._item, load_shape(replace(self._item, collision="parts"))) as trials:
            while self._rounds and self._steps + trials.steps < MOST_STEPS:
                (boldness, worst), tried = self._rounds.pop(0), 0
                waiting += sampler.sample(boldness)
                waiting.sort(key=lambda grasp: -grasp.cost)
                while waiting and waiting[-1].cost < worst and tried < TRIED:
                    if (way := way_in(solver, grasp := waiting.pop(), situation)) is None:
                        continue
                    if self._item.joints:  # a trial has no joints, so only a session can tell
                        return carry_path(solver, grasp, situation.obstacles, way, path, carry.is_released, SQUEEZE_M)
                    tried, candidate = tried + 1, _tried(solver, trials, situation, grasp, way, path, carry.is_released)
                    if candidate.error < 1:
                        self._steps += trials.steps
                        return candidate.path
                    self._failed.append(candidate)
        self._rounds.clear()
        return None


def _tried(
    solver: Solver,
    trials: Trials,
    situation: Situation,
    grasp: Grasp,
    way: np.ndarray,
    path: ObjectPath,
    is_released: bool,
) -> Candidate:
    """The first trial shows how the object settles in the grasp. The second makes up for that, and is harder."""
    start, end = rigid(path.poses[0]), rigid(path.poses[-1])
    pinch, slip = start.inv().apply(situation.pinch), None
    error = 0.0
    for number, friction in enumerate(FRICTIONS):
        planned = carry_path(solver, grasp, situation.obstacles, way, path, is_released, SQUEEZE_M, slip)
        states = sampled(joined(planned.closing, planned.carrying), solver.robot, STEP_HZ)
        misplaced = path.poses[0] + number * MISPLACED_M * np.array([0.7, 0.7, 0, 0, 0, 0, 0])
        outcome = trials.run(np.pad(states, ((0, round(HOLDING_S * STEP_HZ)), (0, 0)), "edge"), misplaced, friction)
        if not outcome:
            return Candidate(3.0 + error if number else 100.0 + grasp.cost / 100, planned)
        reached = rigid(outcome.object_to_world)
        stray = np.linalg.norm(outcome.contacts.mean(axis=0) - pinch)
        off, turned = np.linalg.norm(reached.translation - end.translation), (end.inv() * reached).rotation.magnitude()
        error = max(off / NEAR_M, turned / NEAR_TURN, (stray / NEAR_CONTACTS_M) ** 2)
        if not number and (stray > 1.3 * NEAR_CONTACTS_M or error > 4):
            return Candidate(min(error, 15) + 4, planned)
        motion: RigidTransform = rigid(states[-1]) * rigid(grasp.state).inv()
        slip = motion.inv() * reached * start.inv()
    return Candidate(min(float(error), 15), planned)
