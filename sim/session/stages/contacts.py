"""The stage that finds each capsule's contact with each nearby object."""

from sim.session.stages.stage import Tick, TickStage


class ContactStage(TickStage):
    def run(self, tick: Tick) -> None:
        tick.world.touch()
