"""The pose in which a hand is drawn: nothing stops a real finger at a virtual surface, but the drawn one rests on it.

A digit that has sunk in is first opened by as much as its contacts are deep, which brings it back to the side of a
thin wall where it entered. It then closes towards its tracked pose, while each sphere along it that meets the surface
is pushed out by the least turn of the joints that carry it. Where it settles hardly depends on where it started, so
the pose is steady although it is worked out from one frame alone. A digit that grips from a little way off is first
brought up to the surface.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from sim.hand.capsules import CAPSULES_PER_HAND, capsule, hand_size
from sim.hand.kinematics import angles_of, flat_digit, place_bone
from sim.hand.limits import limited
from sim.hand.shape import SIDES, region_of, thumbward
from sim.rig.poses import pose, untransform
from sim.rig.rotations import rotate, unrotate
from sim.rig.vectors import ZERO, Vec, add, along, clamp, cross, dot, lerp, norm, scale, store, sub, vec
from sim.runtime.compiled import Record, inlined, kernel
from sim.world.contacts import NO_CONTACTS, is_touching
from sim.world.fields import as_surface, field_shape
from sim.world.meshes.shape import Shape
from sim.world.meshes.surface import SURFACE, probe
from sim.world.scene import Table
from sim.world.world import Body

REACH_M = 0.005  # a body that is farther than this from the tracked hand is left out
SQUASH_M = 0.0007  # a pad flattens a little, which also closes the gap that a coarse field would leave
OPENING_RAD_M = 12.0  # at each joint; a straight finger's tip then rises by nearly twice its depth
CLOSING_ROUNDS, SETTLING_ROUNDS = 13, 3
CLOSING_SHARE, CLOSING_RAD = 0.3, 0.08  # of the way back in one round, and at most: too little to jump a wall
RETURN_SHARE = 0.15  # of the whole hand's way back in one round
LONGEST_PUSH_M = 0.004  # the most that one push moves a sphere
SPHERES = 3  # along each capsule
SLOPE_SPAN_M = 0.004  # a slope that is taken over less than this jumps from cell to cell
# How readily things give way to a push. Flexion is 1, at the end of a lever of this length.
LEVER_M, SPREAD_GIVE, HAND_GIVE, DAMPING = 0.03, 0.3, 0.08, 0.1
THROUGH_TABLE_M = 0.06  # deeper than this a hand is let through gradually, as it may be in its owner's lap
_TETRAHEDRON = ((1.0, 1.0, 1.0), (1.0, -1.0, -1.0), (-1.0, 1.0, -1.0), (-1.0, -1.0, 1.0))


def drawn_joints(
    joints: np.ndarray,
    owner: int,
    near: np.ndarray,
    objects: Sequence[Body],
    poses: np.ndarray,
    table: Table | None = None,
    dented: Mapping[int, Shape] = {},
) -> np.ndarray:
    """The (21, 7) joints to draw for a tracked hand. `near`, `objects` and `poses` are those of its frame.

    `dented` gives the shapes that soft bodies have by then.
    """
    side, contacts = SIDES[owner], near[(near["owner"] == owner) & ((near["depth"] > -REACH_M) | is_touching(near))]
    joints = joints.copy()  # a read-only array, as from another process, would be compiled for afresh
    if table:
        joints = _rest_on_table(joints, angles_of(side, joints), thumbward(side), *map(float, table.size))
    for body in sorted(set(contacts["body"].tolist())):
        own, field = contacts[contacts["body"] == body], as_surface(dented.get(body) or field_shape(objects[body].item))
        joints = _rest_on_body(joints, angles_of(side, joints), thumbward(side), own, poses[body].copy(), *field)
    return joints


def warm_up(joints: np.ndarray) -> None:
    """Load the compiled loops now, so that the first touch does not stall the picture."""
    drawn_joints(joints, 0, NO_CONTACTS, (), np.zeros((0, 7)), Table())
    far_away = np.array([(0, (2, 2, 2), ZERO, 1.0)], SURFACE), np.ones(8, np.float32)
    _rest_on_body(joints, angles_of("right", joints), 1.0, NO_CONTACTS, joints[0], *far_away)


@kernel
def _rest_on_body(
    tracked: np.ndarray,
    wanted: np.ndarray,
    mirror: float,
    contacts: np.ndarray,
    placed: np.ndarray,
    surface: np.ndarray,
    distances: np.ndarray,
) -> np.ndarray:
    joints, angles, size, object_to_world = tracked.copy(), wanted.copy(), hand_size(tracked), pose(placed)
    _close_gaps(joints, angles, mirror, contacts)
    wanted, wrist = angles.copy(), vec(joints[0])
    _open(joints, angles, mirror, contacts)
    for round_ in range(CLOSING_ROUNDS + SETTLING_ROUNDS):
        if round_ < CLOSING_ROUNDS:
            _close(joints, angles, mirror, wanted)
            _shift(joints, scale(sub(wrist, vec(joints[0])), RETURN_SHARE))
        for index in range(CAPSULES_PER_HAND):
            for sphere in range(SPHERES):
                start, end, radius = capsule(joints, index, size)
                centre = lerp(start, end, (sphere + 1) / SPHERES)
                in_object = untransform(object_to_world, centre)
                depth = radius - SQUASH_M - probe(surface[0], distances, in_object)[0]
                if depth > 0:
                    outward = rotate(object_to_world[1], _smooth_slope(surface[0], distances, in_object))
                    _push(joints, angles, mirror, index, centre, outward, depth)
    return joints


@kernel
def _rest_on_table(tracked: np.ndarray, angles: np.ndarray, mirror: float, width: float, length: float) -> np.ndarray:
    joints, size, deepest = tracked.copy(), hand_size(tracked), 0.0
    for joint in tracked:
        deepest = max(deepest, -joint[2])
    top = -3 * clamp(deepest - THROUGH_TABLE_M, 0.0, 1.0)
    for _ in range(2 * CLOSING_ROUNDS):
        pushed = False
        for index in range(CAPSULES_PER_HAND):
            _, end, radius = capsule(joints, index, size)
            depth = min(top + radius - SQUASH_M - end[2], width / 2 - abs(end[0]), length / 2 - abs(end[1]))
            if depth > 0:
                _push(joints, angles, mirror, index, end, (0.0, 0.0, 1.0), depth)
                pushed = True
        if not pushed:
            break
    return joints


@inlined
def _smooth_slope(surface: Record, distances: np.ndarray, point: Vec) -> Vec:
    slope = ZERO
    for corner in _TETRAHEDRON:
        distance = probe(surface, distances, along(point, corner, SLOPE_SPAN_M))[0]
        slope = along(slope, corner, distance / (4 * SLOPE_SPAN_M))
    return slope


@inlined
def _close_gaps(joints: np.ndarray, angles: np.ndarray, mirror: float, contacts: np.ndarray) -> None:
    """Bring each part that presses on the object up to it, where tracking error has left it short."""
    size = hand_size(joints)
    for _ in range(CLOSING_ROUNDS):
        for contact in contacts:
            if contact.depth < 0 and norm(vec(contact.force)) > 0:
                index, inward = contact.collider % CAPSULES_PER_HAND, scale(vec(contact.normal), -1.0)
                start, end, radius = capsule(joints, index, size)
                nearest = end if dot(sub(end, start), inward) > 0 else lerp(start, end, 0.5)
                gap = dot(sub(vec(contact.point), nearest), inward) - radius + SQUASH_M
                _push(joints, angles, mirror, index, nearest, inward, max(gap, 0.0))


@inlined
def _open(joints: np.ndarray, angles: np.ndarray, mirror: float, contacts: np.ndarray) -> None:
    for digit in range(5):
        depth = 0.0
        for contact in contacts:
            if region_of(contact.part) == digit + 1:
                depth = max(depth, contact.depth - SQUASH_M)
        for bone in range(3):
            _turn(angles, digit, bone, (-OPENING_RAD_M * depth, 0.0, 0.0))
        if depth > 0:
            _bend(joints, angles, mirror, digit)


@inlined
def _close(joints: np.ndarray, angles: np.ndarray, mirror: float, wanted: np.ndarray) -> None:
    for digit in range(5):
        gap = 0.0
        for bone in range(3):
            gap += norm(sub(vec(wanted[digit, bone]), vec(angles[digit, bone]))) * (3 - bone) / 3
        if gap > 1e-9:
            for bone in range(3):
                back = sub(vec(wanted[digit, bone]), vec(angles[digit, bone]))
                _turn(angles, digit, bone, scale(back, min(CLOSING_SHARE, CLOSING_RAD / gap)))
            _bend(joints, angles, mirror, digit)


@inlined
def _push(
    joints: np.ndarray, angles: np.ndarray, mirror: float, index: int, centre: Vec, outward: Vec, depth: float
) -> None:
    """One step of damped least squares for a point of a capsule: Δθ = G Jᵀ depth / (J G Jᵀ + damping)."""
    digit, last = divmod(index - 4, 3) if index >= 4 else (0, -1)
    give = HAND_GIVE + DAMPING
    for bone in range(last + 1):
        flexing, spreading = _leverage(joints[1 + 4 * digit + bone], centre, outward)
        give += flexing**2 + SPREAD_GIVE * spreading**2
    force = min(depth, LONGEST_PUSH_M) / give
    for bone in range(last + 1):
        flexing, spreading = _leverage(joints[1 + 4 * digit + bone], centre, outward)
        _turn(angles, digit, bone, scale((flexing, SPREAD_GIVE * spreading * mirror, 0.0), force / LEVER_M))
    if last >= 0:
        _bend(joints, angles, mirror, digit)
    _shift(joints, scale(outward, force * HAND_GIVE))


@inlined
def _leverage(joint: np.ndarray, point: Vec, direction: Vec) -> tuple[float, float]:
    """How far a point moves in a direction, in levers, for each radian of a joint's flexion and spread."""
    origin, orientation = pose(joint)
    _, flexing, spreading = unrotate(orientation, cross(sub(point, origin), direction))
    return flexing / LEVER_M, spreading / LEVER_M


@inlined
def _turn(angles: np.ndarray, digit: int, bone: int, turn: Vec) -> None:
    store(angles[digit, bone], limited(digit, bone, add(vec(angles[digit, bone]), turn)))


@inlined
def _shift(joints: np.ndarray, offset: Vec) -> None:
    for joint in joints:
        store(joint, add(vec(joint), offset))


@inlined
def _bend(joints: np.ndarray, angles: np.ndarray, mirror: float, digit: int) -> None:
    """Pose one digit again from its angles, with the bones that it has."""
    root, palm = 1 + 4 * digit, pose(joints[0])
    a, b, c, d = vec(joints[root]), vec(joints[root + 1]), vec(joints[root + 2]), vec(joints[root + 3])
    frame = flat_digit(palm, untransform(palm, a), digit, mirror)
    for bone, length in enumerate((norm(sub(b, a)), norm(sub(c, b)), norm(sub(d, c)))):
        frame = place_bone(joints, digit, bone, frame, vec(angles[digit, bone]), length, mirror)
