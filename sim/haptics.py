"""When the six motors of each glove vibrate, and how strongly."""

from collections.abc import Sequence

import numpy as np

from sim.frame import TICK_HZ, Event, Pulse
from sim.hand.shape import REGIONS, SIDES, region_names, region_of
from sim.rig.vectors import add, cross, dot, lerp, norm, sub, vec
from sim.runtime.compiled import Record, inlined, kernel
from sim.runtime.unchecked import unchecked
from sim.world.bodies import GRAVITY
from sim.world.holding import Hold
from sim.world.world import World

# A coin motor needs some 40 ms, and a third of its drive, to be felt at all.
TOUCH_S, GRASP_S, SLIP_S = 0.05, 0.12, 0.04
WEAKEST_TOUCH, WEAKEST_GRASP, SLIP_STRENGTH = 0.35, 0.6, 0.7
WEAKEST_CLICK = 0.6
HARDEST_IMPACT_M_S = 0.8
HEAVIEST_KG = 1.0
KNOCK_M_S = 0.1  # a held object that is stopped by this much in a tick has hit something
SLIP_EVERY_S = 0.1
REARM_GAP_M = 0.004  # above sensor jitter, so that a resting finger does not chatter
REARM_S = 0.1
_MOTORS = len(REGIONS)
HAND = np.dtype([("touched", "f8", _MOTORS), ("in_the_clear", "f8"), ("gripped", "f8"), ("body", "i8")])
FEELING = np.dtype(
    [("touched", "i8"), ("impact", "f8"), ("knock", "f8"), ("slips", "?"), ("clicked", "i8"), ("click", "f8")]
)


class Haptics:
    """A tick at a touch, a knock or a click, a longer pulse at a grasp, and a stutter while the object slips."""

    def __init__(self) -> None:
        self._hands, self._feelings = np.zeros(len(SIDES), HAND), np.zeros(len(SIDES), FEELING)
        self._hands["touched"] = -np.inf  # this and the next two fields are the times when that was last so
        self.state = {"hands": self._hands}

    def pulses(self, time: float, world: World, holds: Sequence[Hold], events: Sequence[Event]) -> Sequence[Pulse]:
        felt = len(world.near) and _feel(self._hands, world.near, world.colliders, world.bodies, time, self._feelings)
        if not (felt or events):
            return ()
        pulses = []
        for owner, side in enumerate(SIDES):
            touched, impact, knock, slips, clicked, click = self._feelings[owner].tolist() if felt else (0,) * 6
            gripping = tuple(name for name in REGIONS for hold in holds if hold.side == side and name in hold.regions)
            grasped = [event.body for event in events if event.kind == "grasp" and event.side == side]
            busy = gripping if grasped or knock or slips else ()
            if busy and grasped:
                strength = _scaled(world.objects[grasped[0]].item.mass / HEAVIEST_KG, WEAKEST_GRASP)
                pulses.append(Pulse(time, side, busy, strength, GRASP_S, "grasp"))
                # A tick would cut the pulse short on a finger that is only just arriving.
                self._hands["touched"][owner, [REGIONS.index(name) for name in busy]] = time + GRASP_S
            elif busy and knock:
                pulses.append(Pulse(time, side, busy, _scaled(knock / HARDEST_IMPACT_M_S), TOUCH_S, "touch"))
            elif busy:
                pulses.append(Pulse(time, side, busy, SLIP_STRENGTH, SLIP_S, "slip"))
            if clicked and not grasped:
                strength = _scaled(click / HARDEST_IMPACT_M_S, WEAKEST_CLICK)
                pulses.append(Pulse(time, side, region_names(clicked), strength, TOUCH_S, "click"))
                touched &= ~clicked
            if others := tuple(name for name in region_names(touched) if name not in busy):
                pulses.append(Pulse(time, side, others, _scaled(impact / HARDEST_IMPACT_M_S), TOUCH_S, "touch"))
        return pulses


def _scaled(share: float, weakest: float = WEAKEST_TOUCH) -> float:
    return round(weakest + (1 - weakest) * min(share, 1.0), 2)


@unchecked
@kernel
def _feel(
    hands: np.ndarray, near: np.ndarray, colliders: np.ndarray, bodies: np.ndarray, time: float, feelings: np.ndarray
) -> bool:
    """Fill in what each hand feels at this tick. Returns whether that is anything."""
    for owner, feeling in enumerate(feelings):
        feeling.touched, feeling.impact, feeling.knock, feeling.slips = 0, 0.0, 0.0, False
        feeling.clicked, feeling.click, hands[owner].body = 0, 0.0, -1
    for contact in near:
        hand, feeling, body = hands[contact.owner], feelings[contact.owner], bodies[contact.body]
        motor, collider = region_of(contact.part), colliders[contact.collider]
        armed = time - hand.touched[motor] > REARM_S
        if contact.depth >= (0.0 if armed else -REARM_GAP_M):
            hand.touched[motor] = max(hand.touched[motor], time)
            if armed:
                skin = lerp(vec(collider.start_velocity), vec(collider.end_velocity), contact.share)
                surface = add(vec(body.velocity), cross(vec(body.spin), sub(vec(contact.point), vec(body.centre))))
                feeling.touched |= 1 << motor
                feeling.impact = max(feeling.impact, dot(sub(surface, skin), vec(contact.normal)))
        if body.knock > 0 and (contact.depth > -REARM_GAP_M or norm(vec(contact.force)) > 0):
            feeling.clicked, feeling.click = feeling.clicked | 1 << motor, max(feeling.click, body.knock)
        if body.held_by[contact.owner]:
            hand.body = contact.body
    felt = False
    for owner, feeling in enumerate(feelings):
        _feel_hold(hands[owner], feeling, bodies, time)
        felt |= feeling.touched > 0 or feeling.knock > 0 or feeling.slips or feeling.clicked > 0
    return felt


@inlined
def _feel_hold(hand: Record, feeling: Record, bodies: np.ndarray, time: float) -> None:
    body = bodies[max(hand.body, 0)]
    if hand.body < 0 or body.margin > 0 or body.holding_for < GRASP_S:
        hand.gripped = time
    elif time - hand.gripped >= SLIP_EVERY_S:
        hand.gripped, feeling.slips = time, True
    if hand.body >= 0 and not body.blocked:
        hand.in_the_clear = time
    elif hand.body >= 0 and time - hand.in_the_clear < REARM_S:
        stopped = norm(vec(body.last_change)) - norm(GRAVITY) / TICK_HZ
        if stopped > KNOCK_M_S:
            hand.in_the_clear, feeling.knock = -np.inf, stopped
