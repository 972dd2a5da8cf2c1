"""`fleetstate compare`, on simulated series whose best possible scores are known."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

START, STEP, STEPS = 1_700_000_000, 10, 600
NAMES = ["majority", "nb", "tan", "aode", "fbn", "c45", "svm", "boost", "auto"]
FIGURES = {"detection", "false_alarm", "balanced_accuracy", "brier", "train_seconds", "classify_seconds"}
ESTIMATE = ("--slo", "latency", "--horizon", 0)


def service(host="a", seed=1, steps=STEPS):
    """Latency is the load and a little noise. Neither remembers the step before."""
    rng = np.random.default_rng(seed)
    load = rng.normal(size=steps)
    latency = load + rng.normal(0, 0.3, steps)
    return pd.DataFrame(
        {"time": START + STEP * np.arange(steps), "host": host, "load": load, "latency": latency}
    )


@pytest.fixture(scope="module")
def compare(fleetstate):
    def run(table, *flags):
        found = json.loads(
            fleetstate("compare", "-", "--json", *flags, input=table.to_csv(index=False)).stdout
        )
        found["classifiers"] = {classifier["name"]: classifier for classifier in found["classifiers"]}
        return found

    return run


@pytest.fixture(scope="module")
def quick(compare):
    return lambda table, *flags: compare(table, "--classifier", "nb", "--no-sweeps", *flags)


@pytest.fixture(scope="module")
def everyone(compare):
    return compare(service(), *ESTIMATE, "--max", 0.5, "--no-sweeps")


def test_all_come_near_the_best_possible_and_none_beats_it(everyone):
    table = service()
    best = ((stats.norm.sf(0.5, table.load, 0.3) - (table.latency > 0.5)) ** 2).mean()
    assert list(everyone["classifiers"]) == NAMES
    for name in NAMES[1:]:
        for method in "cv", "forward":
            score = everyone["classifiers"][name][method]
            assert set(score) == FIGURES
            assert 0.9 * best < score["brier"] < 1.8 * best, (name, method)
            balanced = (score["detection"] + 1 - score["false_alarm"]) / 2
            assert 0.8 < score["balanced_accuracy"] == pytest.approx(balanced, abs=1e-5)
            assert score["train_seconds"] > score["classify_seconds"] > 0


def test_the_majority_row_is_the_base_rate(everyone):
    violated = (service().latency > 0.5).to_numpy()
    assert (everyone["examples"], everyone["violations"]) == (STEPS, violated.sum())
    majority = everyone["classifiers"]["majority"]
    assert majority["cv"]["balanced_accuracy"] == 0.5
    assert majority["cv"]["brier"] == pytest.approx(violated.var(), abs=1e-3)
    tenth = STEPS // 10
    misses = [
        violated[first : first + tenth] - violated[:first].mean() for first in range(2 * tenth, STEPS, tenth)
    ]
    assert majority["forward"]["brier"] == pytest.approx(np.square(misses).mean(), rel=1e-5)


def test_a_forecast_is_labelled_by_its_horizon_and_does_not_see_it(compare):
    table = service()
    found = compare(
        table, "--slo", "latency", "--max", 1, "--horizon", "30s", "--classifier", "auto", "--no-sweeps"
    )
    ahead = table.latency.rolling(3).max().shift(-3).dropna()
    assert (found["examples"], found["violations"], found["horizon"]) == (len(ahead), (ahead > 1).sum(), 30)
    assert found["classifiers"]["auto"]["forward"]["balanced_accuracy"] == pytest.approx(0.5, abs=0.07)


def test_forward_in_time_auto_is_the_one_that_replay_runs(compare, fleetstate):
    table = service().assign(latency=lambda rows: rows.load.shift(1, fill_value=0))
    flags = "--slo", "latency", "--max", 1, "--horizon", "10s"
    found = compare(table, *flags, "--classifier", "auto", "--no-sweeps")
    rows = pd.read_csv(
        io.StringIO(fleetstate("replay", "-", *flags, "--csv", "-", input=table.to_csv(index=False)).stdout)
    )
    misses = (rows.probability - rows.violated.shift(-1))[2 * (STEPS - 1) // 10 : -1]
    assert found["classifiers"]["auto"]["forward"]["brier"] == pytest.approx((misses**2).mean(), rel=1e-3)


def test_a_metric_that_takes_the_place_of_another_gets_its_own_columns(quick, tmp_path):
    table = service().assign(old=1.0, new=2.0)
    table.loc[50:, "old"] = table.loc[:400, "new"] = np.nan
    (tmp_path / "conf").write_text('Forget "5m"\n')
    assert quick(table, *ESTIMATE, "--max", 0.5, "--config", tmp_path / "conf")["inputs"] == 3 * 5


def test_only_cross_validation_is_flattered_by_neighbours(compare):
    rng = np.random.default_rng(1)
    table = service().assign(load=np.arange(STEPS), latency=np.repeat(rng.normal(size=STEPS // 20), 20))
    found = compare(table, *ESTIMATE, "--max", 0, "--classifier", "boost", "--no-sweeps")
    boost = found["classifiers"]["boost"]
    assert boost["cv"]["brier"] < 0.15 < 0.25 < boost["forward"]["brier"]


def test_the_sweeps_vary_the_limit_and_the_size(compare):
    table = service()
    found = compare(table, *ESTIMATE, "--percentile", 80, "--classifier", "nb")
    assert found["max"] == pytest.approx(table.latency.quantile(0.8))
    assert list(found["classifiers"]) == ["majority", "nb"]
    bayes = found["classifiers"]["nb"]
    by_limit = {point["percentile"]: point for point in bayes["percentiles"]}
    assert list(by_limit) == [50, 60, 70, 80, 90, 99]
    assert by_limit[80]["brier"] == bayes["forward"]["brier"]
    assert by_limit[50]["detection"] > by_limit[99]["detection"]
    assert [point["size"] for point in bayes["sizes"]] == [10, 20, 30, 60, 100, 200]
    assert bayes["sizes"][0]["brier"] > 1.2 * bayes["sizes"][-1]["brier"]


@pytest.mark.parametrize(
    ("above", "below"), [(("--max", 1), ("--min", -1)), (("--percentile", 80), ("--percentile", 20))]
)
def test_a_minimum_mirrors_a_maximum(quick, above, below):
    table = service()
    high = quick(table, *ESTIMATE, *above)
    low = quick(table.assign(latency=-table.latency), *ESTIMATE, *below)
    assert (low["min"], low["violations"]) == (-high["max"], high["violations"])
    assert low["classifiers"]["nb"]["cv"]["brier"] == high["classifiers"]["nb"]["cv"]["brier"]


def test_hosts_pool_their_examples_and_a_sample_repeats(quick):
    table = pd.concat([service(f"h{i}", i) for i in range(4)]).sort_values("time")
    flags = *ESTIMATE, "--max", 0.5, "--scope", "host", "--examples", 500
    runs = [quick(table, *flags, "--seed", seed) for seed in (1, 1, 2)]
    assert (runs[0]["examples"], runs[0]["drawn_from"]) == (500, 4 * STEPS)
    briers = [run["classifiers"]["nb"]["forward"]["brier"] for run in runs]
    assert 0.12 > briers[0] == briers[1] != briers[2]


def test_a_metric_that_appears_late_is_used(quick):
    table = service().assign(idle=1.0)
    table.loc[: STEPS // 10, "load"] = np.nan
    assert quick(table, *ESTIMATE, "--max", 0.5)["classifiers"]["nb"]["forward"]["balanced_accuracy"] > 0.8


def test_maintenance_gives_no_examples(quick, tmp_path):
    (tmp_path / "conf").write_text(
        'Maintenance "22:20-22:30 UTC"\n<SLO "shop">\nMetric "latency"\nMax 0.5\nHorizon 0\n</SLO>\n'
    )
    assert quick(service(), "--config", tmp_path / "conf")["examples"] == STEPS - 60


def test_the_text_has_both_tables_and_both_sweeps(fleetstate):
    table = service()
    text = fleetstate(
        "compare", "-", *ESTIMATE, "--max", 0.5, "--classifier", "tan", input=table.to_csv(index=False)
    )
    assert f"In {(table.latency > 0.5).mean():.1%} of them, latency is above 0.5\n" in text.stdout
    assert [line.split()[0] for line in text.stdout.splitlines() if line.endswith("%") or " us" in line] == [
        "majority",
        "tan",
    ] * 4


@pytest.mark.parametrize(
    ("table", "flags", "status", "message"),
    [
        (service(), (), 2, "--slo is missing"),
        (service(), ("--slo", "latency"), 2, "exactly one of --max"),
        (service(), (*ESTIMATE, "--max", 0, "--examples", 5), 2, "--examples"),
        (service(), ("--slo", "latancy", "--max", 1), 1, 'nearest: "latency"'),
        (service(), (*ESTIMATE, "--max", 99), 1, "none of the 600 examples has latency above 99"),
        (service(), (*ESTIMATE, "--min", 99), 1, "each of the 600 examples has latency below 99"),
        (service(steps=20), (*ESTIMATE, "--max", 0), 1, "only 20 steps"),
        (service().drop(columns="load"), (*ESTIMATE, "--max", 0), 1, "from other metrics"),
    ],
)
def test_mistakes_are_named(fleetstate, table, flags, status, message):
    assert (
        message in fleetstate("compare", "-", *flags, status=status, input=table.to_csv(index=False)).stderr
    )
