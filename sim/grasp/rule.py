"""What a grasp rule is."""

from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np

from sim.frame import HandSample
from sim.hand.shape import Side
from sim.rig.poses import compose, invert, pose
from sim.world.holding import Hold
from sim.world.world import World

DEFAULT_RULE = "caging"


class GraspRule(Protocol):
    """Made with no arguments, under a name in the entry-point group `glovesim.grasp_rules`, and anew after a reset.

    One that has `hand_bodies` (a `sim.world.world.HandBodies`) puts those in place of the hands that only push. One
    that keeps its memory in `state`, a dict of arrays, can be replayed from a recording that starts during a hold.
    One with a method `let_go(body)` keeps its other holds when a held object is moved or deleted.
    """

    def holds(self, hands: Mapping[Side, HandSample], world: World) -> Sequence[Hold]:
        """What the hands hold at this tick. `world.near` has their contacts.

        A held object is attached to its hand, unless the rule clears `world.holds_are_attached` and writes
        `world.presses`. It may also write `world.closing_round`, and changes nothing else in the world.
        """


def object_to_palm(hand: HandSample, object_to_world: np.ndarray) -> np.ndarray:
    """The grip that keeps an object where it now is."""
    return np.concatenate(compose(invert(pose(hand.joints[0])), pose(object_to_world)))
