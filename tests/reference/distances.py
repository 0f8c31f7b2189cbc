"""The metrics that SciPy lacks, one pair at a time."""

import numpy as np


def chisquare(x, y):
    filled = x + y != 0
    return 0.5 * np.sum((x - y)[filled] ** 2 / (x + y)[filled])


def quadratic(x, y, A):
    return np.sqrt((x - y) @ A @ (x - y))


def spearman(x, y):
    ranks = [[np.sum(row < v) + np.sum(row == v) / 2 for v in row] for row in (x, y)]
    return 1 - np.corrcoef(ranks)[0, 1]


def nan_euclidean(x, y):
    gaps = (x - y)[~np.isnan(x - y)]
    return np.sqrt(np.mean(gaps**2) * len(x)) if len(gaps) else np.nan


def nan_correlation(x, y):
    shared = ~np.isnan(x - y)
    if len(set(x[shared])) < 2 or len(set(y[shared])) < 2:
        return np.nan
    return 1 - np.corrcoef(x[shared], y[shared])[0, 1]


def gower(x, y, ranges, w):
    shared = ~np.isnan(x - y)
    if not shared.any():
        return np.nan
    return np.average((np.abs(x - y) / ranges)[shared], weights=w[shared])
