"""Where a glove's readings come from: a serial port, or a VRPN analog device."""

import contextlib
import errno
import math
import time as wall
from collections import deque
from collections.abc import Callable
from typing import Protocol

import numpy as np
import serial

from sim.inputs.flex.dialects import Dialect
from sim.inputs.reconnecting_link import ReconnectingLink
from sim.inputs.vrpn.client import VrpnClient
from sim.inputs.vrpn.peer import VrpnAddress

BAUD = 115200
SILENT_S = 0.25  # with no record for this long, the glove is stopped, asked and started again
REPEAT_EVERY_S = 0.03  # the firmware is deaf while it measures, so it hears about one command in three
REOPEN_S = 3.0
STOP_ATTEMPTS = 40
LONGEST_LINE = 64
SHORTEST_RECORD = 20  # bytes; a glove that has stopped sends fewer in answer
_REMEDIES = {
    errno.EACCES: "no permission; on Linux, join the dialout group and log in again",
    errno.EAGAIN: "another program has it open; close that program",
}
_NO_PORT = "cannot be opened; plug the glove in, and check the name with `python -m serial.tools.list_ports`"
LARGEST = 1e9


class FlexLink(Protocol):
    """Both arrays are None while the glove is not heard."""

    raw: np.ndarray | None = None  # each sensor's newest value, in the glove's own units
    readings: np.ndarray | None = None  # the same, with NaN for a broken sensor

    def poll(self, time: float) -> None:
        """Bring them up to date, without blocking."""

    def problem(self) -> str:
        """Why the glove is not heard, and what to do."""

    def warning(self) -> str:
        """What is wrong although the glove is heard, and what to do."""
        return ""

    def close(self) -> None: ...


class SerialLink(ReconnectingLink[serial.Serial], FlexLink):
    """A glove on a serial port: started, kept streaming through noise and pulled cables, and stopped."""

    def __init__(self, name: str, dialect: Callable[[], Dialect]) -> None:
        super().__init__(lambda: _open_port(name))
        self._name, self._new_dialect, self._dialect = name, dialect, dialect()
        self._failure, self._partial = _NO_PORT, b""
        self._records: deque[np.ndarray] = deque(maxlen=3)
        self._streaming, self._heard, self._ask_at = False, -math.inf, -math.inf

    def poll(self, time: float) -> None:
        super().poll(time)
        if self._streaming and time - self._heard >= SILENT_S:
            self._forget_readings()
            self._streaming, self._dialect = False, self._new_dialect()

    def problem(self) -> str:
        return f"{self._name}: {self._dialect.fault or self._failure}"

    def warning(self) -> str:
        return self._dialect.fault and self.problem()

    def close(self) -> None:
        if self._connection and self._streaming:
            with contextlib.suppress(OSError):
                self._stop(self._connection)
        super().close()

    def _failed(self, error: OSError) -> None:
        is_busy = "PermissionError(" in str(error)  # on Windows, where pyserial gives no errno
        self._failure = _REMEDIES.get(errno.EAGAIN if is_busy else error.errno or 0, _NO_PORT)

    def _listen(self, port: serial.Serial, time: float) -> None:
        *lines, partial = (self._partial + port.read(4096)).split(b"\0")
        self._partial = partial[-LONGEST_LINE:]
        for line in lines:
            if (record := self._dialect.record(line)) is not None:
                self._records.append(record)
                self._streaming, self._heard, self._ask_at = True, time, time + SILENT_S
                if not len(record):
                    self._forget_readings()
            elif self._dialect.answers(line):
                self._ask_at = time + SILENT_S
                port.write(self._dialect.start)
        if self._heard == time:
            self._publish()
        elif time >= self._ask_at:
            self._failure = f"no glove answers; check its power, that RX and TX cross over, and its {BAUD} baud"
            self._ask_at = time + REPEAT_EVERY_S
            port.write(self._dialect.stop + self._dialect.ask)
        if time - max(self._heard, self._opened) > REOPEN_S:
            self._disconnect()

    def _publish(self) -> None:
        """The middle of three records passes over a damaged value, and over the one in which a wire breaks."""
        if len(self._records) == self._records.maxlen and len({len(record) for record in self._records}) == 1:
            recent = np.sort(self._records, axis=0)
            self.raw = recent[1]
            self.readings = np.where(self._dialect.broken(recent), math.nan, self.raw)

    def _forget_readings(self) -> None:
        self.raw = self.readings = None
        self._records.clear()

    def _stop(self, port: serial.Serial) -> None:
        """Ask until no more records come. The thesis's firmware never stops."""
        for _ in range(STOP_ATTEMPTS):
            port.write(self._dialect.stop)
            wall.sleep(REPEAT_EVERY_S)
            if len(port.read(4096)) < SHORTEST_RECORD:
                return

    def _disconnect(self) -> None:
        super()._disconnect()
        self._partial = b""


def _open_port(name: str) -> serial.Serial:
    try:
        return serial.Serial(name, BAUD, timeout=0, write_timeout=0.05, exclusive=True)
    except OSError:
        raise
    except Exception as error:  # pyserial lets `termios.error` through, which Windows has no module to name
        raise OSError(str(error)) from error


class VrpnLink(FlexLink):
    """Its units are not known, so any ordinary number is a reading. Only NaN and huge values mean a broken sensor."""

    def __init__(self, address: VrpnAddress) -> None:
        self._client = VrpnClient(address)

    def poll(self, time: float) -> None:
        self._client.poll(time)
        self.readings = self.raw = values = self._client.channels
        if values is not None:
            self.readings = np.where(np.abs(values) < LARGEST, values, math.nan)

    def problem(self) -> str:
        return self._client.problem("readings", "move a finger, as a still glove sends none, and check that it is on")

    def close(self) -> None:
        self._client.close()
