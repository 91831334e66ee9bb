"""The `glove` input: its options, and connecting to the paired gloves."""

import functools
import time as wall
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from glove_pi.client import GloveClient
from glove_pi.errors import GloveError
from glove_pi.pairing import Pairing, load_pairings
from sim.errors import InputError
from sim.files.options import ANY_TEXT, read_options
from sim.files.settings import unknown
from sim.inputs.calibration.profile import DEFAULT_PERSON, load_profile, profile_path, save_profile
from sim.inputs.glove.glove import Glove
from sim.inputs.glove.gloves import GloveSource
from sim.inputs.glove.solver import Solving
from sim.inputs.steamvr.connection import open_steamvr
from sim.inputs.steamvr.trackers import Trackers
from sim.inputs.webxr.headset import own_headset, served_headset
from sim.inputs.webxr.trackers import HeadsetTrackers

_OPTIONS = {
    "person": ANY_TEXT,
    "perform": ANY_TEXT,
    "orientation": ["tracker", "imu"],
    "compensation": ["off", "paper", "jig"],
    "drift": ["corrected", "ignored"],
    "tracker": ["steamvr", "hands", "controller"],
    "palm": ["off", "on"],
}


def open_gloves(text: str = "") -> GloveSource:
    """`text` is gloves' names and options, between commas, as in `left,person=ana,orientation=imu`."""
    names, options = read_options("--input glove", text.lower(), _OPTIONS, words=None)
    person, palm, script = options.pop("person", DEFAULT_PERSON), options.pop("palm", ""), options.pop("perform", None)
    if own_headset().served and script is None:
        options.setdefault("tracker", "hands")
    solving = msgspec.convert(options, Solving)
    if script is None:
        source = connect(paired(names), person, solving)
    else:
        from sim.inputs.glove.scripted_wearer import performing_glove

        source = performing_glove(script, "left" if "left" in names else "right", solving)
    if palm == "on":
        source.send_palms()
    return source


def paired(names: Sequence[str] = (), folder: Path | None = None) -> list[Pairing]:
    """The gloves with these names, or all."""
    try:
        pairings = {pairing.name: pairing for pairing in load_pairings(folder)}
    except GloveError as error:
        raise InputError(str(error)) from None
    if not pairings:
        raise InputError(
            "no glove is paired; run `glove-pi pair` on the Pi and `glovesim pair` here, or `glovesim demo`"
        )
    for name in names:
        if name.lower() not in pairings:
            raise InputError(unknown("paired glove", name, list(pairings)))
    return [pairings[name] for name in dict.fromkeys(map(str.lower, names or pairings))]


def connect(
    pairings: Sequence[Pairing], person: str, solving: Solving, folder: Path | None = None, openvr: Any = None
) -> GloveSource:
    """Returns without waiting for the gloves. `openvr` is as for `open_steamvr`."""
    from sim.inputs.glove.via import warm_up

    paths = [profile_path(person, pairing.name, folder) for pairing in pairings]
    profiles = [load_profile(path) for path in paths]
    for path, profile in zip(paths, profiles, strict=True):
        if solving.compensation == "jig" and not (profile and profile.jig):
            raise InputError(f"{path}: no jig has been measured; run `glovesim calibrate --jig 0,45,90,135`")
    warm_up()
    trackers, clock, gloves = _open_trackers(solving, openvr), wall.perf_counter, []
    for pairing, path, profile in zip(pairings, paths, profiles, strict=True):
        keep = functools.partial(save_profile, path=path)
        gloves.append(Glove(pairing.name, GloveClient.connect(pairing, clock), clock, profile, solving, keep))
    return GloveSource(gloves, trackers, solving)


def _open_trackers(solving: Solving, openvr: Any) -> Trackers | HeadsetTrackers | str:
    if solving.tracker != "steamvr":
        return HeadsetTrackers(served_headset(f"the glove's tracker={solving.tracker}"), solving.tracker)
    try:
        return Trackers(open_steamvr(openvr=openvr))
    except InputError as error:
        return str(error)
