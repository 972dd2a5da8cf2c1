"""A state rebuild on 8,064 simulated steps (four weeks) x 20 features.

Ours is the whole rebuild: features, embedding, clusters, ten-fold cross-validation, tree, names and machine.
The peer is R's MASS::sammon and dbscan, with one radius, and then Weka's J48 with its cross-validation.
"""

from collections.abc import Iterator

import numpy as np
from harness import HERE, Bench, Failed, Row
from scipy.signal import lfilter

STEPS, FEATURES, DAY = 8064, 20, 288
WEKA = "/usr/share/java/weka.jar"


def write_steps(bench: Bench, steps: int) -> str:
    """A daily load, a nightly batch and two slow drifts drive every feature, beside its own noise."""
    random = np.random.default_rng(1)
    mixing = random.normal(size=(4, FEATURES))
    time = np.arange(steps)
    drifts = lfilter([0.05], [1, -0.98], random.normal(size=(2, steps)))
    causes = np.vstack([np.sin(2 * np.pi * time / DAY), 3.0 * (time % DAY < 18), drifts])
    values = 100 + 10 * (causes.T @ mixing + random.normal(0, 0.3, (steps, FEATURES)))
    values.astype(np.float32).tofile(bench.scratch / f"steps{steps}")
    return f"steps{steps}"


def peer(bench: Bench, steps: str) -> dict[str, float]:
    figures = bench.run("Rscript", HERE / "rebuild.R", steps, "states.arff").figures()
    tree = bench.run("java", "-cp", WEKA, "weka.classifiers.trees.J48", "-t", "states.arff")
    return {"seconds": figures["seconds"] + tree.seconds, "stress": figures["stress"]}


def measure(bench: Bench) -> Iterator[Row]:
    driver = bench.program("bench/rebuild")
    month, longer = write_steps(bench, STEPS), write_steps(bench, 10 * STEPS)
    ours, tenfold = bench.interleave(
        lambda: bench.run(driver, month).figures(), lambda: bench.run(driver, longer).figures()
    )
    if ours[0]["states"] < 2:
        raise Failed("the rebuild found one state, and so grew no tree")
    yield Row("8,064 steps", [run["seconds"] for run in ours], target=1)
    growth = [long["seconds"] / short["seconds"] for short, long in zip(ours, tenfold, strict=True)]
    yield Row("ten times the steps", growth, unit="times", target=15)

    bench.need("/usr/lib/R/library/MASS", "r-cran-mass")
    bench.need("/usr/lib/R/site-library/dbscan", "r-cran-dbscan")
    bench.need(WEKA, "weka")
    ours, theirs = bench.interleave(lambda: bench.run(driver, month).figures(), lambda: peer(bench, month))
    seconds = [[run["seconds"] for run in runs] for runs in (ours, theirs)]
    yield Row("8,064 steps", seconds[0], peer="sammon, dbscan and J48", theirs=seconds[1], target=50)
    yield Row("our Sammon error", [run["stress"] for run in ours], unit="")
    yield Row("R's Sammon error", [run["stress"] for run in theirs], unit="")
