"""Precomputed distances, where a metric's points are expected."""

import numpy as np
from numpy.typing import NDArray

from _hiercluster.metrics.points import Points
from _hiercluster.spaces.triangle import Triangle
from hiercluster._threads import start_crew
from hiercluster._validation import as_observations, as_real_array, names_of
from hiercluster.distance._tables import Table


def read_stored(D: object) -> tuple[Table, Points]:
    """A square or condensed matrix, checked as for `linkage`. Negative distances are refused."""
    from hiercluster._engines.stored import read_condensed, read_square  # It imports this package.

    array = as_real_array(D)
    with start_crew() as crew:
        if array.ndim == 1:
            stored = read_condensed(array, crew)
        else:
            stored = read_square(np.atleast_2d(array), names_of(D), crew)
    if stored.floor < 0:
        value, place = stored.describe_first(lambda values: values == stored.least)
        raise ValueError(f"Distances cannot be negative here, but there is {value:g} at {place}.")
    table = Table(stored.values, "X", stored.names, True)
    table.greatest = stored.greatest
    table.refuse_above(1e290)
    return table, Triangle(stored.values, stored.offsets, 0.0, 1.0, stored.is_mirrored)


def stored_to_groups(
    D: object, labels: NDArray[np.intp], n_groups: int, how: str
) -> NDArray[np.float64]:
    """As `to_groups`, from each new row's distances to the labelled rows. No group is empty."""
    distances = as_observations(D, keep_float32=True)
    if distances.shape[1] != len(labels):
        raise ValueError(
            f"With metric='precomputed', X must hold each new row's distances to the {len(labels)} "
            f"training rows, but its shape is {distances.shape}."
        )
    order = labels.argsort(kind="stable")
    starts = labels[order].searchsorted(np.arange(n_groups))
    operations: dict[str, np.ufunc] = {"sum": np.add, "min": np.minimum, "max": np.maximum}
    results = np.empty((len(distances), n_groups))
    height = (1 << 17) // len(labels) + 1
    for top in range(0, len(distances), height):
        band = distances[top : top + height].take(order, axis=1)
        results[top : top + height] = operations[how].reduceat(band, starts, 1, np.float64)
    return results
