"""Measuring all pairs at once, for algorithms that are quicker on a stored matrix."""

from hiercluster import _memory
from hiercluster._engines.stored import Stored, index_condensed
from hiercluster._threads import Crew
from hiercluster.distance._pairwise import condensed
from hiercluster.distance._prepared import Prepared


def stored_if_possible(prepared: Prepared, crew: Crew) -> Stored | None:
    """All the distances, if a named metric gives them, they fit, and all are finite, from 0 up."""
    n = prepared.n
    n_bytes = 4 * n * n + prepared.points.panel_bytes(n)
    if n < 2 or prepared.metric in (None, "precomputed") or not _memory.fits(2 * n_bytes):
        return None
    stored = index_condensed(condensed(prepared, crew), crew)
    return stored if stored.least >= 0 else None
