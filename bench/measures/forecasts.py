"""The risk, against outcomes that are worked out here and against baselines."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from joblib import Memory
from measures import baselines
from measures.folder import Folder, Slo, Trace
from measures.table import Table, fixed, geometric_mean, percent

UNSCORED = 0.25  # the first part of each trace is only learned from


def examples(trace: Trace, slo: Slo) -> pd.DataFrame:
    """For each step with a value: the inputs, `peak` (the worst excess ahead), and whether it is `calm`."""
    limit, parts = trace.limit(slo), {}
    for host, rows in trace.subjects(slo).groupby("host"):
        rows = rows.droplevel("host")
        rows = rows.reindex(pd.RangeIndex(rows.index[0], rows.index[-1] + 1, trace.step, name="time"))
        excess = (rows[slo.metric] - limit) * slo.sign
        worst = excess.rolling(max(slo.horizon, 1), min_periods=1).max()
        inputs = baselines.other_metrics(
            rows.drop(columns=[slo.metric, f"{slo.metric} deviation"], errors="ignore")
        )
        if slo.horizon:
            inputs = inputs.join(baselines.own_past(excess, slo.horizon, trace.step))
        parts[host] = inputs.assign(peak=worst.shift(-slo.horizon), calm=worst <= 0)[excess.notna()]
    return pd.concat(parts, names=["host"]).dropna(subset="peak")


def answers(folder: Folder, trace: Trace, slo: Slo) -> tuple[pd.DataFrame, pd.Series]:
    """Everyone's probabilities on the steps that are scored, and what happened. No answer counts as 0."""
    rows = examples(trace, slo)
    first = int(np.quantile(rows.index.unique("time"), UNSCORED))
    forward = Memory(folder.cache, verbose=0).cache(baselines.forward)
    said = forward(rows.drop(columns=["peak", "calm"]), rows["peak"], slo.horizon * trace.step, first)
    rows = rows.loc[said.index]
    said["ours"] = folder.replay(trace, slo)[1].reindex(said.index).fillna(0)
    scored = rows["calm"] | (not slo.rare)
    return said[scored], rows["peak"][scored] > 0


def brier(said: pd.DataFrame, happened: pd.Series) -> pd.Series:
    return said.sub(happened, axis=0).pow(2).mean()


def calibration_error(risk: pd.Series, happened: pd.Series) -> float:
    """How far the mean risk is from the rate of violations, over ten bins that weigh by their size."""
    bins = (risk - happened).groupby(np.digitize(risk, np.arange(1, 10) / 10))
    return float(np.average(bins.mean().abs(), weights=bins.size()))


def scores(folder: Folder, title: str, cases: list[tuple[Trace, Slo]]) -> Table:
    table, ratios = Table(title), []
    for trace, slo in cases:
        said, happened = answers(folder, trace, slo)
        errors = brier(said, happened)
        best = errors.drop("ours").idxmin()
        ratios.append(errors["ours"] / errors[best])
        table.rows.append(
            {
                "SLO": trace.title(slo),
                "Brier score": fixed(errors["ours"], 4),
                "Best baseline": f"{errors[best]:.4f} ({best})",
                "Ours over it": fixed(ratios[-1]),
                "Naive Bayes": fixed(errors["naive Bayes"], 3),
                "Calibration error": percent(calibration_error(said["ours"], happened), 1),
            }
        )
    if ratios:
        table.rows.append({"SLO": "geometric mean", "Ours over it": fixed(geometric_mean(ratios))})
    return table


def skills(folder: Folder, cases: list[tuple[Trace, Slo]]) -> Table:
    table, pairs = Table("Risk at rare limits, on calm steps"), []
    for trace, slo in cases:
        said, happened = answers(folder, trace, slo)
        if not 0 < happened.mean() < 1:
            continue
        skill = 1 - brier(said, happened) / happened.var(ddof=0)
        best = skill.drop("ours").idxmax()
        pairs.append((skill["ours"], skill[best]))
        table.rows.append(
            {
                "SLO": trace.title(slo),
                "Steps before a violation": percent(happened.mean(), 1),
                "Skill": fixed(skill["ours"]),
                "Best baseline": f"{skill[best]:.2f} ({best})",
            }
        )
    if pairs:
        ours, theirs = np.mean(pairs, axis=0)
        table.rows.append({"SLO": "mean", "Skill": fixed(ours), "Best baseline": fixed(theirs)})
    return table


def tables(folder: Folder) -> Iterator[Table]:
    cases = [(trace, slo) for trace in folder.traces for slo in trace.slos]
    common = [case for case in cases if not case[1].rare]
    yield scores(folder, "Risk at common limits", [case for case in common if case[1].horizon])
    yield skills(folder, [case for case in cases if case[1].rare])
    yield scores(folder, "Risk under Horizon 0", [case for case in common if not case[1].horizon])
