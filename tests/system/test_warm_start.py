"""History: answers from the first step on."""

import random

import shop

RRDTOOL = 'LoadPlugin rrdtool\n<Plugin rrdtool>\nDataDir "$FOLDER/rrd"\nCacheTimeout 86400\n{}\n</Plugin>'


def record(collectd, options=""):
    recorder = collectd(
        "<States>\nEnable false\n</States>", RRDTOOL.format(options), interval=shop.STEP
    ).start()
    shop.feed(recorder)
    recorder.stop()
    return recorder.folder / "rrd"


def go_on(daemon):
    steps = list(shop.steps(1, shop.END + 86400).items())[:8]
    daemon.put([sample for _, samples in steps for sample in samples])
    daemon.wait_until(steps[-1][0])
    return steps[0][0] + shop.STEP


def test_an_rrd_tree_gives_a_probability_and_a_state_at_the_first_step(collectd):
    daemon = collectd(f'{shop.SLO}History "{record(collectd)}"', interval=shop.STEP).start()
    daemon.wait_for(lambda: "SLOs learned from" in daemon.log(), "History")
    first = go_on(daemon)
    assert min(daemon.values(shop.RISK)) == min(daemon.values(shop.STATE)) == first
    assert not daemon.notifications()
    daemon.stop()
    assert "states learned from 2d23h" in daemon.status()["history"]
    daemon.start().stop()
    assert daemon.log().count("History:") == 1


def test_the_first_state_does_not_wait_for_the_end_of_a_long_states_step(collectd):
    settings = f'History "{record(collectd)}"\n<States>\nStep "30m"\n</States>'
    daemon = collectd(settings, interval=shop.STEP).start()
    daemon.wait_for(lambda: "states learned from" in daemon.log(), "History")
    steps = list(shop.steps(1, shop.END + 86400).items())[:5]
    daemon.put([sample for _, samples in steps for sample in samples])
    daemon.wait_until(steps[-1][0])
    assert list(daemon.values(shop.STATE)) == [shop.END]


def test_the_live_fleet_may_have_other_hosts_and_metrics_than_its_history(collectd):
    daemon = collectd(f'{shop.SLO}History "{record(collectd)}"', interval=shop.STEP).start()
    daemon.wait_for(lambda: "SLOs learned from" in daemon.log(), "History")
    times = range(shop.END + shop.STEP, shop.END + 9 * shop.STEP, shop.STEP)
    names = [f"new{host}/csv/gauge-{metric}" for host in range(100) for metric in ("added", "latency_ms")]
    daemon.put([(name, time, 150) for time in times for name in names])
    daemon.wait_until(times[-1])
    assert set(daemon.values("fleet-all/fleetstate-slo_shop/gauge-value").values()) == {150}


def test_an_slo_learns_only_from_rows_near_its_step(collectd, fleetstate):
    tree = record(collectd, "RRARows 144\nRRATimespan 43200\nRRATimespan 604800")
    daemon = collectd(f'{shop.SLO}History "{tree}"', interval=shop.STEP).start()
    daemon.wait_for(lambda: "SLOs learned" in (daemon.status() or {}).get("history", ""), "History")
    status = fleetstate("status", "--data-dir", daemon.data).stdout
    assert "states learned from 2d" in status
    assert "SLOs learned from 12h, in rows of at most 10m" in status


def test_history_is_read_again_for_corrected_settings_but_not_past_a_relearn(collectd, fleetstate):
    right = f'Synchronous true\nHistory "{record(collectd)}"\n{shop.SLO}'
    daemon = collectd(interval=shop.STEP)

    def restart(settings):
        before = daemon.log().count("History:")
        daemon.settings = settings
        daemon.start().wait_for(lambda: daemon.log().count("History:") > before, "History", 30)
        daemon.stop()
        return daemon.status()

    assert not restart(right + 'Host "nobody"')["states"]["ready"]
    assert not restart(right.replace("latency_ms", "latency"))["slos"][0]["ready"]
    fleet = restart(right)
    assert fleet["slos"][0]["ready"] and fleet["states"]["ready"]
    fleetstate("relearn", "--since", shop.END - 86400, "--data-dir", daemon.data)
    daemon.start().wait_for(lambda: "forgetting" in daemon.log(), "the request")
    daemon.stop()
    assert "SLOs learned from 1d," in restart(right.replace("Max 200", 'Max 200\nHorizon "1h"'))["history"]


def test_a_missing_history_is_named_and_the_daemon_goes_on(collectd):
    daemon = collectd('History "$FOLDER/nothing"', interval=shop.STEP).start()
    go_on(daemon)
    daemon.wait_for(lambda: "History: not used" in daemon.log(), "the complaint")
    assert "nothing: No such file" in daemon.log()


def test_history_in_long_rows_and_noisy_live_values_give_the_same_states(collectd, tmp_path):
    """The hosts' deviation is wide in each 10 s, and narrow over the five minutes of a row of History."""
    noise = random.Random(1)

    def cpu(time):
        return (60 if time // 9000 % 2 else 20) + noise.gauss(0, 8)

    hosts = [f"web{number}" for number in range(6)]
    rows = [
        f"{time},{host},{sum(cpu(time) for _ in range(30)) / 30}\n"
        for time in range(shop.END - 2 * 86400, shop.END, 300)
        for host in hosts
    ]
    (tmp_path / "past.csv").write_text("time,host,csv/gauge-cpu\n" + "".join(rows))
    daemon = collectd(f'Synchronous true\nHistory "{tmp_path}/past.csv"').start()
    daemon.wait_for(lambda: "states learned from" in daemon.log(), "History")
    times = range(shop.END, shop.END + 2400, 10)
    daemon.put([(f"{host}/csv/gauge-cpu", time, cpu(time)) for time in times for host in hosts])
    daemon.wait_until(times[-1])
    states = list(daemon.values(shop.STATE).values())
    assert len(states) >= 7 and all(states)
