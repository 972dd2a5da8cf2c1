"""The simulated fleet, small enough for tests, and what it takes to feed it in parts."""

import csv
import io
import subprocess
from functools import cache

from daemons import BUILD

STEP = 300
END = 1704326400
SLO = '<SLO "shop">\nMetric "csv/gauge-latency_ms"\nMax 200\n</SLO>\n'
SETTINGS = f'Synchronous true\n{SLO}<States>\nRebuild "1d"\n</States>\n'
RISK = "fleet-all/fleetstate-slo_shop/percent-risk"
STATE = "fleet-all/fleetstate-states/gauge-state"


@cache
def simulated(days=3, end=END):
    command = [BUILD / "simulate", "--seed", "6", "--hosts", "5", "--days", str(days), "--end", str(end)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def steps(days=3, end=END):
    """Each step's start, with its samples for Collectd.put."""
    found = {}
    for row in csv.DictReader(io.StringIO(simulated(days, end))):
        time, host = int(row.pop("time")), row.pop("host")
        samples = [(f"{host}/csv/gauge-{name}", time, value) for name, value in row.items() if value]
        found.setdefault(time, []).extend(samples)
    return found


def feed(daemon, first=0, last=END):
    """Sends the steps that start in that range, and waits until all but the last one have closed."""
    chosen = {time: samples for time, samples in steps().items() if first <= time <= last}
    daemon.put([sample for samples in chosen.values() for sample in samples])
    daemon.wait_until(max(chosen))


def latency(daemon, start, values):
    """Sends one host's latency, a value for each step from `start` on, and returns the next start."""
    daemon.put([("web/csv/gauge-latency_ms", start + STEP * i, value) for i, value in enumerate(values)])
    daemon.wait_until(start + STEP * (len(values) - 1))
    return start + STEP * len(values)


def severities(daemon):
    return [notification.severity for notification in daemon.notifications()]
