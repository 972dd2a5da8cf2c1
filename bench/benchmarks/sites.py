"""A real centre that merges 100 simulated sites of 1,000 hosts with 100 metrics, over signed packets."""

import math
import statistics
from collections.abc import Iterator, Sequence

from harness import Bench, Failed, Row
from receiver import Receiver, receiver
from servers import SLO, STEP, Packer, Series, list_series, record, sign

SITES, HOSTS = 100, 1000
STEPS, WARM_STEPS = 180, 10  # enough for a model of the SLO and one of the states
START = 1_704_067_200
USER, PASSWORD = "sites", "benchmark"


def check_merged(centre: Receiver, metric: Series, sites: Sequence[Sequence[float]]) -> None:
    """`sites` has the last metric's mean and deviation at the end of each row. collectd prints 7 digits."""
    means = [site[-2] for site in sites]
    variance = statistics.pvariance(means) + statistics.fmean(site[-1] ** 2 for site in sites)
    expected = {"hosts": SITES * HOSTS, "mean": statistics.fmean(means), "deviation": math.sqrt(variance)}

    def matches() -> bool:
        found = centre.value(f"fleet-all/{metric.path()}")
        return all(math.isclose(found[name], value, rel_tol=1e-6) for name, value in expected.items())

    centre.daemon.wait_for(matches, f"the merged {expected}")


def measure(bench: Bench) -> Iterator[Row]:
    metrics = [
        Series("fleetstate", "", "fleet_metric", one.path().replace("/", ".")) for one in list_series(bench)
    ]
    packer = Packer([*metrics, Series("fleetstate", "", "fleet_hosts", "")], [3] * len(metrics) + [2], 1340)
    (bench.scratch / "auth").write_text(f"{USER}: {PASSWORD}\n")
    listen = f'SecurityLevel "Sign"\nAuthFile "{bench.scratch}/auth"'
    rows = list(record(bench, 2 * len(metrics), "sites", SITES, STEPS, HOSTS))
    costs = []
    with receiver(bench, "centre", f'Merge "/^fleet-site/"\nStep {STEP}\n{SLO}', listen=listen) as centre:
        for step in range(STEPS):
            packets: list[bytes] = []
            for site, row in enumerate(rows[step * SITES : (step + 1) * SITES]):
                values = [value for i in range(0, len(row), 2) for value in (HOSTS, row[i], row[i + 1])]
                packets += packer.pack(f"fleet-site{site}", START + STEP * (step + 1), [*values, HOSTS, 0])
            signed = list(sign(packets + centre.mark(), USER, PASSWORD))
            centre.send(signed)
            centre.catch_up()
            costs.append((centre.seconds(), centre.seconds("fleetstate")))
        # The last step stays open.
        check_merged(centre, metrics[-1], rows[-2 * SITES : -SITES])
        memory = centre.resident_bytes()
        status = centre.final_status()
    if (
        status["reporting"] != SITES * HOSTS
        or not status["slos"][0]["ready"]
        or not status["states"]["ready"]
    ):
        raise Failed("the centre missed hosts, or learned nothing")
    span = max((STEPS - WARM_STEPS - 1) // bench.rounds, 1)
    for which, work in enumerate(["a step, the whole daemon", "of that, the engine and its training"]):
        firsts = range(WARM_STEPS, STEPS - span, span)
        yield Row(work, [(costs[first + span][which] - costs[first][which]) / span for first in firsts])
    yield Row("memory, the whole daemon", [memory / 1e6], "MB")
    yield Row("traffic of a site in a step", [sum(map(len, signed)) / SITES], "bytes")
