"""A real collectd that receives 10,000 simulated hosts of 100 series over the network plugin.

Two daemons differ by more than fleetstate costs, so its cost is taken inside one: the CPU time of its
threads and its writer, over that of the rest. FLEETSTATE_BENCH_HOSTS sets another size, a multiple of 500.
"""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import NamedTuple

from harness import Bench, Failed, Row
from receiver import Receiver, receiver
from servers import SLO, STEP, Packer, Series, host_name, list_series, record, write_tree

HOSTS = int(os.environ.get("FLEETSTATE_BENCH_HOSTS", 10_000))
WARM_STEPS = 4  # until the caches are full and steps close
PACED_STEPS = 3
HOSTS_IN_PORTION = 20
PORTIONS_IN_TURN = 25
REBUILT = "fleet-all/fleetstate-health/duration-states_training"

Portions = list[list[bytes]]


def aggregation(series: Sequence[Series]) -> str:
    """The same count, mean and deviation of each metric."""
    blocks = "".join(
        f'<Aggregation>\nPlugin "{plugin}"\nType "{kind}"\nGroupBy "TypeInstance"\n'
        "CalculateNum true\nCalculateAverage true\nCalculateStddev true\n</Aggregation>\n"
        for plugin, kind in sorted({(one.plugin, one.type) for one in series})
    )
    return f"LoadPlugin aggregation\n<Plugin aggregation>\n{blocks}</Plugin>"


def traffic(bench: Bench, series: Sequence[Series], start: int, steps: int) -> Iterator[Portions]:
    """Each step's packets."""
    packer = Packer(series)
    portions: Portions = []
    for turn, values in enumerate(record(bench, len(series), "hosts", HOSTS, steps)):
        if turn % HOSTS_IN_PORTION == 0:
            portions.append([])
        portions[-1] += packer.pack(host_name(turn % HOSTS), start + turn * STEP / HOSTS, values)
        if (turn + 1) % HOSTS == 0:
            yield portions
            portions = []


class Spent(NamedTuple):
    """A daemon's CPU time in seconds, and the values that were timed in its writers."""

    whole: float
    threads: float
    timed: float
    idle_writer: float
    our_writer: float

    def ours(self, values: int) -> float:
        """Beyond a writer that does nothing."""
        return self.threads + (self.our_writer - self.idle_writer) / self.timed * values

    def percent(self, values: int) -> float:
        # The idle span holds one of the four readings of the clock.
        return 100 * self.ours(values) / (self.whole - self.ours(values) - 4 * self.idle_writer)


def spent(daemon: Receiver) -> Spent:
    return Spent(
        daemon.seconds(), daemon.seconds("fleetstate") + daemon.seconds("reader"), *daemon.writer_times()
    )


def feed_all(daemons: Sequence[Receiver], portions: Portions) -> list[Spent]:
    """What each spends on a step. They work side by side, and so share the machine's noise."""
    before = [spent(daemon) for daemon in daemons]
    for number, portion in enumerate(portions, 1):
        first = number % len(daemons)
        for daemon in [*daemons[first:], *daemons[:first]]:
            daemon.send(portion + daemon.mark())
        for daemon in daemons if number % PORTIONS_IN_TURN == 0 else ():
            daemon.catch_up()
    return [
        Spent(*(now - then for now, then in zip(spent(daemon), earlier, strict=True)))
        for daemon, earlier in zip(daemons, before, strict=True)
    ]


def keep_pace(daemon: Receiver, portions: Portions, seconds: float) -> dict[bool, list[int]]:
    """Sends at a fixed pace. Gives the portions that waited at each moment, by whether the trainer worked."""
    waiting: dict[bool, list[int]] = {False: [], True: []}
    began = time.monotonic()
    for first in range(0, len(portions), PORTIONS_IN_TURN):
        trained, behind = daemon.seconds("fleetstate-fit"), []
        for number in range(first, first + PORTIONS_IN_TURN):
            time.sleep(max(began + seconds * number / len(portions) - time.monotonic(), 0))
            behind.append(daemon.marks_behind())
            daemon.send(portions[number] + daemon.mark())
        waiting[daemon.seconds("fleetstate-fit") > trained] += behind
    daemon.catch_up()
    return waiting


def measure(bench: Bench) -> Iterator[Row]:
    series = list_series(bench)
    bench.program("without_fleetstate.la")
    start = int(time.time()) // STEP * STEP
    tree = write_tree(bench, series, 1, start)
    compared = WARM_STEPS + bench.rounds
    # History gives it models to answer with, and two weeks to rebuild from once the comparison is over.
    settings = (
        f'Host "/^web/"\nStep {STEP}\nHistory "{tree}"\n{SLO}<States>\nRebuild {compared * STEP}\n</States>'
    )
    steps = traffic(bench, series, start, compared + PACED_STEPS)
    probe = "LoadPlugin without_fleetstate"
    values = HOSTS * len(series)
    with receiver(bench, "ours", settings, probe) as ours:
        with ExitStack() as stack:
            without = f"{settings}\n<Findings>\nEnable false\n</Findings>"
            plain = stack.enter_context(receiver(bench, "plain", without, probe))
            idle = stack.enter_context(receiver(bench, "idle", None, probe))
            stock = stack.enter_context(receiver(bench, "stock", None, f"{probe}\n{aggregation(series)}"))
            ours.daemon.wait_for(
                lambda: all("learned from" in one.daemon.log() for one in (ours, plain)), "History", 600
            )
            began = time.monotonic()
            rounds = [feed_all([ours, plain, idle, stock], next(steps)) for _ in range(compared)][WARM_STEPS:]
            step_seconds = (time.monotonic() - began) / compared
            memory = [[daemon.resident_bytes() / values] for daemon in (ours, idle)]
        full, lean, nothing, aggregating = zip(*rounds, strict=True)
        for work, costs, target in (("without findings", lean, 3), ("with findings", full, 6)):
            yield Row(
                f"our part of a value, {work}", [one.ours(values) * 1e9 / values for one in costs], "ns"
            )
            yield Row("of that, in our own threads", [one.threads * 1e9 / values for one in costs], "ns")
            yield Row(
                "over a writer that does nothing", [one.percent(values) for one in costs], "%", target=target
            )
        yield Row("the same for that writer itself", [one.percent(values) for one in nothing], "%")
        us, bare, theirs = (
            [one.whole * 1e9 / values for one in costs] for costs in (full, nothing, aggregating)
        )
        yield Row("a value, in the whole daemon", us, "ns", "a writer that does nothing", bare)
        yield Row("the same", us, "ns", "the aggregation plugin", theirs, 1)
        yield Row("a series", memory[0], "bytes", "a writer that does nothing", memory[1])

        # The wall's pace, or on a slow or busy machine the one that all three kept together.
        seconds = max(STEP, step_seconds) * PACED_STEPS
        early = ours.value(REBUILT)
        waiting = keep_pace(ours, [portion for portions in steps for portion in portions], seconds)
        ours.daemon.wait_for(lambda: ours.value(REBUILT), "the rebuild")
        status = ours.final_status()
    if status["reporting"] != HOSTS:
        raise Failed(f"only {status['reporting']} hosts were counted")
    if early or not waiting[True]:
        raise Failed(f"the rebuild came {'before' if early else 'after'} the paced steps")
    yield Row("values lost", [sum(status["drops"].values())], "values", target=0)
    for training, work in {False: "collectd's queue", True: "the same, during a rebuild"}.items():
        if waiting[training]:
            yield Row(work, [count * HOSTS_IN_PORTION * len(series) for count in waiting[training]], "values")
