"""From the write callback to the answers, in process: simulated hosts of 100 series, an SLO and states.

FLEETSTATE_RELEASE names a configured build folder of 0.1.0, to be measured beside this one.
"""

import os
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from harness import Bench, Failed, Row

STEPS = 180  # enough for a model of the SLO and one of the states
STEPS_BETWEEN_SAVES = 60  # SaveInterval's default, at an Interval of 10 s
# Debian builds Netdata without its ML, so these are its makers' figures, and not from this run.
NETDATA = "Netdata's ML, as stated"
NETDATA_NS, NETDATA_BYTES = 2000.0, 5000.0


def run(bench: Bench, driver: Path, hosts: int, *findings: str) -> dict[str, float]:
    figures = bench.run(driver, str(hosts), str(STEPS), *findings).figures()
    if figures["dropped"] or not figures["risks"] or not figures["states"]:
        raise Failed(f"values were dropped, or nothing was learned: {figures}")
    figures["value"] += figures["save"] / STEPS_BETWEEN_SAVES
    return figures


def measure(bench: Bench) -> Iterator[Row]:
    ours = partial(run, bench, bench.program("bench/ingest"))
    contenders = [
        partial(ours, 1_000, "false"),
        partial(ours, 10_000, "false"),
        partial(ours, 10_000, "true"),
    ]
    if folder := os.environ.get("FLEETSTATE_RELEASE"):
        contenders.append(
            partial(run, bench, replace(bench, build=Path(folder).resolve()).program("bench/ingest"), 10_000)
        )
    small, large, findings, *release = (
        {name: [figures[name] for figures in rounds] for name in rounds[0]}
        for rounds in bench.interleave(*contenders)
    )

    def added(name: str) -> list[float]:
        return [more - less for more, less in zip(findings[name], large[name], strict=True)]

    yield Row("a value, 100,000 series", small["value"], "ns")
    yield Row("a value, 1,000,000 series", large["value"], "ns", target=100)
    for theirs in release:
        yield Row("the same", large["value"], "ns", "0.1.0", theirs["value"], 1.5)
    yield Row("the same, for flatness", large["value"], "ns", "100,000 series", small["value"], 0.9)
    yield Row("the same", large["value"], "ns", NETDATA, [NETDATA_NS] * bench.rounds, 10)
    yield Row("findings add to a value", added("value"), "ns", target=50)
    yield Row("a series, of 100,000", small["memory"], "bytes")
    yield Row("a series, of 1,000,000", large["memory"], "bytes", target=200)
    yield Row("the same", large["memory"], "bytes", NETDATA, [NETDATA_BYTES] * bench.rounds, 10)
    yield Row("findings add to a series", added("memory"), "bytes", target=100)
    growth = [100 * (peak / usual - 1) for peak, usual in zip(large["peak"], large["memory"], strict=True)]
    yield Row("more memory during a save", growth, "%", target=20)
