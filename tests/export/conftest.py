import pytest

from sim.export import heatmap
from tests.record.conftest import take

__all__ = ["take"]


@pytest.fixture
def no_pictures(monkeypatch):
    """Heat maps with empty files for their pictures, which take seconds."""
    for name in ("draw_heat", "draw_trajectories"):
        monkeypatch.setattr(heatmap, name, lambda path, *_: path.touch())
