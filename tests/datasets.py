"""Seeded data in the shapes that break clustering code, most of them full of ties."""

import numpy as np


def uniform(n, d, seed=0):
    return np.random.default_rng(seed).random((n, d))


def blobs(n, d, seed=0, centres=12):
    rng = np.random.default_rng(seed)
    return rng.normal(0, 8, (centres, d))[rng.integers(centres, size=n)] + rng.normal(size=(n, d))


def ratings(n, d, seed=0):
    return np.random.default_rng(seed).integers(1, 6, (n, d)).astype(float)


def binary(n, d, seed=0):
    return np.random.default_rng(seed).integers(0, 2, (n, d)).astype(float)


def rounded(n, d, seed=0):
    return blobs(n, d, seed).round(1)


def grid(n, d, seed=0):
    axes = min(d, 3)
    side = int(np.ceil(n ** (1 / axes)))
    cells = np.indices((side,) * axes).reshape(axes, -1).T[:n]
    X = np.pad(cells, ((0, 0), (0, d - axes))) + 1.0
    return np.random.default_rng(seed).permutation(X) if seed else X


def duplicated(n, d, seed=0):
    rng = np.random.default_rng(seed)
    distinct = max(n // 8, 2)
    return rng.normal(size=(distinct, d))[rng.integers(distinct, size=n)]


def all_equal(n, d, seed=0):
    return np.tile(uniform(1, d, seed), (n, 1))


def widening_line(n, d, seed=0):
    return np.arange(1.0, n + 1)[:, None] ** 2 * uniform(1, d, seed) + 1


def uneven(n, d, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n, d)) * 10 ** rng.uniform(-4, 3, (n, 1))


def far_from_origin(n, d, seed=0):
    return uniform(n, d, seed) + 1e8 * (1 + np.arange(n) % 2)[:, None]


def embeddings(n, d, seed=0):
    """Unit rows around a few hundred topics, in float32."""
    rng = np.random.default_rng(seed)
    topics = rng.standard_normal((300, d), np.float32)
    X = topics[rng.integers(300, size=n)] + rng.standard_normal((n, d), np.float32)
    return X / np.linalg.norm(X, axis=1, keepdims=True)


SHAPES = {
    make.__name__: make
    for make in (
        uniform,
        blobs,
        ratings,
        binary,
        rounded,
        grid,
        duplicated,
        all_equal,
        widening_line,
        uneven,
        far_from_origin,
    )
}
