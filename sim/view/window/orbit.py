"""A camera that circles a point."""

import math

import numpy as np
from imgui_bundle import imgui

from sim.view.camera import Camera, look_at, perspective
from sim.view.window.widgets import pointer

FIELD_OF_VIEW = math.radians(42)
TURN_PER_HEIGHT = 4.0  # radians, for a drag of the window's height
ZOOM_PER_NOTCH = 0.88
NEAREST_M, FURTHEST_M = 0.15, 3.0
KEYS = [("Right-drag", "look around"), ("Wheel", "zoom"), ("F", "see all")]
FILL = np.array([0.88, 0.8])  # of the window's width and height; there are bars above and below


class Orbit:
    def __init__(self, furthest: float = FURTHEST_M) -> None:
        self._furthest = furthest
        self.centre = np.array([0.0, -0.08, 0.11])
        self.distance, self.azimuth, self.elevation = 1.08, 0.0, math.radians(32)

    def camera(self, aspect: float) -> Camera:
        level = math.cos(self.elevation)
        outward = np.array([level * math.sin(self.azimuth), -level * math.cos(self.azimuth), math.sin(self.elevation)])
        return Camera(look_at(self.centre + self.distance * outward, self.centre), perspective(FIELD_OF_VIEW, aspect))

    def fit(self, points: np.ndarray, aspect: float) -> None:
        """Without turning, move to where these points just fill the picture."""
        axes, slopes = self.camera(1.0).world_to_eye[:3, :3], FILL * (aspect, 1) * math.tan(FIELD_OF_VIEW / 2)
        seen = points @ axes.T
        # Each side of the view touches a point. The eye is where the further pair of sides meet.
        most, least = (seen[:, :2] + slopes * seen[:, 2:]).max(axis=0), (seen[:, :2] - slopes * seen[:, 2:]).min(axis=0)
        depth = (seen[:, 2].min() + seen[:, 2].max()) / 2
        self.centre = np.r_[(most + least) / 2, depth] @ axes
        self.distance = float(((most - least) / (2 * slopes)).max() - depth)
        self._furthest = max(self._furthest, 2 * self.distance)

    def steer(self, left_button: bool = True, wheel: bool = True) -> None:
        """Follow the mouse. The left button and the wheel may be wanted for something else."""
        if pointer() is None:
            return
        io = imgui.get_io()
        right, down = io.mouse_delta.x / io.display_size.y, io.mouse_delta.y / io.display_size.y
        dragging = imgui.is_mouse_down(1) or (left_button and imgui.is_mouse_down(0))
        if imgui.is_mouse_down(2) or (dragging and io.key_shift):
            axes = self.camera(1.0).world_to_eye[:2, :3]
            self.centre = self.centre + [-right, down] @ axes * self.distance * 2 * math.tan(FIELD_OF_VIEW / 2)
        elif dragging:
            self.azimuth -= right * TURN_PER_HEIGHT
            self.elevation = min(max(self.elevation + down * TURN_PER_HEIGHT, 0.02), 1.5)
        if wheel:
            self.distance = min(max(self.distance * ZOOM_PER_NOTCH**io.mouse_wheel, NEAREST_M), self._furthest)
