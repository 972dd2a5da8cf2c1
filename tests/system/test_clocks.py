"""Wrong clocks, pauses and hosts that stop, in a real collectd and at the wall's pace."""

import resource
import subprocess
import time

import pytest
from daemons import BUILD, SOURCE

HOUR, YEAR = 3600, 365 * 86400
SLO = '<SLO "checkout">\nMetric "web/gauge"\nMax 100\n</SLO>'


class Hosts:
    """Senders that keep the daemon's Interval."""

    def __init__(self, daemon):
        self.daemon, self.interval = daemon, daemon.interval
        self.now = time.time() // self.interval * self.interval + self.interval / 4

    def wait(self):
        self.now += self.interval
        time.sleep(max(self.now - time.time(), 0))

    def send(self, errors, value=1):
        """One step. `errors` gives the error of each host's clock, or of one series'."""
        self.wait()
        named = {name if "/" in name else f"{name}/web/gauge": error for name, error in errors.items()}
        self.daemon.put([(name, self.now + error, value) for name, error in named.items()])

    def send_until(self, errors, condition, what, value=1):
        self.daemon.wait_for(lambda: self.send(errors, value) or condition(), what)

    def means(self):
        return self.daemon.rows("fleet-all/fleetstate/fleet_metric-web.gauge")

    def has_failed(self):
        return any(
            one.severity == "FAILURE" and one.instance == "slo_checkout"
            for one in self.daemon.notifications()
        )


@pytest.fixture
def hosts(collectd):
    return Hosts(collectd(SLO, interval=0.1).start())


@pytest.mark.parametrize("lead", [2 * HOUR, YEAR])
def test_a_host_that_is_ahead_and_alone_blinds_nobody(hosts, lead):
    for _ in range(5):
        hosts.send({"a": lead})
    hosts.daemon.wait_for(lambda: "a is " in hosts.daemon.log(), "its name in the log")
    hosts.daemon.stop()
    hosts.daemon.start()
    hosts.send_until({"a": lead, "b": 0, "c": 0}, hosts.has_failed, "the violation", value=500)
    assert max(row[0] for row in hosts.means()) < time.time() + 1
    assert {row[1] for row in hosts.means()} == {2}


def test_a_series_that_is_ahead_blinds_no_other(hosts):
    hosts.send_until({"a/odd/gauge": HOUR, "a": 0}, hosts.has_failed, "the violation", value=500)
    hosts.send_until(
        {"a/odd/gauge": HOUR, "a": 0}, lambda: "ahead of its others" in hosts.daemon.log(), "the log"
    )
    assert max(row[0] for row in hosts.means()) < time.time() + 1


def test_of_two_hosts_the_one_behind_is_left_out_and_named_once(hosts):
    hosts.send_until({"a": -HOUR, "b": 0}, lambda: len(hosts.means()) > 15, "some steps")
    assert hosts.means()[-1][0] > time.time() - 60
    assert hosts.daemon.log().count("a sends values that are") == 1
    assert "b is" not in hosts.daemon.log()


def test_the_fleet_follows_when_all_senders_go_back(hosts):
    hosts.send_until({"a": 0, "b": 0}, hosts.means, "a step")
    # collectd's cache refuses these, but its writers get them.
    hosts.send_until({"a": -HOUR, "b": -HOUR}, hosts.has_failed, "the violation", value=500)
    assert "its clocks were set back" in hosts.daemon.log()


def test_backlogs_that_are_sent_in_turn_all_count(collectd):
    hosts = Hosts(collectd(f"Lateness 1\n{SLO}", interval=0.1).start())
    names = dict.fromkeys("abcdef", 0)
    hosts.send_until(names, hosts.means, "a step")
    missed = []
    for _ in range(40):
        hosts.wait()
        missed.append(hosts.now)
    for name in names:
        hosts.daemon.put([(f"{name}/web/gauge", when, 1 if name < "e" else 1000) for when in missed])
        time.sleep(0.1)
    hosts.daemon.wait_until(missed[-1])
    assert [row[1:3] for row in hosts.means() if row[0] > missed[0]][:40] == [(6, 334)] * 40
    assert hosts.has_failed()


def test_a_loss_outlasts_forget_and_a_restart_until_it_is_retired(collectd, fleetstate):
    hosts = Hosts(collectd("Forget 1", interval=0.1).start())
    daemon = hosts.daemon

    def counts():
        return [row[1:] for row in daemon.rows("fleet-all/fleetstate/fleet_hosts")]

    hosts.send_until({"web1": 0, "web2": 0}, counts, "a step")
    hosts.send_until({"web1": 0}, lambda: counts().count((1, 1)) > 15, "Forget to pass")
    daemon.stop()
    before = len(counts())
    daemon.start()
    hosts.send_until({"web1": 0}, lambda: (1, 1) in counts()[before:], "the loss")
    fleetstate("retire", "web2", "--data-dir", daemon.data)
    hosts.send_until({"web1": 0}, lambda: counts()[-1] == (1, 0), "the retirement")


@pytest.mark.slow
def test_a_reboot_sets_off_no_threshold_for_missing_values(collectd):
    thresholds = next(SOURCE.glob("examples/**/threshold.conf")).read_text()
    hosts = Hosts(collectd(SLO, thresholds, interval=1, csv=False).start())
    silent = set()
    for step in range(42):
        hosts.send(dict.fromkeys("abcd" if step // 6 % 2 else "abcde", 0))
        silent.add((hosts.daemon.status() or {}).get("silent"))
    assert 1 in silent
    assert not [one.message for one in hosts.daemon.notifications() if one.severity != "OKAY"]


@pytest.mark.parametrize(
    ("pattern", "refusal"),
    [
        (r"(|)(\\1\\1)*", None),
        ("a{1,32767}", None),
        ("(" * 22 + "a" + ")+" * 22, None),
        (r"(a*)*(a*)*(a*)*\\1\\2\\3b", None),
        ("((a{255}){255}){255}", "too large"),
        ("(" * 30000 + "a" + ")" * 30000, "nests too deeply"),
    ],
    ids=range(6),
)
def test_no_pattern_takes_much_memory_or_time(tmp_path, pattern, refusal):
    (tmp_path / "conf").write_text(f'<Plugin fleetstate>\nHost "/{pattern}/" "/^a/"\n</Plugin>\n')
    (tmp_path / "in.csv").write_text(
        "time,host,m\n" + "".join(f"{1700000000 + t},{'a' * 100},1\n" for t in range(3))
    )
    done = subprocess.run(
        [BUILD / "fleetstate", "aggregate", tmp_path / "in.csv", "--config", tmp_path / "conf"],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (5, 5)),
    )
    assert done.returncode > 0 and refusal in done.stderr if refusal else done.returncode == 0, done.stderr
