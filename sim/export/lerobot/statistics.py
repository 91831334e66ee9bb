"""The statistics by which LeRobot normalises each feature."""

import numpy as np

QUANTILES = {"q01": 0.01, "q10": 0.1, "q50": 0.5, "q90": 0.9, "q99": 0.99}
NOISE = 1e-5  # metres or radians: a channel that varies by less in the whole dataset is a constant, badly rounded
LEAST_SPREAD = 1e-4  # of the statistics that LeRobot divides by; it adds only 1e-8 to them itself


def flatten_noise(episodes: list[np.ndarray]) -> None:
    """Make exactly constant, in place, each channel that only rounding moves, such as a hinge joint's twist."""
    low = np.min([own.min(axis=0) for own in episodes], axis=0)
    high = np.max([own.max(axis=0) for own in episodes], axis=0)
    constant = high - low < NOISE
    values = np.where(np.abs(low) < NOISE, 0, (low + high) / 2)
    for own in episodes:
        own[:, constant] = values[constant]


def statistics(column: np.ndarray) -> dict[str, np.ndarray]:
    column = column.astype("u1") if column.dtype == bool else column
    quantiles = dict(zip(QUANTILES, np.quantile(column, list(QUANTILES.values()), axis=0), strict=True))
    spread = {
        "min": column.min(axis=0).astype(float),
        "max": column.max(axis=0).astype(float),
        "mean": column.mean(axis=0, dtype=float),
        "std": column.std(axis=0, dtype=float),
    }
    return spread | {"count": np.array([len(column)])} | quantiles


def safe_to_divide_by(stats: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Where a channel nearly always rests, its quantiles coincide, so they give way to its whole range."""
    padding = np.maximum(LEAST_SPREAD - (stats["max"] - stats["min"]), 0) / 2
    safe = stats | {"std": np.maximum(stats["std"], LEAST_SPREAD)}
    for low, high in (("min", "max"), ("q01", "q99"), ("q10", "q90")):
        narrow = stats[high] - stats[low] < LEAST_SPREAD
        safe[low] = np.where(narrow, stats["min"] - padding, stats[low])
        safe[high] = np.where(narrow, stats["max"] + padding, stats[high])
    return safe


def picture_statistics(counts: np.ndarray) -> dict[str, np.ndarray]:
    """From how often each channel has each value. LeRobot's are from 0 to 1, and shaped to apply to a picture."""
    levels, total = np.arange(256) / 255, counts[0].sum()
    mean, below = counts @ levels / total, counts.cumsum(axis=1)
    ranks = {"min": 0, "max": 1} | QUANTILES
    own = {name: levels[(below >= max(share * total, 1)).argmax(axis=1)] for name, share in ranks.items()}
    own |= {"mean": mean, "std": np.sqrt((counts * (levels - mean[:, None]) ** 2).sum(axis=1) / total)}
    return {name: values.reshape(3, 1, 1) for name, values in safe_to_divide_by(own).items()} | {"count": total[None]}
