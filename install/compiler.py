"""Stands before the C and C++ compiler while PyBullet is built, and optimises only the files that glovesim runs.

Three quarters of the build's time would go to PyBullet's own windows, soft bodies, controllers and file formats.
Those still work, but more slowly.
"""

import os
import re
import sys
from pathlib import Path

USED = re.compile(
    r"(src/bt\w+All|pybullet/pybullet|PhysicsServerCommandProcessor|PhysicsDirect|PhysicsClientC_API|b3PluginManager"
    r"|collisionFilterPlugin|URDF2Bullet|MyMultiBodyCreator|TinyRenderer/\w+|TinyRendererVisualShapeConverter"
    r"|btSoftMultiBodyDynamicsWorld|btDefaultSoftBodySolver|btSoftBodyRigidBodyCollisionConfiguration)\.(c|cpp|o)$"
)


def changed(command: list[str]) -> list[str]:
    if "-c" not in command:
        # Where several files hold the same inline function, the linker keeps the first. That must be an optimised one.
        objects = iter(sorted((word for word in command if _is_object(word)), key=lambda word: not USED.search(word)))
        return [next(objects) if _is_object(word) else word for word in command]
    is_used = USED.search(command[command.index("-c") + 1]) and "-DBT_USE_EGL" not in command
    return [*command, "-g0", "-w"] if is_used else [*command, "-g0", "-w", "-O0"]


def _is_object(word: str) -> bool:
    return word.endswith(".o")


if __name__ == "__main__":
    if "-c" in sys.argv:
        with Path(os.environ["PYBULLET_PROGRESS"]).open("a", encoding="utf-8") as progress:
            progress.write("\n")
    os.execvp(sys.argv[1], changed(sys.argv[1:]))
