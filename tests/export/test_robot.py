"""A recording of a robot hand, in the formats other than LeRobot."""

import numpy as np
import pandas as pd
import pytest
import trimesh

from sim.export import heatmap
from sim.frame import StartRecording
from sim.record.writer import RecordingWriter
from sim.robot.model import load_robot
from tests.record.sessions import glovesim
from tests.robot.driving import HELD_S, block_scene, follow


@pytest.fixture(scope="module")
def lifted(tmp_path_factory):
    scene = block_scene(folder := tmp_path_factory.mktemp("robot"), mass=0.1, collision="hull")
    writer = RecordingWriter(StartRecording(str(folder / "a.mcap")), scene, "caging")
    return folder / "a.mcap", follow(scene, HELD_S, sinks=[writer])


def test_a_table_has_its_joints_and_their_targets(lifted, tmp_path):
    assert glovesim("export", lifted[0], "--to", "parquet", "--out", tmp_path) == 0
    rows, state = pd.read_parquet(tmp_path / "robot.parquet").query("tick == 100"), lifted[1][100].robot
    assert rows["name"].tolist()[6:] == ["base.qw", *load_robot("box_hand").joint_names]
    assert np.allclose(
        rows[["value", "target"]].T, [[*state.base, *state.angles], [*state.target_base, *state.targets]]
    )


def test_an_animation_shows_it_in_place_of_the_person(lifted, tmp_path):
    assert glovesim("export", lifted[0], "--to", "glb", "--out", tmp_path) == 0
    graph, robot = trimesh.load(next(tmp_path.glob("*.glb"))).graph, load_robot("box_hand")
    link = robot.fingers[0].tip_link
    x, y, z = next(frame for frame in lifted[1][::4] if frame.robot).robot.links[link, :3]
    assert "right hand" not in graph.nodes and np.allclose(
        graph[robot.links[link].name][0][:3, 3], (x, z, -y), atol=1e-5
    )


def test_a_heat_map_has_its_trajectory(lifted, tmp_path, monkeypatch):
    monkeypatch.setattr(heatmap, "draw_heat", lambda *_: None)
    assert glovesim("export", lifted[0], "--to", "heatmap", "--out", tmp_path) == 0
    assert len(list(tmp_path.glob("*/trajectories.png"))) == 1
