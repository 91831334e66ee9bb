"""A live session with its page, and Chromium with Meta's emulated headset, all on loopback."""

import base64
import io
import json
import shutil
import ssl
import threading
import time
import zlib
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation
from websockets.sync.client import connect

from sim.hand.openxr import to_openxr
from sim.inputs.webxr.source import open_webxr
from sim.participant import Mailbox
from sim.session.live.remote import Setup
from sim.session.live.run import run_live
from sim.view.browser.address import Serving
from sim.view.browser.certificate import certificate_path
from sim.view.browser.link import BrowserLink
from sim.view.browser.messages import VERSION, Hello, Received, encode
from sim.view.browser.visitor import PIECE, WHOLE

IWER = Path(__file__).resolve().parents[2] / "node_modules/iwer/build/iwer.min.js"
PATIENCE_S = 180
QUIET = "--disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync"
# As docs/browser.md says: WebXR's origin is on the floor, 0.6 m in front of the table's middle, with Y up.
XR_ORIGIN, XR_TO_WORLD = np.array([0, -0.6, -0.75]), Rotation.from_euler("x", 90, degrees=True)
SEATED_EYES = (0.1, -0.52, 0.36)


class Live(Mailbox):
    """A session on a thread. `frames` are all that it has made."""

    def __init__(self, scene, lan=False, open_input=open_webxr, **options):
        super().__init__()
        self.frames, self._stop = [], False
        self.link = BrowserLink(Setup(scene, "caging"), Serving(lan, port=0))
        self.port = port_of(self.link.address)
        self.url = f"https://127.0.0.1:{self.port}/" if lan else self.link.address.single_use_url
        self.source = open_input()
        options |= {"sinks": [self.link, self], "until": lambda _: self._stop}
        self._thread = threading.Thread(target=run_live, args=(scene, [self.source]), kwargs=options, daemon=True)
        self._thread.start()

    def take(self, frame):
        self.frames.append(frame)

    def until(self, wanted, meanwhile=lambda: None):
        """The first later frame of which `wanted` is true."""
        seen, deadline = len(self.frames), time.monotonic() + PATIENCE_S
        while time.monotonic() < deadline and self._thread.is_alive():
            meanwhile()
            for frame in self.frames[seen:]:
                seen += 1
                if wanted(frame):
                    return frame
            time.sleep(0.01)
        raise AssertionError(f"no such frame came; the statuses are {self.frames[-1:] and self.frames[-1].statuses}")

    def __enter__(self):
        while not self.frames and self._thread.is_alive():  # a first run compiles
            time.sleep(0.05)
        return self

    def __exit__(self, *_):
        self._stop = True
        self._thread.join(PATIENCE_S)


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        flags = [*QUIET.split(), "--enable-unsafe-swiftshader"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def visit(browser, url, size=(240, 120), headset=False, **options):
    """It fails if the page logs an error, as WebGL's warnings are, or asks for anything from elsewhere."""
    viewport, complaints = {"width": size[0], "height": size[1]}, []
    with browser.new_context(viewport=viewport, ignore_https_errors=True, **options) as context:
        context.set_default_timeout(1000 * PATIENCE_S)
        if headset:
            context.add_init_script(f"{IWER.read_text()};{Path(__file__).with_name('emulator.js').read_text()}")
        page, origin = context.new_page(), url.rpartition("/")[0]
        page.on("pageerror", lambda error: complaints.append(error.stack))
        page.on("console", lambda line: _is_complaint(line) and complaints.append(line.text))
        page.on("request", lambda request: request.url.startswith(origin) or complaints.append(request.url))
        page.goto(url)
        try:
            yield page
        finally:
            assert not complaints


def _is_complaint(line):
    return line.type == "error" or "INVALID_" in line.text


def enter(page, button="Enter VR", at=SEATED_EYES, down_degrees=38):
    page.evaluate("(at) => emulator.device.position.set(...at)", in_xr(np.array(at)).tolist())
    turn = Rotation.from_euler("x", -down_degrees, degrees=True).as_quat().tolist()
    page.evaluate("(turn) => emulator.device.quaternion.set(...turn)", turn)
    page.get_by_role("button", name=button).click()
    page.evaluate("emulator.frames(1)")


def in_xr(points):
    return XR_TO_WORLD.inv().apply(points - XR_ORIGIN)


def xr_joints(hands):
    """Hands in the world, as lists of WebXR's 25 joints."""
    joints = to_openxr(np.ascontiguousarray(hands))[:, 1:].reshape(-1, 7)
    turns = (XR_TO_WORLD.inv() * Rotation.from_quat(joints[:, 3:])).as_quat()
    return np.c_[in_xr(joints[:, :3]), turns].reshape(-1, 25, 7).tolist()


def eyes(page):
    """The left and right pictures of the headset's next frame, with alpha."""
    picture = Image.open(io.BytesIO(base64.b64decode(page.evaluate("emulator.picture()"))))
    return np.split(np.asarray(picture.convert("RGBA")).astype(int), 2, axis=1)


def screenshot(page, path=None):
    return np.asarray(Image.open(io.BytesIO(page.screenshot(path=path))).convert("RGB")).astype(int)


@contextmanager
def join(served, page="a page", **hello):
    """A WebSocket that has said `Hello` at this `Address`, as the page does. By default it gives the right code."""
    lan, hello = bool(served.fingerprint), hello or {"code": served.code}
    origin, tls = f"{'https' if lan else 'http'}://127.0.0.1:{port_of(served)}", None
    if lan:
        tls = ssl.create_default_context(cafile=certificate_path().with_suffix(".crt"))
    address = f"{origin.replace('http', 'ws')}/session"
    with connect(address, origin=origin, ssl=tls, proxy=None, max_queue=None, close_timeout=0.1) as socket:
        socket.send(encode(Hello(VERSION, page, **hello)))
        yield socket


def notices(socket):
    """Its text messages."""
    while True:
        if isinstance(message := socket.recv(PATIENCE_S), str):
            yield json.loads(message)


def updates(socket):
    """The header and data of each update, which is confirmed."""
    pieces = []
    while True:
        if isinstance(message := socket.recv(PATIENCE_S), bytes):
            pieces.append(message[1:])
            if message[:1] != PIECE:
                update = pieces[0] if message[:1] == WHOLE else zlib.decompress(b"".join(pieces))
                pieces, end = [], 4 + int.from_bytes(update[:4], "little")
                socket.send(encode(Received()))
                yield json.loads(update[4:end]), update[end:]


def port_of(address):
    return urlsplit(address.urls[0]).port
