"""Do jobs finish sooner where `fleetstate hosts` places them? The workers are SIMULATED."""

import json
import statistics
import time
from collections.abc import Callable
from pathlib import Path

from lab.figures import print_table, spread
from lab.rig import fleetstate, new_collectd, running
from lab.workers import Pool, Worker

RUNS = 10
LEARNING_SECONDS = 60
JUDGED_SECONDS = 180

OURS = "fleetstate hosts"
OTHERS: dict[str, Callable[[Pool], list[Worker] | None]] = {
    "lowest CPU": lambda pool: sorted(pool.workers, key=lambda worker: worker.metrics["cpu"]),
    "round robin": lambda _: None,
    "knowing the loads": lambda pool: sorted(pool.workers, key=Worker.job_seconds),
}

# The runs go on side by side, each as a fleet with a model of its own. The SLO is the paper's.
FLEET = """
<Fleet "run{0}">
  Host "/^run{0}-/"
  <SLO "run{0}">
    Metric "simulated/gauge-job_time"
    Percentile 80
    Horizon 0
    Scope "host"
    Notify "none"
  </SLO>
</Fleet>
"""


def hosts_of(run: int, pool: Pool) -> dict[str, Worker]:
    return {f"run{run}-worker{number}": worker for number, worker in enumerate(pool.workers)}


def by_risk(data: Path, run: int, pool: Pool) -> list[Worker]:
    lines = fleetstate("hosts", "--data-dir", data, "--slo", f"run{run}").splitlines()
    return [hosts_of(run, pool)[line.split()[0]] for line in lines]


def start_judging(pool: Pool) -> bool:
    """Until then, every policy is round robin."""
    if pool.second == LEARNING_SECONDS:
        pool.job_times.clear()
    return pool.second >= LEARNING_SECONDS


def record(folder: Path) -> None:
    pools = [Pool(run) for run in range(RUNS)]
    with running(new_collectd(folder, "".join(map(FLEET.format, range(RUNS))), plugins="")) as daemon:
        began = int(time.time())
        for second in range(began, began + LEARNING_SECONDS + JUDGED_SECONDS):
            for run, pool in enumerate(pools):
                pool.step(by_risk(daemon.data, run, pool) if start_judging(pool) else None)
            time.sleep(max(0, second + 1 - time.time()))
            daemon.put(
                (f"{host}/simulated/gauge-{metric}", second + 0.9, value)
                for run, pool in enumerate(pools)
                for host, worker in hosts_of(run, pool).items()
                for metric, value in worker.metrics.items()
            )
    times = {OURS: [statistics.mean(pool.job_times) for pool in pools]}
    times |= {policy: [mean_job_time(Pool(run), policy) for run in range(RUNS)] for policy in OTHERS}
    (folder / "job_times.json").write_text(json.dumps(times))


def mean_job_time(pool: Pool, policy: str) -> float:
    for _ in range(LEARNING_SECONDS + JUDGED_SECONDS):
        pool.step(OTHERS[policy](pool) if start_judging(pool) else None)
    return statistics.mean(pool.job_times)


def judge(folder: Path, replayed: bool) -> None:
    if replayed:
        print("These are the recorded figures: another placement needs another run.")
    times = json.loads((folder / "job_times.json").read_text())
    rows = []
    for policy, means in times.items():
        gains = [100 * (1 - ours / theirs) for ours, theirs in zip(times[OURS], means, strict=True)]
        rows.append([policy, spread(means, ".3f"), "" if policy == OURS else spread(gains, "+.1f")])
    print_table([f"placed by ({RUNS} runs)", "mean job time, s", "our gain, %"], *rows)
