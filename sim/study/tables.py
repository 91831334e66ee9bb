"""A study's results as rows, and as CSV files."""

import csv
import io
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean, median
from typing import NamedTuple

from msgspec.structs import astuple

from sim.study.journal import Answer, Journal, Result
from sim.study.statistics import Comparison, effective_trials, wilson

_FORMULA_STARTS = ("=", "+", "-", "@")


class Summary(NamedTuple):
    successes: int
    trials: int  # that ran
    errors: int
    rate: float | None
    wilson_low: float | None
    wilson_high: float | None
    median_seconds: float | None
    drops: int
    false_grasps: int
    penetration_mm: float | None
    gap_mm: float | None
    people: int
    effective_trials: float | None  # which the interval is made from


def summarise(results: Sequence[Result]) -> Summary:
    ran = [result for result in results if result.outcome != "error"]
    times = [result.seconds or 0.0 for result in ran if result.outcome == "success"]
    tried = Counter(result.trial.person for result in ran)
    succeeded = Counter(result.trial.person for result in ran if result.outcome == "success")
    rate = low = high = effective = None
    if ran:
        rate = len(times) / len(ran)
        effective = effective_trials([succeeded[each] for each in tried], [*tried.values()])
        low, high = wilson(rate, effective)
    return Summary(
        len(times),
        len(ran),
        len(results) - len(ran),
        rate,
        low,
        high,
        median(times) if times else None,
        sum(result.drops for result in ran),
        sum(result.false_grasps for result in ran),
        _mean_mm(result.penetration for result in ran),
        _mean_mm(result.gap for result in ran),
        len(tried),
        effective,
    )


def summaries(journal: Journal, *by: str) -> dict[tuple[str, ...], Summary]:
    """For each combination of these fields of a trial that has results, in the design's order."""
    design, groups = journal.design, defaultdict(list)
    orders = {"condition": list(design.conditions), "object": design.objects, "task": design.tasks}
    for result in journal.scored():
        groups[tuple(getattr(result.trial, name) for name in by)].append(result)
    keys = sorted(groups, key=lambda key: [orders[name].index(value) for name, value in zip(by, key, strict=True)])
    return {key: summarise(groups[key]) for key in keys}


def csv_files(journal: Journal, compared: Sequence[Comparison]) -> dict[str, bytes]:
    by = ("condition", "object", "task")
    files = {
        "results.csv": _csv((*by, *Summary._fields), (k + s for k, s in summaries(journal, *by).items())),
        "comparisons.csv": _csv(Comparison._fields, compared),
    }
    names, scores = (*by, "person", "label"), ("outcome", "reason", "seconds", "drops", "false_grasps")
    rows = (
        (
            *(getattr(result.trial, name) for name in names),
            *(getattr(result, name) for name in scores),
            _mean_mm([result.penetration]),
            _mean_mm([result.gap]),
            result.recording,
        )
        for result in journal.scored()
    )
    files["trials.csv"] = _csv((*names, *scores, "penetration_mm", "gap_mm", "recording"), rows)
    if answers := journal.of_kind(Answer):
        files["answers.csv"] = _csv(Answer.__struct_fields__, map(astuple, answers))
    return files


def _mean_mm(metres: Iterable[float | None]) -> float | None:
    known = [value for value in metres if value is not None]
    return 1000 * fmean(known) if known else None


def _csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows([header, *(map(_cell, row) for row in rows)])
    return text.getvalue().encode()


def _cell(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    if isinstance(value, str) and value.lstrip().startswith(_FORMULA_STARTS):
        return f"'{value}"
    return f"{value:.6g}" if isinstance(value, float) else value
