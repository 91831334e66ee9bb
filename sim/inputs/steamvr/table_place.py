"""Where the table is in SteamVR's room: kept between sessions, and checked against where the hands are."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import platformdirs

from sim.errors import InputError
from sim.files.settings import read_settings
from sim.files.whole_file import write_whole
from sim.frame import Command, Frame, HandSample, Recentre, Sample, Status
from sim.inputs.source import Source
from sim.inputs.steamvr.connection import is_tracking_the_room
from sim.participant import StatusFilter, handles
from sim.world.scene import Table

NAME = "table"  # of its `Status`, which only a session that is tracked by SteamVR has
VERSION = 1
REACH_M = 0.6  # a hand up to this high above the table is at it
FAR_M, NEAR_M = 0.6, 0.4  # from that space, with hysteresis; a seated person's hand hangs 0.4 m below the top
FAR_FOR_S = 2.0

_Metres = Annotated[float, msgspec.Meta(ge=-1000, le=1000)]


class _PlaceFile(msgspec.Struct, kw_only=True):
    version: Literal[1] = 1
    room_origin: tuple[_Metres, _Metres, _Metres]
    room_turn_degrees: Annotated[float, msgspec.Meta(ge=-360, le=360)]


def place_path() -> Path:
    return platformdirs.user_config_path("glovesim", appauthor=False) / "table.toml"


def load_place() -> Recentre | None:
    """The last place that the table was given, if it has had one."""
    if not place_path().exists():
        return None
    try:
        file = read_settings(place_path(), _PlaceFile, VERSION)
    except InputError as error:
        raise InputError(f"{error}; or delete the file, and place the table again") from None
    half = math.radians(file.room_turn_degrees) / 2
    return Recentre((*file.room_origin, 0.0, 0.0, math.sin(half), math.cos(half)))


def save_place(place: Recentre) -> None:
    """The room stays level, so one angle gives its turn. A file that cannot be read is refused, not replaced."""
    load_place()
    x, y, z, _, _, sine, cosine = place.room_to_world
    degrees = math.remainder(math.degrees(2 * math.atan2(sine, cosine)), 360)
    text = f"version = {VERSION}\nroom_origin = [{x:.5f}, {y:.5f}, {z:.5f}]\nroom_turn_degrees = {degrees:.4f}\n"
    write_whole(place_path(), text.encode(), overwrite=True)


def is_located(hand: HandSample) -> bool:
    """Whether its palm's place was measured. A glove with no tracker only stands in a default place."""
    return not hand.inferred & 1


class TableGuide(Source):
    """Once SteamVR tracks an input, this sends the kept place as a `Recentre`, and tells a hand that is far away."""

    def __init__(self, table: Table) -> None:
        self._table, self._active, self._placed = table, False, False
        self._kept: Recentre | None = None
        self._file_fault = self._far_fault = ""
        self._near_at: float | None = None
        self._status = StatusFilter()
        try:
            self._kept = load_place()
        except InputError as error:
            self._file_fault = str(error)

    def commands(self) -> Sequence[Command]:
        self._active = is_tracking_the_room()
        return (self._kept,) if self._active and self._kept and not self._placed else ()

    @handles(Recentre)
    def _note_placed(self, _: Recentre) -> None:
        self._placed, self._file_fault, self._far_fault, self._near_at = True, "", "", None

    def poll(self, time: float) -> Sequence[Sample]:
        if not (self._active or self._status.last):
            return ()
        faults = tuple(filter(None, (self._file_fault, self._far_fault)))
        return self._status.changes(Status(NAME, "placed" if self._placed else "not placed yet", faults=faults))

    def take(self, frame: Frame) -> None:
        offsets = [self._offset(hand) for hand in frame.hands.values() if is_located(hand)] if self._active else []
        beside, above = min(offsets, key=lambda offset: math.hypot(*offset), default=(0.0, 0.0))
        if self._near_at is None or math.hypot(beside, above) < (NEAR_M if self._far_fault else FAR_M):
            self._near_at, self._far_fault = frame.time, ""
        elif frame.time > self._near_at + FAR_FOR_S and not self._far_fault:
            metres, where = max((beside, "away from"), (-above, "below"), (above + REACH_M * (above > 0), "above"))
            self._far_fault = (
                f"the hand is {metres:.1f} m {where} the table; "
                "press Place table in the window, or Recentre and Table height in the headset"
            )

    def _offset(self, hand: HandSample) -> tuple[float, float]:
        """How far the wrist is outside the space over the table: sideways, and upwards."""
        (x, y, z), (width, depth) = hand.joints[0, :3].tolist(), self._table.size
        return math.hypot(max(abs(x) - width / 2, 0), max(abs(y) - depth / 2, 0)), z - min(max(z, 0), REACH_M)
