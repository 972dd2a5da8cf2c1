"""A private collectd that listens on loopback, and what it costs."""

import os
import re
import socket
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from harness import HERE, Bench, Failed
from servers import Packer, Series

sys.path.append(str(HERE.parent / "tests/system"))
import daemons  # noqa: E402

# This many packets fit a socket's default buffer.
BURST = 80
# Under our plugin's name, which the engine passes over: its times would pass for a host's.
MARK = Packer([Series("fleetstate", "mark", "gauge", "")])


class Receiver:
    def __init__(self, daemon: Any, port: int, udp: socket.socket, control: socket.socket):
        self.daemon, self.port, self.udp = daemon, port, udp
        self.connection, self.control = control, control.makefile("rw")
        self.process = Path(f"/proc/{daemon.process.pid}")
        self.marks = 0

    def socket_state(self) -> tuple[int, int]:
        """The bytes that wait in the daemon's socket, and the packets that the kernel has dropped."""
        lines = map(str.split, Path("/proc/net/udp").read_text().splitlines())
        fields = next(fields for fields in lines if fields[1].endswith(f":{self.port:04X}"))
        return int(fields[4].split(":")[1], 16), int(fields[-1])

    def send(self, packets: Iterable[bytes]) -> None:
        """Waits only for the thread that empties the socket, so the daemon's own queues are free to grow."""
        for number, packet in enumerate(packets):
            while number % BURST == 0 and self.socket_state()[0]:
                time.sleep(0.001)
            self.udp.send(packet)

    def mark(self) -> list[bytes]:
        """A packet that shows how far the write threads have come."""
        self.marks += 1
        return list(MARK.pack("marker", 1e9 + self.marks, [self.marks]))

    def marks_behind(self) -> int:
        return self.marks - round(self.value("marker/fleetstate-mark/gauge").get("value", 0))

    def catch_up(self) -> None:
        self.daemon.wait_for(lambda: not self.marks_behind(), "the write threads", 600)

    def value(self, identifier: str) -> dict[str, float]:
        """The latest in collectd's cache, by source."""
        print(f'GETVAL "{identifier}"', file=self.control, flush=True)
        count = int(self.control.readline().split()[0])
        pairs = [self.control.readline().split("=") for _ in range(count)]
        return {source: float(value) for source, value in pairs}

    def threads(self, name: str) -> list[float]:
        """The CPU time of each thread whose name begins so."""
        found = []
        for task in self.process.glob("task/*"):
            with suppress(FileNotFoundError, ProcessLookupError):
                if (task / "comm").read_text().startswith(name):
                    found.append(int((task / "schedstat").read_text().split()[0]) / 1e9)
        return found

    def seconds(self, thread: str = "") -> float:
        return sum(self.threads(thread))

    def writer_times(self) -> tuple[int, float, float]:
        """From without_fleetstate.c: the values timed so far, and their seconds in its writer and in ours."""
        print("FLUSH plugin=without_fleetstate", file=self.control, flush=True)
        self.control.readline()
        count, idle, ours = re.findall(r"without_fleetstate: timed (.*)", self.daemon.log())[-1].split()
        return int(count), int(idle) / 1e9, int(ours) / 1e9

    def resident_bytes(self) -> int:
        return int((self.process / "statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")

    def stop(self) -> None:
        """collectd may crash if it unloads unixsock while a client's thread is still in it."""
        if self.daemon.process:
            self.connection.shutdown(socket.SHUT_WR)
            self.control.read()
            self.daemon.wait_for(lambda: not self.threads("unixsock conn"), "the client's thread")
        self.daemon.stop()

    def final_status(self) -> Any:
        """Stops the daemon, and fails if any value was lost on the way."""
        lost = self.socket_state()[1]
        self.stop()
        status = self.daemon.status()
        if lost or any(status["drops"].values()):
            raise Failed(f"the kernel dropped {lost} packets, and we dropped {status['drops']}")
        return status


@contextmanager
def receiver(
    bench: Bench, name: str, settings: str | None, extra: str = "", listen: str = ""
) -> Iterator[Receiver]:
    """`settings` and `extra` are as in daemons.Collectd, and `listen` goes inside <Listen>."""
    bench.need("/usr/sbin/collectd", "collectd-core")
    bench.program("all")
    daemons.BUILD = bench.build
    port = daemons.free_port(socket.SOCK_DGRAM)
    listen = f'<Listen "127.0.0.1" "{port}">\nSecurityLevel "None"\n{listen}\n</Listen>'
    # Values do not come at the wall's pace here, so collectd must neither expire them nor look for such.
    extra = f"Timeout 1000\nLoadPlugin network\n<Plugin network>\n{listen}\n</Plugin>\n{extra}"
    daemon = daemons.Collectd(bench.scratch / name, settings, extra, 3600, csv=False, write_threads=5)
    try:
        daemon.start()
        with (
            socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as udp,
            socket.socket(socket.AF_UNIX) as control,
        ):
            udp.connect(("127.0.0.1", port))
            control.connect(str(daemon.socket))
            made = Receiver(daemon, port, udp, control)
            yield made
            made.stop()
    finally:
        daemon.stop()
