"""K-means, slowly and obviously."""

import numpy as np


def squared_distances(X, centres):
    return np.square(np.asarray(X, float)[:, None] - np.asarray(centres, float)).sum(axis=2)


def lloyd(X, centres, steps, spherical=False):
    """For starts that leave no cluster empty."""
    for _ in range(steps):
        labels = squared_distances(X, centres).argmin(axis=1)
        centres = np.array([X[labels == j].mean(axis=0) for j in range(len(centres))])
        if spherical:
            centres /= np.linalg.norm(centres, axis=1, keepdims=True)
    return centres, squared_distances(X, centres).argmin(axis=1)


def inertia(X):
    offsets = X - X[0]
    return np.square(offsets - offsets.mean(axis=0)).sum()
