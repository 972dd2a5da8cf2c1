"""The service, its client, the stressors and collectd, wired together."""

import json
import os
import socket
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

from daemons import BUILD, Collectd, wait_for

from lab.client import pause, timed_request
from lab.stress import Load, Stress

# The network is the lab's own, so any port is free.
SERVICE_PORT = 8080
STATSD_PORT = 8125

LATENCY = "statsd/latency-request-average"

# Each view is an SLO, with the metrics that it leaves out. Other work disturbs only the second.
VIEWS = {
    "container": "/^(statsd|contextswitch|cpu|disk|load|memory|processes)[/]/",
    "machine": "/^(statsd|processes)/",
}

STOCK_PLUGINS = f"""
LoadPlugin contextswitch
LoadPlugin cpu
<Plugin cpu>
  ValuesPercentage true
</Plugin>
LoadPlugin disk
LoadPlugin interface
<Plugin interface>
  Interface "lo"
</Plugin>
LoadPlugin load
LoadPlugin memory
LoadPlugin processes
<Plugin processes>
  CollectContextSwitch true
  CollectFileDescriptor false
  CollectMemoryMaps false
  ProcessMatch "all" "lab[.]service|stress-ng"
</Plugin>
LoadPlugin statsd
<Plugin statsd>
  Host "127.0.0.1"
  Port "{STATSD_PORT}"
</Plugin>
"""

RECORDER = """
LoadPlugin csv
<Plugin csv>
  DataDir "$FOLDER/csv"
</Plugin>
"""


def take_one_core() -> None:
    """Confines this process and its children to one core, ahead of other work if we are allowed to."""
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    with suppress(OSError):
        os.setpriority(os.PRIO_PROCESS, 0, -20)
        Path("/proc/self/autogroup").write_text("-20")


def fleetstate(*arguments: object) -> str:
    command = [BUILD / "fleetstate", *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        raise SystemExit(result.stderr.strip())
    return result.stdout


def slo_settings(view: str, limit: str) -> str:
    return f'<SLO "{view}">\nMetric "{LATENCY}"\n{limit}\nExclude "{VIEWS[view]}"\n</SLO>\n'


def new_collectd(folder: Path, settings: str | None, plugins: str = STOCK_PLUGINS) -> Any:
    """A daemon that records all values, its own and ours, in `folder`/csv."""
    return Collectd(folder, settings, plugins + RECORDER, interval=1, csv=False)


@contextmanager
def running(daemon: Any) -> Iterator[Any]:
    # Values read in the middle of a second stay in their step, despite jitter.
    time.sleep((0.4 - time.time()) % 1)
    try:
        yield daemon.start()
    finally:
        daemon.stop()


@contextmanager
def program(name: str, *arguments: object, niceness: int) -> Iterator[None]:
    command = ["nice", "-n", niceness, sys.executable, "-m", f"lab.{name}", *arguments]
    with subprocess.Popen(list(map(str, command))) as process:
        try:
            yield
            if process.poll() is not None:
                raise SystemExit(f"lab: the {name} ended with status {process.returncode}")
        finally:
            process.terminate()


def service_answers() -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", SERVICE_PORT)) == 0


@contextmanager
def service(folder: Path) -> Iterator[None]:
    with program("service", SERVICE_PORT, folder / "journal", niceness=15):
        wait_for(service_answers, "the service")
        yield


def connect() -> closing[HTTPConnection]:
    """The service takes one connection at a time."""
    return closing(HTTPConnection("127.0.0.1", SERVICE_PORT))


def mean_latency(stress: Stress, load: Load, seconds: float) -> float:
    loader = threading.Thread(target=stress.hold, args=(seconds, load))
    loader.start()
    latencies = []
    with connect() as connection:
        while loader.is_alive():
            pause()
            latencies.append(timed_request(connection))
    return statistics.mean(latencies)


@dataclass
class Rig:
    stress: Stress
    phases: dict[str, tuple[float, float]] = field(default_factory=dict)

    @contextmanager
    def phase(self, name: str) -> Iterator[None]:
        began = time.time()
        yield
        self.phases[name] = (began, time.time())


@contextmanager
def watched_service(folder: Path, limit_at: Load) -> Iterator[Rig]:
    """The limit of the SLOs is the service's mean latency under the load `limit_at`."""
    with ExitStack() as stack:
        stack.enter_context(service(folder))
        rig = Rig(stack.enter_context(closing(Stress(folder))))
        limit = f"Max {mean_latency(rig.stress, limit_at, 8):.5f}"
        stack.enter_context(program("client", SERVICE_PORT, STATSD_PORT, niceness=0))
        stack.enter_context(
            running(new_collectd(folder, "".join(slo_settings(view, limit) for view in VIEWS)))
        )
        yield rig
    (folder / "phases.json").write_text(json.dumps(rig.phases))


def read_phases(folder: Path) -> dict[str, range]:
    """The steps of each phase. A value that is read in a second's middle describes the second before."""
    phases = json.loads((folder / "phases.json").read_text())
    return {name: range(round(began), round(ended)) for name, (began, ended) in phases.items()}


def replay(folder: Path, view: str, *flags: object) -> str:
    """Puts the recorded values through the engine as it is built now."""
    return fleetstate("replay", folder / "csv", "--config", folder / "collectd.conf", "--slo", view, *flags)
