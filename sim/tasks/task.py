"""What a task holds. The structs are also the layout of a task file (docs/tasks.md)."""

from collections.abc import Callable
from typing import Annotated, Literal

from msgspec import Meta, Struct

from sim.frame import Frame
from sim.world.scene import MOST_OBJECTS, Coordinate, SceneObject, Value

TASK_VERSION = 1
MOST_STEPS, MOST_CONDITIONS, MOST_NAMED = 100, 20, 50  # the last two in one step, which is tested within one tick
TABLE = "table"

Name = Annotated[str, Meta(pattern=r"\S", max_length=80)]
Names = Name | Annotated[tuple[Name, ...], Meta(min_length=1, max_length=MOST_NAMED)]
Words = Annotated[str, Meta(max_length=300)]
Metres = Annotated[float, Meta(ge=0, le=2)]
TimeLimit = Annotated[float, Meta(gt=0, le=3600)]
Shift = Annotated[tuple[Metres, ...], Meta(min_length=2, max_length=2)]  # a fixed tuple here crashes msgspec 0.23
Place = Annotated[tuple[Coordinate, ...], Meta(min_length=2, max_length=3)]


class Condition(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True, kw_only=True):
    """All that is given must be true at once. `False` asks for the opposite."""

    object: Names | None = None  # None: the task's
    count: Annotated[int, Meta(ge=1)] | None = None  # how many of several objects must meet it; None: all
    lifted: Metres | None = None  # its lowest point, above where it lay
    held: Literal["left", "right", "both", "other"] | bool | None = None
    released: bool | None = None
    inside: Name | None = None
    share: Annotated[float, Meta(gt=0, le=1)] = 0.25  # of its surface, for `inside`
    on: Name | None = None
    upright: Literal["as it stood"] | bool | None = None
    tilt: Annotated[float, Meta(gt=0, le=180)] = 20.0  # degrees, for `upright`
    near: Name | Place | None = None
    across: Metres | None = None  # like `near` a place, which is this far from its start, towards the table's middle
    within: Metres = 0.05  # for `near` and `across`
    in_sight: bool | None = None
    at_rest: bool | None = None
    speed: Annotated[float, Meta(gt=0, le=10)] = 0.02  # m/s, for `at_rest`; people set things down faster than this
    joint: Name | None = None
    at_least: Value | None = None  # metres for a slider, else degrees
    at_most: Value | None = None

    @property
    def is_about_objects(self) -> bool:
        tests = (self.lifted, self.held, self.released, self.inside, self.on, self.upright, self.near, self.across)
        return tests.count(None) < len(tests) or self.in_sight is not None or self.at_rest is not None


class Step(Condition, frozen=True, forbid_unknown_fields=True, omit_defaults=True, kw_only=True):
    also: Annotated[tuple[Condition, ...], Meta(max_length=MOST_CONDITIONS)] = ()
    for_s: Annotated[float, Meta(ge=0, le=3600)] = 0.0  # without a break
    time_limit_s: TimeLimit | None = None  # from the end of the step before
    instructions: Words = ""  # shown in place of the task's
    failure: Name | None = None  # the reason that is reported if the attempt ends here; None: what was lacking

    @property
    def conditions(self) -> tuple[Condition, ...]:
        return (self, *self.also)


class PythonStep(Step, frozen=True, kw_only=True):
    """A step that also needs a function of the frame to be true. Its docstring is its criterion in reports."""

    test: Callable[[Frame], bool]


class Start(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Several objects move as one, turning about the first."""

    object: Names | None = None
    shift: Metres | Shift = 0.0  # the most, either way along X and Y
    turn: Annotated[float, Meta(ge=0, le=180)] = 0.0  # the most degrees, either way about Z


class Task(
    Struct,
    frozen=True,
    forbid_unknown_fields=True,
    omit_defaults=True,
    kw_only=True,
    rename={"steps": "step", "starts": "start", "objects": "object"},
):
    instructions: Annotated[str, Meta(pattern=r"\S", max_length=300)]
    steps: Annotated[tuple[Step, ...], Meta(min_length=1, max_length=MOST_STEPS)]
    version: int = TASK_VERSION
    name: Name | None = None  # None: its file's or its entry point's
    scene: str = ""
    objects: Annotated[tuple[SceneObject, ...], Meta(max_length=MOST_OBJECTS)] = ()  # after the scene's
    starts: Annotated[tuple[Start, ...], Meta(max_length=MOST_NAMED)] = ()
    time_limit_s: TimeLimit | None = None
    may_drop: bool = True
    may_set_down: bool = True

    @property
    def conditions(self) -> list[Condition]:
        return [condition for step in self.steps for condition in step.conditions]

    @property
    def named_objects(self) -> list[str]:
        """Those that its conditions name, in order. `TABLE` is left out."""
        given = (own for each in self.conditions for own in (each.object, each.inside, each.on, each.near))
        names = (name for own in given for name in (own if isinstance(own, tuple) else [own]))
        return list(dict.fromkeys(name for name in names if isinstance(name, str) and name != TABLE))

    @property
    def takes_any_object(self) -> bool:
        """Whether some condition names no object, and so is about the one that each attempt is given."""
        return any(each.object is None and each.is_about_objects for each in self.conditions)


def names_in(given: str | tuple[str, ...] | None, default: str = "") -> tuple[str, ...]:
    if given is None:
        return (default,) if default else ()
    return (given,) if isinstance(given, str) else given


def filled_in(instructions: str, thing: str, hand: str) -> str:
    return instructions.replace("{hand}", hand).replace("{object}", thing)
