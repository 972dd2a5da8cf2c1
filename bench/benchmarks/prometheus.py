"""A simulated day of 100 node_exporter hosts in a real Prometheus, read and judged by `findings`.

The peer is curl, which fetches the same answers, as found in the server's query log, and drops them. Most of
the work is the server's, so the rows give the time by the clock, and the CPU time of both ends together.
"""

import json
import os
import socket
import struct
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
from harness import Bench, Failed, Row

HOSTS, MINUTES = 100, 1440
CURL = ("curl", "--silent", "--show-error", "--fail", "--noproxy", "*")
MODES = ("user", "system", "idle", "iowait", "irq", "softirq", "steal", "nice")
# The names after "node_", and the labels of each one's series. The built-in queries read no others.
SERIES: dict[str, list[dict[str, str]]] = {
    "cpu_seconds_total": [{"cpu": str(cpu), "mode": mode} for cpu in range(4) for mode in MODES],
    "filesystem_avail_bytes filesystem_free_bytes filesystem_size_bytes filesystem_files "
    "filesystem_files_free": [{"fstype": "ext4", "mountpoint": path} for path in ("/", "/var")],
    "disk_read_bytes_total disk_written_bytes_total disk_reads_completed_total disk_writes_completed_total "
    "disk_read_time_seconds_total disk_write_time_seconds_total disk_io_time_seconds_total "
    "network_receive_bytes_total network_transmit_bytes_total network_receive_packets_total "
    "network_transmit_packets_total network_receive_errs_total network_transmit_errs_total "
    "network_receive_drop_total network_transmit_drop_total": [{"device": "a"}],
    "load1 procs_running procs_blocked forks_total context_switches_total memory_MemTotal_bytes "
    "memory_MemAvailable_bytes memory_MemFree_bytes memory_Cached_bytes memory_Buffers_bytes "
    "vmstat_pswpout vmstat_pgmajfault netstat_Tcp_CurrEstab netstat_Tcp_RetransSegs filefd_allocated "
    "filefd_maximum pressure_cpu_waiting_seconds_total pressure_io_waiting_seconds_total "
    "pressure_memory_waiting_seconds_total": [{}],
}


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number: int, content: bytes) -> bytes:
    return bytes([number << 3 | 2]) + varint(len(content)) + content


def host_request(host: int, start: int) -> bytes:
    """One host's day for remote write: protobuf, in one literal of snappy. web0's /var fills."""
    noise = np.random.default_rng(host)
    points = np.zeros(MINUTES, [("head", "S3"), ("value", "<f8"), ("time", "S7")])
    points["head"] = b"\x12\x10\x09"
    points["time"] = [b"\x10" + varint(1000 * (start + 60 * minute) + host) for minute in range(MINUTES)]
    body = b""
    for names, instances in SERIES.items():
        for name, labels in ((name, labels) for name in names.split() for labels in instances):
            values = noise.normal(1e6, 1e4, MINUTES).round()
            if name.endswith(("_total", "out", "fault", "Segs")):
                values = values.cumsum()
            elif name.endswith(("size_bytes", "files", "MemTotal_bytes", "maximum")):
                values[:] = 1e7
            elif (host, labels.get("mountpoint")) == (0, "/var") and name.endswith("bytes"):
                values += np.linspace(5e6, 0, MINUTES)
            points["value"] = values
            named = {"__name__": f"node_{name}", "instance": f"web{host}:9100", "job": "node"} | labels
            parts = [field(1, field(1, k.encode()) + field(2, v.encode())) for k, v in sorted(named.items())]
            body += field(1, b"".join(parts) + points.tobytes())
    return varint(len(body)) + struct.pack("<BI", 63 << 2, len(body) - 1) + body


def measure_at(bench: Bench, address: str, pid: int) -> Iterator[Row]:
    def server_seconds() -> float:
        return sum(map(int, Path(f"/proc/{pid}/stat").read_text().split()[13:15])) / os.sysconf("SC_CLK_TCK")

    def timed(*command: str | Path) -> tuple[float, float]:
        began, before = time.monotonic(), server_seconds()
        usage = bench.run(*command)
        return time.monotonic() - began, usage.seconds + server_seconds() - before

    start = int(time.time()) // 60 * 60 - 60 * MINUTES
    bench.run(*CURL, "--retry", "60", "--retry-delay", "1", "--retry-all-errors", f"{address}/-/ready")
    for host in range(HOSTS):
        (bench.scratch / "request").write_bytes(host_request(host, start))
        bench.run(*CURL, "--data-binary", "@request", f"{address}/api/v1/write")
    span = ("--from", str(start), "--to", str(start + 60 * MINUTES), "--step", "60")
    ours = (bench.program("fleetstate"), "findings", f"prometheus://{address}", "--json", *span)
    found = json.loads(bench.run(*ours).output)["findings"]
    if ("filling", "web0:9100") not in [(one["kind"], one["host"]) for one in found]:
        raise Failed("the file system that fills was not found")
    with open(bench.scratch / "queries") as log, open(bench.scratch / "urls", "w") as urls:
        for query in (urlencode(json.loads(line)["params"]) for line in log):
            urls.write(f'url = "{address}/api/v1/query_range?{query}"\noutput = "/dev/null"\n')
    mine, alone, parallel = bench.interleave(
        lambda: timed(*ours),
        lambda: timed(*CURL, "--config", "urls"),
        lambda: timed(*CURL, "--config", "urls", "--parallel", "--parallel-max", "4", "--parallel-immediate"),
    )
    for work, column, peer, theirs in (
        ("a day, by the clock", 0, "curl", alone),
        ("a day, by the clock", 0, "curl, four at a time", parallel),
        ("a day, CPU time with the server's", 1, "curl", alone),
    ):
        costs = [[cost[column] for cost in rounds] for rounds in (mine, theirs)]
        yield Row(work, costs[0], peer=peer, theirs=costs[1], target=1 / 1.5)


def measure(bench: Bench) -> Iterator[Row]:
    bench.need("prometheus", "prometheus")
    bench.need("curl", "curl")
    os.environ["no_proxy"] = "127.0.0.1"
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    (bench.scratch / "yml").write_text("global: {query_log_file: queries}")
    flags = ["--config.file=yml", "--storage.tsdb.path=data", "--storage.tsdb.min-block-duration=7d"]
    flags += ["--web.enable-remote-write-receiver", f"--web.listen-address={address}", "--log.level=error"]
    with subprocess.Popen(["prometheus", *flags], cwd=bench.scratch) as server:
        try:
            yield from measure_at(bench, address, server.pid)
        finally:
            server.kill()
