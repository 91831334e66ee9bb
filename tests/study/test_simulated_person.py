"""Simulated people correct what they see, on objects of a user's own too."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import trimesh

from sim.cli import main
from sim.frame import TICK_HZ, HandSample
from sim.inputs.clip import ClipSource
from sim.inputs.glove.via import via_glove
from sim.inputs.reaches import reach_clip
from sim.runtime import plugins
from sim.session.session import Session
from sim.study import simulated
from sim.study.cases import CONDITIONS, SimulatedCondition, generated_cases
from sim.study.simulated_person import ATTEMPTS, DELAY_S, SimulatedPerson

pytestmark = pytest.mark.usefixtures("no_pictures")


def case_of(name, task):
    return generated_cases(1, [name], [task], 0)[0][0]


def result_with(monkeypatch, case, via=ClipSource):
    find = plugins.find
    monkeypatch.setattr(plugins, "find", lambda group, name: via if name == "own" else find(group, name))
    return simulated.run_case(case, {"own": SimulatedCondition("own", "caging")})[0]


def test_a_tracker_that_is_4_cm_out_is_corrected_for_at_the_first_attempt(monkeypatch):
    def displaced(clip):
        return ClipSource(replace(clip, keypoints=clip.keypoints + np.array([0.03, -0.02, 0.02])))

    case = case_of("block", "grasp")
    true, out = result_with(monkeypatch, case), result_with(monkeypatch, case, displaced)
    assert out.outcome == true.outcome == "success" and out.seconds == pytest.approx(true.seconds, abs=0.2)


@pytest.mark.parametrize(("works_from", "outcome"), [(4.0, "success"), (99.0, "failure")])
def test_a_miss_is_tried_again_but_not_for_ever(monkeypatch, works_from, outcome):
    class Late(ClipSource):
        def poll(self, time):
            return super().poll(time) if time > works_from else ()

    result = result_with(monkeypatch, case_of("block", "grasp"), Late)
    assert result.outcome == outcome and 7 < result.seconds < 7 * ATTEMPTS


@pytest.mark.parametrize("task", ["place", "handover"])
@pytest.mark.parametrize("name", ["mug", "racket"])
def test_an_object_that_snaps_to_a_controller_is_still_placed_and_handed_over(name, task):
    assert simulated.run_case(case_of(name, task), {"controller": CONDITIONS["controller"]})[0].outcome == "success"


def test_an_object_that_sticks_to_the_hand_is_put_back_and_shaken_off():
    (result,) = simulated.run_case(case_of("racket", "place"), {"bare": SimulatedCondition("webxr", "attach")})
    assert result.outcome == "success"


@pytest.mark.parametrize(("via", "metres"), [(ClipSource, 1e-9), (via_glove, 0.002)])
def test_a_via_that_is_given_a_longer_clip_goes_on_as_if_it_had_had_it_from_the_start(via, metres):
    whole = reach_clip("mug/rim")
    keypoints = whole.keypoints[np.r_[:60, [59] * 30, 60:120]]
    growing, given_all = via(replace(whole, keypoints=keypoints[:60])), via(replace(whole, keypoints=keypoints))
    for tick in range(5 * TICK_HZ // 2):
        if tick == 5 * TICK_HZ // 4:  # the hand has been waiting for a quarter of a second
            growing.extend(replace(whole, keypoints=keypoints))
        hands = [
            [own for own in source.poll(tick / TICK_HZ) if type(own) is HandSample] for source in (growing, given_all)
        ]
    (grown,), (expected,) = hands
    assert abs(grown.joints - expected.joints)[:, :3].max() < metres
    assert abs(grown.joints[0, :3] - keypoints[59, 0]).max() > 0.05


def test_a_via_that_can_be_extended_is_opened_once_and_any_other_gives_the_same_result(monkeypatch):
    opened = []

    def extensible(clip):
        opened.append(clip)
        return ClipSource(clip)

    case = case_of("block", "place")
    plain = result_with(monkeypatch, case, lambda clip: SimpleNamespace(poll=ClipSource(clip).poll))
    assert result_with(monkeypatch, case, extensible) == plain and plain.outcome == "success"
    assert len(opened) == 1


def test_a_person_acts_only_on_what_was_drawn_a_moment_ago():
    brief = case_of("block", "place").brief()

    def wrists(change):
        person, path = SimulatedPerson(brief, ClipSource), []
        for frame in frames:
            path.append(person.poll(frame.time)[0].joints[0])
            person.take(change(frame))
        return np.array(path)

    with Session(brief.scene, [SimulatedPerson(brief, ClipSource)]) as session:
        frames = [session.tick() for _ in range(5 * TICK_HZ)]
    seen = wrists(lambda frame: frame)
    assert np.array_equal(seen, wrists(lambda frame: frame._replace(holds=(), near=frame.near[:0], events=())))
    for start in (60, 150, 400):
        moved = wrists(
            lambda frame, start=start: frame._replace(poses=frame.poses + np.eye(7)[0] * 0.03 * (frame.tick >= start))
        )
        assert np.flatnonzero(abs(moved - seen).max(axis=1) > 1e-9)[0] >= start + DELAY_S * TICK_HZ


def test_a_study_on_a_mesh_and_on_a_scenes_objects(tmp_path, capsys, rows):
    tilted = trimesh.creation.box((0.04, 0.06, 0.12), trimesh.transformations.euler_matrix(0.6, 0.5, 0))
    tilted.apply_translation((0.5, 0.2, 0.3)).export(mesh := tmp_path / "Box, tilted.STL")
    trimesh.creation.cylinder(30, 90).export(tmp_path / "can.stl")
    (tmp_path / "mine.toml").write_text('[[object]]\nmesh = "can.stl"\nunits = "mm"\nmass = 0.4\n')
    words = ["study", "--out", str(tmp_path / "out"), "--jobs=1", "--people=1", "--condition=direct", "--task=place"]

    assert main([*words, "--object", str(tmp_path / "can.stl")]) == 1
    assert 'units = "mm"' in capsys.readouterr().err and not (tmp_path / "out").exists()
    words += ["--object", str(mesh), "--object", str(tmp_path / "mine.toml")]
    assert main(words) == 0
    outcomes = {row["object"]: row["outcome"] for row in rows(tmp_path / "out/trials.csv")}
    assert outcomes == {"Box, tilted": "success", "can": "success"}
    assert str(tmp_path) not in (tmp_path / "out/report.html").read_text("utf-8")
    (tmp_path / "mine.toml").write_text('[[object]]\nmesh = "can.stl"\nunits = "mm"\nmass = 0.5\n')
    assert main(words) == 1 and "other settings (objects)" in capsys.readouterr().err


def test_an_object_that_no_hand_can_take_is_refused(tmp_path, capsys):
    trimesh.creation.icosphere(2, 0.3).export(tmp_path / "globe.ply")
    assert main(["study", "--people=1", "--out", str(tmp_path / "out"), "--object", str(tmp_path / "globe.ply")]) == 1
    assert "globe: no part of it fits" in capsys.readouterr().err and not (tmp_path / "out").exists()


def test_a_urdf_with_no_joints_is_an_object_too(tmp_path):
    shape = '<visual><geometry><box size=".04 .06 .12"/></geometry></visual><inertial><mass value="0.3"/></inertial>'
    (tmp_path / "carton.urdf").write_text(f'<robot name="r"><link name="baseLink">{shape}</link></robot>')
    (case,), _ = generated_cases(1, [str(tmp_path / "carton.urdf")], ["grasp"], 0)
    assert (case.object, case.item.mass) == ("carton", 0.3)
