import numpy as np
import pytest
from datasets import SHAPES
from scipy.spatial.distance import cdist

from _hiercluster.neighbors.filter_rows import FilterRows
from hiercluster._threads import start_crew


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("metric", ["sqeuclidean", "cosine", "correlation"])
@pytest.mark.parametrize("n_axes", [None, 16])
def test_products_bound_the_distances(shape, metric, n_axes):
    X = SHAPES[shape](150, 37)[1:]  # The first row of a grid has no correlation.
    with start_crew() as crew:
        filtered = FilterRows(X, metric, crew, n_axes)
    rows, lower, upper = map(
        np.asarray, (filtered.rows, filtered.lower_norms, filtered.upper_norms)
    )
    distances, products = filtered.unit * cdist(X, X, metric), 2 * rows @ rows.T
    assert np.abs(rows).max() <= 1
    assert np.all(lower[:, None] + lower - products <= distances)
    if n_axes is None:
        assert np.all(upper[:, None] + upper - products >= distances)
        assert np.all(upper - lower <= 1e-5 * upper + 1e-13)
