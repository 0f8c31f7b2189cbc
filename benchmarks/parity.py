"""Count the data sets on which hiercluster and fastcluster give SciPy's merges.

    python benchmarks/parity.py data/*.data.gz embeddings.npy --rows 20000

It reads text tables and .npy files, and adds scikit-learn's digits and a photograph's pixels.
"""

import argparse
from collections import Counter
from pathlib import Path

import fastcluster
import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist
from sklearn.datasets import load_digits, load_sample_image

import hiercluster as hc

METHODS = ["single", "complete", "average", "weighted", "ward", "centroid", "median"]
VECTOR_METHODS = {"single", "ward", "centroid", "median"}


def data_sets(paths):
    yield "digits", load_digits().data
    yield "pixels", load_sample_image("china.jpg")[200:].reshape(-1, 3)
    for path in paths:
        yield path.name, np.load(path) if path.suffix == ".npy" else np.loadtxt(path, ndmin=2)


def same_merges(Z, expected):
    tolerance = 1e-12 * expected[:, 2].max()
    return np.array_equal(Z[:, :2], expected[:, :2]) and np.allclose(Z, expected, 0, tolerance)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("paths", nargs="*", type=Path)
    parser.add_argument("--rows", type=int, default=5000, help="use the first so many")
    options = parser.parse_args()

    counts, total = Counter(), 0
    for name, table in data_sets(options.paths):
        X = table[: options.rows].astype(float)
        y = pdist(X)
        total += 1
        for method in METHODS:
            expected = hierarchy.linkage(y, method)
            is_lean = method in VECTOR_METHODS and X.shape[1] < 100
            peer = (
                fastcluster.linkage_vector(X, method) if is_lean else fastcluster.linkage(y, method)
            )
            matches = {
                "distances": np.array_equal(hc.linkage(y, method), expected),
                "observations": same_merges(hc.linkage(X, method), expected),
                "fastcluster": same_merges(peer, expected),
            }
            counts.update((method, source) for source in matches if matches[source])
            for source in "distances", "observations":
                if not matches[source]:
                    print(f"{name}, {len(X)} rows: {method} from {source} differs", flush=True)

    print(f"\nOf {total} data sets:\n")
    print("| Method | From distances, bit for bit | From observations | fastcluster |")
    print("|---|---|---|---|")
    for method in METHODS:
        print(f"| {method} |", *(f"{counts[method, source]} |" for source in matches))


if __name__ == "__main__":
    main()
