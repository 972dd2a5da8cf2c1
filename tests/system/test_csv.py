"""One small table, saved in many ways, gives the same frames; what is ambiguous names its flag."""

import bz2
import gzip
import lzma
import os
import pty
import resource
import subprocess
import time
from datetime import datetime, timezone

import numpy as np
import pytest
from daemons import BUILD
from frames import START, parse

ROWS = [
    (START + 60 * step, host, 1.25 * step + number, 2000 + 500 * number)
    for step in range(4)
    for number, host in enumerate(["web1", "web2"])
]
FRAMES = {
    "cpu": {60 * step: (2, 1.25 * step + 0.5, 0.5) for step in range(4)},
    "mém": {60 * step: (2, 2250, 250) for step in range(4)},
}


def table(header="time,host,cpu,mém", row="{t},{host},{cpu},{mem}", rows=ROWS):
    lines = [
        row.format(t=t, date=datetime.fromtimestamp(t, timezone.utc), host=host, cpu=cpu, mem=mem, i=i)
        for i, (t, host, cpu, mem) in enumerate(rows)
    ]
    return "\n".join([header, *lines, ""])


def dated(spelling):
    return table(row='"{date:' + spelling + '}",{host},{cpu},{mem}')


PLAIN = table()
SAME = {
    "plain": PLAIN,
    "gzip in two members": gzip.compress(PLAIN[:40].encode()) + gzip.compress(PLAIN[40:].encode()),
    "xz": lzma.compress(PLAIN.encode()),
    "xz in two streams": lzma.compress(PLAIN[:40].encode()) + lzma.compress(PLAIN[40:].encode()),
    "bzip2": bz2.compress(PLAIN.encode()),
    "UTF-16 without a mark": PLAIN.encode("utf-16-le"),
    "BOM and CRLF": PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
    "CR alone": PLAIN.replace("\n", "\r"),
    "UTF-16 with tabs": PLAIN.replace(",", "\t").encode("utf-16"),
    "Windows-1252": PLAIN.encode("cp1252"),
    "no last newline": PLAIN.rstrip(),
    "decimal commas": table(row="{t},{host},{cpu},{mem:_}").translate(str.maketrans(",._", ";,.")),
    "thousands": table(row='{t},{host},{cpu},"{mem:,}"'),
    "titles and empty rows": "Load, March\nExported,2026-03-15\n,,,\n\n" + PLAIN.replace("\n", "\n\n"),
    "header case and spaces": table(" Time , HOST Name ,cpu, mém ", "{t} , {host} , {cpu} , {mem}"),
    "units below the header": table("time,host,cpu,mém\ns,,%,MB"),
    "quoted": table('"time","host","cpu","mém"', '"{t}","{host} ""a,\nb""","{cpu}","{mem}"'),
    "joined files": table(rows=ROWS[:4]) + table(rows=ROWS[4:]),
    "newest first": table(rows=ROWS[::-1]),
    "by host": table(rows=sorted(ROWS, key=lambda row: row[1])),
    "milliseconds": table(row="{t}000,{host},{cpu},{mem}"),
    "nanoseconds": table(row="{t}000000000,{host},{cpu},{mem}"),
    "ISO": dated("%Y-%m-%dT%H:%M:%S.000%z"),
    "American": dated("%m/%d/%Y %I:%M %p"),
    "German": dated("%d.%m.%y %H:%M"),
    "packed date": dated("%Y%m%d%H%M%S"),
    "date and time apart": table("Date,Time,host,cpu,mém", "{date:%F},{date:%T},{host},{cpu},{mem}"),
    "time last, other names": table("Rechner,cpu,mém,Zeit", "{host},{cpu},{mem},{date:%F %T}"),
    "long": table("time,host,metric,value", "{t},{host},cpu,{cpu}\n{t},{host},mém,{mem}"),
    "pandas": table(",time,host,cpu,mém", "{i},{date},{host},{cpu},{mem}"),
    "R": table('"time" "host" "cpu" "mém"', '"{i}" {t} "{host}" {cpu} {mem}'),
    "aligned": table("time     host  cpu  mém", "{date:%F %T}  {host}  {cpu:5}  {mem}"),
    "Markdown": table("|time|host|cpu|mém|\n|-|-|-|-|", "| {t} | {host} | {cpu} | {mem} |"),
}
WARNED = {
    "text column": (table("time,host,os,cpu,mém", "{t},{host},linux,{cpu},{mem}"), '"os" in column 3'),
    "total": (PLAIN + "Total,,19,18000\n", "line 10"),
    "cut line": (PLAIN + f"{START + 240},web1,5", "line 10, which is cut short"),
    "cut time": (table("host,cpu,mém,time", "{host},{cpu},{mem},{t}") + "web1,5,1,1773", "cut short"),
    "every row twice": (table(rows=ROWS * 2), "duplicate: 16"),
}


@pytest.fixture
def aggregate(fleetstate, tmp_path):
    def run(content, *flags, **options):
        (tmp_path / "in.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return fleetstate("aggregate", tmp_path / "in.csv", *flags, **options)

    return run


@pytest.mark.parametrize("form", SAME)
def test_the_same_frames(aggregate, form):
    done = aggregate(SAME[form])
    assert (parse(done.stdout), done.stderr) == (FRAMES, "")


@pytest.mark.parametrize("form", WARNED)
def test_the_same_frames_with_one_warning(aggregate, form):
    content, warning = WARNED[form]
    done = aggregate(content)
    assert parse(done.stdout) == FRAMES
    assert warning in done.stderr and done.stderr.count("\n") == 1


def test_a_pipe(fleetstate):
    assert parse(fleetstate("aggregate", "-", input=SAME["by host"]).stdout) == FRAMES


def test_no_host_column_even_where_jitter_repeats_a_time(aggregate):
    times = [0, 1, 2, 2, 4, 5, 6, 7]
    done = aggregate("time,cpu,note\n" + "".join(f"{START + t},7,n{i}\n" for i, t in enumerate(times)))
    assert parse(done.stdout) == {"cpu": dict.fromkeys(range(8), (1, 7, 0))}


def test_a_late_line_shows_the_order_of_day_and_month(aggregate):
    done = aggregate("time,cpu\n" + "".join(f"03/{day}/2026 14:00,{day}\n" for day in range(11, 15)))
    midnight = -14 * 3600
    assert parse(done.stdout)["cpu"] == {midnight + 86400 * (day - 14): (1, day, 0) for day in range(11, 15)}


def test_local_time_through_the_hour_that_comes_twice(aggregate):
    clocks = ["01:40", "02:00", "02:20", "02:40", "02:00", "02:20", "02:40", "03:00"]
    content = "time,host,cpu\n" + "".join(f"2026-10-25 {clock},a,{i}\n" for i, clock in enumerate(clocks))
    done = aggregate(content, "--local-time", env={**os.environ, "TZ": "CET-1CEST,M3.5.0,M10.5.0/3"})
    first = datetime(2026, 10, 24, 23, 40, tzinfo=timezone.utc).timestamp() - START
    assert parse(done.stdout)["cpu"] == {first + 1200 * i: (1, i, 0) for i in range(8)}


@pytest.mark.parametrize(
    "content, line, flags, first_row",
    [
        ("time,cpu\n01/02/2026,1\n", 2, ["--date-order", "mdy"], "1767312000,cpu,1,1,0"),
        ("time,cpu\n26-03-14,1\n", 2, ["--date-order", "ymd"], "1773446400,cpu,1,1,0"),
        ("time;cpu\n60;1.234\n", 2, ["--decimal", "comma"], "60,cpu,1,1234,0"),
        ("time;cpu\n60;1.5\n120;2,5\n", 3, ["--decimal", "point"], "60,cpu,1,1.5,0"),
        ("time,cpu\n46095.5,1\n", 2, ["--time-unit", "excel"], "1773489600,cpu,1,1,0"),
        ("time,cpu\n1.7735E+09,1\n", 2, ["--time-unit", "s"], "1773499980,cpu,1,1,0"),
        ("at,time\n2026-03-14,5\n", 2, ["--time-column", "at"], "1773446400,time,1,5,0"),
        ("time,id,cpu\n60,1,4\n60,2,6\n", 3, ["--host-column", "id"], "60,cpu,2,5,1"),
        ("time,cpu\n60,4\n60,6\n", 3, ["--host-column", "none"], "60,cpu,1,5,0"),
        ("time:cpu\n60:4\n", 2, ["--separator", ":"], "60,cpu,1,4,0"),
    ],
)
def test_what_is_ambiguous_names_its_line_and_flag(aggregate, content, line, flags, first_row):
    refusal = aggregate(content, status=1).stderr
    assert f"line {line}" in refusal and flags[0] in refusal
    assert aggregate(content, *flags).stdout.splitlines()[1] == first_row


BROKEN = [
    ("", "empty"),
    ("time,host,cpu\n", "no rows"),
    (PLAIN.split("\n", 1)[1], "put a header"),
    (PLAIN + f"{START},web1,1,5,2000\n", "line 10 has more cells"),
    (PLAIN + f'{START},"web1,1,5\n', "line 10 opens a quote"),
    (PLAIN + "2026-02-30,web1,1,5\n", 'line 10: "2026-02-30"'),
    (f"a,b\nx,y,{START}\n", "found no column with times"),
    (PLAIN + "\0\0\0", "line 10 holds a zero byte"),
    (f"time,latency\n{START},fast\n", "no column holds numbers"),
    (f"time,wait\n{START},30 s\n{START + 9},5 m\n", "minutes or thousandths"),
    (gzip.compress(PLAIN.encode())[:-20], "cut short"),
    (lzma.compress(PLAIN.encode())[:-20], "xz data is cut short"),
    (gzip.compress(PLAIN.encode(), 0).replace(b"2500", b"2600"), "gzip data is damaged"),
    (b"PK\3\4" + bytes(40), "spreadsheet"),
    (PLAIN + "1" * (2 << 20), "line 10 is longer than 1 MB"),
    (PLAIN + f"{START},{'h' * 700},1,1\n", "longer than 639 bytes"),
    ("time" + ",m" * 20000 + "\n60" + ",1" * 20000, "the limit is 16384"),
]


@pytest.mark.parametrize("content, cause", BROKEN, ids=[cause for _, cause in BROKEN])
def test_a_broken_file_is_refused_with_the_cause(aggregate, content, cause):
    assert cause in aggregate(content, status=1).stderr


def test_the_flags_choose_rows_and_columns(aggregate):
    flags = "--host", "/2$/", "--exclude", "mém", "--from", START + 60, "--to", "2026-03-14T14:02Z"
    assert parse(aggregate(PLAIN, *flags).stdout) == {"cpu": {60: (1, 2.25, 0), 120: (1, 3.5, 0)}}
    assert 'nearest: "web1"' in aggregate(PLAIN, "--host", "wbe1", status=1).stderr
    assert "between --from and --to" in aggregate(PLAIN, "--from", START + 999, status=1).stderr
    assert "is after --to" in aggregate(PLAIN, "--from", 9, "--to", 8, status=2).stderr
    assert "point, comma" in aggregate(PLAIN, "--decimal", "dot", status=2).stderr


def test_the_figures_are_numpys(aggregate):
    """Three samples a step from each host, in any order."""
    random = np.random.default_rng(1)
    values = random.lognormal(size=(40, 3, 25))
    lines = [f"{START + 60 * s + 20 * k},h{h},{v!r}\n" for (s, k, h), v in np.ndenumerate(values)]
    done = aggregate("time,host,cpu\n" + "".join(random.permutation(lines)), "--step", "1m")
    hosts = values.mean(axis=1)
    wanted = np.column_stack([[25] * 40, hosts.mean(axis=1), hosts.std(axis=1)])
    assert np.array(list(parse(done.stdout)["cpu"].values())) == pytest.approx(wanted, rel=1e-9)


def test_a_metric_name_on_every_line_is_refused(aggregate):
    lines = "".join(f"{START},a,request{i},1\n" for i in range(100_001))
    assert "more than 100000 metrics" in aggregate("time,host,metric,value\n" + lines, status=1).stderr


def test_running_out_of_memory_is_a_failure_and_no_wrong_answer(aggregate):
    if b"libasan" in (BUILD / "fleetstate").read_bytes():
        pytest.skip("AddressSanitizer cannot start under a cap on address space")
    content = "time,host,cpu\n" + "".join(f"{START},h{i},1\n" for i in range(900_000))
    done = aggregate(
        content, status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (150 << 20, 150 << 20))
    )
    assert "out of memory" in done.stderr and done.stdout == ""


def test_a_terminal_shows_progress_and_is_left_clean():
    screen, terminal = pty.openpty()
    os.set_blocking(screen, False)
    command = [BUILD / "fleetstate", "aggregate", "-"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=terminal
    ) as process:
        process.stdin.write(b"time,cpu\n")
        for second in range(60):
            process.stdin.write(f"{START + second},1\n".encode() * 2000)
            process.stdin.flush()
            time.sleep(0.02)
    shown = os.read(screen, 4096).decode()
    os.close(screen)
    os.close(terminal)
    assert process.returncode == 0 and "checking" in shown and "\r" + " " * 14 + "\r" in shown
