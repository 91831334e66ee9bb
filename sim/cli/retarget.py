"""Turn clips or recordings into motion for a robot hand."""

import argparse
import functools
import json
from pathlib import Path

from sim.cli.batch import add_cluster, add_jobs, expand, print_each
from sim.errors import InputError
from sim.files.names import distinct
from sim.files.whole_file import check_free


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="+", metavar="FILE", help="an .npz clip, an .mcap recording, or a folder of them"
    )
    parser.add_argument("--robot", required=True, metavar="URDF", help="the robot hand's file, or box_hand")
    parser.add_argument("--out", required=True, type=Path, metavar="DIR", help="the folder for each file's NAME.npz")
    parser.add_argument("--overwrite", action="store_true", help="replace motions that are there")
    parser.add_argument("--json", action="store_true", help="print one JSON line for each file")
    add_jobs(parser)
    add_cluster(parser)


def run(arguments: argparse.Namespace) -> int:
    from sim.robot.model import load_robot

    arguments.robot = load_robot(arguments.robot).path
    paths = list(dict.fromkeys(expand(arguments.files, ".npz", ".mcap")))
    names = distinct([Path(path).stem for path in paths])
    places = {
        path: (Path(path).absolute(), (arguments.out / f"{name}.npz").absolute())
        for path, name in zip(paths, names, strict=True)
    }
    return print_each(functools.partial(_report, arguments, places), paths, arguments.jobs, arguments.cluster)


def _report(arguments: argparse.Namespace, places: dict[str, tuple[Path, Path]], path: str) -> str:
    """A cluster's workers have their own working folders, so `places` has each file's and its motion's whole paths."""
    from sim.retarget.retargeter import retarget
    from sim.robot.motion import is_motion, save_motion

    source, out = places[path]
    if out.is_file() and not is_motion(out):
        raise InputError(f"{out}: it exists, and is not a robot's motion; choose another folder")
    check_free(out, arguments.overwrite)
    motion = retarget(source if arguments.cluster else path, arguments.robot)
    save_motion(motion, out, arguments.overwrite)
    done, count = int(motion.carry_verified.sum()), len(motion.carry_verified)
    if arguments.json:
        return json.dumps(
            {
                "clip": path,
                "motion": str(out),
                "verified": motion.verified,
                "carry_verified": motion.carry_verified.tolist(),
            }
        )
    outcome = f"{done} of {count} carries worked in physics" if count else "the hand carries nothing"
    return f"{arguments.out / out.name}: {'verified' if motion.verified else 'not verified'}; {outcome}"
