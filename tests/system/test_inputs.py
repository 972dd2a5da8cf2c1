"""The troubles of real fleets, as files show them."""

import random

import pytest
from frames import START, means, parse, write_days


@pytest.fixture
def aggregate(fleetstate):
    def run(rows, *flags, header="time,host,cpu"):
        lines = [",".join(map(str, (START + time, *cells))) for time, *cells in rows]
        return fleetstate("aggregate", "-", *flags, input="\n".join([header, *lines, ""]))

    return run


@pytest.mark.parametrize("level", [100, 1e9 + 7])
def test_jitter_across_the_edge_of_a_step(aggregate, level):
    jitter = random.Random(1)
    rows = [(10 * s + jitter.uniform(-1, 1), f"h{h}", level) for s in range(1, 100) for h in range(4)]
    frames = parse(aggregate(rows).stdout)["cpu"]
    assert {frames[10 * s] for s in range(1, 99)} == {(4, level, 0)}


def test_two_intervals_and_lost_samples(aggregate):
    noise = random.Random(1)
    rows = [
        (time, f"h{host}", 50 + noise.gauss(0, 1))
        for host in range(20)
        for time in range(0, 3600, 60 if host % 2 else 10)
        if noise.random() > 0.4
    ]
    frames = parse(aggregate(rows).stdout)["cpu"]
    assert list(frames) == list(range(0, 3600, 10))
    assert all(abs(mean - 50) < 1.5 for _, mean, _ in frames.values())
    assert sum(hosts for hosts, _, _ in frames.values()) / len(frames) > 17


def test_absurd_values_are_unknown_and_nothing_is_held_for_them(aggregate):
    cells = ["5", "nan", "inf", "-Infinity", "1e308", "1e999", "", "5"]
    rows = [(10 * s, host, cell) for s, odd in enumerate(cells) for host, cell in (("a", odd), ("b", 7))]
    done = aggregate(rows)
    assert list(parse(done.stdout)["cpu"].values()) == [(2, 6, 1), *[(1, 7, 0)] * 6, (2, 6, 1)]
    assert done.stderr == ""


def test_silent_hosts_leave_after_two_intervals_and_new_ones_join(aggregate):
    rows = [(10 * s, "stays", 1) for s in range(8)] + [(0, "leaves", 1), (10, "leaves", 1), (70, "new", 1)]
    assert [hosts for hosts, _, _ in parse(aggregate(rows).stdout)["cpu"].values()] == [
        2,
        2,
        2,
        2,
        1,
        1,
        1,
        2,
    ]


def test_a_wrong_clock_moves_no_step_of_the_others(aggregate):
    rows = [(10 * s + 3600 * (host == "c" and s < 5), host, 1) for s in range(10) for host in "abc"]
    frames = parse(aggregate(rows).stdout)["cpu"]
    assert [frames[10 * s][0] for s in range(10)] == [2] * 5 + [3] * 5


def test_hosts_that_come_and_go_count_only_while_they_send(aggregate):
    rows = [(600 * s, f"pod{(s + i) // 3}-{i}", 1) for s in range(500) for i in range(3)]
    done = aggregate(rows)
    assert max(hosts for hosts, _, _ in parse(done.stdout)["cpu"].values()) == 5 and done.stderr == ""


def test_odd_names_stay_apart_and_stay_text(aggregate):
    done = aggregate(
        [(0, "a", 1, 2, 3, 4, 5, 6)], header='time,host,disk r/s,disk r_s,<b>,=1+1,"a,""b""",温度'
    )
    found = {name: steps[0][1] for name, steps in parse(done.stdout).items()}
    assert found == {"disk r/s": 1, "disk r_s": 2, "<b>": 3, "'=1+1": 4, 'a,"b"': 5, "温度": 6}


def test_sources_cores_and_disks_become_comparable_metrics(fleetstate, tmp_path):
    def write(identifier, *rates, sources="value"):
        write_days(tmp_path, identifier, [(t, *(rate * t for rate in rates)) for t in (0, 10, 20)], sources)

    for host, cores, disks in ("small", 2, ["sda", "sda1"]), ("large", 64, ["nvme0n1", "nvme0n1p1", "dm-0"]):
        for core in range(cores):
            write(f"{host}/cpu-{core}/cpu-user", 20 + 20 * (core % 2))
        for disk in disks:
            write(f"{host}/disk-{disk}/disk_octets", 100, 200, sources="read,write")
        for interface, rate in ("eth0", 5), ("eth1", 6), ("lo", 1000):
            write(f"{host}/interface-{interface}/if_octets", rate, 0, sources="rx,tx")
    last = {name: steps[20] for name, steps in parse(fleetstate("aggregate", tmp_path).stdout).items()}
    assert last == {
        "cpu/cpu-user": (2, 30, 0),
        "disk/disk_octets:read": (2, 100, 0),
        "disk/disk_octets:write": (2, 200, 0),
        "interface/if_octets:rx": (2, 11, 0),
        "interface/if_octets:tx": (2, 0, 0),
        "interface-lo/if_octets:rx": (2, 1000, 0),
        "interface-lo/if_octets:tx": (2, 0, 0),
    }


def test_a_reset_gives_one_unknown_rate_and_a_wrap_none(fleetstate, tmp_path):
    write_days(tmp_path, "a/p/derive", zip((0, 10, 20, 30), (10**9, 10**9 + 100, 5, 105), strict=True))
    write_days(tmp_path, "a/p/counter", [(10 * s, (2**64 - 150 + 100 * s) % 2**64) for s in range(4)])
    (tmp_path / "types.db").write_text("counter value:COUNTER:U:U\n")
    output = fleetstate("aggregate", tmp_path, "--types-db", tmp_path / "types.db").stdout
    assert means(output, "p/derive") == {10: 10, 30: 10}
    assert means(output, "p/counter") == {10: 10, 20: 10, 30: 10}


def test_counters_and_rates_give_the_same_frames(fleetstate, tmp_path):
    """Over the local midnights around a day of 23 hours, with a reset, and the last line cut."""
    noise = random.Random(1)
    for disk in "sda", "sdb":
        total, rows = 10**12, []
        for step in range(300):
            rate = noise.randrange(1000)
            reset = disk == "sdb" and step == 100
            total = 0 if reset else total + 600 * rate
            rows.append((600 * step, total, "nan" if reset or not step else f"{rate:f}"))
        for date, day in ("14", rows[:90]), ("15", rows[90:228]), ("16", rows[228:]):
            switched = 1 if date == "14" else 2
            for tree, column in ("raw", 1), ("rates", 2), ("switched", switched):
                cells = [(row[0], row[column], row[column]) for row in day]
                name = f"a/disk-{disk}/disk_ops"
                path = write_days(tmp_path / tree, name, cells, "read,write", f"2026-03-{date}")
                if date == "16":
                    path.write_text(path.read_text() + f"{START + 180000}.000,1,1")
    raw, rates, switched = (fleetstate("aggregate", tmp_path / tree) for tree in ("raw", "rates", "switched"))
    assert raw.stdout == rates.stdout == switched.stdout and raw.stderr == ""
    assert list(means(raw.stdout, "disk/disk_ops:read")) == [600 * s for s in range(1, 300) if s != 100]
