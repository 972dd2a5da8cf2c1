"""What the baseline and the live diagnosis cost on 10,000 simulated hosts of 100 series."""

from collections.abc import Iterator

from harness import Bench, Row

ROWS = {
    "step": ("a step, for each series", "ns"),
    "memory": ("memory, for each series", "bytes"),
    "fleet": ("ranking the fleet's causes", "s"),
    "host": ("ranking one host's causes", "s"),
}


def measure(bench: Bench) -> Iterator[Row]:
    driver = bench.program("bench/diagnosis")
    (rounds,) = bench.interleave(lambda: bench.run(driver).figures())
    for name, (work, unit) in ROWS.items():
        yield Row(work, [figures[name] for figures in rounds], unit)
