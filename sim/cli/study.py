"""Compare inputs and grasp rules, in simulation or with people.

With no files, every condition is given the same generated reaches for a mug, a racket, a bowl and a goose, or for
each --object. With clips or recordings, it is given their pick-ups. With a .toml protocol, the next participant does
the study live. Each writes report.html and results.csv, and the same command goes on after an interruption.
"""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from sim.cli.batch import add_cluster, add_jobs, expand
from sim.cli.session_options import add_browser, add_view, chosen_serving, chosen_view
from sim.errors import InputError

if TYPE_CHECKING:
    from sim.study.journal import Journal
    from sim.study.pictures import Picture

PEOPLE, MOST_PEOPLE = 8, 10_000  # the fewest with whom one of five corrected tests can reach p < 0.05
_SIMULATED_ONLY = ("condition", "task", "object", "people", "seed", "cluster")
_PAGE = ("browser", "lan", "port")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="*", metavar="FILE", help="clips, recordings or folders of them, or a .toml protocol"
    )
    parser.add_argument("--out", required=True, type=Path, metavar="DIR", help="the study's folder")
    for name, does in (
        ("condition", "glove, optical, controller, friction, centroid, direct, or VIA+RULE"),
        ("task", "grasp, move, place or handover"),
        ("object", "a built-in object, a mesh file, or a scene file for all its loose objects"),
    ):
        parser.add_argument(f"--{name}", action="append", metavar="NAME", help=f"{does}; repeatable")
    parser.add_argument("--people", type=int, metavar="N", help=f"how many people to simulate (default: {PEOPLE})")
    parser.add_argument("--seed", type=int, metavar="N", help="for other motions (default: 0)")
    add_jobs(parser, default=-1)
    add_cluster(parser)
    parser.add_argument("--participant", metavar="NAME", help="live: whose turn it is (default: the next)")
    parser.add_argument("--report", action="store_true", help="only write the report of what has been done")
    add_view(parser, default="headset")
    add_browser(parser)


def run(arguments: argparse.Namespace) -> int:
    from sim.study.journal import Journal
    from sim.study.pictures import of_recordings
    from sim.study.report import write_report
    from sim.study.tables import summaries

    journal = Journal(arguments.out)
    if arguments.report:
        _refuse(arguments, (*_SIMULATED_ONLY, *_PAGE), "--report runs nothing")
        pictures = of_recordings(journal) if journal.design.kind == "live" else []
    elif protocols := [Path(file) for file in arguments.files if Path(file).suffix.lower() == ".toml"]:
        pictures = _live(arguments, journal, protocols[0])
    else:
        pictures = _simulated(arguments, journal)
    page = write_report(journal, pictures)
    cells, width = summaries(journal, "condition", "task"), max(map(len, journal.design.conditions))
    print(" " * width, *(f"{task:>10}" for task in journal.design.tasks))
    for name in journal.design.conditions:
        row = [cells.get((name, task)) for task in journal.design.tasks]
        print(name.ljust(width), *(f"{f'{cell.successes}/{cell.trials}' if cell else '-':>10}" for cell in row))
    print(page)
    errors = [result for result in journal.scored() if result.outcome == "error"]
    for reason in dict.fromkeys(result.reason for result in errors):
        alike = [result.trial for result in errors if result.reason == reason]
        where = f"{alike[0].condition}, {alike[0].object}, {alike[0].label}"
        print(f"glovesim: {len(alike)} trial(s) could not be run (first: {where}): {reason}", file=sys.stderr)
    return int(bool(errors))


def _live(arguments: argparse.Namespace, journal: "Journal", path: Path) -> "list[Picture]":
    from sim.study import pictures
    from sim.study.live import run_participant
    from sim.study.protocol import load_protocol

    load_protocol(path)
    _refuse(arguments, _SIMULATED_ONLY, "a live study takes its settings from the protocol")
    if len(arguments.files) > 1:
        raise InputError("a live study takes one protocol and no clips; give only the .toml file")
    serving, view = chosen_serving(arguments), chosen_view(arguments)
    if not (view or serving):
        raise InputError(f"{path}: the protocol is sound, but a participant needs the window, the headset or --browser")
    session = run_participant(path, journal, view, arguments.participant, serving=serving)
    state = "has more to do; the same command goes on" if session.unfinished else "has finished"
    print(f"{session.participant.name} {state}")
    return pictures.of_recordings(journal)


def _simulated(arguments: argparse.Namespace, journal: "Journal") -> "list[Picture]":
    from sim.files.settings import unknown
    from sim.runtime.workers import worker_processes
    from sim.study import cases, pictures, simulated
    from sim.study.motions import TASKS

    _refuse(arguments, ("participant", *_PAGE), "only a live study has participants")
    conditions = {name: cases.find_condition(name) for name in _names(arguments.condition) or cases.CONDITIONS}
    possible = [task for task in TASKS if not (arguments.files and task == "handover")]  # a clip has one hand
    for name in _names(arguments.task):
        if name not in possible:
            raise InputError(unknown("task for clips" if arguments.files else "task", name, list(possible)))
    tasks, seed = [task for task in possible if task in (_names(arguments.task) or possible)], arguments.seed or 0
    if arguments.files:
        _refuse(arguments, ("object", "people"), "clips have their own objects and people")
        chosen, settings = cases.clip_cases(expand(arguments.files, ".npz", ".mcap"), tasks, seed)
    else:
        people = PEOPLE if arguments.people is None else arguments.people
        if not 1 <= people <= MOST_PEOPLE:
            raise InputError(f"--people {people}: give a number from 1 to {MOST_PEOPLE}")
        objects = _objects(arguments.object) or cases.PAPER_OBJECTS
        chosen, settings = cases.generated_cases(people, objects, tasks, seed)
    with journal.locked(), worker_processes(arguments.jobs, arguments.cluster):
        journal.check(design := simulated.design_of(chosen, conditions, settings))
        if journal.entries and journal.design.is_of_other_release(design):
            whose = f"{journal.folder}: its results are from another release of glovesim"
            if all(journal.is_done(case.trial(name)) for case in chosen for name in conditions):
                print(f"{whose}, and are kept; for new ones, choose another --out", file=sys.stderr)
                return []
            print(f"{whose}; they stay in the journal, and all trials are run again", file=sys.stderr)
        journal.begin(design)
        simulated.run_cases(journal, chosen, conditions)
        return pictures.of_simulated(journal, chosen, conditions)


def _names(given: list[str] | None) -> list[str]:
    """Each option may also hold several, between commas."""
    return list(dict.fromkeys(name.strip().lower() for text in given or () for name in text.split(",")))


def _objects(given: list[str] | None) -> list[str]:
    """Names as `_names` reads them, and files, whose paths keep their capitals and any commas."""
    words = (word for text in given or () for word in ([text] if Path(text).is_file() else text.split(",")))
    return list(dict.fromkeys(word.strip() if Path(word).suffix else word.strip().lower() for word in words))


def _refuse(arguments: argparse.Namespace, options: tuple[str, ...], why: str) -> None:
    for option in options:
        if (given := getattr(arguments, option)) is not None and given is not False:
            raise InputError(f"{why}; leave out --{option}")
