# Disjoint sets in a parent array, where a root is its own parent.

ctypedef fused Index:
    int
    Py_ssize_t


cdef inline Index find_root(Index* parent, Index member) noexcept nogil:
    while parent[member] != member:
        parent[member] = parent[parent[member]]
        member = parent[member]
    return member
