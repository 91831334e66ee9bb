"""Finding a task, and checking it against the scene in which it is to be done."""

import math
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from sim.errors import InputError, errors_about
from sim.files.settings import BACKSLASH_REMEDY, read_settings, unknown
from sim.runtime import plugins
from sim.tasks.task import MOST_NAMED, TABLE, TASK_VERSION, Condition, PythonStep, Task, names_in
from sim.world.scene import MOST_OBJECTS, Scene, SceneObject
from sim.world.scene_file import load_scene, locate_all

Tested = TypeVar("Tested", bound=Condition)

_BUILT_IN = Path(str(files("glovesim_scenes"))) / "tasks"
_TOLERANCES = {
    "share": ("inside",),
    "tilt": ("upright",),
    "within": ("near", "across"),
    "speed": ("at_rest",),
    "at_least": ("joint",),
    "at_most": ("joint",),
}


class SceneTask(NamedTuple):
    """A task with its scene. Every name in it is spelt as the scene spells it."""

    name: str
    task: Task
    scene: Scene
    is_own_scene: bool

    @property
    def candidates(self) -> list[SceneObject]:
        """What a task for any object may be given: the loose objects that it does not name."""
        named = self.task.named_objects
        return [item for item in self.scene.objects if not (item.fixed or item.joints or item.name in named)]


def task_names() -> list[str]:
    return sorted({*(file.stem for file in _BUILT_IN.glob("*.toml")), *plugins.names("tasks")})


def load_task(name: str | Path | Task, scene: Scene | None = None, folder: Path = Path()) -> SceneTask:
    """A task file, a built-in task or an entry point's. `scene` is for a task that has none; by default `paper`."""
    source = name
    if isinstance(name, Task):
        task, source = name, name.name or "task"
    elif (word := str(name).strip().lower()) in plugins.names("tasks"):
        task, source = plugins.find("tasks", word), word
        if not isinstance(task, Task):
            raise InputError(f"task {word}: its entry point gives a {type(task).__name__}; it must name a Task")
    elif not Path(word).suffix and word not in task_names():
        raise InputError(f"{unknown('task', str(name), task_names())}, or give a .toml file's path")
    else:
        source = _path(str(name), folder) if Path(word).suffix else _BUILT_IN / f"{word}.toml"
        task, folder = read_settings(source, Task, TASK_VERSION), source.parent
    with errors_about(source):
        own = _own_scene(task, folder)
        scene = own or scene or load_scene()
        found = SceneTask(task.name or Path(str(source)).stem, _checked(task, scene), scene, own is not None)
        if task.takes_any_object and not found.candidates:
            raise InputError("its scene has no loose object to do it with; add one")
        return found


def scene_beside(name: str, folder: Path) -> Scene:
    """A built-in scene, or a file's whose path is relative to this folder."""
    return load_scene(_path(name, folder) if Path(name).suffix else name)


def _path(name: str, folder: Path) -> Path:
    if not name.isprintable():
        raise InputError(f"{name!r}: a backslash there became a control character; {BACKSLASH_REMEDY}")
    return folder / name.strip().replace("\\", "/")


def _own_scene(task: Task, folder: Path) -> Scene | None:
    if not (task.scene or task.objects):
        return None
    scene = scene_beside(task.scene, folder) if task.scene else Scene()
    if len(scene.objects) + len(task.objects) > MOST_OBJECTS:
        raise InputError(f"over {MOST_OBJECTS} objects, with its scene's; take some out")
    return replace(scene, objects=locate_all(task.objects, folder, scene.table, scene.objects))


def _checked(task: Task, scene: Scene) -> Task:
    names, steps, starts = [item.name for item in scene.objects], [], []
    for number, step in enumerate(task.steps, 1):
        with errors_about(f"step {number}"):
            also = tuple(_checked_condition(each, scene) for each in step.also)
            is_empty = not (step.is_about_objects or step.joint)
            own = step if is_empty and (also or isinstance(step, PythonStep)) else _checked_condition(step, scene)
            steps.append(replace(own, also=also))
            if sum(len(names_in(each.object)) for each in step.conditions) > MOST_NAMED:
                raise InputError(f"it tests over {MOST_NAMED} objects; split it into several steps")
    for number, start in enumerate(task.starts, 1):
        if start.object is None and not task.takes_any_object:
            raise InputError(f"start {number}: it names no object; add `object`")
        moved = dict.fromkeys(_spelt(name, names, f"start {number}: ") for name in names_in(start.object))
        if link := next((item for item in scene.objects if item.parent and item.name in moved), None):
            raise InputError(f"start {number}: {link.name!r} moves with its parent; name {link.parent!r}")
        starts.append(replace(start, object=tuple(moved) or None))
    return replace(task, steps=tuple(steps), starts=tuple(starts))


def _checked_condition(condition: Tested, scene: Scene) -> Tested:
    names = [item.name for item in scene.objects]
    for tolerance, tests in _TOLERANCES.items():
        is_given = getattr(condition, tolerance) != getattr(Condition(), tolerance)
        if is_given and all(getattr(condition, test) is None for test in tests):
            raise InputError(f"`{tolerance}` belongs to `{tests[0]}`; add that, or take it out")
    if not (condition.is_about_objects or condition.joint):
        raise InputError("it asks for nothing; add held, released, lifted, inside, on, near, upright, at_rest or joint")
    least, most = condition.at_least, condition.at_most
    if condition.joint and least is None and most is None:
        raise InputError("`joint` needs a value; add `at_least` or `at_most`")
    if least is not None and most is not None and least > most:
        raise InputError("`at_least` is more than `at_most`; swap them")
    if condition.released and (condition.held or condition.in_sight is not None):
        raise InputError("an object cannot be in the hand and released at once; make them two steps")
    if condition.joint:
        condition = replace(condition, joint=_checked_joint(condition, scene))
    own = tuple(dict.fromkeys(_spelt(name, names) for name in names_in(condition.object)))
    if (condition.count or 1) > max(len(own), 1):
        raise InputError(f"`count` is {condition.count}, which is more than the objects that it names; lower it")
    fixed = [item.name for item in scene.objects if item.fixed and item.name in own]
    if fixed and (condition.held or condition.lifted or condition.inside or condition.across):
        raise InputError(f"{fixed[0]!r} is fixed, so no hand can move it; name a loose object")
    if isinstance(condition.near, tuple) and not scene.table.is_under(*condition.near[:2]):
        raise InputError(f"`near` is {list(condition.near)}, which is off the table; give metres from its middle")
    others = {
        key: _spelt(other, [*names, TABLE] if key == "on" else names)
        for key in ("inside", "on", "near")
        if isinstance(other := getattr(condition, key), str)
    }
    for key, other in others.items():
        if other in own:
            raise InputError(f"{other!r} cannot be {key} itself; name another object")
    return replace(condition, object=own or None, **others)


def _checked_joint(condition: Condition, scene: Scene) -> str:
    joints = {joint.name: joint for item in scene.objects for joint in item.joints}
    if not joints:
        raise InputError(f"it names the joint {condition.joint!r}, and its scene has none; give a `scene` that has")
    joint = joints[_spelt(str(condition.joint), list(joints), what="joint")]
    low, high = joint.limits or (-math.inf, math.inf)
    least, most = condition.at_least, condition.at_most
    if (least is not None and least > high) or (most is not None and most < low):
        unit = "metres" if joint.type == "slider" else "degrees"
        raise InputError(f"{joint.name} moves only from {low:g} to {high:g} {unit}; give a value between those")
    return joint.name


def _spelt(given: str, names: Sequence[str], place: str = "", what: str = "object") -> str:
    alike = (name for name in names if name.casefold() == given.strip().casefold())
    if found := given if given in names else next(alike, ""):
        return found
    raise InputError(place + unknown(what, given, list(names)))
