"""What a live study's window, headset and page may show, since the participant sees them."""

from collections.abc import Mapping

from msgspec.structs import replace

from sim.frame import Frame, Restore, StartRecording, Status, UseGraspRule, UseHaptics
from sim.grasp.rule import DEFAULT_RULE
from sim.study import dialogue

FAULT = "something needs the operator's attention; the terminal says what"
_TELLING = (UseGraspRule, UseHaptics, StartRecording, Restore)


def blinded(frame: Frame) -> Frame:
    """The frame without what would name the condition. The terminal and the recording get the whole frame."""
    return frame._replace(
        statuses=_blinded_statuses(frame.statuses),
        events=(),
        commands=[each for each in frame.commands if not isinstance(each, _TELLING)],
        samples=(),
        state=replace(frame.state, grasp=DEFAULT_RULE, haptics=True),
    )


def _blinded_statuses(statuses: Mapping[str, Status]) -> dict[str, Status]:
    """Prompts and their choices stay. Health and faults would name the device, so one neutral fault stands for all."""
    shown = {name: status._replace(health="", faults=(), interruption="") for name, status in statuses.items()}
    if any(status.faults for status in statuses.values()):
        shown[dialogue.NAME] = shown.get(dialogue.NAME, Status(dialogue.NAME))._replace(faults=(FAULT,))
    return shown
