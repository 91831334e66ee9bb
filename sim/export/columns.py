"""The tables' columns. A name ends in its unit, and each column carries its meaning in the file."""

import pyarrow as pa

LABEL = pa.dictionary(pa.int32(), pa.string())
_UNITS = {"_m_s2": "m/s²", "_rad_s": "rad/s", "_m": "m", "_s": "s", "_kg": "kg", "_n": "N"}


def _column(name: str, kind: pa.DataType, meaning: str) -> pa.Field:
    unit = next((unit for ending, unit in _UNITS.items() if name.endswith(ending)), None)
    return pa.field(name, kind, metadata={"description": meaning} | ({"unit": unit} if unit else {}))


def _axes(pattern: str, axes: str, meaning: str) -> list[pa.Field]:
    return [_column(pattern.format(axis), pa.float32(), meaning) for axis in axes]


_WHOSE = [
    _column("recording", LABEL, "Numbered in the order that the files were given"),
    _column("participant", LABEL, "Whose hand it is"),
    _column("episode", pa.int32(), "Counted from 1 in each recording"),
]
_WHEN = [
    *_WHOSE,
    _column("tick", pa.int32(), "The simulator's step, from the start of the recording. Join on this"),
    _column("time_s", pa.float64(), "From the start of the recording"),
]
_SIDE = _column("side", LABEL, "left or right")
_BODY = [
    _column("body", pa.int32(), "The object's number in its recording"),
    _column("object", LABEL, "Its name in the scene, with a number if another object has that name"),
]
_POSE = [*_axes("{}_m", "xyz", "Position in the world"), *_axes("q{}", "xyzw", "Orientation in the world")]
_INFERRED = _column("inferred", pa.bool_(), "This part's pose was guessed, as for a lost sensor or a lost hand")
_GRASP = _column("grasp", pa.int32(), "The grasp's number, counted from 1 in each recording")
_GRASP_TYPE = _column("grasp_type", LABEL, "The type that the grasp had for longest, as the grasp rule names it")

SCHEMAS = {
    "hands": pa.schema([*_WHEN, _SIDE, _column("joint", LABEL, "One of OpenXR's 26"), *_POSE, _INFERRED]),
    "objects": pa.schema([*_WHEN, *_BODY, *_POSE, _column("held", pa.bool_(), "A hand holds it")]),
    "contacts": pa.schema(
        [
            *_WHEN,
            _SIDE,
            _column("finger", LABEL, "palm, thumb, index, middle, ring or little"),
            _column("part", LABEL, "The palm, or the bone that starts at this joint"),
            *_BODY,
            *_axes("{}_m", "xyz", "The point on the mesh, in the object's frame"),
            *_axes("normal_{}", "xyz", "Out of the object, in its frame"),
            _column(
                "depth_m", pa.float32(), "How far the tracked hand's skin is inside the surface; negative for a gap"
            ),
            _INFERRED,
            _column("held", pa.bool_(), "This hand holds this object"),
            *_axes("force_{}_n", "xyz", "On the object, in its frame. Modelled, not measured; null in old recordings"),
        ]
    ),
    "events": pa.schema(
        [
            *_WHEN,
            _column("kind", LABEL, "grasp, release, pulse, gesture or reset"),
            _SIDE,
            *_BODY,
            _column("regions", pa.list_(pa.string()), "The fingers that grip, as in `grasps`, or whose motors run"),
            _GRASP_TYPE,
            _column("security", pa.float32(), "The grasp's margin against slipping at this tick: 0 to 1"),
            _column("cause", LABEL, "Of a pulse: touch, grasp, dent, slip or click"),
            _column("strength", pa.float32(), "Of a pulse: 0 to 1"),
            _column("duration_s", pa.float32(), "Of a pulse or a gesture"),
            _column("gesture", LABEL, "Its name in the library"),
            _column("start_s", pa.float64(), "When the gesture began, from the start of the recording"),
            _column("action", LABEL, "What the gesture was bound to"),
            _GRASP,
        ]
    ),
    "grasps": pa.schema(
        [
            *_WHOSE,
            _GRASP,
            _SIDE,
            *_BODY,
            _column("start_tick", pa.int32(), "The first tick at which the object is held"),
            _column("end_tick", pa.int32(), "The first tick after that at which it is not"),
            _column("start_s", pa.float64(), "From the start of the recording"),
            _column("end_s", pa.float64(), "From the start of the recording"),
            _GRASP_TYPE,
            _column("regions", pa.list_(pa.string()), "The fingers, and any palm, that gripped most with that type"),
            _column("ended_by", LABEL, "release, reset, lost (the hand), or cut (the exported ticks end)"),
            _column("lost_s", pa.float64(), "For how much of the grasp the hand was lost"),
        ]
    ),
    "palms": pa.schema(
        [
            *_WHEN,
            _SIDE,
            _column("read_s", pa.float64(), "When the palm's IMU was read, from the start of the recording"),
            *_axes("acceleration_{}_m_s2", "xyz", "With gravity, in the chip's frame: at rest it points up"),
            *_axes("spin_{}_rad_s", "xyz", "In the chip's frame"),
        ]
    ),
    "joints": pa.schema(
        [
            *_WHEN,
            *_BODY,
            _column("joint", LABEL, "The name of a joint that moves this object"),
            _column("type", LABEL, "hinge, slider or screw"),
            _column("value", pa.float32(), "Metres for a slider, else radians"),
        ]
    ),
    "robot": pa.schema(
        [
            *_WHEN,
            _column("name", LABEL, "A joint of a robot hand, or a number of its base's pose, such as base.x"),
            _column("value", pa.float32(), "Metres, radians, or part of a quaternion"),
            _column("target", pa.float32(), "What it was told to be"),
        ]
    ),
    "limbs": pa.schema(
        [
            *_WHEN,
            _column("limb", LABEL, "left_arm, right_arm, left_leg or right_leg, as its Shape Tape shows it"),
            _column("joint", LABEL, "Its name in the body's skeleton, such as left_elbow"),
            *_axes("{}_m", "xyz", "Position in the world"),
            _column("radius_m", pa.float32(), "Of the limb there"),
            _column("inferred", pa.bool_(), "Its tape was silent, so it kept its last shape"),
        ]
    ),
    "episodes": pa.schema(
        [
            *_WHOSE,
            _column("task", pa.string(), "What the person was asked to do"),
            _column("start_s", pa.float64(), "From the start of the recording"),
            _column("end_s", pa.float64(), "From the start of the recording"),
            _column("discarded", pa.bool_(), "It was discarded during the session"),
            _column("grasp_rule", pa.string(), "At the start of the recording"),
            _column("success", pa.bool_(), "Whether the task was done; empty if the episode was not judged"),
            _column("failure", pa.string(), "Why it was not done"),
        ]
    ),
    "bodies": pa.schema(
        [
            _WHOSE[0],
            *_BODY,
            _column("tick", pa.int32(), "From when it has this mesh"),
            _column("mesh", pa.string(), "The file of its surface, in the object's frame"),
            _column("mass_kg", pa.float64(), "Its mass"),
            _column("friction", pa.float64(), "Its coefficient of friction"),
            _column("appearance", pa.string(), "The file of that mesh with its colours and textures"),
        ]
    ),
}
IDENTIFYING = [  # more columns of `episodes`, on request
    _column("file", pa.string(), "The recording's file name"),
    _column("recorded", pa.timestamp("ns", "UTC"), "When the recording began"),
    _column("notes", pa.string(), "As given for the recording"),
]
