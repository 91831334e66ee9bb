"""Many objects at once: how soon a thousand blocks sleep, and how far twenty falling objects dip into the table."""

import sys
import time

import numpy as np

from benchmarks.scoring import report
from sim import Session
from sim.frame import TICK_HZ
from sim.world.placement import bounds
from sim.world.scene import Scene, SceneObject, Table
from sim.world.scene_file import locate

BLOCK_M = 0.04
LAYOUTS = {  # the spacing, and the upper layer's shift and drop
    "in columns": (0.05, 0.0, 0.0),
    "side by side": (0.04, 0.0, 0.0),
    "like bricks": (0.045, 0.02, 0.0),
    "dropped from 2 cm": (0.045, 0.0, 0.02),
    "dropped like bricks": (0.045, 0.02, 0.02),
}
KINDS = {"blocks": ("block",), "mixed objects": ("block", "cylinder", "mug", "ball", "bowl")}


def two_layers(spacing, shift, drop):
    lower = [(spacing * (x - 13), spacing * (y - 10)) for x in range(26) for y in range(20)]
    upper = [(spacing * (x - 13) + shift, spacing * (y - 10), BLOCK_M + drop) for x in range(24) for y in range(20)]
    block = locate(SceneObject("block"))
    blocks = (SceneObject(block.mesh, name=f"block {n}", position=place) for n, place in enumerate(lower + upper))
    return Scene(table=Table(size=(2.0, 2.0)), objects=tuple(blocks))


def falling(kinds, seed):
    """Twenty objects, turned at random, in layers of four that begin 10 cm above the table."""
    dice, spacing = np.random.default_rng(seed), 0.08 if len(kinds) == 1 else 0.17
    grid = [(spacing * x, spacing * y, 0.1 + spacing * z) for z in range(5) for x in range(2) for y in range(2)]
    places, turns = (grid + dice.uniform(-0.01, 0.01, (20, 3))).tolist(), dice.uniform(0, 360, (20, 3)).tolist()
    items = (
        SceneObject(str(dice.choice(kinds)), name=f"object {n}", position=tuple(places[n]), rotation=tuple(turns[n]))
        for n in range(20)
    )
    return Scene(objects=tuple(map(locate, items)))


def ticks(scene, seconds):
    """The world after each tick, and the milliseconds of processor time that the tick took."""
    with Session(scene, []) as session:
        for _ in scene.objects:
            session.prepare()
        for _ in range(round(seconds * TICK_HZ)):
            start = time.thread_time()
            session.tick()
            yield session.world, 1000 * (time.thread_time() - start)


def sleeps(layout):
    count = spent = 0
    for world, milliseconds in ticks(two_layers(*LAYOUTS[layout]), 1.5):
        count, spent = count + 1, spent + milliseconds
        if not world.bodies["awake"].any():
            break
    figure = f"{count / TICK_HZ:.2f} s, {spent / count:.1f} ms a tick"
    return report(f"1,000 blocks in two layers, {layout}: asleep after", figure, "1 s", count <= TICK_HZ)


def lands(name, seeds=range(5)):
    dip, times = 0.0, []
    for seed in seeds:
        for world, milliseconds in ticks(falling(KINDS[name], seed), 2):
            times.append(milliseconds)
            for shape, pose, centre in zip(world.shapes, world.poses, world.bodies["centre"], strict=True):
                if centre[2] > 0 and world.table.is_under(*centre[:2] * 1.25):  # clear of the edge
                    dip = max(dip, -1000 * bounds(shape, pose)[0, 2])
    slow = np.percentile(times, 99)
    met = report(f"Twenty falling {name}: deepest in the table", f"{dip:.2f} mm", "1 mm", dip <= 1)
    return report("  a tick, at the 99th percentile", f"{slow:.1f} ms", "8.3 ms", slow < 1000 / TICK_HZ) and met


if __name__ == "__main__":
    for name in KINDS:
        list(ticks(falling(KINDS[name], 0), 0.5))  # loads the compiled code
    sys.exit(not all([*map(lands, KINDS), *map(sleeps, LAYOUTS)]))
