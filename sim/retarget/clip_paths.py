"""Where a real object went, in a clip that ends with it in the hand.

A recording's objects went where it says. A clip has only the hand, and a replay must decide without looking ahead, so
it misses some grasps and drops others. With the whole clip in view, the fingers say more: the object moved as they did.
"""

import numpy as np
from scipy.spatial.transform import RigidTransform, Rotation

from sim.inputs.clip_file import loose_objects
from sim.retarget.in_hand_pose import fitted_pose, gaps_to
from sim.retarget.situation import FINGERTIPS, THUMB_TIP
from sim.retarget.takes import LIFT_OFF_M, Carry, Take
from sim.retarget.transforms import as_poses, eased, moved, rigid, share_of
from sim.world.fields import field_shape
from sim.world.scene import Scene

GRIPPING = [3, 4, 4, 7, 8, 8, 11, 12, 12, 15, 16, 16]  # keypoints that move with the object; the tips count twice
RISING_FRAMES = 2  # an object starts to rise this long before it has clearly left the table
TILTING_FRAMES = 4  # and it starts to turn at some time in so many frames before that
AT_OBJECT_M, STILL_AT_OBJECT_M = 0.03, 0.006
BETWEEN_M = 0.001  # a pinched object is nearer to the middle of two fingertips than to them, by at least this
OPENING_M = 0.02  # more than a grip changes while it holds
LEAST_TRAVEL_M, ALOFT_M, BRIEF_FRAMES = 0.05, 0.1, 6
SLIPPING_SHARE = 0.5  # of a carry; the object has settled in the hand by then


def with_path_from_fingers(take: Take) -> Take:
    loose = [take.items.index(item) for item in loose_objects(Scene(objects=take.items))]
    carry = take.carries[-1] if take.carries else _missed_grasp(take, loose)
    if not carry or carry.body not in loose or (carry.is_released and not _keeps_grip(take, carry)):
        return take
    start, fingers = carry.before[carry.body], take.keypoints[:, GRIPPING]
    has_left = np.linalg.norm(carry.path[:, :3] - carry.path[0, :3], axis=1) > LIFT_OFF_M
    first = carry.first + max(int(has_left.argmax()) - RISING_FRAMES, 0)
    middles = fingers[first:].mean(axis=1)
    turns = _turns(fingers[max(first - TILTING_FRAMES, 0) : first + 1].mean(axis=0), fingers[first:])
    path = moved(start, RigidTransform.from_components(middles - turns.apply(middles[0]), turns))
    if not carry.is_released:  # the replay's object has met the fingers and gravity, and errs in other ways
        replayed = carry.path[first - carry.first :, :3]
        path[:, :3] += np.linspace(0, 0.5, len(path))[:, None] * (replayed - path[:, :3])
    shape, end = field_shape(take.items[carry.body]), rigid(path[-1])
    fitted = fitted_pose(shape, end, take.keypoints[-1], gaps_to(shape, rigid(start), take.keypoints[first]))
    slips = share_of(end.inv() * rigid(fitted), eased(np.linspace(0, 1, len(path)) / SLIPPING_SHARE))
    carry = carry._replace(first=first, path=as_poses(rigid(path) * slips), rest=None)
    return take._replace(carries=[*take.carries[:-1], carry])


def _keeps_grip(take: Take, carry: Carry) -> bool:
    """Whether the hand does not open where the replay lets go, and either goes on rising or has the object aloft."""
    keypoints = take.keypoints[carry.last :]
    thumb, fingers = keypoints[:, THUMB_TIP], keypoints[:, FINGERTIPS].mean(axis=1)
    aperture = np.linalg.norm(thumb - fingers, axis=1)
    rise, fall = thumb[-1, 2] - thumb[0, 2], carry.path[-1, 2] - take.after[carry.body, 2]
    is_unlike_a_release = len(keypoints) <= BRIEF_FRAMES or rise > LEAST_TRAVEL_M or fall > ALOFT_M
    return bool(aperture.max() < aperture[0] + OPENING_M and is_unlike_a_release)


def _missed_grasp(take: Take, loose: list[int]) -> Carry | None:
    """The last moment at which the thumb and a finger were as near to an object as they ever came, on either side."""
    tips, nearest = take.keypoints[:, [THUMB_TIP, *FINGERTIPS]], (AT_OBJECT_M, -1, -1)
    points = np.concatenate([tips, (tips[:, :1] + tips[:, 1:]) / 2], axis=1)
    for body in loose:
        thumb, *others = gaps_to(field_shape(take.items[body]), rigid(take.after[body]), points).T
        fingers, between = np.split(np.array(others), 2)
        is_between = between < (thumb + fingers) / 2 - BETWEEN_M
        gaps = np.where(is_between, np.maximum(thumb, fingers).clip(0), AT_OBJECT_M).min(axis=0)
        nearest = min(nearest, (gaps.min(), body, int(np.flatnonzero(gaps < gaps.min() + STILL_AT_OBJECT_M)[-1])))
    _, body, frame = nearest
    if body < 0 or len(tips) - frame <= BRIEF_FRAMES:
        return None
    return Carry(body, frame, take.after[body][None], take.after[body], take.after)


def _turns(start: np.ndarray, later: np.ndarray) -> Rotation:
    """The rotations that best take some points to each of their later places (Kabsch's method)."""
    spread = np.einsum("fpi,pj->fij", later - later.mean(axis=1, keepdims=True), start - start.mean(axis=0))
    left, _, right = np.linalg.svd(spread)
    left[..., 2] *= np.linalg.det(left @ right)[:, None]
    return Rotation.from_matrix(left @ right)
