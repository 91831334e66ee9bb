"""The state of every object, as one record each. A body's id is its index, and never changes."""

from typing import NamedTuple

import numpy as np

from sim.hand.shape import SIDES
from sim.rig.poses import Pose, compose, pose, transform
from sim.rig.vectors import Vec, vec
from sim.runtime.compiled import Record, inlined
from sim.world.meshes.shape import PROBES, Shape
from sim.world.meshes.surface import SURFACE
from sim.world.scene import SceneObject

GRAVITY = (0.0, 0.0, -9.81)
OWNERS = len(SIDES)
ANCHORED = -1  # the group of links whose base is fixed. They meet nothing that is fixed, nor the table
SKIN_FRICTION = 1.4  # times an object's own, which gives about 1 by default

BODY = np.dtype(
    [
        ("pose", "f8", 7),  # object to world
        ("centre", "f8", 3),  # of mass, in the world
        ("radius", "f8"),  # about that centre
        ("awake", "?"),  # in PyBullet
        ("wanted", "?"),  # should be awake for the coming step
        ("driven", "?"),  # a hand set its velocity for the coming step
        ("blocked", "?"),  # it bore on the table or on another object in the last step
        ("fixed", "?"),  # nothing pushes or holds it
        ("group", "i8"),  # not zero for a link of a mechanism; two bodies of one such group do not meet
        ("knock", "f8"),  # the speed at which its joint met a stop or a click in the last step
        ("held_by", "u1", OWNERS),
        ("rest", "f8"),  # seconds since it last moved or was handled
        ("drift", "f8", 6),  # how far it has lately shifted and turned
        ("velocity", "f8", 3),
        ("spin", "f8", 3),
        ("last_change", "f8", 3),  # what PyBullet's last step did to the velocity
        ("grip", "f8", (OWNERS, 7)),  # object to palm, for each hand that holds it
        ("goal", "f8", 7),  # where the holding hands last wanted its inertial frame
        ("carried_velocity", "f8", 3),  # smoothed, while it is held
        ("carried_spin", "f8", 3),
        ("holding_for", "f8"),  # seconds
        ("last_palms", "f8", 3),  # the sum of the holding hands' positions
        ("stepwise_for", "f8"),  # seconds for which their input still counts as slower than the tick
        ("smoothed_motion", "f8", (2, 6)),  # their velocity and spin, smoothed once and twice
        ("leap", "f8", 6),  # and what that leaves out
        ("load", "f8", 6),  # the last solution of `friction_cones`, from which the next starts
        ("margin", "f8"),  # against slipping, in the last step
        ("added_mass", "f8"),  # while held it also has the inertia of what it carries, or that would jostle it
        # Nothing stops a tracked hand, so its fingers may be inside a body. These three say how they may push it then.
        ("out_of_reach_for", "f8"),  # not at all, for these seconds after a release
        ("let_go", "u1", OWNERS),  # not while it stands, until the hand that released it has come out
        ("sunk_in", "f8", (OWNERS, 3)),  # only from the side where the hand went in, which has this normal
        ("mass", "f8"),
        ("inertial_to_object", "f8", 7),
        ("moments", "f8", 3),  # for one kilogram
        ("friction", "f8"),
        ("surface", SURFACE),
        ("probe_gap", "f8"),
        ("probes", "f8", (PROBES, 3)),
    ],
    align=True,
)


class WorldArrays(NamedTuple):
    """All that kernels need of a `World`, but for the contacts, which are new at each tick."""

    bodies: np.ndarray
    distances: np.ndarray
    table: np.ndarray  # its half width, half depth and height
    colliders: np.ndarray
    palms: np.ndarray
    presses: np.ndarray
    closing_round: np.ndarray
    dt: float


@inlined
def inertial_pose(body: Record) -> Pose:
    return compose(pose(body["pose"]), pose(body["inertial_to_object"]))  # with brackets, so Python can call it too


@inlined
def centre_at(body: Record, object_to_world: Pose) -> Vec:
    return transform(object_to_world, vec(body.inertial_to_object))


@inlined
def touched_pose(body: Record, owner: int, palms: np.ndarray) -> Pose:
    """Where a hand finds the body. One that it holds has moved with it, though the physics of this tick is to come."""
    if owner < OWNERS and body.held_by[owner]:
        return compose(pose(palms[owner]), pose(body.grip[owner]))
    return pose(body.pose)


def set_shape(body: Record, item: SceneObject, shape: Shape, first_distance: int) -> None:
    body["surface"] = (first_distance, shape.distances.shape, shape.corner, shape.cell)
    for field in ("inertial_to_object", "moments", "probes", "probe_gap", "radius"):
        body[field] = getattr(shape, field)
    body["mass"], body["friction"], body["fixed"] = item.mass, item.friction, item.fixed
