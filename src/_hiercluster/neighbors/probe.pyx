"""How much work a k-d tree saves on given data, counted on a sample of searches."""

from libc.math cimport INFINITY

from _hiercluster.neighbors.kdtree cimport MAX_DEPTH, KDTree

cdef enum:
    SEARCHES = 24


def points_per_search(KDTree tree not None, double widening=1):
    """The mean number of points that a search for the nearest distinct point must examine.

    `widening` multiplies the squared radius, as when several nearby points search together.
    """
    cdef Py_ssize_t search, place, examined = 0
    with nogil:
        for search in range(SEARCHES):
            place = (2 * search + 1) * tree.n // (2 * SEARCHES)
            examined += count_examined(tree, place, widening)
    return examined / <double>SEARCHES


cdef Py_ssize_t count_examined(KDTree tree, Py_ssize_t place, double widening) noexcept nogil:
    cdef Py_ssize_t stack[MAX_DEPTH]
    cdef Py_ssize_t size = 1, examined = 0, node, near, other, k
    cdef double nearest = INFINITY, total, gap
    stack[0] = 1
    while size:
        size -= 1
        node = stack[size]
        total = 0
        for k in range(tree.d):
            gap = max(tree.lower[node, k] - tree.columns[k, place], 0)
            gap += max(tree.columns[k, place] - tree.upper[node, k], 0)
            total += gap * gap
        if total >= widening * nearest or is_one_point(tree, node) and total == 0:
            continue
        if node < tree.n_leaves:
            near = 2 * node + (tree.columns[tree.axis[node], place] >= tree.split[node])
            stack[size], stack[size + 1] = near ^ 1, near
            size += 2
            continue
        examined += tree.stop[node] - tree.start[node]
        for other in range(tree.start[node], tree.stop[node]):
            total = 0
            for k in range(tree.d):
                gap = tree.columns[k, other] - tree.columns[k, place]
                total += gap * gap
            if 0 < total < nearest:
                nearest = total
    return examined


cdef inline bint is_one_point(KDTree tree, Py_ssize_t node) noexcept nogil:
    cdef Py_ssize_t k
    for k in range(tree.d):
        if tree.lower[node, k] != tree.upper[node, k]:
            return False
    return True
