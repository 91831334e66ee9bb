"""The world's two stages: finding contacts, and later turning holds and pushes into motion."""

from msgspec.structs import replace

from sim.frame import AddObject, DeleteObject, MoveObject, Reset, Reshape, SetMass
from sim.participant import handles
from sim.session.stages.stage import Memory, Tick, TickStage
from sim.world.editing import assembly, deleted, restart
from sim.world.snapshot import restore_world, snapshot_world


class ContactStage(TickStage):
    def run(self, tick: Tick) -> None:
        tick.world.touch()


class PhysicsStage(TickStage):
    def run(self, tick: Tick) -> None:
        tick.world.step(tick.holds)

    def snapshot(self, tick: Tick) -> Memory:
        return {"world": snapshot_world(tick.world)}

    def restore(self, memory: Memory, tick: Tick) -> None:
        if "world" in memory:
            restore_world(tick.world, memory["world"])

    def prepare(self, tick: Tick) -> None:
        tick.world.prepare()

    @handles(Reset)
    def _reset(self, _: Reset, tick: Tick) -> None:
        tick.world.reset()

    @handles(AddObject)
    def _add(self, command: AddObject, tick: Tick) -> None:
        tick.world.add(command.item)

    @handles(Reshape)
    def _reshape(self, command: Reshape, tick: Tick) -> None:
        tick.world.reshape(command.body, command.item)

    @handles(MoveObject)
    def _move(self, command: MoveObject, tick: Tick) -> None:
        place = {"position": tuple(command.position), "rotation": tuple(command.rotation), "fixed": command.fixed}
        root = assembly(tick.world.objects, command.body)[0]
        restart(tick.world, root, replace(tick.world.objects[root].item, **place))

    @handles(DeleteObject)
    def _delete(self, command: DeleteObject, tick: Tick) -> None:
        root = assembly(tick.world.objects, command.body)[0]
        restart(tick.world, root, deleted(tick.world.objects[root].item))

    @handles(SetMass)
    def _set_mass(self, command: SetMass, tick: Tick) -> None:
        tick.world.reshape(command.body, replace(tick.world.objects[command.body].item, mass=command.kilograms))
