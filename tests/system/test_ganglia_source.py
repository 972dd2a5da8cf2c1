"""Ganglia's XML as input, to the command and to collectd."""

import csv
import gzip
import re
import threading
import time

import pytest
from daemons import free_port, wait_for
from ganglia import START, cluster, dump, grid, host, metric

WEB = [host(f"web{number}", load_one=number) for number in (1, 2, 3)]


def means(done):
    """(hosts, mean) by metric, from the output of `aggregate`."""
    rows = csv.DictReader(done.stdout.splitlines())
    return {row["metric"]: (int(row["hosts"]), float(row["mean"])) for row in rows if row["mean"]}


@pytest.fixture
def read(fleetstate, server):
    def run(answer, path="", **options):
        return fleetstate("aggregate", f"ganglia://{server(answer).address}{path}", **options)

    return run


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_dump_is_one_step(read, pack):
    done = read(pack(dump(cluster("shop", *WEB))))
    assert done.stdout.splitlines()[1].startswith(f"{START},load_one,3,2,0.81649")
    assert len(done.stdout.splitlines()) == 2 and not done.stderr


@pytest.mark.parametrize("name", ["bad\x01host", "this&that", "<b>", 'say "hi"', "x" * 5000, ""])
def test_a_host_with_a_damaged_name_is_skipped_and_counted(read, name):
    done = read(dump(cluster("shop", WEB[0], host(name, load_one=100), *WEB[1:])))
    assert means(done) == {"load_one": (3, 2)}
    assert "skipped 1 part of the dump: cannot read <HOST" in done.stderr


@pytest.mark.parametrize("pack", [bytes, lambda text: gzip.compress(text, 0)])
def test_a_dump_cut_short_keeps_its_whole_hosts(read, pack):
    whole = pack(dump(cluster("shop", *WEB, host("web4", load_one=100, mem_free=1))))
    done = read(whole[: whole.index(b"mem_free")])
    assert means(done) == {"load_one": (3, 2)}
    assert "skipped 1 part of the dump: all after host web3, as the dump is cut short" in done.stderr


@pytest.mark.parametrize("hosts", [3, 3000])
def test_a_dump_with_a_wrong_checksum_gives_no_numbers(read, hosts):
    packed = gzip.compress(dump(cluster("shop", *(host(f"web{i}", load_one=77777) for i in range(hosts)))), 0)
    done = read(packed.replace(b"77777", b"77778", 1), status=1)
    assert "the gzip data is damaged" in done.stderr and not done.stdout.splitlines()[1:]


def test_only_fresh_numbers_of_live_hosts_count(read):
    oddments = [
        metric("os_name", "7", "string"),
        metric("fleetstate.all.states.state", 1),
        metric("overdue", 1, tn=240),
        metric("expired", 1, tn=31, dmax=30),
        metric("slow", 1, tn=239, dmax=239),
        metric("timeless", 2, tn=9999, tmax=0),
        metric("from_ahead", 3, tn=2**32 - 2),
        metric("padded", " 4.5 ", units="<5 & more"),
        metric("unknown", "nan"),
    ]
    hosts = [host("up", *oddments, tn=79), host("down", slow=9, tn=80), host("gone", slow=9, tn=11, dmax=10)]
    done = read(dump(cluster("shop", *hosts)))
    assert means(done) == {"slow": (1, 1), "timeless": (1, 2), "from_ahead": (1, 3), "padded": (1, 4.5)}
    assert not done.stderr


def test_names_stay_as_they_were_meant(read):
    twice = "größe".encode().decode("latin-1")
    text = dump(
        cluster("shop", host("a", *(metric(name, 1) for name in ("温度", twice, "r&amp;w", "r&d", "?"))))
    )
    assert set(means(read(text.replace(b'"?"', b'"caf\xe9"')))) == {"温度", "größe", "r&w", "r&d", "café"}


NESTED = dump(
    grid(
        "world",
        grid("east", cluster("shop", *WEB, when=START - 7), cluster("R&D", host("lab", load_one=10))),
        grid("west", '<HOSTS UP="9" DOWN="0"/>\n<METRICS NAME="load_one" SUM="99" NUM="9"/>\n'),
    )
)


def test_clusters_of_nested_grids(read):
    assert means(read(NESTED)) == {"load_one": (4, 4)}
    assert means(read(NESTED, "/shop")) == {"load_one": (3, 2)}
    assert means(read(NESTED, "/R&D")) == {"load_one": (1, 10)}
    complaint = read(NESTED, "/shops", status=1).stderr
    assert '"shops" matches no cluster; nearest: "shop"' in complaint
    assert 'of grid "west" there are only sums' in complaint


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (b"", "trusted_hosts"),
        (b"HTTP/1.1 400 Bad Request\r\n\r\n<html></html>", "this is not Ganglia's XML"),
        (b"\x1f\x8b" + b"x" * 50, "the gzip data is damaged"),
        (dump(cluster("shop")), "no host is up"),
    ],
)
def test_a_useless_answer_is_explained(read, answer, cause):
    assert cause in read(answer, status=1).stderr


def test_wrong_usage_is_explained(fleetstate, tmp_path):
    assert "is not an address such as" in fleetstate("aggregate", "ganglia://a:b", status=1).stderr
    assert "--for needs" in fleetstate("aggregate", tmp_path, "--for", "1m", status=2).stderr


def test_a_saved_dump_is_read(fleetstate, tmp_path):
    (tmp_path / "grid.xml.gz").write_bytes(gzip.compress(NESTED))
    assert means(fleetstate("aggregate", tmp_path / "grid.xml.gz")) == {"load_one": (4, 4)}


def test_addresses_fail_over(fleetstate, server):
    whole = dump(cluster("shop", *WEB))
    dead, cut, empty = f"127.0.0.1:{free_port()}", server(whole[:-200]), server(dump())
    sound = server(whole).address.replace("127.0.0.1", "localhost")
    done = fleetstate("aggregate", f"ganglia://{dead},{cut.address},{empty.address},{sound}")
    assert means(done) == {"load_one": (3, 2)}
    assert f"{dead}: Connection refused" in done.stderr and f"asking {sound} instead" in done.stderr


def test_polling_outlasts_a_failure_and_gives_rates(fleetstate, server, tmp_path):
    def at(second, count, tn=0):
        requests = metric("requests", count, slope="positive", tn=tn)
        return dump(cluster("shop", host("a", requests, load_one=second), when=START + second))

    answers = at(0, 1000), at(1, 1050), b"", at(2, 1050, 1), at(2, 1050, 1), at(3, 1250), at(4, 5), at(5, 15)
    (tmp_path / "conf").write_text("GangliaInterval 0.02\n")
    source = f"ganglia://{server(*answers).address}"
    done = fleetstate("aggregate", source, "--for", "2s", "--config", tmp_path / "conf")
    rows = [row for row in csv.DictReader(done.stdout.splitlines()) if row["mean"]]
    rates = {int(row["time"]) - START: row["mean"] for row in rows if row["metric"] == "requests"}
    assert rates == {1: "50", 2: "50", 3: "100", 5: "10"}
    assert [row["mean"] for row in rows if row["metric"] == "load_one"] == list("012345")
    assert done.stderr.count("\n") == 1 and "trying on" in done.stderr


def fleet(name, lines):
    return f'<Fleet "{name}">\nStep 1\n{lines}\n</Fleet>\n'


def test_collectd_keeps_each_cluster_to_its_fleet(collectd, server):
    def at(when):
        clusters = cluster("shop", *WEB, host("a&b")), cluster("lab", host("lab1", load_one=10))
        return dump(grid("world", *clusters, when=when))

    now = int(time.time())
    fed = threading.Event()
    gmetad = server(lambda _: fed.wait(60), *(at(now + second) for second in range(8)))
    polled = f'Ganglia "{gmetad.address}"\nGangliaInterval 0.05\nLateness 2\n'
    daemon = collectd(
        "Synchronous true\n"
        + fleet("shop", polled + 'Cluster "shop"')
        + fleet("lab", polled + 'Cluster "/^la/"\nCluster "nowhere"')
        + fleet("mixed", polled + 'Host "web1" "own"')
        + fleet("office", ""),
        interval=1,
    ).start()
    daemon.put([("own/load/gauge", now + second, 5) for second in range(8)])
    fed.set()
    daemon.wait_for(lambda: "matches no cluster" in daemon.log(), "the warning")
    for name in ("shop", "lab", "mixed", "office"):
        daemon.wait_until(now + 8, name)
    daemon.stop()

    def aggregates(name):
        files = (daemon.folder / f"csv/fleet-{name}/fleetstate").glob("fleet_metric-*")
        found = {re.sub(r"fleet_metric-(.*)-\d+-\d+-\d+", r"\1", file.name) for file in files}
        return {each: daemon.rows(f"fleet-{name}/fleetstate/fleet_metric-{each}")[-1][1:3] for each in found}

    assert aggregates("shop") == {"load_one": (3, 2)}
    assert aggregates("lab") == {"load_one": (1, 10)}
    assert aggregates("mixed") == {"load_one": (1, 1), "load.gauge": (1, 5)}
    assert aggregates("office") == {"load.gauge": (1, 5)}
    assert daemon.log().count("skipped 1 part") == daemon.log().count("matches no cluster") == 1


def test_collectd_tells_of_an_outage_once_and_stops_while_a_server_hangs(collectd, server):
    gmond = server(b"", b"", b"", dump(cluster("shop", *WEB)), None)
    daemon = collectd(f'Ganglia "{gmond.address}"\nGangliaInterval 0.02').start()
    wait_for(lambda: gmond.hanging, "the poll that hangs")
    daemon.stop()
    assert daemon.log().count("no values from Ganglia") == daemon.log().count("gives values again") == 1
    assert gmond.served == 5


def test_collectd_names_the_options_that_do_nothing_there(collectd):
    log = collectd('NotifyCommand "/bin/true"\nCluster "shop"').start().log()
    assert "work only in gmond" in log and "Cluster does nothing without Ganglia" in log


def test_real_daemons_agree_with_what_was_sent(fleetstate, site):
    shop = site.gmond(channel="gzip_output = yes").start()
    lab = site.gmond(port=8650, name="lab").start()
    below = site.gmetad({"shop": shop, "lab": lab}).start()
    above = site.gmetad({"east": below}, port=8661, extra="scalable off").start()
    summing = site.gmetad({"east": below}, port=8671).start()
    for number in (1, 2, 3):
        shop.gmetric(f"web{number}", "load_one", number)
    shop.gmetric("web1", "os_name", "7", "string")
    lab.gmetric("lab1", "load_one", 10)
    above.wait_for(lambda: len(above.metrics()) == 5, "the values at the top")
    for path in (shop.address, f"{below.address}/shop", f"{above.address}/shop"):
        assert means(fleetstate("aggregate", f"ganglia://{path}")) == {"load_one": (3, 2)}
    assert means(fleetstate("aggregate", f"ganglia://{above.address}")) == {"load_one": (4, 4)}
    summing.wait_for(lambda: b"<HOSTS " in summing.download(), "the sums")
    assert "only sums" in fleetstate("aggregate", f"ganglia://{summing.address}", status=1).stderr
