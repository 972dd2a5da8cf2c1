"""More in CSV files: instances, events, units, zones and several tables."""

import os
import random

import pytest
from frames import START, means, parse


@pytest.fixture
def run(fleetstate, tmp_path):
    def run(lines, *flags, command="aggregate", **options):
        (tmp_path / "in.csv").write_text("\n".join(lines) + "\n")
        return fleetstate(command, tmp_path / "in.csv", *flags, **options)

    return run


def first_means(done):
    return {metric: frames[min(frames)][1] for metric, frames in parse(done.stdout).items()}


def disks(names, steps=4, offset=0):
    return [
        f"{START + 60 * step + offset * i},a,{name},{10 * i + step}"
        for step in range(steps)
        for i, name in enumerate(names)
    ]


@pytest.mark.parametrize(
    "column, names, offset",
    [
        ("disk", ["sda", "sdb"], 0),
        ("disk", ["sda", "sdb"], 3),
        ("core", ["all", "0", "1"], 0),
        ("gpu", ["0", "1"], 1),
        ("port", ["80", "443"], 0),
        ("sensor_id", ["7001", "7002"], 30),
    ],
)
@pytest.mark.parametrize("by_instance", [False, True])
def test_a_column_that_tells_rows_apart_names_an_instance(run, column, names, offset, by_instance):
    rows = disks(names, 3000, offset)
    if by_instance:
        rows.sort(key=lambda row: row.split(",")[2])
    done = run([f"time,host,{column},busy", *rows])
    assert first_means(done) == {f"busy[{name}]": 10 * i for i, name in enumerate(names)}
    assert column in done.stderr and done.stderr.count("\n") == 1


def test_two_columns_make_one_instance_and_a_flag_overrides_them(run):
    requests = [("GET", "/", 1), ("GET", "/cart", 2), ("PUT", "/cart", 6)]
    lines = ["time,verb,path,ms"] + [f"{START + t},{v},{p},{ms}" for t in range(3) for v, p, ms in requests]
    assert first_means(run(lines)) == {"ms[GET /]": 1, "ms[GET /cart]": 2, "ms[PUT /cart]": 6}
    assert first_means(run(lines, "--instance-column", "path")) == {"ms[/]": 1, "ms[/cart]": 4}
    assert first_means(run(lines, "--instance-column", "none")) == {"ms": 3}
    done = run(lines, "--slo", "ms", "--max", 2, "--csv", "-", command="replay")
    assert ",ms,3,1," in done.stdout and "all its instances" in done.stderr


def test_a_number_names_the_metric_of_a_bare_value(run):
    rows = [f"{item},{START + 60 * step + item % 7},{item % 100}" for step in range(3) for item in (902, 980)]
    assert first_means(run(["seriesid,time,value", *rows], "--step", 60)) == {"902": 2, "980": 80}


def test_a_status_a_flag_and_idle_time_name_no_instance(run):
    noise = random.Random(1)
    rows = [
        f"{START + 10 * t},a,{noise.choice(['ok', 'ok', 'slow'])},{t % 2},{97 + t % 3},5"
        for t in range(300)
        if noise.random() < 0.9
    ]
    assert set(parse(run(["time,host,status,odd,id,wa", *rows]).stdout)) == {"odd", "id", "wa"}


def test_requests_are_samples_of_their_step_and_feed_keeps_them_all(run):
    seconds = [[50, 50, 800], [100], [10, 20, 30, 40]]
    rows = [f"{START + t},a,r{t}{i},{ms}" for t, all_ms in enumerate(seconds) for i, ms in enumerate(all_ms)]
    lines = ["time,host,request,ms", *rows]
    assert means(run(lines).stdout, "ms") == {0: 300, 1: 100, 2: 25}
    assert means(run(lines, "--step", 10).stdout, "ms") == {0: 137.5}
    commands = run(lines, "--socket", "-", command="feed").stdout.splitlines()
    assert len({command.split()[-1].split(":")[0] for command in commands}) == len(rows)


def test_an_instance_that_comes_late_is_not_averaged_in_silence(run):
    done = run(["time,host,disk,busy", *disks(["sda"], 9000), f"{START + 60 * 8999},a,sdb,1"])
    assert "--instance-column" in done.stderr


def test_units_are_taken_to_seconds_and_bytes(run):
    done = run(["time,wait,heap", f"{START},850 ms,512 MiB", f"{START + 1},1.20 s,1 GiB"])
    assert means(done.stdout, "wait") == {0: 0.85, 1: 1.2}
    assert means(done.stdout, "heap") == {0: 2**29, 1: 2**30}


def test_units_are_taken_to_that_of_the_column(run):
    done = run(["time,heap [MiB],wait_ms,lag", f"{START},512,1.5 s,800", f"{START + 1},1 GiB,2 K,850 ms"])
    assert means(done.stdout, "heap [MiB]") == {0: 512, 1: 1024}
    assert means(done.stdout, "wait_ms") == {0: 1500, 1: 2000}
    assert means(done.stdout, "lag") == {0: 800, 1: 850} and '"lag"' in done.stderr


@pytest.mark.parametrize(
    "heading, hours",
    [("Time (UTC+2)", -2), ("time_pst", 8), ("Time [CET]", -1), ("(Log) (Tokyo Standard Time)(-540)", -9)],
)
def test_the_header_names_the_zone(run, heading, hours):
    lines = [f"{heading},cpu", "2026-03-14 14:00,1", "2026-03-14 14:01,1"]
    assert min(means(run(lines).stdout, "cpu")) == 3600 * hours


def test_a_zone_without_a_fixed_offset_needs_a_flag(run):
    lines = ["Time (Europe/Berlin),cpu", "2026-03-14 15:00,1"]
    assert "--local-time" in run(lines, status=1).stderr
    assert means(run(lines, "--local-time", env={**os.environ, "TZ": "CET-1"}).stdout, "cpu") == {0: 1}


@pytest.mark.parametrize("days", [("31-12", "01-01"), ("Dec 31", "Jan  1"), ("12/31", "01/01")])
def test_dates_without_a_year_need_a_flag(run, days):
    lines = ["Started:,31 Dec 2025 23:00:00", "time,cpu", f"{days[0]} 23:59:00,1", f"{days[1]} 00:00:00,2"]
    assert "lacks a year" in run(lines, status=1).stderr
    new_year = 1767225600 - START
    assert means(run(lines, "--year", 2025).stdout, "cpu") == {new_year - 60: 1, new_year: 2}


def test_several_tables_in_one_file(run):
    cpu = ["time,host,cpu", f"{START},a,1", f"{START + 60},a,2"]
    other = ["", "Disks", "host,disk,Timestamp,busy"]
    other += [f"a,{disk},{START + t},{t + i}" for t in (0, 60) for i, disk in enumerate(["sda", "sdb"])]
    done = run([*cpu, *other, cpu[0], f"{START + 120},a,3", "time,host,note"])
    assert means(done.stdout, "cpu") == {0: 1, 60: 2, 120: 3}
    assert first_means(done) == {"cpu": 1, "busy[sda]": 0, "busy[sdb]": 1}
    assert "skipped the table that starts here: line 13" in done.stderr


@pytest.mark.parametrize("twin", ["Web 1", "web  1", "web\u00a01", "web 1\u200b", "we\u0301b 1", "web 1."])
def test_names_that_look_alike_get_a_warning(run, twin):
    done = run(["time,host,cpu", f"{START},web 1,1", f"{START},{twin},3", f"{START},web1,2"])
    assert parse(done.stdout)["cpu"][0][0] == 3
    assert done.stderr.endswith(f'two hosts: "web 1" and "{twin}"\n')


def test_an_slo_in_the_configuration_does_not_change_what_is_read(run, tmp_path):
    (tmp_path / "conf").write_text('Host "a"\n<SLO "x">\nMetric "absent"\nHost "probe"\nMax 1\n</SLO>\n')
    done = run(["time,host,cpu", f"{START},a,1", f"{START},probe,3"], "--config", tmp_path / "conf")
    assert (parse(done.stdout), done.stderr) == ({"cpu": {0: (1, 1, 0)}}, "")


def test_a_number_that_only_counts_deploys_names_no_metric(fleetstate, tmp_path):
    rows = "".join(f"{1773446400 + 60 * i},a,{70 + i // 50},{i % 7}\n" for i in range(200))
    (tmp_path / "f.csv").write_text("time,host,deploy_id,value\n" + rows)
    lines = fleetstate("aggregate", tmp_path / "f.csv").stdout.splitlines()[1:]
    assert {line.split(",")[1] for line in lines} == {"deploy_id", "value"}


def test_a_column_of_milliseconds_says_that_it_is_read_in_seconds(fleetstate, tmp_path):
    rows = "".join(f"{1773446400 + 60 * i},a,{cell}\n" for i, cell in enumerate(["850 ms", "1.2 s", "9 ms"]))
    (tmp_path / "f.csv").write_text("time,host,q\n" + rows)
    done = fleetstate("aggregate", tmp_path / "f.csv")
    assert ",0.85," in done.stdout and "read in seconds" in done.stderr
