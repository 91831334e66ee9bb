"""Lights and colours that are varied from a seed (domain randomisation). Shapes and places never change."""

import math
import random
from collections.abc import Sequence
from typing import NamedTuple

from sim.world.meshes.paint import linear
from sim.world.scene import Colour, Light, SceneObject

OBJECT_SHARE = 0.35  # of an object's colour that is replaced, so that it can still be told by what remains
DARKEST_SKIN, LIGHTEST_SKIN = (0.2, 0.15, 0.13), (1.15, 1.25, 1.35)  # as factors of the usual skin's colour


class Variation(NamedTuple):
    """With no seed, everything looks as its scene says. A thing's look depends only on the seed and its own name."""

    seed: int | None = None

    def lights(self, lights: Sequence[Light]) -> Sequence[Light]:
        return lights if self.seed is None else [self._light(number, light) for number, light in enumerate(lights)]

    def table(self, colour: Colour) -> Colour:
        return colour if self.seed is None else self._colour("table", 0.15, 0.85)

    def room(self) -> Colour:
        """A factor for the walls, floor and ceiling."""
        return (1.0, 1.0, 1.0) if self.seed is None else self._colour("room", 0.4, 1.4)

    def skin(self) -> tuple[float, ...]:
        """A factor for the hands and their sleeves."""
        if self.seed is None:
            return 1.0, 1.0, 1.0
        share = self._random("skin").random()
        return tuple(dark + share * (light - dark) for dark, light in zip(DARKEST_SKIN, LIGHTEST_SKIN, strict=True))

    def tint(self, item: SceneObject) -> tuple[float, ...]:
        """A colour in linear light, and the share of the mesh's own colours that it replaces."""
        if self.seed is None:
            return (*linear(item.colour), 1.0) if item.colour else (0.0, 0.0, 0.0, 0.0)
        drawn = linear(self._colour(f"object {item.name}", 0.0, 1.0))
        if item.colour:
            return *(linear(item.colour) * (1 - OBJECT_SHARE) + drawn * OBJECT_SHARE), 1.0
        return *drawn, OBJECT_SHARE

    def _light(self, number: int, light: Light) -> Light:
        draw = self._random(f"light {number}")
        turn, rise = draw.uniform(0, math.tau), math.radians(draw.uniform(30, 85))
        position = math.cos(turn) * math.cos(rise), math.sin(turn) * math.cos(rise), math.sin(rise)
        return Light(position, self._colour(f"colour {number}", 0.8, 1.0), light.strength * draw.uniform(0.4, 1.6))

    def _colour(self, what: str, low: float, high: float) -> Colour:
        draw = self._random(what)
        return draw.uniform(low, high), draw.uniform(low, high), draw.uniform(low, high)

    def _random(self, what: str) -> random.Random:
        return random.Random(f"{self.seed} {what}")
