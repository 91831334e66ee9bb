"""Sculpting is never lost."""

import subprocess
import sys
import time

import numpy as np
import pytest
import trimesh
from mcap.reader import make_reader

from sim import InputError, Recording
from sim.frame import Choose, SaveMesh, StartRecording, UseHaptics
from sim.record.writer import RecordingWriter
from sim.sculpt.mesh_writer import save_mesh
from sim.sculpt.sculptures import Sculptures
from sim.sculpt.soft_body import SoftBody
from sim.session.live.autosave import BRING_BACK, Autosave, Recovery
from sim.session.live.mesh_saver import sculpture_folder
from sim.session.live.sculpture_journal import abandoned_journals
from sim.session.session import Session
from sim.session.stages.sculpting import SculptingStage
from sim.world.scene import Scene, SceneObject
from tests.conftest import ROOT
from tests.puppet import Puppet, events
from tests.sculpt.poking import TOP, as_mesh, poke, sculpt, slab

SCULPTING = """
import sys, pathlib, platformdirs
platformdirs.user_data_path = lambda *_, **__: pathlib.Path(sys.argv[2])
from sim.session.live.clock import live_frames
from sim.session.live.autosave import Autosave
from sim.session.session import Session
from sim.session.stages.sculpting import SculptingStage
from sim.world.scene import Scene, SceneObject
from tests.puppet import Puppet
from tests.sculpt.poking import as_mesh, poke, slab

session = Session(Scene(objects=(slab(pathlib.Path(sys.argv[1])),)), [Puppet(poke()), Autosave()])
for frame in live_frames(session):
    if frame.tick == 360:
        print(as_mesh(session.stage(SculptingStage).sculptor.soft[0].clay).volume, flush=True)
"""


def tick_until(session, wanted):
    for _ in range(12_000):
        if wanted(frame := session.tick()):
            return frame
        time.sleep(0.008)
    raise AssertionError(frame.statuses)


def test_a_killed_session_is_recovered_and_offered_at_the_next_start(tmp_path, capsys):
    command = [sys.executable, "-c", SCULPTING, tmp_path, sculpture_folder().parent]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE) as sculptor:
        try:
            volume = float(sculptor.stdout.readline())
            assert not list(abandoned_journals())  # a running session's is left alone
        finally:
            sculptor.kill()
    next(tmp_path.glob("*.ply")).unlink()  # as a mesh from Blender would be gone
    with next(sculpture_folder().glob("unsaved/*/dents.jsonl")).open("ab") as file:
        file.write(b'[0,"press",[0.0')
    with Session(Scene(), [Recovery(Scene())]) as session:
        offer = tick_until(session, lambda frame: "recovery" in frame.statuses).statuses["recovery"]
        assert BRING_BACK in offer.choices
        session.tick([Choose("recovery", BRING_BACK)])
        assert not tick_until(session, lambda frame: frame.objects).statuses["recovery"].choices
        assert as_mesh(session.stage(SculptingStage).sculptor.soft[0].clay).volume == pytest.approx(volume, abs=1e-9)
    (saved,) = sculpture_folder().glob("*.ply")
    assert str(saved) in capsys.readouterr().err and not list(sculpture_folder().glob("unsaved/*"))


def test_with_no_data_folder_it_goes_in_the_working_folder_and_with_neither_the_session_fails(tmp_path, monkeypatch):
    item, (work, gone) = slab(tmp_path), (tmp_path / name for name in ("work", "gone"))
    sculpture_folder().parent.mkdir(parents=True)
    sculpture_folder().write_text("a file in the way")
    work.mkdir()
    monkeypatch.chdir(work)
    _, soft = sculpt([item], 1, poke(), sinks=[Autosave()])
    assert trimesh.load_mesh(next(work.iterdir())).volume == pytest.approx(as_mesh(soft[0].clay).volume, abs=1e-9)
    gone.write_text("a file in the way")
    monkeypatch.setattr("sim.session.live.autosave.Path", lambda: gone)
    with pytest.raises(InputError, match="was not saved"):
        sculpt([item], 1, poke(), sinks=[Autosave()])


def test_what_was_saved_by_hand_is_not_saved_again(tmp_path):
    sculpt([slab(tmp_path)], 1.1, poke(), commands={1: [SaveMesh(0, str(tmp_path / "mine.stl"))]}, sinks=[Autosave()])
    assert (tmp_path / "mine.stl").exists() and not [own for own in sculpture_folder().rglob("*") if own.is_file()]


@pytest.mark.parametrize("damaged", [[2], [2, 3]])  # the first block has two chunks
def test_damage_to_a_recording_does_not_lose_later_dents(tmp_path, damaged):
    item, file, first, second = slab(tmp_path), tmp_path / "a.mcap", poke(), poke((0.04, 0, 0.2 + TOP), start=1.2)
    writer = RecordingWriter(StartRecording(str(file)), Scene(objects=(item,)), "caging")
    _, soft = sculpt([item], 2.4, lambda time: (first if time < 1.2 else second)(time), sinks=[writer])
    with file.open("r+b") as stream:
        chunks = make_reader(stream).get_summary().chunk_indexes
        for number in damaged:
            stream.seek(chunks[number].chunk_start_offset + 200)
            stream.write(bytes(50))
    recording, sculptures = Recording(file), Sculptures()
    sculptures.follow(recording.frame_at(9))
    clay = sculptures.bodies[0].clay
    assert sorted(recording.damaged) == damaged
    assert (clay.rests - clay.points)[clay.rests[:, 0] > 0.03, 2].max() == pytest.approx(0.008, abs=0.0005)
    assert np.array_equal(clay.points, soft[0].clay.points) == (len(damaged) == 1)


@pytest.mark.parametrize("on", [True, False])
def test_denting_runs_the_motors_only_with_haptics_on(tmp_path, on):
    with Session(Scene(objects=(slab(tmp_path),)), [hand := Puppet(poke())]) as session:
        frames = [session.tick([UseHaptics(on)] * (tick == 0)) for tick in range(70)]
    assert frames[-1].dents.total and hand.felt == events(frames, "pulse")
    assert {pulse.cause for pulse in hand.felt} == ({"touch", "dent"} if on else set())


def test_a_mesh_of_a_format_that_is_only_read_is_saved_as_a_standard_glb(tmp_path):
    trimesh.creation.box((100, 80, 60)).export(tmp_path / "bar.off")
    save_mesh(SoftBody(SceneObject(str(tmp_path / "bar.off"), units="mm", softness=1.0)), tmp_path / "bar.glb")
    assert trimesh.load_mesh(tmp_path / "bar.glb").extents == pytest.approx((0.1, 0.06, 0.08))
