"""How hands move the links that they hold: as far as the joints allow, by the forces that their contacts can give."""

import numpy as np

from sim.rig.poses import pose, untransform
from sim.rig.rotations import rotate, unrotate
from sim.rig.vectors import ZERO, Vec, add, along, cross, scale, store, vec
from sim.runtime.compiled import Record, inlined, kernel
from sim.world.bodies import OWNERS, WorldArrays, inertial_pose
from sim.world.contacts import contacts_on
from sim.world.holding import chase_hands, solve_grip_forces
from sim.world.joints.kinematics import Twist, add_load, motion_of, power, shifted, six
from sim.world.joints.records import Linkage
from sim.world.joints.solver import solve_joints

# A hold is solved for as if the link were joined, at the grip, to a large mass that moves as the hand wishes.
GRIP_KG = 2000.0
GRIP_RADIUS_M = 0.03  # of gyration; so a door follows where the hand goes, and a knob how it turns
BORNE = 0.95  # a grip that gives this share of a load gives it all; the rest is its solver's tolerance


@kernel
def apply_holds(
    linkage: Linkage,
    jacobians: np.ndarray,
    inertia: np.ndarray,
    momenta: np.ndarray,
    near: np.ndarray,
    are_attached: bool,
    world: WorldArrays,
) -> None:
    """Add the holds' impulses to `momenta`."""
    arms, wishes = np.zeros((len(linkage.links), 3)), np.zeros((len(linkage.links), 6))
    stiffened, is_blocked, dt = inertia.copy(), False, world.dt
    for link in linkage.links:
        is_blocked |= _is_bearing(link)
    for number, link in enumerate(linkage.links):
        if _is_held(link, linkage.bodies):
            body = linkage.bodies[link.body]
            pivot = _grip_point(body, contacts_on(near, link.body), world.presses)
            arm = rotate(inertial_pose(body)[1], pivot)
            linear, angular = chase_hands(body, world.palms, pivot, is_blocked, dt)
            velocity = along(add(vec(body.velocity), cross(vec(body.spin), arm)), linear, dt)
            store(arms[number], arm)
            store(wishes[number], shifted(velocity + along(vec(body.spin), angular, dt), scale(arm, -1.0)))
            for coordinate in range(linkage.size):
                add_load(stiffened[coordinate], jacobians[number], _pull(six(jacobians[number, coordinate]), arm), 1.0)
    # The first pass drops from each wish what the joints forbid, so that the second finds only the load that is of use.
    for is_first in (True, False):
        pulled = momenta.copy()
        for number in range(len(linkage.links)):
            add_load(pulled, jacobians[number], _pull(six(wishes[number]), vec(arms[number])), 1.0)
        speeds = solve_joints(linkage, stiffened, pulled, dt)
        for number, link in enumerate(linkage.links):
            if _is_held(link, linkage.bodies):
                motion = motion_of(jacobians[number], speeds)
                for axis in range(6):
                    wishes[number, axis] = motion[axis] if is_first else wishes[number, axis] - motion[axis]
    for number, link in enumerate(linkage.links):
        if _is_held(link, linkage.bodies):
            body, lags, arm = linkage.bodies[link.body], six(wishes[number]), vec(arms[number])
            wanted, axes = _pull(lags, arm), inertial_pose(body)[1]
            x, y, z, a, b, c = wanted
            load = scale((x, y, z), 1 / dt) + unrotate(axes, scale((a, b, c), 1 / dt))
            holders = body.held_by[0] > 0, body.held_by[1] > 0
            force, moment = solve_grip_forces(body, contacts_on(near, link.body), holders, are_attached, world, load)
            given = scale(force, dt) + scale(rotate(axes, moment), dt)
            is_borne = are_attached or power(lags, given) >= BORNE * power(lags, wanted)
            add_load(momenta, jacobians[number], wanted if is_borne else given, 1.0)


@inlined
def _is_held(link: Record, bodies: np.ndarray) -> bool:
    body = bodies[link.body]
    return bool(not link.is_off and body.held_by[0] + body.held_by[1] > 0)


@inlined
def _is_bearing(link: Record) -> bool:
    return bool(abs(link.contact[0]) + abs(link.contact[1]) + abs(link.contact[2]) > 1e-5)


@inlined
def _grip_point(body: Record, contacts: np.ndarray, presses: np.ndarray) -> Vec:
    """The middle of where the holding hands press, in the body's inertial frame."""
    total, middle = 0.0, ZERO
    for contact in contacts:
        if contact.owner < OWNERS and body.held_by[contact.owner]:
            weight = presses[contact.collider].limit + 1e-3
            total, middle = total + weight, along(middle, vec(contact.point_in_object), weight)
    return untransform(pose(body.inertial_to_object), scale(middle, 1 / total)) if total else ZERO


@inlined
def _pull(motion: Twist, arm: Vec) -> Twist:
    """The large mass's momentum for a motion of the link, about the link's centre of mass."""
    x, y, z, a, b, c = shifted(motion, arm)
    linear = scale((x, y, z), GRIP_KG)
    return linear + along(cross(arm, linear), (a, b, c), GRIP_KG * GRIP_RADIUS_M**2)
