"""Summarise recordings."""

import argparse
import functools
from typing import Any

from sim.cli.batch import expand, print_each


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("recordings", nargs="+", metavar="RECORDING", help="an .mcap recording, or a folder of them")
    parser.add_argument("--json", action="store_true", help="print one JSON line for each, with its settings")


def run(arguments: argparse.Namespace) -> int:
    return print_each(functools.partial(_report, arguments.json), expand(arguments.recordings, ".mcap"))


def _report(as_json: bool, path: str) -> str:
    import json

    from sim.record.reader import Recording
    from sim.record.summary import summarise

    summary = summarise(Recording(path))
    if as_json:
        return json.dumps({"file": path} | summary)
    ending = "" if summary["finished"] else "; not finished, so up to its last second is missing"
    lines = {
        "recorded": f"{summary['started']} by {summary['software']}",
        **{name: summary[name] and repr(summary[name]) for name in ("participant", "task", "notes")},
        "grasp rule": summary["grasp"],
        "robot": ", ".join(summary["robots"]),
        "objects": ", ".join(summary["objects"]),
        "hands": ", ".join(f"{side} for {seconds:.2f} s" for side, seconds in summary["hand_seconds"].items()),
        "events": _counts(summary["events"]),
        "contacts": f"{summary['contacts']:,}, of which {summary['inferred_contacts']:,} inferred",
        "faults": "; ".join(summary["faults"]),
        **{f"episode {episode['number']}": _episode(episode) for episode in summary["episodes"]},
    }
    heading = f"{path}: {summary['seconds']:.2f} s, {summary['bytes'] / 1e6:.1f} MB{ending}"
    return "\n".join([heading, *(f"  {name:<12} {words}" for name, words in lines.items() if words)])


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {kind}{'s' * (count != 1)}" for kind, count in counts.items())


def _episode(episode: dict[str, Any]) -> str:
    task = f" {episode['task']!r}" if episode["task"] else ""
    verdict = {None: "", True: ", succeeded", False: f", failed: {episode['reason']!r}"}[episode["success"]]
    return f"{episode['start']:.2f} to {episode['end']:.2f} s{task}{verdict}{' (discarded)' * episode['discarded']}"
