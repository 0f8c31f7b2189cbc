"""The table of metrics."""

from collections.abc import Callable
from typing import NamedTuple

from hiercluster._validation import require_choice
from hiercluster.distance import _angles, _norms
from hiercluster.distance._tables import Maker, Table, read_table


class Metric(NamedTuple):
    # Takes the call's Tables and the metric's keywords; returns what makes a table's points.
    fit: Callable[..., Maker]
    aliases: str = ""
    read: Callable[[object, str, bool], Table] = read_table

    @property
    def keywords(self) -> tuple[str, ...]:
        code = self.fit.__code__
        return code.co_varnames[1 : code.co_argcount]


METRICS = {
    "chebyshev": Metric(_norms.chebyshev, "chebychev cheby cheb ch"),
    "cityblock": Metric(_norms.cityblock, "manhattan l1 cblock cb c"),
    "correlation": Metric(_angles.correlation, "co"),
    "cosine": Metric(_angles.cosine, "cos"),
    "euclidean": Metric(_norms.euclidean, "l2 euclid eu e"),
    "minkowski": Metric(_norms.minkowski, "pnorm mi m"),
    "sqeuclidean": Metric(_norms.sqeuclidean, "sqeuclid sqe"),
}

_CANONICAL = {
    alias: name for name, metric in METRICS.items() for alias in (name, *metric.aliases.split())
}


def canonical_name(metric: object) -> str:
    """The metric's name in METRICS, from any of its aliases, in any case."""
    if not isinstance(metric, str):
        raise TypeError(f"metric must be a name or a function, not {metric!r}.")
    return _CANONICAL.get(metric.lower()) or require_choice(
        metric, sorted([*METRICS, "manhattan"]), "metric"
    )
