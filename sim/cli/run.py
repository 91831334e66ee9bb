"""Run a live session, with a glove, the mouse or another input."""

import argparse
import math
import random
import sys
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING

from sim.cli.gestures import filled_library
from sim.cli.session_options import (
    add_browser,
    add_grasp,
    add_record,
    add_view,
    chosen_recording,
    chosen_serving,
    chosen_view,
    open_inputs,
)
from sim.errors import InputError

if TYPE_CHECKING:
    from sim.participant import Participant
    from sim.tasks.episodes import TaskEpisodes
    from sim.world.scene import Scene


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("scene", nargs="?", help="a scene file or a built-in scene (default: paper)")
    parser.add_argument(
        "--input",
        action="append",
        metavar="NAME[:TEXT]",
        help="where hands come from; repeatable (default: webxr with a page, else glove, or mouse if none is paired)",
    )
    parser.add_argument(
        "--judge", metavar="TASK", help="make each episode an attempt at this task: a .toml file or a built-in one"
    )
    parser.add_argument("--seed", type=int, metavar="N", help="for the task's start positions (default: a new one)")
    add_grasp(parser)
    parser.add_argument(
        "--robot", metavar="URDF", help="drive this robot hand with the hand of its side: a file, or box_hand"
    )
    add_record(parser)
    add_view(parser, default="headset")
    add_browser(parser)
    parser.add_argument(
        "--gestures", type=Path, metavar="LIBRARY", help="spot this library's gestures, and do what they are bound to"
    )
    parser.add_argument("--blender", action="store_true", help="serve the Blender add-on, to you on this computer")
    parser.add_argument("--seconds", type=float, default=math.inf, help="stop after this long (default: at Ctrl-C)")


def run(arguments: argparse.Namespace) -> int:
    from sim.runtime import plugins
    from sim.session.live.autosave import Autosave, Recovery
    from sim.session.live.mesh_import import SessionImporter, with_hulls_first
    from sim.session.live.remote import Setup
    from sim.session.live.run import run_live
    from sim.session.live.view_link import BlenderLink
    from sim.view.browser.link import BrowserLink

    if not arguments.seconds >= 0:
        raise InputError(f"--seconds is {arguments.seconds:g}; give 0 or more")
    (scene, judges), serving, view = _scene_and_judges(arguments), chosen_serving(arguments), chosen_view(arguments)
    plugins.find("grasp_rules", arguments.grasp)
    gestures = arguments.gestures and filled_library(arguments.gestures)
    robots = [_live_robot(arguments.robot)] if arguments.robot is not None else []
    inputs = arguments.input or ["webxr" if serving else _default_input(view)]
    with ExitStack() as unstarted:
        scene, unfinished = (scene, []) if judges or robots else with_hulls_first(scene)
        setup = Setup(scene, arguments.grasp)
        pages = [unstarted.enter_context(closing(BrowserLink(setup, serving)))] if serving else []
        sources = [unstarted.enter_context(closing(source)) for source in open_inputs(inputs)]
        # Blender's server is closed after the autosave, since it takes Blender's meshes with it.
        blender = [BlenderLink(setup)] if arguments.blender else []
        for page in pages:
            page.announce()
        unstarted.pop_all()
    importer = SessionImporter("meshes", scene, unfinished)
    run_live(
        scene,
        sources,
        view,
        sinks=[*robots, *judges, *pages, *blender, importer, Autosave(), Recovery(scene)],
        grasp=arguments.grasp,
        until=lambda frame: frame.time >= arguments.seconds,
        record=chosen_recording(arguments),
        gestures=gestures,
    )
    return 0


def _scene_and_judges(arguments: argparse.Namespace) -> "tuple[Scene, list[TaskEpisodes]]":
    """The session's scene, and what judges its episodes, if that is asked for."""
    from sim.world.scene_file import DEFAULT_SCENE, load_scene

    scene = load_scene(arguments.scene or DEFAULT_SCENE)
    if not arguments.judge:
        if arguments.task.lower().endswith(".toml") and Path(arguments.task).is_file():
            raise InputError(f"--task only names what a recording shows; use --judge {arguments.task}")
        if arguments.seed is not None:
            raise InputError("--seed is for a task's start positions; add --judge TASK")
        return scene, []
    from sim.tasks.episodes import TaskEpisodes
    from sim.tasks.task_file import load_task

    given = load_task(arguments.judge, scene)
    if given.is_own_scene and arguments.scene:
        raise InputError(f"the task {given.name} has a scene of its own; leave out {arguments.scene}")
    seed = random.randrange(10**6) if arguments.seed is None else arguments.seed
    if given.task.starts:
        print(f"Start positions are drawn with --seed {seed}", file=sys.stderr)
    return given.scene, [TaskEpisodes(given, seed)]


def _live_robot(urdf: str) -> "Participant":
    from sim.robot.model import load_robot
    from sim.session.live.robot import LiveRobot

    return LiveRobot(load_robot(urdf))


def _default_input(view: str | None) -> str:
    from glove_pi.pairing import load_pairings

    if load_pairings():
        return "glove"
    if not view:
        raise InputError("no glove is paired, and the mouse hand needs a window; see `glovesim pair`, or give --input")
    print("No glove is paired (`glovesim pair`), so the mouse drives the hand.", file=sys.stderr)
    return "mouse"
