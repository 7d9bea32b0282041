"""Drives headless Chromium through its DevTools protocol, over a pipe. It opens local files only."""
from __future__ import annotations

import base64
import json
import os
import shutil
import socket
import subprocess
from pathlib import Path
from typing import Any

CHROMIUM = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--hide-scrollbars", "--remote-debugging-pipe"]
TIMEOUT = 120  # seconds


class Browser:
    """One tab. An exception in a page's script, a logged error or a request for any other file fails the test."""

    def __init__(self, profile: Path):
        assert CHROMIUM
        self.channel, reference_side = socket.socketpair()
        self.channel.settimeout(TIMEOUT)
        flags = [*FLAGS, f"--user-data-dir={profile}", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
        with reference_side:  # Chromium reads commands from descriptor 3, and answers on 4.
            self.process = subprocess.Popen(["sh", "-c", 'exec "$@" 3<&0 4<&0 </dev/null', "sh", CHROMIUM, *flags],
                                            stdin=reference_side.fileno(), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        self.received, self.calls, self.loaded = b"", 0, False
        self.allowed: tuple[str, ...] = ()
        self.session: dict[str, str] = {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.resize(1280, 800)

    def close(self) -> None:
        self.channel.close()
        try:
            self.process.wait(TIMEOUT)
        finally:
            self.process.kill()

    def receive(self) -> dict[str, Any]:
        while b"\0" not in self.received:
            more = self.channel.recv(1 << 20)
            assert more, "Chromium closed the DevTools pipe"
            self.received += more
        text, self.received = self.received.split(b"\0", 1)
        message: dict[str, Any] = json.loads(text)
        event, details = message.get("method"), message.get("params", {})
        assert event not in ("Runtime.exceptionThrown", "Page.javascriptDialogOpening"), details
        assert event != "Log.entryAdded" or details["entry"]["level"] != "error", details
        assert event != "Network.requestWillBeSent" or details["request"]["url"].startswith(self.allowed), details
        self.loaded |= event == "Page.loadEventFired"
        return message

    def call(self, method: str, **parameters: object) -> Any:
        self.calls += 1
        self.channel.sendall(json.dumps({"id": self.calls, "method": method, "params": parameters, **self.session}).encode() + b"\0")
        while (answer := self.receive()).get("id") != self.calls:
            pass
        assert "error" not in answer, answer
        return answer["result"]

    def resize(self, width: int, height: int) -> None:
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)

    def open(self, path: Path, scripts: bool = True, fragment: str = "", may_load: tuple[str, ...] = ()) -> None:
        """`may_load` lists the prefixes of other URLs that the page may request."""
        url = path.resolve().as_uri()
        self.call("Emulation.setScriptExecutionDisabled", value=not scripts)
        self.allowed, self.loaded = (url, *may_load), False
        self.call("Page.navigate", url=url + fragment)
        while not self.loaded:
            self.receive()

    def evaluate(self, expression: str) -> Any:
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def evaluate_all(self, selector: str, expression: str = "e.textContent") -> list[Any]:
        """The value of an expression for each element `e` that matches."""
        values: list[Any] = self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})].map(e => {expression})")
        return values

    def move_mouse_to(self, selector: str, condition: str = "true") -> dict[str, float]:
        """Moves the mouse to the middle of the first element `e` that matches and meets the condition."""
        position: dict[str, float] = self.evaluate(f"""(e => {{
            e.scrollIntoView({{block: "center"}});
            const box = e.getBoundingClientRect();
            return {{x: box.x + box.width / 2, y: box.y + box.height / 2}};
        }})([...document.querySelectorAll({json.dumps(selector)})].find(e => {condition}))""")
        self.call("Input.dispatchMouseEvent", type="mouseMoved", **position)
        return position

    def click(self, selector: str, condition: str = "true") -> None:
        position = self.move_mouse_to(selector, condition)
        for event_type in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=event_type, button="left", clickCount=1, **position)

    def press(self, key: str) -> None:
        for event_type in ("keyDown", "keyUp"):
            self.call("Input.dispatchKeyEvent", type=event_type, key=key)

    def type(self, text: str) -> None:
        self.call("Input.insertText", text=text)

    def screenshot(self, path: Path) -> None:
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))
