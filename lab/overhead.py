"""What do collectd and the plugin cost a service that wants all of the core that they share?"""

import ctypes
import json
import math
import statistics
import time
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from lab.client import report, timed_request
from lab.figures import print_table, spread
from lab.rig import STATSD_PORT, connect, new_collectd, running, service, slo_settings

LEARNING_SECONDS = 60
ROUNDS = 9
TURN_SECONDS = 8
SETTLING_SECONDS = 1

ALONE, COLLECTD, PLUGIN = "the service alone", "with collectd", "with the plugin too"


def cpu_seconds(daemon: Any) -> float:
    if not daemon:
        return 0
    clock = ctypes.c_int()
    ctypes.CDLL(None).clock_getcpuclockid(daemon.process.pid, ctypes.byref(clock))
    return time.clock_gettime(clock.value)


def mean_request_time(seconds: float) -> float:
    """Sends requests without a pause."""
    latencies = []
    with connect() as connection:
        began = time.monotonic()
        while (elapsed := time.monotonic() - began) < seconds:
            latencies.append(timed_request(connection))
            report(latencies[-1], STATSD_PORT)
    return elapsed / len(latencies)


def take_turn(daemon: Any, seconds: float) -> dict[str, float]:
    with running(daemon) if daemon else nullcontext():
        mean_request_time(SETTLING_SECONDS)
        before = cpu_seconds(daemon)
        request = mean_request_time(seconds)
        return {"request": request, "cpu": (cpu_seconds(daemon) - before) / seconds}


def record(folder: Path) -> None:
    # A fifth of the steps violate, as in the paper, so the model is trained again and again.
    daemons = {
        ALONE: None,
        COLLECTD: new_collectd(folder / "without", None),
        PLUGIN: new_collectd(folder / "with", slo_settings("machine", "Percentile 80")),
    }
    settings = list(daemons)
    turns: dict[str, list[dict[str, float]]] = {setting: [] for setting in settings}
    with service(folder):
        take_turn(daemons[PLUGIN], LEARNING_SECONDS)
        for first in range(ROUNDS):
            for turn in range(len(settings)):
                setting = settings[(first + turn) % len(settings)]
                turns[setting].append(take_turn(daemons[setting], TURN_SECONDS))
    (folder / "turns.json").write_text(json.dumps(turns))


def mean_and_error(values: list[float]) -> str:
    return f"{statistics.mean(values):+.2f} +- {2 * statistics.stdev(values) / math.sqrt(len(values)):.2f}"


def judge(folder: Path, replayed: bool) -> None:
    if replayed:
        print("These are the recorded figures: another cost needs another run.")
    turns = json.loads((folder / "turns.json").read_text())
    rows: list[list[str]] = []
    for setting, before in zip(turns, [None, *turns], strict=False):
        row = [setting, spread([1000 * turn["request"] for turn in turns[setting]], ".3f"), "", ""]
        if before:
            pairs = list(zip(turns[setting], turns[before], strict=True))
            row[2] = mean_and_error([100 * (now["request"] / then["request"] - 1) for now, then in pairs])
            row[3] = mean_and_error([100 * (now["cpu"] - then["cpu"]) for now, then in pairs])
        rows.append(row)
    print_table([f"{ROUNDS} rounds", "a request, ms", "added time, %", "added CPU, % of the core"], *rows)
    print("Each addition is to the row above: the mean, and twice its standard error.\n")
