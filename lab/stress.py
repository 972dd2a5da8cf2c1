"""stress-ng's load on each resource, at any intensity.

The stressors run throughout, and are stopped for a share of each short period. Starting one for each fault
would give the fault away by the number of processes and their memory."""

import os
import signal
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

PERIOD = 0.025
STRESSORS = {
    "cpu": "--cpu 1 --cpu-method int64",
    "disk": "--hdd 1 --hdd-bytes 64M --hdd-write-size 4M --hdd-opts direct,wr-seq,rd-seq",
    "net": "--sock 1 --sock-if lo",
}


class Load(NamedTuple):
    """The percentage of the time for which each stressor runs."""

    cpu: float = 0
    disk: float = 0
    net: float = 0


class Stress:
    def __init__(self, folder: Path) -> None:
        # Below the lab and collectd, which must keep time, and above the service.
        command = ["nice", "-n", "5", "stress-ng", "--quiet", "--temp-path", str(folder)]
        self.stressors = [
            subprocess.Popen([*command, *STRESSORS[name].split()], process_group=0) for name in Load._fields
        ]
        time.sleep(1)
        for stressor in self.stressors:
            if stressor.poll() is not None:
                raise SystemExit(f"lab: stress-ng ended with status {stressor.returncode}")
            os.killpg(stressor.pid, signal.SIGSTOP)

    def close(self) -> None:
        for stressor in self.stressors:
            os.killpg(stressor.pid, signal.SIGINT)
            os.killpg(stressor.pid, signal.SIGCONT)
            stressor.wait()

    def burst(self, load: Load) -> None:
        began = time.monotonic()
        running = sorted(
            (share, each.pid) for share, each in zip(load, self.stressors, strict=True) if share > 0
        )
        for _, group in running:
            os.killpg(group, signal.SIGCONT)
        for share, group in running:
            time.sleep(max(0, began + PERIOD * share / 100 - time.monotonic()))
            os.killpg(group, signal.SIGSTOP)
        time.sleep(max(0, began + PERIOD - time.monotonic()))

    def follow(self, seconds: float, load_at: Callable[[float], Load]) -> None:
        """`load_at` is given the seconds since the start."""
        began = time.monotonic()
        while (elapsed := time.monotonic() - began) < seconds:
            self.burst(load_at(elapsed))

    def hold(self, seconds: float, load: Load) -> None:
        self.follow(seconds, lambda _: load)

    def rest(self, seconds: float) -> None:
        self.hold(seconds, Load())
