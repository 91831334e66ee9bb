"""The numbers in a camera's mask, and their names."""

from sim.frame import Frame
from sim.hand.shape import Side
from sim.record.robots import recorded_robot
from sim.view.hand_parts import LABELS

FIXED = ("room", "table", "limbs")  # from 0, as in measure.glsl and limb.vert.glsl
FIRST_OF_HAND: dict[Side, int] = {"left": 100, "right": 200}  # plus the part's index in `hand_parts.LABELS`
FIRST_OF_OBJECTS = 1000  # plus the body's index
FIRST_OF_ROBOT = 50000  # plus the link's index


def label_names(frame: Frame) -> dict[int, str]:
    """Every label that a mask of this frame can hold."""
    names = dict(enumerate(FIXED))
    for side, first in FIRST_OF_HAND.items():
        names |= {first + part: f"{side}_hand/{name}" for part, name in enumerate(LABELS) if part}
    if frame.robot:
        links = enumerate(recorded_robot(frame.robot.file).links, FIRST_OF_ROBOT)
        names |= {label: f"robot/{link.name}" for label, link in links if link.seen}
    return names | {label: f"object/{body.item.name}" for label, body in enumerate(frame.objects, FIRST_OF_OBJECTS)}
