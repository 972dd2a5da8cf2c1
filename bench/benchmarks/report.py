"""What a year of simulated 5-minute steps costs the report's page in Chromium, beside a week."""

import sys
from collections.abc import Iterator
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from harness import HERE, Bench, Row

REPAINTS = 10
ZOOM = "document.querySelector('#timeline .group button').click(); document.body.offsetHeight"


def make_page(bench: Bench, days: int) -> Path:
    data, page = bench.scratch / "fleet.csv", bench.scratch / f"{days}.html"
    data.write_text(bench.run(bench.program("simulate"), "--days", str(days), "--hosts", "8").output)
    slo = ("--slo", "latency_ms", "--max", "200", "--classifier", "nb")
    bench.run(bench.program("fleetstate"), "report", data, *slo, "-o", page)
    return page


def busy_seconds(browser: Any) -> float:
    """The CPU time of the page's main thread since the page was opened."""
    metrics = browser.execute_cdp_cmd("Performance.getMetrics", {})["metrics"]
    return float(next(metric["value"] for metric in metrics if metric["name"] == "ThreadTime"))


def costs(browser: Any, page: Path) -> tuple[float, float]:
    browser.execute_cdp_cmd("Performance.enable", {})
    browser.open(page)
    opened = busy_seconds(browser)
    for _ in range(REPAINTS):
        browser.execute_script(ZOOM)
    return opened, (busy_seconds(browser) - opened) / REPAINTS


def measure(bench: Bench) -> Iterator[Row]:
    bench.need("chromedriver", "chromium-driver and python3-selenium")
    sys.path.append(str(HERE.parent / "tests/system"))
    pages = [make_page(bench, days) for days in (365, 7)]
    with import_module("browser").chromium() as browser:
        year, week = bench.interleave(*(partial(costs, browser, page) for page in pages))
    for i, work in enumerate(("opening a year's page", "redrawing all of the year")):
        yield Row(work, [each[i] for each in year], peer="a week's", theirs=[each[i] for each in week])
    yield Row("the size of a year's page", [pages[0].stat().st_size], "bytes")
