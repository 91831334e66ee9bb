"""A picture of what casts shadows, in which things that rest are not drawn again."""

import functools
from collections.abc import Callable, Hashable
from typing import NamedTuple

import moderngl
import numpy as np

from sim.view.programs import Programs

Draw = Callable[[str], None]  # given a fragment shader


class Resting(NamedTuple):
    draw: Draw
    state: Hashable  # equal from one frame to the next only if `draw` would draw the same


class ShadowMap:
    """Seen along parallel rays. It moves with the focus by whole texels, so that edges do not crawl."""

    def __init__(self, programs: Programs, texels: int, world_to_map: np.ndarray, fragment: str, painted: bool) -> None:
        self._programs, self.world_to_map, self._fragment = programs, world_to_map, fragment
        self.values, self.depths = self._textures(texels)
        self._whole = programs.context.framebuffer(self.values, self.depths)  # moderngl copies no depth on its own
        self._drawn = self._whole if painted else programs.context.framebuffer(depth_attachment=self.depths)
        self._last_state: Hashable = None
        self._kept_state: Hashable = None

    def draw(self, focus: np.ndarray, moving: Draw, resting: Resting | None) -> np.ndarray:
        """Returns the matrix from the world to the map."""
        centred, texel = self.world_to_map.copy(), 2 / self.depths.width
        centred[:3, 3] = -np.round(centred[:3, :3] @ focus / texel) * texel
        self._programs.look(centred, np.zeros(4))
        self._drawn.use()
        state = resting and (resting.state, centred.tobytes())
        if resting and state == self._kept_state:
            self._programs.context.copy_framebuffer(self._whole, self._kept)
        else:
            self._drawn.clear()
            if resting:
                resting.draw(self._fragment)
            if resting and state == self._last_state:  # what changes every frame is not worth a copy
                self._programs.context.copy_framebuffer(self._kept, self._whole)
                self._kept_state = state
        self._last_state = state
        moving(self._fragment)
        return centred

    @functools.cached_property
    def _kept(self) -> moderngl.Framebuffer:
        return self._programs.context.framebuffer(*self._textures(self.depths.width))

    def _textures(self, texels: int) -> tuple[moderngl.Texture, moderngl.Texture]:
        return self._programs.context.texture((texels, texels), 1), self._programs.context.depth_texture(
            (texels, texels)
        )
