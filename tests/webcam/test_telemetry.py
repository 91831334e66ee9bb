import os
import socket
from types import SimpleNamespace

import pytest

from sim.errors import InputError
from sim.inputs.webcam import telemetry


def test_on_windows_wininet_gets_a_proxy_that_refuses_connections(monkeypatch):
    proxies = []

    def set_option(handle, option, address, size):
        given = telemetry.ProxyInfo.from_buffer_copy(telemetry.ctypes.string_at(address, size))
        assert (handle, option, given.access_type) == (None, 38, 3)  # as in wininet.h; no handle is the whole process
        proxies.append(given.proxy.decode())
        return len(proxies) == 1

    libraries = SimpleNamespace(wininet=SimpleNamespace(InternetSetOptionA=set_option))
    monkeypatch.setattr(telemetry.ctypes, "windll", libraries, raising=False)
    monkeypatch.setattr(telemetry, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(telemetry, "os", SimpleNamespace(environ=dict(os.environ)))
    telemetry.block_telemetry()
    host, port = proxies[0].split(":")
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection((host, int(port)))
    with pytest.raises(InputError, match="cannot be blocked"):
        telemetry.block_telemetry()
