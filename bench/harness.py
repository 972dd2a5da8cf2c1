"""What a benchmark needs: programs, their CPU time and memory, interleaved rounds, and rows of results.

A benchmark is a module in benchmarks/ with a docstring and `def measure(bench: Bench) -> Iterator[Row]`.
"""

import os
import shutil
import statistics
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

HERE = Path(__file__).resolve().parent
Sample = TypeVar("Sample")


class Unavailable(Exception):
    """A peer is not installed, so the benchmark is skipped."""


class Failed(Exception):
    """A program failed, or gave an answer that makes its time meaningless."""


@dataclass(frozen=True)
class Usage:
    """What a finished program cost, its children included, and what it printed."""

    seconds: float
    peak_bytes: int
    output: str

    def figures(self) -> dict[str, float]:
        """The lines `NAME NUMBER` of a driver that times its own work."""
        return {name: float(value) for name, value in map(str.split, self.output.splitlines())}


@dataclass(frozen=True)
class Row:
    """One cost, of which less is better, with a sample for each round.

    With a peer, the figure is the peer's cost over ours, and `target` is its least value. Without one, the
    figure is our cost, and `target` is its greatest.
    """

    work: str
    ours: Sequence[float]
    unit: str = "s"
    peer: str = ""
    theirs: Sequence[float] = ()
    target: float | None = None

    def figures(self) -> list[float]:
        if not self.peer:
            return list(self.ours)
        return [theirs / ours for ours, theirs in zip(self.ours, self.theirs, strict=True)]

    def met(self) -> bool:
        figure = statistics.median(self.figures())
        return self.target is None or (figure >= self.target if self.peer else figure <= self.target)


@dataclass(frozen=True)
class Bench:
    build: Path
    scratch: Path  # empty, and removed afterwards
    rounds: int

    def program(self, target: str) -> Path:
        """Builds a target of the Makefile, such as `fleetstate` or a driver among EXTRA_PROGRAMS."""
        self.run("make", "-s", "-C", self.build, target)
        return self.build / target

    def need(self, name: str, package: str) -> None:
        """Skips the benchmark unless a command, or the file at an absolute path, is there."""
        if not (os.path.exists(name) if os.path.isabs(name) else shutil.which(name)):
            raise Unavailable(f"needs {name} (Debian: {package})")

    def run(self, *command: str | Path) -> Usage:
        """Runs a program to its end in the scratch folder."""
        with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
            process = subprocess.Popen(
                command, cwd=self.scratch, stdin=subprocess.DEVNULL, stdout=output, stderr=errors
            )
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
            output.seek(0)
            errors.seek(0)
            if process.returncode:
                raise Failed(f"{command[0]} ended with status {process.returncode}: {errors.read().strip()}")
            return Usage(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024, output.read())

    def interleave(self, *contenders: Callable[[], Sample]) -> list[list[Sample]]:
        """Each contender's results over the rounds. They take turns, and turns at going first."""
        results: list[list[Sample]] = [[] for _ in contenders]
        for first in range(self.rounds):
            for turn in range(len(contenders)):
                which = (first + turn) % len(contenders)
                results[which].append(contenders[which]())
        return results
