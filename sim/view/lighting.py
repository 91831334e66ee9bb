"""The scene's lights, the shadows of the first, and the shade that things cast on the table just below them."""

from collections.abc import Sequence

import moderngl
import numpy as np
from numpy.typing import ArrayLike

from sim.view.camera import look_at
from sim.view.gpu_mesh import screen_mesh
from sim.view.programs import UNITS, Programs
from sim.view.shadow_map import Draw, Resting, ShadowMap
from sim.view.target import Rectangle
from sim.world.meshes.paint import linear
from sim.world.scene import Light

SHADOW_TEXELS, COARSE_TEXELS, NEARNESS_TEXELS, SHADE_TEXELS = 2048, 1536, 256, 128
SHADOW_REACH_M = (1.2, 1.2, 3.0)  # either side of the focus: across the light, and along it, as in shadow.glsl
SHADE_REACH_M = (0.85, 0.85, 0.15)


class Lighting:
    """Each light is a distant one, which shines from its position towards the middle of the table."""

    def __init__(self, programs: Programs, lights: Sequence[Light], table: Sequence[float] = (np.inf, np.inf)) -> None:
        self._programs, context = programs, programs.context
        world_to_shade = np.diag([*np.divide((-1, 1, 1), SHADE_REACH_M), 1])  # looking up through the table
        self._shadow = ShadowMap(
            programs, COARSE_TEXELS if programs.coarse else SHADOW_TEXELS, np.eye(4), "depth", painted=False
        )
        self._nearness = ShadowMap(programs, NEARNESS_TEXELS, world_to_shade, "nearness", painted=True)
        self._compared = context.sampler(False, False, filter=(moderngl.LINEAR,) * 2, compare_func="<=")
        self._plain = context.sampler(False, False, filter=(moderngl.NEAREST,) * 2, compare_func="")
        self._shade = context.texture((SHADE_TEXELS, SHADE_TEXELS), 4)
        for texture in (self._nearness.values, self._shade):
            texture.repeat_x = texture.repeat_y = False
        self._blurred, self._screen = context.framebuffer(self._shade), screen_mesh(programs)
        self._table_reach = np.divide(table, SHADE_REACH_M[:2]) * SHADE_TEXELS / 4 + 2  # texels from its middle
        self.shine(lights)

    def shine(self, lights: Sequence[Light], skin_tint: ArrayLike = 1.0, room_tint: ArrayLike = 1.0) -> None:
        """There must be as many lights as the programs were made for. The next `cast` uses them."""
        self._block = np.zeros((18, 4), "f4")  # as in lights.glsl
        self._block[4:8, 2] = 1
        for index, light in enumerate(lights):
            if any(light.position):
                self._block[4 + index, :3] = np.divide(light.position, np.linalg.norm(light.position))
            self._block[8 + index, :3] = linear(light.colour) * light.strength
        world_to_light = look_at((0, 0, 0), -self._block[4, :3])
        self._block[16, :3], self._block[17, :3] = skin_tint, room_tint
        self._shadow.world_to_map = np.diag([*np.divide((1, 1, -1), SHADOW_REACH_M), 1]) @ world_to_light

    @property
    def towards_first(self) -> np.ndarray:
        return self._block[4, :3]

    def cast(
        self, focus: np.ndarray, draw: Draw, resting: Resting | None = None, changed: np.ndarray | None = None
    ) -> None:
        """Make the shadows near `focus` of what `draw` draws, given a fragment shader, and of what rests.

        They differ from the last ones only within the hull of the points that are `changed`, if those are given.
        """
        self._block[:4] = self._shadow.draw(focus, draw, resting)
        shades_table = self._programs.table and not self._programs.quick
        if shades_table:
            self._block[12:16] = self._nearness.draw(focus, draw, resting)
        self._programs.lighting.write(self._block)
        if shades_table:
            self._programs.context.enable_only(moderngl.NOTHING)
            self._blurred.scissor = self._table_texels(self._block[12:16], changed)
            self._blurred.use()
            self._nearness.values.use(UNITS["picture"])
            self._use_shadows()
            self._screen.draw("table_shade")

    def use(self) -> None:
        self._shade.use(UNITS["contact_shade"])
        self._use_shadows()

    def _use_shadows(self) -> None:
        for name, sampler in (("shadow_map", self._compared), ("shadow_depths", self._plain)):
            self._shadow.depths.use(UNITS[name])
            sampler.use(UNITS[name])

    def _table_texels(self, world_to_shade: np.ndarray, changed: np.ndarray | None) -> Rectangle:
        """The part of the shade that is ever looked at, and is out of date."""
        middle, reach = (world_to_shade[:2, 3] + 1) * SHADE_TEXELS / 2, self._table_reach
        low, high = middle - reach, middle + reach
        if changed is not None:
            texels = middle + changed[:, :2] * world_to_shade.diagonal()[:2] * SHADE_TEXELS / 2
            low = np.maximum(low, texels.min(axis=0, initial=np.inf) - 2)
            high = np.minimum(high, texels.max(axis=0, initial=-np.inf) + 3)
        (left, bottom), (right, top) = np.clip([low, high], 0, SHADE_TEXELS).astype(int).tolist()
        return left, bottom, max(right - left, 0), max(top - bottom, 0)
