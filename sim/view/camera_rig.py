"""Colour, depth and masks of a frame from named cameras, with no display."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from itertools import cycle
from typing import NamedTuple

import numpy as np

from sim.frame import Frame
from sim.view.antialiasing import smoothed
from sim.view.camera import opencv_matrices
from sim.view.image import make_current, offscreen_context
from sim.view.mounts import Mounts, choose_cameras
from sim.view.renderer import Renderer
from sim.view.target import MeasuredTarget
from sim.view.variation import Variation
from sim.world.scene import Scene, SceneCamera

MOST_KEPT_PIXELS = 2**23


class Shot(NamedTuple):
    """Pictures have their top row first. The matrices are OpenCV's: x is to the right, y down and z ahead."""

    colour: np.ndarray  # (height, width, 3) bytes of sRGB
    depth: np.ndarray  # (height, width) metres along the optical axis, or 0 where nothing is seen
    mask: np.ndarray  # (height, width) 16-bit labels, which `sim.view.labels.label_names` names
    intrinsics: np.ndarray  # (3, 3)
    extrinsics: np.ndarray  # (4, 4): from the world to the camera


class CameraRig(AbstractContextManager["CameraRig"]):
    """The cameras with these `names`: of `more_cameras`, else of the scene, else built in (`mounts.BUILT_IN`).

    `antialias` smooths the edges in the colour picture, and `quick` makes its shading plainer. Neither changes the
    depth or the mask, as `coarse` may by a millimetre or two. A `seed` varies the lights and colours. The rig has an
    OpenGL context of its own, so several can be open at once, each on the thread that made it.
    """

    def __init__(
        self,
        scene: Scene,
        names: Sequence[str] = ("head",),
        size: tuple[int, int] = (640, 480),
        *,
        more_cameras: Sequence[SceneCamera] = (),
        seed: int | None = None,
        antialias: bool = False,
        quick: bool = False,
        coarse: bool = False,
    ) -> None:
        self.cameras, self.size, self._scene = choose_cameras(names, scene.cameras, more_cameras), size, scene
        self._context, self._antialias = offscreen_context(), antialias
        self._renderer = Renderer(self._context, scene, quick, keeps_pictures=True, for_dataset=True, coarse=coarse)
        keeping = self.cameras[: max(MOST_KEPT_PIXELS // (size[0] * size[1]), 1)]  # their last pictures
        self._targets = [MeasuredTarget(self._context, size) for _ in keeping]
        self.reset(seed)

    @property
    def drawn_hands(self) -> dict[str, np.ndarray]:
        """The (21, 7) joints of each hand in the last pictures, whose fingers rest on what they touch."""
        return {str(side): joints for side, joints in self._renderer.hands.drawn.items()}

    def reset(self, seed: int | None = None) -> None:
        """Forget where the head and wrists were, and use the lights and colours of this seed, or the scene's own."""
        self._mounts = Mounts(self._scene)
        self.vary(seed)

    def vary(self, seed: int | None) -> None:
        """Change only the lights and colours."""
        make_current(self._context)
        self._renderer.vary(Variation(seed))

    def follow(self, frame: Frame) -> None:
        """Call this for each frame that is not shot, as the head's pose comes only in some frames. It draws nothing."""
        self._mounts.follow_head(frame)
        self._mounts.follow_wrists(frame, {side: hand.joints for side, hand in frame.hands.items()})

    def shoot(self, frame: Frame) -> dict[str, Shot]:
        """Each camera's shot, by name. The arrays may be read-only."""
        self._mounts.follow_head(frame)
        make_current(self._context)
        self._renderer.show(frame)
        self._mounts.follow_wrists(frame, self._renderer.hands.drawn)
        return {
            own.name: self._shot(own, target) for own, target in zip(self.cameras, cycle(self._targets), strict=False)
        }

    def _shot(self, own: SceneCamera, target: MeasuredTarget) -> Shot:
        camera = self._mounts.camera(own, self.size[0] / self.size[1])
        self._renderer.draw(target, camera)
        colour = smoothed(target.read()) if self._antialias else target.read()
        return Shot(colour, target.read_depth(), target.read_mask(), *opencv_matrices(camera, self.size))

    def close(self) -> None:
        self._context.release()

    def __exit__(self, *_: object) -> None:
        self.close()
