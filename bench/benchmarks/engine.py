"""The engine in process, on simulated hosts: as the states' window fills, and with the SLOs of a template."""

from collections.abc import Iterator
from functools import partial

from harness import Bench, Failed, Row

STEP = 'Step "5m"\n'
SLO = STEP + '<SLO "shop">\nMetric "latency_ms"\nMax 200\n</SLO>'
TEMPLATE = STEP + '<SLO "slow-$1">\nMetric "/^curl-({})/response_time$/"\nMax 0.2\n</SLO>'


def measure(bench: Bench) -> Iterator[Row]:
    driver = bench.program("bench/engine")

    def run(*arguments: int | str, slos: int = 1) -> dict[str, float]:
        figures = bench.run(driver, *map(str, arguments)).figures()
        if figures["ready"] != slos:
            raise Failed(f"{figures['ready']:.0f} of {slos} SLOs gave a risk")
        return figures

    def ratios(name: str, upper: list[dict[str, float]], lower: list[dict[str, float]]) -> list[float]:
        return [one[name] / other[name] for one, other in zip(upper, lower, strict=True)]

    for words, names in (("", 0), (", ever new names", 10)):
        short, long, longer = bench.interleave(
            *(partial(run, 30, steps, 0, names, SLO) for steps in (500, 5000, 10000))
        )
        yield Row(f"CPU, 5,000 steps over 500{words}", ratios("seconds", long, short), "times", target=12)
        yield Row("peak memory, 5,000 steps", [one["peak"] / 1e6 for one in long], "MB")
        yield Row("the same, 10,000 over 5,000", ratios("peak", longer, long), "times", target=1.2)

    one, hundred = bench.interleave(
        lambda: run(300, 1000, 100, 0, TEMPLATE.format("s0")),
        lambda: run(300, 1000, 100, 0, TEMPLATE.format(".*"), slos=100),
    )
    yield Row("CPU, 100 SLOs over one", ratios("seconds", hundred, one), "times", target=25)
    yield Row("memory, 100 SLOs over one", ratios("heap", hundred, one), "times", target=5)
