import pytest
import sklearn.cluster  # noqa: F401  Loads the OpenMP library that is to be limited.
from threadpoolctl import threadpool_limits


@pytest.fixture(autouse=True, scope="module")
def scikit_learn_on_one_thread():
    """Its threads spin while they wait, which takes seconds on a busy machine."""
    with threadpool_limits(1):
        yield
