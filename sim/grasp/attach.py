"""The controller's baseline: the trigger snaps the nearest object to a fixed pose (Liu et al. 2019, Fig. 1b)."""

import itertools
import math
from collections.abc import Mapping, Sequence

import numpy as np

from sim.frame import TICK_HZ, HandSample
from sim.grasp.rule import object_to_palm
from sim.hand.shape import REGIONS, SIDES, Side, thumbward
from sim.rig.axes import turned_axes
from sim.rig.rotations import from_axes, quat
from sim.rig.vectors import clamp, cross, vec
from sim.world.holding import Hold
from sim.world.meshes.shape import Shape
from sim.world.world import World

PULLED, RELEASED = 0.55, 0.45  # of a trigger's travel
EARLY_S = 0.3  # a pull still counts this long afterwards, since people pull as they arrive
SEAT = (0.105, 0.015, -0.06)  # in a right palm's frame: between the thumb and fingers
PALM_M = 0.015  # from its middle to its skin
CLOSING_M = 0.004  # above tracking noise
REOPENED = 0.6  # of the way back to its width before it closed
OPENING_M = (0.015, 0.03)  # but at least what a grip gives while it carries, and at most this
CLOSING_S = 0.5
FLAT = math.radians(20)
ARRIVED_M = 0.005  # a bare hand also closes in mid-air, with no thought of grasping

_AXES = [vec(sign * axis) for axis in np.eye(3) for sign in (1, -1)]
QUARTER_TURNS = np.array([from_axes(x, y, cross(x, y)) for x, y in itertools.product(_AXES, _AXES) if any(cross(x, y))])


HAND = np.dtype(
    [
        ("pulled_for", "f8"),  # seconds; 0 while the trigger is released
        ("widths", "f8", round(CLOSING_S * TICK_HZ) + 1),  # a bare hand's recent ones, the newest last
        ("widest", "f8"),
        ("narrowest", "f8"),
        ("spent", "?"),  # this pull has taken its object
        ("holding", "?"),
        ("body", "i8"),
        ("object_to_palm", "f8", 7),
    ]
)


def _is_pulled(own: np.void, hand: HandSample, gap: float) -> bool:
    """A controller's trigger. A bare hand pulls it by closing on something, and lets it go by opening."""
    if hand.trigger is not None:
        return hand.trigger > (RELEASED if own["pulled_for"] else PULLED)
    thumb, index, middle = hand.joints[4:13:4, :3].tolist()
    width, widths = (math.dist(thumb, index) + math.dist(thumb, middle)) / 2, own["widths"]
    if _is_flat(hand.joints):
        widths[:-1], widths[-1] = 0.0, width
        return False
    if own["pulled_for"]:
        own["narrowest"] = narrowest = min(own["narrowest"], width)
        return bool(width < narrowest + clamp(REOPENED * float(own["widest"] - narrowest), *OPENING_M))
    widths[:-1], widths[-1] = widths[1:], width
    if gap > ARRIVED_M or width > widths.max() - CLOSING_M:
        return False
    own["widest"], own["narrowest"], widths[:] = widths.max(), width, 0.0
    return True


def _is_flat(joints: np.ndarray) -> bool:
    """Whether the last bones of the index and middle fingers lie as the palm does."""
    return bool(np.abs(joints[[7, 11], 3:] @ joints[0, 3:]).min() > math.cos(FLAT / 2))


def seated(shape: Shape, side: Side, now: np.ndarray) -> np.ndarray:
    """Object to palm: square to the hand, by the least turn from `now`, with its middle at `SEAT` if it fits."""
    turn = QUARTER_TURNS[np.abs(QUARTER_TURNS @ now[3:]).argmax()]
    axes = turned_axes(quat(turn))
    x, y, z = np.multiply(SEAT, (1, thumbward(side), 1)) - shape.inertial_to_object[:3] @ axes
    return np.r_[x, y, min(z, -PALM_M - (shape.corners @ axes)[:, 2].max()), turn]


class Attach:
    """Each hand holds one object at most, and takes it from the other hand if that has it."""

    def __init__(self) -> None:
        self.state = {"hands": np.zeros(len(SIDES), HAND)}

    def holds(self, hands: Mapping[Side, HandSample], world: World) -> Sequence[Hold]:
        state = self.state["hands"]
        for owner, side in enumerate(SIDES):
            if side not in hands:
                state[owner] = 0
                continue
            near = world.near[(world.near["owner"] == owner) & ~world.bodies["fixed"][world.near["body"]]]
            own, nearest = state[owner], near[near["depth"].argmax()] if len(near) else None
            if not _is_pulled(own, hands[side], math.inf if nearest is None else -nearest["depth"]):
                own["pulled_for"], own["spent"], own["holding"] = 0.0, False, False
                continue
            own["pulled_for"] += world.dt
            if nearest is not None and own["pulled_for"] <= EARLY_S and not own["spent"]:
                body = int(nearest["body"])
                state["holding"] &= state["body"] != body
                own["object_to_palm"] = seated(world.shapes[body], side, object_to_palm(hands[side], world.poses[body]))
                own["body"], own["spent"], own["holding"] = body, True, True
        return [
            Hold(side, int(own["body"]), own["object_to_palm"].copy(), REGIONS, "attached")  # all its motors buzz
            for side, own in zip(SIDES, state, strict=True)
            if own["holding"]
        ]

    def let_go(self, body: int) -> None:
        self.state["hands"]["holding"] &= self.state["hands"]["body"] != body
