"""The traces and labels in a folder, the plan for them, and the command that is measured."""

import json
import subprocess
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
import tomllib
from harness import Failed


@dataclass(frozen=True)
class Slo:
    metric: str
    percentile: float
    horizon: int  # steps
    scope: str = "fleet"
    rare: bool = False

    @property
    def sign(self) -> int:
        """Times this, a higher value is a worse one."""
        return 1 if self.percentile >= 50 else -1


@dataclass
class Trace:
    name: str
    path: Path
    plan: dict[str, Any]
    replays: dict[Slo, tuple[dict[str, Any], pd.Series]] = field(default_factory=dict)

    @cached_property
    def rows(self) -> pd.DataFrame:
        rows = pd.read_csv(self.path, dtype={"host": str})
        if words := set(rows.select_dtypes(exclude="number")) - {"host"}:
            raise Failed(f"{self.path}: the column {min(words)} is not all numbers")
        return rows.sort_values("time", kind="stable")

    @cached_property
    def step(self) -> int:
        return int(self.plan.get("step") or self.rows.groupby("host")["time"].diff().mode()[0])

    @cached_property
    def values(self) -> pd.DataFrame:
        """A row for each host and step, by the step's start."""
        starts = (self.rows["time"] - self.rows["time"] % self.step).astype("int64")
        return self.rows.drop(columns="time").groupby(["host", starts]).mean()

    @cached_property
    def aggregates(self) -> pd.DataFrame:
        """Each metric's mean over the hosts under its own name, and its deviation if there are several."""
        steps = self.values.groupby("time")
        deviations = steps.std(ddof=0).add_suffix(" deviation")
        return steps.mean().join(deviations.loc[:, deviations.max() > 0])

    @property
    def slos(self) -> list[Slo]:
        slos = [Slo(**entry) for entry in self.plan.get("slos", [])]
        for slo in slos:
            if slo.metric not in self.rows:
                raise Failed(f"{self.path} has no column {slo.metric}")
        return slos

    def subjects(self, slo: Slo) -> pd.DataFrame:
        """What the SLO judges, by host and time. The fleet goes by the name that `replay` gives it."""
        if slo.scope == "host":
            return self.values
        return pd.concat({"fleet-all": self.aggregates}, names=["host"])

    def limit(self, slo: Slo) -> float:
        """Midway between two values, so that rounding decides no verdict."""
        values = self.subjects(slo)[slo.metric].dropna() * slo.sign
        share = max(slo.percentile, 100 - slo.percentile) / 100
        last_good = values.quantile(share, interpolation="lower")
        worse = values[values > last_good + 1e-6 * abs(last_good)]
        if worse.empty:
            raise Failed(f"{self.title(slo)}: no value lies beyond that percentile")
        return float(last_good + worse.min()) / 2 * slo.sign

    def title(self, slo: Slo) -> str:
        horizon = f", {slo.horizon} steps" if slo.rare else ""
        return f"{self.name} {slo.metric} p{slo.percentile}{horizon}{', by host' * (slo.scope == 'host')}"


class Folder:
    """Its CSV files are told apart by their columns: a trace has `time`, and labels have `trace`."""

    def __init__(self, path: Path, plan: Path, command: Path, scratch: Path, cache: Path | None) -> None:
        self.path, self.command, self.scratch, self.cache = path, command.resolve(), scratch, cache
        plans = tomllib.loads(plan.read_text())
        self.traces: list[Trace] = []
        self.label_files: list[pd.DataFrame] = []
        for file in sorted(path.glob("*.csv*")):
            columns = set(pd.read_csv(file, nrows=0).columns)
            name = file.name.split(".csv")[0]
            if {"time", "host"} <= columns:
                self.traces.append(Trace(name, file, plans.get(name, {})))
            elif "trace" in columns:
                self.label_files.append(pd.read_csv(file, keep_default_na=False, dtype={"host": str}))
        if not self.traces:
            raise Failed(f"{path} has no CSV file with the columns time and host")

    def choose(self, names: list[str] | None) -> None:
        if unknown := set(names or ()) - {trace.name for trace in self.traces}:
            raise Failed(f"{self.path} has no trace {min(unknown)}")
        self.traces = [trace for trace in self.traces if not names or trace.name in names]

    def labels(self, trace: Trace, having: str, lacking: str = "") -> list[dict[str, Any]]:
        """The trace's rows in the label files that have one column and lack another."""
        files = [file for file in self.label_files if having in file and lacking not in file]
        return [row for file in files for row in file.to_dict("records") if row["trace"] == trace.name]

    def write(self, rows: pd.DataFrame) -> Path:
        """A file of these rows, until the next call."""
        rows.to_csv(self.scratch / "part.csv", index=False)
        return self.scratch / "part.csv"

    def ask(self, name: str, trace: Trace, *flags: object, part: Path | None = None) -> dict[str, Any]:
        """A command's JSON answer for the trace, or for a part of it."""
        words = [self.command, name, part or trace.path, "--step", trace.step, "--json", *flags]
        done = subprocess.run([str(word) for word in words], capture_output=True, text=True)
        if done.returncode:
            raise Failed(f"{name} on {trace.name}: {done.stderr.strip()}")
        answer: dict[str, Any] = json.loads(done.stdout)
        return answer

    def replay(self, trace: Trace, slo: Slo) -> tuple[dict[str, Any], pd.Series]:
        """The backtest's summary, and the risk by host and time."""
        if slo not in trace.replays:
            steps = self.scratch / "steps.csv"
            limit = ["--max" if slo.sign > 0 else "--min", trace.limit(slo)]
            looking = ["--horizon", slo.horizon * trace.step, "--scope", slo.scope]
            summary = self.ask("replay", trace, "--slo", slo.metric, *limit, *looking, "--csv", steps)
            risks = pd.read_csv(steps, dtype={"host": str}).set_index(["host", "time"])["probability"]
            trace.replays[slo] = summary["slos"][0], risks
        return trace.replays[slo]
