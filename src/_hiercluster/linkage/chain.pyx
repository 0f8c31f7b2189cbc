"""The nearest-neighbour chain: follow neighbours until two are each other's, and merge those."""

from _hiercluster.linkage.space cimport Space


def merge_by_chain(Space space):
    cdef Py_ssize_t capacity = space.n + 2, length = 0, lowest = 0, x, y, previous
    cdef Py_ssize_t* chain = <Py_ssize_t*>space.workspace.empty(capacity, sizeof(Py_ssize_t))
    cdef Py_ssize_t* node = space.node
    with nogil:
        while space.forest.n_merges < space.n - 1:
            if length == 0:
                while node[lowest] < 0:
                    lowest += 1
                chain[0] = lowest
                length = 1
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
            # Only distances that change under us can fill the chain.
            if y == previous or length == capacity:
                space.merge(min(x, y), max(x, y))
                length -= 2
            else:
                chain[length] = y
                length += 1
                if length % 64 == 0:
                    space.crew.checkpoint()
