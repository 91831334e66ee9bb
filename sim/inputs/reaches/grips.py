"""The named grips of the built-in objects, such as the handle of the mug."""

import functools
import tomllib
from importlib.resources import files
from typing import Literal, NamedTuple

import msgspec
import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from sim.errors import InputError
from sim.files.settings import unknown
from sim.hand.shape import TYPICAL_LENGTH_M, HandShape, Side, thumbward
from sim.inputs.reaches.postures import POSTURES, Posture
from sim.world.scene import Point

RIGHT_SHOULDER = (0.19, -0.62, 0.3)  # of a seated person


class NamedGrip(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """An entry of scenes/assets/grips.toml, which explains the fields."""

    posture: str
    at: Point
    facing: Point
    across: Point
    turns: int = 1
    mirror: Literal["x", "y"] = "y"
    rotation: Point = (0.0, 0.0, 0.0)


class Holdable(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    mass: float
    grips: dict[str, NamedGrip]


@functools.cache
def holdables() -> dict[str, Holdable]:
    """By the name of the built-in mesh."""
    table = tomllib.loads(files("glovesim_scenes").joinpath("assets/grips.toml").read_text("utf-8"))
    return msgspec.convert(table, dict[str, Holdable])


def grip_names() -> list[str]:
    """Every grip, as `mesh/grip`."""
    return [f"{mesh}/{grip}" for mesh, holdable in holdables().items() for grip in holdable.grips]


def find_grip(name: str) -> NamedGrip:
    if name not in grip_names():
        raise InputError(unknown("grip", name, grip_names()))
    mesh, grip = name.split("/")
    return holdables()[mesh].grips[grip]


def forearm_direction(side: Side, towards: np.ndarray) -> np.ndarray:
    """The level direction in which a seated person's arm points at a place."""
    x, y = towards[:2] - np.multiply(RIGHT_SHOULDER[:2], (thumbward(side), 1))
    return np.array([x, y, 0]) / max(np.hypot(x, y), 1e-9)


class Placement(NamedTuple):
    """Roughly how a hand goes onto an object, in the world."""

    posture: Posture
    middle: np.ndarray  # of the part that is held
    orientation: Rotation  # of the palm

    @classmethod
    def of(cls, posture: Posture, side: Side, middle: np.ndarray, facing: ArrayLike, across: ArrayLike) -> "Placement":
        in_palm = np.multiply((posture.facing, posture.across), (1, thumbward(side), 1))
        return cls(posture, middle, Rotation.align_vectors([facing, across], in_palm, weights=(np.inf, 1))[0])

    def palm_to_world(self, hand: HandShape) -> np.ndarray:
        centre = np.multiply(self.posture.centre_mm, (1, thumbward(hand.side), 1)) * hand.length / TYPICAL_LENGTH_M
        return np.r_[self.middle - self.orientation.apply(centre / 1000), self.orientation.as_quat()]


def place_palm(grip: NamedGrip, side: Side, object_to_world: np.ndarray, scale: float | tuple[float, ...]) -> Placement:
    """Where a named grip is, on its object."""
    in_object = np.where(np.array([*"xyz"]) == grip.mirror, thumbward(side), 1)
    at, facing, across = in_object * (grip.at, grip.facing, grip.across)
    posture, middle, palm_to_object = Placement.of(POSTURES[grip.posture], side, at * scale, facing, across)
    turns = Rotation.from_rotvec(np.outer(np.arange(grip.turns) / grip.turns, (0, 0, 2 * np.pi)))
    ways = Rotation.from_quat(object_to_world[3:]) * turns
    middles, palms = object_to_world[:3] + ways.apply(middle), ways * palm_to_object
    # The easiest way has a straight wrist, and the back of the hand up.
    ease = palms.apply((1, 0, 0)) @ forearm_direction(side, middles.mean(axis=0)) + palms.apply((0, 0, 1))[:, 2]
    best = int(ease.argmax())
    return Placement(posture, middles[best], palms[best])
