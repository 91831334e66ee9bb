"""The real flex driver on an emulated cable, led by a participant's session with no scene."""

import sys
from contextlib import closing

import pytest

from sim.frame import Choose, Frame
from sim.inputs.calibration.profile import load_stored
from sim.inputs.flex.calibration import VERSION, FlexProfile
from sim.study.device import StudyDevice
from sim.study.dialogue import NAME
from sim.study.journal import Journal
from sim.study.participant_session import ParticipantSession
from sim.study.protocol import Person, load_protocol
from sim.world.contacts import NO_CONTACTS
from tests.flex.conftest import profiles, thesis_glove  # noqa: F401
from tests.flex.rigs import CURLED, FLAT, Bench
from tests.study.test_journal import DESIGN

PROTOCOL = """
title = "Flex"
objects = ["bowl"]
condition = [{{ name = "a", input = "flex:{port}" }}]
participant = [{{ name = "P01", hand_length_cm = 16 }}, {{ name = "P02", hand_length_cm = 20 }}]
"""


def calibrate(session, glove, curled):
    """Do as the prompts say until the first trial is offered."""
    bench, status, commands = Bench(session.device, glove), None, []
    for tick in range(30 * 120):
        for command in commands:
            session.device.apply(command)
            session.dialogue.apply(command)
        bench.tick()
        session.take(Frame(tick, bench.time, {}, (), None, NO_CONTACTS, (), (), {}, (), commands))
        status = (session.dialogue.poll(bench.time) or [status])[0]
        if "Start" in status.choices:
            return
        commands = [*session.dialogue.commands(), *(Choose(NAME, choice) for choice in status.choices)]
        glove.values = curled if bench.status and "curl" in bench.status.prompt else FLAT
    raise AssertionError((status, bench.status))


@pytest.mark.skipif(sys.platform == "win32", reason="the cable is a pseudo-terminal")
def test_each_participant_calibrates_a_flex_glove_into_a_profile_of_their_own(tmp_path, profiles, thesis_glove):  # noqa: F811
    (path := tmp_path / "p.toml").write_text(PROTOCOL.format(port=thesis_glove.path))
    Journal(tmp_path / "out").add(DESIGN)
    for number in (0, 1):
        session = ParticipantSession(*load_protocol(path), number, Journal(tmp_path / "out"))
        with closing(session.device), closing(session.dialogue):
            calibrate(session, thesis_glove, [value + 100 * number for value in CURLED])
    first, second = sorted(
        (load_stored(path, FlexProfile, VERSION) for path in profiles.glob("*/*.json")),
        key=lambda own: own.sensors[0].curled,
    )
    assert second.sensors[0].curled > 1.15 * first.sensors[0].curled
    assert second.shape.lengths == pytest.approx(first.shape.lengths * 20 / 16)
    assert not (profiles / "default").exists()


def test_no_two_people_share_a_profile_within_or_between_studies(tmp_path, monkeypatch):
    texts = []
    monkeypatch.setattr("sim.runtime.plugins.find", lambda group, name: texts.append)
    for kind in ("glove", "Flex:COM3", "cyberglove:COM3,person=me", "vrpn:Glove0@localhost"):
        for folder, name in (("a", "P01"), ("a", "P02"), ("b", "P01")):
            StudyDevice(tmp_path / folder, Person(name)).open(kind)
    people = [text.rpartition("person=")[2] for text in texts]
    assert len(set(people)) == 3 and people == people[:3] * 4
