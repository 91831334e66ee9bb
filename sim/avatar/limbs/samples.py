"""Between the geometry's tapes and limbs, and the plain data that a session keeps of them."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from sim.avatar.limbs import DEFAULT_METHOD, METHODS, fit
from sim.avatar.limbs.limb import Limb
from sim.avatar.limbs.medial import medial_axis
from sim.avatar.limbs.placement import ARMS, joint_names
from sim.avatar.limbs.torso import JOINTS_IN_TORSO
from sim.avatar.limbs.tube import columns
from sim.avatar.skeleton import JOINT
from sim.avatar.tape import Tape
from sim.avatar.tape.vectors import lengths, rejected, units
from sim.frame import LimbFit, LimbName
from sim.world.limbs import CAPSULES_PER_LIMB

SENSOR_STEP = 2.0**-15  # 0.03 mm and 0.004°: finer digits are noise that does not compress
TIE_REACH_M = 0.06  # along the limb: each point depends on about one turn of the tape
POSES_COMPARED = 60


def sensors_of(tape: Tape) -> np.ndarray:
    """A mended tape, for a `TapeSample`."""
    poses = np.c_[tape.positions, Rotation.from_matrix(tape.axes.mT, assume_valid=True).as_quat(canonical=True)]
    return (np.round(poses / SENSOR_STEP) * SENSOR_STEP).astype("f4")


def tape_of(sensors: np.ndarray) -> Tape:
    return Tape(sensors[:, :3].astype(float), Rotation.from_quat(sensors[:, 3:].astype(float)).as_matrix().mT)


def limb_of(measured: LimbFit) -> Limb:
    method = measured.method if measured.method in METHODS else DEFAULT_METHOD  # a later version may have more
    return fit(method, [tape_of(sensors) for sensors in measured.tapes])


def measure(name: LimbName, method: str, tapes: Sequence[Tape]) -> tuple[LimbFit, Limb]:
    """Keeps only the straightest and the most bent of the tapes, which are all that a fit uses."""
    some = tapes[:: len(tapes) // POSES_COMPARED + 1]
    reaches = [lengths(np.subtract(*medial_axis(tape).points[[0, -1]])) for tape in some]
    kept = np.array([sensors_of(some[pose]) for pose in sorted({int(np.argmax(reaches)), int(np.argmin(reaches))})])
    limb = fit(method, [tape_of(sensors) for sensors in kept])
    middles = np.interp(
        np.arange(CAPSULES_PER_LIMB) + 0.5, np.linspace(0, CAPSULES_PER_LIMB, 3), np.insert(limb.shape.span, 1, 0)
    )
    radii = limb.shape.girth.radii(middles, columns(12)).mean(axis=1)
    at_points = np.interp(np.arange(CAPSULES_PER_LIMB + 1) - 0.5, np.arange(len(radii)), radii)
    return LimbFit(name, method, kept, _ties(limb).astype("f4"), at_points), limb


def _ties(limb: Limb) -> np.ndarray:
    """Each point of the axis rides on the sensors of its own bone: Σ wᵢ (Rᵢ + aᵢ Uᵢ + bᵢ Nᵢ + cᵢ Bᵢ)."""
    shape, stops = limb.shape, np.linspace(0, 2, CAPSULES_PER_LIMB + 1)
    joints = limb.place(shape.tape).joints
    points = np.column_stack([np.interp(stops, range(3), own) for own in joints.T])
    along = np.interp(stops, range(3), (shape.span[0], 0, shape.span[1]))[:, None]
    clear = np.minimum(np.abs(shape.along) / (shape.axis.rounding + shape.girth.scale_m), 1) ** 4  # of the bending skin
    weights = np.exp(-0.5 * ((along - shape.along) / TIE_REACH_M) ** 2) * clear * (along * shape.along >= 0) + 1e-12
    weights /= weights.sum(axis=1, keepdims=True)
    offsets = np.matvec(shape.tape.axes, points[:, None] - shape.tape.positions)
    return (weights[..., None] * np.insert(offsets, 0, 1, axis=2)).reshape(len(points), -1)


def mount(measured: LimbFit, limb: Limb, hanging: Tape) -> np.ndarray:
    """`tape_to_torso`, from a reading in which the upper bone hangs straight down.

    Elbows bend forward and knees back. Until a bend has been seen, the tape is taken to begin on the outer side.
    """
    placed, root = limb.place(hanging), JOINTS_IN_TORSO[JOINT[joint_names(measured.limb)[0]]]
    across, wanted = hanging.axes[0, 1], (np.sign(root[0]), 0, 0)
    if limb.joint_seen:
        bent = max((limb.place(tape_of(sensors)).axis for sensors in measured.tapes), key=lambda axis: float(axis.bend))
        frames = [axis.sections(np.array([-1.0])).frames[0] for axis in (bent, placed.axis)]
        across, wanted = frames[0] @ bent.inward @ frames[1], (0, 1 if measured.limb in ARMS else -1, 0)
    down = placed.axis.upper
    turn = Rotation.align_vectors([(0, 0, -1), wanted], [down, units(rejected(across, down))])[0]
    return np.r_[root - turn.apply(placed.joints[0]), turn.as_quat()]
