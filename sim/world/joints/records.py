"""The state of jointed bodies. A *mechanism* is a set of links that move one another.

Its coordinates are six for a loose root (its velocity, then its spin), and one for each joint that follows no other.
"""

from typing import NamedTuple

import numpy as np

MECHANISM = np.dtype(
    [
        ("links", "i8", 2),  # the first, and one past the last; a parent comes before its children
        ("joints", "i8", 2),
        ("coordinates", "i8", 2),
        ("is_loose", "?"),  # its first link is a root that nothing holds in place
        ("group", "i8"),  # for `BODY`
        ("is_active", "?"),  # in this tick
    ],
    align=True,
)
LINK = np.dtype(
    [
        ("body", "i8"),
        ("parent", "i8"),  # a body, or -1 for the world
        ("parent_link", "i8"),  # counted within the mechanism; -1 if the parent is fixed
        ("joints", "i8", 2),  # each moves it on from where the one before leaves it
        ("origin", "f8", 7),  # object to parent, before its joints move it
        ("is_off", "?"),  # a cap that has been unscrewed
        ("contact", "f8", 6),  # the impulse and angular impulse that other objects are expected to give it in a step
        ("start", "f8", 7),  # its pose before the step
        ("handed", "f8", 6),  # the velocity and spin that the engine was given
    ],
    align=True,
)
JOINT = np.dtype(
    [
        ("link", "i8"),
        ("axis", "f8", 3),  # in the link's frame
        ("anchor", "f8", 3),
        ("turn", "f8"),  # radians for each unit of its value,
        ("advance", "f8"),  # and metres
        ("zero", "f8"),  # the value at which it leaves the link where it is
        ("coordinate", "i8"),  # within the mechanism
        ("ratio", "f8"),  # its speed, for a unit speed of that coordinate
        ("lower", "f8"),
        ("upper", "f8"),
        ("friction", "f8"),
        ("damping", "f8"),
        ("drag", "f8"),  # more damping, for each unit of its coordinate's inertia
        ("spring", "f8"),
        ("rest", "f8"),
        ("armature", "f8"),
        ("click", "f8"),  # the spacing of its clicks
        ("comes_off", "?"),  # at its upper limit
        ("value", "f8"),
        ("speed", "f8"),
        ("notch", "i8"),  # the last click that it reached
        ("at_stop", "?"),
        ("axis_in_world", "f8", 3),
        ("anchor_in_world", "f8", 3),
    ],
    align=True,
)


class Linkage(NamedTuple):
    """One mechanism's share of the arrays, and every body."""

    links: np.ndarray
    joints: np.ndarray
    bodies: np.ndarray
    is_loose: bool
    size: int  # how many coordinates
