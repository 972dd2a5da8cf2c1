"""The states and stability commands on simulated fleets, and DBSCAN beside scikit-learn's."""

import json
import re
import subprocess
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from conftest import BUILD
from sklearn import metrics
from sklearn.cluster import DBSCAN

START, STEP, HOSTS = 1_700_000_100, 300, 6
LEVELS = np.array([[20, 3e6], [60, 3e6], [20, 9e6]])
TRUTH = np.resize(np.repeat([0, 1, 0, 2], [30, 25, 15, 10]), 640)


def write_fleet(path, levels, names=("cpu", "disk"), seed=1, missing=0.0):
    random = np.random.default_rng(seed)
    values = np.repeat(levels, HOSTS, axis=0)
    values = values + 0.05 * levels.mean(axis=0) * random.normal(size=values.shape)
    values[random.random(values.shape) < missing] = np.nan
    table = pd.DataFrame(values, columns=names)
    table.insert(0, "host", [f"h{i % HOSTS}" for i in range(len(table))])
    table.insert(0, "time", START + STEP * (table.index // HOSTS))
    table.to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def planted(fleetstate, tmp_path_factory):
    """The folder with fleet.csv, its model.json and its labels.csv."""
    folder = tmp_path_factory.mktemp("planted")
    write_fleet(folder / "fleet.csv", LEVELS[TRUTH], missing=0.2)
    done = fleetstate("states", folder / "fleet.csv", "--json", "--labels", folder / "labels.csv")
    (folder / "model.json").write_text(done.stdout)
    return folder


def test_planted_states_are_found_with_their_statistics(planted):
    model, labels = json.loads((planted / "model.json").read_text()), pd.read_csv(planted / "labels.csv")
    assert list(labels.time) == list(START + STEP * np.arange(len(TRUTH)))
    assert list(labels.state) == list(TRUTH + 1)
    assert (labels.cluster == labels.state)[labels.cluster > 0].all()
    assert model["noise"] == pytest.approx((labels.cluster == 0).mean(), abs=1e-5)
    assert [state["name"] for state in model["states"]] == ["low cpu, low disk", "high cpu", "high disk"]
    assert [state["dwell"] / STEP for state in model["states"]] == [22.5, 25, 10]
    assert [state["probability"] for state in model["states"]] == pytest.approx(
        np.bincount(TRUTH) / len(TRUTH)
    )
    chances = pd.crosstab(TRUTH[:-1] + 1, TRUTH[1:] + 1, normalize="index").stack()
    moves = {(move["from"], move["to"]): move for move in model["transitions"]}
    assert {pair: move["probability"] for pair, move in moves.items()} == pytest.approx(
        dict(chances[chances > 0])
    )
    assert re.fullmatch(r"mean\(cpu\) > [\d.]+", moves[1, 2]["condition"])
    assert re.fullmatch(r"mean\(disk\) <= [\d.]+M", moves[3, 1]["condition"])


def test_rules_say_what_the_tree_does(planted):
    means = pd.read_csv(planted / "fleet.csv").groupby("time")[["cpu", "disk"]].mean()
    for state in json.loads((planted / "model.json").read_text())["states"]:
        holds = means.eval(re.sub(r"mean\((\w+)\)", r"\1", state["rule"]).replace("M", "e6"))
        assert list(holds) == list(state["id"] == TRUTH + 1)


@pytest.mark.parametrize("spread", [0, 1], ids=["constant", "noise"])
def test_a_fleet_without_structure_has_one_state(fleetstate, tmp_path, spread):
    path = write_fleet(tmp_path / "fleet.csv", np.full((300, 2), 50.0 * spread))
    model = json.loads(fleetstate("states", path, "--json").stdout)
    assert [(state["rule"], state["probability"]) for state in model["states"]] == [("always", 1)]


def test_one_cloud_is_divided_and_its_forecast_holds_on_later_data(fleetstate, tmp_path):
    load = 50 + 25 * np.sin(np.arange(800) / 12)
    levels = np.column_stack([load, np.full(800, 7)])
    old, new = (write_fleet(tmp_path / f"{seed}.csv", levels, seed=seed) for seed in (1, 2))
    (tmp_path / "model.json").write_text(fleetstate("states", old, "--json").stdout)
    model = json.loads(fleetstate("states", new, "--json", "--model", tmp_path / "model.json").stdout)
    assert sorted(state["name"] for state in model["states"]) == ["high cpu", "low cpu", "medium cpu"]
    assert "k-means" in model["method"]
    assert model["log_loss"]["forecast"] < 0.9 * model["log_loss"]["stays_the_same"]


def test_a_model_gives_its_own_labels_again_and_knows_what_it_has_not_seen(fleetstate, planted, tmp_path):
    again = fleetstate(
        "states", planted / "fleet.csv", "--model", planted / "model.json", "--labels", "-"
    ).stdout
    assert [line.split(",")[1:] for line in again.splitlines()[1:]] == [
        ["", str(state + 1)] for state in TRUTH
    ]
    strange = write_fleet(tmp_path / "strange.csv", np.tile([95, 3e6], (20, 1)))
    model = json.loads(fleetstate("states", strange, "--model", planted / "model.json", "--json").stdout)
    assert model["unknown"]["probability"] >= 0.9


def test_a_model_names_the_metric_that_the_input_lacks(fleetstate, planted, tmp_path):
    partly = write_fleet(tmp_path / "partly.csv", LEVELS[TRUTH[:50]], names=("cpu", "other"))
    assert '"disk"' in fleetstate("states", partly, "--model", planted / "model.json").stderr
    foreign = write_fleet(tmp_path / "foreign.csv", LEVELS[TRUTH[:50]], names=("a", "b"))
    assert "lacks" in fleetstate("states", foreign, "--model", planted / "model.json", status=1).stderr


@pytest.mark.parametrize(
    ("damage", "complaint"),
    [
        (lambda model: model.pop("states"), "no states"),
        (lambda model: model["states"][1].update(id=1), "an id of its own"),
        (lambda model: model["tree"][0].update(low=9), "do not form a tree"),
        (lambda model: model["tree"][0].update(feature=99), "do not form a tree"),
        (lambda model: model["features"][0].update(measure="median"), "measure"),
    ],
)
def test_a_damaged_model_is_refused(fleetstate, planted, tmp_path, damage, complaint):
    model = json.loads((planted / "model.json").read_text())
    damage(model)
    (tmp_path / "bad.json").write_text(json.dumps(model))
    error = fleetstate("states", planted / "fleet.csv", "--model", tmp_path / "bad.json", status=1).stderr
    assert "bad.json" in error
    assert complaint in error


def test_names_stay_text_in_dot(fleetstate, tmp_path):
    names = ['<b>"é"\\N', "=1+1 &lt;"]
    dot = fleetstate(
        "states", write_fleet(tmp_path / "fleet.csv", LEVELS[TRUTH[:240]], names), "--dot"
    ).stdout
    svg = subprocess.run(["dot", "-Tsvg"], input=dot, capture_output=True, text=True, check=True).stdout
    texts = [text.text for text in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]
    assert {f"2: high {names[0]}", f"3: high {names[1]}"} <= set(texts)


def test_the_summary_uses_the_configured_names(fleetstate, planted, tmp_path):
    (tmp_path / "conf").write_text('<States>\nName 3 "backup"\n</States>\n')
    text = fleetstate("states", planted / "fleet.csv", "--config", tmp_path / "conf").stdout
    assert "State 3: backup\n  12.5% of the time, in 8 visits of about 50m\n" in text
    assert "Features: mean(" in text


def test_stability_at_a_distance_is_the_old_tree_against_the_new_clusters(fleetstate, tmp_path):
    load = 50 + 25 * np.sin(np.arange(400) / 8) * np.linspace(1, 0.4, 400)
    path = write_fleet(tmp_path / "fleet.csv", load[:, None], names=["cpu"])
    middle = START + 200 * STEP
    (tmp_path / "old.json").write_text(fleetstate("states", path, "--to", middle - 1, "--json").stdout)
    fleetstate("states", path, "--from", middle, "--labels", tmp_path / "new.csv")
    fleetstate(
        "states", path, "--from", middle, "--labels", tmp_path / "kept.csv", "--model", tmp_path / "old.json"
    )
    new = pd.read_csv(tmp_path / "new.csv").query("cluster > 0").cluster
    kept = pd.read_csv(tmp_path / "kept.csv").state[new.index]
    [window] = json.loads(fleetstate("stability", path, "--windows", 200 * STEP, "--json").stdout)["windows"]
    assert [point["distance"] for point in window["curve"]] == [0, 100 * STEP, 200 * STEP]
    assert window["plateau"]["rand"] == pytest.approx(metrics.rand_score(kept, new), abs=1e-5)
    assert window["plateau"]["fowlkes_mallows"] == pytest.approx(
        metrics.fowlkes_mallows_score(kept, new), abs=1e-5
    )
    assert window["plateau"]["rand"] < window["curve"][0]["rand"]


def test_stability_recommends_the_shortest_window_that_holds_every_state(fleetstate, planted):
    windows = f"{30 * STEP},{160 * STEP},{320 * STEP},30d"
    study = json.loads(fleetstate("stability", planted / "fleet.csv", "--windows", windows, "--json").stdout)
    assert study["recommended"] == 160 * STEP
    assert study["windows"][3]["curve"] == []
    assert 'Recommended: Window "12h"' in fleetstate("stability", planted / "fleet.csv").stdout


def test_bad_usage_and_short_input_are_explained(fleetstate, planted):
    path = planted / "fleet.csv"
    assert '"soon"' in fleetstate("stability", path, "--windows", "1d,soon", status=2).stderr
    assert "no window fits" in fleetstate("stability", path, "--windows", "30d", status=1).stderr
    assert "has 4" in fleetstate("states", path, "--to", START + 3 * STEP, status=1).stderr


@pytest.mark.parametrize(("radius", "min_points"), [(0.15, 1), (0.3, 5), (0.5, 16), (1, 7), (2, 64), (50, 4)])
def test_dbscan_labels_as_scikit_learn_does(radius, min_points):
    random = np.random.default_rng(min_points)
    blobs = [random.normal(random.uniform(-8, 8, 3), random.uniform(0.2, 1.2), (300, 3)) for _ in range(6)]
    lattice = random.integers(-6, 6, (600, 3))  # twins, and neighbours exactly at the radius
    points = random.permutation(np.vstack([*blobs, lattice])).astype(np.float32).astype(float)
    ours = subprocess.run(
        [BUILD / "tests/drivers/dbscan", str(radius), str(min_points)],
        input="".join(f"{x} {y} {z}\n" for x, y, z in points),
        capture_output=True,
        text=True,
        check=True,
    )
    theirs = DBSCAN(eps=radius, min_samples=min_points).fit(points).labels_
    assert list(map(int, ours.stdout.split())) == list(theirs + 1)


def test_roles_show_in_the_rules_and_filling_disks_shape_no_state(fleetstate, tmp_path):
    def learn(*flags):
        command = [BUILD / "simulate", "--mixed", "--days", "6", "--end", str(START + 86400), *flags]
        (tmp_path / "fleet.csv").write_bytes(subprocess.run(command, capture_output=True, check=True).stdout)
        done = fleetstate("states", tmp_path / "fleet.csv", "--json", "--labels", tmp_path / "labels.csv")
        return json.loads(done.stdout), pd.read_csv(tmp_path / "labels.csv").state

    (_, healthy), (model, faulty) = learn("--healthy"), learn()
    assert metrics.adjusted_rand_score(healthy, faulty) > 0.85
    batch = min(model["states"], key=lambda state: state["probability"])
    assert batch["name"].startswith("db: high") and batch["visits"] == 6
    assert any("(db: " in state["rule"] for state in model["states"])
    assert not re.search(r"df|slab|free|cached|uptime", " ".join(one["name"] for one in model["features"]))

    (tmp_path / "model.json").write_text(json.dumps(model))
    again = fleetstate("states", tmp_path / "fleet.csv", "--model", tmp_path / "model.json", "--labels", "-")
    assert [int(line.split(",")[2]) for line in again.stdout.splitlines()[1:]] == list(faulty)


def test_a_noisy_role_does_not_turn_ramps_into_the_nightly_batch(fleetstate, tmp_path):
    command = [BUILD / "simulate", "--end", "1705881600"]
    (tmp_path / "shop.csv").write_bytes(subprocess.run(command, capture_output=True, check=True).stdout)
    model = json.loads(fleetstate("states", tmp_path / "shop.csv", "--json").stdout)
    nights = round((model["to"] - model["from"]) / 86400)
    assert nights <= min(model["states"], key=lambda state: state["probability"])["visits"] <= nights + 3


def test_the_log_loss_is_of_steps_that_the_model_has_not_seen(fleetstate, tmp_path):
    half = len(TRUTH) // 2
    whole = write_fleet(tmp_path / "whole.csv", LEVELS[TRUTH])
    table = pd.read_csv(whole)
    table[: half * HOSTS].to_csv(tmp_path / "early.csv", index=False)
    table[half * HOSTS :].to_csv(tmp_path / "late.csv", index=False)
    (tmp_path / "early.json").write_text(fleetstate("states", tmp_path / "early.csv", "--json").stdout)
    forward = fleetstate("states", tmp_path / "late.csv", "--model", tmp_path / "early.json", "--json")
    told = json.loads(fleetstate("states", whole, "--json").stdout)["log_loss"]
    assert told == pytest.approx(json.loads(forward.stdout)["log_loss"], rel=1e-3)
