"""The simulated servers of servers.c: as values, as collectd's packets and as its RRD files."""

import hmac
import os
import struct
import subprocess
from array import array
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from harness import Bench

STEP = 10
SLO = '<SLO "shop">\nMetric "curl-shop/response_time"\nMax 0.2\n</SLO>\n'
DAY = 86400
PACKET_BYTES = 1452
# The steps in a row of each archive that the rrdtool plugin makes by default, at this Interval.
ARCHIVES, ARCHIVE_ROWS = (1, 7, 50, 223, 2635), 1200


class Series(NamedTuple):
    plugin: str
    plugin_instance: str
    type: str
    type_instance: str
    kind: str = "GAUGE"

    def path(self) -> str:
        return "/".join("-".join(filter(None, pair)) for pair in (self[0:2], self[2:4]))


def host_name(number: int) -> str:
    return f"web{number:05}.example.org"


def list_series(bench: Bench) -> list[Series]:
    lines = bench.run(bench.program("bench/recording"), "series").output.splitlines()
    return [Series(*line.split(",")) for line in lines]


def record(bench: Bench, width: int, *arguments: str | int) -> Iterator[Sequence[float]]:
    """The numbers of recording.c, `width` at a time."""
    command = [str(bench.program("bench/recording")), *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout
        while chunk := process.stdout.read(8 * width):
            yield array("d", chunk)


def part(code: int, body: bytes) -> bytes:
    return struct.pack("!HH", code, 4 + len(body)) + body


class Packer:
    """Lays out one sender's values as the network plugin does: a packet repeats no part of a name."""

    def __init__(self, series: Sequence[Series], widths: Sequence[int] = (), room: int = PACKET_BYTES - 60):
        self.layout: list[list[tuple[bytes, struct.Struct, int, slice]]] = [[]]
        before: Sequence[str | None] = [None] * 4
        used = first = 0
        for one, width in zip(series, widths or [1] * len(series), strict=True):
            derive = one.kind == "DERIVE"
            form = struct.Struct(f"!{width}q" if derive else f"<{width}d")
            values = part(6, struct.pack("!H", width) + bytes([2 if derive else 1] * width + [0] * form.size))
            names = [part(2 + i, one[i].encode() + b"\0") for i in range(4)]
            entry = b"".join(names[i] for i in range(4) if one[i] != before[i]) + values
            if used + len(entry) > room:
                self.layout.append([])
                entry, used = b"".join(names) + values, 0
            self.layout[-1].append((entry[: -form.size], form, derive, slice(first, first + width)))
            before, used, first = one, used + len(entry), first + width

    def pack(self, host: str, time: float, values: Sequence[float]) -> Iterator[bytes]:
        head = part(0, host.encode() + b"\0")
        head += part(8, struct.pack("!Q", round(time * 2**30))) + part(9, struct.pack("!Q", STEP << 30))
        for entries in self.layout:
            yield head + b"".join(
                names + form.pack(*(map(int, values[where]) if derive else values[where]))
                for names, form, derive, where in entries
            )


def sign(packets: Iterable[bytes], user: str, password: str) -> Iterator[bytes]:
    for packet in packets:
        digest = hmac.digest(password.encode(), user.encode() + packet, "sha256")
        yield part(0x200, digest + user.encode()) + packet


def write_tree(bench: Bench, series: Sequence[Series], hosts: int, end: int) -> Path:
    """Two weeks of RRD files until `end`. `series` may list the simulated ones twice over.

    To be quick, all but two hosts' files are links, and a row of a coarse archive gets just one update."""
    bench.need("rrdtool", "rrdtool")
    distinct, count = min(hosts, 2), len(list_series(bench))
    times = [end]
    for steps in ARCHIVES:
        while times[-1] > end - min(steps * STEP * ARCHIVE_ROWS, 14 * DAY):
            times.append(times[-1] - steps * STEP)
    times.reverse()
    rows = list(record(bench, distinct * count, "hosts", distinct, len(times) + 1))
    archives = [f"RRA:{way}:0.1:{n}:{ARCHIVE_ROWS}" for n in ARCHIVES for way in ("AVERAGE", "MIN", "MAX")]
    tree = bench.scratch / "rrd"
    for host in range(hosts):
        for index, one in enumerate(series):
            path = tree / host_name(host) / f"{one.path()}.rrd"
            path.parent.mkdir(parents=True, exist_ok=True)
            if host >= distinct or index >= count:
                os.link(tree / host_name(host % distinct) / f"{series[index % count].path()}.rrd", path)
                continue
            column = [row[host * count + index] for row in rows]
            source = f"DS:value:{one.kind}:{DAY}:0:U"
            bench.run("rrdtool", "create", path, f"-b{times[0] - 1}", f"-s{STEP}", source, *archives)
            bench.run("rrdtool", "update", path, *updates(times, column, one.kind))
    return tree


def updates(times: Sequence[int], column: Sequence[float], kind: str) -> Iterator[str]:
    """A counter keeps the rate that it had in one step, over however many the update spans."""
    total = 0.0
    for i, time in enumerate(times):
        total += (column[i + 1] - column[i]) * (time - times[max(i - 1, 0)]) / STEP
        yield f"{time}:{round(total) if kind == 'DERIVE' else column[i + 1]}"
