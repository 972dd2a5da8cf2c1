"""The findings command, and a daemon's findings."""

import json
import subprocess

import pytest
from daemons import BUILD

END = 1704931200
STEP = 300


def simulate(path, *flags, end=END):
    with open(path, "w") as file:
        command = [BUILD / "simulate", "--mixed", "--end", str(end), *map(str, flags)]
        subprocess.run(command, stdout=file, check=True)
    return path


def listed(fleetstate, *arguments):
    return json.loads(fleetstate("findings", "--json", *arguments).stdout)["findings"]


def still_open(findings):
    return {(found["host"], found["kind"]) for found in findings if found["to"] is None}


def write(path, columns, hosts, values, steps):
    rows = [
        ",".join(map(str, [END + STEP * step, host, *values(host, step / 288)]))
        for step in range(steps)
        for host in hosts
        if values(host, step / 288)
    ]
    path.write_text("\n".join([f"time,host,{columns}", *rows, ""]))
    return path


@pytest.fixture
def disks(tmp_path):
    """db1's /var/lib fills while its / stays fuller; web1 to web4 stop."""

    def values(host, day):
        if host.startswith("web") and day > 1.75:
            return []
        return [90, 40 + (20 * day if host == "db1" else 0)]

    columns = "df-root/percent_bytes-used,df-var-lib/percent_bytes-used"
    return write(tmp_path / "disks.csv", columns, ["db1", "db2", "web1", "web2", "web3", "web4"], values, 576)


def test_the_simulated_faults_are_found_and_no_healthy_host_is_named(fleetstate, tmp_path):
    findings = listed(fleetstate, simulate(tmp_path / "fleet.csv", "--all-kinds"))
    assert still_open(findings) == {
        ("db3", "filling"),
        ("cache2", "filling"),
        ("web7", "filling"),
        ("web11", "odd"),
        ("db4", "silent"),
    }
    assert {found["host"] for found in findings} == {"db1", "db3", "db4", "cache2", "web7", "web11"}
    by_kind = {(found["host"], found["kind"]): found for found in findings}
    disk = by_kind["db3", "filling"]
    assert disk["instance"] == "root" and "rising 11 points a day" in disk["text"]
    assert disk["eta"] == pytest.approx(20 / 11.25 * 86400, rel=0.1)
    assert "unlike the other 17 web hosts" in by_kind["web7", "growing"]["text"]
    assert by_kind["db1", "unusual"]["text"].startswith("disk writes")


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2, 9))
def test_other_seeds_and_weekdays_give_the_same(fleetstate, tmp_path, seed):
    fleet = simulate(tmp_path / "fleet.csv", "--seed", seed, end=END + seed * 97500)
    assert {found["host"] for found in listed(fleetstate, fleet)} == {"db3", "cache2", "web7", "web11"}


def test_an_end_near_the_horizon_does_not_flap(fleetstate, tmp_path):
    fleet = simulate(tmp_path / "fleet.csv", "--seed", 308, end=END + 308 * 97500)
    assert [found["to"] for found in listed(fleetstate, fleet, "--host", "web7", "--kind", "filling")] == [
        None
    ]


def test_the_most_pressing_comes_first_and_many_hosts_share_a_line(fleetstate, disks):
    lines = [" ".join(line.split()) for line in fleetstate("findings", disks).stdout.splitlines()]
    assert lines == [
        "db1 /var/lib is full in about 1d, rising 20 points a day; now 79%",
        "web1, web2 and 2 more silent since Friday 18:00 UTC",
    ]


def test_growth_that_filling_took_over_is_listed_only_on_request(fleetstate, tmp_path):
    path = write(
        tmp_path / "leak.csv", "memory/percent-used", ["web1"], lambda host, day: [40 + 10 * day], 1440
    )
    assert [line.split()[1:4] for line in fleetstate("findings", path).stdout.splitlines()] == [
        ["memory", "is", "full"]
    ]
    assert "memory has grown" in fleetstate("findings", path, "--all").stdout


def test_a_finding_rests_on_the_past_alone(fleetstate, disks):
    whole = listed(fleetstate, disks)[0]
    cut = listed(fleetstate, disks, "--to", whole["from"] + STEP)[0]
    assert (cut["host"], cut["from"], cut["to"]) == ("db1", whole["from"], None)


def test_flags_choose_kinds_and_add_capacities(fleetstate, disks):
    assert {found["kind"] for found in listed(fleetstate, disks, "--kind", "silent")} == {"silent"}
    assert not listed(fleetstate, disks, "--kind", "filling", "--horizon", "6h")
    found = listed(fleetstate, disks, "--kind", "filling", "--horizon", "6h", "--capacity", "/var-lib/=82")
    assert [one["host"] for one in found] == ["db1"]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--kind", "full"], "use filling"),
        (["--capacity", "queue"], "PATTERN=N"),
        (["--capacity", "queue=-1"], "above 0"),
        (["--horizon", "soon"], "soon"),
    ],
)
def test_a_wrong_flag_is_explained(fleetstate, disks, flags, words):
    assert words in fleetstate("findings", disks, *flags, status=2).stderr


def test_a_short_input_says_what_it_cannot_show(fleetstate, disks):
    said = fleetstate("findings", disks, "--to", END + 3600).stdout
    assert "No open findings, after watching for 1h" in said and "26h" in said


def test_a_daemon_agrees_with_the_command_across_a_restart(collectd, fleetstate, disks):
    settings = (
        'Synchronous true\n<States>\nEnable false\n</States>\n<Findings>\nNotify "filling"\n</Findings>'
    )
    daemon = collectd(settings, interval=STEP)
    header, *rows = [line.split(",") for line in disks.read_text().splitlines()]
    for part in (rows[:2700], rows[2700:]):
        daemon.start()
        daemon.put([(f"{row[1]}/{header[i]}", row[0], row[i]) for row in part for i in (2, 3)])
        daemon.wait_until(int(part[-1][0]))
        daemon.stop()
    keys = ("id", "kind", "host", "instance", "from", "to")
    live, replayed = daemon.status()["findings"], listed(fleetstate, disks)
    assert [[one[key] for key in keys] for one in live] == [[one[key] for key in keys] for one in replayed]
    assert [(sent.severity, sent.host) for sent in daemon.notifications()] == [("WARNING", "db1")]
    assert daemon.rows("fleet-all/fleetstate-findings/count-silent")[-1][1] == 4
    assert fleetstate("findings", "--data-dir", daemon.data, status=1).stderr


def test_without_input_the_daemon_is_asked(collectd, fleetstate):
    daemon = collectd(interval=1, extra="LoadPlugin load").start()

    def is_listed():
        daemon.put([("db1/df-srv/percent_bytes-used", "N", 100)])
        return (daemon.status() or {}).get("findings")

    daemon.wait_for(is_listed, "the full disk")
    assert fleetstate("findings", "--data-dir", daemon.data).stdout.startswith("db1  /srv is full\n")
    assert "needs an INPUT" in fleetstate("findings", "--horizon", "1h", status=2).stderr
