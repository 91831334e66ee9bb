"""The headset's two pictures: a camera and a target for each eye."""

from contextlib import suppress

import moderngl
import numpy as np
from OpenGL.error import GLError
from OpenGL.GL import glFlush

from sim.inputs.steamvr.compositor import Compositor
from sim.inputs.steamvr.connection import SteamVr
from sim.rig.axes import turned_axes
from sim.rig.rotations import quat
from sim.view.camera import FAR_M, NEAR_M, Camera, perspective
from sim.view.renderer import Renderer
from sim.view.target import Target


class Eyes(Compositor):
    def __init__(self, steamvr: SteamVr, context: moderngl.Context) -> None:
        super().__init__(steamvr)
        self.targets = [Target(context, self.size), Target(context, self.size)]

    def cameras(self, head_to_world: np.ndarray) -> list[Camera]:
        """Asked of the runtime at every frame, since the user can move the lenses."""
        head, eye_to_head, cameras = np.eye(4), np.eye(4), []
        head[:3, :3], head[:3, 3] = turned_axes(quat(head_to_world[3:].tolist())).T, head_to_world[:3]
        for lens in self.lenses(NEAR_M, FAR_M):
            projection = perspective(1.0, 1.0)
            eye_to_head[:3], projection[:2] = lens
            cameras.append(Camera(np.linalg.inv(head @ eye_to_head), projection))
        return cameras

    def submit(self, renderer: Renderer, cameras: list[Camera]) -> None:
        for target, camera in zip(self.targets, cameras, strict=True):
            renderer.draw(target, camera)
        self.show([target.texture.glo for target in self.targets])
        with suppress(GLError):  # PyOpenGL raises whatever is pending, and on some drivers SteamVR leaves an error
            glFlush()
