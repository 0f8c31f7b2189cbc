# The merged clusters that have a row, which older rows learn from. They are listed per block of
# columns, oldest first, so that a thread finds the news for its own columns at the end of a list.

from libc.string cimport memmove

from _hiercluster.compiler cimport prefetch
from _hiercluster.spaces.row_source cimport BLOCK

cdef struct Holder:
    const double* row
    int column
    int since  # When its row was last complete.

cdef struct Holders:
    Holder* lists  # A block's list starts at its first column.
    Py_ssize_t* lengths


cdef inline void add_holder(Holders* holders, Holder holder) noexcept nogil:
    cdef Py_ssize_t block = holder.column // BLOCK
    holders.lists[block * BLOCK + holders.lengths[block]] = holder
    holders.lengths[block] += 1


cdef inline void remove_holder(Holders* holders, Py_ssize_t column) noexcept nogil:
    cdef Py_ssize_t block = column // BLOCK, last = holders.lengths[block] - 1, k = last
    cdef Holder* listed = holders.lists + block * BLOCK
    while listed[k].column != column:
        k -= 1
    memmove(listed + k, listed + k + 1, (last - k) * sizeof(Holder))
    holders.lengths[block] = last


cdef inline Py_ssize_t request_news(
    const Holders* holders, Py_ssize_t block, int after, Py_ssize_t column
) noexcept nogil:
    """Start to load this column from the block's holders since `after`, and count those."""
    cdef const Holder* listed = holders.lists + block * BLOCK
    cdef Py_ssize_t oldest = holders.lengths[block]
    while oldest > 0 and listed[oldest - 1].since > after:
        oldest -= 1
        prefetch(listed[oldest].row + column)
    return holders.lengths[block] - oldest


cdef inline void copy_news(
    const Holders* holders, Py_ssize_t block, Py_ssize_t count, Py_ssize_t column, double* row
) noexcept nogil:
    """Copy into a row what the block's newest holders have in its column."""
    cdef const Holder* newest = holders.lists + block * BLOCK + holders.lengths[block] - 1
    cdef Py_ssize_t k
    for k in range(count):
        row[newest[-k].column] = newest[-k].row[column]
