"""Robots, jointed models and tasks at the limits of docs/limits.md, and with faults that a fuzz run found."""

import math
from pathlib import Path

import pytest

from sim.errors import InputError
from sim.robot.model import load_robot
from sim.tasks.task_file import load_task
from sim.world.scene_file import load_scene

SAMPLES = Path(__file__).with_name("samples")
GRIPPER = (SAMPLES / "gripper.urdf").read_text("utf-8")
THUMB_AND_INDEX = 'thumb = "left"\nindex = "right"'
BOX = '<collision><geometry><box size=".01 .01 .01"/></geometry></collision>'


def robot(folder, text, settings=""):
    (folder / "hand.urdf").write_text(text, "utf-8")
    if settings:
        (folder / "hand.toml").write_text(settings)
    return load_robot(folder / "hand.urdf")


def joined(name, parent, kind="fixed", inside="", place="0 0 0"):
    ends = f'<parent link="{parent}"/><child link="{name}"/><origin xyz="{place}"/><axis xyz="0 1 0"/>'
    return f'<link name="{name}">{inside}</link><joint name="{name}" type="{kind}">{ends}</joint>'


def gripper_with(more):
    return GRIPPER.replace("</robot>", f"{more}</robot>")


def joints(folder, count):
    """Four fingers, which share them."""
    roots = (joined(n, "palm", "continuous", BOX, f".01 {0.03 * n} 0") for n in range(4))
    others = (joined(n, n - 4, "continuous", BOX, ".01 0 0") for n in range(4, count))
    return len(robot(folder, f'<robot><link name="palm"/>{"".join([*roots, *others])}</robot>').joint_names)


def links(folder, count):
    return len(robot(folder, gripper_with("".join(joined(n, "palm") for n in range(count - 3)))).links)


def steps(folder, count):
    (folder / "task.toml").write_text('instructions = "Hold it"\n' + "[[step]]\nheld = true\n" * count)
    return len(load_task(folder / "task.toml").task.steps)


def cameras(folder, count):
    lines = (f'[[camera]]\nname = "c{n}"\nposition = [0, 0, 1]\n' for n in range(count))
    (folder / "scene.toml").write_text("".join(lines))
    return len(load_scene(folder / "scene.toml").cameras)


@pytest.mark.parametrize(("read", "most"), [(joints, 64), (links, 500), (steps, 100), (cameras, 64)])
def test_the_most_are_read_and_one_more_is_refused(tmp_path, read, most):
    with pytest.raises(InputError, match=f"\\b{most}\\b"):
        read(tmp_path, most + 1)
    (folder := tmp_path / "fewer").mkdir()
    assert read(folder, most) == most


@pytest.mark.parametrize(
    ("make", "settings", "cause"),
    [
        (lambda: gripper_with("<a/>" * 200_000), "", "over 200,000 XML tags"),
        (lambda: gripper_with("<a>" * 5000 + "</a>" * 5000), "", "nest too deeply"),
        (lambda: gripper_with(joined("skin", "palm", inside=BOX * 5000)), "", "over 5,000 shapes"),
        (
            lambda: GRIPPER.replace('xyz="0.04 0 0"', 'xyz="0.04 nan 0"'),
            "",
            "link left, the xyz of <origin> is not a number",
        ),
        (lambda: GRIPPER.replace('lower="0" upper="0.6"', 'lower="10" upper="90"'), "", "give radians"),
        (lambda: GRIPPER.replace('child link="left"', 'child link="a&#10;b"'), "", r'"a\\nb"'),
        (
            lambda: GRIPPER.replace('"palm"/><child link="left"', '"right"/><child link="left"'),
            THUMB_AND_INDEX,
            "one finger",
        ),
    ],
)
def test_a_robots_fault_is_named(tmp_path, make, settings, cause):
    with pytest.raises(InputError, match=f"hand.urdf: .*{cause}"):
        robot(tmp_path, make(), settings)


@pytest.mark.parametrize("end", ["1e16", "inf"])
def test_a_robots_joint_with_no_real_limit_turns_once_each_way(tmp_path, end):
    found = robot(tmp_path, GRIPPER.replace('lower="0" upper="0.6"', f'lower="-{end}" upper="{end}"'))
    assert (found.lower[1], found.upper[1]) == (-math.tau, math.tau)


def test_the_triangles_of_an_mjcfs_spheres_are_counted_before_they_are_made(tmp_path):
    pytest.importorskip("mujoco")
    copies = '<replicate count="800"><geom size=".01"/></replicate>'
    (tmp_path / "balls.xml").write_text(f"<mujoco><worldbody><body>{copies}</body></worldbody></mujoco>")
    (tmp_path / "scene.toml").write_text('[[object]]\nmesh = "balls.xml"')
    with pytest.raises(InputError, match="over 4,000,000 triangles"):
        load_scene(tmp_path / "scene.toml")
