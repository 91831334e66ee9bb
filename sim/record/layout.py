"""What writer and reader agree on. Raise `FORMAT_VERSION` only for a change that an older reader would misread."""

from typing import Annotated, Any, NamedTuple

from msgspec import Meta, Struct

FORMAT_VERSION = 3
SUFFIX = ".mcap"
BLOCK_S = 0.5  # the most that a crash loses, besides the frames on their way to the writer
BLOCK_TOPIC = "/glovesim/blocks"
# Names of metadata records, each of which holds JSON under `json`.
HEADER, EPISODE, LABEL, SETTINGS = "glovesim", "episode", "label", "settings"
# Names of attachments, or how they begin.
SCENE, MESHES, SHAPES, ROBOTS = "scene", "meshes/", "shapes/", "robots/"


class Header(Struct, frozen=True):
    id: str  # random, so that a copy is known for one
    software: str
    started_ns: Annotated[int, Meta(ge=0, le=2**63 - 1)]  # Unix time
    first_tick: Annotated[int, Meta(ge=0)]  # a recording may start in the middle of a session
    tick_hz: Annotated[int, Meta(ge=30, le=10_000)]
    grasp: str
    participant: str = ""
    task: str = ""
    notes: str = ""


class EpisodeMark(Struct, frozen=True):
    """One episode ends, and the next begins at this tick."""

    tick: int
    task: str
    discards: bool  # the one that ends


class EpisodeLabel(Struct, frozen=True):
    """For the episode that has this tick. Its last label counts."""

    tick: int
    task: str
    success: bool | None
    reason: str


class Settings(Struct, frozen=True):
    tick: int
    sources: dict[str, dict[str, Any]]


class Episode(NamedTuple):
    number: int  # from 1
    start: int  # in ticks from the start of the recording
    stop: int  # the first tick after it
    task: str
    discarded: bool
    success: bool | None = None  # None: it was not judged
    reason: str = ""  # for a failure
