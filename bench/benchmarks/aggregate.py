"""`aggregate` on 10 million simulated CSV rows: 1,000 hosts with 4 metrics, for 10,000 steps.

Both sides read the file and write each step's count, mean and deviation as CSV. pandas' time leaves out
Python's start and the import; its memory includes them. For the targets it groups by time alone, which is
right only because each host has one row a step. In the last row it first takes each host's mean, as we do.
$BENCH_TRACE may name a real trace of the form time,host,METRIC,..., which is then timed too.
"""

import os
import sys
from collections.abc import Iterator

import numpy as np
from harness import Bench, Failed, Row

HOSTS, STEPS, PATTERNS = 1000, 10_000, 97

PANDAS = """
import sys, time
import pandas as pd

start = time.process_time()
table = pd.read_csv(sys.argv[1]).rename_axis(columns="metric")
table = table.groupby(["time", "host"]).mean() if "hosts" in sys.argv else table.drop(columns="host")
steps = table.groupby("time")
figures = {"hosts": steps.count(), "mean": steps.mean(), "deviation": steps.std(ddof=0)}
rows = pd.DataFrame({name: figure.stack() for name, figure in figures.items()})
rows.to_csv("pandas.csv", float_format="%.10g")
print("seconds", time.process_time() - start)
"""


def write_fleet(bench: Bench) -> None:
    """The values repeat after some steps, which makes the file quick to write and no easier to read."""
    random = np.random.default_rng(1)
    patterns = [
        "".join(
            f"@,web{host},{random.uniform(0, 100):.2f},{random.integers(10**8, 10**10)},"
            f"{random.lognormal():.3f},{random.lognormal(-3):.6f}\n"
            for host in range(HOSTS)
        )
        for _ in range(PATTERNS)
    ]
    with open(bench.scratch / "fleet.csv", "w") as file:
        file.write("time,host,cpu,memory,load,latency\n")
        for step in range(STEPS):
            file.write(patterns[step % PATTERNS].replace("@", str(1_767_225_600 + 10 * step)))


def numbers(text: str) -> list[list[float]]:
    rows = (line.split(",") for line in sorted(text.splitlines()[1:]))
    return [[float(time), *map(float, figures)] for time, _, *figures in rows]


def measure(bench: Bench) -> Iterator[Row]:
    bench.need("/usr/lib/python3/dist-packages/pandas", "python3-pandas")
    bench.need("/usr/bin/time", "time")
    program = bench.program("fleetstate")
    write_fleet(bench)
    # A child's peak starts at its parent's size, so a small parent has to report ours.
    ours, pandas, by_host = bench.interleave(
        lambda: bench.run(
            "/usr/bin/time", "-a", "-o", "kilobytes", "-f", "%M", program, "aggregate", "fleet.csv"
        ),
        lambda: bench.run(sys.executable, "-c", PANDAS, "fleet.csv"),
        lambda: bench.run(sys.executable, "-c", PANDAS, "fleet.csv", "hosts"),
    )
    if not np.allclose(
        numbers(ours[0].output), numbers((bench.scratch / "pandas.csv").read_text()), rtol=1e-8
    ):
        raise Failed("pandas gave other figures")
    seconds = [usage.figures()["seconds"] for usage in pandas]
    yield Row("time", [usage.seconds for usage in ours], peer="pandas", theirs=seconds, target=4)
    our_peaks = [int(line) * 1024 / 1e6 for line in (bench.scratch / "kilobytes").read_text().split()]
    their_peaks = [usage.peak_bytes / 1e6 for usage in pandas]
    yield Row("peak memory", our_peaks, unit="MB", peer="pandas", theirs=their_peaks, target=10)
    seconds = [usage.figures()["seconds"] for usage in by_host]
    yield Row("time, each host once a step", [usage.seconds for usage in ours], peer="pandas", theirs=seconds)
    if "BENCH_TRACE" in os.environ:
        trace = os.path.abspath(os.environ["BENCH_TRACE"])
        ours, pandas = bench.interleave(
            lambda: bench.run(program, "aggregate", trace),
            lambda: bench.run(sys.executable, "-c", PANDAS, trace),
        )
        seconds = [usage.figures()["seconds"] for usage in pandas]
        yield Row("real trace", [usage.seconds for usage in ours], peer="pandas", theirs=seconds, target=3)
