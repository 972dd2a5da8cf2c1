"""A real collectd that receives 10,000 simulated hosts of 100 series over the network plugin."""

import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack

from harness import Bench, Failed, Row
from receiver import Receiver, receiver
from servers import SLO, STEP, Packer, Series, host_name, list_series, record, write_tree

HOSTS = 10_000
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


def feed_all(daemons: Sequence[Receiver], portions: Portions) -> list[float]:
    """The CPU time of each for a step. They work side by side, and so share the machine's noise."""
    before = [daemon.seconds() for daemon in daemons]
    for number, portion in enumerate(portions, 1):
        first = number % len(daemons)
        for daemon in [*daemons[first:], *daemons[:first]]:
            daemon.send(portion + daemon.mark())
        for daemon in daemons if number % PORTIONS_IN_TURN == 0 else ():
            daemon.catch_up()
    return [daemon.seconds() - earlier for daemon, earlier in zip(daemons, before, strict=True)]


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
    with receiver(bench, "ours", settings) as ours:
        ours.daemon.wait_for(lambda: "learned from" in ours.daemon.log(), "History", 600)
        with ExitStack() as stack:
            idle = stack.enter_context(receiver(bench, "idle", None, "LoadPlugin without_fleetstate"))
            stock = stack.enter_context(receiver(bench, "stock", None, aggregation(series)))
            began = time.monotonic()
            rounds = [feed_all([ours, idle, stock], next(steps)) for _ in range(compared)][WARM_STEPS:]
            step_seconds = (time.monotonic() - began) / compared
            memory = [[daemon.resident_bytes() / HOSTS / len(series)] for daemon in (ours, idle)]
        us, nothing, aggregating = (
            [s * 1e9 / HOSTS / len(series) for s in cpu] for cpu in zip(*rounds, strict=True)
        )
        yield Row("a value", us, "ns", "a writer that does nothing", nothing)
        more = [100 * (a / b - 1) for a, b in zip(us, nothing, strict=True)]
        yield Row("more CPU than that", more, "%", target=5)
        yield Row("a value", us, "ns", "the aggregation plugin", aggregating, 1)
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
