"""The renderer: its speed beside PyBullet's `getCameraImage`, Python's share, ground truth and drawn fingertips.

`python -m benchmarks.render [N]` uses every Nth of the real clips (default: all).
"""

import functools
import itertools
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import igl
import numpy as np
import trimesh
from msgspec.structs import replace
from scipy.spatial.transform import Rotation

from benchmarks.empty_drawing import empty_drawing
from benchmarks.scoring import report
from sim.apps.truth.dataset import PictureSettings, truth_writer
from sim.apps.truth.footage import open_motion
from sim.frame import Frame, HeadSample
from sim.hand.kinematics import AT_ORIGIN
from sim.hand.shape import SIDES, HandShape, Side
from sim.hand.skin import hand_skin
from sim.hand.skin_bones import skin_bones
from sim.inputs.clip_file import Clip, load_clip
from sim.inputs.reaches import Reach, plan
from sim.participant import Participant
from sim.rig.skinning import Skin, skinned_vertices
from sim.runtime.scratch import scratch_folder
from sim.session.replay_clip import replay
from sim.view.camera import Camera, look_at, perspective
from sim.view.camera_rig import CameraRig
from sim.view.image import Photographer, offscreen_context
from sim.view.renderer import Renderer
from sim.view.room import CEILING_M, TOP_M, WALKWAY_M
from sim.view.stage.stage import STYLES, Stage
from sim.view.target import Target
from sim.world.bullet import pybullet
from sim.world.drawn_hand import drawn_joints
from sim.world.meshes.reader import load_geometry
from sim.world.scene import MeshFile, Scene, SceneCamera
from sim.world.scene_file import load_scene

CLIPS = Path(__file__).resolve().parents[2] / "shared" / "data" / "grasps"
SIZES = ((640, 480), (1280, 720))
EYE_SIZES = ((1512, 1680), (2448, 2448))
EYE, LOOK, FOV_Y = (0.0, -0.75, 0.45), (0.05, -0.05, 0.05), 0.9
PICTURES = 10
TIP_POINTS, TIP_EVERY = 120, 12  # vertices of each fingertip, and ticks between looks at them
JUMP_M = 0.004


class Holding(list[Frame], Participant):
    """The frames in which something is held."""

    def take(self, frame: Frame) -> None:
        if frame.holds:
            self.append(frame)


def held_frames(clip: Clip) -> list[Frame]:
    frames = Holding()
    replay(clip, sinks=[frames])
    return frames


def timed(draw: Callable[[Frame], object], frames: list[Frame]) -> float:
    """Median milliseconds of all cores."""
    draw(frames[0])
    times = []
    for frame in frames:
        start = time.process_time()
        draw(frame)
        times.append(time.process_time() - start)
    return 1000 * float(np.median(times))


def bullet_scene(scene: Scene, frame: Frame) -> int:
    """The table's top, the floor, the far wall, the objects and the same skinned hand, which is posed only once."""
    client = pybullet.connect(pybullet.DIRECT)
    hand = drawn_joints(frame.hands["right"].joints, 1, frame.near, frame.objects, frame.poses)
    skin = trimesh.Trimesh(skinned_vertices(hand_skin("right"), skin_bones("right", hand)), hand_skin("right").faces)
    (x, y), floor = np.divide(scene.table.size, 2), -scene.table.height
    far_x, far_y = x + WALKWAY_M, y + WALKWAY_M
    bounds = [
        [(-x, -y, -TOP_M), (x, y, 0)],
        [(-far_x, -y, floor - 0.01), (far_x, far_y, floor)],
        [(-far_x, far_y, floor), (far_x, far_y + 0.01, floor + CEILING_M)],
    ]
    fixed = [skin, *(trimesh.creation.box(bounds=corners) for corners in bounds)]
    meshes, poses = [*fixed, *map(load_geometry, scene.objects)], [AT_ORIGIN] * len(fixed) + list(frame.poses)
    for number, (mesh, placed) in enumerate(zip(meshes, poses, strict=True)):
        mesh.export(path := scratch_folder() / f"{number}.obj", include_normals=True)
        shape = pybullet.createVisualShape(pybullet.GEOM_MESH, fileName=str(path), physicsClientId=client)
        pybullet.createMultiBody(0, -1, shape, placed[:3], placed[3:], physicsClientId=client)
    return client


def bullet_picture(client: int, size: tuple[int, int], light: tuple[float, ...], masks: bool, _: Frame) -> object:
    """It gives depth whether asked or not."""
    camera = Camera(look_at(EYE, LOOK), perspective(FOV_Y, size[0] / size[1]))
    matrices = (matrix.T.ravel().tolist() for matrix in camera)
    options = {"renderer": pybullet.ER_TINY_RENDERER, "flags": 0 if masks else pybullet.ER_NO_SEGMENTATION_MASK}
    return pybullet.getCameraImage(*size, *matrices, light, shadow=1, physicsClientId=client, **options)


def our_time(scene: Scene, frames: list[Frame], size: tuple[int, int], masks: bool, moves: bool, quick: bool) -> float:
    """A camera that moves, by however little, draws every pixel of every picture."""

    def world_to_eye(frame: Frame) -> np.ndarray:
        return look_at(np.add(EYE, (moves * frame.time / 1000, 0, 0)), LOOK)

    if not masks:
        with Photographer(scene, size, 0, quick) as photographer:
            lens = perspective(FOV_Y, size[0] / size[1])
            return timed(lambda frame: photographer.picture(frame, Camera(world_to_eye(frame), lens)), frames)

    def with_head(frame: Frame) -> Frame:
        to_world = np.linalg.inv(world_to_eye(frame))
        head = np.r_[to_world[:3, 3], Rotation.from_matrix(to_world[:3, :3]).as_quat()]
        return frame._replace(samples=[HeadSample(frame.time, head)])

    camera = SceneCamera("eye", (0.0, 0.0, 0.0), (0.0, 1.0, 0.0), fov=float(np.degrees(FOV_Y)), mount="head")
    with CameraRig(scene, ["eye"], size, more_cameras=[camera], quick=quick) as rig:
        return timed(rig.shoot, [*map(with_head, frames)])


def against_pybullet(scene: Scene, frames: list[Frame]) -> bool:
    """Without numpy, PyBullet is slow to return its pixels. Its whole time for an empty picture is then not counted."""
    frames, met = frames[:: len(frames) // PICTURES], True
    clients = bullet_scene(scene, frames[len(frames) // 2]), pybullet.connect(pybullet.DIRECT)
    for size, masks in itertools.product(SIZES, (False, True)):
        light = scene.lights[0].position
        theirs, empty = (timed(functools.partial(bullet_picture, own, size, light, masks), frames) for own in clients)
        theirs -= 0 if pybullet.isNumpyEnabled() else empty
        report(f"{size[0]}×{size[1]}{' with depth and masks' * masks}, getCameraImage, CPU time", f"{theirs:.0f} ms")
        for moves, quick in ((False, False), (True, False), (True, True)):
            ours = our_time(scene, frames, size, masks, moves, quick)
            name = f"  a {'moving' if moves else 'still'} camera{', quick' * quick}"
            met &= report(name, f"{ours:.0f} ms, {theirs / ours:.1f}×", "≥ 3×", theirs / ours >= 3)
    for client in clients:
        pybullet.disconnect(client)
    return met


def pythons_share(name: str, scene: Scene, frames: list[Frame]) -> bool:
    camera, times = Camera(look_at(EYE, LOOK), perspective(1.9, 0.9)), []
    with Photographer(scene, (16, 16), samples=4) as photographer, empty_drawing(photographer.context):
        renderer = Renderer(photographer.context, scene)  # a live view's, which draws every pixel each time
        eyes = [Target(photographer.context, (16, 16)) for _ in range(2)]
        for frame in [frames[0], *frames]:
            start = time.thread_time()
            renderer.show(frame)
            for eye in eyes:
                renderer.draw(eye, camera)
            times.append(time.thread_time() - start)
    median, high = 1000 * np.percentile(times[1:], (50, 99))
    report(f"Python's share of two eyes, {name}", f"{median:.2f} ms")
    return report("  at the 99th percentile", f"{high:.2f} ms", "≤ 2 ms", high <= 2)


def headset_frames(name: str, scene: Scene, frames: list[Frame]) -> bool:
    """Two eyes with 4× anti-aliasing, until the GPU has finished them."""
    camera, met = Camera(look_at(EYE, LOOK), perspective(1.9, 0.9)), True
    with Photographer(scene, (16, 16)) as photographer:
        context, renderer = photographer.context, Renderer(photographer.context, scene)
        if "llvmpipe" in context.info["GL_RENDERER"]:
            print(f"A headset's frame, {name}: left out, as there is no GPU")
            return True
        for size in EYE_SIZES:
            eyes, times = [Target(context, size) for _ in range(2)], []
            for frame in [frames[0], *frames]:
                start = time.perf_counter()
                renderer.show(frame)
                for eye in eyes:
                    renderer.draw(eye, camera)
                context.finish()
                times.append(time.perf_counter() - start)
            median, high = 1000 * np.percentile(times[1:], (50, 99))
            what, figure = f"Two eyes of {size[0]}×{size[1]}, {name}", f"{median:.1f} ms, p99 {high:.1f}"
            met &= report(what, figure, "11.1 ms, for 90 Hz", high < 1000 / 90)
    return met


def ground_truth() -> None:
    """All nine cameras at 640×480, with everything compressed and written."""
    motion, context = open_motion("wave", fps=4), offscreen_context()
    box_of = motion.boxes(follow=False)
    for style, quick in itertools.product(STYLES, (False, True)):
        with tempfile.TemporaryDirectory() as out:
            with truth_writer(Path(out), Stage(context, quick), PictureSettings(style=style)) as writer:
                for hand in filter(None, motion.hands()):
                    if writer.frames == 1:  # the first compiles shaders
                        start, first = time.process_time(), writer.views
                    writer.add(hand, box_of(hand).viewpoints())
            each = 1000 * (time.process_time() - start) / (writer.views - first)
            size = sum(file.stat().st_size for file in Path(out).rglob("*.*")) / writer.views / 1000
        report(f"Ground truth, a {'quick ' * quick}{style} view, CPU time", f"{each:.0f} ms, {size:.0f} kB")
    context.release()


@functools.cache
def fingertips(side: Side) -> Skin:
    skin = hand_skin(side)
    tips = [np.flatnonzero(skin.bones[:, 0] == 3 + 3 * digit) for digit in range(5)]
    kept = np.concatenate([tip[np.linspace(0, len(tip) - 1, TIP_POINTS).astype(int)] for tip in tips])
    return skin._replace(vertices=skin.vertices[kept], bones=skin.bones[kept], weights=skin.weights[kept])


def in_object(points: np.ndarray, poses: np.ndarray) -> np.ndarray:
    return (points - poses[:, None, :3]) @ Rotation.from_quat(poses[:, 3:]).as_matrix()


def drawn_fingertips(paths: list[Path]) -> bool:
    """The deepest vertex of each fingertip's skin, against the true mesh, whenever the object is held."""
    geometry, depths, jumps = functools.cache(load_geometry), ([], []), []
    for clip in map(load_clip, paths):
        frames, side = held_frames(clip), clip.side
        if len(frames) < 2:
            continue
        poses, mesh = np.array([f.poses[0] for f in frames]), geometry(MeshFile(clip.scene.objects[0].mesh, up="z"))
        tracked = np.array([frame.hands[side].joints for frame in frames])
        drawn = np.array(
            [
                drawn_joints(f.hands[side].joints, SIDES.index(side), f.near, f.objects, f.poses, clip.scene.table)
                for f in frames
            ]
        )
        steps = []
        for hands, found in zip((tracked, drawn), depths, strict=True):
            skins = np.array([skinned_vertices(fingertips(side), skin_bones(side, j)) for j in hands[::TIP_EVERY]])
            points = in_object(skins, poses[::TIP_EVERY]).reshape(-1, 3)
            sign = igl.SIGNED_DISTANCE_TYPE_FAST_WINDING_NUMBER
            distances = igl.signed_distance(points, np.array(mesh.vertices), np.array(mesh.faces), sign)[0]
            found += list(-1000 * distances.reshape(-1, TIP_POINTS).min(axis=1))
            steps.append(np.linalg.norm(np.diff(in_object(hands[:, 4::4, :3], poses), axis=0), axis=2))
        jumps += list((steps[1] - steps[0]).max(axis=1) > JUMP_M)
    before, after = (np.percentile(found, (95, 99)) for found in depths)
    report(f"Tracked fingertips inside a held object, {len(paths)} clips", f"p95 {before[0]:.1f} mm")
    report("  p99, as tracked and as drawn", f"{before[1]:.1f}, {after[1]:.1f} mm")
    report(f"Ticks when a drawn tip moves {1000 * JUMP_M:g} mm more than the tracked", f"{np.mean(jumps):.2%}")
    return report("Drawn fingertips inside a held object", f"p95 {after[0]:.1f} mm", "≤ 2 mm", after[0] <= 2)


def main(every: int = 1) -> int:
    scene = load_scene("paper")
    scene = replace(scene, objects=tuple(replace(item, collision="hull") for item in scene.objects))
    motion = plan([Reach(scene.objects[0], "handle", (0.0, -0.05, 0.0))], HandShape.typical("right"))
    frames = held_frames(motion.clip(scene))
    met = against_pybullet(scene, frames)
    ground_truth()
    for name, shown in {"one hand, 4 objects": frames, "two hands, 100 objects": [*map(_crowded, frames)]}.items():
        met &= pythons_share(name, scene, shown) & headset_frames(name, scene, shown)
    if CLIPS.is_dir():
        met &= drawn_fingertips(sorted(CLIPS.glob("*.npz"))[::every])
    else:
        print("Drawn fingertips: left out, as the recordings in ../shared/data are absent")
    return 0 if met else 1


def _crowded(frame: Frame) -> Frame:
    """The frame with 25 of each object, and a second hand that does the same as the first."""
    near = np.r_[frame.near, frame.near]
    near["owner"][: len(frame.near)] = 0
    left = frame.hands["right"]._replace(side="left")
    hands = {**frame.hands, "left": left}
    return frame._replace(hands=hands, objects=frame.objects * 25, poses=np.tile(frame.poses, (25, 1)), near=near)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
