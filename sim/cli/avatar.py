"""Build an arm's or a leg's mesh from Shape Tape readings.

A file holds one table or several, laid out as Table 1 of Naik (2002). Several tables or files are one limb in motion,
which a .glb file holds as an animation. The result is in metres, in the tape's own frame.
"""

import argparse
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from sim.cli.batch import expand
from sim.errors import InputError, errors_about

if TYPE_CHECKING:
    from sim.avatar.limbs.limb import Limb
    from sim.inputs.tapes.sequence import TapeFile

FORMATS = (".obj", ".ply", ".stl", ".glb")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("tapes", nargs="+", metavar="TAPE", help="text files in order, or a folder of them")
    parser.add_argument("--method", type=str.lower, help="bones, crust or exoskeleton (default: exoskeleton)")
    parser.add_argument("--out", required=True, type=Path, metavar="MESH", help="a new .obj, .ply, .stl or .glb file")
    parser.add_argument("--frame", type=int, metavar="N", help="write only this frame of a sequence, counted from 1")
    parser.add_argument("--json", action="store_true", help="print a JSON line for each file")
    parser.add_argument("--overwrite", action="store_true", help="replace MESH if there is one")


def run(arguments: argparse.Namespace) -> int:
    from sim.avatar.limbs import DEFAULT_METHOD, METHODS, fit
    from sim.avatar.tape import TapeError
    from sim.files.settings import unknown
    from sim.files.whole_file import check_free, whole_file
    from sim.inputs.tapes.files import SUFFIXES
    from sim.inputs.tapes.sequence import in_order, joined

    out, method, frame = arguments.out, arguments.method or DEFAULT_METHOD, arguments.frame
    if method not in METHODS:
        raise InputError(unknown("method", method, list(METHODS)))
    if (suffix := out.suffix.lower()) not in FORMATS:
        raise InputError(f"{out}: not a mesh format that glovesim writes; end the name in .obj, .ply, .stl or .glb")
    check_free(out, arguments.overwrite)
    paths = in_order(expand(arguments.tapes, *SUFFIXES))
    if not (takes := _readable(paths)):
        return 1
    tapes, times = joined(takes)
    if frame is not None and not 1 <= frame <= len(tapes):
        raise InputError(f"{takes[0].path}: there is no frame {frame}; give --frame from 1 to {len(tapes)}")
    animated = len(tapes) > 1 and suffix == ".glb" and frame is None
    with errors_about(takes[0].path, TapeError):
        limb = fit(method, tapes)
        with whole_file(out, arguments.overwrite) as stream:
            if animated:
                from sim.export.limb_animation import animation

                stream.write(animation(limb, method, tapes, times))
            else:
                from trimesh import Trimesh

                vertices, faces, _ = limb.pose(tapes[(frame or 1) - 1])
                Trimesh(vertices, faces, process=False).export(stream, suffix[1:])
    if animated:
        print(f"Wrote {out}: {len(tapes)} frames over {times[-1]:.2f} s", file=sys.stderr)
    else:
        which = f": frame {frame or 1} of {len(tapes)}; a .glb file can hold them all" if len(tapes) > 1 else ""
        print(f"Wrote {out}{which}", file=sys.stderr)
    notes = _notes(limb, len(takes[0].tapes[0].positions))
    for note in notes:
        print(f"{takes[0].path}: {note}", file=sys.stderr)
    _report(takes, limb, {"method": method, "out": str(out), "notes": notes} if arguments.json else None)
    return int(len(takes) < len(paths))


def _readable(paths: list[str]) -> "list[TapeFile]":
    from sim.inputs.tapes.sequence import check_same_tape, read_take

    takes: list[TapeFile] = []
    for path in paths:
        try:
            take = read_take(path)
            check_same_tape(take, takes[0] if takes else take)
        except InputError as error:
            print(f"glovesim: {error}", file=sys.stderr)
            continue
        takes.append(take)
        if take.unusable:
            print(f"{path}: {take.unusable} of its tables have too few live sensors, and are left out", file=sys.stderr)
    return takes


def _notes(limb: "Limb", points: int) -> list[str]:
    """Whatever makes the mesh other than what was asked for."""
    notes = []
    if loose := points - len(limb.shape.along):
        notes.append(f"{loose} of the tape's {points} points hang loose beyond its turns, and are left out")
    if limb.shape.doubt:
        notes.append(f"the mesh may be a centimetre or more out: {limb.shape.doubt}")
    if limb.failures:
        notes.append(f"the crust did not close in {limb.failures} of the frames, so its samples are joined in rings")
    return notes


def _report(takes: "list[TapeFile]", limb: "Limb", as_json: dict[str, object] | None) -> None:
    upper, lower = (round(float(length), 4) for length in limb.bone_lengths)
    if as_json is None:
        guess = "" if limb.joint_seen else " (no reading is bent, so the joint is put where people's usually are)"
        print(f"Bones: {upper * 1000:.0f} mm and {lower * 1000:.0f} mm{guess}")
        return
    for take in takes:
        own = {"file": take.path, "frames": len(take.tapes), "points": len(take.tapes[0].positions)}
        own |= {"bridged": take.bridged, "rotation_deg": round(take.alignment.degrees, 1)}
        print(json.dumps(own | {"bone_lengths_m": [upper, lower], "joint_seen": limb.joint_seen} | as_json))
