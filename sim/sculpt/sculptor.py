"""Denting a world's soft bodies tick by tick, in strokes that can be undone."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Literal

from sim.frame import TICK_HZ, Dent, Dents, HandSample, SessionState
from sim.hand.shape import Side
from sim.runtime.compiled import Record
from sim.sculpt.field import Patch
from sim.sculpt.press_tracker import PressTracker
from sim.sculpt.soft_body import SoftBody
from sim.sculpt.turntable import Turntable
from sim.world.world import World

STROKE_ENDS_S = 0.2  # after the last finger has left
BLOCKS_PER_TICK = 2
MANY_AWAKE = 4  # with this many bodies awake, a tick has time for only half of a field's update


class Sculptor:
    """A dent changes the mesh, then the distance field, and after its stroke the convex parts that PyBullet uses."""

    def __init__(self, world: World) -> None:
        self.soft: dict[int, SoftBody] = {}
        self.presses_per_tick: int | None = 1  # fingers take turns, so a whole hand costs a tick no more than one
        self.dents, self.turntable = Dents(), Turntable()
        self._world, self._fingers, self._time = world, PressTracker(), 0.0
        self._log: list[Dent] = []
        self._done: list[int] = []  # the body of each stroke
        self._undone: list[int] = []
        self._last_touched: dict[int, float] = {}  # of each body whose stroke is not over
        self._stale_parts: dict[int, Iterator[bool]] = {}  # the work left on each body's convex parts
        self._stale_field: tuple[int, Iterator[Patch | None]] | None = None  # a body, and the work left on its field

    def run(self, time: float, hands: Mapping[Side, HandSample], state: SessionState) -> list[Record]:
        """One tick. Returns the contacts that pressed."""
        world, pressed = self._world, list[Record]()
        self._time, self._fingers.sigma, self._fingers.method = time, state.sigma, state.dent_method
        self.turntable.run(hands, world, self.soft)
        if self._stale_field:
            self._update_field(1 if world.bodies["awake"].sum() >= MANY_AWAKE else None)
            return pressed
        for dent, contact in islice(self._fingers.presses(world, self.soft), self.presses_per_tick):
            self._make(dent, in_steps=self.presses_per_tick == 1)
            pressed.append(contact)
        for body, touched in list(self._last_touched.items()):
            if any(key[0] == body for key in self._fingers.touches):
                self._last_touched[body] = time
            elif time - touched > STROKE_ENDS_S - 0.5 / TICK_HZ:
                self._make(Dent(body, "end"))
        if not pressed and (idle := self._stale_parts.keys() - self._last_touched.keys()):
            self._update_parts(min(idle), BLOCKS_PER_TICK)
        return pressed

    def prepare(self) -> None:
        """Work out a field's patch between ticks. It reaches the field in the same tick as it would have."""
        if self._stale_field:
            self._stale_field = self._stale_field[0], iter(list(self._stale_field[1]))

    def step_history(self, kind: Literal["undo", "redo"], strokes: int) -> None:
        self._end_strokes()
        bodies = self._done if kind == "undo" else self._undone
        for _ in range(min(strokes, len(bodies))):
            self._make(Dent(bodies[-1], kind))

    def resume(self, dents: Sequence[Dent]) -> None:
        """Make these dents and finish all work, so that what follows depends on the list of dents alone."""
        for dent in dents:
            self._make(dent)
        self._update_field()
        self._end_strokes()
        self._fingers.touches = {}
        for body in list(self._stale_parts):
            self._update_parts(body)

    def adopt_bodies(self) -> None:
        """Take on new soft bodies, and take back any that a `Reshape` has given its file's shape."""
        for body, (item, _) in enumerate(self._world.objects):
            if item.softness and body not in self.soft:
                self.soft[body] = SoftBody(item)
                self._stale_parts[body] = self.soft[body].renew_parts_in_steps()
                self._update_parts(body)
            if item.softness and self._world.shapes[body] is not self.soft[body].shape:
                self._world.adopt(body, self.soft[body].shape)

    def _make(self, dent: Dent, in_steps: bool = False) -> None:
        """A dent's mesh and its field each cost about half of what a tick can spare."""
        self._update_field()
        if (change := self.soft[dent.body].change_mesh(dent)).farthest:
            self._stale_field = dent.body, self.soft[dent.body].make_patch_in_steps(change)
        if not in_steps:
            self._update_field()
        if dent.kind == "press":
            self._last_touched[dent.body] = self._time
        elif dent.kind == "end":
            del self._last_touched[dent.body]
            self._fingers.end_stroke(dent.body)
            self._done, self._undone = [*self._done, dent.body], []
        elif dent.kind == "undo":
            self._undone.append(self._done.pop())
        else:
            self._done.append(self._undone.pop())
        self._log.append(dent)
        self.dents = Dents(self._log, len(self._log))

    def _update_field(self, most_steps: int | None = None) -> None:
        if self._stale_field:
            body, steps = self._stale_field
            if patch := next(filter(None, islice(steps, most_steps)), None):
                self.soft[body].patch_field(patch)
                self._world.update_field(body, patch[0])
                self._stale_field, self._stale_parts[body] = None, self.soft[body].renew_parts_in_steps()

    def _update_parts(self, body: int, most_blocks: int | None = None) -> None:
        if sum(islice(self._stale_parts[body], most_blocks)) != most_blocks:
            del self._stale_parts[body]
            self._world.adopt(body, self.soft[body].shape)

    def _end_strokes(self) -> None:
        for body in list(self._last_touched):
            self._make(Dent(body, "end"))
