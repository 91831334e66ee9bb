"""Fitting the virtual table to the real room, by the user's head or by a hand that rests on their desk."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np

from sim.avatar.limbs.torso import facing
from sim.errors import InputError
from sim.frame import Frame, HandSample, Recentre, Status
from sim.hand.capsules import capsules
from sim.inputs.steamvr.connection import ROOM_TO_WORLD
from sim.inputs.steamvr.table_place import is_located, load_place, save_place
from sim.participant import StatusFilter
from sim.rig.poses import compose, pose
from sim.rig.rotations import from_rotation_vector, quat, rotate, unrotate
from sim.rig.vectors import ZERO, Vec, sub, vec
from sim.session.live.remote import RemoteSession
from sim.view.controls import Button

NAME = "placing the table"
BEHIND_EDGE_M = 0.12  # where a seated person's eyes are
INSIDE_EDGE_M = 0.05  # where the wrist is put, so that the fingers are clear of the objects
FLAT_COSINE = math.cos(math.radians(25))  # a palm on a desk slopes up to its knuckles
FLAT_M = 0.04  # between the highest and lowest of the wrist and fingertips; the thumb may lie lower
WRIST_AND_FINGERTIPS = [0, 8, 12, 16, 20]
PULLED = 0.5  # of a trigger's travel; a controller that has been put aside keeps still too
STILL_M, STILL_S = 0.004, 1.5
BELOW_EYES_M = 0.25  # any higher, and it is a hand waiting in the air
SLIDE_M = 0.15
PATIENCE_S, FAULT_SHOWN_S = 20.0, 8.0

PLACE_PROMPT = "Lay your hand flat where the table's near edge should be, fingers pointing across it, and keep it still"
HEIGHT_PROMPT = "Lay your hand flat on the real desk and keep it still"
TURN_PROMPT = "Lay your hand flat on the desk, near you, and keep it still"
SLIDE_PROMPT = "Now slide it straight away from you, by a hand's length or more, and keep it still"
CONTROLLER_HINT = ". Rest a controller there, pointing ahead, with its trigger pulled"
NOT_MOVED = "the table has not moved, as no tracked hand lay flat and still; check its tracker, and try again"


class TablePlacer:
    """Its buttons send a `Recentre`. Give it every frame.

    The place is `kept` for later sessions in SteamVR's room. WebXR's room starts wherever the user is.
    """

    def __init__(self, session: RemoteSession, kept: bool = True) -> None:
        self.room_to_world, self._kept = np.array(ROOM_TO_WORLD), kept
        self.head_to_world: np.ndarray | None = None  # a headset's view keeps this up to date
        with suppress(InputError):  # the session reports it, and so does the next save
            if kept and (place := load_place()):
                self.room_to_world = np.array(place.room_to_world)
        self.head_buttons = [
            Button("Recentre", self._recentre),
            Button("Table height", partial(self._toggle, HEIGHT_PROMPT, self._set_height)),
        ]
        self.hand_buttons = [
            Button("Place table", partial(self._toggle, PLACE_PROMPT, self._place)),
            Button("Turn table", partial(self._toggle, TURN_PROMPT, self._begin_slide)),
        ]
        self._session, self._near_edge = session, -session.scene.table.size[1] / 2
        self._on_rest: Callable[[HandSample], None] | None = None
        self._still: dict[str, tuple[float, np.ndarray]] = {}  # for each hand: since when, and where
        self._place_in_session: tuple[float, ...] | None = None
        self._prompt = self._fault = ""
        self._time, self._expires, self._told = 0.0, math.inf, StatusFilter(Status(NAME))

    def take(self, frame: Frame) -> bool:
        """Returns whether the room has just moved."""
        moved, self._time = frame.state.room_to_world != self._place_in_session, frame.time
        if moved:
            self._place_in_session = frame.state.room_to_world
            self.room_to_world, self._still = np.array(self._place_in_session), {}
        if frame.time > self._expires:
            self._finish(NOT_MOVED if self._on_rest else "")
        for hand in self._resting(frame) if self._on_rest else ():
            if self._on_rest:
                self._on_rest(hand)
        has_controller = any(hand.trigger is not None for hand in frame.hands.values())
        prompt = self._prompt and self._prompt + CONTROLLER_HINT * has_controller
        for status in self._told.changes(Status(NAME, prompt=prompt, faults=(self._fault,) if self._fault else ())):
            self._session.send(status)
        return moved

    def _toggle(self, prompt: str, on_rest: Callable[[HandSample], None]) -> None:
        if self._on_rest:
            self._finish()
        else:
            self._await(prompt, on_rest)

    def _await(self, prompt: str, on_rest: Callable[[HandSample], None]) -> None:
        self._prompt, self._fault, self._on_rest, self._still = prompt, "", on_rest, {}
        self._expires = self._time + PATIENCE_S

    def _finish(self, fault: str = "") -> None:
        self._prompt, self._fault, self._on_rest = "", fault, None
        self._expires = self._time + FAULT_SHOWN_S if fault else math.inf

    def _resting(self, frame: Frame) -> list[HandSample]:
        before, self._still, resting = self._still, {}, []
        for side, hand in frame.hands.items():
            wrist = hand.joints[0, :3]
            in_the_air = self.head_to_world is not None and wrist[2] > self.head_to_world[2] - BELOW_EYES_M
            since, place = before.get(side, (frame.time, wrist))
            if is_located(hand) and _is_laid_down(hand) and not in_the_air and math.dist(place, wrist) < STILL_M:
                self._still[side] = since, place
                if hand.time - since >= STILL_S:
                    resting.append(hand)
        return resting

    def _recentre(self) -> None:
        """The head then faces the table from its near edge. The table keeps its height."""
        if (head := self.head_to_world) is not None:
            self._move((head[0], head[1], 0.0), (0.0, self._near_edge - BEHIND_EDGE_M, 0.0), facing(head))

    def _set_height(self, hand: HandSample) -> None:
        self._move((0.0, 0.0, _underside(hand)), ZERO, 0.0)

    def _place(self, hand: HandSample) -> None:
        x, y, _ = hand.joints[0, :3]
        ahead = rotate(quat(hand.joints[0, 3:]), (1.0, 0.0, 0.0))
        self._move((x, y, _underside(hand)), (0.0, self._near_edge + INSIDE_EDGE_M, 0.0), _heading(ahead))

    def _begin_slide(self, first: HandSample) -> None:
        """For a glove that does not know which way it points, but whose tracker knows which way it moves."""
        start = vec(first.joints[0, :3])

        def turn(hand: HandSample) -> None:
            slide = sub(vec(hand.joints[0, :3]), start)
            if hand.side == first.side and math.hypot(*slide[:2]) > SLIDE_M:
                self._move(start, start, _heading(slide))

        self._await(SLIDE_PROMPT, turn)

    def _move(self, point: Vec, to: Vec, heading: float) -> None:
        """Turn and slide the room, so that `point` comes to `to` and `heading` points along +Y."""
        turn = from_rotation_vector((0.0, 0.0, -heading))
        position, orientation = compose((sub(to, rotate(turn, point)), turn), pose(self.room_to_world))
        command = Recentre(tuple(np.r_[position, orientation].tolist()))
        self._session.send(command)
        try:
            if self._kept:
                save_place(command)
        except InputError as error:
            self._finish(f"the table has moved, but only for this session: {error}")
        else:
            self._finish()


def _is_laid_down(hand: HandSample) -> bool:
    if hand.trigger is not None:
        return hand.trigger > PULLED
    palm_down = unrotate(quat(hand.joints[0, 3:]), (0.0, 0.0, 1.0))[2] > FLAT_COSINE
    return bool(palm_down and np.ptp(hand.joints[WRIST_AND_FINGERTIPS, 2]) <= FLAT_M)


def _underside(hand: HandSample) -> float:
    """The height of the lowest point of a flat hand's palm, or of any part of a hand round a controller."""
    parts = capsules(hand.joints)[: 4 if hand.trigger is None else None]
    return float((parts[:, [2, 5]] - parts[:, 6:]).min())


def _heading(direction: Vec) -> float:
    """The turn about Z from +Y to it."""
    return math.atan2(-direction[0], direction[1])
