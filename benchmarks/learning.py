"""The manual's page on learning, with the real LeRobot: train on an export, then run the policy in the environment.

LeRobot gets a virtual environment of its own, since it needs Python 3.12 and PyTorch. Name one that has it in
`LEROBOT_VENV`, or this makes `.lerobot_cache`. The page's own command and program run there, a few steps of each.
"""

import json
import os
import pickle
import shlex
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import gymnasium
import numpy as np
import pyarrow.parquet as pq

from benchmarks.environment import ID, play
from benchmarks.scoring import report
from sim import Session
from sim.cli import main
from sim.frame import StartRecording
from sim.inputs.mouse import MouseHand
from sim.record.writer import RecordingWriter
from sim.tasks.episodes import TaskEpisodes
from sim.tasks.task_file import load_task
from tests.manual.pages import ROOT, blocks
from tests.tasks.person import Person

TASK, ATTEMPTS, STEPS, POLICY_S = "ball-in-bowl", 3, 20, 2.0
SMALL = [f"--steps={STEPS}", "--batch_size=2", "--log_freq=1", "--num_workers=0", "--policy.device=cpu"]
SMALL += ["--policy.dim_model=64", "--policy.dim_feedforward=128", "--policy.pretrained_backbone_weights=null"]
SMALL += ["--policy.chunk_size=20", "--policy.n_action_steps=20", "--policy.optimizer_lr=1e-3"]
# Put before the page's program. Its environment is in this process, which has PyBullet, so calls come through pipes.
REMOTE_ENVIRONMENT = """
import pickle, sys, gymnasium
requests, sys.stdout = sys.stdout.buffer, sys.stderr
class Remote:
    def __getattr__(self, name):
        def call(*arguments, **options):
            pickle.dump((name, arguments, options), requests), requests.flush()
            return pickle.load(sys.stdin.buffer)
        return call
gymnasium.make = lambda *arguments, **options: Remote().make(*arguments, **options) or Remote()
"""
READ_BACK = """
import json, sys
from importlib.metadata import version
from lerobot.datasets.lerobot_dataset import LeRobotDataset
dataset = LeRobotDataset("me/bowl", root="bowl-data")
item = dataset[dataset.meta.episodes[1]["dataset_from_index"]]
json.dump([version("lerobot"), {key: own.tolist() for key, own in item.items() if "observation" in key}], sys.stdout)
"""


def lerobot_programs():
    folder = Path(os.environ.get("LEROBOT_VENV", ROOT / ".lerobot_cache")).absolute()
    programs = folder / ("Scripts" if os.name == "nt" else "bin")
    if not list(programs.glob("lerobot-train*")):
        if sys.version_info < (3, 12):
            sys.exit(
                "LeRobot needs Python 3.12: install lerobot[training] in an environment, and name it in LEROBOT_VENV"
            )
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([programs / "pip", "install", "lerobot[training]"], check=True)
    return programs


def demonstrate():
    """With the mouse hand. Returns the export's actions for each episode."""
    given, person = load_task(TASK), Person()
    judged, writer = TaskEpisodes(given), RecordingWriter(StartRecording("bowl.mcap"), given.scene, "caging")
    with Session(given.scene, [person, MouseHand()], [judged, writer]) as session:
        for attempt in range(ATTEMPTS):
            person.doing = person.put("ball", "bowl")
            while len(judged.verdicts) == attempt:
                session.tick()
            for _ in range(170):  # the verdict is shown
                session.tick()
    if main(["export", "bowl.mcap", "--to", "lerobot", "--out", "bowl-data", "--size", "128x96"]):
        sys.exit("The export failed")
    rows, episodes = pq.read_table("bowl-data/data"), pq.read_table("bowl-data/meta/episodes").to_pydict()
    good = np.logical_and(episodes["success"], episodes["verified"])
    with gymnasium.make(ID, task=TASK, dataset="bowl-data", cameras=[]) as env:
        again = play(env, np.split(np.stack(rows["action"].to_numpy()), episodes["dataset_to_index"][:-1]))[0]
    report(f"Attempts at {TASK} that succeeded and are verified", f"{good.sum()} of {ATTEMPTS}")
    return report("  of those, succeed again", f"{again[good].sum()}", "all", good.any() and again[good].all())


def read_back(programs):
    version, item = json.loads(subprocess.check_output([programs / "python", "-c", READ_BACK]))
    with gymnasium.make(ID, dataset="bowl-data") as env:
        seen = env.reset(options={"episode": 1})[0]
    pictures = [key for key in seen if ".images." in key]
    error = max(np.abs(np.moveaxis(item[key], 0, 2) * 255 - seen[key]).mean() for key in pictures)
    same = item.keys() == seen.keys() and all(np.allclose(item[k], seen[k], atol=1e-3) for k in seen.keys() - pictures)
    report(f"LeRobot {version} reads the environment's first observation", "yes" if same else "no", "yes", same)
    return report("  mean difference of its pictures, of 255", f"{error:.1f}", "< 5", error < 5) and same


def train(programs, command):
    name, *options = shlex.split(command)
    result = subprocess.run([programs / name, *options, *SMALL], capture_output=True, text=True)
    if result.returncode:
        sys.exit(result.stderr[-3000:])
    losses = [float(word[5:]) for word in (result.stdout + result.stderr).split() if word.startswith("loss:")]
    return report(
        f"ACT's loss over {STEPS} steps", f"{losses[0]:.1f} to {losses[-1]:.1f}", "falls", losses[-1] < losses[0]
    )


def run_policy(programs, program):
    command, steps = [programs / "python", "-c", REMOTE_ENVIRONMENT + program], 0
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        while child.stdout.peek(1):
            name, arguments, options = pickle.load(child.stdout)
            if name == "make":
                env, answer = gymnasium.make(*arguments, **options, time_limit_s=POLICY_S), None
            else:
                answer, steps = getattr(env, name)(*arguments, **options), steps + (name == "step")
            child.stdin.write(pickle.dumps(answer))
            child.stdin.flush()
    return report("Steps of that policy in the environment", f"{steps}", "to the end", steps and not child.returncode)


if __name__ == "__main__":
    programs, examples = lerobot_programs(), [block.text for block in blocks(ROOT / "docs/learning.md")]
    command, program = (
        next(own for own in examples if own.startswith(start)) for start in ("lerobot-", "from lerobot")
    )
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        sys.exit(not all([demonstrate(), read_back(programs), train(programs, command), run_policy(programs, program)]))
