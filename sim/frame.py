"""The plain data that goes into a session and comes out of it.

Sources give *samples*; every other change is a *Command*; each tick gives one *Frame*. Nothing here is changed once
it has been handed on, arrays included. Times are the session's: seconds, counted in ticks.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from msgspec import Struct

from sim.hand.shape import Side
from sim.rig.vectors import ZERO, Vec
from sim.world.contacts import is_touching
from sim.world.editing import is_present
from sim.world.fields import field_shape
from sim.world.holding import Hold
from sim.world.placement import bounds
from sim.world.scene import Scene, SceneObject
from sim.world.world import Body

TICK_HZ = 120
SIGMA_M, LEAST_SIGMA_M, MOST_SIGMA_M = 0.008, 0.001, 0.05  # how wide dents are at first, and may be


class HandSample(NamedTuple):
    """A tracked hand. A source that cannot see one sends nothing."""

    time: float  # when it was measured, so that its age is the frame's time less this
    side: Side
    joints: np.ndarray  # (21, 7) in the world; see `sim.hand`
    inferred: int = 0  # a bit for each part whose pose was not measured but guessed
    trigger: float | None = None  # how far its controller's trigger is pulled, from 0 to 1; None for a bare hand
    newest_palm: tuple[float, ...] = ()  # a later pose of the palm alone, if the source has one; only for drawing


class Buttons(NamedTuple):
    """Which of a controller's buttons are down, sent when that changes."""

    time: float
    side: Side
    pressed: tuple[str, ...]  # of "menu", "grip", "a", "pad" and "trigger"


class HeadSample(NamedTuple):
    """Where the headset is. It looks along its own -Z, with +Y up."""

    time: float
    head_to_world: np.ndarray  # seven numbers


class GloveSweep(NamedTuple):
    """What a glove's chips said, before any calibration. `sim.inputs.glove.solver` makes hands of these."""

    time: float  # when it arrived
    side: Side
    readings: np.ndarray  # (reads, 8): IMU, status, generation, time, x, y, z, w; see `glove_pi.protocol.Reading`


class PalmSample(NamedTuple):
    """Every new read of a glove's palm accelerometer and gyroscope, in the chip's own frame."""

    time: float  # when it arrived
    side: Side
    readings: np.ndarray  # (reads, 7): time, acceleration in m/s² with gravity (+9.8 upwards at rest), spin in rad/s


class GestureEvent(Struct, frozen=True):
    """A gesture has been recognised. It is among its frame's samples too, so that a replay needs no library."""

    time: float  # of the answer
    side: Side
    name: str
    start: float
    end: float
    action: str = ""  # what it is bound to; the Command follows in the next frame
    kind: Literal["gesture"] = "gesture"


class TrackerSample(NamedTuple):
    """A glove's tracker as SteamVR saw it, before any calibration or `Recentre`."""

    time: float
    side: Side
    serial: str
    role: str
    tracker_to_room: np.ndarray  # (7,)
    fingers: tuple[float, ...] = ()  # from a headset's cameras: each IMU's bone's direction in the palm; 0 if hidden


LimbName = Literal["left_arm", "right_arm", "left_leg", "right_leg"]
LIMBS: tuple[LimbName, ...] = ("left_arm", "right_arm", "left_leg", "right_leg")


class TapeSample(NamedTuple):
    """The Shape Tape that is wound round a limb, with its dead sensors bridged."""

    time: float
    limb: LimbName
    sensors: np.ndarray  # (sensors, 7) in the tape's frame; a sensor's X, Y and Z are its U, N and B
    tape_to_torso: np.ndarray  # (7,); see `sim.avatar.limbs.torso`


class LimbFit(NamedTuple):
    """A limb has been measured. Its tape's samples show nothing until this has come."""

    limb: LimbName
    method: str  # how its skin is made
    tapes: np.ndarray  # (poses, sensors, 7): what it was measured from
    ties: np.ndarray  # (points, 4 × sensors): points on its axis as sums of the sensors' positions, U, N and B
    radii: np.ndarray  # (points,)


class RobotFile(Struct, frozen=True):
    """Which robot hand it is. `sim.robot.model.load_robot(urdf)` gives its links, joints and fingers."""

    urdf: str  # an absolute path. In a recording's frames, that of an unpacked copy


class RobotSample(NamedTuple):
    """Where the session's robot should go, until the next one. For a second after one, it follows no hand."""

    time: float
    base: np.ndarray  # (7,): the URDF's root link in the world
    targets: np.ndarray  # for each of the robot's `joint_names`; a mimic joint's is not used


class Status(NamedTuple):
    """How a source is doing, sent when that changes."""

    source: str
    health: str = ""  # a few words for the operator's panel
    prompt: str = ""  # what the person in the headset should do now
    faults: tuple[str, ...] = ()  # each with its remedy
    choices: tuple[str, ...] = ()  # answers to the prompt, shown as buttons that send `Choose`
    with_reason: tuple[str, ...] = ()  # choices for the operator alone, who must say why
    goal: tuple[float, ...] = ()  # x, y and radius of a ring to show on the table
    interruption: str = ""  # why the device cannot be used just now, through no fault of its own; it voids a trial
    marker: tuple[float, ...] = ()  # x, y, z and radius of the place where a carried object would be put down


Ray = tuple[np.ndarray, np.ndarray]  # origin and unit direction


class Steering(NamedTuple):
    """The pointer and keys, for the mouse hand. Counts and totals, not changes, so that only the newest matters."""

    ray: Ray
    pressed_ray: Ray  # as it was when the button last went down
    presses: int = 0
    down_for: int = 0  # drawn frames; unlike seconds, these tell a click from a drag in a window that is very slow
    rise: float = 0.0  # metres
    turn: float = 0.0  # radians, anticlockwise from above
    tilt: float = 0.0
    levellings: int = 0  # how often the key that levels an object has been pressed
    poking: bool = False  # the last press asks for a fingertip, not a grip


Sample = (
    HandSample
    | Buttons
    | HeadSample
    | GloveSweep
    | PalmSample
    | GestureEvent
    | TrackerSample
    | Status
    | TapeSample
    | LimbFit
    | Steering
    | RobotSample
)


class SessionState(Struct, frozen=True):
    """What Commands have set so far."""

    grasp: str = "caging"
    haptics: bool = True
    sigma: float = SIGMA_M
    dent_method: Literal["bone", "axis"] = "bone"
    room_to_world: tuple[float, float, float, float, float, float, float] | None = None  # of the last `Recentre`
    robot: RobotFile | None = None


class Command(Struct, frozen=True, tag=True):
    """A change that is applied between ticks. Every stage and participant sees every Command."""


class Reset(Command, frozen=True):
    """Put every object back where it started."""


class Restore(Command, frozen=True):
    """Go on from a snapshot. A session puts one before each `StartRecording`, so that the file replays exactly."""

    state: SessionState | None = None
    memory: Mapping[str, Any] = {}  # the stages', which forget whatever is not here


class AddObject(Command, frozen=True):
    """Its shape should be in the cache by now (`load_shape`), or the tick waits for it."""

    item: SceneObject


class Reshape(Command, frozen=True):
    """Give a body another shape in the same frame, such as its convex parts in place of its hull."""

    body: int
    item: SceneObject


class MoveObject(Command, frozen=True):
    """Put an object somewhere else, where it also starts from now on. The fields are those of a scene file.

    A link stands for the whole object that it belongs to, whose joints go back to their start.
    """

    body: int
    position: tuple[float, ...]
    rotation: tuple[float, float, float] = (0.0, 0.0, 0.0)
    fixed: bool = False


class DeleteObject(Command, frozen=True):
    """Take an object away. Every body keeps its id (`sim.world.editing`), and a `MoveObject` brings it back."""

    body: int


class SetMass(Command, frozen=True):
    body: int
    kilograms: float


class UseScene(Command, frozen=True):
    """Replace every object. The table must be the same, and neither scene may have a soft object."""

    scene: Scene


class UseGraspRule(Command, frozen=True):
    """The rule begins once the hands hold nothing."""

    name: str


class UseRobot(Command, frozen=True):
    """From now on only this robot hand touches objects, whatever the grasp rule. With None, people's hands do again.

    It appears at its first `RobotSample`, or when the hand of its side is first seen, and likewise after a `Reset`.
    """

    robot: RobotFile | None


class UseHaptics(Command, frozen=True):
    """With them off there are no pulses at all."""

    on: bool


class Choose(Command, frozen=True):
    """One of the choices in a source's `Status` has been made."""

    source: str
    choice: str
    reason: str = ""


class Rezero(Command, frozen=True):
    """The hands lie flat now."""


class Calibrate(Command, frozen=True):
    """Start the guided calibration of every glove."""


class Recentre(Command, frozen=True):
    """Say where the room is: from SteamVR's standing frame, turned so that Z is up and -Z becomes +Y, to the world."""

    room_to_world: tuple[float, float, float, float, float, float, float]


class StartRecording(Command, frozen=True):
    """Begin a new file, from the session as it is."""

    path: str = ""  # a file, or a folder to put one in that is named after the time; by default `recordings`
    participant: str = ""
    task: str = ""
    notes: str = ""

    def filled_from(self, other: "StartRecording") -> "StartRecording":
        texts = (self.participant or other.participant, self.task or other.task, self.notes or other.notes)
        return StartRecording(self.path, *texts)


class StopRecording(Command, frozen=True):
    """Finish the file."""


class MarkEpisode(Command, frozen=True):
    """Keep the recording's current episode, and begin the next."""

    task: str = ""  # the next one's, if it changes


class DiscardEpisode(Command, frozen=True):
    """Mark the recording's current episode as one that exports leave out, and begin the next."""


class LabelEpisode(Command, frozen=True):
    """Say how the recording's current episode has gone. A later label replaces this one."""

    task: str = ""  # if it changes
    success: bool | None = None
    reason: str = ""  # for a failure


class SetSigma(Command, frozen=True):
    """How wide dents are from now on."""

    metres: float


class UseDentMethod(Command, frozen=True):
    """Dent along the fingertip's bone, or along the object's own axis that most faces the finger."""

    name: Literal["bone", "axis"]


class Undo(Command, frozen=True):
    """Take back the last strokes, on whichever soft objects they were."""

    strokes: int = 1


class Redo(Command, frozen=True):
    strokes: int = 1


class SaveMesh(Command, frozen=True):
    """Write a soft object as it now is to a new file. Only a live session does; a replay passes over it."""

    body: int
    path: str = ""  # by default a free name in the working folder


class Dent(NamedTuple):
    """One change to a soft body, in its own frame. Whoever applies a body's dents in order has its shape."""

    body: int
    kind: Literal["press", "end", "undo", "redo"]  # a stroke is the presses before an end
    centre: Vec = ZERO  # of the Gaussian, on the surface as it was
    direction: Vec = ZERO
    normal: Vec = ZERO  # of that surface
    sigma: float = 0.0
    depth: float = 0.0
    afresh: bool = False  # its depth is measured from the surface as it is, not from where the last presses began


class Dents(NamedTuple):
    """Every dent up to a frame. Frames share one list, which only grows."""

    log: Sequence[Dent] = ()
    total: int = 0

    def since(self, first: int) -> "Dents":
        """Only the later ones, for somebody who has the rest."""
        return Dents(self.log[first : self.total], self.total)

    def of_body(self, body: int) -> list[Dent]:
        return [dent for dent in self.log[: self.total] if dent.body == body]


class Presculpt(Command, frozen=True):
    """Begin with these dents already made."""

    dents: tuple[Dent, ...]


class GraspEvent(Struct, frozen=True):
    time: float
    kind: Literal["grasp", "release"]
    side: Side
    body: int
    regions: tuple[str, ...]
    grasp_type: str
    security: float
    object_name: str = ""  # only for a release by `UseScene`, whose `body` is an id in the scene before


class Pulse(Struct, frozen=True):
    """A vibration of some of one glove's motors."""

    time: float
    side: Side
    regions: tuple[str, ...]  # of `sim.hand.shape.REGIONS`
    strength: float  # 0 to 1
    duration: float
    cause: Literal["touch", "grasp", "dent", "slip", "click"]
    kind: Literal["pulse"] = "pulse"


Event = GraspEvent | Pulse | GestureEvent


class WornLimb(NamedTuple):
    """An arm or a leg in the world. Whoever draws it makes its skin from `fit` and `sensors`."""

    fit: LimbFit
    sensors: np.ndarray  # of its newest `TapeSample`
    tape_to_world: np.ndarray  # (7,)
    axis: np.ndarray  # (points, 3) in the world, from the shoulder or hip to the wrist or ankle


class RobotState(NamedTuple):
    """A robot hand after a tick. Its contacts and holds are among the frame's, as those of the hand of its side."""

    file: RobotFile
    base: np.ndarray  # (7,): the URDF's root link in the world
    angles: np.ndarray  # for each of the robot's `joint_names`: metres for a slider, else radians
    links: np.ndarray  # (links, 7): each of the robot's `links` in the world
    target_base: np.ndarray  # (7,): this and `targets` are what it was told to do in this tick
    targets: np.ndarray
    forces: np.ndarray  # (fingers, 3): newtons that each finger puts on objects and the table, in the world


class Frame(NamedTuple):
    tick: int
    time: float
    hands: Mapping[Side, HandSample]  # the tracked poses that this tick used
    objects: tuple[Body, ...]  # the same tuple until a Command changes it
    poses: np.ndarray  # (objects, 7): object to world
    near: np.ndarray  # `sim.world.contacts.CONTACT` records, gaps included
    holds: Sequence[Hold]
    events: Sequence[Event]
    statuses: Mapping[str, Status]  # each source's latest: health, prompts and faults
    samples: Sequence[Sample]  # what arrived for this tick
    commands: Sequence[Command]  # what was applied just before it
    dents: Dents = Dents()
    limbs: Sequence[WornLimb] = ()
    state: SessionState = SessionState()
    joints: Mapping[str, float] = {}  # of the objects, by name: metres for a slider, else radians
    robot: RobotState | None = None  # None until the robot of `state.robot` has appeared

    @property
    def contacts(self) -> np.ndarray:
        """The records of `near` that touch."""
        return self.near[is_touching(self.near)]

    @property
    def present(self) -> list[int]:
        """The bodies that have not been deleted."""
        return np.flatnonzero(is_present(self.poses)).tolist()

    def box(self, body: int) -> np.ndarray:
        """The lowest and the highest corner of the box round an object, along the world's axes."""
        return bounds(field_shape(self.objects[body].item), self.poses[body])
