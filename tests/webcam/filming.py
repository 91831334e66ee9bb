"""Videos of the simulator's hand alone, as a camera on the desk would see it: with a room, blur and noise."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFilter
from scipy.interpolate import make_interp_spline
from scipy.spatial.transform import Rotation

from sim.hand.kinematics import pose_hand
from sim.hand.shape import HandShape
from sim.inputs.reaches import lone_reach, plan
from sim.inputs.reaches.postures import RELAXED
from sim.rig.keyframes import minimum_jerk
from sim.studio.posture import FINGERS, hand_poses
from sim.view.camera import Camera, look_at, perspective
from sim.view.image import offscreen_context
from sim.view.mp4 import write_mp4
from sim.view.stage.stage import Stage, StagedHand
from sim.view.target import Target
from sim.world.scene import Scene

FPS = 30


class Take(NamedTuple):
    """A generated pinch of the block, and the camera that films it."""

    side: str
    joints: np.ndarray  # (frames, 21, 7) on the table
    scene: Scene
    carry: slice  # of the frames
    eye: np.ndarray
    target: np.ndarray
    field_of_view: float  # across the picture, in degrees
    size: tuple[int, int]
    seed: int

    @property
    def world_to_camera(self):
        """With X to the right, Y down and Z ahead."""
        return np.diag([1, -1, -1, 1]) @ look_at(self.eye, self.target)


def some_hand(side, random):
    hand = HandShape.typical(side, random.uniform(0.165, 0.205))
    return HandShape(side, hand.roots * random.normal(1, 0.03, 3), hand.lengths * random.normal(1, 0.04, (5, 3)))


def posing_take(seed, poses=5):
    """A raised hand that faces a level camera, and goes from pose to pose while it moves and turns."""
    random, side = np.random.default_rng(seed), ("right", "left")[seed % 3 == 2]
    hand = some_hand(side, random)
    library = [pose.angles[FINGERS].reshape(5, 3, 3) for pose in hand_poses()]
    angles = np.array([RELAXED, *random.choice(library, poses, replace=False)])
    places = random.uniform(-1, 1, (poses + 1, 3)) * (0.12, 0.1, 0.04) + (0, 0, 0.12)
    turns = random.uniform(-1, 1, (poses + 1, 3)) * (25, 25, 50) * np.arange(poses + 1).clip(0, 1)[:, None]
    times = np.arange(-1, poses, 1 / 24).clip(0)
    times = np.floor(times) + minimum_jerk((times % 1 * 1.3).clip(0, 1))
    angles, places, turns = (make_interp_spline(range(poses + 1), keys, 1)(times) for keys in (angles, places, turns))
    palms = Rotation.from_euler("xyz", turns, degrees=True) * Rotation.from_euler("yz", (-70, 90), degrees=True)
    joints = np.array([pose_hand(hand, *each) for each in zip(angles, np.c_[places, palms.as_quat()], strict=True)])
    field_of_view, target = random.uniform(55, 80), np.array([0, 0, 0.2])
    eye = target + np.array([0, random.uniform(0.34, 0.42) / math.tan(math.radians(field_of_view / 2)), 0])
    return Take(side, joints, Scene(), slice(0), eye, target, field_of_view, ((640, 480), (848, 480))[seed % 2], seed)


def pinch_take(seed):
    """The hand's size and proportions, the camera's place and lens, and the room all follow from the seed."""
    random, side = np.random.default_rng(seed), ("right", "left")[seed % 3 == 2]
    hand = some_hand(side, random)
    reach = lone_reach("block/pinch", side, seed)
    motion = plan([reach], hand)
    phases, step = motion.phases[0], round(motion.fps / FPS)
    first, last = round((phases.close - 0.9) * FPS), round(phases.withdraw * FPS)
    joints = motion.joints[::step][np.r_[[first] * FPS, first:last]]
    carry = slice(*(round(time * FPS) - first + FPS for time in (phases.carry, phases.open)))
    points = joints[..., :3].reshape(-1, 3)
    target, field_of_view = (points.min(axis=0) + points.max(axis=0)) / 2, random.uniform(55, 80)
    turn, rise = random.uniform(-20, 70) * (1 if side == "right" else -1), random.uniform(5, 45)
    distance = random.uniform(0.32, 0.38) / math.tan(math.radians(field_of_view / 2))
    eye = target + Rotation.from_euler("xz", (rise, turn), degrees=True).apply((0, distance, 0))
    size = ((640, 480), (848, 480))[seed % 2]
    return Take(side, joints, Scene(objects=(reach.item,)), carry, eye, target, field_of_view, size, seed)


def room(size, seed):
    """A wall and blurred furniture."""
    random = np.random.default_rng(seed)
    picture = Image.new("RGB", size, tuple(random.integers(-20, 20, 3) + random.integers(60, 220)))
    for _ in range(random.integers(4, 25)):
        corner, extent = random.uniform(-0.1, 1, 2) * size, random.uniform(0.03, 0.35, 2) * size
        colour = tuple(random.integers(-30, 30, 3) + random.integers(30, 220))
        ImageDraw.Draw(picture).rectangle([*corner, *(corner + extent)], colour)
    return picture.filter(ImageFilter.GaussianBlur(2))


def pictures(take, folder):
    random, aspect = np.random.default_rng(take.seed), take.size[0] / take.size[1]
    room(take.size, take.seed).save(background := folder / f"room-{take.seed}.png")
    height = 2 * math.atan(math.tan(math.radians(take.field_of_view / 2)) / aspect)
    camera = Camera(look_at(take.eye, take.target), perspective(height, aspect))
    noise = random.normal(0, 3, (2 * take.size[1], take.size[0], 3)).astype(np.int16)
    context = offscreen_context()
    try:
        stage, target, before = Stage(context, quick=True), Target(context, take.size, samples=1), None
        for joints in take.joints:
            if not np.array_equal(joints, before):
                stage.show(StagedHand.tracked(take.side, before := joints))
                stage.draw(target, camera, background=background)
                sharp = Image.fromarray(target.read())
                clean = np.asarray(sharp.filter(ImageFilter.BoxBlur(0.5)))
            yield (clean + noise[random.integers(take.size[1]) :][: take.size[1]]).clip(0, 255).astype(np.uint8)
    finally:
        context.release()


def film(take, path: Path):
    with path.open("wb") as stream:
        write_mp4(stream, pictures(take, path.parent), len(take.joints), take.size, FPS)
    return path
