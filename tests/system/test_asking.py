"""The commands that ask a running daemon, or ask something of it."""

import json
import re
import time

import pytest
import shop

GOOD, BAD = [100] * 10, [300] * 10


@pytest.fixture
def ask(fleetstate):
    def run(daemon, *arguments, status=0):
        return fleetstate(*arguments, "--data-dir", daemon.data, status=status)

    return run


def settle(daemon):
    last = max(daemon.values("fleet-all/fleetstate/fleet_hosts"))
    daemon.wait_for(lambda: (daemon.status() or {}).get("time") == last, "the status")


def test_a_healthy_service_is_ok_after_an_hour_and_still_alerts(collectd, ask):
    daemon = collectd(f"Synchronous true\n{shop.SLO}", interval=shop.STEP).start()
    now = shop.latency(daemon, shop.END, [100, 101, 102] * 2)
    settle(daemon)
    assert ask(daemon, "check", status=3).stdout.startswith("FLEETSTATE UNKNOWN - shop: not trained")
    now = shop.latency(daemon, now, [100 + i % 7 for i in range(10)])
    settle(daemon)
    assert max(daemon.values(shop.RISK).values()) < 5
    assert "the risk rests on" in ask(daemon, "status").stdout
    assert "(a guess)" in ask(daemon, "check").stdout
    shop.latency(daemon, now, BAD)
    settle(daemon)
    assert ask(daemon, "check", status=2).stdout.startswith("FLEETSTATE CRITICAL - shop: missed")
    assert ask(daemon, "check", "--max-age", 0.001, status=3).stdout.startswith("FLEETSTATE UNKNOWN")
    daemon.stop()
    assert "not running" in ask(daemon, "check", status=3).stdout
    assert "not running" in ask(daemon, "status").stdout
    daemon.start().wait_for(lambda: not daemon.status()["time"], "the new status")
    assert "SLO shop: FAILURE\n" in ask(daemon, "status").stdout


def test_status_check_and_hosts_of_a_trained_daemon(collectd, ask):
    each = shop.SLO.replace('"shop"', '"each"').replace("Max 200", 'Max 200\nScope "host"\nClassifier "nb"')
    daemon = collectd(shop.SETTINGS + each, interval=shop.STEP).start()
    shop.feed(daemon)
    settle(daemon)
    text = ask(daemon, "status").stdout
    assert len(text.splitlines()) <= 24 and "5 reporting" in text and "% risk within 30m" in text
    fleet = json.loads(ask(daemon, "status", "--json").stdout)["fleets"][0]
    risk = daemon.values(shop.RISK)[fleet["time"]]
    assert 100 * fleet["slos"][0]["probability"] == pytest.approx(risk, rel=1e-3)
    rules = ask(daemon, "status", "--states").stdout
    assert all(state["rule"] in rules for state in fleet["states"]["states"])

    level = ["OKAY", "WARNING", "FAILURE"].index(fleet["slos"][0]["condition"])
    performance = ask(daemon, "check", "--slo", "shop", status=level).stdout.split(" | ")[1]
    assert re.fullmatch(r"'shop_risk'=[\d.]+%;;;0;100 'shop_value'=[\d.]+;;200\.0+\n", performance)

    hosts = [line.split("\t") for line in ask(daemon, "hosts").stdout.splitlines()]
    published = [
        daemon.values(f"{host}/fleetstate-slo_each/percent-risk")[fleet["time"]] for host, *_ in hosts
    ]
    assert len(hosts) == 5 and published == pytest.approx(sorted(published), rel=1e-3)
    assert json.loads(ask(daemon, "hosts", "--top", 1, "--json").stdout)["hosts"][0]["host"] == hosts[0][0]
    assert 'Scope "host"' in ask(daemon, "hosts", "--slo", "shop", status=1).stderr
    assert 'nearest: "each"' in ask(daemon, "hosts", "--slo", "eech", status=1).stderr

    ask(daemon, "relearn", "--since", shop.END)
    shop.latency(daemon, shop.END + shop.STEP, GOOD)
    settle(daemon)
    assert not daemon.status()["slos"][0]["ready"]
    daemon.stop()
    assert "not running" in ask(daemon, "hosts", status=1).stderr


def test_a_violation_alerts_only_if_it_outlasts_the_silence(collectd, ask):
    settings = f"Synchronous true\n{shop.SLO}".replace("Max 200", "Max 200\nTarget 90")
    daemon = collectd(settings, interval=shop.STEP).start()
    now = shop.latency(daemon, shop.END, GOOD)
    assert "Silent until" in ask(daemon, "silence", "2h").stdout
    now = shop.latency(daemon, now, BAD)
    settle(daemon)
    assert "Silenced until" in ask(daemon, "status").stdout
    assert not daemon.notifications() and daemon.status()["slos"][0]["budget_left"] == 100
    daemon.stop()
    now = shop.latency(daemon.start(), now, BAD)
    assert not daemon.notifications()
    shop.latency(daemon, now, BAD)
    assert daemon.wait_for(lambda: shop.severities(daemon), "the alert") == ["FAILURE"]


def test_a_silence_holds_after_a_pause_that_is_longer_than_it(collectd, ask):
    daemon = collectd(f"Synchronous true\n{shop.SLO}", interval=shop.STEP).start()
    now = shop.latency(daemon, shop.END, GOOD)
    daemon.stop()
    ask(daemon, "silence", "2h")
    now = shop.latency(daemon.start(), now + 86400, BAD)
    settle(daemon)
    assert not daemon.status()["notices"]
    shop.latency(daemon, now, BAD + BAD)
    assert daemon.wait_for(lambda: shop.severities(daemon), "the alert") == ["FAILURE"]


def test_a_silence_that_ran_out_before_values_came_hides_nothing(collectd, ask):
    daemon = collectd(shop.SLO.replace("Max 200", "Max 200\nHits 1"), interval=0.1).start()
    daemon.wait_for(daemon.status, "the status")
    ask(daemon, "silence", 2)
    time.sleep(2)
    daemon.put([("web/csv/gauge-latency_ms", "N", 300)])
    assert daemon.wait_for(lambda: shop.severities(daemon), "the alert", 20) == ["FAILURE"]


def test_a_fleet_without_hosts_has_no_state_and_is_not_ok(collectd, ask):
    daemon = collectd('Synchronous true\nHost "web"', interval=shop.STEP).start()
    now = shop.latency(daemon, shop.END, [100 + i % 7 for i in range(150)])
    settle(daemon)
    assert "state 1" in ask(daemon, "check").stdout
    daemon.put([("other/load/gauge", now + shop.STEP * i, 1) for i in range(40)])
    daemon.wait_until(now + shop.STEP * 36)
    settle(daemon)
    assert "fleet all: no host reports" in ask(daemon, "check", status=3).stdout
    assert max(daemon.values(shop.STATE)) < now + shop.STEP * 20


def test_a_request_waits_for_the_daemon_and_a_broken_one_is_set_aside(collectd, ask):
    daemon = collectd(f"Synchronous true\n{shop.SLO}", interval=shop.STEP).start()
    daemon.stop()
    assert "takes this up when it starts" in ask(daemon, "silence", "1w").stdout
    (daemon.data / "request-1.json").write_text("{")
    now = shop.latency(daemon.start(), shop.END, BAD)
    assert not daemon.notifications() and (daemon.data / "request-1.json.aside").exists()
    ask(daemon, "silence", 0)
    shop.latency(daemon, now, BAD)
    assert daemon.wait_for(lambda: shop.severities(daemon), "the alert") == ["FAILURE"]


def test_without_a_daemon_the_commands_say_where_they_looked(fleetstate, tmp_path):
    for command in (["status"], ["hosts"], ["silence", "1h"], ["relearn", "--since", "-1h"]):
        assert f"{tmp_path}/status.json" in fleetstate(*command, "--data-dir", tmp_path, status=1).stderr
    assert fleetstate("check", "--data-dir", tmp_path, status=3).stdout.startswith("FLEETSTATE UNKNOWN")
    fleetstate("check", "--no-such-flag", status=3)
    assert not list(tmp_path.iterdir())
