"""Running a simulated study: every condition on the same motions, in any number of processes or on a cluster."""

import functools
import inspect
import os
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

from tqdm import tqdm

from sim.errors import InputError
from sim.frame import TICK_HZ, Frame
from sim.inputs.optical import OpticalModel
from sim.runtime import plugins
from sim.runtime.interrupts import is_stopping
from sim.runtime.workers import in_workers
from sim.session.session import Session
from sim.study import motions, simulated_person
from sim.study.cases import CONDITIONS, Case, SimulatedCondition
from sim.study.journal import CODE_OF, Design, Journal, Result, digests_of
from sim.study.motions import Brief
from sim.study.simulated_person import SimulatedPerson
from sim.tasks.conditions import criterion
from sim.tasks.judge import Judge
from sim.tasks.task import Task
from sim.tasks.task_file import load_task
from sim.tasks.tracked_object import Sight


def design_of(
    cases: Sequence[Case], conditions: Mapping[str, SimulatedCondition], settings: Mapping[str, Any]
) -> Design:
    recorded = bool(cases[0].clip)
    settings = {"glovesim": version("glovesim"), **settings, "ticks a second": TICK_HZ, "lift (m)": motions.LIFT_M}
    settings["swing out of sight, each way (s)"] = simulated_person.SWING_S
    settings["delay in seeing (s)"] = simulated_person.DELAY_S
    if not recorded:
        settings |= {"share of a miss that is not seen": motions.MISJUDGED, "attempts": simulated_person.ATTEMPTS}
    if any(condition.via == "optical" for condition in conditions.values()):
        settings["optical model"] = asdict(OpticalModel())
    files = {f"the mesh of {case.label if recorded else case.object}": case.mesh for case in cases if case.mesh}
    for via, grasp in conditions.values():
        files[f"{CODE_OF} via {via}"] = _module_file(plugins.find("vias", via))
        files[f"{CODE_OF} rule {grasp}"] = _module_file(plugins.find("grasp_rules", grasp))
    return Design(
        f"Grasping compared on {'recorded clips' if recorded else 'generated reaches'}",
        "clips" if recorded else "reaches",
        {name: f"via {via}, rule {grasp}" for name, (via, grasp) in conditions.items()},
        list(dict.fromkeys(case.object for case in cases)),
        list(dict.fromkeys(case.task for case in cases)),
        list(dict.fromkeys(case.person for case in cases)),
        len(cases) * len(conditions),
        settings,
        digests_of(files),
        criteria={case.task: criterion(_task(case.task)) for case in cases},
    )


def run_cases(journal: Journal, cases: Sequence[Case], conditions: Mapping[str, SimulatedCondition]) -> None:
    """Run the trials that the journal lacks, errors included, and add each motion's results as they come."""
    lacking = [
        (case, own)
        for case in cases
        if (own := {name: each for name, each in conditions.items() if not journal.is_done(case.trial(name))})
    ]
    total = len(cases) * len(conditions)
    with (
        tqdm(total=total, initial=total - sum(len(own) for _, own in lacking), unit="trial", mininterval=0.5) as bar,
        in_workers(run_case, lacking, ordered=False) as finished,
    ):
        for results in finished:
            journal.add(*results)
            bar.update(len(results))


def run_case(case: Case, conditions: Mapping[str, SimulatedCondition]) -> list[Result]:
    brief, results = None, []
    for name, condition in conditions.items():
        try:
            brief = brief or case.brief()
            results.append(_judged(case, name, condition, brief))
        except Exception as error:  # a rule or a via may be anyone's
            if is_stopping():
                raise
            cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
            if case.clip:  # a report is for others to read, and a folder may name its owner
                cause = cause.replace(f"{Path(case.clip).parent}{os.sep}", "")
            results.append(Result(case.trial(name), "error", cause.encode(errors="replace").decode()))
    return results


def frames(brief: Brief, condition: SimulatedCondition) -> Generator[Frame, None, None]:
    person = SimulatedPerson(brief, plugins.find("vias", condition.via), condition == CONDITIONS["controller"])
    with Session(brief.scene, [person], grasp=condition.grasp) as session:
        while not person.is_finished:
            yield session.tick()


def _judged(case: Case, name: str, condition: SimulatedCondition, brief: Brief) -> Result:
    judge = Judge(_task(case.task), brief.scene.objects[0].name, Sight.of(brief.head), brief.shift)
    with closing(frames(brief, condition)) as played:
        return Result(case.trial(name), *next(filter(None, map(judge.take, played)), None) or judge.out_of_time())


@functools.cache
def _task(name: str) -> Task:
    return load_task(name).task


def _module_file(plugin: object) -> str:
    return getattr(inspect.getmodule(plugin), "__file__", None) or ""
