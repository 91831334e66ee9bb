"""Keeping MediaPipe from reporting its use to Google, for which it has no setting."""

import ctypes
import os
import socket
import sys

from sim.errors import InputError

INTERNET_OPTION_PROXY, INTERNET_OPEN_TYPE_PROXY = 38, 3


class ProxyInfo(ctypes.Structure):
    """WinINet's INTERNET_PROXY_INFO."""

    _fields_ = (("access_type", ctypes.c_uint32), ("proxy", ctypes.c_char_p), ("bypass", ctypes.c_char_p))


def block_telemetry() -> None:
    """Give this process a proxy that leads nowhere, for good. Other processes keep their settings.

    On Linux, MediaPipe sends through libcurl, which opens no connection when its proxy has an unknown scheme. On
    Windows it sends through WinINet, which ignores the environment. Its proxy is a port that this process holds
    without listening, so each connection is refused.
    """
    os.environ.update(https_proxy="none://", no_proxy="", NO_PROXY="")
    if sys.platform == "win32":
        with socket.socket() as closed:
            closed.bind(("127.0.0.1", 0))
            nowhere = ProxyInfo(INTERNET_OPEN_TYPE_PROXY, b"127.0.0.1:%d" % closed.getsockname()[1], b"<local>")
            closed.detach()
        set_option = ctypes.windll.wininet.InternetSetOptionA
        if not set_option(None, INTERNET_OPTION_PROXY, ctypes.byref(nowhere), ctypes.sizeof(nowhere)):
            raise InputError("MediaPipe's reports to Google cannot be blocked on this computer; use another input")
