"""Sequential impulses for one manifold (Catto 2005). A contact with a gap may just close it in the substep."""

from sim.rig.poses import pose, transform, untransform
from sim.rig.rotations import rotate
from sim.rig.vectors import ZERO, Vec, add, along, at_most, cross, dot, norm, scale, store, sub, unit, vec
from sim.runtime.compiled import Record, inlined
from sim.world.close_fits.motions import kick, mobility, velocity_at

ROLLING_FRICTION_M = 0.0006  # so that a can rolls to a stop, and a top stops spinning
FASTEST_SEPARATION_M_S = 0.3
BULLET_FIT_M = 0.0005  # across a smaller gap, PyBullet's shapes may touch already
PUSH_OUT_SHARE = 0.2  # of an overlap, in each substep


@inlined
def prepare(manifold: Record, first: Record, second: Record, substep: float) -> None:
    """Place the contacts where the bodies now are, and keep their forces for a substep of this length."""
    longer, manifold.substep = substep / manifold.substep, substep
    store(manifold.rolling, scale(vec(manifold.rolling), longer))
    for index in range(manifold.count):
        contact = manifold.points[index]
        own, other = (first, second) if contact.is_of_first else (second, first)
        point, normal = transform(pose(own.pose), vec(contact.in_own)), rotate(pose(other.pose)[1], vec(contact.plane))
        contact.gap = dot(vec(contact.plane), untransform(pose(other.pose), point)) + contact.plane[3]
        if not manifold.is_exact and contact.gap < BULLET_FIT_M:
            contact.gap = 0.0
        contact.impulse *= longer
        store(contact.friction, scale(vec(contact.friction), longer))
        normal = scale(normal, 1.0 if contact.is_of_first else -1.0)
        a, b = sub(point, vec(first.centre)), sub(point, vec(second.centre))
        store(contact.normal, normal)
        store(contact.first_arm, a)
        store(contact.second_arm, b)
        contact.normal_mass, contact.friction_mass = 1 / (mobility(first, a, normal) + mobility(second, b, normal)), 0.0


@inlined
def total_impulses(manifold: Record) -> tuple[Vec, Vec, Vec]:
    """The impulse on the first body, and its moment about each body's centre."""
    total, on_first, on_second = ZERO, vec(manifold.rolling), vec(manifold.rolling)
    for index in range(manifold.count):
        contact = manifold.points[index]
        impulse = along(vec(contact.friction), vec(contact.normal), contact.impulse)
        total, on_first = add(total, impulse), add(on_first, cross(vec(contact.first_arm), impulse))
        on_second = add(on_second, cross(vec(contact.second_arm), impulse))
    return total, on_first, on_second


@inlined
def apply(first: Record, second: Record, totals: tuple[Vec, Vec, Vec], share: float) -> None:
    """Apply a manifold's impulses, or with a `share` of −1 take them back."""
    kick(first, scale(totals[0], share), scale(totals[1], share))
    kick(second, scale(totals[0], -share), scale(totals[2], -share))


@inlined
def solve(manifold: Record, first: Record, second: Record, substep: float) -> float:
    """Improve each impulse once. Returns the largest change in the speed of a contact."""
    largest, pressure, grip = 0.0, 0.0, first.friction * second.friction
    for index in range(manifold.count):
        contact = manifold.points[index]
        normal, gap = vec(contact.normal), contact.gap
        wanted = -max(gap, 0.0) / substep
        if gap < 0:
            wanted = min(-gap * PUSH_OUT_SHARE / substep, FASTEST_SEPARATION_M_S)
        lacking = wanted - dot(_slip(contact, first, second), normal)
        change = max(lacking * contact.normal_mass, -contact.impulse)
        if change == 0 and contact.impulse == 0:
            continue
        contact.impulse += change
        _kick_both(contact, first, second, scale(normal, change))
        if contact.friction_mass == 0:
            contact.friction_mass = _friction_mass(contact, first, second)
        friction = along(vec(contact.friction), _slip(contact, first, second), -contact.friction_mass)
        friction = at_most(along(friction, normal, -dot(friction, normal)), grip * contact.impulse)
        added = sub(friction, vec(contact.friction))
        _kick_both(contact, first, second, added)
        store(contact.friction, friction)
        pressure += contact.impulse
        largest = max(largest, abs(change) / contact.normal_mass, norm(added) / contact.friction_mass)
    _resist_rolling(manifold, first, second, ROLLING_FRICTION_M * grip * pressure)
    return largest


@inlined
def _resist_rolling(manifold: Record, first: Record, second: Record, most: float) -> None:
    a, b = first.inverse_inertia, second.inverse_inertia
    inertia = 1 / (a[0, 0] + a[1, 1] + a[2, 2] + b[0, 0] + b[1, 1] + b[2, 2])
    rolling = at_most(along(vec(manifold.rolling), sub(vec(first.spin), vec(second.spin)), -inertia), most)
    added = sub(rolling, vec(manifold.rolling))
    kick(first, ZERO, added)
    kick(second, ZERO, scale(added, -1.0))
    store(manifold.rolling, rolling)


@inlined
def _friction_mass(contact: Record, first: Record, second: Record) -> float:
    """One for all ways of sliding, so that friction opposes the slip exactly."""
    normal, a, b = vec(contact.normal), vec(contact.first_arm), vec(contact.second_arm)
    u = unit(cross(normal, (1.0, 0.0, 0.0) if abs(normal[0]) < 0.7 else (0.0, 1.0, 0.0)))
    v = cross(normal, u)
    return 1.4 / (mobility(first, a, u) + mobility(second, b, u) + mobility(first, a, v) + mobility(second, b, v))


@inlined
def _slip(contact: Record, first: Record, second: Record) -> Vec:
    return sub(velocity_at(first, vec(contact.first_arm)), velocity_at(second, vec(contact.second_arm)))


@inlined
def _kick_both(contact: Record, first: Record, second: Record, impulse: Vec) -> None:
    kick(first, impulse, cross(vec(contact.first_arm), impulse))
    if second.inverse_mass > 0:
        kick(second, scale(impulse, -1.0), cross(impulse, vec(contact.second_arm)))
