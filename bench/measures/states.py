"""How much of a fleet its states explain, and whether they still hold later."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from measures.folder import Folder, Trace
from measures.table import Table, fixed, percent, ratio
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score


def learn(folder: Folder, trace: Trace, *flags: object) -> tuple[dict[str, Any], pd.DataFrame]:
    """The model, and each step's cluster and state."""
    model = folder.ask("states", trace, "--labels", folder.scratch / "labels.csv", *flags)
    return model, pd.read_csv(folder.scratch / "labels.csv", index_col="time")


def ranked(rows: pd.DataFrame, among: pd.DataFrame) -> pd.DataFrame:
    """Each value's rank, from 0 to 1, among its column's values in other rows. Unknown is a half."""
    ranks = {}
    for name, values in rows.items():
        known = np.sort(among[name].dropna())
        places = np.searchsorted(known, values, "left") + np.searchsorted(known, values, "right")
        ranks[name] = places / 2 / len(known) if len(known) else np.nan
    return pd.DataFrame(ranks, rows.index).where(rows.notna()).fillna(0.5)


def k_means(ranks: pd.DataFrame, model: dict[str, Any]) -> Any:
    return KMeans(max(len(model["states"]), 2), n_init=10, random_state=1).fit(ranks)


def variance_between(ranks: pd.DataFrame, groups: Any) -> float:
    return float(ranks.groupby(groups).transform("mean").var().sum())


def agreement_later(folder: Folder, trace: Trace) -> tuple[float, float]:
    """The first half's model against the second's own, on every step of that: ours, and k-means'."""
    half = len(trace.aggregates) // 2
    before, after = trace.aggregates.iloc[:half], trace.aggregates.iloc[half:]
    middle = after.index[0]
    early, _ = learn(folder, trace, "--to", middle - 1)
    (folder.scratch / "early.json").write_text(json.dumps(early))
    late, own = learn(folder, trace, "--from", middle)
    _, carried = learn(folder, trace, "--from", middle, "--model", folder.scratch / "early.json")
    theirs_carried = k_means(ranked(before, before), early).predict(ranked(after, before))
    return (
        adjusted_rand_score(own["state"], carried["state"].reindex(own.index, fill_value=0)),
        adjusted_rand_score(k_means(ranked(after, after), late).labels_, theirs_carried),
    )


def tables(folder: Folder) -> Iterator[Table]:
    fit, later = Table("States"), Table("States of the first half, on the second")
    fits, agreements = [], []
    for trace in (trace for trace in folder.traces if trace.plan.get("states", True)):
        model, labels = learn(folder, trace)
        ranks = ranked(trace.aggregates, trace.aggregates)
        state = labels["state"].reindex(ranks.index, fill_value=0)
        explained = ratio(
            variance_between(ranks, state), variance_between(ranks, k_means(ranks, model).labels_)
        )
        clear = labels[labels["cluster"] > 0]
        accuracy = min(model["accuracy"], (clear["cluster"] == clear["state"]).mean())
        fits.append((explained, accuracy))
        fit.rows.append(
            {
                "Trace": trace.name,
                "States": len(model["states"]),
                "Leaves": model["leaves"],
                "Steps a visit": round(len(state) / (state.diff() != 0).sum()),
                "Explained": fixed(explained),
                "Steps left out": percent(1 - len(clear) / len(labels)),
                "Accuracy on the rest": percent(accuracy, 1),
            }
        )
        agreements.append(agreement_later(folder, trace))
        losses = {name: loss or np.nan for name, loss in (model["log_loss"] or {}).items()}
        later.rows.append(
            {
                "Trace": trace.name,
                "Agreement": fixed(agreements[-1][0]),
                "of k-means": fixed(agreements[-1][1]),
                "Log loss of the next state": fixed(losses.get("forecast", np.nan), 3),
                'of "stays the same"': fixed(losses.get("stays_the_same", np.nan), 3),
            }
        )
    if fits:
        explained, accuracy = np.mean(fits, axis=0)
        fit.rows.append(
            {"Trace": "mean", "Explained": fixed(explained), "Accuracy on the rest": percent(accuracy, 1)}
        )
        ours, theirs = np.mean(agreements, axis=0)
        later.rows.append({"Trace": "mean", "Agreement": fixed(ours), "of k-means": fixed(theirs)})
    yield from (fit, later)
