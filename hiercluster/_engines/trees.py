"""A linkage matrix from checked distances or observations."""

import contextlib
from functools import partial

import numpy as np
from numpy.typing import NDArray

from _hiercluster.linkage.labelling import linkage_matrix
from _hiercluster.linkage.small import small_linkage
from _hiercluster.linkage.space import TooManyTies
from hiercluster._engines.choice import choose_space
from hiercluster._engines.geometric import (
    merge_by_filter,
    merge_in_kd_tree,
    probe,
    unresolved_share,
)
from hiercluster._engines.inputs import Source
from hiercluster._engines.methods import METHODS, Merges, require_euclidean
from hiercluster._engines.rows import merge_measured, merge_stored
from hiercluster._engines.single import single_from_distances, single_from_points
from hiercluster._engines.stored import Stored
from hiercluster._options import current_options
from hiercluster._threads import Crew
from hiercluster.distance._metrics import PLAIN_FORMULAS
from hiercluster.distance._prepared import Prepared

LinkageMatrix = NDArray[np.float64]

_PLAIN_JOBS = {
    (name, metric): (method.code, formula)
    for name, method in METHODS.items()
    for metric, formula in PLAIN_FORMULAS.items()
    if formula == "Euclidean" or (formula and not method.is_geometric)
}


def small_tree(y: object, method: object, metric: object) -> LinkageMatrix | None:
    """The tree of a small array that needs no care, or None."""
    job = _PLAIN_JOBS.get((method, metric)) if type(method) is str and type(metric) is str else None
    if job is None or current_options().memory is not None:
        return None
    Z: LinkageMatrix | None = small_linkage(y, job[0], job[1])
    return Z


def build_tree(source: Source, method_name: str, crew: Crew) -> LinkageMatrix:
    method = METHODS[method_name]
    if method.is_geometric:
        _require_geometry(source, method_name)
    Z: LinkageMatrix
    if isinstance(source, Stored):
        if method_name == "single":
            return single_from_distances(source.values, source.offsets, source.floor, crew)
        Z = linkage_matrix(*merge_stored(source, method, crew), method.is_reducible)
    elif magnified := source.magnified():
        Z = build_tree(magnified[0], method_name, crew)
        Z[:, 2] = np.ldexp(Z[:, 2], -magnified[1])
    elif method_name == "single":
        Z = single_from_points(source, crew)
    else:
        Z = linkage_matrix(*_merge_points(source, method_name, crew), method.is_reducible)
    return Z


def _require_geometry(source: Source, method_name: str) -> None:
    if isinstance(source, Prepared):
        require_euclidean(method_name, source.metric)
    elif source.floor < 0:
        value, place = source.describe_first(lambda chunk: chunk == source.least)
        raise ValueError(
            f"{method_name.title()} linkage needs euclidean distances, but there is a negative one "
            f"({value}) at {place}. Single, complete, average and weighted linkage accept it."
        )


def _merge_points(prepared: Prepared, method_name: str, crew: Crew) -> Merges:
    method, metric, points = METHODS[method_name], prepared.metric or "", prepared.points
    if (
        metric in method.centroid_metrics + method.bounded_metrics
        and (X := prepared.data) is not None
    ):
        probes = partial(probe, X, metric, crew), partial(unresolved_share, X, metric)
        space = choose_space(method_name, metric, len(X), X.shape[1], *probes)
        if space != "rows":
            merge = merge_in_kd_tree if space == "kd" else merge_by_filter
            with contextlib.suppress(TooManyTies):
                return merge(X, metric, method, points, crew)
    return merge_measured(prepared, method, crew)
