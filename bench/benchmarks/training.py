"""Training on 79,319 x 11 simulated examples, the size of Correa and Cerqueira's log.

Both sides start from the raw values, so the Bayesian classifiers' times include making five quantile bins a
column. The rows without a target leave that step out of Weka's time only.
"""

from collections.abc import Iterator

import numpy as np
from harness import HERE, Bench, Failed, Row

ROWS, COLUMNS = 79_319, 11
WEKA = "/usr/share/java/weka.jar"
PEERS = {"nb": "NaiveBayes", "tan": "TAN", "aode": "AODE", "c45": "J48"}


def write_examples(bench: Bench) -> None:
    """Three resources, stressed in runs at the paper's intensities, drive the metrics and a response time."""
    random = np.random.default_rng(1)
    stress = np.repeat(random.choice([0, 0.2, 0.5, 0.8], (ROWS // 50 + 1, 3)), 50, axis=0)[:ROWS]
    load = stress + random.normal(0, 0.1, stress.shape)
    mixing = random.dirichlet([0.4] * 3, COLUMNS).T
    values = np.exp(2 * load @ mixing + random.normal(0, 0.2, (ROWS, COLUMNS))).astype(np.float32)
    response = load.max(axis=1) + load[:, 0] * load[:, 1] + random.normal(0, 0.2, ROWS)
    labels = (response > np.percentile(response, 70)).astype(np.uint8)

    values.tofile(bench.scratch / "values")
    labels.tofile(bench.scratch / "labels")
    attributes = "".join(f"@attribute m{column} numeric\n" for column in range(COLUMNS))
    header = f"@relation log\n{attributes}@attribute violated {{0,1}}\n@data"
    table = np.column_stack([values, labels])
    np.savetxt(bench.scratch / "log.arff", table, fmt="%.9g", delimiter=",", header=header, comments="")


def measure(bench: Bench) -> Iterator[Row]:
    bench.need(WEKA, "weka")
    bench.need("javac", "default-jdk-headless")
    driver = bench.program("bench/training")
    bench.run("javac", "-cp", WEKA, "-d", ".", HERE / "Training.java")
    write_examples(bench)
    ours, weka = bench.interleave(
        lambda: bench.run(driver, "values", "labels", str(ROWS), str(COLUMNS)).figures(),
        lambda: bench.run("java", "-cp", f"{WEKA}:.", "Training", "log.arff").figures(),
    )
    for name, peer in PEERS.items():
        accuracies = ours[0][f"{name}_accuracy"], weka[0][f"{name}_accuracy"]
        if abs(accuracies[0] - accuracies[1]) > 0.005:
            raise Failed(f"{name} and Weka's {peer} learned different things: accuracies {accuracies}")
        seconds = [figures[name] for figures in ours]
        whole = [figures[name] + (figures["bins"] if name != "c45" else 0) for figures in weka]
        yield Row(name, seconds, peer=f"Weka {peer}", theirs=whole, target=20)
        if name != "c45":
            alone = [figures[name] for figures in weka]
            yield Row(f"{name}, with Weka's bins ready", seconds, peer=f"Weka {peer}", theirs=alone)
