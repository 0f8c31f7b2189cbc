# The merges so far. Nodes below n are points; node n + k is the k-th merge made.

cdef struct Merge:
    Py_ssize_t left, right, size
    double height

cdef struct Forest:
    Py_ssize_t n, n_merges
    Merge* merges


cdef inline Merge* merge_of(const Forest* forest, Py_ssize_t node) noexcept nogil:
    return &forest.merges[node - forest.n]


cdef inline Py_ssize_t size_of(const Forest* forest, Py_ssize_t node) noexcept nogil:
    return 1 if node < forest.n else merge_of(forest, node).size
