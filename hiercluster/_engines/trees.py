"""A linkage matrix from checked distances or observations."""

import contextlib
import math

import numpy as np
from numpy.typing import NDArray

from _hiercluster.linkage.labelling import linkage_matrix
from _hiercluster.linkage.space import OVERFLOW, TooManyTies
from _hiercluster.spaces.triangle import Triangle
from hiercluster._engines.choice import choose_space
from hiercluster._engines.geometric import merge_by_filter, merge_in_kd_tree, probe
from hiercluster._engines.inputs import Source
from hiercluster._engines.methods import METHODS, Merges, Method
from hiercluster._engines.rows import is_worth_storing, merge_by_rows
from hiercluster._engines.single import single_from_distances, single_from_points
from hiercluster._engines.stored import Stored, index_condensed, is_not_finite
from hiercluster._threads import Crew
from hiercluster.distance._pairwise import condensed
from hiercluster.distance._prepared import Prepared

LinkageMatrix = NDArray[np.float64]


def build_tree(source: Source, method_name: str, crew: Crew) -> LinkageMatrix:
    method = METHODS[method_name]
    if method.is_geometric:
        _require_euclidean(source, method_name)
    if isinstance(source, Stored):
        if method_name == "single":
            return single_from_distances(source.values, source.offsets, source.floor, crew)
        merges = _merge_stored(source, method, crew)
    else:
        if method_name == "single":
            return single_from_points(source, crew)
        merges = _merge_points(source, method_name, crew)
    Z: LinkageMatrix = linkage_matrix(*merges, method.is_reducible)
    return Z


def _require_euclidean(source: Source, method_name: str) -> None:
    if isinstance(source, Prepared):
        if source.metric != "euclidean":
            raise ValueError(
                f"{method_name.title()} linkage requires the distance metric to be Euclidean, not "
                f"{source.metric or 'a function'}. Single, complete, average and weighted linkage "
                "take any metric."
            )
    elif source.floor < 0:
        value, place = source.describe_first(lambda chunk: chunk == source.least)
        raise ValueError(
            f"{method_name.title()} linkage needs euclidean distances, but there is a negative one "
            f"({value}) at {place}. Single, complete, average and weighted linkage accept it."
        )


def _merge_stored(stored: Stored, method: Method, crew: Crew) -> Merges:
    scale = _safe_scale(max(stored.greatest, -stored.least), method)
    triangle = Triangle(stored.values, stored.offsets, stored.floor, scale, stored.is_mirrored)
    pairs, heights = merge_by_rows(triangle, method, crew)
    if scale < 1 and np.abs(heights).max() > np.finfo(np.float64).max * scale:
        raise ValueError(OVERFLOW)
    return pairs, heights / scale


def _safe_scale(largest: float, method: Method) -> float:
    """A power of two, which changes no digit, that keeps the method's arithmetic in range."""
    if method.is_geometric:
        return math.ldexp(1.0, min(440 - math.frexp(largest)[1], 1023))
    return 2.0**-64 if largest > 1e280 else 1.0


def _merge_points(prepared: Prepared, method_name: str, crew: Crew) -> Merges:
    method, metric, points = METHODS[method_name], prepared.metric or "", prepared.points
    if (
        metric in method.centroid_metrics + method.bounded_metrics
        and (X := prepared.data) is not None
    ):
        space = choose_space(
            method_name, metric, len(X), X.shape[1], lambda: probe(X, metric, crew)
        )
        if space != "rows":
            merge = merge_in_kd_tree if space == "kd" else merge_by_filter
            with contextlib.suppress(TooManyTies):
                return merge(X, metric, method, points, crew)
    if is_worth_storing(points, method, crew):
        stored = index_condensed(condensed(prepared, crew), crew)
        if math.isnan(stored.least):
            raise prepared.undefined_pair(*stored.first_pair(is_not_finite))
        return _merge_stored(stored, method, crew)
    try:
        return merge_by_rows(points, method, crew)
    except FloatingPointError as pair:
        raise prepared.undefined_pair(*pair.args) from None
