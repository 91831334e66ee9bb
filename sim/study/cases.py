"""What a simulated study is made of: the conditions, and the motions that each of them is given."""

import hashlib
import math
import re
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from sim.errors import InputError
from sim.files.kinds import is_mcap
from sim.files.names import distinct
from sim.files.settings import unknown
from sim.hand.shape import HandShape, Side
from sim.inputs.clip_file import Clip, load_clip_with_object, loose_objects
from sim.inputs.reaches import lone_reach
from sim.inputs.reaches.grips import holdables
from sim.inputs.reaches.holds import OFFSET_M, OFFSET_TURN, fits_of
from sim.record.layout import SUFFIX, Episode
from sim.record.reader import Recording
from sim.runtime import plugins
from sim.study.journal import Trial
from sim.study.motions import Brief, TaskName, generated, recorded
from sim.study.recorded_pick_ups import pick_up
from sim.world.meshes.reader import WrongUnits
from sim.world.scene import Scene, SceneObject, Table
from sim.world.scene_file import load_scene, locate_all

PAPER_OBJECTS = ("mug", "racket", "bowl", "goose")
HAND_LENGTHS_M = (0.16, 0.205)  # from a small woman's to a large man's
LEFT_HANDED_ONE_IN = 5
UNREADABLE = "(unreadable)"
FOUND = "found"  # in place of the name of a grip
_OBJECT_SETTINGS = ("mass", "friction", "units", "up", "scale", "rotation", "softness")
_GOLDEN = (5**0.5 - 1) / 2  # its multiples spread any number of people evenly
_PERSON = re.compile(r"(?<![a-z0-9])(?:p|s|subject|participant)[-_]?\d+(?![a-z0-9])", re.IGNORECASE)


class SimulatedCondition(NamedTuple):
    via: str
    grasp: str


CONDITIONS = {
    "glove": SimulatedCondition("glove", "caging"),
    "optical": SimulatedCondition("optical", "caging"),
    "controller": SimulatedCondition("direct", "attach"),
    "friction": SimulatedCondition("direct", "friction"),
    "centroid": SimulatedCondition("direct", "centroid"),
    "direct": SimulatedCondition("direct", "caging"),
}


def find_condition(name: str) -> SimulatedCondition:
    """A built-in one, or `via+rule` from any installed package."""
    via, joined, grasp = (part.strip() for part in name.partition("+"))
    if not joined and name not in CONDITIONS:
        raise InputError(f"{unknown('condition', name, list(CONDITIONS))}, or give VIA+RULE")
    condition = SimulatedCondition(via, grasp) if joined else CONDITIONS[name]
    plugins.find("vias", condition.via)
    plugins.find("grasp_rules", condition.grasp)
    return condition


class Case(NamedTuple):
    """One motion, small enough to send to another process and make there."""

    person: str
    object: str
    task: TaskName
    label: str
    seed: int
    clip: str = ""  # a file; with none, `label` is a grip
    side: Side = "right"
    length: float = 0.0
    mesh: str = ""  # the clip's, or the item's
    episode: int | None = None  # where `clip` is a recording: which of its kept episodes, from 0
    item: SceneObject | None = None  # a user's own object

    def trial(self, condition: str) -> Trial:
        return Trial(self.person, self.object, self.task, self.label, condition)

    def pick_up(self) -> Clip:
        if self.episode is None:
            return load_clip_with_object(self.clip)
        recording = Recording(self.clip)
        return pick_up(recording, _kept_episodes(recording)[self.episode])

    def brief(self) -> Brief:
        if self.clip:
            return recorded(self.task, self.pick_up(), self.seed)
        return generated(self.task, self.item or f"{self.object}/{self.label}", self.side, self.length, self.seed)


Cases = tuple[list[Case], dict[str, Any]]  # with the settings that made them


def generated_cases(people: int, objects: Sequence[str], tasks: Sequence[TaskName], seed: int) -> Cases:
    """Each made-up person has a hand of their own, and does each task once with each object. Grips go by turns."""
    named = [name.lower() for name in objects if name.lower() in holdables()]
    items = _own_objects([name for name in objects if name.lower() not in holdables()], named)
    grips = {name: list(holdables()[name].grips) for name in named} | {name: [FOUND] for name in items}
    cases, (shortest, longest) = [], HAND_LENGTHS_M
    for number in range(people):
        person, length = f"S{number + 1:02}", shortest + (longest - shortest) * ((0.5 + number * _GOLDEN) % 1)
        side: Side = "right" if (number + 1) % LEFT_HANDED_ONE_IN else "left"
        for name, own in grips.items():
            for task in tasks:
                grip = own[number % len(own)]
                case = Case(person, name, task, grip, _seed(seed, number, name, task), side=side, length=length)
                cases.append(case._replace(item=items[name], mesh=items[name].mesh) if name in items else case)
    settings = {
        "seed": seed,
        "grips": grips,
        "miss": f"{OFFSET_M * 100:g} cm and {math.degrees(OFFSET_TURN):g}°",
        "hand lengths (m)": HAND_LENGTHS_M,
        "left-handed": f"one in {LEFT_HANDED_ONE_IN}",
    }
    described = {name: {key: getattr(item, key) for key in _OBJECT_SETTINGS} for name, item in items.items()}
    return cases, settings | ({"objects": described} if items else {})


def _own_objects(names: Sequence[str], taken: Sequence[str]) -> dict[str, SceneObject]:
    """Those of mesh files and scene files, each with a name of its own. One that no hand can take is refused."""
    items: list[SceneObject] = []
    for name in names:
        if not (suffix := Path(name).suffix.lower()):
            raise InputError(f"{unknown('object', name, list(holdables()))}, or give a mesh or scene file")
        scene = load_scene(name) if suffix == ".toml" else _alone(name)
        if not (loose := loose_objects(scene)):
            raise InputError(f"{name}: it has no loose object; give one that is neither fixed nor jointed")
        items += loose
    for item in items:
        try:
            fits_of(lone_reach(item).item, "", HandShape.typical("right"))
        except WrongUnits as error:
            raise InputError(f"{error}. --object takes a scene file too") from None
    labels = distinct([*taken, *(_printable(item.name) for item in items)])
    return dict(zip(labels[len(taken) :], items, strict=True))


def _alone(mesh: str) -> Scene:
    return Scene(objects=locate_all([SceneObject(mesh, name=Path(mesh).stem)], Path(), Table()))


def clip_cases(paths: Sequence[str], tasks: Sequence[TaskName], seed: int) -> Cases:
    """Each task from each clip, and from each episode of a recording. A bad file fails later, as its trials run."""
    cases, digests = [], []
    files, codes = sorted({Path(path).resolve() for path in paths}), dict[str, str]()
    for file, label in zip(files, _labels(files), strict=True):
        if not file.is_file():
            raise InputError(f"{file}: no clip is there; give clips, recordings, folders of them, or a .toml protocol")
        person = found[0].lower() if (found := _PERSON.search(file.stem)) else _printable(file.parent.name)
        is_recording = is_mcap(file) or file.suffix.lower() == SUFFIX
        unread = Case(person, UNREADABLE, tasks[0], label, 0, str(file), episode=0 if is_recording else None)
        try:
            with file.open("rb") as stream:
                digests.append(hashlib.file_digest(stream, "sha256").hexdigest())
            pick_ups = list(_episodes(unread, codes)) if is_recording else [_with_object(unread)]
        except (InputError, OSError):
            pick_ups = [unread]
        digests += [person, label]  # a renamed clip would be new trials, beside its old ones
        cases += [each._replace(task=task, seed=_seed(seed, each.label, task)) for each in pick_ups for task in tasks]
    digest = hashlib.sha256(repr(digests).encode()).hexdigest()[:16]
    return cases, {"seed": seed, "clips": len(cases) // len(tasks), "clips' digest": digest}


def _episodes(case: Case, codes: dict[str, str]) -> Iterator[Case]:
    """A report is for others to read, so a participant whose name is not a code gets a number, which `codes` keeps."""
    recording = Recording(case.clip)
    if name := recording.header.participant.strip().casefold():
        code = name if _PERSON.fullmatch(name) else codes.setdefault(name, f"person {len(codes) + 1}")
        case = case._replace(person=code)
    for index, episode in enumerate(_kept_episodes(recording)):
        label = f"{case.label}, episode {episode.number}" if len(recording.episodes) > 1 else case.label
        own = case._replace(label=label, episode=index)
        with suppress(InputError):
            own = own._replace(object=_printable(pick_up(recording, episode).scene.objects[0].name))
        yield own


def _kept_episodes(recording: Recording) -> list[Episode]:
    if kept := [episode for episode in recording.episodes if not episode.discarded]:
        return kept
    raise InputError(f"{recording.path}: all of its episodes were discarded; leave it out")


def _with_object(case: Case) -> Case:
    item = case.pick_up().scene.objects[0]
    return case._replace(object=_printable(item.name), mesh=item.mesh)


def _labels(files: Sequence[Path]) -> list[str]:
    """Each file's name, with only as many folders as tell it from the others."""
    ends = [[_printable("/".join(file.parts[-n:])) for n in range(1, len(file.parts) + 1)] for file in files]
    counts = Counter(end for own in ends for end in own)
    return [next((end for end in own if counts[end] == 1), own[-1]) for own in ends]


def _seed(*parts: object) -> int:
    return zlib.crc32(repr(parts).encode())


def _printable(name: str) -> str:
    return name.encode(errors="replace").decode()
