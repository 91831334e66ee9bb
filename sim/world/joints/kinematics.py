"""Where links are for the joints' values, and how they move for the coordinates' speeds."""

import numpy as np

from sim.rig.poses import Pose, compose, pose, store_pose, transform
from sim.rig.rotations import from_rotation_vector, rotate
from sim.rig.vectors import ZERO, Vec, along, cross, scale, store, sub, vec
from sim.runtime.compiled import Record, inlined, kernel
from sim.world.bodies import centre_at
from sim.world.joints.records import Linkage

Twist = tuple[float, ...]  # a velocity and a spin, or an impulse and an angular impulse


@inlined
def linkage_of(mechanism: Record, links: np.ndarray, joints: np.ndarray, bodies: np.ndarray) -> Linkage:
    own_links, own_joints = mechanism.links, mechanism.joints
    size = mechanism.coordinates[1] - mechanism.coordinates[0]
    return Linkage(
        links[own_links[0] : own_links[1]], joints[own_joints[0] : own_joints[1]], bodies, mechanism.is_loose, size
    )


@inlined
def six(values: np.ndarray) -> Twist:
    return values[0], values[1], values[2], values[3], values[4], values[5]


@inlined
def displacement(joint: Record) -> Pose:
    amount, axis, anchor = joint.value - joint.zero, vec(joint.axis), vec(joint.anchor)
    turn = from_rotation_vector(scale(axis, joint.turn * amount))
    return along(sub(anchor, rotate(turn, anchor)), axis, joint.advance * amount), turn


@inlined
def origin_in_world(link: Record, bodies: np.ndarray) -> Pose:
    return compose(pose(bodies[link.parent].pose), pose(link.origin)) if link.parent >= 0 else pose(link.origin)


@kernel
def place_links(linkage: Linkage) -> None:
    """Forward kinematics."""
    for link in linkage.links[int(linkage.is_loose) :]:
        if not link.is_off:
            body, object_to_world = linkage.bodies[link.body], origin_in_world(link, linkage.bodies)
            for joint in linkage.joints[link.joints[0] : link.joints[1]]:
                store(joint.axis_in_world, rotate(object_to_world[1], vec(joint.axis)))
                store(joint.anchor_in_world, transform(object_to_world, vec(joint.anchor)))
                object_to_world = compose(object_to_world, displacement(joint))
            store_pose(body.pose, object_to_world)
            store(body.centre, centre_at(body, object_to_world))


@kernel
def jacobians_of(linkage: Linkage) -> np.ndarray:
    """(links, coordinates, 6): the velocity of each link's centre of mass, and its spin, for each unit speed."""
    jacobians = np.zeros((len(linkage.links), linkage.size, 6))
    for coordinate in range(6 * linkage.is_loose):
        jacobians[0, coordinate, coordinate] = 1.0
    for number, link in enumerate(linkage.links):
        centre, own = vec(linkage.bodies[link.body].centre), jacobians[number]
        if link.parent_link >= 0 and not link.is_off:
            arm = sub(centre, vec(linkage.bodies[link.parent].centre))
            for coordinate in range(linkage.size):
                store(own[coordinate], shifted(six(jacobians[link.parent_link, coordinate]), arm))
        for joint in linkage.joints[link.joints[0] : link.joints[0 if link.is_off else 1]]:
            axis = scale(vec(joint.axis_in_world), joint.ratio)
            motion = shifted(
                scale(axis, joint.advance) + scale(axis, joint.turn), sub(centre, vec(joint.anchor_in_world))
            )
            for axis_number in range(6):
                own[joint.coordinate, axis_number] += motion[axis_number]
    return jacobians


@inlined
def shifted(motion: Twist, arm: Vec) -> Twist:
    """The same motion, as it is at a point that lies `arm` further on."""
    x, y, z = cross((motion[3], motion[4], motion[5]), arm)
    return motion[0] + x, motion[1] + y, motion[2] + z, motion[3], motion[4], motion[5]


@inlined
def power(motion: Twist, load: Twist) -> float:
    a, b = motion, load
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3] + a[4] * b[4] + a[5] * b[5]


@inlined
def motion_of(jacobian: np.ndarray, speeds: np.ndarray) -> Twist:
    velocity = spin = ZERO
    for coordinate in range(len(speeds)):
        column, speed = jacobian[coordinate], speeds[coordinate]
        velocity, spin = along(velocity, vec(column), speed), along(spin, vec(column[3:]), speed)
    return velocity + spin


@inlined
def add_load(momenta: np.ndarray, jacobian: np.ndarray, load: Twist, factor: float) -> None:
    """Add what an impulse on one link, about its centre of mass, gives each coordinate."""
    for coordinate in range(len(momenta)):
        momenta[coordinate] += factor * power(six(jacobian[coordinate]), load)
