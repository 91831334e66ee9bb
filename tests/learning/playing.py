"""Playing an exported episode's actions in the environment."""

from typing import NamedTuple

import numpy as np
import pyarrow.parquet as pq


class Played(NamedTuple):
    exported: dict  # each column
    observed: dict  # each observation, before each action
    rewards: np.ndarray


def play(env, dataset, episode=0):
    table = pq.read_table(dataset / "data", filters=[("episode_index", "=", episode)])
    exported = {key: np.array(column, "f4").reshape(len(column), -1) for key, column in table.to_pydict().items()}
    with env:
        first, _ = env.reset(options={"episode": episode})
        observations, rewards, *_ = zip(*map(env.step, exported["action"]), strict=True)
    observed = {key: np.array([own[key] for own in (first, *observations[:-1])]) for key in first}
    return Played(exported, observed, np.array(rewards))
