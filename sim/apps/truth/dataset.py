"""Ground truth for vision research: each frame's pictures and measurements from each camera (docs/ground-truth.md).

`sim.view` lies below this package, so a window is handed what writes by its command:

with truth_writer(out, stage, Shoot(fps=20)) as writer:
    for hand in hands:
        writer.add(hand, box.viewpoints())
"""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from sim.apps.truth.view_files import ViewFiles
from sim.errors import InputError
from sim.export.folder import Folder, new_files
from sim.hand.kinematics import angles_of, bend_angles
from sim.hand.openxr import JOINT_NAMES, KEYPOINTS
from sim.hand.shape import thumbward
from sim.hand.skin_bones import FOREARM
from sim.rig.rotations import inverse, multiply, quat
from sim.view.camera import Camera
from sim.view.hand_parts import LABELS
from sim.view.stage.background import GREY, Background
from sim.view.stage.cameras import Viewpoint
from sim.view.stage.stage import Stage, StagedHand, Style
from sim.view.stage.survey import Surveyor
from sim.view.target import Target

VERSION = 1
MANIFEST = "truth.json"
DEPTH_UNIT_M = 1e-4
FARTHEST_M = 65535 * DEPTH_UNIT_M


@dataclass(frozen=True)
class PictureSettings:
    fps: float = 20.0
    size: tuple[int, int] = (640, 480)
    style: Style = "shaded"
    background: Background = GREY


class TruthWriter:
    def __init__(self, folder: Folder, stage: Stage, settings: PictureSettings, held: ExitStack) -> None:
        self.files, self._stage, self._settings = ViewFiles(folder, MANIFEST, DEPTH_UNIT_M, held), stage, settings
        self._target = Target(stage.context, settings.size, samples=0 if stage.quick else 4)
        self._surveyor = Surveyor(stage, settings.size)
        held.callback(self._target.release)
        held.callback(self._surveyor.release)
        self.frames = self.views = 0

    def add(self, hand: StagedHand | None, viewpoints: Mapping[str, Viewpoint]) -> None:
        """The next frame, from cameras named as their folders will be. A frame with no hand only uses up its number."""
        if hand:
            self._stage.show(hand)
            for name, viewpoint in viewpoints.items():
                self._add_view(hand, name, viewpoint.camera(self._settings.size[0] / self._settings.size[1]))
        self.frames += 1

    def _add_view(self, hand: StagedHand, name: str, camera: Camera) -> None:
        self._stage.draw(self._target, camera, self._settings.style, self._settings.background)
        image, survey = self._target.read(), self._surveyor.survey(camera)
        if survey.depth.max() > FARTHEST_M:
            raise InputError(
                f"camera {name} is over {FARTHEST_M:.2f} m from the hand, which is more than a depth picture holds; "
                "bring it nearer, or add --follow"
            )
        view = {
            "side": hand.side,
            "palm_pose": hand.joints[0],
            "forearm_pose": hand.bones[FOREARM, :7],
            "wrist_angles": _wrist_angles(hand),
            "angles": angles_of(hand.side, hand.joints),
            "keypoints_3d": hand.joints[:, :3],
            "keypoints_camera": survey.keypoints_in_camera,
            "keypoints_2d": survey.keypoints_2d,
            "visibility": survey.visibility,
            "projection": camera.projection,
            "model_view": camera.world_to_eye,
            "intrinsics": survey.intrinsics,
            "extrinsics": survey.extrinsics,
        }
        self.files.add(self.frames, self.frames / self._settings.fps, name, (image, survey.depth, survey.mask), view)
        self.views += 1

    def _finish(self) -> None:
        settings = self._settings
        manifest = {
            "format": "glovesim-truth",
            "version": VERSION,
            "frames": self.frames,
            "fps": settings.fps,
            "width": settings.size[0],
            "height": settings.size[1],
            "style": settings.style,
            "quick": self._stage.quick,
            "background": settings.background.name if isinstance(settings.background, Path) else settings.background,
            "labels": LABELS,
            "keypoints": [JOINT_NAMES[joint] for joint in KEYPOINTS],
        }
        self.files.finish(manifest)


@contextmanager
def truth_writer(out: Path, stage: Stage, settings: PictureSettings) -> Iterator[TruthWriter]:
    """The files appear in `out` only if the block ends well, and replace nothing.

    The stage's context must be current at each call.
    """
    with new_files(out) as folder, ExitStack() as held:
        writer = TruthWriter(folder, stage, settings, held)
        yield writer
        writer._finish()


def _wrist_angles(hand: StagedHand) -> tuple[float, ...]:
    """Flexion and spread. It is the forearm that twists."""
    palm_to_forearm = multiply(inverse(quat(hand.bones[FOREARM, 3:])), quat(hand.joints[0, 3:]))
    return bend_angles(palm_to_forearm, thumbward(hand.side))[:2]
