"""The table of linkage methods."""

from typing import NamedTuple


class Method(NamedTuple):
    code: int  # Its place in the enum of linkage/formulas.pxd.
    is_geometric: bool = False  # Squares its distances, which must be euclidean.
    is_reducible: bool = True  # Heights never fall, so the nearest-neighbour chain applies.


METHODS = {
    "single": Method(0),
    "complete": Method(1),
    "average": Method(2),
    "weighted": Method(3),
    "ward": Method(4, is_geometric=True),
    "centroid": Method(5, is_geometric=True, is_reducible=False),
    "median": Method(6, is_geometric=True, is_reducible=False),
}
