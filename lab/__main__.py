"""Repeats the SLO paper's experiments on a live service, on one core. All four take about 25 minutes."""

import argparse
import os
import subprocess
import time
from pathlib import Path

from daemons import SOURCE

from lab import alarms, faults, overhead, scheduling
from lab.rig import take_one_core

EXPERIMENTS = {"warnings": alarms, "faults": faults, "scheduling": scheduling, "overhead": overhead}

# collectd's socket is in the folder, and a socket's path holds 107 bytes.
LONGEST_FOLDER = 80


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/lab", description=__doc__)
    parser.add_argument(
        "names", nargs="*", metavar="EXPERIMENT", help=f"{', '.join(EXPERIMENTS)}; default: all"
    )
    folder = parser.add_mutually_exclusive_group()
    folder.add_argument(
        "--output",
        type=Path,
        metavar="FOLDER",
        default=SOURCE / "build/lab" / time.strftime("%Y%m%d-%H%M%S"),
        help="where to keep the recordings, on a disk; default: a new folder in build/lab",
    )
    folder.add_argument(
        "--replay",
        type=Path,
        metavar="FOLDER",
        help="run nothing, and judge this build on earlier recordings",
    )
    options = parser.parse_args()
    options.folder = (options.replay or options.output).resolve()
    if unknown := [name for name in options.names if name not in EXPERIMENTS]:
        parser.error(f"no experiment is called {unknown[0]}; there are {', '.join(EXPERIMENTS)}")
    recorded = [name for name in EXPERIMENTS if (options.folder / name / "finished").exists()]
    options.names = list(dict.fromkeys(options.names or (options.replay and recorded) or EXPERIMENTS))
    for name in options.names:
        if options.replay and name not in recorded:
            parser.error(f"{options.folder} has no finished recording of {name}")
        if not options.replay and (options.folder / name).exists():
            parser.error(f"{options.folder / name} exists already")
    if not options.replay and len(bytes(options.folder)) > LONGEST_FOLDER:
        parser.error(f"give an --output whose path has at most {LONGEST_FOLDER} bytes")
    return options


def main() -> None:
    options = parse_arguments()
    if not options.replay:
        subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
        take_one_core()
    for name in options.names:
        experiment, folder = EXPERIMENTS[name], options.folder / name
        print(f"== {name}: {(experiment.__doc__ or '').splitlines()[0]}", flush=True)
        if not options.replay:
            folder.mkdir(parents=True)
            experiment.record(folder)
            (folder / "finished").write_text(f"The load average at the end was {os.getloadavg()[0]:.1f}.")
        print((folder / "finished").read_text(), end="\n\n")
        experiment.judge(folder, replayed=bool(options.replay))
    print(f"The recordings are in {options.folder}")


if __name__ == "__main__":
    main()
