"""Hypothesis strategies for awkward tables, and for steering small ones to every engine."""

import contextlib
from unittest import mock

import numpy as np
import pandas as pd
from datasets import SHAPES
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from hiercluster._engines import choice, geometric, rows, searches, single, trees
from hiercluster._within import components

seeds = st.integers(0, 2**32 - 1)
threads = st.sampled_from([1, 2, 3])
# A change of unit by a power of two changes no digit, so the right answer is known.
units = st.sampled_from([0, 0, 0, 0, -20, 40, -140, 140, -400, 400, -530, 520, -800, 800]).map(
    lambda exponent: 2.0**exponent
)
widths = st.integers(1, 5) | st.integers(1, 40) | st.sampled_from([63, 64, 65, 130])

_CELLS = [
    st.integers(-2, 2).map(float),
    st.integers(-30, 30).map(lambda tenths: tenths / 10),
    st.integers(0, 3).map(lambda steps: 1 + steps * 2.0**-52),
    st.floats(-(2.0**20), 2.0**20, width=32),
]


@st.composite
def tables(draw, least=2, most=400):
    """Finite tables: small ones cell by cell, and larger ones from the shapes that cause ties."""
    if draw(st.integers(0, 3)) == 0:
        shape = draw(st.integers(least, 20)), draw(st.integers(1, 4))
        return draw(arrays(np.float64, shape, elements=draw(st.sampled_from(_CELLS))))
    n = draw(st.integers(least, 70) | st.integers(most // 3, most))
    X = SHAPES[draw(st.sampled_from(list(SHAPES)))](n, draw(widths), draw(seeds))
    match draw(st.sampled_from(["plain", "plain", "repeats", "outlier", "flat", "narrow"])):
        case "repeats":
            X = X[np.random.default_rng(draw(seeds)).integers(n, size=n)]
        case "outlier":
            X[draw(st.integers(0, n - 1))] *= draw(st.sampled_from([1e-12, 1e4, 1e12, 1e30]))
        case "flat":
            X[:, ::2] = 7.0
        case "narrow":
            X = X.astype(np.float32).astype(np.float64)
    return X


@st.composite
def containers(draw, X):
    """The same numbers, as a user might hold them."""
    forms = [X, np.asfortranarray(X), X[::-1].copy()[::-1], X.astype(">f8"), X.tolist()]
    with np.errstate(over="ignore", invalid="ignore"):
        narrowed = [X.astype(dtype) for dtype in (np.float32, np.float16, np.int16, bool)]
    forms += [form for form in narrowed if np.array_equal(form, X)]
    if X.ndim == 2:
        forms.append(pd.DataFrame(X))
    return forms[draw(st.integers(0, len(forms) - 1))]


@contextlib.contextmanager
def _as_if_large(d, is_indexed, scanned_values=0):
    """Choose engines as for a million rows of `d` columns."""

    def choose_space(method, metric, *_):
        return choice.choose_space(method, metric, 10**6, d, lambda: 0, lambda: 0)

    with (
        mock.patch.multiple(trees, choose_space=choose_space, _PLAIN_JOBS={}),
        mock.patch.multiple(
            searches,
            _LEAST_INDEXED_ROWS=2 if is_indexed else 10**6,
            _LEAST_ROWS_PER_AXIS=1e-9,
            points_per_search=lambda *_, **__: 0,
            _LEAST_SCREENED_COLUMNS=1,
        ),
        mock.patch.multiple(single, _LEAST_SCREENED_WORK=0, _suits_matrix=lambda *_: False),
        mock.patch.object(geometric, "_MOST_SCANNED_VALUES", scanned_values),
        mock.patch.object(components, "_LEAST_SCREENED_ROWS", 32),
    ):
        yield


@contextlib.contextmanager
def _by_cached_rows(n_rows):
    with (
        mock.patch.multiple(trees, choose_space=lambda *_: "rows", _PLAIN_JOBS={}),
        mock.patch.multiple(rows, MOST_POINTS=0, _ample_rows=n_rows),
    ):
        yield


def engine(name, X):
    """A context in which a small table goes to the named engine, if that can take the job."""
    match name:
        case "usual":
            return contextlib.nullcontext()
        case "matrix":
            return mock.patch.object(trees, "_PLAIN_JOBS", {})
        case "rows":
            return _by_cached_rows(lambda n: n)
        case "evicting rows":
            return _by_cached_rows(rows._fewest_rows)
        case "kd" if X.shape[1] <= choice.MOST_KD_AXES:
            return _as_if_large(2, is_indexed=True)
        case "scanning":  # Tables of over 40 rows start with lists.
            return _as_if_large(1000, is_indexed=False, scanned_values=40 * (X.shape[1] + 10))
    return _as_if_large(1000, is_indexed=False)


ENGINES = ["usual", "matrix", "rows", "evicting rows", "kd", "filtered", "scanning"]
engines = st.sampled_from(ENGINES)
