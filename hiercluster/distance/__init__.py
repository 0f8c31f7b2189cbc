"""Distances between observations, as in `scipy.spatial.distance`, and some metrics more."""

from hiercluster.distance._forms import (
    is_valid_dm,
    is_valid_y,
    num_obs_dm,
    num_obs_y,
    squareform,
)
from hiercluster.distance._pairwise import cdist, pdist

__all__ = ["cdist", "is_valid_dm", "is_valid_y", "num_obs_dm", "num_obs_y", "pdist", "squareform"]
