"""From the write callback to the answers, in process: simulated hosts of 100 series, an SLO and states."""

from collections.abc import Iterator

from harness import Bench, Failed, Row

STEPS = 180  # enough for a model of the SLO and one of the states
STEPS_BETWEEN_SAVES = 60  # SaveInterval's default, at an Interval of 10 s
# Debian builds Netdata without its ML, so these are its makers' figures, and not from this run.
NETDATA = "Netdata's ML, as stated"
NETDATA_NS, NETDATA_BYTES = 2000.0, 5000.0


def measure(bench: Bench) -> Iterator[Row]:
    driver = bench.program("bench/ingest")

    def run(hosts: int) -> dict[str, float]:
        figures = bench.run(driver, str(hosts), str(STEPS)).figures()
        if figures["dropped"] or not figures["risks"] or not figures["states"]:
            raise Failed(f"values were dropped, or nothing was learned: {figures}")
        figures["value"] += figures["save"] / STEPS_BETWEEN_SAVES
        return figures

    small, large = (
        {name: [figures[name] for figures in rounds] for name in rounds[0]}
        for rounds in bench.interleave(lambda: run(1_000), lambda: run(10_000))
    )
    yield Row("a value, 100,000 series", small["value"], "ns")
    yield Row("a value, 1,000,000 series", large["value"], "ns", target=100)
    yield Row("the same, for flatness", large["value"], "ns", "100,000 series", small["value"], 0.9)
    yield Row("the same", large["value"], "ns", NETDATA, [NETDATA_NS] * bench.rounds, 10)
    yield Row("a series, of 100,000", small["memory"], "bytes")
    yield Row("a series, of 1,000,000", large["memory"], "bytes", target=200)
    yield Row("the same", large["memory"], "bytes", NETDATA, [NETDATA_BYTES] * bench.rounds, 10)
    yield Row("the same, during a save", large["peak"], "bytes")
