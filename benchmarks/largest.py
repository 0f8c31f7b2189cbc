"""Time and peak memory of the jobs that no peer can run on a laptop, each in a fresh process.

    python benchmarks/largest.py [WORD ...]

Words pick the jobs whose names contain them all.
All the jobs together take a quarter of an hour, and most of the free memory.
"""

import multiprocessing
import sys
from pathlib import Path

import numpy as np
from scaling import time_and_peak
from sklearn.datasets import load_sample_image

import hiercluster as hc

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from datasets import blobs, embeddings


def photograph(n, d):
    return load_sample_image("china.jpg").reshape(-1, d)[:n].astype(float)


def distinct_pixels(n, d):
    return photograph(n, d) + np.random.default_rng(0).random((n, d))


JOBS = [
    *(
        (m, "euclidean", blobs, n, 2)
        for m in ("single", "ward", "centroid")
        for n in (10**5, 10**6)
    ),
    ("median", "euclidean", blobs, 10**6, 2),
    ("complete", "euclidean", blobs, 200_000, 2),
    ("complete", "euclidean", blobs, 10**6, 2),
    ("average", "euclidean", blobs, 200_000, 2),
    ("ward", "euclidean", photograph, 273_280, 3),
    ("ward", "euclidean", distinct_pixels, 273_280, 3),
    ("ward", "euclidean", photograph, 15_000, 3),
    ("average", "euclidean", blobs, 15_000, 2),
    ("average", "cosine", embeddings, 15_000, 384),
    ("single", "cityblock", blobs, 50_000, 40),
    ("average", "cityblock", blobs, 50_000, 40),
    ("single", "cosine", embeddings, 100_000, 384),
    ("ward", "euclidean", embeddings, 100_000, 384),
    ("average", "cosine", embeddings, 100_000, 384),
    ("complete", "cosine", embeddings, 100_000, 384),
]


def measure(method, metric, X):
    seconds, added = time_and_peak(lambda: hc.linkage(X, method, metric), 4)
    return seconds, added / 1e6


def run_alone(method, metric, X):
    """A forked child starts with the data in place, and with its peak at its present size."""
    context = multiprocessing.get_context("fork")
    results = context.SimpleQueue()
    child = context.Process(target=lambda: results.put(measure(method, metric, X)))
    child.start()
    child.join()
    if child.exitcode:
        raise SystemExit(child.exitcode)
    return results.get()


if __name__ == "__main__":
    for method, metric, make, n, d in JOBS:
        name = f"{method} {metric}, {make.__name__} {n:,} × {d}"
        if all(word in name for word in sys.argv[1:]):
            seconds, megabytes = run_alone(method, metric, make(n, d))
            print(f"{name}: {seconds:.3g} s, {megabytes:,.0f} MB beyond the input", flush=True)
