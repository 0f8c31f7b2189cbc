"""Hierarchical clustering and K-means: SciPy's tree, ties included, many times faster."""

from hiercluster._options import options, show_config

__all__ = ["options", "show_config"]
