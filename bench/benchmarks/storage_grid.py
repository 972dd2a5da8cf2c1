"""The states of a simulated grid after Montes and others, section 5.1: a new grid in each round.

From the paper: 100 resources of one or two machines with one or two processors of 1,000 to 5,000 MIPS,
isolated failures, 70 clients that make CPU and network load at random, a dispatcher whose jobs have 100 to
100,000 million instructions and up to 50 MB each way, 30 days, and each resource's CPU load and effective
bandwidth. The paper gives no rates or durations, so those are ours. No state is planted: each client acts on
its own.
"""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import numpy.typing as npt
from harness import Bench, Row

RESOURCES, CLIENTS = 100, 70
STEP, HOUR = 300, 12  # seconds, and steps
STEPS = 30 * 24 * HOUR
LINK, BACKBONE = 100.0, 2000.0  # MB/s
JOBS = 1500  # a step, on average


def switches(
    random: np.random.Generator, count: int, hours_on: float, hours_off: float
) -> npt.NDArray[np.bool_]:
    """For each step, which of some independent things are on. Their spells have exponential lengths."""
    on = np.empty((STEPS, count), dtype=bool)
    now = random.random(count) < hours_on / (hours_on + hours_off)
    for step in range(STEPS):
        on[step] = now = now ^ (random.random(count) < 1 / HOUR / np.where(now, hours_on, hours_off))
    return on


def simulate(path: Path, seed: int) -> None:
    random = np.random.default_rng(seed)
    mips = (
        random.integers(1, 3, RESOURCES)
        * random.integers(1, 3, RESOURCES)
        * random.uniform(1e3, 5e3, RESOURCES)
    )
    up = switches(random, RESOURCES, hours_on=120, hours_off=4)
    targets = random.random((CLIENTS, RESOURCES)) < 0.1
    # A few clients are far larger than the rest, as on real grids.
    computing = switches(random, CLIENTS, 3, 12) @ (targets * random.lognormal(6.5, 1, (CLIENTS, 1)))
    sending = switches(random, CLIENTS, 3, 12) @ (targets * random.lognormal(1, 1.5, (CLIENTS, 1)))
    backlog = np.zeros(RESOURCES)
    with path.open("w") as file:
        file.write("time,host,cpu_load,bandwidth\n")
        for step in range(STEPS):
            spare = np.maximum(mips - computing[step], 0.05 * mips) * up[step]
            chosen = random.choice(RESOURCES, random.poisson(JOBS), p=spare / spare.sum())
            backlog += np.bincount(chosen, random.uniform(100, 1e5, len(chosen)), RESOURCES)
            data = np.bincount(chosen, random.uniform(0, 50, (2, len(chosen))).sum(axis=0), RESOURCES)
            done = np.minimum(backlog, spare * STEP)
            backlog = (backlog - done) * up[step]
            load = 100 * np.minimum((computing[step] + done / STEP) / mips, 1)
            traffic = (sending[step] + data / STEP) * up[step]
            bandwidth = LINK / (1 + traffic / LINK + traffic.sum() / BACKBONE)
            time = 1_704_067_200 + step * STEP
            file.writelines(
                f"{time},r{r},{load[r]:.2f},{bandwidth[r]:.2f}\n" for r in np.flatnonzero(up[step])
            )


def measure(bench: Bench) -> Iterator[Row]:
    command = bench.program("fleetstate")
    models = []
    for seed in range(bench.rounds):
        simulate(bench.scratch / "grid.csv", seed)
        models.append(json.loads(bench.run(command, "states", "grid.csv", "--json").output))
    yield Row("states (the paper: 3)", [len(model["states"]) for model in models], unit="states")
    yield Row(
        "of them, found by density", [model["islands"] - model["divided"] for model in models], unit="states"
    )
    yield Row("leaves (the paper: 3)", [model["leaves"] for model in models], unit="leaves")
    yield Row("noise (the paper: 24%)", [100 * model["noise"] for model in models], unit="%", target=25)
    yield Row(
        "misclassified (the paper: under 2%)", [100 - 100 * m["accuracy"] for m in models], unit="%", target=2
    )
