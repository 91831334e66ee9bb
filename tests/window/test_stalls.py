"""Slow work stays out of a live session's ticks."""

import subprocess
import sys

import pytest
from msgspec.structs import replace

from sim.frame import Reset, Reshape, UseGraspRule
from sim.runtime.cache import cache_folder, cached_arrays
from sim.session.live import run_live
from sim.session.live.mesh_import import SessionImporter, with_hulls_first
from sim.world.meshes import shape
from sim.world.scene import Scene
from tests.conftest import ROOT
from tests.puppet import box
from tests.window.desktop import PATIENCE_S

CLICKING = """
from types import SimpleNamespace
import numpy as np
from sim.runtime import compiled
from sim.frame import UseGraspRule
from sim.frame import Steering
from sim.inputs.mouse import MouseHand
from sim.session.live import run_live
from sim.world.scene import Scene, SceneObject
from sim.world.scene_file import locate

hand, late, load, held = MouseHand(), [], compiled._CheckedCache.load_overload, []
ray = (np.array([0.1, -0.25, 1.0]), np.array([0.0, 0.0, -1.0]))
hand.steering = Steering(ray, ray, 1)

def commands():
    compiled._CheckedCache.load_overload = lambda own, *rest: late.append(own._name) or load(own, *rest)
    return [UseGraspRule("friction")] * (len(held) == 1)

def until(frame):
    held.extend([frame] * bool(held or frame.holds))
    return len(held) > 5 or frame.time > 10

scene = Scene(objects=(locate(SceneObject("block", position=(0.1, -0.25))),))
run_live(scene, [hand], "tests.window.views:watching", sinks=[SimpleNamespace(commands=commands)], until=until)
assert held and not late, late
"""


@pytest.fixture
def new(tmp_path, monkeypatch):
    """An object with no convex parts yet, which this process cannot make."""
    item = box(tmp_path, (0.04, 0.05, 0.0611), collision="parts")
    with monkeypatch.context() as patch:
        patch.setattr(shape, "is_cached", lambda name: (cache_folder() / f"{name}.npz").unlink(missing_ok=True))
        shape.has_parts(item)

    def never_making_parts(name, make):
        return cached_arrays(name, (lambda: pytest.fail("made in this process")) if "parts" in name else make)

    monkeypatch.setattr(shape, "cached_arrays", never_making_parts)
    return item


def commands_until(kind, scene, view=None, **options):
    commands, prompts = [], set()

    def until(frame):
        commands.extend(frame.commands)
        prompts.update(status.prompt for status in frame.statuses.values())
        return frame.time > PATIENCE_S or any(isinstance(command, kind) for command in commands)

    return run_live(scene, [], view, until=until, **options), commands, prompts


def test_no_loop_is_loaded_or_compiled_once_the_ticks_have_begun():
    result = subprocess.run([sys.executable, "-c", CLICKING], cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def test_the_friction_rule_waits_for_parts_while_the_session_and_its_view_go_on(new):
    scene = Scene(objects=(replace(new, collision="hull"),))
    last, commands, prompts = commands_until(UseGraspRule, scene, "tests.window.views:taking_up_friction")
    assert commands == [Reset(), UseGraspRule("friction")] and last.objects[0].item == new
    assert any("friction rule will begin" in prompt for prompt in prompts)


def test_a_session_with_no_view_starts_on_hulls_too(new):
    scene, unfinished = with_hulls_first(Scene(objects=(new,)))
    last, commands, _ = commands_until(Reshape, scene, sinks=[SessionImporter("meshes", scene, unfinished)])
    assert commands == [Reshape(0, new)] and last.tick > 0


def test_a_scene_of_several_objects_waits_for_their_parts(new):
    scene = Scene(objects=(new, replace(new, position=(0.3, 0))))
    assert with_hulls_first(scene) == (scene, [])
