"""The files in a LeRobot export from which the environment starts its episodes. LeRobot itself does not read them."""

import functools
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from sim.errors import InputError
from sim.learning.observations import LAYOUT_VERSION, FeatureLayout
from sim.learning.start import EpisodeStart
from sim.world.scene_file import locate_all

FOLDER = "meta/glovesim"  # meshes are named relative to it
LAYOUT_FILE, START_FILE = f"{FOLDER}/layout.json", f"{FOLDER}/episode-{{:06d}}.json"
MOST_BYTES = 2**24
Stored = TypeVar("Stored")


class _Versioned(msgspec.Struct):
    version: int


class StoredStarts:
    def __init__(self, root: str | Path) -> None:
        self.root = Path(root)
        if (version := self._read(LAYOUT_FILE, _Versioned).version) > LAYOUT_VERSION:
            raise InputError(f"{root}: version {version} is newer than this glovesim reads ({LAYOUT_VERSION}); upgrade")
        self.layout = self._read(LAYOUT_FILE, FeatureLayout)
        self.start = functools.lru_cache(maxsize=1024)(self._start)
        self.count = len(list((self.root / FOLDER).glob("episode-*.json")))

    def _start(self, episode: int) -> EpisodeStart:
        """With every mesh as an absolute path."""
        start = self._read(name := START_FILE.format(episode), EpisodeStart)
        scene, layout = start.scene, self.layout
        if not (
            len(scene.objects) == len(start.object_names) == len(start.poses)
            and 0 <= start.main_object < max(len(scene.objects), 1)
            and bool(start.hands) != bool(layout.robot)
            and set(start.object_names) <= set(layout.objects)
            and {joint.name for item in scene.objects for joint in item.joints} <= set(layout.joints)
            and tuple(camera.name for camera in scene.cameras) == layout.cameras
        ):
            raise InputError(f"{self.root / name}: it does not fit the rest of the dataset; export again")
        return replace(start, scene=replace(scene, objects=locate_all(scene.objects, self.root / FOLDER, scene.table)))

    def _read(self, name: str, kind: type[Stored]) -> Stored:
        try:
            with (self.root / name).open("rb") as file:
                return msgspec.json.decode(file.read(MOST_BYTES).removeprefix(b"\xef\xbb\xbf"), type=kind)
        except OSError as error:
            remedy = "give a folder that this version's `glovesim export --to lerobot` wrote"
            raise InputError(f"{self.root / name}: {error.strerror}; {remedy}") from None
        except (msgspec.MsgspecError, RecursionError, UnicodeError) as error:
            raise InputError(f"{self.root / name}: it is damaged ({error!s:.80}); export again") from None
