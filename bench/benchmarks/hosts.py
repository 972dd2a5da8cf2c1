"""What a step of an SLO with `Scope "host"` costs on 10,000 simulated hosts, learning included."""

from collections.abc import Iterator
from functools import partial

from harness import Bench, Row

METRICS = (20, 100)


def measure(bench: Bench) -> Iterator[Row]:
    driver = bench.program("bench/hosts")
    results = bench.interleave(*(partial(bench.run, driver, str(count)) for count in METRICS))
    for count, usages in zip(METRICS, results, strict=True):
        rounds = [usage.figures() for usage in usages]
        yield Row(f"a step, {count} metrics a host", [figures["step"] for figures in rounds], target=0.05)
        yield Row(f"the longest training, {count} metrics", [figures["training"] for figures in rounds])
        yield Row(f"memory a host, {count} metrics", [figures["memory"] for figures in rounds], "bytes")
