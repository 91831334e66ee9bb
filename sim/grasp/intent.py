"""What a hand means to do, judged from how it has closed and opened since it met an object.

There are three grips, by `number`: the left hand, the right hand, and both. Each has an *effort*, from 0 to 1. It says
nothing of whether the object can be lifted; that follows from the forces (`sim.world.holding`).
"""

import numpy as np

from sim.grasp.aperture import INDEX_AND_MIDDLE, is_against_thumb, opening_speed
from sim.grasp.pairs import (
    BOTH_HANDS,
    PAIR,
    PAIRS_PER_GRIP,
    jaws,
    measure_pairs,
    middle_velocity,
    palm_of,
    tightest_pair,
)
from sim.grasp.presses import DIGIT_STRENGTH_N, FIRM_M
from sim.rig.vectors import ZERO, Vec, clamp, dot, lerp, norm, sub, unit, vec
from sim.runtime.compiled import Record, inlined
from sim.world.bodies import ANCHORED, WorldArrays
from sim.world.contacts import contacts_on
from sim.world.support import is_supported, lowest_point

GRIP = np.dtype(
    [
        ("body", "i8"),  # the one that the hand is closing round, or -1
        ("holding", "?"),
        ("lifted", "?"),  # the object has been off its support in this hold
        ("against_thumb", "?"),
        ("engaged", "u1", PAIRS_PER_GRIP),  # the digits that have been in a pair on this body
        ("opened", "f8", PAIRS_PER_GRIP),  # how much wider each digit is than where it had settled
        ("closed", "f8"),  # how far the digits have lately closed
        ("closing_speed", "f8"),
        ("slack", "f8"),  # of the tightest pair
        ("effort", "f8"),
        ("take_up", "f8"),  # how far the hand may still slide before the object comes along
        ("held_for", "f8"),  # seconds
        ("put_down_for", "f8"),  # seconds for which the object still counts as put down
        ("effortless_for", "f8"),  # seconds with no effort
        ("regrasp_delay", "f8"),  # seconds for which it takes a clear closing to grasp again
    ]
)

# Taking hold
CLOSING_MEMORY_S = 1.0
STEADY_M_S = 0.05  # digits that part faster are opening
SQUEEZED_M = -0.003  # the slack at which a still hand takes hold
ARRIVING_S = 0.06  # a moving hand must squeeze further, by what it travels in this time
ARRIVED_M_S = 0.2
LEAVING_M_S = 0.06
LEAVING_SLACK_M = 0.01  # a hand that sets off takes hold with this much slack, and as much more as it has closed
MOST_LEAVING_SLACK_M = 0.021
TAKE_UP = 1.25  # times the dead band
TAKE_UP_S = 0.3  # what is left of it fades
SETTLING_SLIDE = 0.5  # digits that are still closing let the hand slide by this share of their travel
REGRASP_S = 0.5  # the delay after a release, which does not run down while the hand is withdrawing
RECLOSING_M = 0.018  # during that delay, the digits must close by this much more

# Letting go
SETTLING_TIGHTER_S = 0.4  # how soon a digit that has closed further counts as settled
SETTLING_PRESSED_S = 0.8  # the same for one that has opened but still presses
SETTLING_WIDER_S = 5.0  # the same for one that has opened
OPEN_M = 0.0145  # beyond the dead band, this much opening lets go
MOST_FROM_ONE_DIGIT = 1.4  # times that, so that one finger may lift off while the others hold
THROWING_M_S = 3.0  # at this speed half as much opening is enough
SLIDING_S = 0.04  # an object that has been put down needs only as much opening as the hand slides in this time
PENETRATION_SHARE = 0.2  # and this share of how far the digits are in it
SETTLED_S = 0.6  # one that is held this long and never lifted counts as put down too
RISING_M_S = 0.05
PUT_DOWN_S = 0.1
HANDLE_PUT_DOWN_S = 0.5  # a drawer comes along with a hand that leaves it, where a loose object would stay
HANDLE_SLIDING = 0.25  # the share of the hand's speed that then counts as sliding
EASING = 0.3  # the last share of the opening, over which the effort fades
EFFORTLESS_S = 0.06  # outlasts a bad sample or two


@inlined
def update_grip(
    grip: Record, number: int, pairs: np.ndarray, dead_band: float, near: np.ndarray, world: WorldArrays
) -> None:
    colliders, bodies, dt = world.colliders, world.bodies, world.dt
    _choose_body(grip, number, pairs, near, colliders, bodies)
    _track_digits(grip, number, pairs, near, colliders, dt)
    owner = _leading_hand(number)
    palm = palm_of(owner, colliders)
    carried = vec(bodies[grip.body].velocity) if grip.body >= 0 else ZERO
    is_handover = grip.body >= 0 and bodies[grip.body].holding_for > 0 and not grip.holding
    if is_handover or not _is_near(owner, near) or norm(sub(vec(palm.end_velocity), carried)) < ARRIVED_M_S / 2:
        grip.regrasp_delay = max(0.0, grip.regrasp_delay - dt)
    if grip.body < 0:
        return
    pair = tightest_pair(pairs)
    velocity, to_wrist = middle_velocity(pair, colliders), sub(vec(palm.start), lerp(*jaws(pair, colliders), 0.5))
    if not grip.holding and _takes_hold(grip, dead_band, sub(velocity, carried), unit(to_wrist)):
        grip.holding, grip.lifted, grip.put_down_for, grip.take_up = True, False, 0.0, TAKE_UP * dead_band
        grip.opened[:], grip.held_for = 0.0, 0.0
    if grip.holding:
        _note_support(grip, is_supported(grip.body, world), bodies[grip.body], dt)
        grip.effort = _effort(grip, dead_band, velocity, bodies[grip.body].group == ANCHORED)
        grip.effortless_for = 0.0 if grip.effort > 0 else grip.effortless_for + dt
        if grip.effortless_for > (0.0 if grip.put_down_for > 0 else EFFORTLESS_S):
            release(grip)


@inlined
def release(grip: Record) -> None:
    """End any hold. It takes a new and clear closing to begin the next."""
    grip.holding, grip.closed, grip.regrasp_delay = False, 0.0, REGRASP_S


@inlined
def age_grip(grip: Record, dt: float) -> None:
    """Let time pass for a grip that is near nothing."""
    grip.closed *= 1 - dt / CLOSING_MEMORY_S
    grip.regrasp_delay = max(0.0, grip.regrasp_delay - dt)


@inlined
def _leading_hand(number: int) -> int:
    """The hand whose palm and wrist stand for a grip. For both hands together it is the right."""
    return 1 if number == BOTH_HANDS else number


@inlined
def _takes_hold(grip: Record, dead_band: float, velocity: Vec, to_wrist: Vec) -> bool:
    """The digits have closed by more than noise explains, and squeeze the object or start to lift or pull it."""
    if grip.closed < dead_band + RECLOSING_M * (grip.regrasp_delay > 0) or grip.closing_speed < -STEADY_M_S:
        return False
    squeezes = grip.slack < SQUEEZED_M - ARRIVING_S * norm(velocity) and norm(velocity) < ARRIVED_M_S
    leaves = max(velocity[2], dot(velocity, to_wrist)) > LEAVING_M_S
    return squeezes or (leaves and grip.slack < min(LEAVING_SLACK_M + grip.closed, MOST_LEAVING_SLACK_M))


@inlined
def _note_support(grip: Record, stands: bool, body: Record, dt: float) -> None:
    grip.lifted |= not stands
    grip.take_up += (SETTLING_SLIDE * max(0.0, grip.closing_speed) - grip.take_up / TAKE_UP_S) * dt
    grip.take_up *= not grip.lifted
    grip.put_down_for = max(0.0, grip.put_down_for - dt)
    grip.held_for += dt
    if stands and (grip.lifted or grip.held_for > SETTLED_S) and body.carried_velocity[2] < RISING_M_S:
        grip.put_down_for = HANDLE_PUT_DOWN_S if body.group == ANCHORED else PUT_DOWN_S
        for digit in range(PAIRS_PER_GRIP):
            grip.opened[digit] = max(0.0, grip.opened[digit])


@inlined
def _effort(grip: Record, dead_band: float, velocity: Vec, is_handle: bool) -> float:
    """Full until the digits have nearly opened enough. People who have put a thing down, or throw it, open less."""
    if grip.slack == np.inf:
        return 0.0
    enough = OPEN_M / (1 + (norm(velocity) / THROWING_M_S) ** 2)
    if grip.put_down_for > 0:
        sliding = norm((velocity[0], velocity[1], min(velocity[2], 0.0))) * (HANDLE_SLIDING if is_handle else 1.0)
        enough = min(enough, SLIDING_S * sliding + PENETRATION_SHARE * max(0.0, -grip.slack))
    opened = total = 0.0
    for digit in range(PAIRS_PER_GRIP):
        opened += _weight(grip, digit) * min(grip.opened[digit] / (enough + dead_band), MOST_FROM_ONE_DIGIT)
        total += _weight(grip, digit)
    return clamp((1 - opened / total) / EASING, 0.0, 1.0)


@inlined
def _weight(grip: Record, digit: int) -> float:
    return DIGIT_STRENGTH_N[digit] * (grip.engaged[digit] > 0 and not (digit == 0 and grip.against_thumb))


@inlined
def _track_digits(
    grip: Record, number: int, pairs: np.ndarray, near: np.ndarray, colliders: np.ndarray, dt: float
) -> None:
    """Add up the digits' own motion, which unlike the slack does not jump when another pair takes over."""
    grip.against_thumb |= number != BOTH_HANDS and is_against_thumb(pairs, colliders)
    speeds = total = 0.0
    for digit, pair in enumerate(pairs):
        grip.engaged[digit] |= pair.known
        weight = _weight(grip, digit)
        if weight > 0:
            speed = opening_speed(number, digit, pair, grip.against_thumb, colliders)
            grip.opened[digit] += (speed - grip.opened[digit] / _settling_time(grip, digit, pair.slack)) * dt
            speeds, total = speeds + weight * speed, total + weight
    if total == 0 and number != BOTH_HANDS and _is_near(number, near):  # the hand is on its way in
        for digit in INDEX_AND_MIDDLE:
            speeds, total = speeds + opening_speed(number, digit, pairs[digit], True, colliders), total + 1
    grip.closing_speed = -speeds / total if total else 0.0
    grip.closed = max(0.0, grip.closed * (1 - dt / CLOSING_MEMORY_S) + grip.closing_speed * dt)


@inlined
def _is_near(owner: int, near: np.ndarray) -> bool:
    for contact in near:
        if contact.owner == owner:
            return True
    return False


@inlined
def _settling_time(grip: Record, digit: int, slack: float) -> float:
    """A digit that sinks deep into what it carries does not settle there, so it may relax again."""
    if grip.opened[digit] < 0:
        return SETTLING_WIDER_S if grip.lifted and slack < FIRM_M else SETTLING_TIGHTER_S
    return SETTLING_PRESSED_S if slack < 0 else SETTLING_WIDER_S


@inlined
def _choose_body(
    grip: Record, number: int, pairs: np.ndarray, near: np.ndarray, colliders: np.ndarray, bodies: np.ndarray
) -> None:
    """Measure the grip's pairs. Until it holds, it turns to whichever loose body it is tightest round."""
    before = measured = grip.body
    grip.slack = np.inf
    if before >= 0:
        grip.slack = measure_pairs(pairs, number, contacts_on(near, before), colliders, lowest_point(bodies[before]))
    if grip.holding:
        return
    if grip.slack == np.inf:
        grip.body = -1
    for contact in near:
        is_new = contact.body != measured and contact.body != before
        if is_new and contact.owner == _leading_hand(number) and not bodies[contact.body].fixed:
            measured, others = contact.body, np.zeros(PAIRS_PER_GRIP, PAIR)
            slack = measure_pairs(
                others, number, contacts_on(near, measured), colliders, lowest_point(bodies[measured])
            )
            if slack < grip.slack:
                grip.body, grip.slack = measured, slack
                for digit in range(PAIRS_PER_GRIP):
                    pairs[digit] = others[digit]
    if grip.body != before:
        grip.against_thumb = False
        grip.engaged[:] = 0
