"""The algorithm for each method."""

from _hiercluster.linkage.formulas cimport SINGLE, is_reducible

from _hiercluster.linkage.chain import merge_by_chain
from _hiercluster.linkage.generic import merge_by_heap


cpdef Space merge_all(Space space):
    """Make the space's merges, and return it."""
    if space.method == SINGLE:
        grow_one_cluster(space)
    elif is_reducible(space.method):
        merge_by_chain(space)
    else:
        merge_by_heap(space)
    return space


cdef int grow_one_cluster(Space space) except -1:
    """Prim's order. The cluster goes by its newest point, as in the pairs that SciPy records."""
    cdef Py_ssize_t newest = 0, nearest
    while space.forest.n_merges < space.n - 1:
        nearest = space.nearest(newest, -1)
        space.merge(newest, nearest)
        newest = nearest
    return 0
