"""`boost` against scikit-learn's HistGradientBoostingClassifier, on simulated examples.

Both grow 100 trees of depth 5 at a rate of 0.1, from all rows and columns, on 255 bins and one thread. The
times include the binning. Our log loss on as many unseen examples may be at most 1% above theirs.
"""

import time
from collections.abc import Iterator

from harness import Bench, Failed, Row, Unavailable
from stress import stressed_server

TREES, DEPTH, LEVELS = 100, 5, 256
SIZES = [(79_319, 11), (4_096, 96)]  # the paper's log, and the most that an SLO trains `boost` on


def compare(bench: Bench, rows: int, columns: int) -> Iterator[Row]:
    try:
        from sklearn.ensemble import HistGradientBoostingClassifier
        from sklearn.metrics import log_loss
    except ImportError as error:
        raise Unavailable("needs scikit-learn (Debian: python3-sklearn)") from error
    driver = bench.program("bench/boost")
    values, labels = stressed_server(bench, 2 * rows, columns)

    def run_peer() -> dict[str, float]:
        model = HistGradientBoostingClassifier(
            max_iter=TREES, max_depth=DEPTH, max_leaf_nodes=None, l2_regularization=3, early_stopping=False
        )
        start = time.process_time()
        model.fit(values[:rows], labels[:rows])
        seconds = time.process_time() - start
        return {"seconds": seconds, "loss": log_loss(labels[rows:], model.predict_proba(values[rows:]))}

    shape = map(str, (rows, columns, TREES, DEPTH, LEVELS))
    command = [str(driver), "values", "labels", *shape]
    ours, theirs = bench.interleave(lambda: bench.run(*command).figures(), run_peer)
    if ours[0]["loss"] > 1.01 * theirs[0]["loss"]:
        raise Failed(f"our log loss is {ours[0]['loss']}, and scikit-learn's {theirs[0]['loss']}")
    for name, work, unit, target in (("seconds", "training", "s", 1), ("loss", "log loss", "nats", None)):
        yield Row(
            f"{work}, {rows:,} x {columns}",
            [figures[name] for figures in ours],
            unit,
            "scikit-learn",
            [figures[name] for figures in theirs],
            target,
        )


def measure(bench: Bench) -> Iterator[Row]:
    for rows, columns in SIZES:
        yield from compare(bench, rows, columns)
