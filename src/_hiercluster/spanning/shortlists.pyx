# build: vectorised
"""Each point's nearest few neighbours, from one pass over the pairs.

A point's neighbours are dealt into buckets by index, and each bucket keeps its best, which takes no
branch. The least runner-up bounds all the rest. About ten neighbours are nearer than it.
"""

cimport cython
from libc.math cimport INFINITY

from _hiercluster.buffers cimport Workspace
from _hiercluster.crew cimport Crew
from _hiercluster.neighbors.screens cimport SCREEN_COLUMNS, SCREEN_ROWS, Screen

cdef enum:
    BLOCK = SCREEN_COLUMNS  # A task pairs two blocks of points.

# One point's neighbours in its own block and later ones. `stamp` plus the bucket is the neighbour.
cdef struct Later:
    float best[LATER_BUCKETS]
    float runner_up[LATER_BUCKETS]
    int stamp[LATER_BUCKETS]

# A whole block's neighbours in earlier blocks. A stamp counts blocks back, then rows down.
cdef struct Earlier:
    float best[EARLIER_BUCKETS][BLOCK]
    float runner_up[BLOCK]
    int stamp[EARLIER_BUCKETS][BLOCK]

BYTES_PER_POINT = sizeof(Later) + sizeof(Earlier) // BLOCK


@cython.final
cdef class Shortlists:
    """The screen's columns must be its points, in order. It takes progress to `share`."""

    def __init__(self, Screen screen not None, Crew crew not None, double share):
        cdef Py_ssize_t n = screen.points.n, n_blocks = (n + BLOCK - 1) // BLOCK, offset
        cdef Workspace workspace = Workspace()
        self.screen, self.workspace, self.n = screen, workspace, n
        self.points = workspace.arange(n)
        self.later = workspace.empty(n, sizeof(Later))
        self.earlier = workspace.empty(n_blocks, sizeof(Earlier))
        with nogil:
            # Pairs of blocks at one offset share no bucket, so they may run at once.
            for offset in range(n_blocks):
                self.offset = offset
                crew.progress = share * (1 - (1 - offset / <double>n_blocks) ** 2)
                crew.run(pair_blocks, <void*>self, n_blocks - offset)

    cdef Py_ssize_t read(self, Py_ssize_t point, Candidate* out, float* rest) noexcept nogil:
        """Write a bound on the neighbours left out, and those below it. Return their number."""
        cdef const Later* later = <Later*>self.later + point
        cdef const Earlier* earlier = <Earlier*>self.earlier + point // BLOCK
        cdef Py_ssize_t j = point % BLOCK, count = 0
        cdef float least = earlier.runner_up[j]
        cdef int bucket, stamp, top
        for bucket in range(LATER_BUCKETS):
            least = min(least, later.runner_up[bucket])
        for bucket in range(LATER_BUCKETS):
            out[count] = Candidate(later.best[bucket], later.stamp[bucket] + bucket)
            count += later.best[bucket] < least
        for bucket in range(EARLIER_BUCKETS):
            stamp = earlier.stamp[bucket][j]
            top = (point // BLOCK - stamp // BLOCK) * BLOCK + stamp % BLOCK
            out[count] = Candidate(earlier.best[bucket][j], top + bucket)
            count += earlier.best[bucket][j] < least
        rest[0] = least
        return count


cdef int pair_blocks(void* context, Py_ssize_t block, int worker) except -1 nogil:
    cdef float bounds[SCREEN_ROWS * BLOCK]
    cdef Py_ssize_t n = (<Shortlists>context).n, offset = (<Shortlists>context).offset
    cdef Py_ssize_t start = (block + offset) * BLOCK, top = block * BLOCK, n_rows, i
    cdef Later* later = <Later*>(<Shortlists>context).later
    cdef Earlier* earlier = <Earlier*>(<Shortlists>context).earlier + block + offset
    if offset == 0:
        clear(later + top, min(<Py_ssize_t>BLOCK, n - top), earlier)
    while top < min((block + 1) * BLOCK, n):
        n_rows = min(<Py_ssize_t>SCREEN_ROWS, n - top)
        (<Shortlists>context).screen.bounds(
            (<Shortlists>context).points + top, n_rows, start, min(start + BLOCK, n), bounds, worker
        )
        for i in range(n_rows):
            if offset == 0:
                bounds[i * BLOCK + top + i - start] = INFINITY
            offer_later(later + top + i, bounds + i * BLOCK, start)
        if offset > 0:
            offer_earlier(earlier, bounds, offset * BLOCK + top % BLOCK)
        top += SCREEN_ROWS
    return 0


cdef void clear(Later* later, Py_ssize_t count, Earlier* earlier) noexcept nogil:
    cdef Py_ssize_t i, bucket
    for i in range(count):
        for bucket in range(LATER_BUCKETS):
            later[i].best[bucket] = later[i].runner_up[bucket] = INFINITY
            later[i].stamp[bucket] = 0
    for bucket in range(EARLIER_BUCKETS):
        for i in range(BLOCK):
            earlier.best[bucket][i] = earlier.runner_up[i] = INFINITY
            earlier.stamp[bucket][i] = 0


cdef inline void offer(
    float bound, int stamp, float* best, float* runner_up, int* best_stamp
) noexcept nogil:
    cdef float held = best[0], second = runner_up[0], loser = bound if bound > held else held
    runner_up[0] = loser if loser < second else second
    # Stamps rise. A plain selection would be compiled to a branch around a masked store.
    best_stamp[0] = max(best_stamp[0], stamp if bound < held else 0)
    best[0] = bound if bound < held else held


cdef inline void offer_later(Later* later, const float* bounds, int start) noexcept nogil:
    cdef int step, bucket
    for bucket in range(LATER_BUCKETS):
        for step in range(BLOCK // LATER_BUCKETS):
            offer(
                bounds[step * LATER_BUCKETS + bucket], start + step * LATER_BUCKETS,
                &later.best[bucket], &later.runner_up[bucket], &later.stamp[bucket],
            )


cdef inline void offer_earlier(Earlier* earlier, const float* bounds, int stamp) noexcept nogil:
    cdef Py_ssize_t bucket, j
    for bucket in range(EARLIER_BUCKETS):
        for j in range(BLOCK):
            offer(
                bounds[bucket * BLOCK + j], stamp,
                &earlier.best[bucket][j], &earlier.runner_up[j], &earlier.stamp[bucket][j],
            )
