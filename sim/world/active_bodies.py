"""Which bodies PyBullet needs to step, and how finely: those that move or are handled, and all that they may touch."""

import numpy as np

from sim.rig.poses import compose, invert, pose, transform
from sim.rig.vectors import Vec, along, dot, norm, store, sub, vec
from sim.runtime.compiled import Record, inlined
from sim.world.meshes.surface import probe

SLEEP_AFTER_S = 0.25
STILL_M_S = 0.004  # for the body's fastest point
LOOK_AHEAD_TICKS = 2
TOUCH_M = 0.003  # convex parts stand a little outside the mesh
JITTER_M = 0.0006  # in a crowd, a body that stays this near one place is still, however fast it shakes
JITTER_PER_BODY_M = 1.2e-6  # more, since the worst shake among many bodies is larger
CROWD = 3  # from this many bodies on, a tick's budget limits the substeps
STRIDE_M = 0.003  # how far two surfaces should close in one substep
LONG_STRIDE_M = 0.009  # is halved however many bodies there are
MOST_SUBSTEPS = 8
MOST_BODY_STEPS = 20  # substeps × bodies, so that a tumbling pile still fits in a tick


@inlined
def fastest_point(body: Record) -> float:
    return norm(vec(body.velocity)) + norm(vec(body.spin)) * body.radius


@inlined
def substeps_for(closing: float, bodies: int) -> int:
    """For a tick in which this many bodies move, and two surfaces may close by this distance.

    PyBullet finds one contact point a step, so a body that lands at speed in whole ticks digs in and tumbles.
    """
    affordable = max(MOST_BODY_STEPS // max(bodies, 1), 2 if closing > LONG_STRIDE_M else 1)
    return min(1 + int(closing / STRIDE_M), MOST_SUBSTEPS, affordable)


@inlined
def note_rest(body: Record, shift: Vec, turn: Vec, crowd: int, dt: float) -> None:
    """Count a step's motion. Some body in a large stack always shakes, which would keep the whole stack awake."""
    kept = 1 - dt / SLEEP_AFTER_S if body.rest > 0 else 0.0
    shift, turn = along(shift, vec(body.drift), kept), along(turn, vec(body.drift[3:]), kept)
    store(body.drift, shift + turn)
    only_shakes = crowd >= CROWD and norm(shift) + norm(turn) * body.radius < JITTER_M + crowd * JITTER_PER_BODY_M
    body.rest = body.rest + dt if only_shakes or fastest_point(body) < STILL_M_S else 0.0


@inlined
def choose_wanted(bodies: np.ndarray, distances: np.ndarray, dt: float) -> None:
    queue, count = np.empty(len(bodies), np.int64), 0
    for index, body in enumerate(bodies):
        body.wanted = body.rest < SLEEP_AFTER_S
        if body.wanted:
            queue[count] = index
            count += 1
    done = 0
    while done < count:
        body = bodies[queue[done]]
        margin = TOUCH_M + fastest_point(body) * dt * LOOK_AHEAD_TICKS
        for index, other in enumerate(bodies):
            if not other.wanted and are_within(body, other, distances, margin):
                other.wanted = True
                queue[count] = index
                count += not other.fixed  # it passes nothing on
        done += 1


@inlined
def are_within(first: Record, second: Record, distances: np.ndarray, margin: float) -> bool:
    """Whether two bodies may be within `margin` of each other; it errs towards yes, by the gap between probes."""
    apart, reach = sub(vec(first.centre), vec(second.centre)), first.radius + second.radius + margin
    if dot(apart, apart) > reach * reach:
        return False
    if first.probe_gap > second.probe_gap:
        first, second = second, first
    first_to_second = compose(invert(pose(second.pose)), pose(first.pose))
    if probe(second.surface, distances, transform(first_to_second, vec(first.inertial_to_object)))[0] > (
        first.radius + margin
    ):
        return False
    for index in range(len(first.probes)):
        point = transform(first_to_second, vec(first.probes[index]))
        if probe(second.surface, distances, point)[0] < margin + first.probe_gap:
            return True
    return False
