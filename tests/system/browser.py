"""Headless Chromium and Firefox, for pages in files or on loopback. They can resolve no name."""

import base64
import json
import os
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from daemons import free_port, wait_for
from selenium import webdriver
from selenium.common.exceptions import TimeoutException
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.support.wait import WebDriverWait


class Browser(webdriver.Chrome):
    def emulate(self, width=1200, height=900, dark=False, zone="UTC", scale=1):
        metrics = {"width": width, "height": height, "deviceScaleFactor": scale, "mobile": width < 500}
        scheme = {"name": "prefers-color-scheme", "value": "dark" if dark else "light"}
        self.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        self.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": [scheme]})
        self.execute_cdp_cmd("Emulation.setTimezoneOverride", {"timezoneId": zone})

    def open(self, where, **screen):
        """A file's path, or an address."""
        self.emulate(**screen)
        if "#" in self.current_url + str(where):
            self.get("about:blank")  # or only the view would change
        self.get(where if isinstance(where, str) else where.resolve().as_uri())
        return self

    def one(self, selector):
        return self.find_element("css selector", selector)

    def texts(self, selector):
        return self.execute_script(
            "return [...document.querySelectorAll(arguments[0])]"
            ".map(node => node.textContent.replaceAll('\u00a0', ' '))",
            selector,
        )

    def wait_for(self, script):
        WebDriverWait(self, 60, 0.02).until(lambda _: self.execute_script(script))

    def wait_for_text(self, selector, words):
        try:
            WebDriverWait(self, 60, 0.05).until(lambda _: any(words in text for text in self.texts(selector)))
        except TimeoutException:
            raise AssertionError(f"no {words!r} in {self.texts(selector)}: {self.complaints()}") from None

    def complaints(self):
        """What the console has said since the last call."""
        return [entry["message"] for entry in self.get_log("browser")]

    def box(self, selector):
        """An element's place on the page: x, y, width and height."""
        return self.one(selector).rect

    def picture(self, box):
        options = {"clip": {**box, "scale": 1}, "captureBeyondViewport": True}
        return base64.b64decode(self.execute_cdp_cmd("Page.captureScreenshot", options)["data"])


@contextmanager
def chromium():
    options = webdriver.ChromeOptions()
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for flag in (
        "--headless",
        "--disable-gpu",
        "--disable-dev-shm-usage",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-quic",
        "--disable-sync",
        "--no-first-run",
        "--hide-scrollbars",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        *(["--no-sandbox"] if os.geteuid() == 0 else []),
    ):
        options.add_argument(flag)
    with Browser(service=Service("/usr/bin/chromedriver"), options=options) as browser:
        yield browser


@contextmanager
def firefox():
    """Gives a function that runs a WebDriver command. Debian has no geckodriver, so it speaks Marionette."""
    port = free_port()
    settings = {
        "marionette.port": port,
        "network.dns.disabled": True,
        "network.proxy.type": 0,
        "network.captive-portal-service.enabled": False,
        "network.connectivity-service.enabled": False,
    }
    with tempfile.TemporaryDirectory() as profile, socket.socket() as link:
        lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in settings.items())
        Path(profile, "user.js").write_text("".join(lines))
        flags = ["--headless", "--marionette", "--no-remote", "--profile", profile]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(
            ["firefox-esr", *flags], env={**os.environ, "HOME": profile}, **quiet
        ) as process:
            replies = link.makefile("rb")

            def receive():
                length = b"".join(iter(lambda: replies.read(1) or b":", b":"))
                return json.loads(replies.read(int(length)))

            def command(name, **parameters):
                message = json.dumps([0, 1, f"WebDriver:{name}", parameters])
                link.sendall(f"{len(message)}:{message}".encode())
                _, _, error, result = receive()
                assert not error, error
                return result

            try:
                wait_for(lambda: link.connect_ex(("127.0.0.1", port)) == 0, "Firefox")
                receive()
                command("NewSession")
                yield command
            finally:
                process.terminate()
