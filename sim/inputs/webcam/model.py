"""The file of MediaPipe's hand model."""

import hashlib
import os
import sys
import urllib.request
from http.client import HTTPException
from pathlib import Path

from sim.errors import InputError
from sim.files.whole_file import write_whole
from sim.runtime.cache import cache_folder

MODEL_VARIABLE = "GLOVESIM_HAND_MODEL"
URL = "https://storage.googleapis.com/mediapipe-models/hand_landmarker/hand_landmarker/float16/1/hand_landmarker.task"
SHA256 = "fbc2a30080c3c557093b5ddfc334698132eb341044ccee322ccf8bcf3607cde1"
MOST_BYTES = 2**26  # Google's has 8 MB
SILENCE_S = 15.0


def hand_model() -> Path:
    """The file that the user names, or else Google's."""
    if not (named := os.environ.get(MODEL_VARIABLE, "").strip().strip('"')):
        return downloaded(URL, SHA256, cache_folder() / "hand_landmarker.task")
    path = Path(os.path.expanduser(named))  # noqa: PTH111  (pathlib's raises for an unknown user)
    if not (os.path.isfile(path) and os.access(path, os.R_OK) and 0 < path.stat().st_size <= MOST_BYTES):  # noqa: PTH113
        raise InputError(
            f"{path}: no hand model there; set {MODEL_VARIABLE} to a hand_landmarker.task file, "
            "or unset it to download one"
        )
    return path


def downloaded(url: str, sha256: str, path: Path) -> Path:
    """`path`, after fetching it if it is absent or damaged."""
    if path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == sha256:
        return path
    print(f"Downloading the hand model (once) from {url}", file=sys.stderr)
    remedy = f"connect to the internet, or fetch that file elsewhere and set {MODEL_VARIABLE} to its path"
    try:
        with urllib.request.urlopen(url, timeout=SILENCE_S) as response:
            content = response.read(MOST_BYTES)
    except (OSError, HTTPException) as error:
        raise InputError(
            f"no hand model: cannot download {url} ({getattr(error, 'reason', error)}); {remedy}"
        ) from None
    if hashlib.sha256(content).hexdigest() != sha256:
        raise InputError(f"no hand model: {url} gave a damaged or different file; {remedy}")
    write_whole(path, content, overwrite=True)
    return path
