"""The files that examples take for granted, and the real reader of each sample that a page prints."""

import configparser
import dataclasses
import functools
import shlex
import shutil
import tomllib
from pathlib import Path

import PIL.Image
import trimesh

from glove_pi import cli, protocol
from glove_pi.wiring import load_wiring
from sim.avatar.motions import MotionLibrary
from sim.avatar.performance import Performance
from sim.avatar.poses import body_poses
from sim.cli import main
from sim.gestures.examples import examples_in
from sim.gestures.library import load_library
from sim.hand.shape import HandShape
from sim.inputs.calibration.measurements import measured
from sim.inputs.flex.setup import read_setup
from sim.inputs.reaches import reach_clip, save_clip
from sim.inputs.tapes.files import read_tables
from sim.robot.model import load_robot
from sim.session.replay_clip import replay
from sim.studio.animation_file import load_animation
from sim.studio.posture import hand_poses
from sim.study.protocol import load_protocol
from sim.tasks.task_file import load_task
from sim.world.scene_file import load_scene
from tests.avatar.signal_files import write_signals
from tests.manual.pages import ROOT


@functools.cache
def _reach():
    clip = reach_clip("mug/body")
    return clip, replay(clip).object_position[:, 2].argmax()


def _pick_up(path, last_frames=None):
    """It ends with the mug at its highest."""
    clip, top = _reach()
    save_clip(dataclasses.replace(clip, keypoints=clip.keypoints[top - (last_frames or top) : top]), path)


def _recording(path, participant, last_frames=None):
    _pick_up(clip := Path(f"{participant}.npz"), last_frames)
    assert main(["replay", str(clip), "--record", str(path.parent), "--participant", participant]) == 0
    (path.parent / f"{participant}.mcap").rename(path)


def _library(path):
    assert main(["gestures", "export", "--library", "built-in", "--out", str(path)]) == 0


def _mesh(path):
    trimesh.creation.box((0.05, 0.05, 0.05)).export(path)


def _mesh_in_mm(path):
    trimesh.creation.box((80, 80, 80)).export(path)


# By the word that an example names. One that the page itself has made is left alone.
GIVEN = {
    "clip.npz": {"clip.npz": lambda path: _pick_up(path, last_frames=4)},
    "clips": {"clips/p1.npz": _pick_up, "clips/p2.npz": _pick_up},
    "examples": {
        f"examples/{name}/1.csv": lambda path: write_signals(path, path.parent.name) for name in ("wave", "chop")
    },
    "firmware": {"firmware": lambda path: shutil.copytree(ROOT / path, path, ignore=shutil.ignore_patterns("build"))},
    "head.stl": {"head.stl": _mesh_in_mm},
    "long.csv": {"long.csv": lambda path: write_signals(path, "chop", "wave", seed=4)},
    "meshes": {"meshes/teapot.stl": _mesh_in_mm} | {f"meshes/{name}.obj": _mesh for name in ("bowl", "brick", "can")},
    "my-scene.toml": {"my-scene.toml": lambda path: path.write_text('[[object]]\nmesh = "mug"\n')},
    "room.jpg": {"room.jpg": lambda path: PIL.Image.radial_gradient("L").save(path)},
    "session.mcap": {"session.mcap": lambda path: _recording(path, "Cy", last_frames=4)},
    "take.csv": {"take.csv": lambda path: write_signals(path, "punch"), "mine.xml": _library},
    "takes": {f"takes/{name}.mcap": lambda path: _recording(path, path.stem) for name in ("Ana", "Bo")},
    "today.csv": {"today.csv": lambda path: write_signals(path, "wave", seed=5)},
}


def provide(names):
    for name in sorted(GIVEN.keys() & set(names)):
        if not Path(name).exists():
            for path, make in GIVEN[name].items():
                Path(path).parent.mkdir(parents=True, exist_ok=True)
                make(Path(path))


def _star_jump(path):
    return Performance(body_poses(Path("body-poses.toml")), "stand", [MotionLibrary(path)["flick"]], "stand").frames()


def _buzz(path):
    session, sent, strengths, durations = protocol.Inbox("PC", (protocol.Buzz,)).open(bytes.fromhex(path.read_text()))
    return (session, sent, strengths[1], durations[1]) == (7, 2.0, 1.0, 0.06)


def _overlays(path):
    return set(path.read_text().split()) == {bus.overlay for bus in load_wiring("four-bus").buses.values()}


def _service(path):
    (unit := configparser.ConfigParser()).read(path)
    return [
        cli.argument_parser().parse_args(shlex.split(unit["Service"][key])[1:]) for key in ("ExecStart", "ExecStopPost")
    ]


def _layout(path, folder="wave", camera="movable"):
    listed = [line.split()[0].replace("CAMERA", camera) for line in path.read_text().splitlines()]
    return all(Path(folder, name).is_file() for name in listed)


# By the fence's title. Each runs after its page's commands, and gives something true.
READERS = {
    "body-motions.toml": _star_jump,
    "body-poses.toml": lambda path: "star" in body_poses(path),
    "box.toml": lambda path: load_scene(path).objects[1].joints,
    "buzz.hex": _buzz,
    "config.txt": _overlays,
    "glove-pi.service": _service,
    "hammer.toml": load_scene,
    "hand-poses.toml": lambda path: "beckon" in hand_poses(path),
    "hand.toml": lambda path: measured(HandShape.typical("right"), path),
    "head.toml": lambda path: load_scene(path).objects[0].softness,
    "layout": _layout,
    "mouse-study.toml": load_protocol,
    "nod.csv": lambda path: examples_in(str(path), None)[0].name == "nod",
    "nod.xml": lambda path: load_library(path).actions == {"nod": "undo"},
    "one.toml": lambda path: [imu.name for imu in load_wiring(path).imus] == ["palm"],
    "robot.toml": lambda path: load_robot(shutil.copy(load_robot("box_hand").path, "robot.urdf")).effort[0] == 1.5,
    "rig.toml": lambda path: read_setup("flex", str(path)),
    "side.toml": lambda path: load_scene(path).cameras,
    "sign.toml": load_animation,
    "sticky/pyproject.toml": lambda path: tomllib.loads(path.read_text()),  # pip has read both
    "sticky/sticky.py": lambda path: __import__("sticky"),
    "table-1.txt": read_tables,
    "tea.toml": load_scene,
    "tidy.toml": load_task,
    "views-layout": lambda path: _layout(path, "views", "wrist"),
}
