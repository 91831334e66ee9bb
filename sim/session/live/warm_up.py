"""Loading the compiled loops before a live session starts, since the first call of each takes many ticks."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from sim.frame import Command, HandSample, RobotFile, Sample, Undo, UseRobot
from sim.grasp.rule import DEFAULT_RULE
from sim.hand.interpolation import blend_hands
from sim.hand.kinematics import pose_hand
from sim.hand.shape import HandShape, Side
from sim.inputs.source import Source
from sim.rig.vectors import Vec
from sim.runtime import plugins
from sim.session.session import Session
from sim.world.meshes.fast_sweep import swept_distances
from sim.world.meshes.shape import load_shape
from sim.world.meshes.warm_up import warm_up_shape
from sim.world.scene import Scene, SceneObject


class _HandAt(Source):
    def __init__(self, position: Vec, side: Side = "right") -> None:
        self.position, self.side = position, side

    def poll(self, time: float) -> Sequence[Sample]:
        joints = pose_hand(HandShape.typical(self.side), np.zeros((5, 3, 3)), np.r_[self.position, 0, 0, 0, 1])
        return (HandSample(time, self.side, blend_hands(joints, joints, 0.0)),)


def warm_up(scene: Scene, grasp: str) -> None:
    """Load all that this scene needs under this rule."""
    _practise(grasp)
    for item in parts_needed(scene.objects, grasp):
        load_shape(item)
    warm_up_sculpting(scene.objects)


def warm_up_changes() -> None:
    """Load what a view may ask for: the built-in rules that have loops of their own, and a dense mesh's field."""
    for rule in ("caging", "friction"):
        _practise(rule)
    swept_distances(np.eye(3), np.array([[0, 1, 2]]), np.full(3, 2))


def warm_up_robot(scene: Scene, robot: RobotFile, side: Side) -> None:
    """Load what a robot hand needs, which meets every object in its convex parts."""
    _practise(DEFAULT_RULE, [UseRobot(robot)], side)
    for item in scene.objects:
        load_shape(replace(item, collision="parts"))


def _practise(grasp: str, commands: Sequence[Command] = (), side: Side = "right") -> None:
    """Drop a cube onto a hand, in a session of its own."""
    hand, falling = _HandAt((-0.05, 0.0, 3.025), side), Scene(objects=(SceneObject("", position=(0.0, 0.0, 3.0)),))
    with Session(falling, [hand], grasp=grasp, shapes=lambda _: warm_up_shape()) as session:
        session.tick(commands)
        session.tick()
        session.world.contains(0, "right", (0.0, 0.0, 0.0))


def parts_needed(items: Sequence[SceneObject], grasp: str) -> list[SceneObject]:
    """A rule whose hands are bodies in PyBullet takes every object in its convex parts."""
    embodied = getattr(plugins.find("grasp_rules", grasp)(), "hand_bodies", None)
    return [replace(item, collision="parts") for item in items if embodied]


def warm_up_sculpting(items: Sequence[SceneObject]) -> None:
    """Read those of the objects that are soft, and dent a block."""
    if soft := [item for item in items if item.softness]:
        from sim.sculpt.base_mesh import load_base_mesh
        from sim.sculpt.sculptures import warm_up_block

        for item in soft:
            load_base_mesh(item)
        hand = _HandAt((-0.05, 0.0, 0.048))  # the palm is a little way into its top
        with Session(Scene(objects=(warm_up_block(),)), [hand]) as session:
            session.tick()
            session.tick([Undo()])
