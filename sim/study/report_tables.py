"""The report's tables as text, for the page and for LaTeX alike."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby
from statistics import fmean
from typing import NamedTuple

from sim.study.journal import Answer, Journal
from sim.study.statistics import Comparison
from sim.study.tables import Summary, summaries
from sim.tasks.conditions import criterion
from sim.tasks.task_file import load_task

NONE = "–"
# Liu et al. 2019, Table I: percent grasped and moved by people, with a Leap Motion and with their glove.
PAPER = {
    "mug": {"optical": (80, 33), "glove": (100, 100)},
    "racket": {"optical": (13, 7), "glove": (100, 93)},
    "bowl": {"optical": (27, 0), "glove": (100, 93)},
    "goose": {"optical": (67, 47), "glove": (93, 87)},
}
PAPER_TASKS = ("grasp", "move")
_PAPER_DEVICES = {"optical": r"(via optical|input leap)\b", "glove": r"(via|input) glove\b"}
_SUCCESSES = "Successes out of trials, with 95% intervals."
_DIFFERENCES = {"success": (100, "+.0f", " points"), "seconds": (1, "+.2f", " s"), "answer": (1, "+.2f", "")}


class Cell(NamedTuple):
    text: str
    aside: str = ""  # in smaller type
    is_bold: bool = False
    shade: float = 0.0  # from 0 to 1


Row = Sequence[Cell | str]


class ReportTable(NamedTuple):
    caption: str
    header: Sequence[str]
    labels: int  # how many of the columns, from the left, say what a row is
    groups: list[list[list[Cell]]]  # of rows; each group's first label is given once


def report_tables(journal: Journal, compared: Sequence[Comparison]) -> dict[str, ReportTable]:
    """By file name. One that would be empty is left out."""
    tables = {
        "success": _success(journal),
        "liu-2019": _beside_the_paper(journal),
        "paired-tests": _paired_tests(journal, compared),
        "measures": _measures(journal),
        "questionnaires": _questionnaires(journal),
        "by-object": _by_object(journal),
    }
    return {name: table for name, table in tables.items() if table.groups}


def answers_to(journal: Journal) -> dict[str, dict[str, list[int]]]:
    """For each question and condition."""
    answers: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for answer in journal.of_kind(Answer):
        answers[answer.question][answer.condition].append(answer.value)
    return answers


def _success(journal: Journal) -> ReportTable:
    design, cells = journal.design, summaries(journal, "condition", "task")
    rows: list[Row] = [
        [name, *(_count(cells.get((name, task))) for task in design.tasks)] for name in design.conditions
    ]
    return _table(_SUCCESSES, ["Condition", *design.tasks], 1, rows if cells else [])


def _by_object(journal: Journal) -> ReportTable:
    design, cells = journal.design, summaries(journal, "task", "object", "condition")
    kinds = dict.fromkeys(key[:2] for key in cells) if len(design.objects) > 1 else {}
    rows: Iterable[Row] = ([*kind, *(_count(cells.get((*kind, name))) for name in design.conditions)] for kind in kinds)
    return _table(_SUCCESSES, ["Task", "Object", *design.conditions], 2, rows)


def _measures(journal: Journal) -> ReportTable:
    header = ["Task", "Condition", "Trials", "Time (s)", "Drops", "False grasps", "Penetration (mm)", "Gap (mm)"]
    rows = []
    for labels, own in summaries(journal, "task", "condition").items():
        time, penetration, gap = (_number(each, ".1f") for each in (own.median_seconds, own.penetration_mm, own.gap_mm))
        rows.append([*labels, str(own.trials), time, str(own.drops), str(own.false_grasps), penetration, gap])
    return _table(
        "The median time of successful trials, total drops and false grasps, and mean contact.", header, 2, rows
    )


def _paired_tests(journal: Journal, compared: Sequence[Comparison]) -> ReportTable:
    rows: list[Row] = []
    for row in compared:
        scale, form, unit = _DIFFERENCES[row.measure]
        ends = [_number(scale * end, form) for end in (row.low, row.high) if end is not None]
        topic = row.topic if row.measure == "answer" else f"{row.topic}: {row.measure}"
        difference, corrected = _number(scale * row.difference, form) + unit, row.p_holm
        p_values = _p_value(row.p), Cell(_p_value(corrected), is_bold=corrected is not None and corrected < 0.05)
        interval = " to ".join(ends) or NONE
        rows.append([topic, row.condition, str(row.people), str(row.pairs), difference, interval, *p_values])
    caption = (
        f"Each condition minus {next(iter(journal.design.conditions))}. The interval is Student’s, over people; p is "
        "from a two-sided sign-flip test, corrected by Holm’s method within each group of rows."
    )
    header = ["Measure", "Condition", "People", "Pairs", "Difference", "95% interval", "p", "Holm’s p"]
    return _table(caption, header, 2, rows)


def _questionnaires(journal: Journal) -> ReportTable:
    names = list(journal.design.conditions)
    rows: Iterable[Row] = (
        [question, *(Cell(f"{fmean(own[name]):.1f}", f"n = {len(own[name])}") if own[name] else NONE for name in names)]
        for question, own in answers_to(journal).items()
    )
    return _table("Mean answers.", ["Question", *names], 1, rows)


def _beside_the_paper(journal: Journal) -> ReportTable:
    """Only what both did: the paper's objects and tasks, with a glove or an optical tracker."""
    design, cells = journal.design, summaries(journal, "object", "condition", "task")
    tasks = [task for task in PAPER_TASKS if task in design.tasks and _is_built_in(task, design.criteria)]
    conditions = {
        device: next((name for name, what in design.conditions.items() if re.match(pattern, what)), "")
        for device, pattern in _PAPER_DEVICES.items()
    }
    rows: list[Row] = []
    for thing, devices in PAPER.items() if design.kind != "clips" else ():
        for device, theirs in devices.items():
            ours = [cells.get((thing, conditions[device], task)) for task in tasks]
            if any(own and own.trials for own in ours):
                label = f"{'Leap Motion' if device == 'optical' else 'Glove'} / {conditions[device]}"
                published = [str(theirs[PAPER_TASKS.index(task)]) for task in tasks]
                rows.append([thing, label, *published, *map(_percent, ours)])
    caption = (
        "Percent of trials that succeeded. Theirs are from Table I of Liu et al., “High-Fidelity Grasping in Virtual "
        "Reality using a Glove-based System” (2019), measured with people and real devices. Ours have our own meshes "
        "and criteria, and were not fitted to theirs."
    )
    header = ["Object", "Theirs / ours", *(f"{whose}: {task}" for whose in ("Theirs", "Ours") for task in tasks)]
    return _table(caption, header, 2, rows)


def _is_built_in(task: str, criteria: dict[str, str]) -> bool:
    return task not in criteria or criteria[task] == criterion(load_task(task).task)


def _table(caption: str, header: Sequence[str], labels: int, rows: Iterable[Row]) -> ReportTable:
    cells = ([Cell(each) if isinstance(each, str) else each for each in row] for row in rows)
    groups = [list(group) for _, group in groupby(cells, key=lambda row: labels > 1 and row[0])]
    for group in groups if labels > 1 else ():
        for row in group[1:]:
            row[0] = Cell("")
    return ReportTable(caption, header, labels, groups)


def _count(own: Summary | None) -> Cell:
    if not own or own.rate is None or own.wilson_low is None or own.wilson_high is None:
        return Cell("error" if own else NONE)
    aside = f"{100 * own.wilson_low:.0f}–{own.wilson_high:.0%}" + f"; {own.errors} in error" * bool(own.errors)
    return Cell(f"{own.successes}/{own.trials}", aside, shade=own.rate)


def _percent(own: Summary | None) -> Cell:
    if not own or own.rate is None:
        return Cell(NONE)
    return Cell(f"{100 * own.rate:.0f}", f"{own.successes}/{own.trials}")


def _number(value: float | None, form: str) -> str:
    return NONE if value is None else format(value, form).replace("-", "−")


def _p_value(p: float | None) -> str:
    return "<0.001" if p is not None and p < 0.001 else _number(p, ".3f")
