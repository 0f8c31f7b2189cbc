# Nodes are numbered as in a linkage matrix: n leaves, then node n + row for each row. Children come
# before parents, so a loop over the rows walks up the tree, and a reversed one walks down.

cdef class Merges:
    cdef readonly Py_ssize_t n
    cdef readonly Py_ssize_t faulty_row  # -1 in a sound tree. No kernel may be given any other.
    cdef readonly object children, heights, sizes
    cdef Py_ssize_t[:, ::1] child  # Per row.
    cdef double[::1] height  # Per row.
    cdef Py_ssize_t[::1] size  # Per node.

    cdef Py_ssize_t _read(
        self, const double[:, ::1] Z, bint check_counts, unsigned char* used
    ) noexcept nogil
