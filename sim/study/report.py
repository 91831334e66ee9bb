"""The report: one page that needs no other file, and its figures and tables as files for a paper."""

import base64
import hashlib
import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from importlib.resources import files
from itertools import count
from pathlib import Path

import jinja2

from sim.files.whole_file import write_whole, writing
from sim.study.figures import figure_files
from sim.study.journal import Journal, Note, Redone, Result
from sim.study.latex import table_source
from sim.study.pictures import Picture
from sim.study.report_tables import report_tables
from sim.study.statistics import comparisons
from sim.study.tables import csv_files
from sim.tasks.conditions import criterion
from sim.tasks.task_file import load_task
from sim.tasks.tracked_object import FALLING_M_S

MEASURES = {
    "Time": "From the start of a trial until its criterion is met; successful trials only.",
    "Drops": f"A carried object falls at over {FALLING_M_S:g} m/s with no hand holding it, or is set down where the "
    "task forbids that.",
    "False grasps": "Holds that ended without having carried one of the task's objects or moved a joint, such as a "
    "brush that stuck.",
    "Penetration": "How far the deepest part of the tracked hand is inside the object, averaged while it is carried.",
    "Gap": "How far the two nearest digits are from the object, averaged while it is carried; 30 mm at most.",
}
FOLDER = "report"  # of the figures and tables
_DIGESTS = ".report.sha256"  # of the files as they were last written
SIMULATED = "Simulated; no person took part."


def write_report(journal: Journal, pictures: Sequence[Picture]) -> Path:
    compared, scored = comparisons(journal), journal.scored()
    reasons = defaultdict[str, Counter[str]](Counter)
    for result in scored:
        if result.outcome == "failure":
            reasons[result.trial.condition][result.reason] += 1
    live = journal.design.kind == "live"
    figures, tables = figure_files(journal, pictures), report_tables(journal, compared)
    notice = "" if live else SIMULATED
    sources = {f"{name}.tex": table_source(name, table, notice).encode() for name, table in tables.items()}
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    page = environment.from_string(files("sim.study").joinpath("report.html").read_text("utf-8")).render(
        design=journal.design,
        live=live,
        ran=sum(result.outcome != "error" for result in scored),
        people=len({result.trial.person for result in scored}),
        errors=[result for result in (journal.of_kind(Result) if live else scored) if result.outcome == "error"],
        tables=tables,
        figures={name: base64.b64encode(data).decode() for name, data in figures.items() if name.endswith(".svg")},
        reasons=reasons,
        pictures=pictures,
        redone=journal.of_kind(Redone),
        notes=journal.of_kind(Note),
        criteria=journal.design.criteria or {name: criterion(load_task(name).task) for name in journal.design.tasks},
        measures=MEASURES,
    )
    for_a_paper = {f"{FOLDER}/{name}": data for name, data in (figures | sources).items()}
    _write_keeping_edits(journal.folder, csv_files(journal, compared) | for_a_paper | {"report.html": page.encode()})
    return journal.folder / "report.html"


def _write_keeping_edits(folder: Path, contents: dict[str, bytes]) -> None:
    """A file that is not as glovesim left it is copied to a new folder first."""
    with writing(folder):
        written = (folder / _DIGESTS).read_bytes().split() if (folder / _DIGESTS).is_file() else []
        kept = next(own for number in count(1) if not (own := folder / f"edited-{number}").exists())
        for name, data in contents.items():
            if (path := folder / name).is_file() and _digest(path.read_bytes()) not in (*written, _digest(data)):
                write_whole(kept / name, path.read_bytes())
    if kept.exists():
        print(f"{kept}: it has the earlier files that you may have edited", file=sys.stderr)
    for name, data in (contents | {_DIGESTS: b"\n".join(map(_digest, contents.values()))}).items():
        write_whole(folder / name, data, overwrite=True)


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).hexdigest().encode()
