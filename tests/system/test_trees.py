"""Trees of RRD and csv files, written by the real programs where that matters, and `feed`."""

import fcntl
import gzip
import json
import random
import resource
import subprocess
import tempfile
from contextlib import contextmanager

import pytest
from daemons import BUILD, wait_for
from frames import START, means, parse, write_days

WRITERS = """
    LoadPlugin csv
    LoadPlugin rrdtool
    <Plugin csv>
      DataDir "$FOLDER/csv"
    </Plugin>
    <Plugin rrdtool>
      DataDir "$FOLDER/rrd"
    </Plugin>
"""


def rrdtool(*arguments):
    subprocess.run(["rrdtool", *map(str, arguments)], check=True)


def write_rrd(path, rows, source="value:GAUGE", archives=("1:100",)):
    path.parent.mkdir(parents=True, exist_ok=True)
    layout = [f"DS:{source}:20:U:U", *(f"RRA:AVERAGE:0.5:{archive}" for archive in archives)]
    rrdtool("create", path, "--start", START - 10, "--step", 10, *layout)
    rrdtool("update", path, *(f"{START + time}:{value}" for time, value in rows))
    return path


def record(collectd, send):
    daemon = collectd(None, WRITERS, csv=False).start()
    send(daemon)
    # The last value tells that the write queue is empty.
    daemon.put([("last/p/gauge", START, 1)])
    daemon.wait_for((daemon.folder / "rrd/last/p/gauge.rrd").exists, "the writers")
    daemon.stop()
    return daemon.folder


def test_collectds_trees_agree_and_feed_writes_them_again(fleetstate, collectd):
    noise = random.Random(1)
    samples = []
    for host in "web1", "web2":
        octets = 10**15
        for time in range(START, START + 300, 10):
            octets += 10 * noise.randrange(1000)
            samples += [
                (f"{host}/interface-eth0/if_octets", time, f"{octets}:{2 * octets}"),
                (f"{host}/load/load", time, f"{noise.randrange(9)}:1.5:2"),
                (f"{host}/memory/memory-used", time, time),
            ]
    first = record(collectd, lambda daemon: daemon.put(samples))
    again = record(collectd, lambda daemon: daemon.feed(first / "rrd", "--host", "/web/"))

    def frames(tree):
        done = fleetstate("aggregate", tree, "--host", "/web/", "--from", START + 20)
        assert done.stderr == ""
        return parse(done.stdout)

    wanted = frames(first / "csv")
    assert len(wanted) == 6 and wanted["memory/memory-used"][290] == (2, START + 290, 0)
    for tree in first / "rrd", again / "csv", again / "rrd":
        assert frames(tree) == wanted


def test_feed_gives_columns_valid_and_distinct_names(fleetstate, collectd, tmp_path):
    table = tmp_path / "in.csv"
    table.write_text(f'time,host,disk r/s,disk r_s,"a ""b"" \\"\n{START},x/y,1,2,0.1\n')
    tree = record(collectd, lambda daemon: daemon.feed(table)) / "csv"
    metrics = json.loads(fleetstate("feed", table, "--describe", "--json").stdout)["metrics"]
    output = fleetstate("aggregate", tree).stdout
    assert [means(output, metric)[0] for metric in metrics] == [1, 2, 0.1]
    assert fleetstate("feed", table, "--print-metric", "disk r/s").stdout.strip() == metrics[0]
    assert "unixsock" in fleetstate("feed", table, "--socket", tmp_path / "none", status=1).stderr


def test_the_finest_archive_comes_first_and_an_slo_keeps_to_it(fleetstate, tmp_path):
    rows = [(10 * s, s % 2) for s in range(1, 181)]
    write_rrd(tmp_path / "a/p/gauge.rrd", rows, archives=("6:100", "1:60"))
    found = means(fleetstate("aggregate", tmp_path).stdout, "p/gauge")
    assert found == {time: value if time > 1200 else 0.5 for time, value in rows}

    slo = "replay", tmp_path, "--slo", "p/gauge", "--max", 0.7, "--csv", "-"
    done = fleetstate(*slo)
    assert done.stdout.splitlines()[1].startswith(str(START + 1210)) and "a longer --step" in done.stderr
    done = fleetstate(*slo, "--step", "1m")
    assert done.stdout.splitlines()[1].startswith(str(START)) and "--step" not in done.stderr


def test_a_gap_in_an_rrd_file_holds_no_value(fleetstate, tmp_path):
    path = write_rrd(tmp_path / "a/p/gauge.rrd", [(0, 1), (10, 2), (100, 3), (110, 4)])
    assert means(fleetstate("aggregate", path).stdout, "p/gauge") == {0: 1, 10: 2, 110: 4}


def test_gmetads_tree_without_its_summaries(fleetstate, tmp_path):
    for folder, load in ("web/a", 1), ("db/b", 3), ("web/__SummaryInfo__", 99), ("__SummaryInfo__", 99):
        write_rrd(tmp_path / folder / "load_one.rrd", [(0, load)], "sum:GAUGE")
    assert parse(fleetstate("aggregate", tmp_path).stdout) == {"load_one": {0: (2, 2, 1)}}
    assert parse(fleetstate("aggregate", tmp_path, "--host", "b").stdout) == {"load_one": {0: (1, 3, 0)}}
    assert 'nearest: "b", "a"' in fleetstate("aggregate", tmp_path, "--host", "c", status=1).stderr


@contextmanager
def rrdcached_holding(path, update):
    with tempfile.TemporaryDirectory() as folder:
        address = f"unix:{folder}/socket"
        command = ["rrdcached", "-g", "-l", address, "-p", f"{folder}/pid", "-w", "3600"]
        with subprocess.Popen(command) as cache:
            try:
                command = ["rrdtool", "update", "--daemon", address, path, update]
                wait_for(lambda: subprocess.run(command, capture_output=True).returncode == 0, "rrdcached")
                yield address
            finally:
                cache.kill()


def test_rrdcached_is_flushed(fleetstate, tmp_path):
    path = write_rrd(tmp_path / "a/p/gauge.rrd", [(0, 1)])
    with rrdcached_holding(path, f"{START + 10}:2") as address:
        assert means(fleetstate("aggregate", tmp_path).stdout, "p/gauge") == {0: 1}
        done = fleetstate("aggregate", tmp_path, "--rrdcached", address)
        assert (means(done.stdout, "p/gauge"), done.stderr) == ({0: 1, 10: 2}, "")
    done = fleetstate("aggregate", tmp_path, "--rrdcached", address)
    assert "rrdcached did not flush" in done.stderr and len(means(done.stdout, "p/gauge")) == 2


def test_history_flushes_rrdcached_before_collectd_has_written(collectd, tmp_path):
    path = write_rrd(tmp_path / "rrd/a/p/gauge.rrd", [(0, 1)])
    with rrdcached_holding(path, f"{START + 10}:2") as address:
        plugin = f"""
            LoadPlugin rrdcached
            <Plugin rrdcached>
              DaemonAddress "{address}"
              DataDir "{tmp_path}/rrd"
            </Plugin>
        """
        daemon = collectd(f'History "{tmp_path}/rrd"', plugin).start()
        daemon.wait_for(lambda: "History:" in daemon.log(), "the warm start")
        assert int(subprocess.check_output(["rrdtool", "last", path])) == START + 10
        daemon.stop()


def test_damaged_files_and_loops_cost_one_warning(fleetstate, tmp_path):
    good = write_rrd(tmp_path / "a/p/gauge.rrd", [(0, 1)]).read_bytes()
    for name, content in {"cut": good[:-100], "empty": b"", "text": b"hello" * 100}.items():
        (tmp_path / f"a/p/gauge-{name}.rrd").write_bytes(content)
    (tmp_path / "a/loop").symlink_to(tmp_path)
    done = fleetstate("aggregate", tmp_path)
    assert parse(done.stdout) == {"p/gauge": {0: (1, 1, 0)}}
    assert "gauge-cut.rrd" in done.stderr and "2 more" in done.stderr and done.stderr.count("\n") == 1


def test_a_folder_of_neither_kind_or_both_is_refused(fleetstate, tmp_path):
    assert "found no files" in fleetstate("aggregate", tmp_path, status=1).stderr
    write_rrd(tmp_path / "rrd/a/p/gauge.rrd", [(0, 1)])
    write_days(tmp_path / "csv", "a/p/gauge", [(0, 1)])
    assert "both RRD and csv" in fleetstate("aggregate", tmp_path, status=1).stderr


def test_swapped_damaged_and_packed_lines(fleetstate, tmp_path):
    noise = random.Random(1)
    rows = sorted(((10 * s, 70 * s) for s in range(6000)), key=lambda row: row[0] + noise.uniform(0, 80))
    rows = [row for row in rows if row[0] < 30000], [row for row in rows if row[0] >= 30000]
    old = write_days(tmp_path, "a/p/derive", rows[0])
    old.with_name(old.name + ".gz").write_bytes(gzip.compress(old.read_bytes()))
    old.unlink()
    new = write_days(tmp_path, "a/p/derive", rows[1], date="2026-03-15")
    crashes = f"{START + 60000}.000,42{START + 60000}.000,420000\n" + "\0" * 70000
    new.write_text(f"{new.read_text()}{crashes}{START + 60010}.000,420070\n")
    done = fleetstate("aggregate", tmp_path)
    assert means(done.stdout, "p/derive") == dict.fromkeys(range(10, 60020, 10), 7)
    assert "(damaged)" in done.stderr and done.stderr.count("\n") == 1


@pytest.mark.parametrize(
    "name, cells, flags, last",
    [
        ("unlisted", [0, 50, 100], [], 5),
        ("unlisted", ["0.0", "50.0", "100.0"], [], 100),
        ("unlisted", [9, 3, 8, 2, 7, 1, 6], [], 6),
        ("memory", [0, 50, 100], [], 100),
        ("derive", [0, 50, 100], ["--counters", "rates"], 100),
        ("derive", ["0.0", "50.0", "100.0"], ["--counters", "raw"], 5),
    ],
)
def test_counters_are_told_from_rates(fleetstate, tmp_path, name, cells, flags, last):
    write_days(tmp_path, f"a/p/{name}", [(10 * s, cell) for s, cell in enumerate(cells)])
    assert [*means(fleetstate("aggregate", tmp_path, *flags).stdout, f"p/{name}").values()][-1] == last


def test_many_files_need_few_descriptors(fleetstate, tmp_path):
    for host in range(200):
        write_days(tmp_path, f"h{host}/p/gauge", [(0, "1.0"), (10, "2.0")])
    done = fleetstate(
        "aggregate", tmp_path, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (16, 16))
    )
    assert parse(done.stdout) == {"p/gauge": {0: (200, 1, 0), 10: (200, 2, 0)}}


def test_undated_files_and_values_out_of_bounds(fleetstate, tmp_path):
    dated = write_days(tmp_path, "a/p/percent", [(0, "1.0"), (10, "250.0"), (20, "3.0")])
    dated.rename(dated.with_name("percent"))
    write_days(tmp_path, "a/p/percent", [(30, "4.0")])
    (tmp_path / "README").write_text("A copy of last week's values.\n")
    assert means(fleetstate("aggregate", tmp_path).stdout, "p/percent") == {0: 1, 20: 3, 30: 4}


def test_an_rrd_folder_of_an_unknown_layout_gets_a_warning(fleetstate, tmp_path):
    for host in "web1", "web2":
        write_rrd(tmp_path / f"graphs/example.org/{host}-load-g.rrd", [(0, 1)], "42:GAUGE")
    assert 'one host, "graphs"' in fleetstate("aggregate", tmp_path).stderr


def test_rows_are_those_that_rrdtool_fetches(fleetstate, tmp_path):
    noise = random.Random(1)
    for turns in 7, 50, 123:
        rows = [(10 * s, noise.randrange(1000)) for s in range(turns)]
        path = write_rrd(tmp_path / f"{turns}/p/gauge.rrd", rows, archives=("1:50",))
        fetch = ["rrdtool", "fetch", path, "AVERAGE", "-s", START + rows[-1][0] - 500, "-e", "s+490"]
        lines = [line.split(":") for line in subprocess.check_output(map(str, fetch), text=True).splitlines()]
        wanted = {int(time) - START: float(value) for time, value in lines[2:] if "nan" not in value}
        assert means(fleetstate("aggregate", path).stdout, "p/gauge") == wanted


def test_reading_costs_a_writer_no_update_and_sees_no_torn_file(tmp_path):
    path = write_rrd(tmp_path / "a/p/gauge.rrd", [(10 * s, s) for s in range(600)], archives=("1:500",))
    updates = "".join(f"update {path} {START + 10 * s}:{s}\n" for s in range(600, 20000))
    (tmp_path / "updates").write_text(updates)
    rows = set()
    with (
        open(tmp_path / "updates") as commands,
        open(tmp_path / "replies", "w") as replies,
        subprocess.Popen(["rrdtool", "-"], stdin=commands, stdout=replies) as writer,
    ):
        while writer.poll() is None:
            # It may find no values: the writer can go round the ring while it waits for a core.
            done = subprocess.run([BUILD / "fleetstate", "aggregate", path], capture_output=True, text=True)
            assert done.returncode == 0 or "no values" in done.stderr
            rows.update((time, row[1]) for time, row in parse(done.stdout).get("p/gauge", {}).items())
    assert rows and all(time == 10 * value for time, value in rows)
    assert (tmp_path / "replies").read_text().count("OK") == updates.count("\n")


def test_a_locked_file_is_read_all_the_same(fleetstate, tmp_path):
    with open(write_rrd(tmp_path / "a/p/gauge.rrd", [(0, 1)]), "r+b") as file:
        fcntl.lockf(file, fcntl.LOCK_EX)
        assert means(fleetstate("aggregate", tmp_path).stdout, "p/gauge") == {0: 1}
