"""Running a live study, one participant at a time."""

import hashlib
import sys
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

import msgspec
from msgspec.structs import replace

from sim.errors import InputError, errors_about
from sim.files.settings import unknown
from sim.frame import Frame, Restore, StartRecording, Status, UseGraspRule, UseHaptics
from sim.grasp.rule import DEFAULT_RULE
from sim.participant import Participant
from sim.record import foxglove
from sim.session.live.remote import Setup
from sim.session.live.run import opened_view, run_live
from sim.session.live.warm_up import warm_up
from sim.study import dialogue
from sim.study.journal import Began, Design, Journal, Note, Redone, Result, digests_of
from sim.study.participant_session import ParticipantSession
from sim.study.protocol import Protocol, Setups, load_protocol, schedule, with_codes
from sim.tasks import measures
from sim.tasks.conditions import criterion
from sim.view.browser.address import Serving
from sim.view.browser.link import BrowserLink

FAULT = "something needs the operator's attention; the terminal says what"
_NAMING_THE_CONDITION = (UseGraspRule, UseHaptics, StartRecording, Restore)


def run_participant(
    path: Path,
    journal: Journal,
    view: str | None,
    participant: str | None = None,
    sinks: Sequence[Participant] = (),
    serving: Serving | None = None,
) -> ParticipantSession:
    """Take this participant, or the first who has not finished, as far as they go. The rest is as for `run_live`."""
    typed, setups = load_protocol(path)
    names = [each.name for each in typed.participants]
    protocol = with_codes(typed, journal.design.people if journal.entries else ())
    design, scenes = _design(protocol, setups, names), list(dict.fromkeys(each.scene for each in setups.values()))
    everything = replace(scenes[0], objects=tuple(dict.fromkeys(item for each in scenes for item in each.objects)))
    with journal.locked(), ExitStack() as stack:
        journal.check(design)
        session = _next_session(protocol, setups, journal, names, participant)
        setup = Setup(scenes[0], DEFAULT_RULE, blinded=True)
        pages = [stack.enter_context(closing(BrowserLink(setup, serving, censor=blinded)))] if serving else []
        for condition in protocol.conditions:  # now, and not when half of the participant's time is spent
            with errors_about(f"{path}: condition {condition.name!r}"), closing(session.device):
                session.device.open(condition.input)
            warm_up(everything, condition.grasp)
        foxglove.warm_up(everything)  # into the cache, or each recorder would compile while trials went by
        measures.warm_up()
        journal.begin(design)
        _note_interruption(journal)
        order = ", ".join(block.condition.name for block in session.unfinished)
        who = session.participant
        hand = f"{who.hand} hand" + f" of {who.hand_length_cm} cm" * bool(who.hand_length_cm)
        journal.add(Note(who.name, f"began a session ({hand}) with {order}"))
        for page in pages:
            page.announce()
        with opened_view(view, scenes[0], censor=blinded) as link:
            run_live(
                scenes[0],
                [session.dialogue, session.device],
                link,
                sinks=[*pages, session, *sinks],
                until=lambda _: session.finished,
            )
    return session


def _next_session(
    protocol: Protocol, setups: Setups, journal: Journal, names: list[str], name: str | None
) -> ParticipantSession:
    """`name` may be one of the `names` that were typed, or its code."""
    numbers = [
        number
        for number, each in enumerate(protocol.participants)
        if name is None or name.strip().casefold() in (own.strip().casefold() for own in (each.name, names[number]))
    ]
    if name is not None and not numbers:
        raise InputError(unknown("participant", name, names))
    for number in numbers:
        if (session := ParticipantSession(protocol, setups, number, journal)).unfinished:
            if names[number] != session.participant.name:
                print(f"{names[number]} is {session.participant.name} in the results", file=sys.stderr)
            return session
    who = "every participant" if name is None else repr(name)
    raise InputError(f"{journal.folder}: {who} has finished; add a participant to the protocol, or use --report")


def _note_interruption(journal: Journal) -> None:
    attempts = [entry for entry in journal.entries if isinstance(entry, Began | Result | Redone)]
    if attempts and isinstance(last := attempts[-1], Began):
        journal.add(Result(last.trial, "error", "the session ended during it", recording=last.recording))


def _design(protocol: Protocol, setups: Setups, names: list[str]) -> Design:
    settings = msgspec.to_builtins(protocol)
    for stated_elsewhere in ("title", "participant", "condition", "tasks", "objects", "version"):
        del settings[stated_elsewhere]
    settings["instructions"] = {each.name: each.instructions for each in protocol.conditions if each.instructions}
    items = dict.fromkeys(item for each in setups.values() for item in each.scene.objects)
    tasks = {each.name: each.task for each in setups.values()}
    settings["table"] = next(iter(setups.values())).scene.table
    settings["objects"] = [replace(item, mesh=Path(item.mesh).name) for item in items]
    if starts := [{"task": name, **msgspec.to_builtins(own)} for name, task in tasks.items() for own in task.starts]:
        settings["starts"] = starts
    trials = sum(not trial.practice for block in schedule(protocol, setups, 0) for trial in block.trials)
    # One byte of a digest shows that the list of names was reordered, and is too little to find a name from.
    checks = {
        f"the protocol's name for {each.name}": hashlib.sha256(name.encode()).hexdigest()[:2]
        for each, name in zip(protocol.participants, names, strict=True)
        if each.name != name
    }
    return Design(
        protocol.title,
        "live",
        {
            each.name: f"input {each.input}, rule {each.grasp}, haptics {'on' if each.haptics else 'off'}"
            for each in protocol.conditions
        },
        list(dict.fromkeys(name for name, _ in setups)),
        list(tasks),
        [each.name for each in protocol.participants],
        trials * len(protocol.participants),
        settings,
        digests_of({f"the mesh of {item.name}": item.mesh for item in items}) | checks,
        criteria={name: criterion(task) for name, task in tasks.items()},
    )


def blinded(frame: Frame) -> Frame:
    """The frame without what would name the condition. The terminal and the recording get the whole frame."""
    return frame._replace(
        statuses=_blinded_statuses(frame.statuses),
        events=(),
        commands=[each for each in frame.commands if not isinstance(each, _NAMING_THE_CONDITION)],
        samples=(),
        state=replace(frame.state, grasp=DEFAULT_RULE, haptics=True),
    )


def _blinded_statuses(statuses: Mapping[str, Status]) -> dict[str, Status]:
    """Prompts and their choices stay. Health and faults would name the device, so one neutral fault stands for all."""
    shown = {name: status._replace(health="", faults=(), interruption="") for name, status in statuses.items()}
    if any(status.faults for status in statuses.values()):
        shown[dialogue.NAME] = shown.get(dialogue.NAME, Status(dialogue.NAME))._replace(faults=(FAULT,))
    return shown
