"""What a camera should see, by libigl's rays."""

import igl
import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation


def rays(view, pixels):
    """The camera's place, and for each pixel the step that goes 1 m along the optical axis."""
    to_world = np.linalg.inv(view["extrinsics"])
    in_camera = np.c_[pixels, np.ones(len(pixels))] @ np.linalg.inv(view["intrinsics"]).T
    return to_world[:3, 3], in_camera @ to_world[:3, :3].T


def cast(vertices, faces, view, pixels):
    """The face that each pixel's ray meets, or -1, and its depth."""
    (eye, steps), tree = rays(view, pixels), igl.AABB()
    vertices, eye, steps = 1000 * vertices, 1000 * eye, 1000 * steps  # igl's rays slip through very small triangles
    tree.init(vertices, faces)
    return tree.intersect_ray_first(vertices, faces, np.tile(eye, (len(steps), 1)), steps)[:2]


def moved(vertices, pose):
    return Rotation.from_quat(np.array(pose[3:])).apply(np.array(vertices)) + pose[:3]


def assert_agreement(meshes, view, depth, mask):
    """`meshes` are (vertices, faces, labels), with one label or one for each face. What they miss must have label 0.

    Every pixel must match the rays within one pixel of it, and all but a few on an outline their own ray.
    """
    firsts = np.cumsum([0, *(len(vertices) for vertices, *_ in meshes)])
    vertices = np.concatenate([own[0] for own in meshes])
    faces = np.concatenate([own[1] + first for own, first in zip(meshes, firsts, strict=False)]).astype(int)
    labels = np.concatenate([*(np.broadcast_to(own[2], len(own[1])) for own in meshes), [0]])
    hits, depths = cast(vertices, faces, view, np.indices(mask.shape).reshape(2, -1)[::-1].T)
    expected, depths = labels[hits].reshape(mask.shape), depths.reshape(mask.shape)
    strays = sum(
        np.sum((mask == label) & ~ndimage.binary_dilation(expected == label, np.ones((3, 3))))
        for label in np.unique(mask)
    )
    depths = np.where(expected > 0, depths, np.inf)
    nearest, farthest = ndimage.minimum_filter(depths, 3), ndimage.maximum_filter(depths, 3)
    assert strays == 0 and np.all((mask == 0) | ((depth > nearest - 0.001) & (depth < farthest + 0.001)))
    assert np.sum((expected != mask) | ((mask > 0) & (np.abs(depth - depths) > 0.001))) <= 0.001 * mask.size
