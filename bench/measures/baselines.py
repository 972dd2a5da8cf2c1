"""What scikit-learn makes of an SLO, forward in time, with the same settings for every trace."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import CategoricalNB
from threadpoolctl import threadpool_limits

GROWTH = 1.1  # of the history, from one training to the next
MOST_EXAMPLES = 20_000
DAY = 86400

# Takes the inputs and the peaks to learn from, and new inputs. Gives the chance that a peak is above 0.
Learner = Callable[[pd.DataFrame, pd.Series, pd.DataFrame], Any]


def own_past(excess: pd.Series, horizon: int, step: int) -> pd.DataFrame:
    """The SLO's metric up to each step, and what it did after that time of day in the last week."""
    held = excess.ffill()
    inputs = {"now": held, "spread": held.diff().abs().ewm(span=30).mean()}
    for span in 3, 12, 48, 200:
        inputs[f"level {span}"] = held.ewm(span=span).mean()
        inputs[f"peak {span}"] = held.rolling(span, min_periods=1).max()
        inputs[f"violations {span}"] = (held > 0).ewm(span=span).mean()
    peak = held.rolling(horizon, min_periods=1).max()
    lags = [days * DAY // step - horizon for days in range(1, 8)]
    earlier = pd.concat([peak.shift(lag) for lag in lags if lag >= 0] or [peak], axis=1)
    inputs["earlier days"] = earlier.mean(axis=1).fillna(peak)
    return pd.DataFrame(inputs).add_prefix("own ")


def other_metrics(metrics: pd.DataFrame) -> pd.DataFrame:
    held = metrics.ffill()
    return held.add_prefix("value ").join((held - held.ewm(span=12).mean()).add_prefix("change "))


def standardised(known: pd.DataFrame, new: pd.DataFrame) -> list[pd.DataFrame]:
    centre, scale = known.mean(), known.std().replace(0, np.nan)
    return [((inputs - centre) / scale).clip(-6, 6).fillna(0) for inputs in (known, new)]


def classifier(make: Callable[[], Any], columns: str = "") -> Learner:
    def answer(known: pd.DataFrame, peaks: pd.Series, new: pd.DataFrame) -> Any:
        known, new = standardised(*(inputs.filter(regex=f"^{columns}") for inputs in (known, new)))
        return make().fit(known, peaks > 0).predict_proba(new)[:, 1]

    return answer


def naive_bayes(known: pd.DataFrame, peaks: pd.Series, new: pd.DataFrame) -> Any:
    """Correa and Cerqueira's, on five quantile levels of each value."""
    known, new = standardised(*(inputs.filter(regex="^(value|own now)") for inputs in (known, new)))
    edges = known.quantile([0.2, 0.4, 0.6, 0.8]).to_numpy()
    levels = [(inputs.to_numpy()[:, None] > edges).sum(axis=1) for inputs in (known, new)]
    return CategoricalNB(min_categories=5).fit(levels[0], peaks > 0).predict_proba(levels[1])[:, 1]


def ridge(known: pd.DataFrame, peaks: pd.Series, new: pd.DataFrame) -> Any:
    """Forecasts the peak, and asks how many past errors, in units of the spread, would cross the limit."""
    floor = known["own spread"].median() / 2 + 1e-12
    units = [inputs["own spread"].fillna(floor).to_numpy() + floor for inputs in (known, new)]
    known, new = standardised(*(inputs.filter(regex="^own") for inputs in (known, new)))
    model = Ridge(10).fit(known, peaks)
    errors = np.sort((peaks.to_numpy() - model.predict(known)) / units[0])
    return 1 - np.searchsorted(errors, -model.predict(new) / units[1]) / len(errors)


def logistic() -> Any:
    return LogisticRegression(C=0.1, solver="newton-cholesky")


def forest() -> Any:
    return RandomForestClassifier(40, min_samples_leaf=5, max_samples=0.4, random_state=1)


def boost() -> Any:
    return HistGradientBoostingClassifier(
        max_iter=50, max_depth=4, max_bins=32, l2_regularization=1, early_stopping=False
    )


ANY_HORIZON: dict[str, Learner] = {
    "naive Bayes": naive_bayes,
    "logistic": classifier(logistic),
    "forest": classifier(forest),
    "boost": classifier(boost),
}
AHEAD_ONLY: dict[str, Learner] = {"own past": classifier(logistic, "own"), "ridge": ridge}


def forward(inputs: pd.DataFrame, peaks: pd.Series, delay: int, first: int) -> pd.DataFrame:
    """Each baseline's probabilities from the time `first` on. A peak is known `delay` after its step."""
    times = inputs.index.get_level_values("time").to_numpy()
    age = rankdata(times, method="dense")
    learners = ANY_HORIZON | AHEAD_ONLY if delay else ANY_HORIZON
    blocks = []
    start = age[times >= first].min()
    with threadpool_limits(1):
        while start <= age.max():
            end = int(start * GROWTH) + 1
            due = (age >= start) & (age < end)
            past = peaks[times + delay < times[due].min()]
            past = past.sample(min(len(past), MOST_EXAMPLES), random_state=1)
            known, new, rate = inputs.loc[past.index], inputs[due], (past > 0).mean()
            answers = {
                name: learn(known, past, new) if 0 < rate < 1 or learn is ridge else rate
                for name, learn in learners.items()
            }
            blocks.append(pd.DataFrame(answers, new.index))
            start = end
    return pd.concat(blocks)
