"""`fleetstate explain`: the classic statistics against scipy, and planted causes."""

import io
import json
import subprocess

import numpy as np
import pandas as pd
import pytest
from conftest import BUILD
from scipy import stats

START = 1_700_000_000
STEP = 10
USUAL, RECENT = 60, 30
WINDOWS = (
    *("--reference-from", START, "--reference-to", START + (USUAL - 1) * STEP),
    *("--from", START + USUAL * STEP, "--to", START + (USUAL + RECENT - 1) * STEP),
)


def host_table(host, seed, **changes):
    """Three noisy metrics and two constants; each change maps a metric's recent values."""
    rng = np.random.default_rng(seed)
    steps = USUAL + RECENT
    table = pd.DataFrame({"time": START + STEP * np.arange(steps), "host": host})
    for metric, level, noise in (
        ("cpu", 30, 2),
        ("disk", 1e6, 1e5),
        ("net", 200, 20),
        ("errors", 0, 0),
        ("size", 8, 0),
    ):
        values = rng.normal(level, noise, steps)
        values[USUAL:] = changes.get(metric, lambda recent: recent)(values[USUAL:])
        table[metric] = values
    return table


def text_of(*tables):
    return pd.concat(tables).sort_values("time", kind="stable").to_csv(index=False)


@pytest.fixture
def explain(fleetstate):
    def run(tables, *flags):
        return json.loads(
            fleetstate("explain", "-", *WINDOWS, "--json", *flags, input=text_of(*tables)).stdout
        )

    return run


def scores(found):
    return {cause["metric"]: cause["score"] for cause in found["causes"]}


def first(found):
    return found["causes"][0]["host"], found["causes"][0]["metric"]


def windows(table, metric):
    return table[metric][:USUAL].dropna(), table[metric][USUAL:].dropna()


@pytest.fixture
def shifted():
    table = host_table(
        "a", 1, cpu=lambda x: x + np.arange(RECENT) / 2, disk=lambda x: x - 2e4 * np.arange(RECENT)
    )
    table.loc[[5, 70, 71], "cpu"] = np.nan
    return table


def test_z_is_welchs_statistic(explain, shifted):
    wanted = {
        m: abs(stats.ttest_ind(*windows(shifted, m), equal_var=False).statistic)
        for m in ("cpu", "disk", "net")
    }
    assert scores(explain([shifted], "--method", "z")) == pytest.approx(wanted)


def test_chi2_is_pearsons_statistic(explain, shifted):
    def pearson(metric):
        values = shifted[metric].dropna()
        return stats.chi2_contingency(
            pd.crosstab(values.index < USUAL, pd.qcut(values, 5)), correction=False
        )[0]

    wanted = {metric: pearson(metric) for metric in ("cpu", "disk", "net")}
    assert scores(explain([shifted], "--method", "chi2")) == pytest.approx(wanted)


def test_chi2_sees_a_series_leave_its_maximum(explain):
    table = host_table("a", 1, size=lambda x: np.where(np.arange(RECENT) < 20, x, 1))
    wanted = stats.chi2_contingency([[USUAL, 0], [20, 10]], correction=False)[0]
    assert scores(explain([table], "--method", "chi2"))["size"] == pytest.approx(wanted)


def test_rag_is_kendalls_test_on_what_began_to_rise(explain, shifted):
    shifted["net"] += 10 * np.arange(len(shifted))  # it rose all along
    recent = windows(shifted, "cpu")[1]
    chance = stats.kendalltau(recent.index, recent, method="asymptotic").pvalue
    assert scores(explain([shifted], "--method", "rag")) == pytest.approx({"cpu": stats.norm.isf(chance / 2)})


def test_a_shift_beats_blips_and_a_counters_reset(explain):
    def once(value):
        return lambda x: np.where(np.arange(RECENT) == 7, value, x)

    noisy = host_table("a", 1, errors=once(500), size=once(8.1), net=once(np.nan))
    found = explain([noisy, host_table("b", 2, cpu=lambda x: x + 8)])
    assert first(found) == ("b", "cpu")
    assert found["causes"][0]["usual"] == pytest.approx(30, abs=1)
    assert found["causes"][0]["now"] == pytest.approx(38, abs=1)
    assert found["causes"][1]["score"] < 3
    assert [host["host"] for host in found["hosts"]] == ["b", "a"]


@pytest.mark.parametrize("factor", [0, np.nan])
def test_a_collapse_or_silence_counts(explain, factor):
    found = explain([host_table("a", 1, cpu=lambda x: x + 12), host_table("b", 2, net=lambda x: x * factor)])
    assert first(found) == ("b", "net")
    assert found["causes"][0]["now"] == (0 if factor == 0 else None)


def test_half_the_fleet_silent_shows(explain):
    left = [host_table(f"left{i}", i, cpu=lambda x: x * 2) for i in range(4)]
    gone = [host_table(f"gone{i}", i)[:USUAL] for i in range(4)]
    found = explain(left + gone, "--top", 4)
    assert [(c["host"], c["host_silent"], c["alike"]) for c in found["causes"]] == [
        (f"gone{i}", True, 3) for i in range(4)
    ]


def test_a_folded_metric_names_its_instance(fleetstate, tmp_path):
    table = host_table("db3", 1, disk=lambda x: x * 23)
    for disk, values in ("sda", 1e6), ("sdb", table.disk):
        folder = tmp_path / "db3" / f"disk-{disk}"
        folder.mkdir(parents=True)
        rows = pd.DataFrame({"epoch": table.time, "value": values})
        rows.to_csv(folder / "pending_operations-2023-11-14", index=False)
    text = fleetstate("explain", tmp_path, *WINDOWS).stdout
    assert "db3 sdb disk/pending_operations 12x usual" in text


def test_a_counter_that_restarts_is_not_blamed(fleetstate, tmp_path):
    table = host_table("a", 1)
    counter = 10**9 + (table.net * STEP).cumsum().astype(int)
    counter[USUAL + 5 :] -= counter[USUAL + 5] - 5
    folder = tmp_path / "a" / "contextswitch"
    folder.mkdir(parents=True)
    pd.DataFrame({"epoch": table.time, "value": counter}).to_csv(
        folder / "contextswitch-2023-11-14", index=False
    )
    (cause,) = json.loads(fleetstate("explain", tmp_path, *WINDOWS, "--json").stdout)["causes"]
    assert cause["now"] == pytest.approx(200, rel=0.1)
    assert cause["score"] < 1


@pytest.mark.parametrize("method", ["auto", "z", "chi2", "rag"])
def test_impossible_values_and_constants_are_not_blamed(explain, method):
    table = host_table("a", 1, cpu=lambda x: x + np.arange(RECENT))
    table.loc[[3, 65, 70, 75], ["net", "size"]] = [[value] * 2 for value in (np.inf, -np.inf, 1e308, np.nan)]
    found = explain([table], "--method", method)
    assert first(found) == ("a", "cpu")
    assert not {"size", "errors"} & set(scores(found))


def test_odd_names_stay_text(fleetstate, explain):
    host, metric = '<b>"é"&', "=1+1, %s r/s"
    table = host_table(host, 1, cpu=lambda x: x * 3).rename(columns={"cpu": metric, "net": "=1+1, %s r_s"})
    assert first(explain([table])) == (host, metric)
    assert f"{host} {metric} 3.0x usual" in fleetstate("explain", "-", *WINDOWS, input=text_of(table)).stdout


def test_the_default_reference_ends_shortly_before(fleetstate, shifted):
    begin = START + USUAL * STEP
    found = json.loads(
        fleetstate("explain", "-", "--from", begin + 3, "--json", input=text_of(shifted)).stdout
    )
    assert found["reference"] == {"from": begin - 53 * STEP, "to": begin - 4 * STEP, "steps": 50}
    assert found["incident"] == {"from": begin, "to": begin + (RECENT - 1) * STEP, "steps": RECENT}


def test_calm_is_called_calm(fleetstate):
    assert (
        "Nothing stands out" in fleetstate("explain", "-", *WINDOWS, input=text_of(host_table("a", 1))).stdout
    )


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        ((), 2, "--from is missing"),
        (("--from", 20, "--to", 10), 2, "--to lies before --from"),
        (("--from", "soon"), 2, "is not a time"),
        (("--from", START, "--method", "best"), 2, "auto, z, chi2 or rag"),
        (("--from", START, "--top", 0), 2, "--top"),
        (("--from", START), 1, "choose another with --reference-from"),
        (
            ("--from", START - 900, "--to", START - 800),
            1,
            "runs from 2023-11-14 22:13:20 UTC to 2023-11-14 22:28:10",
        ),
    ],
)
def test_mistakes_are_named(fleetstate, shifted, flags, status, message):
    assert message in fleetstate("explain", "-", *flags, status=status, input=text_of(shifted)).stderr


def test_simulated_faults_are_explained(fleetstate, tmp_path):
    simulate = [
        BUILD / "simulate",
        "--days",
        "7",
        "--end",
        "1704672000",
        "--incidents",
        tmp_path / "incidents",
    ]
    text = subprocess.run(simulate, capture_output=True, text=True, check=True).stdout
    latency = pd.read_csv(io.StringIO(text)).groupby("time").latency_ms.mean()
    faults = pd.read_csv(tmp_path / "incidents").query("kind == 'fault'").dropna()
    ranks = []
    for fault in faults.itertuples():
        assert latency.loc[fault.start :].gt(200).idxmax() == fault.violation
        flags = "--from", fault.start, "--to", int(fault.violation), "--exclude", "latency_ms", "--json"
        found = json.loads(fleetstate("explain", "-", *flags, input=text).stdout)
        assert found["hosts"][0]["host"] in fault.hosts.split()
        ranks.append([cause["metric"] for cause in found["causes"]].index(fault.metric))
    assert len(ranks) >= 3
    assert max(ranks) == 0


def service(host, seed, delay=0.0, **changes):
    """A host with a latency too, which the incident raises by `delay`."""
    table = host_table(host, seed, **changes)
    table["latency"] = np.random.default_rng(seed).normal(20, 1, len(table))
    table.loc[USUAL:, "latency"] += delay
    return table


def hosts(found):
    return [host["host"] for host in found["hosts"]]


@pytest.fixture
def calls(tmp_path):
    def write(text):
        (tmp_path / "calls.csv").write_text(text)
        return "--slo", "latency", "--slo-host", "front", "--calls", tmp_path / "calls.csv"

    return write


def test_the_deepest_troubled_callee_comes_before_its_callers(explain, calls):
    tables = [
        service("front", 1, 300),
        service("cart", 2, 280),
        service("store", 3, 100),
        service("disk", 4, 6),  # too little to account for its caller
        service("robot", 5, 900),  # it only calls the front
    ]
    flags = calls("caller,callee\nrobot,front\nfront,cart\ncart,proxy\nproxy,store\nstore,disk\nstore,cart\n")
    found = explain(tables, *flags)
    assert hosts(found)[:2] == ["store", "cart"]
    assert [(c["host"], c["echo_of"]) for c in found["causes"][:2]] == [("store", None), ("cart", 0)]
    assert ("front", "latency") not in [(c["host"], c["metric"]) for c in found["causes"]]


def test_calls_may_name_roles_and_a_callee_needs_no_latency(explain, calls):
    webs = [service(f"web{i}", i, 200, net=lambda x, i=i: x * (2 + 9 * (i == 1))) for i in range(3)]
    databases = [host_table("db1", 5), host_table("db2", 6, disk=lambda x: x * 2)]
    tables = [service("front", 9, 200), *webs, *databases]
    assert first(explain(tables, *calls("Callee;Caller\r\nweb;front\r\ndb;web\r\n"))) == ("db2", "disk")
    assert first(explain(tables, *calls("a\tb")[:4]))[0] == "web1"


def test_a_small_fall_that_is_the_symptom_beats_a_doubling_elsewhere(explain):
    tables = [service("front", 1), service("pay", 2), service("search", 3, 20)]
    for table, level in zip(tables, (97, 94, 100), strict=True):
        table["up"] = np.where(table.index < USUAL, 100, level)
    assert hosts(explain(tables))[0] == "search"
    assert first(explain(tables, "--slo", "up", "--slo-host", "front")) == ("pay", "up")


def test_what_differed_long_before_is_not_the_cause(fleetstate):
    rng = np.random.default_rng(1)
    table = pd.DataFrame({"time": START + STEP * np.arange(300), "host": "a"})
    table["moved"] = rng.normal(100, 2, 300) * np.where(table.index < 100, 1, 3)
    table["fault"] = rng.normal(100, 2, 300) * np.where(table.index < 295, 1, 1.5)
    flags = *WINDOWS[:4], "--from", START + 295 * STEP, "--json"
    assert first(json.loads(fleetstate("explain", "-", *flags, input=text_of(table)).stdout)) == (
        "a",
        "fault",
    )


@pytest.mark.slow
def test_a_delay_is_found_among_heavy_tails(fleetstate):
    found = 0
    for seed in range(30):
        rng = np.random.default_rng(seed)
        shape = USUAL + 5, 46
        spikes = np.where(
            rng.random(shape) < rng.uniform(0, 0.08, 46), np.exp(rng.exponential(1.5, shape)), 1
        )
        values = rng.lognormal(-4, 1, 46) * rng.lognormal(0, rng.uniform(0.02, 0.5, 46), shape) * spikes
        values[USUAL + 1 :, 7] += 0.3
        rows = [f"{START + STEP * t},s{h}x{'abc'[h % 3]},{v:.4g}\n" for (t, h), v in np.ndenumerate(values)]
        text = "time,host,p99\n" + "".join(rows)
        found += (
            hosts(json.loads(fleetstate("explain", "-", *WINDOWS, "--json", input=text).stdout))[0] == "s7xb"
        )
    assert found >= 21  # some spike far above the delay by themselves


def test_a_leak_comes_before_the_work_that_it_makes(explain):
    table = host_table("a", 1, cpu=lambda x: x * 30)
    table["memory"] = np.random.default_rng(1).normal(500, 1, len(table))
    table.loc[USUAL:, "memory"] *= 1.1
    assert first(explain([table])) == ("a", "cpu")
    table.loc[USUAL:, "memory"] *= 2.5
    causes = explain([table])["causes"]
    assert [(cause["metric"], cause["echo_of"]) for cause in causes[:2]] == [("memory", None), ("cpu", 0)]


def services(wide, **faults):
    """Four services with `cpu`, `mem` and `latency`; a fault gives the factors of its metrics."""
    tables = []
    for seed, name in enumerate(("front", "carts", "memcached", "orders")):
        rng = np.random.default_rng(seed)
        table = host_table("all" if wide else name, seed)[["time", "host"]].copy()
        for metric, level, noise in ("cpu", 3, 0.2), ("mem", 3e8, 0.01), ("latency", 0.01, 0.03):
            values = level * rng.lognormal(0, noise, len(table))
            values[USUAL:] *= faults.get(name, {}).get(metric, 1)
            table[f"{name}_{metric}" if wide else metric] = values
        tables.append(table)
    return (
        [pd.concat([t.set_index(["time", "host"]) for t in tables], axis=1).reset_index()] if wide else tables
    )


@pytest.mark.parametrize("wide", [False, True])
@pytest.mark.parametrize(
    ("faults", "wanted"),
    [
        ({"carts": {"cpu": 8, "latency": 10}, "front": {"latency": 20}}, ("carts", "cpu")),
        ({"carts": {"cpu": 8, "mem": 1.5, "latency": 10}, "front": {"latency": 20}}, ("carts", "mem")),
        ({"carts": {"cpu": 20}, "orders": {"mem": 2.1}, "memcached": {"cpu": 3}}, ("carts", "cpu")),
    ],
)
def test_a_services_load_comes_before_the_latency_that_it_makes(explain, wide, faults, wanted):
    assert first(explain(services(wide, **faults))) == (("all", "_".join(wanted)) if wide else wanted)


def test_a_service_that_waits_for_its_own_calls_comes_after_one_that_does_not(explain):
    tables = services(False, front={"latency": 20}, carts={"latency": 10})
    tables[0]["client_latency"] = tables[0].latency * 0.9
    assert hosts(explain(tables))[:2] == ["carts", "front"]


def test_a_late_burst_does_not_hide_a_lasting_fault(explain):
    bursty = host_table("a", 1, net=lambda x: x * np.r_[np.full(RECENT - 1, 10), 40])
    assert first(explain([bursty, host_table("b", 2, disk=lambda x: x * 4)])) == ("a", "net")


def test_the_cores_of_a_host_take_one_place(explain):
    table = host_table("a", 1, disk=lambda x: x * 2.5)
    for core in range(32):
        table[f"core {core} user"] = host_table("a", core, cpu=lambda x: x * 2.5).cpu
    assert "disk" in [cause["metric"] for cause in explain([table])["causes"][:2]]


def test_work_that_hops_among_cores_does_not_crowd_out_its_cause(explain):
    table = host_table("a", 1, disk=lambda x: x * 4)
    rng = np.random.default_rng(1)
    busy = rng.lognormal(0, 0.3, (len(table), 32)) * rng.lognormal(0, 2, 32)
    busy[np.arange(USUAL, len(table)), rng.integers(0, 32, RECENT)] += 40
    table[[f"cpu{core}_user" for core in range(32)]] = busy
    assert first(explain([table])) == ("a", "disk")


def test_text_lists_no_noise_and_puts_echoes_under_their_cause(fleetstate):
    tables = [host_table(f"web{i}", i, net=lambda x, i=i: x * (9 - i if i < 2 else 1)) for i in range(9)]
    lines = fleetstate("explain", "-", *WINDOWS, input=text_of(*tables)).stdout.split("\n\n")[1].splitlines()
    assert [line[29:].split(" net")[0] for line in lines[1:]] == ["web0", "  - web1"]


def test_a_fault_is_known_again_on_another_host_of_its_role(explain, fleetstate, tmp_path):
    def fleet(seed, culprit, **changes):
        names = [f"{role}{i}" for role in ("db", "web") for i in range(8)]
        return [host_table(h, seed + i, **(changes if h == culprit else {})) for i, h in enumerate(names)]

    def thrice(values):
        return values * 3

    for name, tables in ("backup", fleet(0, "db1", disk=thrice)), ("loop", fleet(20, "db1", cpu=thrice)):
        (tmp_path / f"{name}.json").write_text(json.dumps(explain(tables)))
    (tmp_path / "stray.json").write_text("[1,")
    (match,) = explain(fleet(40, "db5", disk=thrice), "--known", tmp_path)["similar"]
    assert match["name"] == "backup" and match["similarity"] > 0.9
    done = fleetstate(
        "explain", "-", *WINDOWS, "--known", tmp_path, input=text_of(*fleet(60, "web5", disk=thrice))
    )
    assert "like none of the known" in done.stdout and "stray.json is left out" in done.stderr


def test_mistakes_in_the_symptom_and_the_calls_are_named(fleetstate, calls):
    def complaint(*flags, status=1):
        return fleetstate(
            "explain", "-", *WINDOWS, *flags, status=status, input=text_of(service("front", 1))
        ).stderr

    assert '"latency"' in complaint("--slo", "latancy")
    assert "line 2 is not caller,callee" in complaint(*calls("a,b\nc\n"))
    assert "no row of caller" in complaint(*calls("caller,callee\n"))
    assert "name no host or role" in complaint(*calls("Calls\na\tb\n"), status=0)
    assert "No such file" in complaint("--known", "/nonexistent")
