"""Threads for one call: the caller, and helpers that join it within a microsecond.

The caller works too and takes whatever no helper has claimed, so a helper that is late or never
starts costs only speed.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from cpython.pythread cimport (
    WAIT_LOCK,
    PyThread_acquire_lock,
    PyThread_allocate_lock,
    PyThread_free_lock,
    PyThread_release_lock,
)

from _hiercluster.compiler cimport atomic_exchange, atomic_fetch_add, atomic_load, pause

cdef extern from "pythread.h" nogil:
    int PyThread_acquire_lock_timed(PyThread_type_lock, long long microseconds, int interruptible)

cdef extern from "<time.h>" nogil:
    struct timespec:
        long long tv_sec
        long tv_nsec
    enum: TIME_UTC
    int timespec_get(timespec*, int)

cdef double CHECKPOINT_SECONDS = 0.1
cdef double LAP_SECONDS = 1e-3
cdef double SPIN_SECONDS = 200e-6  # A few times what it costs to sleep and be woken.


cdef inline double now() noexcept nogil:
    cdef timespec time
    timespec_get(&time, TIME_UTC)
    return time.tv_sec + 1e-9 * time.tv_nsec


cdef inline bint spun_out(double since) noexcept nogil:
    return not 0 <= now() - since < SPIN_SECONDS


cdef void end_lap(Pacer* pacer, double seconds) noexcept nogil:
    if not pacer.on_trial:
        pacer.seconds = 0.5 * pacer.seconds + seconds
        pacer.work = 0.5 * pacer.work + pacer.lap_work
        pacer.laps_left -= 1
        pacer.on_trial = pacer.laps_left == 0
        pacer.with_helpers ^= pacer.on_trial
        return
    if seconds * pacer.work < pacer.seconds * pacer.lap_work:
        pacer.laps_between_trials = 2
        pacer.seconds, pacer.work = seconds, pacer.lap_work
    else:
        pacer.laps_between_trials = min(2 * pacer.laps_between_trials, 32)
        pacer.with_helpers ^= True
    pacer.on_trial, pacer.laps_left = False, pacer.laps_between_trials


cdef int call_python(void* function, Py_ssize_t task, int worker) except -1 nogil:
    with gil:
        (<object>function)(task, worker)
    return 0


@cython.final
cdef class Crew:
    """`hire(function, worker)` starts a helper; `reporter` has `update(share)` and `close()`."""

    def __cinit__(self, int size, hire, reporter):
        self.size = size
        self.hire = hire
        self.reporter = reporter
        self.next_checkpoint = now() + CHECKPOINT_SECONDS

    def __dealloc__(self):
        if self.beds != NULL:
            for worker in range(self.size):
                if self.beds[worker].alarm != NULL:
                    PyThread_free_lock(self.beds[worker].alarm)
            PyMem_Free(self.beds)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        atomic_exchange(&self.dismissed, 1)
        if self.beds != NULL:
            self._wake(self.size - 1)
        if self.reporter is not None:
            self.reporter.close()

    def for_each(self, function, Py_ssize_t n_tasks):
        """Call `function(task, worker)` for each task. It should release the GIL."""
        with nogil:
            self.run(call_python, <void*>function, n_tasks)

    def report(self, double progress):
        """Record the share of the job that is done, from a loop in Python."""
        self.progress = progress
        self.checkpoint()

    cdef int run(self, Task task, void* context, Py_ssize_t n_tasks) except -1 nogil:
        """Do tasks 0 to n_tasks - 1, started in order. Call it without the GIL, never in a task."""
        cdef Py_ssize_t index
        if n_tasks < 2 or self.size == 1:
            for index in range(n_tasks):
                if index:
                    self.checkpoint()
                task(context, index, 0)
            return 0
        if self.beds == NULL:
            with gil:
                self._hire()
        self.task = task
        self.context = context
        self.n_tasks = self.unfinished = n_tasks
        self.failed = 0
        atomic_exchange(&self.unclaimed, n_tasks)
        self._wake(min(n_tasks, self.size) - 1)
        try:
            self._work(0)
        finally:
            self._await_helpers()
        if self.failed:
            with gil:
                raise self.error
        return 0

    cdef int threads_worth_using(self, double work) noexcept nogil:
        """For a long series of runs that take microseconds each: 1 or all. Call it before each.

        Whether a hand-over pays depends on where the cores are and on what else they are doing, so
        the other answer is tried for one lap now and then. `work` is in any consistent unit.
        """
        cdef Pacer* pacer = &self.pacer
        if self.size == 1:
            return 1
        cdef double time = now()
        if pacer.lap_start == 0:
            pacer.lap_start, pacer.laps_left, pacer.laps_between_trials = time, 1, 2
        elif not 0 <= time - pacer.lap_start < LAP_SECONDS:
            end_lap(pacer, time - pacer.lap_start)
            pacer.lap_start, pacer.lap_work = time, 0
        pacer.lap_work += work
        return self.size if pacer.with_helpers else 1

    cdef int checkpoint(self) except -1 nogil:
        """Let Ctrl-C in and show progress, if it is time. It costs one read of the clock."""
        cdef double time = now()
        if 0 < self.next_checkpoint - time <= CHECKPOINT_SECONDS:
            return 0
        self.next_checkpoint = time + CHECKPOINT_SECONDS
        with gil:
            PyErr_CheckSignals()
            if self.reporter is not None:
                self.reporter.update(self.progress)
        return 0

    cdef int _hire(self) except -1:
        cdef int worker
        self.beds = <Bed*>PyMem_Calloc(self.size, sizeof(Bed))
        if self.beds == NULL:
            raise MemoryError
        for worker in range(self.size):
            self.beds[worker].alarm = PyThread_allocate_lock()
            if self.beds[worker].alarm == NULL:
                raise MemoryError
            PyThread_acquire_lock(self.beds[worker].alarm, WAIT_LOCK)
        for worker in range(1, self.size):
            self.hire(self._serve, worker)
        return 0

    def _serve(self, int worker):
        while not atomic_load(&self.dismissed):
            try:
                with nogil:
                    while self._await_work(worker):
                        self._work(worker)
            except BaseException as error:
                self.error = error
                atomic_exchange(&self.failed, 1)
                self._drop_unclaimed()
                atomic_fetch_add(&self.unfinished, -1)

    cdef void _drop_unclaimed(self) noexcept nogil:
        atomic_fetch_add(&self.unfinished, -max(atomic_exchange(&self.unclaimed, 0), 0))

    cdef void _wake(self, Py_ssize_t helpers) noexcept nogil:
        cdef Py_ssize_t worker
        cdef Bed* bed
        for worker in range(1, helpers + 1):
            bed = &self.beds[worker]
            if atomic_load(&bed.asleep) and atomic_exchange(&bed.asleep, 0):
                PyThread_release_lock(bed.alarm)

    cdef int _work(self, int worker) except -1 nogil:
        # Only helpers count their tasks off one by one: the caller cannot wait for itself.
        cdef int64_t left
        cdef bint first = True
        while atomic_load(&self.unclaimed) > 0:
            if worker == 0 and not first:
                self.checkpoint()
            first = False
            left = atomic_fetch_add(&self.unclaimed, -1)
            if left <= 0:
                break
            if worker == 0:
                atomic_fetch_add(&self.unfinished, -1)
            self.task(self.context, self.n_tasks - left, worker)
            if worker != 0:
                atomic_fetch_add(&self.unfinished, -1)
        return 0

    cdef void _await_helpers(self) noexcept nogil:
        """Drop the tasks that an error left unclaimed, and wait for those in hand."""
        cdef double since
        if atomic_load(&self.unclaimed) > 0:
            self._drop_unclaimed()
        if atomic_load(&self.unfinished) == 0:
            return
        since = now()
        while atomic_load(&self.unfinished) > 0:
            pause()
            if spun_out(since):
                PyThread_acquire_lock_timed(self.beds[0].alarm, 20, 0)  # Nobody rings: a nap.

    cdef bint _await_work(self, int worker) noexcept nogil:
        """Spin, then sleep, until there is a task to claim (True) or the call is over (False)."""
        cdef Bed* bed = &self.beds[worker]
        cdef double since = now()
        while not atomic_load(&self.dismissed):
            if atomic_load(&self.unclaimed) > 0 and worker < self.n_tasks:
                return True
            pause()
            if spun_out(since):
                atomic_exchange(&bed.asleep, 1)
                if not (
                    (atomic_load(&self.unclaimed) > 0 or atomic_load(&self.dismissed))
                    and atomic_exchange(&bed.asleep, 0)
                ):
                    PyThread_acquire_lock(bed.alarm, WAIT_LOCK)
                since = now()
        return False
