"""A live study's protocol file, and the order in which it has each participant do things."""

import random
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct
from msgspec.structs import replace

from sim.errors import InputError, errors_about
from sim.files.names import distinct
from sim.files.settings import read_settings, unknown
from sim.hand.shape import Side
from sim.runtime import plugins
from sim.study.journal import Trial
from sim.tasks.task import TASK_VERSION, Task
from sim.tasks.task_file import SceneTask, load_task, scene_beside
from sim.world.meshes.shape import load_shape
from sim.world.scene import SCENE_VERSION, Scene, SceneObject

VERSION = 1
MOST_POINTS = 7  # of a scale, which must fit the headset's buttons
MOST_TRIALS = 2000  # for one participant
WHOLE_SCENE = "whole scene"  # stands for the object, in a trial of a task that names its own
_CODE = re.compile(r"([a-z]{0,2}|sub|subj|subject|participant|person|pilot|user)[-_ ]?\d+[a-z]?", re.IGNORECASE)

Name = Annotated[str, Meta(pattern=r"\S", max_length=80)]
Seconds = Annotated[float, Meta(ge=0, le=3600)]


class Person(Struct, frozen=True, forbid_unknown_fields=True):
    name: Name
    hand: Side = "right"
    hand_length_cm: Annotated[float, Meta(ge=10, le=26)] | None = None  # for a glove's calibration


class LiveCondition(Struct, frozen=True, forbid_unknown_fields=True):
    name: Name
    input: Annotated[str, Meta(pattern=r"\S", max_length=1000)]  # as for `glovesim run --input`
    grasp: Name = "caging"
    haptics: bool = True
    instructions: Annotated[str, Meta(max_length=200)] = ""  # shown at the change to this device


class Question(Struct, frozen=True, forbid_unknown_fields=True):
    text: Annotated[str, Meta(pattern=r"\S", max_length=200)]
    points: Annotated[int, Meta(ge=2, le=MOST_POINTS)] = MOST_POINTS
    low: Name = "not at all"
    high: Name = "very much"


class Protocol(
    Struct,
    frozen=True,
    forbid_unknown_fields=True,
    rename={"participants": "participant", "conditions": "condition", "questions": "question"},
):
    title: Name
    participants: Annotated[tuple[Person, ...], Meta(min_length=1, max_length=1000)]
    conditions: Annotated[tuple[LiveCondition, ...], Meta(min_length=1, max_length=16)]
    questions: Annotated[tuple[Question, ...], Meta(max_length=100)] = ()
    version: int = VERSION
    scene: str = "paper"
    objects: tuple[str, ...] = ()  # none: all of the scene's
    tasks: Annotated[tuple[str, ...], Meta(min_length=1, max_length=100)] = ("grasp", "move")  # names or files
    repeats: Annotated[int, Meta(ge=1, le=100)] = 1
    practice: Annotated[int, Meta(ge=0, le=100)] = 1  # trials of each task, before each condition
    time_limit_s: Annotated[float, Meta(ge=2, le=3600)] = 20.0  # for a task that has none of its own
    break_s: Seconds = 60.0  # the least, between conditions
    seed: int = 0


class TrialBlock(NamedTuple):
    condition: LiveCondition
    trials: list[Trial]


Setups = dict[tuple[str, str], SceneTask]  # for each object and task, with the scene as its trials have it


def load_protocol(path: Path) -> tuple[Protocol, Setups]:
    """The protocol with everything in it checked, and its kinds of trial."""
    try:
        protocol = read_settings(path, Protocol, VERSION)
    except InputError:
        if _is_a(path, Task, TASK_VERSION):
            raise InputError(f"{path}: it is a task; give a protocol that has this file among its `tasks`") from None
        if not _is_a(path, Scene, SCENE_VERSION):
            raise
        raise InputError(
            f"{path}: it is a scene, not a protocol; copy docs/example-protocol.toml, and give this file as its `scene`"
        ) from None
    with errors_about(path):
        return protocol, _checked_setups(protocol, path.parent)


def with_codes(protocol: Protocol, stored: Sequence[str] = ()) -> Protocol:
    """Results are for others to read, so a participant whose name is not a code is known by their place in the list.

    A name that a journal has `stored` already stays, so that its study can go on.
    """
    codes = distinct(
        each.name if _CODE.fullmatch(each.name.strip()) or each.name in stored else f"participant-{number:02}"
        for number, each in enumerate(protocol.participants, 1)
    )
    people = (replace(each, name=code) for each, code in zip(protocol.participants, codes, strict=True))
    return replace(protocol, participants=tuple(people))


def balanced_order(count: int, row: int) -> list[int]:
    """A row of Williams' Latin square, in which each condition follows each other equally often.

    It takes `count` rows or, where that is odd, twice as many: the second square is reversed.
    """
    first = [(step + 1) // 2 if step % 2 else -(step // 2) for step in range(count)]
    order = [(each + row) % count for each in first]
    return order[::-1] if count % 2 and row // count % 2 else order


def schedule(protocol: Protocol, setups: Setups, number: int) -> list[TrialBlock]:
    """What the participant at this place in the list does: for each condition, practice and then shuffled trials."""
    person, blocks = protocol.participants[number].name, []
    objects = {task: [name for name, own in setups if own == task] for _, task in setups}
    for index in balanced_order(len(protocol.conditions), number):
        condition = protocol.conditions[index]
        practice = [
            Trial(person, names[(repeat + turn) % len(names)], task, str(repeat + 1), condition.name, practice=True)
            for turn, (task, names) in enumerate(objects.items())
            for repeat in range(protocol.practice)
        ]
        trials = [
            Trial(person, name, task, str(repeat + 1), condition.name)
            for repeat in range(protocol.repeats)
            for name, task in setups
        ]
        draw = random.Random(f"{protocol.seed} {number} {index}").random  # the one method that never changes
        blocks.append(TrialBlock(condition, practice + sorted(trials, key=lambda trial: (int(trial.label), draw()))))
    return blocks


def _is_a(path: Path, layout: type[Struct], version: int) -> bool:
    try:
        return read_settings(path, layout, version) != Scene()
    except InputError:
        return False


def _checked_setups(protocol: Protocol, folder: Path) -> Setups:
    _check_distinct("participant", (each.name for each in protocol.participants))
    _check_distinct("condition", (each.name for each in protocol.conditions))
    _check_distinct("question", (each.text for each in protocol.questions))
    for condition in protocol.conditions:
        plugins.find("inputs", condition.input.partition(":")[0])
        plugins.find("grasp_rules", condition.grasp)
    scene = scene_beside(protocol.scene, folder)
    tasks = [load_task(name, scene, folder) for name in protocol.tasks]
    _check_distinct("task", (each.name for each in tasks))
    found = [((name, each.name), own) for each in tasks for name, own in _by_object(each, protocol).items()]
    objects = list(dict.fromkeys(name for (name, _), _ in found))
    setups = dict(sorted(found, key=lambda pair: objects.index(pair[0][0])))
    if (protocol.repeats * len(setups) + protocol.practice * len(tasks)) * len(protocol.conditions) > MOST_TRIALS:
        raise InputError(f"a participant would do over {MOST_TRIALS} trials; lower repeats")
    scenes = {each.scene for each in setups.values()}
    if len({each.table for each in scenes}) > 1:
        raise InputError("its tasks' scenes have different tables; give them all the same [table]")
    items = {item for each in scenes for item in each.objects}
    if len(scenes) > 1 and any(len(each.objects) > 1 for each in scenes) and any(item.softness for item in items):
        raise InputError("dents last for a whole session, so a study with a soft object can have only one scene")
    for item in items:
        load_shape(item)
    return setups


def _by_object(given: SceneTask, protocol: Protocol) -> dict[str, SceneTask]:
    """Where a task has no scene of its own and names no object, each is alone on the table in its turn."""
    if not given.task.takes_any_object:
        return {WHOLE_SCENE: given}
    scene, named = given.scene, given.task.named_objects
    items = [item for name in protocol.objects for item in _named(scene, name)]
    _check_distinct("object", (item.name for item in items))
    if given.is_own_scene or named or any(item.joints for item in items):
        return {item.name: given for item in items or given.candidates}
    alone = (replace(item, collision="hull") for item in items or scene.objects if not item.joints)
    return {item.name: given._replace(scene=replace(scene, objects=(item,))) for item in alone}


def _named(scene: Scene, name: str) -> list[SceneObject]:
    if found := [item for item in scene.objects if item.name.casefold() == name.strip().casefold()]:
        return found
    raise InputError(unknown("object", name, [item.name for item in scene.objects]))


def _check_distinct(what: str, names: Iterable[str]) -> None:
    seen = set()
    for name in names:
        if (key := name.strip().casefold()) in seen:
            raise InputError(f"the {what} {name!r} is there twice; remove or rename one")
        seen.add(key)
