"""The plugins inside a real collectd."""

import csv
import io
import re
import socket
import subprocess
import time
from pathlib import Path

import pytest
import shop
from daemons import SOURCE, free_port


def rrd_values(path):
    first, last = (
        subprocess.check_output(["rrdtool", end, path], text=True).strip() for end in ("first", "last")
    )
    rows = subprocess.check_output(["rrdtool", "fetch", path, "AVERAGE", "-s", first, "-e", last], text=True)
    found = re.findall(r"^(\d+): (\S+)", rows, re.MULTILINE)
    return {int(when): float(value) for when, value in found if "nan" not in value}


def test_hosts_over_the_network_end_up_as_rrd_files_and_notifications(collectd):
    port = free_port(socket.SOCK_DGRAM)
    central = f"""
        LoadPlugin network
        <Plugin network>
          Listen "127.0.0.1" "{port}"
        </Plugin>
        LoadPlugin rrdtool
        <Plugin rrdtool>
          DataDir "$FOLDER/rrd"
          CacheTimeout 86400
        </Plugin>
        LoadPlugin threshold
        <Plugin threshold>
          <Plugin "fleetstate">
            <Type "percent">
              Instance "risk"
              WarningMax 50
              Interesting false
            </Type>
          </Plugin>
        </Plugin>"""
    centre = collectd(shop.SETTINGS, central, interval=shop.STEP).start()
    sending = f'LoadPlugin network\n<Plugin network>\nServer "127.0.0.1" "{port}"\n</Plugin>'
    agent = collectd(None, sending, interval=shop.STEP, csv=False).start()
    steps = list(shop.steps().items())
    # UDP has no back pressure, so each part waits for the one before it.
    for first in range(0, len(steps), 48):
        agent.put([sample for _, samples in steps[first : first + 48] for sample in samples])
        centre.wait_until(steps[first + 44][0])
    risk, state = centre.values(shop.RISK), centre.values(shop.STATE)
    centre.stop()

    files = centre.folder / "rrd/fleet-all"
    means = {
        time + shop.STEP: [float(v) for name, _, v in samples if "cpu" in name] for time, samples in steps
    }
    rows = centre.rows("fleet-all/fleetstate/fleet_metric-csv.gauge-cpu")
    assert len(rows) > 850
    assert all(
        hosts == 5 and mean == pytest.approx(sum(means[end]) / 5, abs=1e-5) for end, hosts, mean, _ in rows
    )
    assert set(rrd_values(files / "fleetstate/fleet_metric-csv.gauge-cpu.rrd").values()) == {5}
    stored = rrd_values(files / "fleetstate-slo_shop/percent-risk.rrd")
    assert len(stored) > 400 and all(
        value == pytest.approx(risk[end], abs=1e-5) for end, value in stored.items()
    )
    assert len(set(state.values()) - {0}) >= 2
    assert set(rrd_values(files / "fleetstate-states/gauge-state.rrd").values()) == set(state.values())

    warned = centre.values("fleet-all/fleetstate-slo_shop/bool-warning")
    violated = centre.values("fleet-all/fleetstate-slo_shop/bool-violated")
    onsets = [end for end in risk if warned[end] and not warned.get(end - shop.STEP) and not violated[end]]
    assert any(risk[end] > 30 + risk.get(end - 12 * shop.STEP, 100) for end in onsets)
    assert {"WARNING", "OKAY"} <= set(shop.severities(centre))
    assert any("is currently" in one.message and one.severity == "WARNING" for one in centre.notifications())
    assert any(
        "% risk that latency_ms passes 200 within 30m" in one.message for one in centre.notifications()
    )
    assert not re.search(r"\[error\].*(fleet|rrd)", centre.log())


@pytest.mark.parametrize("scope", ["fleet", "host"])
def test_a_synchronous_daemon_publishes_what_a_replay_computes(collectd, fleetstate, scope):
    settings = shop.SETTINGS.replace("Max 200", f'Max 200\nScope "{scope}"')
    daemon = collectd(settings, interval=shop.STEP).start()
    shop.feed(daemon)
    flags = ("--slo", "latency_ms", "--max", 200, "--scope", scope, "--csv", "-")
    rows = list(csv.DictReader(io.StringIO(fleetstate("replay", "-", *flags, input=shop.simulated()).stdout)))
    rows = [row for row in rows if row["time"] != rows[-1]["time"]]
    assert sum(bool(row["probability"]) for row in rows) > 400
    columns = {"probability": "percent-risk", "warning": "bool-warning", "value": "gauge-value"}
    for host in {row["host"] for row in rows}:
        for column, name in columns.items():
            scale = 100 if column == "probability" else 1
            own = [row for row in rows if row["host"] == host and row[column]]
            replayed = {int(row["time"]) + shop.STEP: scale * float(row[column]) for row in own}
            origin = host if scope == "host" else "fleet-all"
            published = daemon.values(f"{origin}/fleetstate-slo_shop/{name}")
            if column == "warning":
                replayed = {end: on for end, on in replayed.items() if on or end in published}
            assert published == pytest.approx(replayed, abs=1e-5)


def test_each_source_is_a_metric_and_counters_become_rates(collectd):
    daemon = collectd().start()
    for step in range(6):
        when = shop.END + 10 * step
        daemon.put(
            [("a/load/load", when, "1:2:3"), ("a/interface-eth0/if_octets", when, f"{50 * step}:{70 * step}")]
        )
    daemon.wait_until(shop.END + 30)
    wanted = {"load.load.shortterm": 1, "load.load.longterm": 3, "interface.if_octets.tx": 7}
    for name, mean in wanted.items():
        assert daemon.rows(f"fleet-all/fleetstate/fleet_metric-{name}")[2] == (shop.END + 30, 1, mean, 0)
    assert daemon.wait_for(lambda: daemon.status()["metrics"], "the status") == 5


def test_the_snippet_works_in_debians_own_configuration(collectd):
    stock = Path("/usr/share/doc/collectd-core/examples/collectd.conf")
    if not stock.exists():
        pytest.skip("this system leaves out packages' examples")
    own = re.sub(r"(?ms)^<Include.*?</Include>|^FQDNLookup.*?$", "", stock.read_text())
    own = own.replace("/var/lib/collectd/rrd", "$FOLDER/rrd")
    snippet = (SOURCE / "examples/fleetstate.conf").read_text()
    where = '<Plugin fleetstate>\nDataDir "$FOLDER/data"\n</Plugin>'
    daemon = collectd(None, f"{own}\n{snippet}\n{where}", interval=1, csv=False, write_threads=5).start()
    wanted = ["collector/load/load.rrd", "fleet-all/fleetstate/fleet_metric-load.load.shortterm.rrd"]
    daemon.wait_for(lambda: all((daemon.folder / "rrd" / name).exists() for name in wanted), "both kinds")
    assert not daemon.notifications()


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ('<SLO "a">\nMetrik "b"\n</SLO>', '<SLO "a">: unknown option Metrik; did you mean Metric?'),
        ('<SLO "a">\n</SLO>', 'SLO "a" needs a Metric'),
        ("Step -1", "Step"),
    ],
)
def test_a_bad_option_is_named_and_the_other_plugins_go_on(collectd, settings, complaint):
    daemon = collectd(settings, "LoadPlugin load", interval=0.1, csv=False).start()
    daemon.wait_for(lambda: any("load/load" in line for line in daemon.command("LISTVAL")), "the load plugin")
    assert f"[error] fleetstate: The plugin is off, and the others go on: {complaint}" in daemon.log()
    assert not (daemon.data / "models").exists()


@pytest.mark.parametrize(
    ("loading", "step"),
    [("<LoadPlugin fleetstate>\nInterval 7\n</LoadPlugin>", 7), ("LoadPlugin fleetstate\nInterval 7", 10)],
)
def test_config_shows_the_step_that_the_daemon_takes(collectd, fleetstate, loading, step):
    block = '<Plugin fleetstate>\nDataDir "$FOLDER/data"\n</Plugin>'
    daemon = collectd(None, f"{loading}\n{block}", csv=False).start()
    assert daemon.wait_for(daemon.status, "the status")["step"] == step
    assert f'Step "{step}s"' in fleetstate("config", daemon.config).stdout


def test_a_live_daemon_closes_the_last_step_when_values_stop(collectd):
    daemon = collectd(interval=0.2, write_threads=5).start()
    daemon.put([("a/load/gauge", shop.END + 0.01, 7)])
    daemon.wait_until(shop.END + 0.1)
    assert daemon.rows("fleet-all/fleetstate/fleet_metric-load.gauge")[0][1:] == (1, 7, 0)


def test_a_fleet_follows_its_clocks_when_all_of_them_are_set_back(collectd):
    daemon = collectd(interval=0.2).start()
    ahead = int(time.time()) + 3600
    daemon.put([("a/load/gauge", ahead + step / 5, 1) for step in range(9)])
    daemon.wait_until(ahead + 1)

    def has_followed():
        daemon.put([("b/load/gauge", "N", 2)])
        return "its clocks were set back" in daemon.log() and 0 < (daemon.status()["time"] or 0) < ahead

    daemon.wait_for(has_followed, "the corrected time")


def test_odd_names_give_distinct_identifiers(collectd, tmp_path):
    names = ["disk r/s", "disk r_s", "<b>", "=1+1", 'say "a"', "größe"]
    with open(tmp_path / "odd.csv", "w", newline="") as file:
        rows = [[shop.END + 10 * step, "a", *range(len(names))] for step in range(5)]
        csv.writer(file).writerows([["time", "host", *names], *rows])
    daemon = collectd().start()
    daemon.feed(tmp_path / "odd.csv")
    daemon.wait_until(shop.END + 20)
    files = (daemon.folder / "csv/fleet-all/fleetstate").glob("fleet_metric-*")
    assert sorted(float(file.read_text().splitlines()[1].split(",")[2]) for file in files) == [
        0,
        1,
        2,
        3,
        4,
        5,
    ]
