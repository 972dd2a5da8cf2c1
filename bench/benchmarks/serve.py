"""The live page of a real collectd with 10,000 simulated hosts, 100 SLOs and 1,000 incidents, in Chromium."""

import json
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

from harness import HERE, Bench, Failed, Row

HOSTS, SERVICES, INCIDENTS = 10_000, 99, 1_000
STEP, PAST_STEPS, RECENT_STEPS, CROWDED_STEPS = 300, 18 * INCIDENTS, 100, 8
SETTINGS = """Synchronous true
<SLO "disk">\nMetric "csv/gauge-disk"\nMax 95\nScope "host"\n</SLO>
<SLO "latency-$1">\nMetric "/^csv.gauge-service([0-9]+)$/"\nMax 200
Horizon 300\nHits 1\nClassifier "nb"\n</SLO>"""


def write_input(path: Path, start: int) -> None:
    """One service that often misses fills the journal. Then the other services come, and last the hosts."""
    noise = random.Random(1)
    with path.open("w") as file:
        file.write("time,host,metric,value\n")
        miss = 0
        for step in range(PAST_STEPS + RECENT_STEPS + CROWDED_STEPS):
            now = start + STEP * step
            miss = miss if miss >= step else step + noise.randint(10, 18)
            file.write(f"{now},probe,disk,50\n")
            for n in range(SERVICES if step >= PAST_STEPS else 1):
                file.write(
                    f"{now},probe,service{n},{noise.gauss(100, 5) + 200 * (step == miss and not n):.1f}\n"
                )
            for host in range(1, HOSTS) if step >= PAST_STEPS + RECENT_STEPS else ():
                file.write(f"{now},web{host},disk,{20 + host % 60 if host % 500 else 97}\n")
                file.write(f"{now},web{host},cpu,{noise.gauss(40, 5):.1f}\n")


def first_screen(browser: Any, program: Path, data: Path, port: int) -> tuple[float, float, float]:
    """The seconds until a new server's first screen is laid out, then until an SLO's is, and the bytes."""
    command: list[str | Path] = [program, "serve", "--data-dir", data, "--listen", f"127.0.0.1:{port}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            address = server.stdout.readline().strip()
            (data / "status.json").touch()  # as after a step, so that it is parsed again
            browser.open(address)
            entry = browser.execute_script("return performance.getEntriesByType('navigation')[0].toJSON()")
            if "disk" not in browser.texts(".slo-list")[0]:
                raise Failed("the first screen lacks the SLO that is missed")
            began = time.monotonic()
            browser.execute_script("location.hash = '#slo=latency-7'")
            browser.wait_for("return document.querySelector('.calibration')")
            seconds = time.monotonic() - began
            browser.get("about:blank")
            return entry["domContentLoadedEventEnd"] / 1000, seconds, entry["decodedBodySize"]
        finally:
            server.terminate()


def measure(bench: Bench) -> Iterator[Row]:
    bench.need("chromedriver", "chromium-driver and python3-selenium")
    program = bench.program("fleetstate")
    bench.program("all")
    sys.path.append(str(HERE.parent / "tests/system"))
    daemons = import_module("daemons")
    steps = PAST_STEPS + RECENT_STEPS + CROWDED_STEPS
    start = (int(time.time()) // STEP - steps) * STEP
    with tempfile.TemporaryDirectory() as folder:
        daemon = daemons.Collectd(folder, SETTINGS, interval=STEP, csv=False)
        daemon.our_plugins = bench.build / ".libs"
        daemon.start()
        try:
            write_input(bench.scratch / "fleet.csv", start)
            bench.run(program, "feed", "fleet.csv", "--socket", daemon.socket)
            daemon.wait_for(
                lambda: (daemon.status()["time"] or 0) >= start + (steps - 3) * STEP, "the steps", 900
            )
            # It writes all its files as it ends.
            daemon.stop()
            fleet = daemon.status()
            found = json.loads(bench.run(program, "incidents", "--data-dir", daemon.data, "--json").output)
            sizes = fleet["reporting"], len(fleet["slos"]), max(each["id"] for each in found["incidents"])
            if sizes[:2] != (HOSTS, SERVICES + 1) or sizes[2] < INCIDENTS:
                raise Failed(f"the daemon has {sizes} hosts, SLOs and incidents")
            with import_module("browser").chromium() as browser:
                rounds = [
                    first_screen(browser, program, daemon.data, daemons.free_port())
                    for _ in range(bench.rounds)
                ]
        finally:
            daemon.stop()
    screens, views, pages = zip(*rounds, strict=True)
    yield Row("the first screen, by the clock", screens, target=1)
    yield Row("then an SLO's view, with report.json still to be read", views)
    yield Row("the size of the page", pages, "bytes")
