# A balanced tree in heap order: node 1 is the root, node i has children 2i and 2i + 1, and the
# leaves are nodes n_leaves to 2 * n_leaves - 1, left to right. Entry 0 of each array is unused.
# A "place" is a position in the tree's order of the points.

cdef enum:
    MAX_DEPTH = 64  # Enough for the stack of any depth-first walk.


cdef class KDTree:
    cdef readonly Py_ssize_t n, d, n_leaves, depth  # n_leaves is 2 ** depth.
    cdef readonly Py_ssize_t[::1] order  # The row of X at each place; ascending within a leaf.
    cdef readonly double[:, ::1] columns  # X[order].T
    cdef readonly Py_ssize_t[::1] start, stop  # Each node's places. No node is empty.
    cdef readonly double[:, ::1] lower, upper  # Each node's tight box.
    # For inner nodes: on this axis, the left child <= split <= the right child.
    cdef readonly Py_ssize_t[::1] axis
    cdef readonly double[::1] split
