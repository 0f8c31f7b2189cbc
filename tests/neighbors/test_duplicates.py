import numpy as np
import pytest
from datasets import SHAPES

from _hiercluster.neighbors.duplicates import first_equal_rows


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_finds_the_first_equal_row(shape, dtype):
    X = SHAPES[shape](500, 3).astype(dtype)
    assert np.array_equal(first_equal_rows(X), (X[:, None] == X).all(axis=2).argmax(axis=1))


def test_zero_has_no_sign():
    assert first_equal_rows(np.array([[0.0, 1], [1, 0], [-0.0, 1]])).tolist() == [0, 1, 0]
