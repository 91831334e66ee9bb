"""Dent a clip's object with the clip's hand.

The object is held still where the clip puts it. The result is in the mesh's own frame and units.
"""

import argparse
import sys
from pathlib import Path

from sim.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("clip", metavar="CLIP", help="a clip's .npz file")
    parser.add_argument("--out", required=True, type=Path, metavar="MESH", help="a new .obj, .ply, .stl or .glb file")
    parser.add_argument("--sigma", type=float, metavar="METRES", help="how wide a dent is (default: 0.008)")
    parser.add_argument(
        "--method",
        choices=("bone", "axis"),
        default="bone",
        help="dent along the fingertip's bone (default), or along the mesh's axis that most faces the finger",
    )
    parser.add_argument("--softness", type=float, default=1.0, help="above 0, up to 1: the lightest touch (default)")
    parser.add_argument("--units", choices=("m", "cm", "mm", "in"), default="m", help="of the mesh (default: m)")
    parser.add_argument("--overwrite", action="store_true", help="replace MESH, unless it is the clip's own")


def run(arguments: argparse.Namespace) -> int:
    import numpy as np
    from msgspec.structs import replace

    from sim.frame import LEAST_SIGMA_M, MOST_SIGMA_M, SIGMA_M, TICK_HZ, SetSigma, UseDentMethod
    from sim.inputs.clip import ClipSource
    from sim.inputs.clip_file import load_clip_with_object
    from sim.sculpt.mesh_writer import check_destination, save_mesh
    from sim.session.session import Session
    from sim.session.stages.sculpting import SculptingStage
    from sim.world.meshes.reader import WrongUnits

    sigma = SIGMA_M if arguments.sigma is None else arguments.sigma
    if not LEAST_SIGMA_M <= sigma <= MOST_SIGMA_M:
        raise InputError(f"--sigma is {sigma:g}; give metres, from {LEAST_SIGMA_M:g} to {MOST_SIGMA_M:g}")
    if not 0 < arguments.softness <= 1:
        raise InputError(f"--softness is {arguments.softness:g}; give a number above 0, up to 1")
    clip = load_clip_with_object(arguments.clip)
    item = replace(clip.scene.objects[0], softness=arguments.softness, fixed=True, units=arguments.units)
    check_destination(item, arguments.out, arguments.overwrite)
    try:
        session = Session(replace(clip.scene, objects=(item,)), [ClipSource(clip)])
    except WrongUnits as error:
        choices = " or ".join(f"--units {units} ({size:.3g} m)" for units, size in error.sizes.items())
        raise InputError(f"{item.mesh}: no hand's size in {item.units}; give {choices or 'it in metres'}") from None
    with session:
        sculptor = session.stage(SculptingStage).sculptor
        assert sculptor
        sculptor.presses_per_tick = None
        session.tick([SetSigma(sigma), UseDentMethod(arguments.method)])
        for _ in range(int(np.ceil((len(clip.keypoints) - 1) * TICK_HZ / clip.fps))):
            session.tick()
        body = sculptor.soft[0]
    save_mesh(body, arguments.out, arguments.overwrite)
    moved = np.linalg.norm(body.clay.points - body.clay.rests, axis=1)
    did = f"{np.count_nonzero(moved):,} vertices moved, by up to {moved.max() * 1000:.1f} mm"
    print(f"Wrote {arguments.out}: {did if moved.any() else 'the hand left no mark'}", file=sys.stderr)
    return 0
