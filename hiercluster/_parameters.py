"""Checks on parameters and sample weights."""

import math
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hiercluster._validation import as_floats, as_real_array


def as_count(value: Any, name: str, least: int = 1) -> int:
    if not isinstance(value, Integral) or isinstance(value, bool):
        raise TypeError(f"{name} must be a whole number, not {value!r}.")
    if int(value) < least:
        raise ValueError(f"{name} must be at least {least}, not {value}.")
    return int(value)


def as_number(value: Any, name: str) -> float:
    """Return a threshold or a count as a float that is not NaN."""
    try:
        number = float(value)
    except (TypeError, ValueError):
        raise TypeError(f"{name} must be a number, not {value!r}.") from None
    if math.isnan(number):
        raise ValueError(f"{name} must be a number, not NaN.")
    return number


def as_non_negative(value: Any, name: str) -> float:
    if not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, not {value!r}.")
    if not 0 <= float(value) < math.inf:
        raise ValueError(f"{name} must be finite and not negative, but it is {value}.")
    return float(value)


def as_flag(value: Any, name: str) -> bool:
    if not isinstance(value, (bool, np.bool_)):
        raise TypeError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


def as_random_state(seed: Any) -> "np.random.RandomState":
    """As in scikit-learn, None draws on NumPy's global state, which `numpy.random.seed` sets."""
    if seed is None:
        return np.random.mtrand._rand
    if isinstance(seed, np.random.RandomState):
        return seed
    if isinstance(seed, np.random.Generator):
        return np.random.RandomState(seed.bit_generator)
    if not isinstance(seed, Integral) or not 0 <= int(seed) < 2**32:
        raise ValueError(
            "random_state must be None, a whole number from 0 to 2**32 - 1, a RandomState or a "
            f"Generator, not {seed!r}."
        )
    return np.random.RandomState(int(seed))


def require_enough_rows(n_rows: int, n_clusters: int) -> None:
    if n_rows < n_clusters:
        raise ValueError(
            f"There are more clusters than rows: n_samples={n_rows} should be >= "
            f"n_clusters={n_clusters}."
        )


def as_weights(
    sample_weight: object, n_rows: int, *, may_be_all_zero: bool = False
) -> NDArray[np.float64] | None:
    """One finite, non-negative weight per row. None stays None."""
    if sample_weight is None:
        return None
    given = as_real_array(sample_weight, "sample_weight")
    require_weights_shape(given.shape, n_rows)
    weights = np.array(np.broadcast_to(as_floats(given), n_rows), dtype=np.float64)
    if not np.isfinite(weights).all():
        row = int(np.isfinite(weights).argmin())
        raise ValueError(f"sample_weight is {weights[row]} at row {row}. Weights must be finite.")
    if (weights < 0).any():
        row = int((weights < 0).argmax())
        raise ValueError(f"sample_weight has a negative weight ({weights[row]:g}) at row {row}.")
    if not may_be_all_zero:
        require_some_weight(weights.max())
    return weights


def require_weights_shape(shape: tuple[int, ...], n_rows: int) -> None:
    if shape not in ((), (n_rows,)):
        raise ValueError(
            f"sample_weight must hold one weight for each of the {n_rows} rows, but its shape is "
            f"{shape}."
        )


def require_some_weight(weight: float) -> None:
    if weight == 0:
        raise ValueError("Every weight in sample_weight is zero. At least one must be positive.")
