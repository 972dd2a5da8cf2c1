"""The shipped examples in a real collectd, with only their paths and addresses replaced."""

import getpass
import json
import os
import re
import shutil
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from daemons import SOURCE, wait_for
from published import SETTINGS, story

EXAMPLES = SOURCE / "examples/notifications"
START = 1_700_006_400
# The exec plugin refuses to run anything as root.
USER = "nobody" if os.geteuid() == 0 else getpass.getuser()


def example(name, replacements=()):
    text = (EXAMPLES / name).read_text()
    for old, new in dict(replacements).items():
        assert old in text
        text = text.replace(old, new)
    return text


def miss_and_recover(daemon):
    daemon.put(story(START, 121, [range(60, 70)]))
    daemon.wait_for(lambda: "OKAY" in [one.severity for one in daemon.notifications()], "the recovery")
    sent = daemon.notifications()
    assert [one.severity for one in sent if one.severity != "WARNING"] == ["FAILURE", "OKAY"]
    return sent


def threshold_alarms(daemon):
    """The identifier and severity of each, but for the OKAY that greets a new value."""
    pattern = r"severity = (\w+), .*type = (\w+),(?: type_instance = (\w+),)? message = Host"
    alarms = []
    for severity, kind, instance in re.findall(pattern, daemon.log()):
        if severity != "OKAY" or (instance or kind) in dict(alarms):
            alarms.append((instance or kind, severity))
    return alarms


def test_threshold_on_risk_budget_and_silent_hosts(collectd):
    daemon = collectd(SETTINGS, example("threshold.conf")).start()
    samples = list(story(START, 341, [range(step, step + 12) for step in range(60, 300, 40)]))
    daemon.put(sample for sample in samples if sample[1] <= START + 500)
    daemon.wait_until(START + 500)
    assert threshold_alarms(daemon) == []
    later = [sample for sample in samples if sample[1] > START + 500]
    daemon.put(sample for sample in later if sample[1] < START + 2900 or "web3" not in sample[0])
    daemon.wait_until(START + 3350)
    alarms = threshold_alarms(daemon)
    assert [severity for name, severity in alarms if name == "budget_left"] == ["WARNING", "FAILURE"]
    assert [severity for name, severity in alarms if name == "smoothed"][:2] == ["WARNING", "OKAY"]
    assert ("fleet_hosts", "WARNING") in alarms


@pytest.mark.slow
def test_threshold_is_quiet_while_a_host_reboots(collectd):
    settings = '<SLO "checkout">\nMetric "app/gauge-latency"\nMax 200\n</SLO>'
    daemon = collectd(settings, example("threshold.conf"), interval=1).start()
    start = int(time.time()) + 1
    for second in range(14):
        wait_for(lambda due=start + second: time.time() >= due, "the next second")
        hosts = range(4 if 4 <= second < 11 else 5)
        daemon.put((f"web{host}/app/gauge-latency", start + second, 100) for host in hosts)
    assert max(row[2] for row in daemon.rows("fleet-all/fleetstate/fleet_hosts")) == 1
    assert [one for one in daemon.notifications() if one.severity != "OKAY"] == []


def test_threshold_notices_that_fleetstate_is_silent(collectd):
    daemon = collectd(SETTINGS.replace("Step 10", ""), example("threshold.conf"), interval=1).start()
    daemon.put((f"web1/app/gauge-{name}", START + i, 1) for i in range(5) for name in ("latency", "cpu"))
    daemon.wait_for(lambda: "has not been updated" in daemon.log(), "the alarm")
    (alarm,) = [one for one in daemon.notifications() if one.severity != "OKAY"]
    assert alarm.severity == "FAILURE" and "slo_checkout/bool-ready has not been updated" in alarm.message


def test_exec_gives_a_command_the_message_and_its_causes(collectd):
    paths = {
        '"nobody"': f'"{USER}"',
        "/usr/local/bin/page": "$FOLDER/page",
        '"/usr/bin/mail" "-s" "fleetstate" "root"': '"/usr/bin/tee" "-a" "$FOLDER/pages"',
    }
    daemon = collectd(SETTINGS, example("exec.conf", paths))
    pages = daemon.folder / "pages"
    pages.touch()
    pages.chmod(0o666)
    daemon.folder.chmod(0o755)
    shutil.copy(EXAMPLES / "page", daemon.folder)
    daemon.start().command(f'PUTNOTIF time={START} severity=failure plugin=df message="not ours"')
    lines = [f"{sent.severity} fleet-all: {sent.message}" for sent in miss_and_recover(daemon)]
    daemon.wait_for(lambda: all(line in pages.read_text() for line in lines), "the pages")
    text = pages.read_text()
    assert re.search(r"^cause 1: web2 .*writes", text, re.MULTILINE)
    assert "look at host web2\n" in text and "not ours" not in text


def test_notify_nagios_writes_results_for_the_shipped_service(collectd):
    daemon = collectd(SETTINGS, example("notify_nagios.conf", {"/var/spool/collectd": "$FOLDER"})).start()
    (daemon.folder / "nagios.cmd").touch()
    codes = {"OKAY": 0, "WARNING": 1, "FAILURE": 2}
    (service,) = re.findall(r"service_description +(\S+)", example("nagios.cfg"))
    expected = [
        f"PROCESS_SERVICE_CHECK_RESULT;fleet-all;{service};{codes[sent.severity]};{sent.message}"
        for sent in miss_and_recover(daemon)
    ]
    daemon.stop()
    assert re.findall(r"\[\d+\] (.*)", (daemon.folder / "nagios.cmd").read_text()) == expected


@pytest.mark.slow
def test_a_real_nagios_pages_its_contact(collectd):
    paths = {'"nagios"': f'"{USER}"', "/usr/local/bin": "$FOLDER", "/var/lib/nagios4/rw": "$FOLDER"}
    daemon = collectd(SETTINGS, example("nagios.conf", paths))
    folder = daemon.folder
    shutil.copy(EXAMPLES / "to-nagios", folder)
    shutil.chown(folder, USER)
    (folder / "objects.cfg").write_text(
        example("nagios.cfg")
        + f"""
        define command {{
          command_name note
          command_line /bin/echo "$SERVICESTATE$ $SERVICEOUTPUT$" >>{folder}/pages
        }}
        define contact {{
          contact_name someone
          host_notification_commands note
          service_notification_commands note
          service_notification_options w,c,r
        }}
        define contactgroup {{
          contactgroup_name admins
          members someone
        }}
        """
    )
    files = ("log", "status", "lock", "temp", "object_cache", "state_retention")
    settings = {f"{name}_file": folder / f"nagios.{name}" for name in files} | {
        "cfg_file": folder / "objects.cfg",
        "command_file": folder / "nagios.cmd",
        "query_socket": folder / "nagios.qh",
        "check_result_path": folder,
        "temp_path": folder,
        "nagios_user": USER,
        "nagios_group": "nogroup" if USER == "nobody" else folder.group(),
        "check_external_commands": 1,
        "check_for_updates": 0,
        "use_syslog": 0,
    }
    (folder / "nagios.cfg").write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
    with subprocess.Popen(["/usr/sbin/nagios4", folder / "nagios.cfg"]) as nagios:
        try:
            wait_for((folder / "nagios.cmd").is_fifo, "Nagios", 20)
            samples = list(story(int(time.time()) // 10 * 10 - 1210, 121, [range(60, 70)]))
            pages = folder / "pages"
            # Page by page, since collectd runs the scripts of a burst in any order.
            pages.touch()
            shutil.chown(pages, USER)
            daemon.start().put(samples[: 55 * 12])
            for first in range(55 * 12, len(samples), 12):
                daemon.put(samples[first : first + 12])
                daemon.wait_until(samples[first][1])
                sent = len(daemon.notifications())
                wait_for(lambda n=sent: pages.read_text().count("\n") >= n, "the next page")
            wait_for(lambda: "OK checkout" in pages.read_text(), "the recovery")
            assert re.search("CRITICAL checkout: missed.*web2", pages.read_text())
        finally:
            nagios.terminate()


def test_write_http_posts_each_notification_with_its_causes(collectd, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    alerts = []

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            alerts.extend(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            daemon = collectd(SETTINGS, example("write_http.conf", {":8080": f":{server.server_port}"}))
            sent = miss_and_recover(daemon.start())
            daemon.stop()
        finally:
            server.shutdown()
    received = [(alert["labels"]["severity"], alert["annotations"]["summary"]) for alert in alerts]
    assert received == [(one.severity, one.message) for one in sent]
    assert alerts[0]["labels"]["instance"] == "fleet-all"
    assert alerts[0]["annotations"]["cause_host_1"] == "web2"
