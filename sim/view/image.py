"""Frames as arrays of pixels, with no display."""

import sys
from contextlib import AbstractContextManager

import moderngl
import numpy as np

from sim.errors import InputError
from sim.frame import Frame
from sim.view.camera import Camera
from sim.view.renderer import Renderer
from sim.view.target import Target
from sim.world.scene import Scene


def offscreen_context() -> moderngl.Context:
    """A new OpenGL context with no window, made current. Its `release` frees all that was made in it."""
    linux = sys.platform == "linux"
    try:
        return moderngl.create_context(330, standalone=True, **({"backend": "egl"} if linux else {}))
    except Exception as error:  # glcontext raises nothing narrower
        remedy = "install libegl1, libgl1 and libgl1-mesa-dri" if linux else "update the graphics driver"
        raise InputError(f"cannot start OpenGL 3.3 ({error}); {remedy}") from None


def make_current(context: moderngl.Context) -> None:
    """moderngl has no other call for this, and leaving its `with` block would leave no context current."""
    context.__enter__()


class Photographer(AbstractContextManager["Photographer"]):
    """Draws the frames of one scene at one size, in a context of its own."""

    def __init__(
        self, scene: Scene, size: tuple[int, int] = (1280, 720), samples: int = 4, quick: bool = False
    ) -> None:
        self.context = offscreen_context()
        self.renderer = Renderer(self.context, scene, quick, keeps_pictures=True)
        self._target = Target(self.context, size, samples)

    def picture(self, frame: Frame, camera: Camera, overlays: frozenset[str] = frozenset()) -> np.ndarray:
        """(height, width, 3) bytes of sRGB, top row first."""
        make_current(self.context)
        self.renderer.show(frame, overlays)
        self.renderer.draw(self._target, camera)
        return self._target.read()

    def __exit__(self, *_: object) -> None:
        self.context.release()
