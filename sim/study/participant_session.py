"""One participant's way through a protocol. What is still to do is read from the journal, so it can start anywhere."""

import math

from msgspec.structs import replace

from sim.errors import InputError
from sim.files.names import file_stem
from sim.frame import (
    AddObject,
    Calibrate,
    DeleteObject,
    Frame,
    LabelEpisode,
    MoveObject,
    Reset,
    Reshape,
    Rezero,
    SetMass,
    StartRecording,
    Status,
    StopRecording,
    UseGraspRule,
    UseHaptics,
    UseScene,
)
from sim.participant import Participant
from sim.session.live import recorder
from sim.study.device import StudyDevice
from sim.study.dialogue import Dialogue, RedoAsked, Script
from sim.study.journal import Answer, Began, Journal, Note, Redone, Result, Trial
from sim.study.protocol import LiveCondition, Protocol, Question, Setups, TrialBlock, schedule
from sim.tasks.judge import Judge
from sim.tasks.starts import commands_to_set, start_scene
from sim.tasks.task import filled_in

FINDING_TRACKERS_S = 0.5
_VOIDING_COMMANDS = {
    Reset: "the scene was reset",
    UseGraspRule: "the grasp rule was changed",
    UseHaptics: "haptics were switched",
    StartRecording: "another recording was started",
    StopRecording: "the recording was stopped",
    AddObject: "an object was added",
    UseScene: "the objects were changed",
    Reshape: "the object was changed",
    MoveObject: "an object was moved",
    DeleteObject: "an object was deleted",
    SetMass: "an object's mass was changed",
    Calibrate: "a calibration was started",
    Rezero: "the gloves were re-zeroed",
}


class ParticipantSession(Participant):
    """The sink that leads the study. Its session has `dialogue` and `device` as sources."""

    def __init__(self, protocol: Protocol, setups: Setups, number: int, journal: Journal) -> None:
        self._protocol, self._journal, self._number = protocol, journal, number
        self.participant, self.blocks = protocol.participants[number], schedule(protocol, setups, number)
        self.dialogue, self.device = Dialogue(), StudyDevice(journal.folder, self.participant)
        self._setups = setups
        self._condition: LiveCondition | None = None
        begun = [each.trial for each in journal.of_kind(Began) if each.trial.person == self.participant.name]
        self._latest: Trial | None = begun[-1] if begun else None
        self._script, self.finished = self._all_blocks(), False

    @property
    def unfinished(self) -> list[TrialBlock]:
        return [block for block in self.blocks if self._to_do(block) or self._to_ask(block)]

    def take(self, frame: Frame) -> None:
        self.dialogue.frame = frame
        self.finished = next(self._script, True) is True

    def close(self) -> None:
        self._script.close()

    def _all_blocks(self) -> Script[None]:
        while True:
            try:
                for block in self.unfinished:
                    yield from self._block(block)
                yield from self.dialogue.ask("That was the last part. Thank you!", "Finish")
                return
            except RedoAsked as reason:
                assert self._latest
                self._journal.add(Redone(self._latest, str(reason)))
                self.dialogue.send(StopRecording())
                self.dialogue.may_redo = False

    def _block(self, block: TrialBlock) -> Script[None]:
        self.dialogue.may_redo = self._latest in self._journal.results
        if self._condition != block.condition:
            if self._condition and self._to_do(block) == block.trials:
                yield from self._rest()
            yield from self._change_to(block.condition, part=self.blocks.index(block) + 1)
        was_void = False
        while to_do := self._to_do(block):
            done = len(block.trials) - len(to_do)
            self.dialogue.tell_operator(
                f"{self.participant.name}, {block.condition.name}: trial {done + 1} of {len(block.trials)}"
            )
            result = yield from self._attempt(to_do[0], block.condition, was_void)
            self._journal.add(result)
            if was_void := result.outcome == "error":
                self.dialogue.tell_operator(f"the trial did not count: {result.reason}")
        for question in self._to_ask(block):
            scale = f"{question.text} (1 = {question.low}, {question.points} = {question.high})"
            answer = yield from self.dialogue.ask(scale, *map(str, range(1, question.points + 1)))
            self._journal.add(Answer(self.participant.name, block.condition.name, question.text, int(answer)))

    def _rest(self) -> Script[None]:
        end = self.dialogue.frame.time + self._protocol.break_s
        while (left := end - self.dialogue.frame.time) > 0:
            self.dialogue.say(f"Take a break: {10 * math.ceil(left / 10)} s or more")
            yield from self.dialogue.tick()

    def _change_to(self, condition: LiveCondition, part: int) -> Script[None]:
        """The participant is not told the condition's name, which might say whether haptics are on."""
        dialogue, self._condition, fault = self.dialogue, None, ""
        dialogue.tell_operator(f"{self.participant.name}: change to {condition.name} (input {condition.input})")
        words = condition.instructions or f"Get ready for part {part} of {len(self.blocks)}, with the operator's help"
        while True:
            yield from dialogue.ask(words, "Ready", fault=fault)
            try:
                self.device.open(condition.input)
            except InputError as error:
                fault = str(error)
            else:
                dialogue.send(UseGraspRule(condition.grasp), UseHaptics(condition.haptics))
                fault = (yield from self._calibrate()) if self.device.has_gloves else ""
            note = f"{condition.name}: {fault or ('calibrated' if self.device.has_gloves else 'device ready')}"
            self._journal.add(Note(self.participant.name, note))
            if not fault:
                self._condition = condition
                return

    def _calibrate(self) -> Script[str]:
        """Returns why it failed, if it did."""
        dialogue, device = self.dialogue, self.device
        dialogue.say("Waiting for the device")
        yield from dialogue.wait(until=lambda: device.is_connected)
        dialogue.say("")
        device.size_gloves()
        yield from dialogue.wait(FINDING_TRACKERS_S)
        yield from dialogue.wait(until=lambda: not device.is_finding_trackers)
        dialogue.send(Calibrate())
        yield from dialogue.tick()
        yield from dialogue.wait(until=lambda: not device.is_calibrating)
        return device.refusal

    def _attempt(self, trial: Trial, condition: LiveCondition, was_void: bool) -> Script[Result]:
        dialogue, setup, name = self.dialogue, self._setups[trial.object, trial.task], self.participant.name
        thing = trial.object if setup.task.takes_any_object else ""
        prompt = self._prompt(trial, setup.task.instructions)
        seed = (self._protocol.seed, self._number, trial.task, trial.object, trial.label, trial.practice)
        dialogue.send(*commands_to_set(start_scene(setup, seed, thing), dialogue.frame))  # alike in all conditions
        yield from self._wait_out_interruption()
        yield from dialogue.ask("That trial did not count. " * was_void + f"Press Start first. {prompt}", "Start")
        yield from self._wait_out_interruption()
        count, stem = len(self._journal.of_kind(Began)) + 1, file_stem(f"{trial.object}-{trial.task}")
        recording = f"recordings/{self._number + 1:02}/{count:04}-{stem}.mcap"
        self._journal.add(Began(trial, recording))
        self._latest, dialogue.may_redo = trial, True
        notes = f"condition {condition.name}; {'practice' if trial.practice else 'repeat'} {trial.label}"
        start = StartRecording(str(self._journal.folder.absolute() / recording), name, prompt, notes)
        dialogue.send(Reset(), start, UseGraspRule(condition.grasp), UseHaptics(condition.haptics))
        result = yield from self._judged(trial, Judge(setup.task, thing), setup.task.time_limit_s)
        if result.outcome != "error":
            dialogue.send(LabelEpisode(success=result.outcome == "success", reason=result.reason))
            yield  # not `dialogue.tick`, which might ask for a redo before this result is in the journal
        dialogue.send(StopRecording())
        return replace(result, recording=recording)

    def _prompt(self, trial: Trial, instructions: str) -> str:
        return "Practice: " * trial.practice + filled_in(instructions, trial.object, self.participant.hand)

    def _judged(self, trial: Trial, judge: Judge, time_limit_s: float | None) -> Script[Result]:
        dialogue = self.dialogue
        yield from dialogue.tick()
        end = dialogue.frame.time + (time_limit_s or self._protocol.time_limit_s)
        cause, verdict, shown = _interruption(dialogue.frame), None, -1
        while not cause and not (verdict := judge.take(dialogue.frame)) and dialogue.frame.time < end:
            if shown != judge.steps_done:
                shown = judge.steps_done
                dialogue.say(self._prompt(trial, judge.instructions), goal=judge.ring)
            yield from dialogue.tick()
            cause = _interruption(dialogue.frame) or _voiding_command(dialogue.frame)
        if cause:
            return Result(trial, "error", f"it was interrupted: {cause}")
        if faults := dialogue.frame.statuses[recorder.NAME].faults:
            return Result(trial, "error", faults[0])
        if not judge.saw_a_hand:
            return Result(trial, "error", "the device gave no hand")
        return Result(trial, *verdict or judge.out_of_time())

    def _wait_out_interruption(self) -> Script[None]:
        if cause := _interruption(self.dialogue.frame):
            self.dialogue.say("Paused", fault=cause)
            yield from self.dialogue.wait(until=lambda: not _interruption(self.dialogue.frame))

    def _to_do(self, block: TrialBlock) -> list[Trial]:
        return [trial for trial in block.trials if not self._journal.is_done(trial)]

    def _to_ask(self, block: TrialBlock) -> list[Question]:
        answered = {(each.person, each.condition, each.question) for each in self._journal.of_kind(Answer)}
        whose = (self.participant.name, block.condition.name)
        return [question for question in self._protocol.questions if (*whose, question.text) not in answered]


def _interruption(frame: Frame) -> str:
    """The samples may hold one that has ended again within this tick."""
    statuses = [*frame.statuses.values(), *(sample for sample in frame.samples if type(sample) is Status)]
    return next((status.interruption for status in statuses if status.interruption), "")


def _voiding_command(frame: Frame) -> str:
    return next((_VOIDING_COMMANDS[type(each)] for each in frame.commands if type(each) in _VOIDING_COMMANDS), "")
