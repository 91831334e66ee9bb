"""The robot's motion for one take, mended each time that it has been played."""

from collections.abc import Iterator

import numpy as np

from sim.retarget.assembly import Timed, assemble, following_states
from sim.retarget.carry_path import CarryPath
from sim.retarget.clearance import Solver
from sim.retarget.search import GraspSearch
from sim.retarget.takes import Take, scene_after
from sim.retarget.transforms import moved, rigid
from sim.retarget.verification import TakeVerdict, errors, is_ball, judge
from sim.world.fields import field_shape

TRIES = 3  # for each carry
DISPLACED_M, DISPLACED_TURN = 0.004, np.radians(5)  # a grasp that was found for an object allows for less than this


class TakePlan:
    """`timed` is what to play next, and `verdict` is how it went when it was last played."""

    verdict: TakeVerdict

    def __init__(self, solver: Solver, take: Take) -> None:
        self.take, self._solver, self._following = take, solver, following_states(solver, take)
        self._carries = list(take.carries)  # with the objects where the robot has been seen to find them
        self._searches = [self._search(number) for number in range(len(take.carries))]
        self._paths, self._tries = [next(search, None) for search in self._searches], [1] * len(take.carries)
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

    def _search(self, number: int) -> Iterator[CarryPath]:
        """First a grasp that also fits among the objects where the carry ends, as in a bowl. Then any."""
        take, carry = self.take, self._carries[number]
        others = [body for body in range(len(take.items)) if body != carry.body]
        if carry.is_released and others:
            at_end = moved(
                scene_after(take, number)[others], rigid(carry.before[carry.body]) * rigid(carry.path[-1]).inv()
            )
            both = take._replace(items=(*take.items, *(take.items[body] for body in others)))
            search = GraspSearch(self._solver, both, carry._replace(before=np.vstack([carry.before, at_end])))
            yield from filter(None, [search.next_path()])
        yield from iter(GraspSearch(self._solver, take, carry).next_path, None)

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
                self._searches[number] = self._search(number)
            if path := next(self._searches[number], None):
                self._paths[number] = path
                changed.add(carry.body)
        return bool(changed)
