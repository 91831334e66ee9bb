"""The robot's motion for one take, mended each time that it has been played."""

import numpy as np

from sim.retarget.assembly import Timed, assemble, following_states
from sim.retarget.clearance import Solver
from sim.retarget.search import GraspSearch
from sim.retarget.takes import Take
from sim.retarget.transforms import rigid
from sim.retarget.verification import Verdict, errors, is_ball, judge
from sim.world.fields import field_shape

TRIES = 3  # for each carry
DISPLACED_M, DISPLACED_TURN = 0.004, np.radians(5)  # a grasp that was found for an object allows for less than this


class TakePlan:
    """`timed` is what to play next, and `verdict` is how it went when it was last played."""

    verdict: Verdict

    def __init__(self, solver: Solver, take: Take) -> None:
        self.take, self._solver, self._following = take, solver, following_states(solver, take)
        self._carries = list(take.carries)  # with the objects where the robot has been seen to find them
        self._searches = [GraspSearch(solver, take, carry) for carry in take.carries]
        self._paths, self._tries = [search.next_path() for search in self._searches], [1] * len(take.carries)
        self.timed = self._assembled()
        self._best: tuple[int, Timed] = (len(take.carries) * 2 + 2, self.timed)

    def played(self, poses: np.ndarray, may_change: bool) -> bool:
        """Learn from every object's pose at each frame. Returns whether there is another motion to play."""
        self.verdict = judge(self.take, self.timed, poses)
        if self.verdict.failures < self._best[0]:
            self._best = self.verdict.failures, self.timed
        if may_change and self._mend(poses):
            self.timed = self._assembled()
            return True
        if self.verdict.failures <= self._best[0] or self.timed is self._best[1]:
            return False
        self.timed, self._tries = self._best[1], [TRIES] * len(self._tries)
        return True

    def _assembled(self) -> Timed:
        return assemble(self._solver, self.take._replace(carries=self._carries), self._following, self._paths)

    def _mend(self, poses: np.ndarray) -> bool:
        """Change the first failed carry of each object. The later ones may have failed only because of it."""
        changed = set[int]()
        for number, (carry, marks) in enumerate(zip(self._carries, self.timed.marks, strict=True)):
            if self.verdict.carried[number] or carry.body in changed or self._tries[number] >= TRIES:
                continue
            self._tries[number] += 1
            shape, found = field_shape(self.take.items[carry.body]), poses[marks.approaches].copy()
            error = errors(shape, found[carry.body], carry.before[carry.body])
            has_fallen = rigid(found[carry.body]).apply(shape.inertial_to_object[:3])[2] < 0
            if number and not has_fallen and (error > (DISPLACED_M, DISPLACED_TURN)).any():
                if is_ball(shape):
                    found[carry.body, 3:] = carry.before[carry.body, 3:]
                self._carries[number] = carry._replace(before=found)
                self._searches[number] = GraspSearch(self._solver, self.take, self._carries[number])
            if path := self._searches[number].next_path():
                self._paths[number] = path
                changed.add(carry.body)
        return bool(changed)
