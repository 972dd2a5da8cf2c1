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
    assert list(got) == ["time", "host", "slo", "value", "violated", "probability", "warning"]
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
    assert slo["warning"]["lead_seconds"] > 0 > slo["threshold"]["lead_seconds"]
    assert slo["ready_from"] == got.dropna().time.min()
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
    assert "it still needs 30 examples" in text
    assert "Would have paged 1 time, 1 real, 2m late." in text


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
