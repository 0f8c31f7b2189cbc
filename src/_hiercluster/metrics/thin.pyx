# build: vectorised
"""Distances from a few rows to others, which are read in place: a panel would not repay its copy.

Each lane is still one pair's left-to-right sum. Rows are turned into lanes a square at a time.
"""

from cython cimport floating
from libc.math cimport sqrt
from libc.stdint cimport int64_t
from libc.string cimport memcpy

from _hiercluster.buffers cimport Workspace
from _hiercluster.compiler cimport atomic_exchange
from _hiercluster.metrics.formulas cimport (
    Chebyshev,
    Cityblock,
    Column,
    Cosine,
    Euclidean,
    Note,
    SqEuclidean,
    accumulate,
    count_phases,
    finish,
    norm_note,
)
from _hiercluster.metrics.layouts cimport CONDENSED, TRANSPOSED, condensed_place
from _hiercluster.metrics.ordinary cimport is_ordinary
from _hiercluster.squares cimport SIDE, turn_square

ctypedef fused Plain:
    Euclidean
    SqEuclidean
    Cityblock
    Chebyshev
    Cosine

cdef enum:
    TALLEST = 4
    OWN = TALLEST * SIDE  # After the sums of a tile's pairs come its columns' own squares.
    PHASE = OWN + SIDE
    TASK_CELLS = 1 << 15

# The loops for one formula. The first argument is its tag, which is never read.
ctypedef bint (*Measure)(void*, const void*, Py_ssize_t, Py_ssize_t) noexcept nogil

cdef struct Job:
    Measure measure
    const double* few
    const Note* notes
    Py_ssize_t n_few
    Floats many
    Layout layout
    double* out
    Py_ssize_t task_rows, n_tasks
    int64_t needs_care


cdef int fill_thin(
    const Floats* few, const Floats* many, str formula, Layout layout, double* out, Crew crew
) except -1:
    """Return whether all rows were ordinary. If not, `out` holds nonsense."""
    cdef Py_ssize_t d = few.d, i
    cdef Workspace workspace = Workspace()
    cdef Job job = Job(
        (<Loop>LOOPS[formula]).measure, <const double*>few.cells, NULL, few.n, many[0], layout, out,
        0, 0, False,
    )
    cdef double* widened
    cdef Note* notes
    if layout != CONDENSED and not is_ordinary(few, True):
        return False
    if few.is_float32:
        job.few = widened = <double*>workspace.empty(few.n * d, sizeof(double))
        for i in range(few.n * d):
            widened[i] = (<const float*>few.cells)[i]
    if formula == "Cosine":
        job.notes = notes = <Note*>workspace.empty(few.n, sizeof(Note))
        for i in range(few.n):
            notes[i] = norm_note(job.few + i * d, False, 0, d)
            if notes[i].size == 0:
                return False
    job.task_rows = (TASK_CELLS // ((d + 4) * SIDE) + 1) * SIDE
    job.n_tasks = (many.n - 1) // job.task_rows + 1
    with nogil:
        crew.run(run_task, &job, job.n_tasks)
    return not job.needs_care


cdef int run_task(void* context, Py_ssize_t task, int worker) except -1 nogil:
    cdef Job* job = <Job*>context
    cdef Floats part = job.many
    # In a triangle, the last columns are the most work.
    cdef Py_ssize_t start = (job.n_tasks - 1 - task) * job.task_rows
    part.n = min(job.task_rows, part.n - start)
    part.cells += start * part.d * (sizeof(float) if part.is_float32 else sizeof(double))
    if not (is_ordinary(&part, True) and job.measure(NULL, job, start, start + part.n)):
        atomic_exchange(&job.needs_care, True)
    return 0


cdef bint measure(Plain* tag, const Job* job, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    if job.many.is_float32:
        return measure_cells(tag, job, <const float*>job.many.cells, start, stop)
    return measure_cells(tag, job, <const double*>job.many.cells, start, stop)


cdef inline bint measure_cells(
    Plain* tag, const Job* job, const floating* cells, Py_ssize_t left, Py_ssize_t stop
) noexcept nogil:
    """Return False if a row has no direction."""
    cdef const floating* columns[SIDE]
    cdef Py_ssize_t top, bottom, j
    cdef bint is_defined = True
    while left < stop:
        for j in range(SIDE):
            columns[j] = cells + min(left + j, stop - 1) * job.many.d
        top, bottom = 0, min(left + SIDE, stop) - 1 if job.layout == CONDENSED else job.n_few
        while bottom - top > 1:
            is_defined &= tile(tag, job, top, TALLEST, &columns[0], left)
            top += TALLEST
        if top < bottom:
            is_defined &= tile(tag, job, top, 1, &columns[0], left)
        left += SIDE
    return is_defined


cdef inline bint tile(
    Plain* tag, const Job* job, Py_ssize_t top, Py_ssize_t height, const floating** columns,
    Py_ssize_t left,
) noexcept nogil:
    """`height` is a constant at each call, so that the sums stay in registers."""
    cdef double sums[2 * PHASE]
    cdef double square[SIDE * SIDE]
    cdef const double* rows[TALLEST]
    cdef Py_ssize_t d = job.many.d, phases = count_phases(tag), first = 0, i, j, k
    for i in range(height):
        rows[i] = job.few + min(top + i, job.n_few - 1) * d
    for j in range(phases * PHASE):
        sums[j] = 0
    while first + SIDE <= d:
        turn_square(columns, first, SIDE, &square[0])
        for k in range(SIDE // phases):
            for i in range(phases):
                add_coordinate(
                    tag, rows, height, first + phases * k + i, &square[(phases * k + i) * SIDE],
                    &sums[i * PHASE],
                )
        first += SIDE
    while first + phases <= d:
        for i in range(phases):
            turn_square(columns, first + i, 1, &square[0])
            add_coordinate(tag, rows, height, first + i, square, &sums[i * PHASE])
        first += phases

    cdef double sizes[SIDE]
    cdef double distances[SIDE]
    cdef Note note = Note(0, 0)
    cdef Py_ssize_t n_empty = 0
    if Plain is Cosine:
        turn_square(columns, d - 1, 1, &square[0])
        for j in range(SIDE):
            square[j] = square[j] if d % 2 else 0
            sizes[j] = sqrt(sums[OWN + j] + sums[PHASE + OWN + j] + square[j] * square[j])
            n_empty += sizes[j] == 0
    for i in range(height):
        if top + i < job.n_few:
            for j in range(SIDE):
                if Plain is Cosine:
                    distances[j] = finish(
                        tag, &sums[i * SIDE + j], PHASE, job.notes[top + i],
                        Note(sizes[j], square[j]), 2,
                    )
                else:
                    distances[j] = finish(tag, &sums[i * SIDE + j], PHASE, note, note, 2)
            write(job, top + i, left, distances)
    return n_empty == 0


cdef inline void add_coordinate(
    Plain* tag, const double** rows, Py_ssize_t height, Py_ssize_t k, const double* lanes,
    double* sums,
) noexcept nogil:
    cdef Py_ssize_t i, j
    for j in range(SIDE):
        for i in range(height):
            accumulate(tag, rows[i][k], lanes[j], Column(1, 1), 2, &sums[i * SIDE + j], 1)
        if Plain is Cosine:
            accumulate(tag, lanes[j], lanes[j], Column(1, 1), 2, &sums[OWN + j], 1)


cdef inline void write(
    const Job* job, Py_ssize_t row, Py_ssize_t left, const double* distances
) noexcept nogil:
    cdef Py_ssize_t n = job.many.n, first = 0, count = min(<Py_ssize_t>SIDE, n - left), step = 1, j
    cdef Py_ssize_t start = row * n + left
    if job.layout == TRANSPOSED:
        start, step = left * job.n_few + row, job.n_few
    elif job.layout == CONDENSED:
        start, first = condensed_place(n, row, left), max(row + 1 - left, 0)
    if step == 1 and count - first == SIDE:
        memcpy(job.out + start, distances, SIDE * sizeof(double))
        return
    for j in range(first, count):
        job.out[start + j * step] = distances[j]


cdef class Loop:
    cdef Measure measure


def specialise(Plain tag):
    cdef bint (*specialised)(Plain*, const Job*, Py_ssize_t, Py_ssize_t) noexcept nogil
    cdef Loop loop = Loop()
    specialised = measure
    loop.measure = <Measure>specialised
    return loop


cdef dict LOOPS = {
    name: function({"unused": 0}) for name, function in specialise.__signatures__.items()
}
