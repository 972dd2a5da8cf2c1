"""A real collectd that pages through real Alertmanagers."""

import json
import socket
import time
from datetime import datetime

import pytest
from daemons import wait_for
from prometheus import Alertmanager, running, stack, web_server

__all__ = ["stack"]

START = 1_700_006_400
LABELS = {"alertname": "FleetstateSLO", "kind": "slo", "fleet": "all", "slo": "checkout"}
SLO = '<SLO "checkout">\nMetric "app/gauge-latency"\nMax 200\nHorizon 20\nNotify "violations"\n</SLO>\n'


@pytest.fixture
def pager(stack):
    return stack(web_server())


@pytest.fixture
def manager(stack, pager):
    return stack(running(Alertmanager, pager))


def start(collectd, *urls, slo=SLO):
    addresses = " ".join(f'"{url}"' for url in urls)
    settings = f'Synchronous true\nAlertmanager {addresses}\nPageURL "http://mon/"\n'
    return collectd(settings + slo, interval=1).start()


def send(daemon, first, values):
    daemon.put(("web1/app/gauge-latency", START + first + i, value) for i, value in enumerate(values))
    daemon.wait_until(START + first + len(values) - 1)


def pages(pager):
    alerts = [alert for post in pager.posts for alert in json.loads(post.body)["alerts"]]
    return [(alert["status"], alert["labels"]["severity"]) for alert in alerts]


def sinks(daemon):
    path = daemon.data / "status.json"
    return json.loads(path.read_text())["sinks"] if path.exists() else []


def test_an_alert_is_kept_up_across_restarts_and_resolved_with_its_labels(collectd, manager, pager):
    daemon = start(collectd, manager.url)
    send(daemon, 0, [100] * 30 + [400] * 10)
    (alert,) = wait_for(manager.firing, "the alert")
    assert alert["labels"] == LABELS | {"severity": "critical"}
    assert "missed" in alert["annotations"]["summary"] and alert["annotations"]["limit"] == "200"
    assert alert["generatorURL"].startswith("http://mon/#fleet=all&slo=checkout")
    assert datetime.fromisoformat(alert["endsAt"]).timestamp() > time.time() + 300
    wait_for(lambda: manager.firing()[0]["endsAt"] > alert["endsAt"], "a later end")
    wait_for(lambda: pager.posts, "the page")

    daemon.stop()
    manager.stop()
    assert manager.start().firing() == []
    daemon.start()
    assert [one["labels"] for one in wait_for(manager.firing, "the alert again")] == [alert["labels"]]
    send(daemon, 40, [100] * 30)
    wait_for(lambda: pages(pager)[-1] == ("resolved", "critical"), "the end")
    assert manager.firing() == [] and {severity for _, severity in pages(pager)} == {"critical"}


def test_a_failure_resolves_the_warning_before_it(collectd, manager, pager):
    daemon = start(collectd, manager.url, slo=SLO.replace('Notify "violations"', ""))
    ramp = [100 + i % 3 + max(i - 150, 0) for i in range(260)]
    send(daemon, 0, ramp[:249])
    wait_for(lambda: pages(pager) == [("firing", "warning")], "the warning")
    wait_for(lambda: {"risk", "time_left"} <= set(manager.firing()[0]["annotations"]), "the time left")
    send(daemon, 249, ramp[249:])
    wait_for(lambda: len(pages(pager)) == 3, "the failure")
    assert sorted(pages(pager)[1:]) == [("firing", "critical"), ("resolved", "warning")]
    assert [alert["labels"]["severity"] for alert in manager.firing()] == ["critical"]


def test_two_daemons_give_one_page(collectd, manager, pager):
    daemons = [start(collectd, manager.url), start(collectd, manager.url + "/api/v2/alerts")]
    for daemon in daemons:
        send(daemon, 0, [100] * 30 + [400] * 10)
        daemon.wait_for(lambda d=daemon: [sink["sent"] for sink in sinks(d)] == [1], "the post")
    wait_for(lambda: pager.posts, "the page")
    daemons[0].kill()
    assert len(manager.firing()) == 1 and pages(pager) == [("firing", "critical")]


def test_an_slo_that_leaves_the_configuration_is_resolved(collectd, manager):
    daemon = start(collectd, manager.url)
    send(daemon, 0, [100] * 30 + [400] * 10)
    wait_for(manager.firing, "the alert")
    daemon.stop()
    daemon.settings = daemon.settings.replace(SLO, "")
    daemon.start()
    wait_for(lambda: manager.firing() == [], "the end")


def test_broken_servers_hold_up_nobody_and_show_in_status(collectd, stack, fleetstate):
    hanging = stack(socket.create_server(("127.0.0.1", 0)))
    rejecting = stack(web_server(lambda _: (400, b"bad alert")))
    down = stack(web_server(lambda _: (503, b"")))
    good = stack(web_server())
    with_login = rejecting.url.replace("//", "//me:s3cret@")
    daemon = start(collectd, f"http://127.0.0.1:{hanging.getsockname()[1]}", with_login, down.url, good.url)
    send(daemon, 0, [100] * 30 + [400] * 10 + [100] * 30)

    def counts():
        return [(sink["ok"], sink["sent"], sink["queued"], sink["dropped"]) for sink in sinks(daemon)[1:]]

    daemon.wait_for(lambda: counts() == [(False, 0, 0, 2), (False, 0, 2, 0), (True, 2, 0, 0)], "the status")
    status = fleetstate("status", "--data-dir", daemon.data).stdout
    assert f"Alertmanager {rejecting.url}" in status and "HTTP 400: bad alert" in status
    assert "s3cret" not in status + daemon.log() + (daemon.data / "status.json").read_text()
    assert rejecting.posts[0].headers["Authorization"].startswith("Basic ")

    # What was not sent outlasts a restart, and keeps its order.
    daemon.stop()
    down.answer, down.posts = good.answer, []
    daemon.start().wait_for(lambda: counts()[1] == (True, 2, 0, 0), "the queue")
    alerts = [alert for post in down.posts for alert in json.loads(post.body)]
    ends = [alert["endsAt"] for alert in alerts if alert["labels"]["severity"] == "critical"]
    assert [datetime.fromisoformat(end).timestamp() > time.time() for end in ends] == [True, False]
