"""From the user's table to the rows that K-means works on: floats, dense or CSR."""

from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray

from hiercluster._scaling import Scaling, unit_rows
from hiercluster._validation import (
    Names,
    as_floats,
    as_real_array,
    as_sparse_rows,
    is_sparse,
    require_finite,
    require_table,
)

METRICS = ("euclidean", "cosine")
Centres = NDArray[np.float64]
Labels = NDArray[np.int32]


class Geometry(NamedTuple):
    """The space in which clustering is done. Under cosine, it is the unit sphere."""

    scaling: Scaling
    spherical: bool

    @property
    def is_plain(self) -> bool:
        return self.scaling.kind is None and not self.spherical

    def apply(self, table: Any, names: Names, name: str = "X") -> Any:
        if self.is_plain:
            return table
        if not is_sparse(table):
            require_finite(table, name, names)
        table = self.scaling.apply(table)
        if not self.spherical:
            return table
        has_direction = (table != 0).sum(axis=1) if is_sparse(table) else table.any(axis=1)
        if not has_direction.all():
            raise ValueError(
                f"{name} is all zeros{' once scaled' * (self.scaling.offset is not None)} at "
                f"{names.row(int(has_direction.argmin()))}, which has no direction for "
                "metric='cosine'. Drop the row, or use scale='unit' with metric='euclidean'."
            )
        return unit_rows(table)


def as_table(X: object) -> Any:
    """Dense cells are not yet known to be finite: the kernels notice, which saves a pass."""
    if is_sparse(X):
        table = as_sparse_rows(X, "X", keep_float32=True)
        if table.shape[1] >= 2**31:
            raise ValueError(f"X has {table.shape[1]:,} columns; the limit is 2**31 - 1.")
    else:
        array = as_real_array(X)
        require_table(array.shape)
        table = as_floats(array, keep_float32=True)
    if table.shape[0] == 0:
        raise ValueError(f"X has no rows: found 0 sample(s) (shape={table.shape}).")
    return table


def refuse_non_finite(table: Any, names: Names) -> NoReturn:
    """Explain why a kernel's result was not finite."""
    if not is_sparse(table):
        require_finite(table, "X", names)
    raise ValueError(
        "X's values (or its weights) are too large: their squared distances overflow. Rescale "
        "them, for example with scale='standard'."
    )


def require_usable_spread(table: Any, variance: float, names: Names) -> None:
    if not variance * table.shape[0] ** 2 < 1e300:
        refuse_non_finite(table, names)
    if variance < 1e-280 and 0 < abs(table).max() < 1e-100:
        raise ValueError(
            "X's values are too small: their squared distances underflow. Rescale them, for "
            "example with scale='standard'."
        )


def dense_rows(table: Any, indices: Any) -> Centres:
    rows = table[indices]
    return np.asarray(rows.toarray() if is_sparse(rows) else rows, dtype=np.float64)
