"""Does the warning come in time, hold, and stay off while the service is healthy?"""

import csv
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from lab.figures import print_table, spread
from lab.rig import VIEWS, new_collectd, read_phases, replay, watched_service
from lab.stress import Load

# The product's defaults, in steps.
HITS = 3
HORIZON = 6

SINUSOID_SECONDS = 240
SINUSOID_PERIOD = 30
BURSTS = (20, 50, 65, 80, 20, 65, 80)
BURST_SECONDS = 12


def sinusoid_on_ramp(seconds: float) -> Load:
    """The crests rise from 45% to 85%, and the troughs from nothing to 35%."""
    middle = 20 + 40 * seconds / SINUSOID_SECONDS
    return Load(cpu=middle - 25 * math.cos(2 * math.pi * seconds / SINUSOID_PERIOD))


def ramp(length: float) -> Callable[[float], Load]:
    return lambda seconds: Load(cpu=80 * seconds / length)


def record(folder: Path) -> None:
    with watched_service(folder, limit_at=Load(cpu=50)) as rig:
        # The paper's classifier was trained beforehand. Ours starts empty, and sees three ramps unjudged.
        for length in (30, 20, 25):
            rig.stress.rest(12)
            rig.stress.follow(length, ramp(length))
        rig.stress.rest(10)
        with rig.phase("sinusoid"):
            rig.stress.follow(SINUSOID_SECONDS, sinusoid_on_ramp)
            rig.stress.rest(BURST_SECONDS)
        with rig.phase("steps"):
            for share in BURSTS:
                rig.stress.hold(BURST_SECONDS, Load(cpu=share))
                rig.stress.rest(BURST_SECONDS)
        rig.stress.rest(3)


@dataclass(frozen=True)
class Course:
    """The steps that violated, and those with the warning on."""

    violated: set[int]
    warned: set[int]


def live_course(folder: Path, view: str) -> Course:
    def steps_with(flag: str) -> set[int]:
        values = new_collectd(folder, None).values(f"fleet-all/fleetstate-slo_{view}/bool-{flag}")
        return {round(end) - 1 for end, value in values.items() if value}

    return Course(steps_with("violated"), steps_with("warning"))


def replayed_course(folder: Path, view: str) -> Course:
    rows = list(csv.DictReader(replay(folder, view, "--csv", "-").splitlines()))
    return Course(
        *({int(row["time"]) for row in rows if row[flag] == "1"} for flag in ("violated", "warning"))
    )


def stretches(steps: set[int], parted_by: int) -> list[range]:
    """Runs of steps, which only a gap of `parted_by` others ends."""
    found: list[range] = []
    for step in sorted(steps):
        start = found.pop().start if found and step - found[-1].stop < parted_by else step
        found.append(range(start, step + 1))
    return found


def verdict(course: Course, phase: range) -> list[object]:
    begun = [each for each in stretches(course.violated, HITS) if each.start in phase]
    violations = [each for each in begun if len(course.violated.intersection(each)) >= HITS]
    warnings = stretches(course.warned, 1)
    leads, held = [], 0
    for violation in violations:
        if met := [each for each in warnings if set(each) & set(violation)]:
            leads.append(violation.start - met[0].start)
            held += met[0].stop >= violation.stop
    raised = [each for each in warnings if each.start in phase]
    false = [each for each in raised if course.violated.isdisjoint(range(each.start, each.stop + HORIZON))]
    healthy = {step for step in phase if course.violated.isdisjoint(range(step - HITS, step + HORIZON + 1))}
    return [
        len(violations),
        sum(lead > 0 for lead in leads),
        sum(lead > -HITS for lead in leads),
        held,
        spread(leads, "g"),
        len(begun) - len(violations),
        f"{len(false)} of {len(raised)}",
        f"{len(healthy & course.warned)} of {len(healthy)}",
    ]


def judge(folder: Path, replayed: bool) -> None:
    courses = {view: (replayed_course if replayed else live_course)(folder, view) for view in VIEWS}
    print_table(
        ["load", "metrics", "violations", "warned before", "by step 3", "held", "lead, s", "blips"]
        + ["false warnings", "healthy steps warned"],
        *(
            [name, view, *verdict(course, phase)]
            for name, phase in read_phases(folder).items()
            for view, course in courses.items()
        ),
    )
