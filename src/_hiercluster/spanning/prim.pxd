from libc.stdint cimport int64_t

from _hiercluster.buffers cimport Workspace
from _hiercluster.crew cimport Crew

cdef enum:
    STRETCH = 64  # Columns that share an entry of `least`. Tasks start at a multiple of it.


cdef class Prim:
    cdef Crew crew
    cdef Workspace workspace
    cdef Py_ssize_t n, n_outside
    cdef double cost  # Of one pair, in the units of Points.cost.
    cdef Py_ssize_t layout_cost  # Of laying one column out again, in pairs.
    # The columns are the points outside the tree, ascending, and some that have lately joined it.
    cdef Py_ssize_t width
    cdef Py_ssize_t* members
    cdef double* gaps  # Each column's least known distance to the tree; NaN once it has joined.
    cdef int64_t* least  # The key of the least gap in each stretch.
    cdef Py_ssize_t wasted  # Pairs spent on joined columns since they were last dropped.
    # The call to `relax` that is in hand.
    cdef const Py_ssize_t* rows
    cdef Py_ssize_t n_rows, task_width

    cdef int prepare(self, Py_ssize_t n, double cost, Py_ssize_t layout_cost, Crew crew) except -1
    cdef Py_ssize_t nearest(self) noexcept nogil
    cdef int relax(self, const Py_ssize_t* rows, Py_ssize_t n_rows) except -1 nogil
    cdef int drop_joined(self) except -1 nogil

    cdef Py_ssize_t next_after(self, Py_ssize_t point) except -1 nogil
    cdef int relax_columns(self, Py_ssize_t start, Py_ssize_t stop, int worker) except -1 nogil
    cdef int choose_columns(self) except -1 nogil
