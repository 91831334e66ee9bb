"""The baseline with no rule: a motor-driven hand holds by physics alone, and this only reports what it has."""

from collections.abc import Mapping, Sequence

import numpy as np

from sim.frame import HandSample
from sim.hand.shape import SIDES, Side, region_names, region_of
from sim.rig.poses import compose, invert, pose
from sim.world.bodies import GRAVITY
from sim.world.holding import Hold
from sim.world.motor_hand import MotorHands
from sim.world.scene import MOST_OBJECTS
from sim.world.world import World

BORNE_SHARE = 0.5  # of an object's weight
TAKE_S, LOSE_S = 0.04, 0.1  # contacts come and go from one step to the next
# Of one hand on one body. The times are in seconds.
GRIP = np.dtype([("held", "?"), ("regions", "u1"), ("borne_for", "f8"), ("since_borne", "f8")])


def bears(forces: np.ndarray, weight: float, is_held: bool) -> bool:
    """Whether a hand's forces squeeze an object or prop it up, and do not merely push it.

    A hand that holds an object already may also press it on the table.
    """
    total = forces.sum(axis=0)
    cancelled = np.linalg.norm(forces, axis=1).sum() - np.linalg.norm(total)
    pushing = 0.0 if is_held else np.linalg.norm(total) / 2
    return bool(cancelled > max(BORNE_SHARE * weight, pushing) or total[2] > BORNE_SHARE * weight)


class Grips:
    """What hands that are bodies in PyBullet hold, judged by their forces."""

    def __init__(self) -> None:
        self.state = {"grips": np.zeros((len(SIDES), MOST_OBJECTS), GRIP)}

    def holds(self, palms: Mapping[Side, np.ndarray], presses: Mapping[Side, np.ndarray], world: World) -> list[Hold]:
        """Call it at each tick, with each hand's pose, and its records of `body`, `part` and `force`."""
        grips = self.state["grips"][:, : len(world.objects)]
        borne_for, grips["borne_for"] = grips["borne_for"].copy(), 0.0
        grips["held"] &= (grips["since_borne"] < LOSE_S) & np.array([[side in palms] for side in SIDES])
        grips["since_borne"] += world.dt
        for side, records in presses.items():
            loaded = records[records["force"].any(axis=1)]
            for body in dict.fromkeys(loaded["body"].tolist()) if side in palms else ():
                own, pair = loaded[loaded["body"] == body], (SIDES.index(side), body)
                if bears(own["force"], -GRAVITY[2] * world.objects[body].item.mass, grips[pair]["held"]):
                    grip = grips[pair]
                    grip["borne_for"] = borne_for[pair] + world.dt
                    if grip["held"] or grip["borne_for"] >= TAKE_S:
                        grip["held"], grip["since_borne"] = True, 0.0
                        grip["regions"] = sum({1 << region_of(part) for part in own["part"].tolist()})
        holds = []
        for owner, body in np.argwhere(grips["held"]).tolist():
            side, regions = SIDES[owner], region_names(int(grips["regions"][owner, body]))
            object_to_palm = np.concatenate(compose(invert(pose(palms[side])), pose(world.poses[body])))
            holds.append(Hold(side, body, object_to_palm, regions, "friction"))
        return holds


class Friction:
    def __init__(self) -> None:
        self.hand_bodies, self._grips = MotorHands(), Grips()
        self.state = {**self._grips.state, "hands": self.hand_bodies.motions}

    def holds(self, hands: Mapping[Side, HandSample], world: World) -> Sequence[Hold]:
        self.hand_bodies.tracked = {side: hand.joints for side, hand in hands.items()}
        palms = {side: hand.joints[0] for side, hand in hands.items()}
        return self._grips.holds(palms, self.hand_bodies.presses, world)

    def let_go(self, body: int) -> None:
        self.state["grips"][:, body] = 0
