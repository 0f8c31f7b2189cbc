"""The nearest-neighbour chain: follow neighbours until two are each other's, and merge those."""

from _hiercluster.linkage.space cimport Space


def merge_by_chain(Space space):
    """Make every merge; or, if the space is part of a larger one, each that it can be sure of.

    SciPy starts each chain at the lowest live index. Where the order is free, it starts at the
    oldest cluster, so that none grows large among small ones, which is slow to search from.
    """
    cdef Py_ssize_t n = space.n, capacity = n + 2, length = 0, turn = 0, x, y, previous
    cdef Py_ssize_t* chain = <Py_ssize_t*>space.workspace.empty(capacity, sizeof(Py_ssize_t))
    cdef Py_ssize_t* starts = space.workspace.indices(2 * n, 0)
    cdef char* is_stuck = <char*>space.workspace.zeros(n, 1)
    cdef Py_ssize_t* node = space.node
    cdef bint by_age = space.is_order_free
    with nogil:
        for x in range(n):
            starts[node[x] if by_age and node[x] >= 0 else x] = x
        while space.forest.n_merges < n - 1:
            while length == 0 and turn < n + space.forest.n_merges:
                chain[0] = x = starts[turn]
                length = (node[x] == turn if by_age else node[x] >= 0) and not is_stuck[x]
                turn += length == 0
            if length == 0:
                break
            x = chain[length - 1]
            previous = chain[length - 2] if length > 1 else -1

            # Rounding can put a cluster on the chain twice, and one copy then outlives it.
            if node[x] < 0:
                length -= 1
                continue
            if previous >= 0 and (node[previous] < 0 or previous == x):
                length -= 1
                chain[length - 1] = x
                continue

            y = space.nearest(x, previous)
            if y == x or is_stuck[y]:
                while length:
                    length -= 1
                    is_stuck[chain[length]] = True
            elif y == previous or length == capacity:  # Only changing distances fill the chain.
                space.merge(min(x, y), max(x, y))
                starts[node[max(x, y)]] = max(x, y)
                length -= 2
            else:
                chain[length] = y
                length += 1
                if length % 64 == 0:
                    space.crew.checkpoint()
