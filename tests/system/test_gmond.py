"""The module inside a real gmond."""

import json
import os
import re
import signal
import subprocess
from pathlib import Path
from urllib.parse import parse_qs

import pytest
from daemons import host_environment
from ganglia import LEARNING, NODES, START, cluster, dump, hold, host, metric, shop, warm_shop
from prometheus import stack, web_server

__all__ = ["stack"]


def test_risk_and_state_reach_gmetads_files(site, fleetstate):
    gmond, gmetad = warm_shop(site)

    def stored(name):
        return gmetad.stored(f"shop/collector/fleetstate.{name}") or [-1]

    hold(gmond, 20)
    mean = sum(shop(20, node)["load_one"] for node in NODES) / len(NODES)
    gmetad.wait_for(lambda: stored("all.mean.load_one")[-2:] == pytest.approx([mean] * 2), "the mean")
    gmetad.wait_for(lambda: 0 <= stored("slo_checkout.risk")[-1] < 20, "a low risk")
    gmetad.wait_for(lambda: stored("all.states.state")[-1] in range(1, 9), "a state")
    calm = stored("all.states.state")[-1]
    hold(gmond, 55)
    gmetad.wait_for(lambda: stored("slo_checkout.risk")[-1] > 80, "a high risk")
    gmetad.wait_for(lambda: stored("all.states.state")[-1] in set(range(1, 9)) - {calm}, "another state")
    gmond.wait_for(lambda: "FAILURE checkout" in gmond.log(), "the failure")
    gmetad.wait_for(lambda: stored("slo_checkout.warning")[-1] == 1, "the warning")

    ours = {name: facts for (node, name), facts in gmond.metrics().items() if node == "collector"}
    assert all(facts["TITLE"] and facts["DESC"] and "fleetstate" in facts["GROUP"] for facts in ours.values())
    assert ours["fleetstate.slo_checkout.risk"]["UNITS"] == "%"
    assert ours["fleetstate.all.deviation.latency"]["UNITS"] == "s"
    assert gmond.value("running") == 1 and gmond.value("all.hosts.reporting") == 3

    # The status is written a little after the notification.
    gmond.wait_for(
        lambda: "checkout: FAILURE" in fleetstate("status", "--data-dir", gmond.data).stdout, "the status"
    )
    assert "checkout" in fleetstate("check", "--data-dir", gmond.data, status=2).stdout
    assert "checkout" in fleetstate("report", "--data-dir", gmond.data, "-o", "-").stdout
    assert gmond.stop() == 0
    assert (gmond.data / "models").owner() == "nobody"
    # What we published is no input, to the next warm start either.
    frames = fleetstate("aggregate", gmetad.rrds).stdout.splitlines()[1:]
    assert {line.split(",")[1] for line in frames} == set(shop(0, "web1"))


def replayed(server, seconds, values=shop):
    """A server with a dump for each second, and the settings that take them as fast as they come."""
    dumps = [
        dump(cluster("shop", *(host(node, **values(when, node)) for node in NODES), when=when))
        for when in range(START, START + seconds)
    ]
    return f'Synchronous true\nGanglia "{server(*dumps).address}"\nGangliaInterval 0.01\nLateness 2\n'


def test_collectd_and_ganglia_give_the_same_answers(site, server, collectd):
    def values(when, node):
        """States prefer metrics whose names they know, and these are known under neither daemon's."""
        return dict(zip(("first", "second", "latency"), shop(when, node).values(), strict=True))

    seconds = 473
    settings = LEARNING + 'Publish "first"\n'
    gmond = site.gmond(replayed(server, seconds, values) + settings).start()
    polling = collectd(replayed(server, seconds, values) + settings, interval=1).start()
    # The same metrics, as collectd names them.
    native = collectd("Synchronous true\n" + re.sub('"(latency|first)"', r'"x/gauge-\1"', settings))
    native.start().put(
        [
            (f"{node}/x/gauge-{name}", when, value)
            for when in range(START, START + seconds)
            for node in NODES
            for name, value in values(when, node).items()
        ],
        interval=1,
    )
    polling.wait_until(START + seconds)
    native.wait_until(START + seconds)
    for name in ("slo_checkout/percent-risk", "slo_checkout/bool-warning", "states/gauge-state"):
        wanted = native.values(f"fleet-all/fleetstate-{name}")
        assert len(set(wanted.values())) > 1
        assert polling.values(f"fleet-all/fleetstate-{name}") == wanted
        last = pytest.approx(wanted[START + seconds], abs=1e-6)
        ours = re.sub("/.*-", ".", name).replace("states", "all.states")
        gmond.wait_for(lambda ours=ours, last=last: gmond.value(ours) == last, f"the last {ours}")

    told = [f"{each.severity} {each.message}" for each in polling.notifications()]
    gmond.wait_for(lambda: told[-1] in gmond.log(), "the last notification")
    assert re.findall(r"fleetstate: ((?:OKAY|WARNING|FAILURE) .*)", gmond.log()) == told
    assert [each.severity for each in native.notifications()] == [line.split()[0] for line in told]


def outage(when, node):
    return {"latency": 9 if node == "web2" and START + 5 <= when < START + 12 else 0.1}


def slo(name="checkout", extra=""):
    return f'Step 1\n<SLO "{name}">\nMetric "latency"\nMax 1\n{extra}\n</SLO>\n'


def test_a_notification_reaches_syslog_a_command_and_ganglia_web(site, server):
    program, heard = site.folder / "page me; now", site.folder / "heard"
    program.write_text(f"#!/bin/sh\nenv | grep ^FLEETSTATE_ >>{heard}\necho >>{heard}\nexit 3\n")
    program.chmod(0o755)
    heard.touch()
    heard.chmod(0o666)
    events = []

    def take_event(connection):
        request = connection.recv(65536).decode()
        assert request.startswith("POST /api/events.php?token=t HTTP/1.0\r\n")
        events.append({name: value for name, (value,) in parse_qs(request.split("\r\n\r\n")[1]).items()})
        verdict = {"status": "error", "message": "Events are readonly"} if events[1:] else {"status": "ok"}
        connection.sendall(b"HTTP/1.0 200 OK\r\n\r\n" + json.dumps(verdict, separators=",:").encode())

    name = "$(a):b&c"
    url = f"http://{server(take_event).address}/api/events.php?token=t"
    settings = f'NotifyCommand "{program}"\nEventsURL "{url}"\n' + replayed(server, 30, outage) + slo(name)
    gmond = site.gmond(settings).start()
    gmond.wait_for(lambda: "took no event" in gmond.log(), "the second event")
    gmond.wait_for(lambda: gmond.log().count("exited with status 3") == 2, "the second call")

    failure, okay = (
        dict(line.removeprefix("FLEETSTATE_").split("=", 1) for line in call.splitlines())
        for call in heard.read_text().split("\n\n")[:2]
    )
    assert (failure["SEVERITY"], okay["SEVERITY"]) == ("FAILURE", "OKAY")
    assert (failure["SLO"], failure["HOST"], failure["LIMIT"]) == (name, "fleet-all", "1")
    assert f"NotifyCommand: {program} exited with status 3" in gmond.log()
    daemon_error = 27
    assert any(
        line.startswith(f"<{daemon_error}>") and line.endswith(f"FAILURE {failure['MESSAGE']}")
        for line in gmond.syslog
    )
    assert events[0] == {
        "action": "add",
        "start_time": failure["TIME"],
        "summary": "  a  b c FAILURE",
        "description": failure["MESSAGE"],
        "host_regex": r"fleetstate\.|\/shop\/",
    }
    assert gmond.log().count("took no event") == 1 and "Events are readonly" in gmond.log()


@pytest.mark.slow
def test_templates_ratios_findings_and_alertmanager(site, server, stack):
    def values(when, node):
        past = when - START
        if node == "web2" and past > 30:
            return {}
        return {"queue_mail": past + past % 3 / 10, "errors": 1, "requests": 1000}

    manager = stack(web_server())
    settings = f"""
        Alertmanager "{manager.url}"
        Step 1
        <Findings>
          Notify "silent"
        </Findings>
        <SLO "queue-$1">
          Metric "/^queue_(.*)/"
          Max 420
          Horizon 60
        </SLO>
        <SLO "errors">
          Bad "errors"
          Total "requests"
          Max 0.5
        </SLO>
    """
    gmond = site.gmond(replayed(server, 400, values) + settings).start()
    gmond.wait_for(lambda: 10 < (gmond.value("slo_queue-mail.eta") or 0) < 35, "the time left")
    gmond.wait_for(lambda: gmond.value("all.findings.silent") == 1, "the finding")
    assert gmond.value("slo_errors.value") == pytest.approx(0.001)
    assert gmond.metrics()["collector", "fleetstate.slo_queue-mail.eta"]["UNITS"] == "s"

    def alerted(**labels):
        alerts = [alert for post in manager.posts for alert in json.loads(post.body)]
        return any(labels.items() <= alert["labels"].items() for alert in alerts)

    gmond.wait_for(lambda: alerted(slo="queue-mail") and alerted(finding="silent", host="web2"), "alerts")


@pytest.mark.slow
def test_a_command_that_hangs_is_ended_and_never_holds_up_the_exit(site, server):
    program, children = site.folder / "hang", site.folder / "children"
    program.write_text(f"#!/bin/sh\necho $$ >>{children}\nexec sleep 100\n")
    program.chmod(0o755)
    children.touch()
    children.chmod(0o666)
    gmond = site.gmond(f'NotifyCommand "{program}"\n' + replayed(server, 30, outage) + slo()).start()
    gmond.wait_for(lambda: len(children.read_text().split()) == 2, "the second call")
    assert "was ended after 30s" in gmond.log() and gmond.stop() == 0
    first, second = map(int, children.read_text().split())
    assert not Path(f"/proc/{first}").exists()
    os.kill(second, signal.SIGKILL)  # it was left to finish


def test_odd_names_stay_apart_and_hosts_have_their_own_answers(site, server):
    names = ["disk r/s", "disk r_s", "<b>", "größe", "grüße", "x" * 600]

    def at(when):
        metrics = [metric(name, number, units="a&b") for number, name in enumerate(names)]
        return dump(cluster("shop", host("a b", *metrics, latency=9), host("a_b", latency=0), when=when))

    polled = server(*map(at, range(START, START + 9)))
    settings = f'Ganglia "{polled.address}"\nGangliaInterval 0.01\n' + slo(extra='Scope "host"')
    gmond = site.gmond(settings).start()
    gmond.wait_for(lambda: gmond.value("all.health.dropped_overload") == 0, "the first step")
    ours = {name: float(facts["VAL"]) for (_, name), facts in gmond.metrics().items()}
    assert all(re.fullmatch(r"[\w.-]{1,200}", name, re.ASCII) for name in ours)
    assert sorted(value for name, value in ours.items() if ".mean." in name) == [0, 1, 2, 3, 4, 4.5, 5]
    assert sorted(value for name, value in ours.items() if ".violated.a_b" in name) == [0, 1]


@pytest.mark.parametrize(
    ("settings", "overall", "cause"),
    [
        ("Stepp 5", "", "line 2: unknown option Stepp; did you mean Step?"),
        ('Ganglia "a:99999"', "", 'line 2: Ganglia: "a:99999" is not an address'),
        ('EventsURL "ftp://localhost/"', "", "EventsURL must look like"),
        ("", "mute = yes", 'gmond needs "mute = no"'),
    ],
)
def test_a_fault_turns_off_the_module_and_not_gmond(site, settings, overall, cause):
    gmond = site.gmond(settings, overall=overall).start()
    assert cause in gmond.log() and "The module is off" in gmond.log()
    if not overall:
        gmond.wait_for(lambda: gmond.value("running") == 0, "the module's own metric")


def test_the_module_comes_back_when_gmond_reloads(site):
    gmond = site.gmond("Step 1").start()
    gmond.gmetric("web1", "load_one", 1)
    gmond.wait_for(lambda: gmond.value("all.mean.load_one") == 1, "the first answer")
    gmond.process.send_signal(signal.SIGHUP)
    gmond.wait_for(lambda: b"web1" not in (gmond.download() or b"web1"), "the reload")
    gmond.gmetric("web1", "load_one", 2)
    gmond.wait_for(lambda: gmond.value("all.mean.load_one") == 2, "the next answer")


def test_listing_the_metrics_starts_nothing(site):
    gmond = site.gmond("")
    command = ["/usr/sbin/gmond", "-m", "-c", gmond.config]
    listing = subprocess.run(command, capture_output=True, text=True, check=True, env=host_environment())
    assert "fleetstate.running" in listing.stdout and not any(gmond.data.iterdir())
