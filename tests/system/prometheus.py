"""A private Prometheus and Alertmanager on loopback, and a stand-in for other web servers."""

import json
import struct
import subprocess
import tempfile
import threading
from contextlib import ExitStack, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from daemons import free_port, wait_for


def fetch(address, body=None):
    with build_opener(ProxyHandler({})).open(Request(address, body), timeout=60) as reply:
        return reply.read()


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, content):
    return bytes([number << 3 | 2]) + varint(len(content)) + content


def write_request(series):
    """Remote write's protobuf, as one literal of snappy."""
    body = b""
    for labels, points in series:
        parts = [field(1, field(1, k.encode()) + field(2, v.encode())) for k, v in sorted(labels.items())]
        parts += [field(2, struct.pack("<BdB", 9, v, 16) + varint(round(t * 1000))) for t, v in points]
        body += field(1, b"".join(parts))
    return varint(len(body)) + struct.pack("<BI", 63 << 2, len(body) - 1) + body


class Service:
    """A program that may be stopped, and started again on the same port and folder."""

    def __init__(self, folder):
        self.folder, self.process = Path(folder), None
        self.address = f"127.0.0.1:{free_port()}"
        self.url = f"http://{self.address}"

    def start(self):
        with open(self.folder / "log", "a") as log:
            self.process = subprocess.Popen(
                [*self.command(), f"--web.listen-address={self.address}"], cwd=self.folder, stderr=log
            )
        wait_for(self.ready, "the server")
        return self

    def ready(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        with suppress(OSError):
            return fetch(self.url + "/-/ready")

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.wait()


class Prometheus(Service):
    def __init__(self, folder, settings="{}", flags=()):
        super().__init__(folder)
        self.flags, self.input = flags, f"prometheus://{self.address}"
        (self.folder / "yml").write_text(settings)

    def command(self):
        return [
            "prometheus",
            "--config.file=yml",
            "--storage.tsdb.path=data",
            "--storage.tsdb.min-block-duration=7d",  # so that it takes old samples
            "--web.enable-remote-write-receiver",
            *self.flags,
        ]

    def write(self, series):
        """Stores (labels, [(time, value), ...]) pairs. No mark of staleness follows the last sample."""
        fetch(self.url + "/api/v1/write", write_request(series))

    def get(self, path, **parameters):
        return json.loads(fetch(f"{self.url}/api/v1/{path}?{urlencode(parameters)}"))["data"]


class Alertmanager(Service):
    """Its pages are the posts that `pager` gets."""

    def __init__(self, folder, pager):
        super().__init__(folder)
        route = {"receiver": "pager", "group_by": ["..."], "group_wait": "0s", "group_interval": "100ms"}
        receiver = {"name": "pager", "webhook_configs": [{"url": pager.url}]}
        (self.folder / "yml").write_text(json.dumps({"route": route, "receivers": [receiver]}))

    def command(self):
        return [
            "prometheus-alertmanager",
            "--config.file=yml",
            "--storage.path=.",
            "--cluster.listen-address=",
        ]

    def firing(self):
        return json.loads(fetch(self.url + "/api/v2/alerts"))


@contextmanager
def running(kind, *arguments, **options):
    with tempfile.TemporaryDirectory() as folder:
        service = kind(folder, *arguments, **options)
        try:
            yield service.start()
        finally:
            service.stop()


@contextmanager
def process(command):
    with subprocess.Popen(command) as started:
        try:
            yield started
        finally:
            started.kill()


@contextmanager
def web_server(answer=lambda post: (200, b""), tls=None):
    """Keeps each post in `posts`, and replies with the status and body that its `answer` gives."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.body = self.rfile.read(int(self.headers["Content-Length"]))
            server.posts.append(self)
            status, body = server.answer(self)
            with suppress(OSError):
                self.send_response(status)
                self.send_header("Content-Length", len(body))
                self.end_headers()
                self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler, bind_and_activate=False) as server:
        server.request_queue_size = 64
        server.server_bind()
        server.server_activate()
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.posts, server.answer = [], answer
        server.address = f"127.0.0.1:{server.server_port}"
        server.url = f"http{'s' if tls else ''}://{server.address}"
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield server
        finally:
            server.shutdown()


@pytest.fixture
def stack(monkeypatch):
    """Enters a context manager for the length of the test."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ExitStack() as exits:
        yield exits.enter_context
