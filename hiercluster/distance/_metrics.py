"""The table of metrics."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from hiercluster._validation import require_choice
from hiercluster.distance import _angles, _gower, _norms, _proportions, _sets, _whitened
from hiercluster.distance._tables import Maker, Table, read_table, read_with_gaps


class Metric(NamedTuple):
    # Takes the call's Tables and the metric's keywords; returns what makes a table's points.
    fit: Callable[..., Maker]
    aliases: str = ""
    read: Callable[[object, str, bool], Table] = read_table
    # The kernel's formula, where finite floats of moderate size need nothing else.
    formula: str | None = None

    @property
    def keywords(self) -> tuple[str, ...]:
        code = self.fit.__code__
        return code.co_varnames[1 : code.co_argcount]


METRICS = {
    "braycurtis": Metric(_proportions.braycurtis),
    "canberra": Metric(_proportions.canberra),
    "chebyshev": Metric(_norms.chebyshev, "chebychev cheby cheb ch", formula="Chebyshev"),
    "chisquare": Metric(_proportions.chisquare),
    "cityblock": Metric(_norms.cityblock, "manhattan l1 cblock cb c", formula="Cityblock"),
    "correlation": Metric(_angles.correlation, "co"),
    "cosine": Metric(_angles.cosine, "cos", formula="Cosine"),
    "dice": Metric(_sets.dice),
    "euclidean": Metric(_norms.euclidean, "l2 euclid eu e", formula="Euclidean"),
    "gower": Metric(_gower.gower, read=_gower.read_mixed),
    "hamming": Metric(_sets.hamming, "matching hamm ha h"),
    "jaccard": Metric(_sets.between_sets("jaccard"), "jacc ja j"),
    "jensenshannon": Metric(_proportions.jensenshannon, "js"),
    "mahalanobis": Metric(_whitened.mahalanobis, "mahal mah"),
    "minkowski": Metric(_norms.minkowski, "pnorm mi m"),
    "nan_correlation": Metric(_angles.nan_correlation, read=read_with_gaps),
    "nan_euclidean": Metric(_norms.nan_euclidean, read=read_with_gaps),
    "quadratic": Metric(_whitened.quadratic),
    "rogerstanimoto": Metric(_sets.between_sets("rogerstanimoto")),
    "russellrao": Metric(_sets.between_sets("russellrao")),
    "seuclidean": Metric(_whitened.seuclidean, "se s"),
    "sokalsneath": Metric(_sets.between_sets("sokalsneath")),
    "spearman": Metric(_angles.spearman),
    "sqeuclidean": Metric(_norms.sqeuclidean, "sqeuclid sqe", formula="SqEuclidean"),
    "yule": Metric(_sets.between_sets("yule")),
}

_CANONICAL = {
    alias: name for name, metric in METRICS.items() for alias in (name, *metric.aliases.split())
}

PLAIN_FORMULAS = {alias: METRICS[name].formula for alias, name in _CANONICAL.items()}


def scipy_name(function: object, keywords: Collection[str]) -> str | None:
    """The name of our metric that equals this function, if it is one of SciPy's own."""
    if getattr(function, "__module__", None) == "scipy.spatial.distance":
        name = getattr(function, "__name__", "")
        if name in METRICS and not {"base", "centered"} & set(keywords):
            return name
    return None


def canonical_name(metric: object) -> str:
    """The metric's name in METRICS, from any of its aliases, in any case."""
    if not isinstance(metric, str):
        raise TypeError(f"metric must be a name or a function, not {metric!r}.")
    return _CANONICAL.get(metric.lower()) or require_choice(
        metric, sorted([*METRICS, "manhattan"]), "metric"
    )
