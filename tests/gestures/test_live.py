"""From the emulated palm chip to a session's events and Commands, and into recordings and exports."""

import json
import multiprocessing

import numpy as np
import pandas as pd
import pytest

from sim.cli import main
from sim.errors import InputError
from sim.frame import TICK_HZ, GestureEvent, PalmSample, Reset, StartRecording, Status, StopRecording
from sim.gestures.built_in import built_in_library
from sim.gestures.library import ACTIONS, load_library
from sim.gestures.recogniser import Recogniser
from sim.gestures.signal import Signal
from sim.gestures.strokes import NAMES, sensed, stroke
from sim.inputs.glove.demonstration import Demonstration
from sim.inputs.glove.palm_signals import PalmSignals
from sim.inputs.glove.scripted_wearer import ScriptedWearer, performing_glove
from sim.inputs.source import Source
from sim.record.reader import Recording
from sim.record.writer import RecordingWriter
from sim.session.gesturing import COMMANDS, Gesturing
from sim.session.replay_recording import replay_recording
from sim.session.session import Session
from sim.world.holding import Hold
from sim.world.scene import Scene

LIBRARY = built_in_library().bound("twist", "reset").bound("wave", "toggle-recording")


def gestures(frames):
    return [event for frame in frames for event in frame.events if type(event) is GestureEvent]


@pytest.fixture(scope="module")
def take(tmp_path_factory):
    """The frames and the recording of a left hand that makes all six."""
    path, made = tmp_path_factory.mktemp("gestures") / "take.mcap", ScriptedWearer("all", "left").made[:6]
    glove = performing_glove("all", "left")
    gesturing, frames = Gesturing(built_in_library().bound("twist", "reset"), [glove]), []
    with Session(Scene(), [glove, gesturing]) as session:
        for tick in range(round((made[-1].end + 0.6) * TICK_HZ)):
            if tick == 12:
                session.join(RecordingWriter(StartRecording(str(path)), Scene(), "caging", dict))
            frames.append(session.tick(gesturing.commands()))
            gesturing.catch_up()
    return frames[12:], made, path


def test_each_gesture_is_named_once_when_it_ends(take):
    frames, made, _ = take
    assert [(event.side, event.name) for event in gestures(frames)] == [("left", name) for name in NAMES]
    for event, own in zip(gestures(frames), made, strict=True):
        assert event.start < own.start + 0.2 and event.end == pytest.approx(own.end, abs=0.3)
        assert event.end < event.time < own.end + 0.1


def test_a_replay_gives_the_same_events_and_a_bound_action_once(take):
    frames, _, path = take
    assert [command for frame in frames for command in frame.commands] == [Reset()]

    class Commands(list):
        def take(self, frame):
            self.extend(frame.commands)

        def close(self):
            pass

    played = replay_recording(Recording(path), sinks=[commands := Commands()])
    assert played.differs_from is None and commands == [Reset()]
    assert [event.start + 0.1 for event in played.events] == pytest.approx([e.start for e in gestures(frames)])


def test_an_export_has_every_palm_reading_and_the_gestures(take, tmp_path):
    frames, _, path = take
    assert main(["export", str(path), "--to", "parquet", "--out", str(tmp_path)]) == 0
    readings = np.concatenate([s.readings for frame in frames for s in frame.samples if type(s) is PalmSample])
    palms, events = (pd.read_parquet(tmp_path / f"{name}.parquet") for name in ("palms", "events"))
    assert palms.loc[:, "read_s":].to_numpy() == pytest.approx(readings - np.r_[0.1, np.zeros(6)], abs=1e-5)
    assert (np.diff(palms.read_s) > 0.02).all() and (np.diff(palms.read_s) < 0.04).all()
    assert list(events.gesture.dropna()) == list(NAMES) and list(events.action.dropna()) == ["reset"]


@pytest.mark.parametrize("side", ["left", "right"])
def test_either_hands_signal_is_the_right_palms_however_its_chip_is_mounted(side):
    glove, own = performing_glove("chop", side, seed=1), ScriptedWearer("chop", side, 1).made[0]
    palms = PalmSignals([glove])
    pieces = [signal for tick in range(round(own.end * TICK_HZ)) for _, signal in palms.among(glove.poll(tick / 120))]
    got = np.concatenate([np.column_stack(piece) for piece in pieces])
    times, *vectors = sensed(*stroke("chop", seed=3))  # the performer's seeds go on from seed × strokes
    true = np.column_stack([np.interp(got[:, 0] - own.start - 0.009, times, part) for part in np.hstack(vectors).T])
    assert np.sqrt(np.mean((got[:, 1:] - true) ** 2, axis=0)).max() < 0.4


@pytest.fixture(scope="module")
def show():
    """Shows one `Gesturing` a gesture, in frames of its own making, and gives the events and Commands."""
    glove = performing_glove("all")
    gesturing, clock = Gesturing(LIBRARY, [glove]), [0.0]
    glove.palm_mount = lambda side: None
    with Session(Scene(), []) as session:
        blank = session.tick()

    def show(name, sides=("right",), holding=(0, 0), recorder="not recording"):
        _, *vectors = sensed(*stroke(name, hertz=40))
        rows = np.pad(np.hstack(vectors), ((30, 30), (0, 0)), "edge")
        events = []
        for number, row in enumerate(rows):
            clock[0] += 1 / 40
            mirrored = {"right": row, "left": row * (1, -1, 1, -1, 1, -1)}
            samples = [PalmSample(clock[0], side, np.r_[clock[0], mirrored[side]][None]) for side in sides]
            holds = [Hold("right", *[None] * (len(Hold._fields) - 1))] * (holding[0] <= number < holding[1])
            statuses = {"recorder": Status("recorder", recorder)}
            gesturing.take(blank._replace(time=clock[0], samples=samples, holds=holds, statuses=statuses))
            gesturing.catch_up()
            events += [(s.side, s.action) for s in gesturing.poll(clock[0]) if type(s) is GestureEvent]
        return events, gesturing.commands()

    show.gesturing = gesturing
    yield show
    gesturing.close()


def test_a_hand_that_holds_something_for_any_part_of_a_gesture_makes_none(show):
    assert show("twist", holding=(0, 999)) == show("twist", holding=(0, 45)) == ([], [])
    assert show("twist", holding=(0, 10)) == ([("right", "reset")], [Reset()])
    assert show("twist", sides=["left"], holding=(0, 999)) == ([("left", "reset")], [Reset()])


def test_a_toggle_follows_the_recorder_and_two_hands_toggle_once(show):
    assert show("wave", sides=["left", "right"]) == ([("left", "toggle-recording"), ("right", "")], [StartRecording()])
    assert show("wave", recorder="recording a.mcap, episode 1")[1] == [StopRecording()]
    assert show("punch") == ([("right", "")], [])


def test_a_spotter_that_dies_is_a_fault_and_not_the_sessions_end():
    glove = performing_glove("all")
    others = set(multiprocessing.active_children())
    gesturing = Gesturing(LIBRARY, [glove])
    (spotter,) = set(multiprocessing.active_children()) - others
    spotter.kill()
    with Session(Scene(), [glove, gesturing]) as session:
        for _ in range(60):
            frame = session.tick()
            gesturing.catch_up()
    assert "has stopped" in frame.statuses["gestures"].faults[0]


def test_every_action_has_its_commands():
    assert COMMANDS.keys() == ACTIONS.keys()


def test_gestures_without_a_glove_say_what_to_give():
    with pytest.raises(InputError, match="--input glove"):
        Gesturing(LIBRARY, [type("Other", (Source,), {"poll": lambda *_: ()})()])


def demonstrated(rows):
    showing, times = Demonstration(), np.arange(len(rows)) / 40
    shown = (showing.feed(Signal(times, rows[:, :3], rows[:, 3:]).part(slice(n, n + 1))) for n in range(len(rows)))
    return next(filter(None, shown), None)


@pytest.mark.parametrize("name", NAMES)
def test_a_demonstration_is_the_first_whole_movement_after_a_rest(name):
    rest = np.tile([0, 0, 9.81, 0, 0, 0], (40, 1))
    under_way, own = (np.hstack(sensed(*stroke(each, hertz=40))[1:]) for each in ("circle", name))
    twitch = np.add(rest[:3], (0, 0, 0, 0.6, 0, 0))
    rows = np.r_[under_way[20:], rest, twitch, rest, own, rest]
    shown = demonstrated(rows + np.random.default_rng(0).normal(size=rows.shape) * np.repeat([0.2, 0.05], 3))
    assert Recogniser(LIBRARY).recognise(shown).gesture == name
    assert len(shown.times) == pytest.approx(len(own) + 14, abs=12)


def test_a_hand_that_never_rests_again_is_told_so():
    waving = np.tile(np.hstack(sensed(*stroke("wave", hertz=40))[1:]), (8, 1))
    with pytest.raises(InputError, match="keep still"):
        demonstrated(np.r_[np.tile(waving[0], (40, 1)), waving])


def test_the_command_line_learns_a_gesture_from_the_glove_and_then_knows_it(tmp_path, capsys, monkeypatch):
    def unhurried(source):
        return lambda seconds: (source.poll(tick / TICK_HZ) for tick in range(round(min(seconds, 99) * TICK_HZ)))

    monkeypatch.setattr("sim.inputs.source.listener", unhurried)
    library = ["--library", str(tmp_path / "mine.xml")]
    assert (
        main(["gestures", "learn", "--input", "glove:perform=circle", "--name", "Stir", "--times", "2", *library]) == 0
    )
    assert [example.name for example in load_library(library[1]).examples] == ["Stir"] * 2
    capsys.readouterr()
    given = ["--input", "glove:left,perform=punch+circle", "--seconds", "8", "--json"]
    assert main(["gestures", "recognise", *given, *library]) == 0
    lines = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert [(line["side"], line["gesture"]) for line in lines] == [("left", "Stir")]


def test_an_uncalibrated_glove_teaches_nothing(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("sim.inputs.glove.gloves.GloveSource.palm_mount", lambda *_: None)
    library = tmp_path / "mine.xml"
    assert main(["gestures", "learn", "--input", "glove:perform=chop", "--name", "a", "--library", str(library)])
    assert "not calibrated" in capsys.readouterr().err and not library.exists()
