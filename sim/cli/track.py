"""Find the hands in a video, and save them as a clip."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("video", type=Path, help="from a camera that stands still and faces the person, not mirrored")
    parser.add_argument("--out", type=Path, required=True, metavar="CLIP.npz", help="the clip to write")
    parser.add_argument("--overwrite", action="store_true", help="replace the clip if it exists")
    parser.add_argument("--fov", metavar="DEGREES", help="the view across the picture's longer side (default: 67)")
    parser.add_argument("--tilt", metavar="DEGREES", help="how far the camera looks down (default: 0)")
    parser.add_argument("--hand", metavar="CM", help="from the wrist to the middle fingertip (default: 18.5)")


def run(arguments: argparse.Namespace) -> int:
    import numpy as np

    from sim.errors import InputError
    from sim.files.whole_file import whole_file
    from sim.inputs.webcam.messages import RANGES, CameraSetup
    from sim.inputs.webcam.video_clip import track_video

    typed = {name: text for name in RANGES if (text := getattr(arguments, name)) is not None}
    setup = CameraSetup.typed("track", typed)
    if arguments.out.suffix.lower() != ".npz":
        raise InputError(f"{arguments.out}: a clip's name ends in .npz; change --out")
    with whole_file(arguments.out, arguments.overwrite) as stream:
        clip = track_video(arguments.video, setup)
        hands = {"joints": clip.keypoints} | ({} if clip.other is None else {"other_joints": clip.other})
        np.savez_compressed(stream, allow_pickle=False, fps=clip.fps, side=clip.side, **hands)
    seen = [np.isfinite(joints[:, 0, 0]).sum() for joints in hands.values()]
    other = f", and the other in {seen[1]}" if seen[1:] else ""
    print(f"Saved {arguments.out}: the {clip.side} hand in {seen[0]} of {len(clip.keypoints)} frames{other}")
    return 0
