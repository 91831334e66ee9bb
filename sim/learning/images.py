"""The cameras' part of an observation."""

from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace

from sim.frame import Frame
from sim.learning.observations import IMAGES
from sim.world.scene import Scene

if TYPE_CHECKING:
    from sim.view.camera_rig import CameraRig


class Images:
    """It keeps its OpenGL context from one episode to the next while the room is the same. No camera needs none."""

    def __init__(self, size: tuple[int, int]) -> None:
        self._size = size
        self._room: Scene | None = None
        self._rig: CameraRig | None = None

    def begin(self, scene: Scene, seed: int | None = None) -> None:
        """Use all the scene's cameras. A `seed` varies the lights and colours."""
        if (room := replace(scene, objects=tuple(item for item in scene.objects if item.softness))) != self._room:
            self.close()
            if scene.cameras:
                from sim.view.camera_rig import CameraRig

                self._rig = CameraRig(scene, [camera.name for camera in scene.cameras], self._size, coarse=True)
            self._room = room
        if self._rig:
            self._rig.reset(seed)

    def skip(self, frame: Frame) -> None:
        """For the frames between two that are observed, which may say where the head and wrists are."""
        if self._rig:
            self._rig.follow(frame)

    def observe(self, frame: Frame) -> dict[str, np.ndarray]:
        """(height, width, 3) bytes of sRGB for each camera."""
        shots = self._rig.shoot(frame) if self._rig else {}
        return {IMAGES + name: shot.colour.copy() for name, shot in shots.items()}

    def close(self) -> None:
        if self._rig:
            self._rig.close()
        self._rig = self._room = None
