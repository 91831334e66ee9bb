"""A whole live study, with the real drivers on emulated devices, and the wall clock's waits left out."""

import re
import shutil
import time
from html.parser import HTMLParser
from pathlib import Path
from types import SimpleNamespace

import pytest

from sim.cli import main
from sim.errors import InputError
from sim.frame import Reset
from sim.record.reader import Recording
from sim.runtime import plugins
from sim.session.replay_recording import replay_recording
from sim.study.journal import Journal, Redone, Result
from sim.study.live import run_participant
from sim.study.protocol import Person, Protocol, with_codes
from tests.study.laboratory import HeldController, Laboratory, WornGlove

ANA, BO = '=HYPERLINK("x")', "<script>Bø</script>"
PROTOCOL = f"""
title = "A <i>small</i> study"
objects = ["bowl"]
tasks = ["grasp"]
practice = 0
time_limit_s = 5
break_s = 1
condition = [
    {{ name = "glove", input = "glove" }},
    {{ name = "numb", input = "glove", haptics = false }},
    {{ name = "controller", input = "controller", grasp = "attach", instructions = "Take the controller" }},
]
question = [{{ text = "Was it <easy>?", points = 5 }}]
participant = [{{ name = '{ANA}', hand_length_cm = 18.5 }}, {{ name = "{BO}" }}]
"""


@pytest.fixture
def sit(tmp_path, monkeypatch):
    (path := tmp_path / "protocol.toml").write_text(PROTOCOL, "utf-8")
    monkeypatch.setattr(
        "sim.session.live.clock.time", SimpleNamespace(sleep=lambda _: None, perf_counter=time.perf_counter)
    )
    find = plugins.find

    def sit(script, **options):
        laboratory, devices = Laboratory(script), {"glove": WornGlove, "controller": HeldController}

        def emulated(group, name):
            return (lambda text: devices[name](laboratory)) if group == "inputs" else find(group, name)

        monkeypatch.setattr(plugins, "find", emulated)
        run_participant(path, Journal(tmp_path / "out"), None, sinks=[laboratory], **options)
        return laboratory

    return sit


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text, self.addresses = set(), "", []
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_a_whole_study_with_a_redo_a_crash_and_a_report(sit, tmp_path, rows):
    out = tmp_path / "out"
    first = sit({2: "redo"})
    assert first.calibrations == 2
    assert [prompt.split()[0] for prompt in first.prompts[:6]] == ["Get", "Waiting", "Press", "Lift", "Was", "Take"]
    assert first.buzzes_by_trial[1] > 0 and first.buzzes_by_trial[3] == 0 and first.buzzes_by_trial[4] > 0
    shown = " ".join(first.shown - {"Take the controller"})
    assert "Lift the bowl" in shown and not re.search(
        r"glove|\bnumb|controller|attach|caging|haptics|pulse", shown, re.I
    )
    with pytest.raises(RuntimeError, match="power failed"):
        sit({2: "idle", 3: "crash"})
    assert sit({1: Reset()}).trials == 2
    with pytest.raises(InputError, match="every participant has finished"):
        sit({})

    journal = Journal(out)
    assert [(each.trial.condition, each.reason) for each in journal.of_kind(Redone)] == [("numb", "<b>sneezed</b>")]
    assert [(each.trial.condition, each.reason or each.outcome) for each in journal.of_kind(Result)] == [
        ("glove", "success"),
        ("numb", "success"),
        ("controller", "success"),
        ("numb", "success"),
        ("controller", "never lifted"),
        ("glove", "the session ended during it"),
        ("glove", "it was interrupted: the scene was reset"),
        ("glove", "success"),
    ]
    assert len(list(out.glob("recordings/0?/000?-bowl-grasp.mcap"))) == 9
    for result in journal.scored()[3:]:
        recording = Recording(out / result.recording)
        assert recording.duration == pytest.approx(result.seconds, abs=0.05)
        replayed = replay_recording(recording, None)
        assert replayed.differs_from is None
        assert any(event.kind == "pulse" for event in replayed.events) == (result.trial.condition != "numb")

    assert main(["study", "--report", "--out", str(out)]) == 0
    counts = [(row["condition"], row["successes"], row["trials"]) for row in rows(out / "results.csv")]
    assert counts == [("glove", "2", "2"), ("numb", "2", "2"), ("controller", "1", "2")]
    assert {row["person"] for row in rows(out / "trials.csv")} == {"participant-01", "participant-02"}
    assert Recording(out / result.recording).header.participant == "participant-02"
    assert not any(re.search(rb"HYPERLINK|B\xc3\xb8<", file.read_bytes()) for file in out.rglob("*.*"))
    assert [row["value"] for row in rows(out / "answers.csv")] == ["5"] * 6
    page = Page(out / "report.html")
    assert "script" not in page.tags and "Simulated." not in page.text
    assert all(
        text in page.text for text in ("participant-01", "<b>sneezed</b>", "Was it <easy>?", "A <i>small</i> study")
    )
    assert {address[:15] for address in page.addresses} == {"#errors", "data:image/jpeg", "data:image/svg+"}

    (tmp_path / "protocol.toml").write_text(PROTOCOL.replace("time_limit_s = 5", "time_limit_s = 9"), "utf-8")
    with pytest.raises(InputError, match=r"other settings \(time_limit_s\)"):
        sit({})
    (tmp_path / "protocol.toml").write_text(PROTOCOL.replace(BO, "Cy"), "utf-8")
    with pytest.raises(InputError, match="name for participant-02"):
        sit({})


def test_only_names_that_are_not_codes_and_not_yet_stored_are_replaced():
    people = tuple(map(Person, ["P07", "Ana", "sub-12", "Bo Li", "Cyril2", "9"]))
    coded = with_codes(Protocol("A study", people, ()), stored=["P07", "Ana"]).participants
    assert [each.name for each in coded] == ["P07", "Ana", "sub-12", "participant-04", "participant-05", "9"]


def test_a_version_1_study_resumes_and_an_interrupted_trial_is_done_again(sit, tmp_path, rows):
    stored = Path(__file__).parent / "version-1"
    shutil.copy(stored / "protocol.toml", tmp_path)
    out = shutil.copytree(stored / "live", tmp_path / "out")
    assert "Paused" in sit({1: "dashboard"}).prompts
    assert (out / "journal.jsonl").read_bytes().startswith((stored / "live/journal.jsonl").read_bytes())
    assert [(each.trial.label, each.reason or each.outcome) for each in Journal(out).of_kind(Result)] == [
        ("1", "success"),
        ("2", "the session ended during it"),
        ("2", "it was interrupted: SteamVR's dashboard is open"),
        ("2", "success"),
    ]
    assert main(["study", "--report", "--out", str(out)]) == 0
    assert [(row["successes"], row["trials"], row["errors"]) for row in rows(out / "results.csv")] == [("2", "2", "0")]


def test_a_second_study_in_the_folder_is_refused_before_it_opens_a_device(tmp_path):
    (path := tmp_path / "protocol.toml").write_text(PROTOCOL, "utf-8")
    with Journal(tmp_path / "out").locked(), pytest.raises(InputError, match="a study is running there now"):
        run_participant(path, Journal(tmp_path / "out"), None)


def test_a_device_that_cannot_be_opened_is_refused_before_the_first_trial(tmp_path):
    (path := tmp_path / "protocol.toml").write_text(PROTOCOL, "utf-8")
    with pytest.raises(InputError, match="condition 'glove': no glove is paired"):
        run_participant(path, Journal(tmp_path / "out"), None)
    with pytest.raises(InputError, match="no participant"):
        run_participant(path, Journal(tmp_path / "out"), None, "Cy")
    assert not (tmp_path / "out").exists()
