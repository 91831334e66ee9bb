"""Drawing the avatar with the renderer's own lighting and skin, for a window or as a video."""

import math
from typing import BinaryIO

import moderngl
import numpy as np

from sim.avatar.body import body_bones, body_marks, body_skin
from sim.avatar.performance import FPS, Frames
from sim.view.camera import Camera, look_at, perspective
from sim.view.gpu_mesh import GpuMesh
from sim.view.image import offscreen_context
from sim.view.lighting import Lighting
from sim.view.mp4 import write_mp4
from sim.view.programs import Programs
from sim.view.skinned_mesh import SkinnedMesh
from sim.view.target import Target
from sim.world.scene import Light

BACKGROUND = (0.2, 0.23, 0.28)
LIGHTS = Light((0.8, 1.2, 2.2), strength=1.05), Light((-1.0, -1.0, 0.6), strength=0.35)
SHADOW_MIDDLE = (-0.2, -0.3, 0.0)  # from the pelvis, along the floor
FLOOR_M = 4.0  # either side of the middle
SIZE = (720, 720)
FIELD_OF_VIEW = math.radians(32)
TOWARDS_CAMERA = np.array([0.42, 0.89, 0.18])
FLESH_M = 0.28  # the furthest that the body reaches beyond a joint


class AvatarStage:
    def __init__(self, context: moderngl.Context) -> None:
        self._context, self._programs = context, Programs(context, len(LIGHTS), quick=False)
        self._lighting = Lighting(self._programs, LIGHTS)
        self._body = SkinnedMesh(self._programs, body_skin(), body_marks())
        corners = FLOOR_M * np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)])
        attributes = {"position": corners, "normal": np.tile((0, 0, 1), (4, 1))}
        self._floor = GpuMesh(self._programs, "fixed", np.array([0, 1, 2, 0, 2, 3]), attributes)
        self._floor.prepare("stage").program["background"].value = BACKGROUND

    def draw(self, target: Target, camera: Camera, joints: np.ndarray) -> None:
        """`joints` are the (18, 7) poses in the world."""
        self._body.pose(body_bones(joints), np.zeros((len(joints), 4)))
        self._lighting.cast(joints[0, :3] * (1, 1, 0) + SHADOW_MIDDLE, self._draw_body)
        self._programs.look_through(camera)
        self._lighting.use()
        target.framebuffer.use()
        target.framebuffer.clear(*BACKGROUND, 1.0)
        self._draw_body("skin")
        self._floor.draw("stage")
        self._context.enable_only(moderngl.NOTHING)
        target.resolve()

    def _draw_body(self, fragment: str) -> None:
        self._context.enable_only(moderngl.DEPTH_TEST | moderngl.CULL_FACE)
        self._body.draw(fragment)


def write_video(stream: BinaryIO, frames: Frames) -> None:
    poses, context = frames.joints(), offscreen_context()
    try:
        stage, target, camera = AvatarStage(context), Target(context, SIZE), framing(poses)

        def picture(joints: np.ndarray) -> np.ndarray:
            stage.draw(target, camera, joints)
            return target.read()

        write_mp4(stream, map(picture, poses), len(poses), SIZE, FPS)
    finally:
        context.release()


def framing(poses: np.ndarray) -> Camera:
    """A still camera with a square picture, which sees all of every pose."""
    points = poses[..., :3].reshape(-1, 3)
    centre = (points.min(axis=0) + points.max(axis=0)) / 2
    seen = (points - centre) @ look_at(TOWARDS_CAMERA, (0, 0, 0))[:3, :3].T
    distance = (seen[:, 2] + (np.abs(seen[:, :2]).max(axis=1) + FLESH_M) / math.tan(FIELD_OF_VIEW / 2)).max()
    return Camera(look_at(centre + distance * TOWARDS_CAMERA, centre), perspective(FIELD_OF_VIEW, 1.0))
