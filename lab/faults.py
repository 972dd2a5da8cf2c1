"""Does the injected resource rank first? S_rank is the paper's score, from 0 to 6."""

import json
import re
from pathlib import Path
from typing import Any

from lab.figures import print_table
from lab.rig import VIEWS, fleetstate, read_phases, replay, watched_service
from lab.stress import Load

# The paper's table III, with its 50 samples in the same three parts.
SAMPLES = 50
PARTS = (20, 15, 15)
FAULTS = {
    "cpu": (Load(cpu=20), Load(cpu=50), Load(cpu=80)),
    "disk": (Load(disk=20), Load(disk=50), Load(disk=80)),
    "net": (Load(net=20), Load(net=50), Load(net=80)),
    "cpu-disk": (Load(cpu=20, disk=20), Load(cpu=50, disk=50), Load(cpu=50, disk=80)),
    "cpu-net": (Load(cpu=20, net=20), Load(cpu=50, net=50), Load(cpu=50, net=80)),
}
REST_SECONDS = 15

METRICS_OF = {"cpu": r"^cpu/|/ps_cputime", "disk": r"^disk/|/disk_octets|/io_", "net": r"^interface"}
METHODS = ("auto", "z", "chi2", "rag")


def record(folder: Path) -> None:
    with watched_service(folder, limit_at=Load(cpu=35)) as rig:
        rig.stress.rest(5)
        with rig.phase("reference"):
            rig.stress.rest(SAMPLES)
        for name, loads in FAULTS.items():
            with rig.phase(name):
                for seconds, load in zip(PARTS, loads, strict=True):
                    rig.stress.hold(seconds, load)
            rig.stress.rest(REST_SECONDS)
        # As in the paper, these samples end where an alarm is due, so nearly all of them are healthy.
        with rig.phase("cpu-step"):
            rig.stress.rest(SAMPLES - 3)
            rig.stress.hold(3, Load(cpu=80))
        rig.stress.hold(8, Load(cpu=80))


def explained(folder: Path, view: str, method: str, fault: range, reference: range) -> Any:
    flags = ["--from", fault[0], "--to", fault[-1], "--reference-from", reference[0], "--reference-to"]
    flags += [reference[-1], "--step", 1, "--exclude", VIEWS[view], "--method", method, "--json"]
    return json.loads(fleetstate("explain", folder / "csv", *flags))["causes"]


def notices(folder: Path, view: str, replayed: bool) -> Any:
    if replayed:
        return json.loads(replay(folder, view, "--notifications", "--json"))["notifications"]
    journal = json.loads((folder / "data/report.json").read_text())["fleets"][0]["notices"]
    return [notice for notice in journal if notice["slo"] == view]


def alerted(journal: Any, fault: range) -> Any:
    """The causes in the last FAILURE that the fault raised."""
    failures = [each for each in journal if each["condition"] == "FAILURE" and each["time"] - 2 in fault]
    return failures[-1]["causes"] if failures else []


def hits(causes: Any, fault: str) -> list[bool]:
    """Whether each of the first three causes belongs to a stressed resource."""
    stressed = "|".join(METRICS_OF[word] for word in fault.split("-") if word in METRICS_OF)
    return [bool(re.search(stressed, cause["metric"] or "")) for cause in causes[:3]]


def s_rank(right: list[bool]) -> int:
    return sum(reward for reward, hit in zip((3, 2, 1), right, strict=False) if hit)


def judge(folder: Path, replayed: bool) -> None:
    faults = read_phases(folder)
    reference = faults.pop("reference")
    for view in VIEWS:
        journal = notices(folder, view, replayed)
        rows, scores = [], []
        for name, steps in faults.items():
            rankings = [
                alerted(journal, steps),
                *(explained(folder, view, m, steps, reference) for m in METHODS),
            ]
            scores.append([hits(causes, name) for causes in rankings])
            first = [causes[0]["metric"] if causes else "-" for causes in rankings[:2]]
            rows.append([name, *map(s_rank, scores[-1]), *first])
        columns = list(zip(*scores, strict=True))
        print_table(
            [f"S_rank, {view}", "alert", *METHODS, "first in the alert", "first by auto"],
            *rows,
            ["sum", *(sum(map(s_rank, column)) for column in columns), "", ""],
            ["first is right", *(sum(right[:1] == [True] for right in column) for column in columns), "", ""],
        )
