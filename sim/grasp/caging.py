"""The default rule: a hand that has closed round an object presses on it, and friction does the rest.

It has its name from the caging test of Liu et al. (2019), which `centroid.py` follows as published.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from sim.frame import HandSample
from sim.grasp.aperture import NOISE, dead_band
from sim.grasp.following import follow, mark_jaws, slip, take_up
from sim.grasp.grasp_type import GRASP_TYPES, regions_and_type
from sim.grasp.intent import GRIP, age_grip, release, update_grip
from sim.grasp.pairs import BOTH_HANDS, PAIR, PAIRS_PER_GRIP, jaws, palm_of, tightest_pair
from sim.grasp.presses import set_presses
from sim.hand.shape import SIDES, Side, region_names
from sim.rig.poses import Pose, blend, compose, invert, pose, store_pose, untransform
from sim.rig.vectors import ZERO, lerp, scale, store, vec
from sim.runtime.compiled import inlined, kernel
from sim.runtime.unchecked import unchecked
from sim.world.bodies import GRAVITY, WorldArrays
from sim.world.contacts import contacts_on
from sim.world.holding import Hold, solve_grip_forces
from sim.world.world import World

HAND = np.dtype(
    [
        ("body", "i8"),  # the one that it holds, or -1
        ("fitted", "f8", 7),  # that object to the palm
        ("smoothed", "f8", 7),
        ("last_palm", "f8", 7),
        ("pivot", "f8", 3),  # the middle of the grip, in the object's frame
        ("security", "f8"),
        ("noise", NOISE),
    ]
)
REPORT = np.dtype([("body", "i8"), ("regions", "i8"), ("grasp_type", "i8"), ("security", "f8")])
IN_HAND_SMOOTHING_S = 0.03  # only the fingers' share of the motion is delayed; the wrist's is not
CLOSING_ROUND_M = 0.001  # a hand that has closed less than this pushes an object that is between its digits
SECURITY_SMOOTHING_S = 0.05


class Caging:
    def __init__(self) -> None:
        grips, pairs, hands = np.zeros(3, GRIP), np.zeros((3, PAIRS_PER_GRIP), PAIR), np.zeros(2, HAND)
        grips["body"] = hands["body"] = -1
        self.state = {"grips": grips, "pairs": pairs, "hands": hands}
        self._grips, self._pairs, self._hands = grips, pairs, hands
        self._reports, self._in_palms = np.zeros(2, REPORT), list(hands["smoothed"])

    def holds(self, hands: Mapping[Side, HandSample], world: World) -> Sequence[Hold]:
        world.holds_are_attached = False
        if not _update(self._grips, self._pairs, self._hands, world.near, world.arrays, self._reports):
            return ()
        return [
            Hold(SIDES[owner], body, self._in_palms[owner].copy(), region_names(regions), GRASP_TYPES[kind], security)
            for owner, (body, regions, kind, security) in enumerate(self._reports.tolist())
            if body >= 0
        ]

    def let_go(self, body: int) -> None:
        self._pairs[self._grips["body"] == body] = 0
        for records in (self._grips, self._hands):
            own = records["body"] == body
            records[own], records["body"][own] = 0, -1


@unchecked
@kernel
def _update(
    grips: np.ndarray, pairs: np.ndarray, hands: np.ndarray, near: np.ndarray, world: WorldArrays, reports: np.ndarray
) -> bool:
    """One tick of the rule. Returns whether anything is held."""
    bodies, colliders, palms, dt = world.bodies, world.colliders, world.palms, world.dt
    for owner in range(2):
        if hands[owner].body >= 0 and not (owner == 1 and hands[0].body == hands[1].body):
            _move_in_hand(hands[owner].body, grips, pairs, hands, world)
    left, right = dead_band(hands[0].noise, 0, colliders, dt), dead_band(hands[1].noise, 1, colliders, dt)
    for press in world.presses:
        press.limit = 0.0
    for number, band in enumerate((left, right, max(left, right))):
        grip = grips[number]
        if number == BOTH_HANDS and (grips[0].holding or grips[1].holding):
            release(grip)
        elif grip.body < 0 and (len(near) == 0 or _lacks_a_hand(number, colliders)):
            age_grip(grip, dt)
        else:
            update_grip(grip, number, pairs[number], band, near, world)
        if grip.holding:
            set_presses(world.presses, number, grip.effort, pairs[number], contacts_on(near, grip.body))
    for owner, hand in enumerate(hands):
        number = BOTH_HANDS if grips[BOTH_HANDS].holding else owner
        grip, own, report = grips[number], pairs[number], reports[owner]
        if grip.holding and hand.body != grip.body:
            body, contacts, attached = bodies[grip.body], contacts_on(near, grip.body), False
            holders = (True, True) if number == BOTH_HANDS else (owner == 0, owner == 1)
            solve_grip_forces(body, contacts, holders, attached, world, scale(GRAVITY, -body.mass) + ZERO)
            hand.security = body.margin  # as it would be with the object lifted
            store_pose(hand.fitted, compose(invert(pose(palms[owner])), pose(bodies[grip.body].pose)))
            store_pose(hand.smoothed, pose(hand.fitted))
        hand.body = report.body = grip.body if grip.holding else -1
        world.closing_round[owner] = grip.body if grip.holding or grip.closed > CLOSING_ROUND_M else -1
        store_pose(hand.last_palm, pose(palms[owner]))
        if grip.holding:
            object_to_world = compose(pose(palms[owner]), pose(hand.fitted))
            mark_jaws(own, colliders, object_to_world)
            store(hand.pivot, untransform(object_to_world, lerp(*jaws(tightest_pair(own), colliders), 0.5)))
            contacts = contacts_on(near, grip.body)
            report.regions, report.grasp_type = regions_and_type(number, owner, own, contacts, colliders)
            hand.security += (bodies[grip.body].margin - hand.security) * dt / SECURITY_SMOOTHING_S
            report.security = hand.security
    return reports[0].body >= 0 or reports[1].body >= 0


@inlined
def _lacks_a_hand(number: int, colliders: np.ndarray) -> bool:
    has_left, has_right = palm_of(0, colliders).radius > 0, palm_of(1, colliders).radius > 0
    return not (has_left, has_right, has_left and has_right)[number]


@inlined
def _move_in_hand(index: int, grips: np.ndarray, pairs: np.ndarray, hands: np.ndarray, world: WorldArrays) -> None:
    """Carry a held body with its palms, less what it slipped last tick, and let the fingers move it."""
    body, palms, count = world.bodies[index], world.palms, 0
    carried: Pose = pose(body.pose)
    for owner, hand in enumerate(hands):
        if hand.body == index:
            actual = compose(invert(pose(hand.last_palm)), pose(body.pose))
            slipped = slip(pose(hand.smoothed), actual, vec(hand.pivot))
            store_pose(hand.fitted, compose(compose(slipped, invert(pose(hand.smoothed))), pose(hand.fitted)))
            store_pose(hand.smoothed, slipped)
            count += 1
            carried = blend(carried, compose(pose(palms[owner]), pose(hand.fitted)), 1 / count)
    fitted, count = carried, 0
    for number, grip in enumerate(grips):
        if grip.holding and grip.body == index:
            count += 1
            fitted = blend(fitted, follow(pairs[number], world.colliders, carried, body.radius), 1 / count)
    smoothing = world.dt / IN_HAND_SMOOTHING_S
    for grip in grips:
        if grip.holding and grip.body == index and grip.take_up > 1e-5:
            fitted, smoothing = take_up(grip, body, fitted), 1.0
    for owner, hand in enumerate(hands):
        if hand.body == index:
            store_pose(hand.fitted, compose(invert(pose(palms[owner])), fitted))
            store_pose(hand.smoothed, blend(pose(hand.smoothed), pose(hand.fitted), smoothing))
