"""Fault runs. Each has a short form, and `scripts/test faults` runs the long ones."""

import itertools
import json
import random
import time
from pathlib import Path

import pytest
import shop

EACH = shop.SLO.replace('"shop"', '"each"').replace("Max 200", 'Max 200\nScope "host"\nClassifier "tan"')


def forms(short, long):
    return pytest.mark.parametrize("count", [short, pytest.param(long, marks=pytest.mark.slow)])


def send(daemon, steps, count):
    """Sends the next steps of the iterator, and returns the start of the last."""
    chosen = list(itertools.islice(steps, count))
    daemon.put([sample for _, samples in chosen for sample in samples])
    return chosen[-1][0]


def state_numbers(daemon):
    return {state["id"] for state in daemon.status()["states"]["states"]}


@forms(6, 200)
def test_kills_at_random_moments_lose_no_model_and_repeat_no_step(collectd, count):
    chance = random.Random(1)
    daemon = collectd(shop.SETTINGS.replace("1d", "9d") + "SaveInterval 0.01", interval=shop.STEP).start()
    steps = iter(shop.steps(7).items())
    daemon.wait_until(send(daemon, steps, 640))
    daemon.stop()
    known = state_numbers(daemon)
    for _ in range(count):
        send(daemon.start(), steps, 6)
        time.sleep(chance.uniform(0, 0.15))
        daemon.kill()
    last = send(daemon.start(), steps, 10)
    daemon.wait_until(last)
    daemon.stop()
    ends = [row[0] for row in daemon.rows(shop.RISK)]
    assert ends == sorted(set(ends)) and last in ends
    assert known and known <= state_numbers(daemon)
    assert "[error] fleetstate" not in daemon.log()


def is_training(daemon):
    threads = Path(f"/proc/{daemon.process.pid}/task").glob("*/comm")
    for name in threads:
        try:
            if "(fleetstate-fit) R" in name.with_name("stat").read_text():
                return True
        except OSError:  # the socket's threads come and go
            continue
    return False


@forms(2, 50)
def test_a_stop_in_mid_training_is_clean(collectd, count):
    daemon = collectd(f'{shop.SLO}<States>\nRebuild "10m"\n</States>', interval=shop.STEP).start()
    steps = iter(shop.steps(7).items())
    daemon.wait_until(send(daemon, steps, 900))
    daemon.wait_for(lambda: (daemon.status() or {}).get("states", {}).get("ready"), "a model")
    for _ in range(count):
        send(daemon, steps, 4)
        daemon.wait_for(lambda: is_training(daemon), "a training")
        daemon.stop()
        assert state_numbers(daemon)
        daemon.start()
    assert "[error] fleetstate" not in daemon.log()


@pytest.mark.parametrize("tool", ["plain", pytest.param("valgrind", marks=pytest.mark.slow)])
def test_five_write_threads_beside_training_and_requests(collectd, fleetstate, tool):
    """It is worth most under a sanitizer."""
    settings = f'<Fleet "all">\n{shop.SLO}</Fleet>\n<Fleet "web">\nHost "/web/"\n{EACH}</Fleet>'
    daemon = collectd(settings, interval=shop.STEP, write_threads=5)
    daemon.start(["valgrind", "-q", "--error-exitcode=9"] if tool == "valgrind" else [])
    steps = iter(shop.steps().items())
    daemon.wait_until(send(daemon, steps, 150))
    fleetstate("silence", "10m", "--data-dir", daemon.data)

    def have_states():
        fleets = json.loads((daemon.data / "status.json").read_text())["fleets"]
        return all(fleet["states"]["ready"] for fleet in fleets)

    daemon.wait_for(have_states, "the states")
    last = send(daemon, steps, 150)
    for fleet, hosts in ("all", 5), ("web", 4):
        daemon.wait_until(last, fleet)
        assert daemon.values(f"fleet-{fleet}/fleetstate/fleet_hosts")[last - 10 * shop.STEP] == hosts
    fleetstate("relearn", "--since", last - 130 * shop.STEP, "--data-dir", daemon.data)


@pytest.mark.slow
def test_what_is_kept_stays_flat_through_a_year_of_fresh_hosts(collectd):
    """By the saved size: collectd's own cache of the departed hosts hides our share of its memory."""
    chance = random.Random(1)
    settings = f'Synchronous true\n{EACH}<States>\nRebuild "7d"\n</States>'
    daemon = collectd(settings, interval=3600, csv=False)
    hours = itertools.count()

    def send_hour():
        hour = next(hours)
        hosts = [f"pod{(hour + slot) // 8}-{slot}" for slot in range(8)]
        names = [f"{host}/csv/gauge-{name}" for host in hosts for name in ("latency_ms", "cpu")]
        daemon.put([(name, shop.END + 3600 * hour, chance.gauss(150, 30)) for name in names])
        return shop.END + 3600 * hour

    sizes = []
    for _ in range(4):
        daemon.start()
        last = max(send_hour() for _ in range(2190))
        daemon.wait_for(
            lambda last=last: send_hour() and ((daemon.status() or {}).get("time") or 0) >= last, "the steps"
        )
        daemon.stop()
        sizes.append(sum((daemon.data / name).stat().st_size for name in ("models", "alerts")))
    assert sizes[3] < 1.15 * sizes[1], sizes
    assert "[error] fleetstate" not in daemon.log()
