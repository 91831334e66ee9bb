"""A stand-in for SteamVR with a headset: the display's geometry, and a compositor that reads what it is given."""

import math
import time
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from OpenGL import GL

from sim.inputs.steamvr.connection import HEADSET, entries
from sim.inputs.steamvr.emulator import EmulatedDevice, EmulatedSteamVr

# For each eye, the tangents at the picture's left, right, lower and upper edges. No two are alike.
EDGES = ((-1.39, 1.24, -1.47, 1.2), (-1.25, 1.4, -1.45, 1.22))
HALF_IPD_M, BEHIND_M, CANT = 0.032, 0.015, math.radians(5)  # each display is turned outwards by CANT
TO_PHOTONS_S = 0.025  # how far ahead poses are predicted
UNFOCUSED_S = 0.1


class EmulatedHeadset(EmulatedSteamVr):
    """It is its own IVRCompositor. `pictures` holds each eye's last one, top row first, if `keeps_pictures`."""

    def __init__(
        self,
        head: Callable[[float], np.ndarray | None],
        size: tuple[int, int] = (540, 600),
        clock: Callable[[], float] = time.perf_counter,
    ) -> None:
        super().__init__({0: EmulatedDevice("HMD-1", head, HEADSET, "vive")}, clock)
        self.size, self.has_focus, self.keeps_pictures = size, True, True
        self.compositor_up_to_date = True
        self.pictures: dict[int, np.ndarray] = {}
        self._submitted: set[int] = set()
        self._space: int | None = None

    def VRCompositor(self) -> Self:
        self._check_version(self.IVRCompositor_Version, self.compositor_up_to_date)
        return self

    def getRecommendedRenderTargetSize(self) -> tuple[int, int]:
        return self.size

    def getEyeToHeadTransform(self, eye: int) -> Any:
        matrix, rightwards = self.HmdMatrix34_t(), 2 * eye - 1
        cosine, sine = math.cos(CANT), -rightwards * math.sin(CANT)
        entries(matrix)[:] = [cosine, 0, sine, rightwards * HALF_IPD_M], [0, 1, 0, 0], [-sine, 0, cosine, BEHIND_M]
        return matrix

    def getProjectionMatrix(self, eye: int, near: float, far: float) -> Any:
        """With depth from 0 to 1."""
        matrix, (left, right, low, high) = self.HmdMatrix44_t(), EDGES[eye]
        entries(matrix)[:] = (
            [2 / (right - left), 0, (right + left) / (right - left), 0],
            [0, 2 / (high - low), (high + low) / (high - low), 0],
            [0, 0, far / (near - far), far * near / (near - far)],
            [0, 0, -1, 0],
        )
        return matrix

    def setTrackingSpace(self, origin: int) -> None:
        self._space = origin

    def waitGetPoses(self, render: Any, game: Any) -> tuple[Any, Any]:
        if self.application != self.VRApplication_Scene:
            self._refuse(self.VRCompositorError_IsNotSceneApplication)
        if not self.has_focus:
            time.sleep(UNFOCUSED_S)
            self._refuse(self.VRCompositorError_DoNotHaveFocus)
        assert self._space is not None
        self._submitted.clear()
        return self.getDeviceToAbsoluteTrackingPose(self._space, TO_PHOTONS_S, render), game

    def submit(self, eye: int, texture: Any) -> None:
        if not self.has_focus:
            self._refuse(self.VRCompositorError_DoNotHaveFocus)
        if eye in self._submitted:
            self._refuse(self.VRCompositorError_AlreadySubmitted)
        self._submitted.add(eye)
        if not self.keeps_pictures:
            return
        if texture.eType != self.TextureType_OpenGL or not GL.glIsTexture(texture.handle):
            self._refuse(self.VRCompositorError_InvalidTexture)
        GL.glBindTexture(GL.GL_TEXTURE_2D, texture.handle)  # and leaves it bound, as the real one may
        pixels = np.frombuffer(GL.glGetTexImage(GL.GL_TEXTURE_2D, 0, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE), np.uint8)
        self.pictures[eye] = pixels.reshape(self.size[1], self.size[0], 4)[::-1, :, :3]

    def _refuse(self, code: int) -> None:
        """Raise what openvr raises for the runtime's error code."""
        self.error_code.CompositorError.check_error_value(code)
