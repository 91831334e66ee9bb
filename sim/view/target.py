"""Something to draw into."""

from typing import Any

import moderngl
import numpy as np

Rectangle = tuple[int, int, int, int]  # left, bottom, width and height, in pixels


class Target:
    """A picture of `size` = (width, height). After a draw, `texture` holds it as sRGB in RGBA8, bottom row first."""

    _BLANK = (0.1, 0.11, 0.13, 1.0)

    def __init__(self, context: moderngl.Context, size: tuple[int, int], samples: int = 4) -> None:
        self.size, self._context = size, context
        samples = min(samples, context.max_samples) if samples > 1 else 0
        self.texture = context.texture(size, 4)
        colour = context.renderbuffer(size, 4, samples=samples) if samples else self.texture
        depth = context.depth_renderbuffer(size, samples=samples)
        self.framebuffer = context.framebuffer(colour, depth)
        self.resolved = context.framebuffer(self.texture) if samples else self.framebuffer
        self._owned: tuple[Any, ...] = (self.framebuffer, self.resolved, colour, depth, self.texture)

    def clear(self, part: Rectangle | None = None) -> None:
        """Bind it too. Until `resolve`, nothing outside `part` is changed."""
        self.framebuffer.scissor = part
        self.framebuffer.use()
        self.framebuffer.clear(*self._BLANK)

    def resolve(self) -> None:
        self.framebuffer.scissor = None
        if self.resolved is not self.framebuffer:
            self._context.copy_framebuffer(self.resolved, self.framebuffer)

    def read(self) -> np.ndarray:
        """The picture as (height, width, 3) bytes, top row first."""
        pixels = np.frombuffer(self.resolved.read(components=4), np.uint8)
        return pixels.reshape(self.size[1], self.size[0], 4)[::-1, :, :3]

    def release(self) -> None:
        for resource in self._owned:
            resource.release()


class MeasuredTarget(Target):
    """A picture with its depth and mask. Each pixel is sampled once, at its middle, so no value is a blend of two."""

    _BLANK = (0.0, 0.0, 0.0, 0.0)

    def __init__(self, context: moderngl.Context, size: tuple[int, int]) -> None:
        self.size, self._context, self.texture = size, context, context.texture(size, 4)
        self._depth, self._mask = context.texture(size, 1, dtype="f4"), context.texture(size, 1, dtype="nu2")
        nearest = context.depth_renderbuffer(size)
        self.framebuffer = self.resolved = context.framebuffer((self.texture, self._depth, self._mask), nearest)
        self._owned = (self.framebuffer, self.texture, self._depth, self._mask, nearest)

    def read_depth(self) -> np.ndarray:
        """(height, width) metres along the optical axis, or 0 where nothing was drawn."""
        return np.frombuffer(self._depth.read(), np.float32).reshape(self.size[::-1])[::-1]

    def read_mask(self) -> np.ndarray:
        """(height, width) labels."""
        return np.frombuffer(self._mask.read(), np.uint16).reshape(self.size[::-1])[::-1]
