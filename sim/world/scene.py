"""What a scene holds. The structs are also the layout of a scene file (docs/scenes.md)."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import force_setattr, replace

from sim.files.names import distinct, file_stem

SCENE_VERSION = 1
MOST_OBJECTS = 1000
MOST_PARTS_OF_OBJECT = 1000
MOST_CAMERAS = 64
MODEL_SUFFIXES = (".urdf", ".xml", ".mjcf", ".xacro")
METRES_PER_UNIT = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254}

Coordinate = Annotated[float, Meta(ge=-1000, le=1000)]
Point = tuple[Coordinate, Coordinate, Coordinate]
Extent = Annotated[float, Meta(gt=0, le=1000)]
Share = Annotated[float, Meta(ge=0, le=1)]
Colour = tuple[Share, Share, Share]
Factor = Annotated[float, Meta(gt=0, le=1e6)]
# One number for all axes, or one for each. With `tuple[Factor, Factor, Factor]` in the union, msgspec 0.23 crashes.
Scale = Factor | Annotated[tuple[Factor, ...], Meta(min_length=3, max_length=3)]
Size = Extent | Annotated[tuple[Extent, ...], Meta(min_length=3, max_length=3)]
Primitive = Literal["box", "cylinder", "sphere"]
Friction = Annotated[float, Meta(ge=0, le=10)]


class Table(Struct, frozen=True, forbid_unknown_fields=True):
    """Its top is centred on the origin. The user stands towards -Y and faces +Y."""

    size: tuple[Extent, Extent] = (1.6, 0.9)
    height: Extent = 0.75  # above the floor
    friction: Friction = 0.8
    colour: Colour = (0.62, 0.47, 0.33)

    def is_under(self, x: float, y: float) -> bool:
        return bool(abs(x) <= self.size[0] / 2 and abs(y) <= self.size[1] / 2)


class Light(Struct, frozen=True, forbid_unknown_fields=True):
    position: Point
    colour: Colour = (1.0, 1.0, 1.0)
    strength: Annotated[float, Meta(ge=0, le=100)] = 1.0


class SceneCamera(Struct, frozen=True, forbid_unknown_fields=True):
    """A pinhole camera for datasets. Its `position`, `target` and `up` are in the frame of its `mount`."""

    name: str  # it names folders and columns
    position: Point
    target: Point = (0.0, 0.0, 0.0)  # what is in the middle of the picture
    up: Point = (0.0, 0.0, 1.0)
    fov: Annotated[float, Meta(ge=1, le=160)] = 50.0  # degrees from the top of the picture to the bottom
    mount: Literal["world", "head", "wrist", "left_wrist", "right_wrist"] = "world"

    def __post_init__(self) -> None:
        force_setattr(self, "name", self.name.strip().lower())
        if file_stem(self.name) != self.name:
            raise ValueError(f'its name cannot name a folder on every system, as "{file_stem(self.name)}" can')
        if math.dist(self.position, self.target) < 1e-6:
            raise ValueError("its target is at its position, so it looks nowhere")
        if not any(self.up):
            raise ValueError("its up has no direction")


class MeshFile(Struct, frozen=True, forbid_unknown_fields=True):
    """A mesh and how to read it. The object's frame is the file's, in metres and turned so that Z is up."""

    mesh: str = ""
    units: Literal["m", "cm", "mm", "in"] = "m"  # with "m", a DAE or 3MF is read in the units that it states
    up: Literal["x", "y", "z"] | None = None  # None: Y for glTF, as its standard says, a DAE's own, else Z
    scale: Scale = 1.0  # along the object's axes


class Part(MeshFile, frozen=True, forbid_unknown_fields=True):
    """A mesh or a primitive, placed in an object's frame."""

    shape: Primitive | None = None  # in place of a mesh
    size: Size | None = None  # of the `shape`, from side to side
    position: Point = (0.0, 0.0, 0.0)
    rotation: Point = (0.0, 0.0, 0.0)
    colour: Colour | None = None


Parts = Annotated[tuple[Part, ...], Meta(max_length=MOST_PARTS_OF_OBJECT)]


Amount = Annotated[float, Meta(ge=0, le=1e6)]
Value = Annotated[float, Meta(ge=-1e6, le=1e6)]  # of a joint: metres for a slider, else degrees


class Joint(Struct, frozen=True, forbid_unknown_fields=True):
    """How an object moves against its parent, or against the world (docs/joints.md)."""

    type: Literal["hinge", "slider", "screw"]
    name: str = ""
    axis: Point = (0.0, 0.0, 1.0)  # in the object's frame
    anchor: Point = (0.0, 0.0, 0.0)  # a point on that axis
    limits: tuple[Value, Value] | None = None
    start: Value = 0.0
    zero: Value = 0.0  # the value at which the object is at its `position` and `rotation`
    # These are in newtons and metres for a slider, else in newton metres and radians.
    friction: Amount = 0.0
    damping: Amount | None = None  # None: just enough for it to come to rest
    spring: Amount = 0.0
    armature: Amount = 0.0  # more inertia
    rest: Value = 0.0  # where the spring is slack
    click: Amount = 0.0  # the motors tick at every multiple of this value
    pitch: Annotated[float, Meta(ge=-1, le=1)] = 0.004  # how far a screw advances in a turn
    follows: str = ""  # an earlier joint, whose value times `ratio`, plus `offset`, is this one's
    ratio: Annotated[float, Meta(ge=-1e9, le=1e9)] = 1.0
    offset: Value = 0.0


_IN_FILES = {f"{key}s": key for key in ("part", "collider", "joint", "object", "light", "camera")}


class SceneObject(MeshFile, frozen=True, forbid_unknown_fields=True, rename=_IN_FILES):
    name: str = ""
    mass: Annotated[float, Meta(ge=1e-4, le=1000)] = 0.2
    friction: Friction = 0.7
    position: Annotated[tuple[Coordinate, ...], Meta(min_length=2, max_length=3)] = (0.0, 0.0)  # no z: on the table
    rotation: Point = (0.0, 0.0, 0.0)  # degrees about the world's X, then Y, then Z
    colour: Colour | None = None  # None: the mesh's own
    collision: Literal["parts", "hull"] = "parts"  # against other objects; hands always touch the true shape
    softness: Share = 0.0  # 0 is rigid, and 1 gives way at the lightest touch
    fixed: bool = False  # it stays exactly where it is put, as on a stand
    asleep: bool = False  # on the table it waits to be touched, even in a pose that would topple
    joints: Annotated[tuple[Joint, ...], Meta(max_length=6)] = ()  # each acts on what the one before has moved
    parent: str = ""  # an earlier object, in whose frame its `position` and `rotation` then are
    # `locate` makes one mesh file of these four, and leaves them empty.
    shape: Primitive | None = None
    size: Size | None = None
    parts: Parts = ()
    colliders: Parts = ()  # what other objects meet, in place of what is seen


class Scene(Struct, frozen=True, forbid_unknown_fields=True, rename=_IN_FILES):
    version: int = SCENE_VERSION
    table: Table = Table()
    lights: Annotated[tuple[Light, ...], Meta(max_length=4)] = (Light((0.7, -1.0, 2.0)),)
    objects: Annotated[tuple[SceneObject, ...], Meta(max_length=MOST_OBJECTS)] = ()
    cameras: Annotated[tuple[SceneCamera, ...], Meta(max_length=MOST_CAMERAS)] = ()

    def __post_init__(self) -> None:
        if len({camera.name for camera in self.cameras}) < len(self.cameras):
            raise ValueError("two cameras have the same name")
        force_setattr(self, "objects", with_distinct_names(self.objects))


def is_model(mesh: str) -> bool:
    return mesh.lower().endswith(MODEL_SUFFIXES)


def default_name(item: SceneObject) -> str:
    return Path(item.mesh).stem or item.shape or "object"


def with_distinct_names(items: Sequence[SceneObject]) -> tuple[SceneObject, ...]:
    """The first object or joint with a name keeps it, and later ones get a number: `block`, `block-2`.

    A `parent` or `follows` means the nearest earlier one of that name, and is changed with it.
    """
    names = _distinct_names([item.name for item in items], [default_name(item) for item in items])
    # A model's links have names of their own.
    names = [name if item.name or not is_model(item.mesh) else "" for item, name in zip(items, names, strict=True)]
    wanted = [joint.name or name for item, name in zip(items, names, strict=True) for joint in item.joints]
    joint_names = iter(_distinct_names(wanted, wanted))
    objects: dict[str, str] = {}
    joints: dict[str, str] = {}
    named = []
    for item, name in zip(items, names, strict=True):
        own = []
        for joint in item.joints:
            own.append(replace(joint, name=next(joint_names), follows=joints.get(joint.follows, joint.follows)))
            joints[joint.name or name] = own[-1].name
        named.append(replace(item, name=name, parent=objects.get(item.parent, item.parent), joints=tuple(own)))
        objects[item.name or name or default_name(item)] = name or default_name(item)
    return tuple(named)


def _distinct_names(names: list[str], defaults: list[str]) -> list[str]:
    if len(set(names)) == len(names):
        return names
    repeats_last = sorted(range(len(names)), key=lambda index: names.index(names[index]) < index)
    given = dict(zip(repeats_last, distinct(names[index] or defaults[index] for index in repeats_last), strict=True))
    return [given[index] for index in range(len(names))]
