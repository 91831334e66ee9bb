"""What joins a session."""

import subprocess
import sys

import pytest

from sim.errors import InputError
from sim.frame import Command, Reset, SessionState, SetSigma, Status, UseDentMethod, UseGraspRule, UseHaptics
from sim.inputs.source import Source
from sim.participant import Mailbox, Participant, handles
from sim.runtime.link import Link
from sim.session.session import Session
from sim.world.scene import Scene


def test_a_new_command_needs_only_its_definition_and_its_handler():
    class Wave(Command, frozen=True):
        times: int

    class Waver(Participant):
        waves = 0

        @handles(Wave)
        def wave(self, command):
            self.waves += command.times

    with Session(Scene(), [waver := Waver(), mailbox := Mailbox()]) as session:
        mailbox.send(Wave(2))
        mailbox.send(Status("mail", "sent"))
        frame = session.tick([Wave(1), Reset()])
    assert waver.waves == 3 and frame.commands == [Wave(1), Reset(), Wave(2)] and "mail" in frame.statuses


def test_the_frame_carries_what_commands_have_set():
    with Session(Scene(), [], grasp="attach") as session:
        first = session.tick()
        session.tick([UseGraspRule("centroid"), UseHaptics(False), SetSigma(9.0), UseDentMethod("axis")])
        assert session.tick([Reset()]).state == SessionState("centroid", False, 0.05, "axis")
    assert first.state == SessionState("attach")


def test_sources_and_sinks_that_were_written_before_participants_work():
    calls = []

    class Watcher(Source):
        commands = "an attribute of its own"

        def poll(self, time):
            return ()

        def watch(self, frame):
            calls.append("watch")

    class Plain:
        def take(self, frame):
            calls.append("take")

        def close(self):
            calls.append("close")

    class Both(Plain, Source):
        def poll(self, time):
            return ()

    with Session(Scene(), [Watcher(), both := Both()], [both, Plain()]) as session:
        session.tick()
    assert calls == ["watch", "take", "take", "close", "close"]


def test_a_link_gives_messages_and_reports_a_crash():
    assert Link("multiprocessing.connection:Connection.send", "hello", crash="it crashed").result() == ["hello"]
    with pytest.raises(InputError, match="it crashed"):
        Link("multiprocessing.connection:Connection.send", crash="it crashed").result()


def test_a_child_process_does_not_import_the_whole_live_session():
    script = "import sys, sim.gestures.spotter; assert 'sim.session.session' not in sys.modules"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
