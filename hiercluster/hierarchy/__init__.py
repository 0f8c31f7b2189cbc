"""Every public name of `scipy.cluster.hierarchy`, with the same signatures and results."""

from hiercluster._warnings import ClusterWarning
from hiercluster.hierarchy._dendrogram import dendrogram, set_link_color_palette
from hiercluster.hierarchy._disjoint_set import DisjointSet
from hiercluster.hierarchy._flat import cut_tree, fcluster
from hiercluster.hierarchy._from_data import fclusterdata
from hiercluster.hierarchy._labels import is_isomorphic, leaders
from hiercluster.hierarchy._leaf_ordering import optimal_leaf_ordering
from hiercluster.hierarchy._linkage import (
    average,
    centroid,
    complete,
    linkage,
    median,
    single,
    ward,
    weighted,
)
from hiercluster.hierarchy._matlab import from_mlab_linkage, to_mlab_linkage
from hiercluster.hierarchy._nodes import ClusterNode, leaves_list, to_tree
from hiercluster.hierarchy._statistics import (
    cophenet,
    inconsistent,
    maxdists,
    maxinconsts,
    maxRstat,
)
from hiercluster.hierarchy._validators import (
    correspond,
    is_monotonic,
    is_valid_im,
    is_valid_linkage,
    num_obs_linkage,
)

__all__ = [
    "ClusterNode",
    "ClusterWarning",
    "DisjointSet",
    "average",
    "centroid",
    "complete",
    "cophenet",
    "correspond",
    "cut_tree",
    "dendrogram",
    "fcluster",
    "fclusterdata",
    "from_mlab_linkage",
    "inconsistent",
    "is_isomorphic",
    "is_monotonic",
    "is_valid_im",
    "is_valid_linkage",
    "leaders",
    "leaves_list",
    "linkage",
    "maxRstat",
    "maxdists",
    "maxinconsts",
    "median",
    "num_obs_linkage",
    "optimal_leaf_ordering",
    "set_link_color_palette",
    "single",
    "to_mlab_linkage",
    "to_tree",
    "ward",
    "weighted",
]
