# A binary min-heap whose items can change value. Equal values leave in SciPy's order, which follows
# from comparing by strict < alone.

from _hiercluster.compiler cimport prefetch

cdef struct HeapEntry:
    double value
    Py_ssize_t item

cdef struct Heap:
    HeapEntry* entries
    Py_ssize_t* position  # Of each item among the entries.
    Py_ssize_t size


cdef inline void _place(Heap* heap, Py_ssize_t at, HeapEntry entry) noexcept nogil:
    heap.entries[at] = entry
    heap.position[entry.item] = at


cdef inline void _sift_up(Heap* heap, Py_ssize_t at, HeapEntry entry) noexcept nogil:
    while at > 0 and entry.value < heap.entries[(at - 1) >> 1].value:
        _place(heap, at, heap.entries[(at - 1) >> 1])
        at = (at - 1) >> 1
    _place(heap, at, entry)


cdef inline void _sift_down(Heap* heap, Py_ssize_t at, HeapEntry entry) noexcept nogil:
    cdef Py_ssize_t child = 2 * at + 1, size = heap.size
    while child < size:
        prefetch(&heap.entries[min(8 * child + 7, size)])
        prefetch(&heap.entries[min(8 * child + 11, size)])
        prefetch(&heap.entries[min(8 * child + 15, size)])
        prefetch(&heap.entries[min(8 * child + 19, size)])
        if child + 1 < size:
            child += heap.entries[child + 1].value < heap.entries[child].value
        if not heap.entries[child].value < entry.value:
            break
        _place(heap, at, heap.entries[child])
        at = child
        child = 2 * at + 1
    _place(heap, at, entry)


cdef inline void heapify(Heap* heap) noexcept nogil:
    """Order entries that were written directly."""
    cdef Py_ssize_t at
    for at in range(heap.size):
        heap.position[heap.entries[at].item] = at
    for at in range(heap.size // 2 - 1, -1, -1):
        _sift_down(heap, at, heap.entries[at])


cdef inline void heap_pop(Heap* heap) noexcept nogil:
    """Remove entries[0], the least."""
    heap.size -= 1
    _sift_down(heap, 0, heap.entries[heap.size])


cdef inline void heap_change(Heap* heap, Py_ssize_t item, double value) noexcept nogil:
    cdef Py_ssize_t at = heap.position[item]
    cdef HeapEntry entry = heap.entries[at]
    cdef bint falls = value < entry.value
    entry.value = value
    if falls:
        _sift_up(heap, at, entry)
    else:
        _sift_down(heap, at, entry)


cdef inline void heap_push(Heap* heap, Py_ssize_t item, double value) noexcept nogil:
    heap.size += 1
    _sift_up(heap, heap.size - 1, HeapEntry(value, item))
