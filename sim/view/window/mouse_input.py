"""From the pointer and keys to the mouse hand."""

from collections.abc import Sequence

import numpy as np
from imgui_bundle import imgui

from sim.frame import Frame, Ray, Steering
from sim.inputs.mouse import NAME
from sim.view.camera import Camera
from sim.view.window.widgets import pointer, pressed

RISE_PER_NOTCH_M = 0.02
RISE_M_S, TURN_PER_S = 0.25, 1.6
KEYS_WHILE_FREE = [("Click", "pick up, press"), ("Drag", "pull, push, turn"), ("Shift+click", "poke")]
KEYS_WHILE_CARRYING = [
    ("Click", "put it on the ring"),
    ("Double-click", "drop it"),
    ("W, S or wheel", "raise, lower"),
    ("Q, E", "turn"),
    ("A, D", "tilt"),
    ("L", "level"),
]
KEYS_WHILE_WORKING = [("Move the mouse", "pull, push"), ("Q, E", "turn"), ("Click", "let go")]


def keys_for(frame: Frame, camera_keys: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
    if not frame.holds:
        return [*KEYS_WHILE_FREE, *camera_keys]
    return KEYS_WHILE_CARRYING if frame.statuses[NAME].marker else KEYS_WHILE_WORKING


def steered(before: Steering | None, camera: Camera) -> Steering | None:
    """The steering after this frame's input. `camera` is the one whose picture fills the window."""
    place, io = pointer(), imgui.get_io()
    if before is None:
        if place is None:
            return None
        before = Steering(ray_through(camera, place), ray_through(camera, place))
    looking_round = imgui.is_mouse_down(1) or imgui.is_mouse_down(2)
    ray = before.ray if place is None or looking_round else ray_through(camera, place)
    press = place is not None and (imgui.is_mouse_clicked(0) or pressed(imgui.Key.space))
    still_down = before.down_for > 0 and (imgui.is_mouse_down(0) or imgui.is_key_down(imgui.Key.space))
    notches = io.mouse_wheel if place else 0.0
    return Steering(
        ray,
        ray if press else before.pressed_ray,
        before.presses + press,
        1 if press else (before.down_for + 1) * still_down,
        before.rise + RISE_M_S * _held(imgui.Key.w, imgui.Key.s) + RISE_PER_NOTCH_M * notches,
        before.turn + TURN_PER_S * _held(imgui.Key.q, imgui.Key.e),
        before.tilt + TURN_PER_S * _held(imgui.Key.d, imgui.Key.a),
        before.levellings + pressed(imgui.Key.l),
        io.key_shift if press else before.poking,
    )


def ray_through(camera: Camera, place: tuple[float, float]) -> Ray:
    eye_to_world = np.linalg.inv(camera.world_to_eye)
    direction = eye_to_world[:3, :3] @ np.linalg.solve(camera.projection, [*place, -1.0, 1.0])[:3]
    return eye_to_world[:3, 3].astype(float), direction / np.linalg.norm(direction)


def _held(more: imgui.Key, less: imgui.Key) -> float:
    """For how many of this frame's seconds one key was down, less the other's."""
    io = imgui.get_io()
    if io.want_text_input or io.key_ctrl:
        return 0.0
    return min(io.delta_time, 0.25) * (imgui.is_key_down(more) - imgui.is_key_down(less))
