"""The steps of one tick."""

from sim.session.stages.grasping import GraspStage
from sim.session.stages.haptics import HapticsStage
from sim.session.stages.limbs import LimbStage
from sim.session.stages.physics import ContactStage, PhysicsStage
from sim.session.stages.robot import RobotStage
from sim.session.stages.sculpting import SculptingStage
from sim.session.stages.sensing import SensingStage
from sim.session.stages.stage import Tick, TickStage


def build_stages(tick: Tick) -> list[TickStage]:
    """A new session's stages, in the order in which they run."""
    stages: list[TickStage] = [
        SensingStage(),
        LimbStage(),
        ContactStage(),
        RobotStage(),
        GraspStage(),
        HapticsStage(),  # before the slow stages, so that a pulse does not wait for them
        SculptingStage(),
        PhysicsStage(),
    ]
    for stage in stages:
        stage.restore({}, tick)
    return stages
