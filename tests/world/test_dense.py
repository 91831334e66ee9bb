"""Meshes with too many faces for exact queries, against libigl's exact answers."""

import igl
import numpy as np
import pytest
import trimesh

from sim.frame import AddObject
from sim.session.session import Session
from sim.world.meshes.distance_field import sample_field
from sim.world.meshes.reader import DENSE_FACES, load_geometry
from sim.world.meshes.shape import load_shape
from sim.world.scene import Scene
from tests.puppet import box, solid


def tilted_box():
    mesh = trimesh.creation.box((0.1, 0.05, 0.03)).apply_transform(trimesh.transformations.euler_matrix(0.3, 0.5, 0.2))
    return mesh.subdivide(iterations=5)


@pytest.mark.parametrize(
    "make",
    [
        tilted_box,
        lambda: trimesh.creation.torus(0.04, 0.012, 100, 80),
        lambda: trimesh.creation.cylinder(0.03, 0.1, sections=3100),  # nothing but slivers
    ],
)
def test_the_field_and_the_hull_are_within_half_a_cell(tmp_path, make):
    item, dice = solid(tmp_path, make()), np.random.default_rng(0)
    shape, mesh = load_shape(item), load_geometry(item)
    assert len(mesh.faces) > DENSE_FACES
    cells = dice.integers(shape.distances.shape, size=(300, 3))
    exact = igl.signed_distance(cells * shape.cell + shape.corner, np.array(mesh.vertices), np.array(mesh.faces))[0]
    error = np.abs(shape.distances[tuple(cells.T)] - exact) / shape.cell
    assert error.max() < 0.5 and np.median(error) < 0.02
    ways = trimesh.unitize(dice.normal(size=(100, 3))).T
    assert (shape.corners @ ways).max(axis=0) == pytest.approx((mesh.vertices @ ways).max(axis=0), abs=shape.cell / 2)


def test_a_few_thousand_slivers_or_a_tangle_are_not_given_to_the_slow_queries(monkeypatch):
    monkeypatch.setattr(igl, "point_mesh_squared_distance", pytest.fail)
    field = sample_field(trimesh.creation.cylinder(0.03, 0.12, sections=1000))
    x, y, z = (np.indices(field["distances"].shape).reshape(3, -1).T * field["cell"] + field["corner"]).T
    exact = np.maximum(np.hypot(x, y) - 0.03, np.abs(z) - 0.06)  # but for beyond the rims
    assert np.abs(field["distances"].ravel() - exact)[exact < 0].max() < field["cell"] / 2
    assert (field["distances"].ravel()[exact > field["cell"] / 4] > 0).all()
    monkeypatch.setattr(igl, "fast_winding_number", pytest.fail)
    corners = np.random.default_rng(0).random((9000, 3)) * 0.1
    distances = sample_field(trimesh.Trimesh(corners, np.arange(9000).reshape(-1, 3)))["distances"]
    assert distances[tuple(np.array(distances.shape) // 2)] < 0 < distances[0].min()


def test_objects_that_are_added_keep_their_own_fields(tmp_path, monkeypatch):
    monkeypatch.setattr("sim.world.fields.SPARE_CELLS", 0)
    first, second = box(tmp_path, (0.04,) * 3), solid(tmp_path, tilted_box(), position=(0.3, 0))
    with Session(Scene(objects=(first,)), []) as session:
        session.tick([AddObject(second), AddObject(first)])
        for body, shape in zip(session.world.bodies, session.world.shapes, strict=True):
            assert np.array_equal(
                session.world.distances[body["surface"]["first"] :][: shape.distances.size], shape.distances.ravel()
            )
