"""The loop: Commands, then the stages in order, then a frame."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack
from typing import Any, TypeVar

from sim.frame import TICK_HZ, Command, Frame, Restore, SessionState, StartRecording, UseScene
from sim.grasp.rule import DEFAULT_RULE
from sim.participant import Participant, call, dispatch, handles
from sim.runtime.interrupts import unbroken
from sim.session.stages import build_stages
from sim.session.stages.grasping import release_all
from sim.session.stages.stage import Tick, TickStage
from sim.world.meshes.shape import load_shape
from sim.world.scene import Scene
from sim.world.world import ShapeLoader, World

Joined = TypeVar("Joined", bound=Participant)
AnyStage = TypeVar("AnyStage", bound=TickStage)
_DOING_NOTHING = (Participant.commands, Participant.poll, Participant.take)  # inherited, so a tick need not call them


class Session(AbstractContextManager["Session"]):
    """Runs its stages in order at a fixed tick. It has no clock: whoever calls `tick` sets the pace.

    `sources` and `sinks` are its first participants. It owns them, and closes the last to join first.
    """

    def __init__(
        self,
        scene: Scene,
        sources: Sequence[Participant],
        sinks: Sequence[Participant] = (),
        grasp: str = DEFAULT_RULE,
        shapes: ShapeLoader = load_shape,
    ) -> None:
        self.scene, self.ticks, self._shapes = scene, 0, shapes
        self.participants: list[Participant] = []
        self._methods: dict[str, list[Callable[..., Any]]] = defaultdict(list)  # the participants', by name
        with ExitStack() as self._owned:
            for participant in (*sources, *sinks):
                self.join(participant)
            self.world = World(scene, 1 / TICK_HZ, shapes)
            self._owned.callback(lambda: self.world.close())
            self._tick = Tick(self.world, SessionState(grasp), self._methods["poll"], self._methods["feel"])
            self.stages = build_stages(self._tick)
            self._owned = self._owned.pop_all()

    def join(self, participant: Joined) -> Joined:
        """Add a participant between ticks. It needs only some of the methods, and `watch` may stand for `take`."""
        if not any(participant is other for other in self.participants):
            self.participants.append(participant)
            self._owned.callback(call, participant, "close")
            call(participant, "enter_scene", self.scene)
            for name in ("commands", "apply", "poll", "feel", "watch", "take"):
                method = getattr(participant, name, None)
                if callable(method) and getattr(method, "__func__", None) not in _DOING_NOTHING:
                    self._methods["take" if name == "watch" else name].append(method)
        return participant

    def tick(self, commands: Sequence[Command] = ()) -> Frame:
        """Apply these Commands and the participants' own, run the stages, and give the frame to every participant."""
        tick, methods = self._tick, self._methods
        tick.time, tick.events = self.ticks / TICK_HZ, ()
        for waiting in methods["commands"]:
            if more := waiting():
                commands = [*commands, *more]
        if commands and StartRecording in map(type, commands):
            commands = [self._snapshot(), *commands]
        for command in commands:
            self._apply(command)
        for stage in self.stages:
            stage.run(tick)
        frame = tick.frame(self.ticks, commands)
        self.ticks += 1
        for take in methods["take"]:
            take(frame)
        return frame

    def prepare(self) -> None:
        """Use spare time between ticks for work that the next would do. No result depends on it."""
        for stage in self.stages:
            stage.prepare(self._tick)

    def stage(self, kind: type[AnyStage]) -> AnyStage:
        return next(stage for stage in self.stages if isinstance(stage, kind))

    def close(self) -> None:
        with unbroken():  # dents and recordings are being saved
            self._owned.close()

    def __exit__(self, *_: object) -> None:
        self.close()

    def _snapshot(self) -> Restore:
        """The session goes on from its own snapshot, as the replay will, so both forget whatever that leaves out."""
        memory = {name: value for stage in self.stages for name, value in stage.snapshot(self._tick).items()}
        return Restore(self._tick.state, memory)

    def _apply(self, command: Command) -> None:
        dispatch(self, command)
        for stage in self.stages:
            dispatch(stage, command, self._tick)
        for apply in self._methods["apply"]:
            apply(command)

    @handles(Restore)
    def _restore(self, command: Restore) -> None:
        self._tick.state = command.state or self._tick.state
        for stage in self.stages:
            stage.restore(command.memory, self._tick)

    @handles(UseScene)
    def _use_scene(self, command: UseScene) -> None:
        release_all(self._tick)
        old, self.scene, self.world = self.world, command.scene, World(command.scene, self.world.dt, self._shapes)
        self._tick.world = self.world
        self._restore(Restore())
        old.close()
