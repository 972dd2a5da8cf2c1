"""The incident journal of a real collectd, and the commands that read and mark it."""

import json
import os
import random
import resource
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest
from daemons import BUILD

START, STEP = 1_700_000_040, 60
HOSTS = "web1", "web2", "web3", "db1", "db2", "db3"
USUAL = {"cpu": 30, "disk": 100, "latency": 100}
SETTINGS = """
    Synchronous true
    <States>
      Enable false
    </States>
    <SLO "shop">
      Metric "app/gauge-latency"
      Max 200
      Horizon 0
      Target 99
      BudgetPeriod "1d"
      Notify "violations"
    </SLO>
"""


class Shop:
    """Feeds a daemon six hosts, whose latency is past its limit while one has a fault."""

    def __init__(self, daemon, fleetstate):
        self.daemon, self.fleetstate = daemon, fleetstate
        self.now, self.random = START, random.Random(1)

    def samples(self, steps, host=None, metric=None):
        for _ in range(steps):
            for each in HOSTS:
                for name, level in USUAL.items():
                    faulty = (each, name) == (host, metric) or (host and name == "latency")
                    yield each, name, self.now, round(level * self.random.gauss(3 if faulty else 1, 0.03), 2)
            self.now += STEP

    def run(self, *stretch):
        self.daemon.put([(f"{h}/app/gauge-{m}", time, value) for h, m, time, value in self.samples(*stretch)])

    def fault(self, host, metric):
        self.run(10, host, metric)
        self.run(30)

    def ask(self, *arguments, **options):
        return self.fleetstate(*arguments, "--data-dir", self.daemon.data, **options)

    def incidents(self, *flags):
        return json.loads(self.ask("incidents", "--json", *flags).stdout)["incidents"]

    def incident(self, number):
        return json.loads(self.ask("incident", number, "--json").stdout)

    def wait_for_ended(self, count):
        self.daemon.wait_for(
            lambda: sum(bool(i["to"]) for i in self.incidents()) == count, "the incidents", 10
        )

    def failures(self, count):
        def sent():
            return [n.message for n in self.daemon.notifications() if n.severity == "FAILURE"]

        self.daemon.wait_for(lambda: len(sent()) >= count, "the alerts")
        return sent()

    def budget(self):
        return self.daemon.status()["slos"][0]["budget_left"]

    def settle(self):
        self.daemon.wait_for(
            lambda: ((self.daemon.status() or {}).get("time") or 0) >= self.now - 3 * STEP, "the steps", 10
        )


@pytest.fixture
def shop(collectd, fleetstate):
    # A write past a limit on files' size is to fail, as on a full disk.
    wrapper = "sh", "-c", 'trap "" XFSZ; exec "$@"', "sh"
    made = Shop(collectd(SETTINGS, interval=STEP, csv=False).start(wrapper), fleetstate)
    made.run(60)
    return made


def test_a_fault_is_remembered_and_known_again_on_another_host(shop):
    began = shop.now
    shop.fault("db1", "disk")
    shop.wait_for_ended(1)
    shop.ask("incident", 1, "--label", "nightly backup overran")
    shop.daemon.stop()
    shop.daemon.start()
    shop.fault("web2", "cpu")
    shop.fault("db3", "disk")
    shop.wait_for_ended(3)
    first, second, third = shop.failures(3)
    assert "like" not in first
    assert second.endswith("; like none before")
    assert third.endswith("; like incident 1 (nightly backup overran)")

    listed = shop.incidents()
    assert [(i["id"], i["slo"], i["causes"][0]["host"]) for i in listed] == [
        (3, "shop", "db3"),
        (2, "shop", "web2"),
        (1, "shop", "db1"),
    ]
    assert [(i["id"], i["label"]) for i in listed[0]["similar"]] == [(1, "nightly backup overran")]
    for flags, wanted in (
        (("BACKUP",), [1]),
        (("disk",), [3, 1]),
        (("--host", "web2"), [2]),
        (("--slo", "other"), []),
        (("--from", began + 5 * STEP, "--to", began + 5 * STEP), [1]),
        (("--from", began + 30 * STEP), [3, 2]),
        (("--top", 1), [3]),
    ):
        assert [i["id"] for i in shop.incidents(*flags)] == wanted, flags

    whole = shop.incident(1)
    opening, *_, closing = whole["timeline"]
    assert (opening["condition"], opening["time"]) == ("FAILURE", whole["from"])
    assert (closing["condition"], closing["time"]) == ("OKAY", whole["to"])
    assert whole["slos"] == [
        {"name": "shop", "host": None, "missed": 600, "budget_spent": pytest.approx(100 * 10 / 14.4, 0.01)}
    ]
    for series in whole["series"], whole["causes"][0]["series"]:
        high = [
            series["from"] + i * series["step"] for i, value in enumerate(series["values"]) if value > 200
        ]
        assert high == list(range(began, began + 10 * STEP, STEP))
        assert series["from"] < began - 10 * STEP and series["values"][-1] < 200
    assert "db1 disk 3.0x usual" in shop.ask("incident", 1).stdout
    assert "[nightly backup overran]" in shop.ask("incidents").stdout


def test_a_false_incident_gives_its_budget_back_until_that_is_undone(shop):
    def wait_for_budget(wanted):
        shop.run(5)
        shop.daemon.wait_for(
            lambda: shop.budget() == pytest.approx(wanted, 0.01), f"a budget of {wanted}", 10
        )

    shop.fault("db1", "disk")
    shop.wait_for_ended(1)
    left = 100 - shop.incident(1)["slos"][0]["budget_spent"]
    wait_for_budget(left)
    shop.ask("incident", 1, "--false", "load test")
    wait_for_budget(100)
    assert shop.incident(1)["false"] == "load test"
    shop.ask("incident", 1, "--true")
    wait_for_budget(left)
    assert shop.incident(1)["false"] is None


def test_a_false_incident_excuses_only_its_own_slo_and_host(collectd, fleetstate):
    slos = "".join(
        f'<SLO "{name}">\nMetric "app/gauge-{name}"\nScope "host"\nMax 200\nHorizon 0\n'
        'Exclude "/app/"\nTarget 90\nBudgetPeriod "7d"\nNotify "violations"\n</SLO>\n'
        for name in ("disk", "cpu")
    )
    settings = SETTINGS[: SETTINGS.index("<SLO")] + slos
    shop = Shop(collectd(settings, interval=STEP, csv=False).start(), fleetstate)

    def run(steps, *faults):
        shop.daemon.put(
            [
                (f"{host}/app/gauge-{name}", shop.now + i * STEP, 300 if (host, name) in faults else 100)
                for i in range(steps)
                for host in ("a", "b")
                for name in ("disk", "cpu")
            ]
        )
        shop.now += steps * STEP
        shop.settle()

    def spent():
        slos = shop.daemon.status()["slos"]
        return {(h["host"], slo["name"]) for slo in slos for h in slo["hosts"] if h["budget_left"] < 100}

    lasting = ("a", "disk"), ("a", "cpu")
    run(20)
    run(1500, *lasting)
    run(10, ("b", "disk"), *lasting)
    run(30, *lasting)
    shop.wait_for_ended(1)
    assert [(i["host"], i["to"] is None) for i in shop.incidents()] == [("b", False), ("a", True)]
    assert [(s["name"], s["host"], s["missed"]) for s in shop.incident(2)["slos"]] == [("disk", "b", 600)]
    before = shop.daemon.status()["slos"]
    shop.ask("incident", 2, "--false", "load test")
    run(5, *lasting)
    shop.daemon.wait_for(lambda: spent() == set(lasting), "the budget of b", 10)
    for old, new in zip(before, shop.daemon.status()["slos"], strict=True):
        assert min(h["budget_left"] for h in new["hosts"]) < min(h["budget_left"] for h in old["hosts"])


def test_an_open_incident_survives_a_kill_and_can_be_marked(shop):
    shop.run(6, "db1", "disk")
    shop.failures(1)
    shop.settle()
    shop.daemon.wait_for(shop.incidents, "the incident")
    shop.daemon.kill()
    assert [(i["id"], i["to"]) for i in shop.incidents()] == [(1, None)]
    assert "not running" in shop.ask("incident", 1, "--false", "load test").stdout
    shop.daemon.start()
    shop.fault("db1", "disk")
    shop.wait_for_ended(1)
    shop.settle()
    (incident,) = shop.incidents()
    assert (incident["false"], incident["causes"][0]["host"]) == ("load test", "db1")
    assert shop.budget() == 100


@pytest.mark.parametrize("trouble", ["full", pytest.param("locked", marks=pytest.mark.slow)])
def test_a_journal_that_cannot_be_written_holds_up_no_alert(shop, trouble):
    shop.settle()
    pid = shop.daemon.process.pid
    with closing(sqlite3.connect(shop.daemon.data / "incidents.db")) as other:
        if trouble == "full":
            resource.prlimit(pid, resource.RLIMIT_FSIZE, (8192, resource.RLIM_INFINITY))
        else:
            other.execute("BEGIN IMMEDIATE")
        shop.fault("db1", "disk")
        shop.failures(1)
        shop.daemon.wait_for(lambda: "cannot write the journal" in shop.daemon.log(), "the complaint", 10)
        assert not shop.incidents()
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    shop.wait_for_ended(1)


@pytest.mark.skipif(os.geteuid() != 0, reason="it reads as another user")
def test_whoever_can_read_the_status_can_read_the_journal(shop):
    folder = shop.daemon.folder
    folder.chmod(0o755)
    command = [shutil.copy(BUILD / "fleetstate", folder), "incidents", "--data-dir", shop.daemon.data]

    def read():
        done = subprocess.run(command, user=65534, group=65534, capture_output=True, text=True)
        assert "db1 disk" in done.stdout, done.stderr

    shop.fault("db1", "disk")
    shop.wait_for_ended(1)
    read()
    shop.daemon.kill()
    read()
    shop.daemon.start().stop()
    read()
    for side in shop.daemon.data.glob("incidents.db-*"):
        side.unlink()
    read()


def test_a_damaged_journal_is_set_aside_and_a_later_one_is_left_alone(shop):
    shop.fault("db1", "disk")
    shop.wait_for_ended(1)
    shop.daemon.stop()
    path = shop.daemon.data / "incidents.db"
    with closing(sqlite3.connect(path)) as other:
        other.execute("PRAGMA user_version = 2")
    later = path.read_bytes()
    shop.daemon.start().wait_for(lambda: "of a later release" in shop.daemon.log(), "the complaint", 10)
    shop.daemon.stop()
    assert path.read_bytes() == later
    assert "of a later release" in shop.ask("incidents", status=1).stderr

    path.write_bytes(b"junk" * 5000)
    shop.daemon.start().wait_for(lambda: "a new journal begins" in shop.daemon.log(), "the complaint", 10)
    shop.fault("db1", "disk")
    shop.wait_for_ended(1)
    assert [i["id"] for i in shop.incidents()] == [2]
    assert any(file.read_bytes() == b"junk" * 5000 for file in shop.daemon.data.glob("*.damaged-*"))


def test_history_fills_the_journal_once_with_what_live_values_did(shop, collectd, tmp_path):
    past = Shop(
        collectd(f'{SETTINGS}History "{tmp_path}/past.csv"', interval=STEP, csv=False), shop.fleetstate
    )
    stretches = (60,), (10, "db1", "disk"), (30,), (10, "db2", "disk"), (30,)
    rows = [f"{t},{h},app/gauge-{m},{v}\n" for stretch in stretches for h, m, t, v in past.samples(*stretch)]
    (tmp_path / "past.csv").write_text("time,host,metric,value\n" + "".join(rows))
    past.daemon.start()
    shop.fault("db1", "disk")
    shop.fault("db2", "disk")
    for each in shop, past:
        each.wait_for_ended(2)
    shop.settle()
    for each in shop, past:
        each.daemon.stop()
    for live, found in zip(shop.incidents(), past.incidents(), strict=True):
        assert found["from_history"] and not live["from_history"]
        assert found["causes"][0]["host"] == live["causes"][0]["host"]
        for key in "id", "title", "slos":
            assert found[key] == live[key]
        assert [i["id"] for i in found["similar"]] == [i["id"] for i in live["similar"]]

    past.daemon.settings += '\n<SLO "other">\nMetric "app/gauge-latency"\nMax 250\n</SLO>'
    past.daemon.start().wait_for(lambda: past.daemon.log().count("SLOs learned from") == 2, "History")
    past.daemon.stop()
    assert len(past.incidents()) == 2


def test_a_review_keeps_text_as_text_and_mistakes_are_named(shop):
    shop.fault("db1", "disk")
    shop.wait_for_ended(1)
    shop.daemon.stop()
    label = "<b>*'; DROP TABLE incident; | [é](x) %s"
    shop.ask("incident", 1, "--label", label)
    assert shop.incident(1)["label"] == label
    page = shop.ask("incident", 1, "--review").stdout
    assert page.startswith("# Incident 1: \\<b\\>\\*'; DROP TABLE incident; \\| \\[é\\](x) %s\n")
    assert "- db1 disk 3.0x usual" in page and "| FAILURE | shop: missed" in page
    for arguments, status, message in (
        (("incident", 9), 1, "there is no incident 9"),
        (("incident", "last"), 2, "not an incident's number"),
        (("incident", 1, "--label", "two\nlines"), 2, "one line"),
        (("incident", 1, "--label", "x" * 121), 2, "at most 120 bytes"),
        (("incident", 1, "--false", "x", "--true"), 2, "not both"),
        (("incidents", "--fleet", "shap"), 1, "shap"),
    ):
        assert message in shop.ask(*arguments, status=status).stderr


def test_without_an_slo_the_journal_keeps_findings_that_nobody_is_sent(collectd, fleetstate):
    shop = Shop(collectd("", interval=STEP, csv=False).start(), fleetstate)
    shop.run(60)
    lost = shop.now
    shop.daemon.put([(f"{h}/app/gauge-{m}", t, v) for h, m, t, v in shop.samples(40) if h != "db2"])
    shop.run(30)
    shop.wait_for_ended(1)
    (found,) = shop.incidents("--from", lost + 30 * STEP, "--to", lost + 30 * STEP, "--host", "db2")
    assert found["title"].startswith("db2: ") and not shop.daemon.notifications()
    assert [event["kind"] for event in shop.incident(found["id"])["timeline"]].count("finding") == 1
