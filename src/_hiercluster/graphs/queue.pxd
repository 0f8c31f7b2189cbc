# A priority queue that keeps stale entries until they come up. It sifts as Python's heapq does,
# since that decides scikit-learn's ties.

from libc.stdint cimport int64_t

cdef struct Candidate:
    double value
    int first, second

cdef struct Queue:
    Candidate* entries
    Py_ssize_t size
    bint ranks_ties  # Whether equal values leave in order of `first`, then `second`.


cdef inline int64_t _rank(Candidate entry) noexcept nogil:
    return (<int64_t>entry.first << 32) + entry.second


cdef inline bint _precedes(const Queue* queue, Candidate a, Candidate b) noexcept nogil:
    cdef bint ranks_first = _rank(a) < _rank(b)
    return (a.value < b.value) | ((a.value == b.value) & ranks_first & queue.ranks_ties)


cdef inline void _raise_to(
    Queue* queue, Py_ssize_t top, Py_ssize_t at, Candidate entry
) noexcept nogil:
    while at > top and _precedes(queue, entry, queue.entries[(at - 1) >> 1]):
        queue.entries[at] = queue.entries[(at - 1) >> 1]
        at = (at - 1) >> 1
    queue.entries[at] = entry


cdef inline void _replace(Queue* queue, Py_ssize_t top, Candidate entry) noexcept nogil:
    """Move the hole at `top` down to a leaf, and let the entry rise from there."""
    cdef Py_ssize_t at = top, child = 2 * top + 1
    while child < queue.size:
        if child + 1 < queue.size:
            child += not _precedes(queue, queue.entries[child], queue.entries[child + 1])
        queue.entries[at] = queue.entries[child]
        at, child = child, 2 * child + 1
    _raise_to(queue, top, at, entry)


cdef inline void order_queue(Queue* queue) noexcept nogil:
    cdef Py_ssize_t at
    for at in range(queue.size // 2 - 1, -1, -1):
        _replace(queue, at, queue.entries[at])


cdef inline void enqueue(Queue* queue, Candidate entry) noexcept nogil:
    queue.size += 1
    _raise_to(queue, 0, queue.size - 1, entry)


cdef inline Candidate dequeue(Queue* queue) noexcept nogil:
    cdef Candidate least = queue.entries[0]
    queue.size -= 1
    _replace(queue, 0, queue.entries[queue.size])
    return least
