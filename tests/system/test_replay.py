"""The replay command, on the simulated fleet and on small files."""

import io
import json
import subprocess

import numpy as np
import pandas as pd
import pytest
from daemons import BUILD

SLO = ["--slo", "latency_ms", "--max", 200]
START = 1_704_067_200
RULES = "threshold", "lower_threshold", "straight_line"


@pytest.fixture(scope="module")
def days(tmp_path_factory):
    path = tmp_path_factory.mktemp("replay") / "days.csv"
    command = [BUILD / "simulate", "--days", "10", "--hosts", "5", "--end", str(START + 10 * 86400)]
    path.write_bytes(subprocess.check_output(command))
    return path


@pytest.fixture(scope="module")
def whole(fleetstate, days):
    """The rows and the summary of one run."""
    done = fleetstate("replay", days, *SLO, "--csv", days.with_name("rows.csv"), "--json", "--notifications")
    return pd.read_csv(days.with_name("rows.csv")), json.loads(done.stdout)


def rows(fleetstate, *arguments, **options):
    return pd.read_csv(io.StringIO(fleetstate("replay", *arguments, "--csv", "-", **options).stdout))


def series(values, host="a"):
    return "time,host,m\n" + "".join(f"{START + 60 * i},{host},{value}\n" for i, value in enumerate(values))


def test_rows_hold_each_step_with_its_value_and_verdict(days, whole):
    got = whole[0]
    means = pd.read_csv(days).groupby("time").latency_ms.mean()
    assert list(got) == ["time", "host", "slo", "value", "violated", "probability", "warning", "eta"]
    assert list(got.time) == list(means.index)
    assert set(got.host) == {"fleet-all"}
    assert np.allclose(got.value, means)
    assert list(got.violated) == list(means > 200)
    assert np.isnan(got.probability[0]) and got.probability[500:].between(0, 1).all()


def test_the_summary_and_the_notifications_agree_with_the_rows(whole):
    got, summary = whole
    (slo,) = summary["slos"]
    violating = got.index[got.violated == 1].to_series()
    assert slo["violating_steps"] == len(violating)
    assert slo["violations"] == 1 + (violating.diff() > 3).sum()
    assert slo["warning"]["pages"] == (got.warning.diff() > 0).sum()
    ours = slo["warning"]
    assert (ours["lead_seconds"] > 0) == (2 * ours["caught_early"] > ours["caught"])
    assert min(ours["lead_seconds"], 0) > slo["threshold"]["lead_seconds"]
    assert ours["caught_early"] > max(slo[rule]["caught_early"] for rule in RULES)
    assert all(0 <= slo[pager]["false_time"] < 0.01 for pager in ("warning", *RULES))
    assert slo["ready_from"] == got.dropna(subset="probability").time.min()
    ends = [notice["time"] for notice in summary["notifications"] if notice["condition"] == "OKAY"]
    assert ends == list(got.time[got.warning.diff() < 0] + summary["step"])


def test_the_future_changes_no_answer(fleetstate, days, whole):
    short = rows(fleetstate, days, *SLO, "--to", START + 2 * 86400)
    assert short.probability.notna().any()
    pd.testing.assert_frame_equal(short, whole[0][: len(short)])


def test_scope_host_gives_a_row_for_each_host(fleetstate, days):
    got = rows(fleetstate, days, *SLO, "--scope", "host", "--classifier", "nb").tail(5)
    assert list(got.host) == ["sim-db1", "sim-web1", "sim-web2", "sim-web3", "sim-web4"]
    assert list(got.violated.isna()) == [True, False, False, False, False]
    assert got.probability.notna().all()


def test_without_a_model_it_says_what_lacks_and_still_pages(fleetstate):
    text = fleetstate(
        "replay", "-", "--slo", "m", "--min", 5, input=series([9] * 9 + [1] * 5 + [9] * 5)
    ).stdout
    assert "m at least 5, looking 6m ahead" in text
    assert "1 violation, in 5 of 19 steps" in text
    assert "it still needs 60 steps with a value" in text
    assert "Would have paged 1 time, 1 real, and caught 1 of 1 violation, 0 early." in text


def disks(tree, **series):
    """A csv tree of 10-minute steps; a series' name is HOST_DISK."""
    for name, used in series.items():
        host, disk = name.split("_")
        folder = tree / host / f"df-{disk}"
        folder.mkdir(parents=True)
        lines = "".join(f"{START + 600 * i},{value}\n" for i, value in enumerate(used))
        (folder / "percent_bytes-used").write_text("epoch,value\n" + lines)
    return tree


DISK = "--slo", "df/percent_bytes-used", "--max", 90, "--horizon", "4h"
NOISE = np.random.default_rng(1).normal(0, 0.05, 2000)
FILLING = 40 + np.maximum(np.arange(360) - 150, 0) / 4 + NOISE[:360]


@pytest.mark.parametrize(
    ("others", "flags", "named"),
    [
        ({"db3_data": 88 + NOISE[360:720]}, (), "of / "),
        ({"db3_data": 88 + NOISE[360:720]}, ("--scope", "host"), "of / "),
        ({"db1_root": 88 + NOISE[360:720]}, ("--statistic", "max"), "db3 root"),
    ],
)
def test_a_first_fill_is_foreseen_behind_a_fuller_disk(fleetstate, tmp_path, others, flags, named):
    data = disks(tmp_path, db3_root=FILLING, **others)
    got = rows(fleetstate, data, *DISK, *flags)
    full = got.violated.idxmax()
    assert not got.warning[: full - 36].any()
    assert got.warning[full - 20 : full].all() and (got.probability[full - 23 : full] > 0.6).all()
    assert np.allclose(got.eta[full - 48 : full - 12], 600 * np.arange(48, 12, -1), rtol=0.15)
    first = fleetstate("replay", data, *DISK, *flags, "--notifications").stdout.splitlines()[0]
    assert named in first and "rising 1.5" in first


def test_a_rotation_pages_only_when_it_is_missed(fleetstate, tmp_path):
    age = np.concatenate([np.arange(144)] * 3 + [np.arange(200), np.arange(88)] + [np.arange(144)] * 4)
    data = disks(tmp_path, log1_root=60 + 0.17 * age + NOISE[: len(age)])
    (slo,) = json.loads(fleetstate("replay", data, *DISK, "--json").stdout)["slos"]
    assert (slo["warning"]["pages"], slo["warning"]["caught_early"], slo["warning"]["false_time"]) == (
        1,
        1,
        0,
    )
    assert slo["warning"]["lead_seconds"] > 2 * 3600


def test_each_slo_of_a_template_is_scored(fleetstate, tmp_path):
    config = tmp_path / "shop.conf"
    config.write_text('<SLO "slow-$1">\nMetric "/^time_(.*)$/"\nMax 5\n</SLO>\n')
    data = "time,host,time_a,time_b\n" + "".join(f"{START + 60 * i},h,1,{i}\n" for i in range(10))
    slos = json.loads(fleetstate("replay", "-", "--config", config, "--json", input=data).stdout)["slos"]
    assert {slo["name"]: slo["violating_steps"] for slo in slos} == {"slow-a": 0, "slow-b": 4}


def test_a_configuration_brings_its_slos_and_maintenance(fleetstate, tmp_path):
    config = tmp_path / "shop.conf"
    config.write_text(
        'Maintenance "Mon 00:00-00:10 UTC"\n'
        '<SLO "low">\nMetric "m"\nMin 5\n</SLO>\n<SLO "high">\nMetric "m"\nMax 5\nTarget 99\n</SLO>\n'
    )
    data = series([9] * 14 + [1] * 2)
    low, high = json.loads(fleetstate("replay", "-", "--config", config, "--json", input=data).stdout)["slos"]
    assert (low["violating_steps"], low["budget_left"]) == (2, None)
    assert high["violating_steps"] == 4
    assert high["budget_left"] == pytest.approx(100 - 4 / 4.32, abs=0.01)
    chosen = rows(fleetstate, "-", "--config", config, "--slo", "high", input=data)
    assert set(chosen.slo) == {"high"}
    assert list(chosen.warning) == [0] * 10 + [1] * 6


def test_names_stay_text(fleetstate):
    got = rows(fleetstate, "-", "--slo", "m", "--max", 1, "--scope", "host", input=series([1, 2], '"=1,1"'))
    assert list(got.host) == ["'=1,1"] * 2


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ([], 2, "name an SLO"),
        (["--slo", "m"], 2, "exactly one of"),
        (["--slo", "m", "--max", 1, "--csv", "-", "--json"], 2, "give it a file"),
        (["--slo", "n", "--max", 1], 1, 'no metric "n"; nearest: "m"'),
        (["--slo", "m", "--max", 1, "--csv", "/dev/full"], 1, "cannot write /dev/full"),
    ],
)
def test_mistakes_are_named(fleetstate, arguments, status, words):
    done = fleetstate("replay", "-", *arguments, input=series([1, 2]), status=status)
    assert words in done.stderr and not done.stdout
