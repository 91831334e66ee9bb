"""What stands in the world for the person in the headset: buttons to their left, and messages ahead."""

import functools
import math
import textwrap
from collections.abc import Sequence
from importlib.resources import files

import moderngl
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from sim.avatar.limbs.torso import facing
from sim.frame import Frame
from sim.hand import INDEX_TIP
from sim.hand.shape import Side
from sim.session.live.remote import RemoteSession
from sim.view import controls
from sim.view.camera import look_at
from sim.view.controls import Button, Message
from sim.view.panels import Panel

COLUMNS, ROWS = 2, 4
MORE_ROWS = 4  # below those, for the buttons that only some scenes have
PITCH_M = (0.11, 0.056)
FILLED = 0.92  # of a button's place
ARMING_M, NEAR_M = 0.012, 0.08  # a fingertip presses by coming from between these two distances in front
REST_S = 0.5  # between presses, since a button may turn into its opposite
FOLLOW_M, FOLLOW_TURN = 0.45, math.radians(110)
MESSAGES_WIDTH_M = 0.7
BUTTON_PIXELS = (384, 176)
BOARD_PIXELS = (1280, 512)
BUTTON_COLOURS = {"idle": (38, 62, 98, 240), "near": (62, 110, 180, 250), "pressed": (60, 170, 100, 255)}
_BOARD, _PROMPT, _FAULT = (20, 23, 28, 230), (255, 217, 102), (255, 128, 115)
_LINE_PIXELS, _LINE_LETTERS, _MARGIN = 58, 50, 24


class Boards:
    """They stay put, so that they can be pressed, until the user moves away; so Recentre is always in reach."""

    def __init__(self, context: moderngl.Context) -> None:
        self._context, self._sign = context, functools.cache(functools.partial(button_sign, context))
        self._anchor: tuple[np.ndarray, float] | None = None
        self._armed: set[Side] = set()
        self._pressed = (-1, -math.inf)  # which button, and when
        self._messages: Sequence[Message] = ()
        self._message_sign: moderngl.Texture | None = None

    def unplace(self) -> None:
        self._anchor = None

    def follow(self, head_to_world: np.ndarray) -> None:
        eyes, turn = head_to_world[:3], facing(head_to_world)
        if self._anchor:
            turned = abs(math.remainder(turn - self._anchor[1], math.tau))
            if math.dist(eyes, self._anchor[0]) < FOLLOW_M and turned < FOLLOW_TURN:
                return
        self._anchor, self._armed = (eyes, turn), set()
        size = np.multiply(PITCH_M, (COLUMNS, ROWS))
        grid_to_world = _facing_eyes(eyes, turn + math.radians(55), 0.42, -0.06, size)
        grid_to_world = grid_to_world @ np.diag([1 / COLUMNS, 1 / ROWS, 1, 1])
        self._world_to_grid = np.linalg.inv(grid_to_world)
        self._places = [grid_to_world @ _cell(number) for number in range(COLUMNS * (ROWS + MORE_ROWS))]
        size = np.divide(BOARD_PIXELS, BOARD_PIXELS[0] / MESSAGES_WIDTH_M)
        self._messages_to_world = _facing_eyes(eyes, turn, 0.95, -0.08, size)

    def buttons(self, frame: Frame, buttons: Sequence[Button]) -> list[Panel]:
        """Press any button that an index fingertip has just reached, and return their pictures."""
        near, armed = set(), set()
        for side in frame.hands.keys() - {hold.side for hold in frame.holds}:
            x, y, gap, _ = (self._world_to_grid @ [*frame.hands[side].joints[INDEX_TIP, :3], 1]).tolist()
            number = (ROWS - 1 - math.floor(y)) * COLUMNS + math.floor(x)
            if not (0 <= x < COLUMNS and 0 <= number < len(buttons) and gap < NEAR_M):
                continue
            if gap > (0 if side in self._armed else ARMING_M):
                armed.add(side)
                near.add(number)
            elif side in self._armed and frame.time > self._pressed[1] + REST_S:
                self._pressed = (number, frame.time)
                buttons[number].press()
        self._armed = armed
        states = dict.fromkeys(near, "near")
        if frame.time < self._pressed[1] + REST_S:
            states[self._pressed[0]] = "pressed"
        return [
            Panel(self._places[number], self._sign(button.label, states.get(number, "idle")))
            for number, button in enumerate(buttons)
        ]

    def messages(self, messages: Sequence[Message]) -> list[Panel]:
        if messages != self._messages:
            if self._message_sign:
                self._message_sign.release()
            self._messages, self._message_sign = messages, message_sign(self._context, messages) if messages else None
        return [Panel(self._messages_to_world, self._message_sign)] if self._message_sign else []


def offered_buttons(frame: Frame, session: RemoteSession, first: Sequence[Button]) -> list[Button]:
    """`first` are those that set up the devices and the table."""
    send = session.send
    if controls.is_led(frame):  # a participant gets nothing that would spoil a trial
        return controls.choice_buttons(frame, send)
    usual = [*controls.scene_buttons(send), *controls.recording_buttons(frame, send)]
    return [*first, *usual, *controls.sculpting_buttons(frame, session)]


def _facing_eyes(eyes: np.ndarray, turn: float, ahead: float, up: float, size: np.ndarray) -> np.ndarray:
    """`panel_to_world` for a rectangle of this size that faces the eyes. Its third axis is in metres."""
    middle = eyes + np.array([-ahead * math.sin(turn), ahead * math.cos(turn), up])
    matrix = np.linalg.inv(look_at(eyes, middle)) @ np.diag([*size, 1, 1])
    matrix[:3, 3] = middle - (matrix[:3, 0] + matrix[:3, 1]) / 2
    return matrix


def _cell(number: int) -> np.ndarray:
    """From a button's square to the grid's, where buttons go in reading order."""
    height = FILLED * PITCH_M[0] / PITCH_M[1] * BUTTON_PIXELS[1] / BUTTON_PIXELS[0]
    matrix = np.diag([FILLED, height, 1, 1])
    matrix[:2, 3] = number % COLUMNS + (1 - FILLED) / 2, ROWS - 1 - number // COLUMNS + (1 - height) / 2
    return matrix


def button_sign(context: moderngl.Context, label: str, state: str) -> moderngl.Texture:
    picture = Image.new("RGBA", BUTTON_PIXELS, (*BUTTON_COLOURS[state][:3], 0))
    pen, (width, height) = ImageDraw.Draw(picture), BUTTON_PIXELS
    pen.rounded_rectangle((2, 2, width - 3, height - 3), 28, BUTTON_COLOURS[state])
    pen.text((width / 2, height / 2), textwrap.fill(label, 12), "white", _font(56), "mm", align="center")
    return _texture(context, picture)


def message_sign(context: moderngl.Context, messages: Sequence[Message]) -> moderngl.Texture:
    """As many lines as fit, standing on the picture's lower edge."""
    width, height = BOARD_PIXELS
    lines = [(line, is_fault) for text, is_fault in messages for line in textwrap.wrap(text, _LINE_LETTERS)]
    most = (height - 2 * _MARGIN) // _LINE_PIXELS
    if len(lines) > most:
        lines[most - 1 :] = [("The rest is in the window", True)]
    top = height - 2 * _MARGIN - len(lines) * _LINE_PIXELS
    picture = Image.new("RGBA", BOARD_PIXELS, (*_BOARD[:3], 0))
    pen = ImageDraw.Draw(picture)
    pen.rounded_rectangle((2, top, width - 3, height - 3), 28, _BOARD)
    for number, (line, is_fault) in enumerate(lines):
        middle = (width / 2, top + _MARGIN + (number + 0.5) * _LINE_PIXELS)
        pen.text(middle, line, _FAULT if is_fault else _PROMPT, _font(48), "mm")
    return _texture(context, picture)


@functools.cache
def _font(pixels: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(str(files("imgui_bundle") / "assets/fonts/Roboto/Roboto-Regular.ttf"), pixels)


def _texture(context: moderngl.Context, picture: Image.Image) -> moderngl.Texture:
    texture = context.texture(picture.size, 4, picture.tobytes("raw", "RGBA", 0, -1))
    texture.build_mipmaps()
    texture.repeat_x = texture.repeat_y = False
    texture.anisotropy = 8.0
    return texture
