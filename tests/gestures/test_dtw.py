import numpy as np
import pytest
from dtaidistance import dtw_ndim

from sim.gestures.dtw import nearest


def walks(seed, *shape):
    return np.random.default_rng(seed).normal(size=shape).cumsum(axis=-2)


def distance(first, second, *options):
    return nearest(first, second[None], *options)[1]


@pytest.mark.parametrize("seed", range(20))
def test_the_plain_distance_is_dtaidistances(seed):
    n, channels = np.random.default_rng(seed).integers(1, (60, 8))
    first, second = walks(seed, n, channels), walks(seed + 100, n, channels)
    assert distance(first, second, 60, 0, 0.0) == pytest.approx(dtw_ndim.distance(first, second), rel=1e-12)
    assert distance(first, second, 4, 0, 0.0) == pytest.approx(dtw_ndim.distance(first, second, window=4), rel=1e-12)


def test_loose_ends_cost_the_same_as_the_best_cut():
    first, second = walks(1, 20, 3), walks(2, 20, 3)
    cuts = [(n, 0) for n in range(3)] + [(0, n) for n in range(1, 3)]
    best = min(
        dtw_ndim.distance(first[a : 20 - c], second[b : 20 - d]) ** 2 + 0.5 * (a + b + c + d)
        for a, b in cuts
        for c, d in cuts
    )
    assert distance(first, second, 20, 2, 0.5) ** 2 == pytest.approx(best)


@pytest.mark.parametrize("options", [(24, 0, 0.0), (5, 3, 0.7)])
def test_pruning_never_changes_the_nearest(options):
    for seed in range(30):
        series, templates = walks(seed, 24, 2), walks(seed + 100, 40, 24, 2)
        every = [distance(series, template, *options) for template in templates]
        assert nearest(series, templates, *options) == (np.argmin(every), pytest.approx(min(every)))
