#!/usr/bin/python3
"""Do alerts rank causes as well as `explain`? Judges both on a trace with known incidents.

INCIDENTS is a CSV file with the columns trace, reference_from, reference_to, start, end, host and
metric (a regex; empty if only the host is known). Each figure is the mean of the rates at which a true
cause is in the top 1, 2, 3, 4 and 5. The live baseline sees the whole trace, and is told of each
incident only from its middle on. Both ways are asked at the middle, and again at the end.
An alert names only what stands out, while `explain --json` also lists the nearest; "named" is
`explain` without those, and "uncut" is the live ranking with them. Among few hosts, a list that is
always full also scores by chance.
"""

import argparse
import csv
import re
import subprocess
from collections import defaultdict
from pathlib import Path


def judge(
    driver: Path, trace: Path, step: int, cases: list[dict[str, str]], at_end: bool
) -> dict[str, float]:
    lines = ""
    for case in cases:
        start, end = int(case["start"]), int(case["end"])
        middle = (start + end) // 2
        asked = end if at_end else middle
        lines += f"{case['reference_from']} {case['reference_to']} {start} {middle} {asked} {end}\n"
    done = subprocess.run(
        [driver, trace, str(step)], input=lines, stdout=subprocess.PIPE, text=True, check=True
    )
    hits: dict[tuple[str, int], list[bool]] = defaultdict(list)
    for line in done.stdout.splitlines():
        number, way, kind, host, metric = line.split("\t")
        case = cases[int(number)]
        if kind == ("causes" if case["metric"] else "hosts"):
            hits[way, int(number)].append(
                case["host"] in ("", host) and bool(re.search(case["metric"], metric))
            )
    figures = {"explain": 0.0, "named": 0.0, "live": 0.0, "uncut": 0.0}
    for (way, _), found in hits.items():
        if any(found):
            figures[way] += (5 - found.index(True)) / 5 / len(cases)
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("driver", type=Path, help="the built bench/causes")
    parser.add_argument("incidents", type=Path)
    parser.add_argument("trace", type=Path, help="without the symptom; its stem is its name in INCIDENTS")
    parser.add_argument("step", type=int, help="in seconds")
    args = parser.parse_args()
    with args.incidents.open() as file:
        cases = [case for case in csv.DictReader(file) if case["trace"] == args.trace.stem]
    if not cases:
        parser.error(f"{args.incidents} has no incident of a trace {args.trace.stem}")
    for when in "middle", "end":
        figures = judge(args.driver, args.trace, args.step, cases, when == "end")
        print(f"{args.trace.stem}, at the {when}:", *(f"{way} {x:.3f}" for way, x in figures.items()))


if __name__ == "__main__":
    main()
