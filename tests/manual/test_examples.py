"""Every block of the manual, and every whole command in its text, is run or is listed here with the reason why not."""

import ast
import multiprocessing
import re
import shlex
import shutil
import subprocess
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pytest

from tests.manual.commands import is_command, parses
from tests.manual.pages import PAGES, ROOT, Block, blocks, code_spans
from tests.manual.reader import follow
from tests.window.conftest import x_server  # noqa: F401

# By page, and by how the line or the Python block begins.
NOT_RUN = {
    "README.md": {
        "make ": "it installs Debian's packages; CI runs its targets, and `wheel` runs the demo",
        "conda ": "it needs Windows and the network",
        "pip install -e .": "it is for that environment",
        "glovesim demo": "likewise; first-session.md runs the same line",
    },
    "browser.md": {
        "adb reverse ": "it needs a headset",
        "glovesim play ": "it serves until Ctrl-C; tests/browser runs it",
        "glovesim study ": "it waits for a participant; tests/browser has one",
    },
    "building-the-glove.md": {
        "sudo ": "it changes the Pi's system",
        "echo i2c-dev | sudo ": "likewise",
        "python3 -m venv ": "it is for the Pi",
        "~/glove/bin/pip install ": "its extra is for the Pi's pins; tests/install builds the agent's wheel",
    },
    "datasets.md": {"from lerobot.": "LeRobot needs PyTorch"},
    "figures.md": {"make bench": "it takes many minutes, and needs other people's data"},
    "flex-glove.md": {
        "sudo apt install ": "it changes the system",
        "make -C firmware fuses flash": "it needs a chip and its programmer",
    },
    "installing.md": {"glovesim demo --headless": "`make wheel` runs it, from a fresh install"},
    "leap.md": {"glovesim doctor --leap": "it times a service by the wall clock; tests/baselines has one"},
    "learning.md": {
        "pip install -e ": "it needs the network",
        "lerobot-train ": "LeRobot needs PyTorch; benchmarks.learning runs this line",
        "from lerobot.": "likewise",
    },
    "webcam.md": {
        "pip install -e ": "it needs the network",
        "glovesim run --input webcam": "it would use this computer's camera; tests/webcam has an emulated one",
        "glovesim track ": "it would download the model; tests/webcam runs it with a named one",
    },
    "trouble.md": {"glovesim doctor --leap": "as in leap.md"},
}
# These pages take it that a glove has been paired.
PAIRED = (
    "avatar.md",
    "browser.md",
    "glove.md",
    "live-gestures.md",
    "protocol.md",
    "studio.md",
    "trouble.md",
)
PAIRING = Block("sh", "", "glove-pi pair\nglove-pi run\nglovesim pair")
CALIBRATED = ("live-gestures.md",)  # and these that it has been calibrated too
CALIBRATION = Block("sh", "", "glovesim calibrate --hand-length 18.5cm")
# What a page says will happen, as a pattern in its output.
PROMISED = {
    "avatar.md": r"take\.csv: punch",
    "building-the-glove.md": r"FAULT.*ring_tip",
    "extending.md": r"left hand grasps mug",
    "first-session.md": r"(?s)the mouse drives the hand.*15 work.*Saved .*person-01 is 'Ana'",
    "flex-glove.md": r"Saved .*flex\.right\.json",
    "gestures.md": r"(?s)today\.csv: wave\n.*long\.csv: chop at [^,]*, wave at .*\ncircle\n",
    "learning.md": r"False \(240, 320, 3\)",
    "live-gestures.md": r"right hand: wave",
    "python.md": r"(?s)'(hook|power)'\).*\('thumb', 'index'.*\['grasp', 'release'\].*, 18, 7\)",
    "scenes.md": r"mug/handle \['grasp', 'release'\]",
}
WRONG = ("Traceback (most recent call last)", "goes on without a view")  # from processes whose status nobody sees


def examples(page):
    """Each shell line is one. Commands in the text come last, since they use what the blocks have made."""
    found = []
    for block in [PAIRING] * (page.name in PAIRED) + [CALIBRATION] * (page.name in CALIBRATED) + blocks(page):
        found += [block._replace(text=line) for line in block.text.splitlines()] if block.language == "sh" else [block]
    spans = (re.sub(r"\bCLIP\b", "clips/p1.npz", span) for span in dict.fromkeys(code_spans(page)))
    return found + [Block("sh", "", span) for span in spans if _is_whole(span)]


def _is_whole(span):
    """Neither a bare name, nor a pattern with capitals or brackets to be filled in."""
    return is_command(span) and span.count(" ") > 1 and not re.search(r"[A-Z\[]|\.\.\.", span) and parses(span)


def runnable(page):
    return [example for example in examples(page) if not example.text.startswith(tuple(NOT_RUN.get(page.name, ())))]


@pytest.fixture(scope="module")
def elsewhere():
    """One process for all the pages: start-up is paid once, and other tests keep their home and OpenGL contexts."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        yield pool


@pytest.mark.parametrize("page", list(filter(runnable, PAGES)), ids=lambda page: page.stem)
def test_a_reader_can_do_all_that_the_page_says(page, elsewhere, x_server, tmp_path):  # noqa: F811
    if page.name == "flex-glove.md" and not (shutil.which("avr-gcc") and Path("/usr/include/simavr").is_dir()):
        pytest.skip("gcc-avr, avr-libc and libsimavr-dev are needed; `make test` installs them")
    try:
        elsewhere.submit(follow, runnable(page), tmp_path, x_server).result()
    finally:
        print(output := (tmp_path / "output.txt").read_text("utf-8"))
    assert not [sign for sign in WRONG if sign in output]
    assert re.search(PROMISED.get(page.name, ""), output)


@pytest.mark.parametrize(
    "line", ["glovesim run --hedless", "glovesim info absent.mcap", "curl --help", "glovesim run | less"]
)
def test_a_line_that_is_wrong_or_that_nothing_runs_fails(line, elsewhere, tmp_path):
    with pytest.raises(AssertionError):
        elsewhere.submit(follow, [Block("sh", "", line)], tmp_path, "").result()


@pytest.mark.parametrize("block", [Block("json", "", "{}"), Block("toml", "", ""), Block("toml", "new.toml", "")])
def test_a_block_that_nothing_reads_fails(block, elsewhere, tmp_path):
    with pytest.raises(AssertionError, match="nothing reads"):
        elsewhere.submit(follow, [block], tmp_path, "").result()


@pytest.mark.parametrize("name", NOT_RUN)
def test_what_is_not_run_is_still_in_the_manual_and_is_well_formed(name):
    (page,) = (page for page in PAGES if page.name == name)
    for beginning in NOT_RUN[name]:
        excused = [example for example in examples(page) if example.text.startswith(beginning)]
        assert excused, beginning
        for language, _, text in excused:
            if language == "python":
                ast.parse(text)
            elif is_command(text):
                assert parses(text)
            elif text.startswith("make "):  # which only prints what it would do
                subprocess.run(["make", "-n", *shlex.split(text, comments=True)[1:]], cwd=ROOT, check=True)
            else:
                subprocess.run(["sh", "-nc", text], check=True)
