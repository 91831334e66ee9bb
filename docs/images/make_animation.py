"""Makes the README's animation: `python docs/images/make_animation.py`.

Only the hand's motion is scripted. The drawer, the mug and the cubes move as the simulation makes them.
"""

import itertools
from pathlib import Path

import numpy as np
from msgspec.structs import replace
from PIL import Image
from scipy.spatial.transform import Rotation

from sim import Session
from sim.frame import TICK_HZ, Frame
from sim.hand.kinematics import pose_hand
from sim.hand.shape import HandShape
from sim.inputs.clip import ClipSource
from sim.inputs.clip_file import Clip
from sim.inputs.reaches.holds import fits_of
from sim.rig.keyframes import minimum_jerk
from sim.tasks.task_file import load_task
from sim.view.camera import Camera, look_at, perspective
from sim.view.image import Photographer
from sim.world.scene import Scene, SceneObject
from sim.world.scene_file import load_scene, locate

SIZE, FPS = (720, 450), 20
CAMERA = Camera(look_at((-0.2, -0.45, 0.8), (0.18, -0.14, 0.2)), perspective(0.62, SIZE[0] / SIZE[1]))
HAND = HandShape.typical("right")
MUG_AT, PULL = np.array([0.36, -0.14, 0.0]), np.array([0.0, -0.17, 0.0])
RIM, OVER_DRAWER = MUG_AT + np.array([0, 0, 0.1]), np.array([0.14, -0.08, 0.3])

Pose = tuple[np.ndarray, np.ndarray]  # the palm's, and the fingers' angles


def make_scene() -> Scene:
    """The kitchen's cupboard, and the pouring task's mug of cubes beside it."""
    _, mug, *cubes = load_task("pour").scene.objects
    shift = MUG_AT - (*mug.position, 0)
    cubes = [
        replace(cube, position=tuple((cube.position + shift).tolist()), colour=(0.2, 0.45, 0.85)) for cube in cubes
    ]
    mug = replace(mug, position=tuple(MUG_AT[:2].tolist()), rotation=(0.0, 0.0, -80.0), colour=(0.92, 0.76, 0.25))
    return Scene(objects=(*load_scene("kitchen").objects[:3], mug, *cubes))


def moved(palm: np.ndarray, by: np.ndarray, tilt: float = 0.0) -> np.ndarray:
    """Tilted to the left about the mug's rim by so many degrees, and then shifted."""
    turn = Rotation.from_euler("y", -tilt, degrees=True)
    return np.r_[RIM + turn.apply(palm[:3] - RIM) + by, (turn * Rotation.from_quat(palm[3:])).as_quat()]


def steps(scene: Scene) -> list[tuple[float, Pose]]:
    """Each pose, with the seconds that the hand takes to reach it."""
    bar = SceneObject("cylinder", scale=0.65, position=(0.129, -0.09, 0.158), rotation=(0, -90, 0), fixed=True)
    handle, mug = (fits_of(*own, HAND)[0].hold() for own in ((locate(bar), "side"), (scene.objects[3], "handle")))
    start, up, over = moved(handle.palm, np.array([0.06, -0.16, 0.05])), np.array([0, 0, 0.2]), OVER_DRAWER - RIM
    return [
        (0.0, (start, handle.opened)),
        (0.7, (handle.palm, handle.opened)),
        (0.3, (handle.palm, handle.closed)),
        (0.8, (moved(handle.palm, PULL), handle.closed)),
        (0.3, (moved(handle.palm, PULL), handle.opened)),
        (0.3, (moved(handle.palm, PULL - handle.entry), handle.opened)),
        (0.6, (moved(mug.palm, -mug.entry), mug.opened)),
        (0.3, (mug.palm, mug.opened)),
        (0.35, (mug.palm, mug.closed)),
        (0.6, (moved(mug.palm, up), mug.closed)),
        (0.6, (moved(mug.palm, over, 55), mug.closed)),
        (0.9, (moved(mug.palm, over, 125), mug.closed)),
        (0.5, (moved(mug.palm, over, 130), mug.closed)),
        (0.8, (moved(mug.palm, up), mug.closed)),
        (0.6, (mug.palm, mug.closed)),
        (0.3, (mug.palm, mug.opened)),
        (0.5, (moved(mug.palm, -mug.entry), mug.opened)),
    ]


def simulate(scene: Scene) -> list[Frame]:
    keypoints = []
    for (_, (palm, angles)), (seconds, (next_palm, next_angles)) in itertools.pairwise(steps(scene)):
        first, last = Rotation.from_quat([palm[3:], next_palm[3:]])
        for share in minimum_jerk(np.linspace(0, 1, round(seconds * TICK_HZ), endpoint=False)):
            between = np.r_[
                palm[:3] + share * (next_palm - palm)[:3], ((last * first.inv()) ** share * first).as_quat()
            ]
            keypoints.append(pose_hand(HAND, angles + share * (next_angles - angles), between)[:, :3])
    with Session(scene, [ClipSource(Clip(np.array(keypoints), TICK_HZ, HAND.side, scene))]) as session:
        return [session.tick() for _ in keypoints]


def main() -> None:
    frames = simulate(scene := make_scene())[:: TICK_HZ // FPS]
    with Photographer(scene, SIZE) as photographer:
        first, *rest = (Image.fromarray(photographer.picture(frame, CAMERA)) for frame in frames)
    path = Path(__file__).with_name("drawer-and-pour.webp")
    first.save(path, save_all=True, append_images=rest, duration=1000 // FPS, quality=75, method=4)


if __name__ == "__main__":
    main()
