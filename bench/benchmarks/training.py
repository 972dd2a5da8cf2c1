"""Training on 79,319 x 11 simulated examples, the size of Correa and Cerqueira's log.

Both sides start from the raw values, so the Bayesian classifiers' times include making five quantile bins a
column. The rows without a target leave that step out of Weka's time only.
"""

from collections.abc import Iterator

import numpy as np
from harness import HERE, Bench, Failed, Row
from stress import stressed_server

ROWS, COLUMNS = 79_319, 11
WEKA = "/usr/share/java/weka.jar"
PEERS = {"nb": "NaiveBayes", "tan": "TAN", "aode": "AODE", "c45": "J48"}


def write_examples(bench: Bench) -> None:
    values, labels = stressed_server(bench, ROWS, COLUMNS)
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
