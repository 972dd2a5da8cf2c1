"""Simulated examples for the classifiers' benchmarks."""

import numpy as np
from harness import Bench
from numpy.typing import NDArray


def stressed_server(bench: Bench, rows: int, columns: int) -> tuple[NDArray[np.float32], NDArray[np.uint8]]:
    """Three resources, stressed in runs at the paper's intensities, drive the metrics and a response time.

    Also leaves them in the scratch folder as `values` and `labels`, for the drivers.
    """
    random = np.random.default_rng(1)
    stress = np.repeat(random.choice([0, 0.2, 0.5, 0.8], (rows // 50 + 1, 3)), 50, axis=0)[:rows]
    load = stress + random.normal(0, 0.1, stress.shape)
    mixing = random.dirichlet([0.4] * 3, columns).T
    values = np.exp(2 * load @ mixing + random.normal(0, 0.2, (rows, columns))).astype(np.float32)
    response = load.max(axis=1) + load[:, 0] * load[:, 1] + random.normal(0, 0.2, rows)
    labels = (response > np.percentile(response, 70)).astype(np.uint8)
    values.tofile(bench.scratch / "values")
    labels.tofile(bench.scratch / "labels")
    return values, labels
