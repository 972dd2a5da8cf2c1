"""A warm start from two weeks of RRD files, of 100 simulated hosts with 200 series, while they send."""

import time
from collections.abc import Iterator

from harness import Bench, Failed, Row
from receiver import receiver
from servers import SLO, STEP, Packer, host_name, list_series, record, write_tree

HOSTS, MOST_STEPS = 100, 40
ANSWERS = {
    "probability": "fleet-all/fleetstate-slo_shop/percent-risk",
    "state": "fleet-all/fleetstate-states/gauge-state",
}


def measure(bench: Bench) -> Iterator[Row]:
    simulated = list_series(bench)
    series = simulated + [one._replace(plugin=f"{one.plugin}2") for one in simulated]
    end = int(time.time()) // STEP * STEP
    tree = write_tree(bench, series, HOSTS, end)
    live = list(record(bench, len(simulated), "hosts", HOSTS, MOST_STEPS))
    packer = Packer(series)
    settings = f'Host "/^web/"\nStep {STEP}\nHistory "{tree}"\n{SLO}'

    def start(name: str) -> dict[str, float]:
        """Each host sends at its own moment of a step, at the wall's pace."""
        waited: dict[str, float] = {}
        with receiver(bench, name, settings) as daemon:
            began = time.monotonic()
            for turn, values in enumerate(live):
                due = turn * STEP / HOSTS
                time.sleep(max(began + due - time.monotonic(), 0))
                daemon.send(packer.pack(host_name(turn % HOSTS), end + due, [*values, *values]))
                for answer, identifier in ANSWERS.items():
                    if daemon.value(identifier):
                        waited.setdefault(answer, time.monotonic() - began)
                if len(waited) == len(ANSWERS):
                    break
            cost = daemon.seconds("fleetstate-fit")
            status = daemon.final_status()
        if len(waited) < len(ANSWERS) or "SLOs learned from" not in status["history"]:
            raise Failed(f"only {waited} came; History: {status['history']}")
        return {**waited, "cost": cost}

    rounds = [start(f"round{number}") for number in range(bench.rounds)]
    for answer in ANSWERS:
        yield Row(f"the first {answer}, by the wall", [figures[answer] for figures in rounds], target=60)
    yield Row("reading and training", [figures["cost"] for figures in rounds])
