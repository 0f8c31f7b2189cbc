"""What a fitted model does with a table, or with one block of a Dask array."""

from typing import Any

import numpy as np

from _hiercluster.kmeans.assignment import distances_to_centres, nearest_centres
from _hiercluster.kmeans.rows import Rows
from hiercluster import _memory
from hiercluster._kmeans.inputs import Centres, Geometry, Labels, refuse_non_finite
from hiercluster._threads import start_crew
from hiercluster._validation import Floats, Names, is_sparse
from hiercluster.distance import cdist


def label_rows(table: Any, names: Names, geometry: Geometry, centres: Centres) -> Labels:
    labels: Labels
    with start_crew() as crew:
        labels, finite = nearest_centres(Rows(geometry.apply(table, names)), centres, crew)
    if not finite:
        refuse_non_finite(table, names)
    return labels


def measure_rows(table: Any, names: Names, geometry: Geometry, centres: Centres) -> Floats:
    """The distance from each row to each centre."""
    _memory.require(lambda n: 8 * n * len(centres), table.shape[0], "transform")
    rows = geometry.apply(table, names)
    distances: Floats
    if is_sparse(rows):
        with start_crew() as crew:
            distances = distances_to_centres(Rows(rows), centres, crew)
    else:
        distances = cdist(rows, centres)
    if not np.isfinite(distances[:, 0]).all():
        refuse_non_finite(table, names)
    if geometry.spherical:
        distances *= distances / 2
    return distances.astype(table.dtype, copy=False)
