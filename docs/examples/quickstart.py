"""Cluster scikit-learn's 1,797 handwritten digits, and compare with SciPy.

The pixels are small integers, so many distances tie: the hard case for matching SciPy exactly.
"""

import timeit

import numpy as np
from scipy.cluster import hierarchy
from sklearn.datasets import load_digits
from sklearn.metrics import adjusted_rand_score

import hiercluster as hc

digits = load_digits()
X = digits.data


def best_time(linkage, method):
    return min(timeit.repeat(lambda: linkage(X, method), number=1, repeat=5))


def agreement_with_scipy(method):
    ours, theirs = hc.linkage(X, method), hierarchy.linkage(X, method)
    if not np.array_equal(ours[:, :2], theirs[:, :2]):
        return "no"
    return "bit for bit" if np.array_equal(ours, theirs) else "every merge"


hc.show_config()
print(f"\n{len(X):,} digits of {X.shape[1]} pixels")
print(f"{'method':10}{'same as SciPy':>14}{'SciPy':>11}{'hiercluster':>13}{'speed-up':>10}")
for method in "single", "complete", "average", "weighted", "ward", "centroid", "median":
    theirs, ours = best_time(hierarchy.linkage, method), best_time(hc.linkage, method)
    times = f"{theirs * 1e3:8.1f} ms{ours * 1e3:10.1f} ms{theirs / ours:9.1f}×"
    print(f"{method:10}{agreement_with_scipy(method):>14}{times}")

labels = hc.fcluster(hc.linkage(X, "ward"), 10, "maxclust")
agreement = adjusted_rand_score(digits.target, labels)
print(f"\nWard's 10 clusters against the true digits: adjusted Rand index {agreement:.2f}")
