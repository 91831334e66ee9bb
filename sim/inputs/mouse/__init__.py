"""A hand for people with no glove. It follows the pointer, and does the reaching and closing by itself.

It is an input like any other: it gives hand poses, and the grasp rule decides whether they hold anything.
"""

import itertools
from collections.abc import Sequence

import numpy as np

from sim.frame import Frame, HandSample, Reset, Sample, Status, Steering, UseScene
from sim.inputs.mouse import handles as jointed
from sim.inputs.mouse.arm import LOOK_TICKS, NATURAL, RELAXED, Arm, Motion
from sim.inputs.mouse.carry import MouseCarry, pick_up, plan_grip
from sim.inputs.mouse.clearance import narrow_gaps, pointed_at, surface_at
from sim.inputs.mouse.obstacles import UP, Hit, Load
from sim.inputs.mouse.poke import poke
from sim.inputs.source import Source
from sim.participant import StatusFilter, handles
from sim.rig.rotations import rotate
from sim.world.fields import as_surface, field_shape
from sim.world.meshes.warm_up import warm_up_shape
from sim.world.scene import Scene

NAME = "mouse"
CLEARANCE_M = 0.05  # of the free hand's fingertips, over whatever is beneath
LOWEST_HOVER_M, HAND_RADIUS_M = 0.06, 0.09
RESET_HEIGHT_M = 0.4  # clear of the objects as they come back
SWEEP_HEIGHT_M, SWEEP_CLOSURE = 0.018, 0.8


class MouseHand(Source):
    """It reads frames for the window's `Steering`, and to look at the objects and feel for them."""

    def __init__(self, text: str = "") -> None:
        self.steering: Steering | None = None
        self._arm, self._prompt, self._told = Arm(), "", StatusFilter(Status(NAME))
        self._motion = self._behaviour()
        cube, point = warm_up_shape(), np.zeros(3)  # load the compiled searches now, not at the first click
        pointed_at([cube], cube.inertial_to_object[None], point, np.ones(3))
        plan_grip(cube, cube.inertial_to_object, point)
        surface_at(*as_surface(cube), cube.inertial_to_object, point)
        narrow_gaps(*as_surface(cube), cube.inertial_to_object, point[None], 0.0, point[None], np.zeros(1))

    def enter_scene(self, scene: Scene) -> None:
        self._arm.table = scene.table

    def poll(self, time: float) -> Sequence[Sample]:
        if self.steering and time > 0:
            self._arm.steering = self.steering
            next(self._motion)
        status = Status(NAME, "ready", self._prompt, marker=self._arm.marker)
        return (HandSample(time, "right", self._arm.joints()), *self._told.changes(status))

    def take(self, frame: Frame) -> None:
        self._arm.frame = frame
        for sample in frame.samples:
            if type(sample) is Steering:
                self.steering = sample

    @handles(Reset, UseScene)
    def _rise_clear(self, _: Reset | UseScene) -> None:
        arm = self._arm
        arm.centre, arm.marker = np.r_[arm.centre[:2], max(arm.centre[2], RESET_HEIGHT_M)], ()
        self._motion = self._behaviour()

    def _behaviour(self) -> Motion:
        """The hand's whole behaviour."""
        arm = self._arm
        yield  # the frame may be from before a new scene
        while True:
            yield from self._hover()
            arm.presses, self._prompt = arm.steering.presses, ""
            hit = arm.obstacles().hit(arm.steering.pressed_ray)
            if hit.body is None:
                yield from self._sweep()
            elif axes := jointed.axes_of(arm.frame, hit.body):
                yield from self._work(hit, axes[-1])
            elif arm.steering.poking or arm.frame.objects[hit.body].item.fixed:
                yield from poke(arm, hit)
            else:
                yield from self._carry(hit.body, hit.point)

    def _hover(self) -> Motion:
        """Wait above whatever the pointer is on, until the next press."""
        arm, hand = self._arm, Load(self._arm.points(RELAXED, NATURAL))
        for tick in itertools.count():
            if arm.is_pressed_anew:
                return
            if tick % LOOK_TICKS == 0:
                obstacles = arm.obstacles()
                over = obstacles.hit(arm.steering.ray).point
                over = np.r_[over[:2], max(obstacles.top(over[None], HAND_RADIUS_M), LOWEST_HOVER_M) + CLEARANCE_M]
                waypoint = obstacles.waypoint(hand, arm.centre + hand.foot, over + hand.foot) - hand.foot
            if arm.hold:  # it has not come free yet, or was caught by chance
                arm.relax(-1.0)
            else:
                arm.relax(RELAXED)
                arm.move(waypoint, NATURAL)
            yield

    def _sweep(self) -> Motion:
        """Drag the fingers over the table, to push things."""
        arm = self._arm
        table = arm.obstacles(ignoring=range(len(arm.frame.objects)))
        while arm.steering.down_for and not arm.is_pressed_anew:
            arm.relax(SWEEP_CLOSURE)
            arm.move(table.hit(arm.steering.ray).point + SWEEP_HEIGHT_M * UP, NATURAL)
            yield

    def _carry(self, body: int, point: np.ndarray) -> Motion:
        arm, item = self._arm, self._arm.frame.objects[body].item
        if not (grip := plan_grip(field_shape(item), arm.frame.poses[body], point)):
            self._prompt = f"The {item.name} has no part that fits between thumb and fingers; Shift+click pushes it"
            return
        yield from pick_up(arm, body, grip)
        if arm.hold:
            yield from MouseCarry(arm).run()
        else:
            self._prompt = f"The {item.name} did not stay in the hand; click another part of it"
        yield from self._let_go(grip.width, 0.03)

    def _work(self, hit: Hit, axis: jointed.Axis) -> Motion:
        """Press a button, and take a handle or a knob. Any other part of a link is pushed."""
        arm, obstacles, view = self._arm, self._arm.obstacles(), self._arm.steering.pressed_ray[1]
        button = jointed.button_top(arm.frame, obstacles, hit, axis, view)
        if button or arm.steering.poking or not (handle := jointed.find_handle(arm.frame, obstacles, hit, axis, view)):
            yield from poke(arm, button or hit)
            return
        standoff = handle.centre + np.multiply(jointed.STANDOFF_M, rotate(handle.turn, (0.0, 0.0, 1.0)))
        yield from arm.take_hold(handle.centre, handle.turn, handle.width, standoff)
        if arm.hold and jointed.axes_of(arm.frame, body := arm.hold.body):
            yield from jointed.work(arm, body)
            if arm.hold and not jointed.axes_of(arm.frame, body):  # a cap has come off
                yield from MouseCarry(arm).run()
        else:
            self._prompt = "The hand found no hold there; click another part of the handle"
        yield from self._let_go(handle.width, jointed.STANDOFF_M)

    def _let_go(self, width: float, distance: float) -> Motion:
        yield from self._arm.let_go(width, np.multiply(distance, rotate(self._arm.turn, (0.0, 0.0, 1.0))))
