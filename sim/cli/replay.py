"""Simulate clips or recordings, and report what the object did."""

import argparse
import functools
import json
from pathlib import Path

from sim.cli.batch import add_jobs, expand, is_recording, print_each
from sim.cli.session_options import add_grasp, add_record, chosen_recording
from sim.errors import InputError
from sim.files.names import distinct
from sim.files.whole_file import check_free, draft_in, put_in_place


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "clips",
        nargs="+",
        metavar="CLIP",
        help="an .npz clip, an .mcap recording, a Leap or controller log (.json or .json.lz), or a folder of them",
    )
    parser.add_argument("--json", action="store_true", help="print one JSON line for each clip")
    add_grasp(parser)
    parser.add_argument("--via", default="direct", help="what carries the hand to the simulator (default: direct)")
    parser.add_argument(
        "--calibration",
        action="append",
        default=[],
        type=Path,
        metavar="PROFILE",
        help="solve a recording's raw glove samples again with this profile; one for each hand",
    )
    add_record(parser, "DIR", "record each replay to a new .mcap file in this folder")
    add_jobs(parser)
    parser.set_defaults(grasp=None)  # a recording has its own


def run(arguments: argparse.Namespace) -> int:
    from sim.inputs.device_log import LOG_SUFFIXES
    from sim.runtime import plugins

    if arguments.grasp:
        plugins.find("grasp_rules", arguments.grasp)
    plugins.find("vias", arguments.via)
    paths = expand(expand(arguments.clips, ".npz", ".mcap"), *LOG_SUFFIXES)  # only from a folder with nothing else
    if not arguments.record:
        return print_each(functools.partial(_report, arguments, None), paths, arguments.jobs)
    names = dict(zip(paths, distinct([Path(path).stem for path in paths]), strict=True))
    with draft_in(Path(arguments.record)) as drafts:  # here, since an interruption kills the workers
        return print_each(functools.partial(_recorded, arguments, names, drafts), paths, arguments.jobs)


def _recorded(arguments: argparse.Namespace, names: dict[str, str], drafts: Path, path: str) -> str:
    """A replay can be made again, so its recording gets its name only once it is whole."""
    whole, remedy = Path(arguments.record, f"{names[path]}.mcap"), "record to another folder"
    check_free(whole, False, remedy)
    try:
        report = _report(arguments, drafts / whole.name, path)
    except InputError as error:
        cause = str(error).replace(str(drafts), str(whole.parent))
        raise InputError(cause.replace(", and what was written can be read", "")) from None
    put_in_place(drafts / whole.name, whole, remedy=remedy)
    return report


def _report(arguments: argparse.Namespace, record_to: Path | None, path: str) -> str:
    import msgspec

    record = msgspec.structs.replace(chosen_recording(arguments), path=str(record_to)) if record_to else None
    line: dict[str, object] = {"clip": msgspec.Raw(json.dumps(path))}  # ASCII, so right in any code page
    if is_recording(path):
        from sim.inputs.recording import load_calibration
        from sim.record.reader import Recording
        from sim.session.replay_recording import replay_recording

        if arguments.via.lower() != "direct":
            raise InputError(f"{path}: a recording's hands have come through their device already; leave out --via")
        profiles = [load_calibration(file) for file in arguments.calibration]
        poses, events, differs_from, joints = replay_recording(Recording(path), arguments.grasp, (), record, profiles)
        positions, line["differs_from"] = poses[..., :3].reshape(-1, 3), differs_from
        outcome = "as recorded" if differs_from is None else f"unlike the recording from {differs_from:.2f} s on"
    else:
        from sim.grasp.rule import DEFAULT_RULE
        from sim.inputs.device_log import LOG_SUFFIXES, log_scene
        from sim.inputs.log_file import read_log
        from sim.session.replay_clip import play, replay

        if arguments.calibration:
            raise InputError(f"{path}: a clip has no raw glove samples; leave out --calibration")
        if Path(path).suffix.lower() in LOG_SUFFIXES:
            if arguments.via.lower() != "direct":
                raise InputError(f"{path}: a log's hands have come through their device already; leave out --via")
            log = read_log(path)
            result = play(log_scene(log.raised), [log], log.times, arguments.grasp or log.grasp, record=record)
        else:
            result = replay(path, arguments.grasp or DEFAULT_RULE, arguments.via, record=record)
        positions, events, joints = result.object_position, result.events, result.joint_position
        heights = positions[:, 2]
        outcome = f"the object rose {100 * (heights.max() - heights[0]):.1f} cm" if len(heights) else "it has no object"
    if arguments.json:
        line["object_position"] = positions.round(6).tolist()
        line["joint_position"] = {name: values.round(6).tolist() for name, values in joints.items()}
        return msgspec.json.encode(line | {"events": events}).decode()
    kinds = [event.kind for event in events]
    counts = ", ".join(
        f"{kinds.count(kind)} {kind}{'s' * (kinds.count(kind) != 1)}" for kind in ("grasp", "release", "pulse")
    )
    return f"{path}: {counts}; {outcome}"
