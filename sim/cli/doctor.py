"""Find which glove, IMU, motor or tracker is at fault."""

import argparse
import contextlib

from sim.cli.calibrate import add_person


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("gloves", nargs="*", metavar="GLOVE", help="a paired glove's name (default: all)")
    add_person(parser)
    parser.add_argument("--wiggle", action="store_true", help="also check the wiring map, finger by finger")
    parser.add_argument(
        "--leap",
        nargs="?",
        const="",
        metavar="PORT",
        help="check a Leap Motion instead; software after Orion needs Ultraleap's separate WebSocket bridge",
    )


def run(arguments: argparse.Namespace) -> int:
    if arguments.leap is not None:
        from sim.inputs.leap import checked_port, live

        print(finding := live.examine(checked_port(arguments.leap)))
        return int(finding.is_fault)

    from sim.inputs.glove.doctor import examine
    from sim.inputs.glove.solver import Solving
    from sim.inputs.glove.source import connect, paired
    from sim.inputs.source import listener

    healthy = True
    with contextlib.closing(connect(paired(arguments.gloves), arguments.person, Solving())) as source:
        for finding in examine(source, listener(source), arguments.wiggle):
            print(finding, flush=True)
            healthy &= not finding.is_fault
    return 0 if healthy else 1
