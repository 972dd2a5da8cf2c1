"""SIMULATED workers. A job needs the CPU, the disk and the network in turn, and other work slows each."""

import random
import statistics
from collections.abc import Sequence

RESOURCES = ("cpu", "disk", "net")

# What other work takes much of, from time to time, on each worker.
BOTTLENECKS = (("cpu",), ("cpu", "disk"), ("disk",), ("disk",), ("net",), ("net",), (), ())
MEAN_SPELL_SECONDS = 30
HEAVY_SHARE = (0.5, 0.8)
LIGHT_SHARE = (0.0, 0.2)

JOBS_A_SECOND = 8
SECONDS_OF_EACH_RESOURCE = 0.1
METER_NOISE = 0.03


class Worker:
    def __init__(self, bottlenecks: Sequence[str]) -> None:
        self.bottlenecks = bottlenecks
        self.taken = dict.fromkeys(RESOURCES, 0.0)
        self.pressed = False
        self.jobs: list[tuple[float, float]] = []  # start and end
        self.metrics = dict.fromkeys(RESOURCES, 0.0)

    def change_spell(self, chance: random.Random, pressed: bool) -> None:
        self.pressed = pressed
        for resource in RESOURCES:
            heavy = pressed and resource in self.bottlenecks
            self.taken[resource] = chance.uniform(*(HEAVY_SHARE if heavy else LIGHT_SHARE))

    def free_at(self) -> float:
        return self.jobs[-1][1] if self.jobs else 0

    def job_seconds(self) -> float:
        return sum(SECONDS_OF_EACH_RESOURCE / (1 - taken) for taken in self.taken.values())

    def measure(self, chance: random.Random, second: int) -> None:
        self.jobs = [job for job in self.jobs if job[1] > second]
        busy = sum(max(0, min(end, second + 1) - max(start, second)) for start, end in self.jobs)
        own = busy * SECONDS_OF_EACH_RESOURCE / self.job_seconds()
        self.metrics = {
            resource: 100 * min(1, max(0, chance.gauss(taken + own, METER_NOISE)))
            for resource, taken in self.taken.items()
        }
        if done := [end - start for start, end in self.jobs if end <= second + 1]:
            self.metrics["job_time"] = statistics.mean(done)


class Pool:
    """Pools with the same seed meet the same jobs and the same other work, wherever the jobs are placed."""

    def __init__(self, seed: int) -> None:
        self.chance = random.Random(seed)
        self.workers = [Worker(each) for each in self.chance.sample(BOTTLENECKS, len(BOTTLENECKS))]
        for worker in self.workers:
            worker.change_spell(self.chance, self.chance.random() < 0.5)
        self.second = 0
        self.next_arrival = 0.0
        self.turn = 0
        self.job_times: list[float] = []  # from arrival to the end

    def place(self, preferred: Sequence[Worker] | None) -> None:
        preferred = preferred or self.workers[self.turn :] + self.workers[: self.turn]
        start = max(self.next_arrival, min(worker.free_at() for worker in preferred))
        worker = next(worker for worker in preferred if worker.free_at() <= start)
        worker.jobs.append((start, start + self.chance.uniform(0.8, 1.2) * worker.job_seconds()))
        self.job_times.append(worker.free_at() - self.next_arrival)
        self.turn = self.workers.index(worker) + 1

    def step(self, preferred: Sequence[Worker] | None) -> None:
        """One second. As in the paper, each job goes to the first idle worker; with None, they take turns."""
        while self.next_arrival < self.second + 1:
            self.place(preferred)
            self.next_arrival += self.chance.expovariate(JOBS_A_SECOND)
        for worker in self.workers:
            worker.measure(self.chance, self.second)
            if self.chance.random() < 1 / MEAN_SPELL_SECONDS:
                worker.change_spell(self.chance, not worker.pressed)
        self.second += 1
