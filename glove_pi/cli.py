"""The `glove-pi` command."""

from __future__ import annotations

import argparse
import contextlib
import dataclasses
import json
import logging
import os
import signal
import socket
import sys
import threading
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Callable

from glove_pi.chip_offsets import ChipOffsets, load_offsets
from glove_pi.clock import Clock, SimulatedClock, SystemClock
from glove_pi.emulator.motion import FlatHand, Motion, PromptedHand, load_motion
from glove_pi.errors import GloveError
from glove_pi.pairing import default_folder, pair_agent
from glove_pi.protocol import DEFAULT_PORT, SIDES
from glove_pi.wiring import PRESETS, Wiring, load_wiring, preset_text

if TYPE_CHECKING:
    from glove_pi.doctor import Finding
    from glove_pi.drivers.board import Board

WIRING_FILE = "wiring.toml"
LAST_PULSE_S = 0.03  # for the emulated pins to show that the last pulse has ended
SWITCH_INTERVAL_S = 0.0005  # Python's default lets a busy thread keep a motor command waiting for 5 ms


def main(argv: Sequence[str] | None = None) -> int:
    args = argument_parser().parse_args(argv)
    as_json = getattr(args, "json", False)
    logging.basicConfig(level=logging.WARNING if as_json else logging.INFO, format="glove-pi: %(message)s")
    try:
        return args.command(args) or 0
    except GloveError as error:
        if as_json:
            _emit("error", message=str(error))
        else:
            print(f"glove-pi: {error}", file=sys.stderr)
        return 1


def argument_parser() -> argparse.ArgumentParser:
    folder = argparse.ArgumentParser(add_help=False)
    folder.add_argument("--folder", type=Path, default=default_folder(), help="keys, wiring and offsets (%(default)s)")
    folder.add_argument("--side", type=str.lower, choices=SIDES, help="in place of the wiring's")
    glove = argparse.ArgumentParser(add_help=False, parents=[folder])
    glove.add_argument(
        "--wiring", help=f"a file, or {', '.join(PRESETS)} (the folder's {WIRING_FILE} if there is one, else two-bus)"
    )
    chips = argparse.ArgumentParser(add_help=False, parents=[glove])
    chips.add_argument("--emulate", nargs="?", const="", metavar="CLIP", help="emulated chips: a clip, or a flat hand")
    chips.add_argument(
        "--fault", action="append", default=[], metavar="KIND:TARGET[:START:DURATION]", help="e.g. unplug:index:5:2"
    )

    parser = argparse.ArgumentParser(prog="glove-pi", description="The glove's agent on the Raspberry Pi.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    run = commands.add_parser("run", parents=[chips], help="stream the IMUs to the paired PC and drive the motors")
    run.add_argument("--listen", metavar="ADDRESS", help="once paired (every address; loopback with --emulate)")
    run.add_argument("--port", type=_port, help="0 for any free one (the one that was paired)")
    run.add_argument("--json", action="store_true", help="print the address, errors and emulated pulses as JSON lines")
    run.add_argument("--origin", type=float, metavar="T", help="time 0, as a value of time.perf_counter() (now)")
    run.add_argument("--until-stdin-closes", action="store_true", help="for a parent process that cannot send signals")
    run.set_defaults(command=_run)
    pair = commands.add_parser("pair", parents=[glove], help="make new keys and print the line for `glovesim pair`")
    pair.add_argument("--host", default=f"{socket.gethostname().partition('.')[0]}.local", help="(%(default)s)")
    pair.add_argument("--port", type=_port, default=DEFAULT_PORT, help="(%(default)s)")
    pair.set_defaults(command=_pair)
    doctor = commands.add_parser("doctor", parents=[chips], help="find which bus, mux, IMU or motor is at fault")
    doctor.add_argument("--wiggle", action="store_true", help="also check the wiring map, finger by finger")
    doctor.set_defaults(command=_doctor)
    calibrate = commands.add_parser(
        "calibrate", parents=[chips], help="let every chip find its offsets, and store them"
    )
    calibrate.set_defaults(command=_calibrate)
    wiring = commands.add_parser("wiring", parents=[folder], help=f"write a preset as the folder's {WIRING_FILE}")
    wiring.add_argument("preset", nargs="?", type=str.lower, choices=PRESETS, default=PRESETS[0])
    wiring.set_defaults(command=_write_wiring)
    off = commands.add_parser("off", parents=[glove], help="switch the motors off, after an agent was killed outright")
    off.set_defaults(command=_off)
    return parser


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError("a port is a number up to 65535")
    return int(text)


def _emit(event: str, **fields: object) -> None:
    with contextlib.suppress(OSError):  # the reader has gone
        os.write(1, f"{json.dumps({'event': event, **fields})}\n".encode())


def _wiring(args: argparse.Namespace, side: str | None = None) -> Wiring:
    own = args.folder / WIRING_FILE
    return load_wiring(args.wiring or (own if own.exists() else PRESETS[0]), args.side or side)


def _glove(args: argparse.Namespace, clock: Clock, without_clip: Motion) -> tuple[Wiring, Board, ChipOffsets]:
    offsets = load_offsets(args.folder)
    if args.emulate is None:
        from glove_pi.drivers.board import RaspberryPi

        if args.fault:
            raise GloveError("--fault strikes only emulated chips; add --emulate")
        wiring = _wiring(args)
        return wiring, RaspberryPi(wiring), offsets
    from glove_pi.emulator.board import EmulatedBoard
    from glove_pi.emulator.faults import Fault

    with contextlib.redirect_stdout(sys.stderr):
        motion = load_motion(args.emulate) if args.emulate else without_clip
    wiring = _wiring(args, getattr(motion, "side", None))
    board = EmulatedBoard(wiring, motion, clock, map(Fault.parse, args.fault))
    return wiring, board, board.offsets | offsets


def _run(args: argparse.Namespace) -> None:
    from glove_pi.agent import Agent
    from glove_pi.emulator.board import EmulatedBoard
    from glove_pi.server_socket import LOOPBACK

    clock = SystemClock(SystemClock().now() if args.origin is None else args.origin)
    wiring, board, offsets = _glove(args, clock, FlatHand())
    host = args.listen or ("0.0.0.0" if args.emulate is None else LOOPBACK)
    agent = Agent(wiring, board, clock, args.folder, host, args.port, offsets)

    def report_pulses() -> None:
        for pulse in board.take_pulses() if isinstance(board, EmulatedBoard) else ():
            if args.json:
                _emit("pulse", **dataclasses.asdict(pulse))
            else:
                logging.info(
                    "%s motor: %.0f ms, to %.0f%% speed", pulse.motor, 1000 * pulse.duration, 100 * pulse.speed
                )

    def wait_for_stdin() -> None:
        while os.read(0, 4096):
            pass
        agent.stop()

    agent.on_wake = report_pulses
    if args.json:
        agent.on_listen = lambda bound: _emit(
            "listening", host=bound.host, port=bound.port, paired=bool(bound.keys), name=wiring.name, side=wiring.side
        )
    if args.until_stdin_closes:
        threading.Thread(target=wait_for_stdin, daemon=True).start()
    _on_signals(agent.stop)
    sys.setswitchinterval(SWITCH_INTERVAL_S)
    agent.run()
    clock.sleep(LAST_PULSE_S)
    report_pulses()


def _on_signals(action: Callable[[], object]) -> None:
    # SIGTSTP too, because a suspended agent could not stop a motor.
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGTSTP", "SIGBREAK"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda *_: action())


def _pair(args: argparse.Namespace) -> None:
    if not args.port:
        raise GloveError("the PC must know the port; give --port a number above 0")
    line = pair_agent(_wiring(args).name, args.host, args.port, args.folder)
    print("Run `glovesim pair` on the PC, and paste this line when it asks.", file=sys.stderr)
    print("Keep the line secret: it is the key. Any earlier pairing has ended.\n", file=sys.stderr)
    print(line)  # not as a command, which would put the key into the shell's history


def _doctor(args: argparse.Namespace) -> int:
    from glove_pi.doctor import examine

    clock, wearer = SystemClock(SystemClock().now()), PromptedHand()
    wiring, board, offsets = _glove(args, clock, wearer)
    return _report(examine(wiring, board, clock, args.folder, args.wiggle, offsets), wearer)


def _calibrate(args: argparse.Namespace) -> int:
    from glove_pi.chip_calibration import calibrate_chips

    wearer = PromptedHand()  # an emulated one needs no real time
    clock: Clock = SystemClock(SystemClock().now()) if args.emulate is None else SimulatedClock()
    wiring, board, offsets = _glove(args, clock, wearer)
    return _report(calibrate_chips(wiring, board, clock, args.folder, offsets), wearer)


def _report(findings: Iterable[Finding], wearer: PromptedHand) -> int:
    _on_signals(lambda: sys.exit(130))
    healthy = True
    for finding in findings:
        print(finding, flush=True)
        wearer.asked = finding.subject
        healthy &= not finding.is_fault
    return 0 if healthy else 1


def _write_wiring(args: argparse.Namespace) -> None:
    path = args.folder / WIRING_FILE
    text = preset_text(args.preset)
    if args.side == "left":
        text = text.replace('side = "right"  # or "left"', 'side = "left"  # or "right"')
    try:
        args.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise GloveError(f"{path}: {error.strerror}; edit it, move it away, or choose another --folder") from None
    print(f"Wrote {path}. Its buses need these lines in /boot/firmware/config.txt:\n", file=sys.stderr)
    print("\n".join(bus.overlay for bus in reversed(load_wiring(path).buses.values())))


def _off(args: argparse.Namespace) -> None:
    from glove_pi.drivers.board import RaspberryPi
    from glove_pi.drivers.motors import Motors

    wiring = _wiring(args)
    Motors(wiring, RaspberryPi(wiring), SystemClock())  # which begins by switching them off
