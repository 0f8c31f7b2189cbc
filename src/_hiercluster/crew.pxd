from cpython.pythread cimport PyThread_type_lock
from libc.stdint cimport int64_t

# `worker` is below the crew's size and picks scratch space. Results must not depend on it.
ctypedef int (*Task)(void* context, Py_ssize_t task, int worker) except -1 nogil

cdef struct Bed:
    PyThread_type_lock alarm
    int64_t asleep

# Times laps of small tasks, alone and with helpers.
cdef struct Pacer:
    bint with_helpers, on_trial
    int laps_left, laps_between_trials
    double lap_start, lap_work, seconds, work


cdef class Crew:
    cdef readonly int size
    cdef public double progress  # From 0 to 1; shown at the next checkpoint.
    cdef object hire, reporter, error
    cdef Bed* beds
    cdef double next_checkpoint
    cdef Pacer pacer
    cdef char padding_before[64]
    cdef Task task
    cdef void* context
    cdef int64_t n_tasks, unclaimed, unfinished, failed, dismissed
    cdef char padding_after[64]

    cdef int run(self, Task task, void* context, Py_ssize_t n_tasks) except -1 nogil
    cdef int threads_worth_using(self, double work) noexcept nogil
    cdef int checkpoint(self) except -1 nogil

    cdef int _hire(self) except -1
    cdef void _drop_unclaimed(self) noexcept nogil
    cdef void _wake(self, Py_ssize_t helpers) noexcept nogil
    cdef int _work(self, int worker) except -1 nogil
    cdef void _await_helpers(self) noexcept nogil
    cdef bint _await_work(self, int worker) noexcept nogil
