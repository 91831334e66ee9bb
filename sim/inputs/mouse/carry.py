"""Picking up a loose object, carrying it over whatever is in its way, and putting it where the pointer is."""

import math

import numpy as np

from sim.frame import TICK_HZ, Frame, Steering
from sim.inputs.grip_finder import FoundGrip, find_grips
from sim.inputs.mouse.arm import LONGEST_WAY_S, LOOK_TICKS, NATURAL_HEADING, Arm, Motion, headed, swing
from sim.inputs.mouse.obstacles import UP, Load, load_of
from sim.rig.poses import Pose, compose, invert, pose
from sim.rig.rotations import from_rotation_vector, multiply, quat, rotate, unrotate
from sim.world.editing import assembly, is_joined
from sim.world.fields import field_shape
from sim.world.meshes.shape import Shape
from sim.world.placement import from_degrees

LIFT_M, HIGHEST_M = 0.08, 1.2  # above the landing
STANDOFF_M = 0.05  # above the object's top
LOWERING_M_S, LANDED_M = 0.3, 0.008  # an object that lags the sinking hand by this much is resting on something
CARRYING_M_S = 0.8
STILL_POINTER = 0.02  # radians. Until the pointer has moved this far, the object would go back where it was
UPSIDE_DOWN = -0.5  # an object whose top points further down is levelled as it is


def plan_grip(shape: Shape, object_to_world: np.ndarray, near: np.ndarray) -> FoundGrip | None:
    """The best way to take the object close to a point, or None if no part of it fits between the jaws."""
    natural = (math.cos(NATURAL_HEADING), math.sin(NATURAL_HEADING), 0.0)
    return next(find_grips(shape, object_to_world, near, natural), None)


def pick_up(arm: Arm, body: int, grip: FoundGrip) -> Motion:
    turn, frame = headed(math.atan2(grip.across[1], grip.across[0]) % math.tau), arm.frame
    hand = Load(arm.points(arm.opened_for(grip.width), turn))
    own = _attached(frame, body)
    height = max(frame.box(each)[1, 2] for each in own)
    height += STANDOFF_M - grip.centre[2]
    standoff = arm.obstacles(own).hovering(hand, grip.centre + hand.foot, height) - hand.foot
    yield from arm.take_hold(grip.centre, turn, grip.width, standoff)


def _attached(frame: Frame, body: int) -> list[int]:
    """It and the links that come along."""
    if frame.objects[body].item.parent:
        return [body]
    return [
        own for own in assembly(frame.objects, body) if own == body or is_joined(frame.objects[own].item, frame.joints)
    ]


class MouseCarry:
    """The hand must be holding something."""

    def __init__(self, arm: Arm) -> None:
        assert arm.hold
        self._arm, self._body, self._turn = arm, arm.hold.body, arm.turn
        self._item, self._own = arm.frame.objects[self._body].item, _attached(arm.frame, self._body)
        self._steering, self._lift = arm.steering, LIFT_M
        self._first_ray: np.ndarray | None = np.add(*arm.steering.pressed_ray)  # a metre along it
        placed = arm.frame.poses[self._body]
        self._landing = placed[:3] + load_of(field_shape(self._item), quat(placed[3:].tolist())).foot
        self._hovering = self._waypoint = arm.centre  # where its centre is going in the end, and for now

    def run(self) -> Motion:
        arm = self._arm
        for tick in arm.while_wanted(lambda: arm.hold):
            self._steer(arm.steering)
            if tick % LOOK_TICKS == 0:
                self._look(aiming=True)
            arm.move(self._waypoint, self._turn, fastest=CARRYING_M_S)
            yield
        if arm.hold:
            yield from self._set_down()
        arm.marker, arm.presses = (), arm.steering.presses

    def _steer(self, now: Steering) -> None:
        before, self._steering = self._steering, now
        self._lift = min(max(self._lift + now.rise - before.rise, 0.0), HIGHEST_M)
        tilted = multiply(self._turn, from_rotation_vector((now.tilt - before.tilt, 0.0, 0.0)))
        self._turn = multiply(headed(now.turn - before.turn), tilted)
        if now.levellings != before.levellings:
            top_in_object = unrotate(from_degrees(self._item.rotation), (0.0, 0.0, 1.0))
            top = rotate(multiply(self._turn, self._in_hand()[1]), top_in_object)
            self._turn = multiply(swing(top, (0.0, 0.0, 1.0 if top[2] > UPSIDE_DOWN else -1.0)), self._turn)

    def _look(self, aiming: bool) -> None:
        arm, obstacles = self._arm, self._arm.obstacles(self._own)
        offset, orientation = compose(((0.0, 0.0, 0.0), self._turn), self._in_hand())
        load, ray = load_of(field_shape(self._item), orientation), arm.steering.ray
        if aiming and (self._first_ray is None or math.dist(np.add(*ray), self._first_ray) > STILL_POINTER):
            self._first_ray, self._landing = None, obstacles.landing(load, ray)
        to_foot, over = load.foot + offset, obstacles.hovering(load, self._landing, self._lift)
        self._hovering = over - to_foot
        self._waypoint = obstacles.waypoint(load, arm.centre + to_foot, over) - to_foot
        arm.marker = tuple(np.r_[self._landing, load.radius].round(3).tolist())

    def _set_down(self) -> Motion:
        """Finish the way there, and sink until the object stops coming down. Another press drops it."""
        arm = self._arm
        for tick in range(int(LONGEST_WAY_S * TICK_HZ)):
            if arm.is_pressed_anew or not arm.hold:
                return
            if tick % LOOK_TICKS == 0:
                self._look(aiming=tick == 0)
            arm.move(self._waypoint, self._turn, fastest=CARRYING_M_S)
            if math.dist(arm.centre, self._hovering) < 0.003:
                break
            yield
        below, lowest = arm.centre[2] - arm.frame.poses[self._body, 2], self._hovering[2] - self._lift - 2 * LANDED_M
        while not arm.is_pressed_anew and arm.hold and arm.centre[2] > lowest:
            if below - (arm.centre[2] - arm.frame.poses[self._body, 2]) > LANDED_M:
                break
            arm.centre = arm.centre - UP * LOWERING_M_S / TICK_HZ
            yield

    def _in_hand(self) -> Pose:
        """The object in the arm's frame, as the grip would have it even while something holds it back."""
        arm = self._arm
        assert arm.hold
        robot = arm.frame.robot  # its holds are given from its base
        palm = pose((robot.target_base if robot else arm.frame.hands["right"].joints[0]).tolist())
        return compose(invert(arm.pose), compose(palm, pose(arm.hold.object_to_palm.tolist())))
