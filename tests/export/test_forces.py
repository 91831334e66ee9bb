"""Modelled forces, in the contacts' table and as a map."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
import trimesh

from sim.frame import StartRecording
from sim.record.writer import RecordingWriter
from tests.record.sessions import clip, glovesim

FORCES = ["force_x_n", "force_y_n", "force_z_n"]
OLD = Path(__file__).parents[1] / "record/version-1.mcap"


def test_forces_reach_the_table_and_the_map(take, tmp_path, no_pictures):
    """At every other tick of a grasp, one contact of the thumb presses with 5 N."""
    held = [frame for frame in take.frames if frame.holds][30:70]
    thumb = held[0].contacts[np.isin(held[0].contacts["part"], (1, 2, 3))][:1]
    writer = RecordingWriter(StartRecording(str(tmp_path / "a.mcap")), clip().scene, "caging")
    for number, frame in enumerate(held):
        near = thumb.copy()
        near["force"] = near["force_in_object"] = np.multiply((3, 0, -4), number % 2)
        writer.take(frame._replace(near=near))
    writer.close()
    for kind in ("parquet", "heatmap"):
        assert glovesim("export", tmp_path / "a.mcap", "--to", kind, "--out", tmp_path) == 0
    assert np.allclose(pd.read_parquet(tmp_path / "contacts.parquet")[FORCES], [(0, 0, 0), (3, 0, -4)] * 20, atol=0.01)
    mesh = trimesh.load(tmp_path / "mug/force.ply", process=False)
    newtons = mesh.metadata["_ply_raw"]["vertex"]["data"]["force_n"]
    assert newtons.max() == pytest.approx(2.5, abs=0.01) and (tmp_path / "mug/force.png").exists()
    assert np.linalg.norm(mesh.vertices[newtons > 0] - thumb["point_in_object"], axis=1).max() < 0.011


def test_an_old_recording_has_no_forces(tmp_path, no_pictures):
    for kind in ("parquet", "heatmap"):
        assert glovesim("export", OLD, "--to", kind, "--out", tmp_path) == 0
    contacts = pq.read_table(tmp_path / "contacts.parquet")
    assert [contacts[name].null_count for name in FORCES] == [len(contacts)] * 3 and len(contacts)
    assert (tmp_path / "block/all.ply").exists() and not list(tmp_path.glob("*/force.*"))
