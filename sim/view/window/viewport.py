"""The scene behind a window's panels."""

import itertools
from collections.abc import Collection

import numpy as np
from imgui_bundle import imgui
from scipy.spatial import ConvexHull

from sim.frame import Frame, Reset
from sim.inputs import mouse
from sim.rig.vectors import Vec
from sim.view.camera import Camera
from sim.view.renderer import Renderer
from sim.view.target import Target
from sim.view.window.canvas import Canvas
from sim.view.window.orbit import Orbit
from sim.view.window.shell import Window
from sim.view.window.widgets import pressed
from sim.world.scene import Scene

Box = tuple[Vec, Vec]
WORK_SPACE = ((-0.3, -0.3, 0.0), (0.3, 0.1, 0.25))  # where hands go
STUDY_SPACE = ((-0.45, -0.35, 0.0), (0.45, 0.2, 0.35))  # so wide that every trial has the same view
HAND_ROOM_M = 0.15  # above each object
MOUSE_FOREARM = 0.3  # of its length. The user has no arm there, and a whole one would hide the scene


class Viewport:
    def __init__(self, window: Window, scene: Scene, first: Frame, space: Box = WORK_SPACE) -> None:
        """`space` is always in the picture."""
        self.orbit, self.renderer, self._canvas = Orbit(), Renderer(window.context, scene), Canvas(window)
        self.renderer.warm_up(first)
        self.renderer.limbs.hurried = True
        self._space, self._goals = space, list[tuple[float, ...]]()
        self._fit(extent(first, space))

    def draw(self, frame: Frame, overlays: Collection[str] = ()) -> Camera:
        """Fill the window with the frame, and say what it was seen through."""
        self._keep_in_view(frame)
        self.renderer.hands.forearm_length = MOUSE_FOREARM if mouse.NAME in frame.statuses else 1.0
        camera = self.orbit.camera(self._canvas.aspect)

        def paint(target: Target) -> None:
            self.renderer.show(frame, frozenset(overlays))
            self.renderer.draw(target, camera)

        parts = [camera.world_to_eye, frame.poses, *(hand.joints for hand in frame.hands.values())]
        parts += [frame.robot.links] if frame.robot else []
        parts += [limb.axis for limb in frame.limbs]
        state = np.concatenate([*parts, [len(overlays), sum(body.shape_version for body in frame.objects)]], axis=None)
        self._canvas.fill(paint, state, always=bool(overlays) or self.renderer.limbs.behind)
        return camera

    def _keep_in_view(self, frame: Frame) -> None:
        """A camera that the user has not moved draws back to hold a new scene or goal, and never closes in again."""
        goals = [status.goal for status in frame.statuses.values() if status.goal]
        is_new, self._goals = goals != self._goals or Reset in map(type, frame.commands), goals
        if pressed(imgui.Key.f):
            self._fit(extent(frame, self._space))
        elif is_new and np.array_equal(self.orbit.camera(1.0).world_to_eye, self._fitted):
            self._fit(np.vstack([self._framed, extent(frame, self._space)]))

    def _fit(self, points: np.ndarray) -> None:
        self.orbit.fit(points, self._canvas.aspect)
        self._framed, self._fitted = points[ConvexHull(points).vertices], self.orbit.camera(1.0).world_to_eye


def extent(frame: Frame, space: Box = WORK_SPACE) -> np.ndarray:
    """The corners of all that the camera should hold. An object that has fallen to the floor is left out."""
    goals = (status.goal for status in frame.statuses.values() if status.goal)
    boxes = [np.array(space), *(np.array([(x - r, y - r, 0), (x + r, y + r, HAND_ROOM_M)]) for x, y, r in goals)]
    for body in frame.present:
        low, high = frame.box(body)
        if high[2] > 0 or frame.objects[body].item.fixed:
            boxes.append(np.array([low, np.add(high, (0, 0, HAND_ROOM_M))]))
    return np.array([corner for box in boxes for corner in itertools.product(*box.T)])
