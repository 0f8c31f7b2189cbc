# build: vectorised
"""2-means on a group of rows, which is a range of `order`.

It starts from the plane through the mean across the principal axis, found roughly by power
iteration. Two centres always lie on a line through the mean, so a step of Lloyd's algorithm needs
one product per row, and the sum of one side.
"""

cimport cython
from libc.math cimport sqrt
from libc.string cimport memcpy, memset

from _hiercluster.kmeans.rows cimport (
    SPARSE,
    add_row,
    anchor_at,
    prefetch_row,
    projection,
    squared_distance,
)
from _hiercluster.metrics.addresses cimport address_of
from _hiercluster.sums cimport dot

cdef enum:
    VALUES_PER_CHUNK = 1 << 15
    MOST_CHUNKS = 32
    BATCH = 128
    LOOK_AHEAD = 24
    # Lloyd's steps barely move a sparse row, which sees mostly itself in its own centre.
    SPARSE_AMPLIFICATIONS = 10
    DENSE_AMPLIFICATIONS = 3

# In round data the plane turns slowly, so each step goes on by this share of the last one.
cdef double MOMENTUM = 0.9
cdef double TOLERANCE = 5e-5  # Stop once a step gains less than this share of the inertia.


cdef inline uint64_t scrambled(uint64_t bits) noexcept nogil:
    """The output function of SplitMix64."""
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9ULL
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBULL
    return bits ^ (bits >> 31)


cdef int sweep_chunk(void* context, Py_ssize_t chunk, int worker) except -1 nogil:
    """Add up the rows less the mean, with a factor for each that depends on the sweep."""
    cdef Bench* bench = <Bench*>context
    cdef Table table = bench.table
    cdef Py_ssize_t start = bench.size * chunk // bench.n_chunks, i, count
    cdef Py_ssize_t stop = bench.size * (chunk + 1) // bench.n_chunks
    cdef const Py_ssize_t* rows = bench.rows
    cdef const double* mean = bench.mean
    cdef const double* normal = bench.normal
    cdef uint8_t* sides = bench.sides
    cdef double* sums = bench.partial_sums + chunk * bench.stride
    cdef double threshold = bench.threshold, total = 0, factor, unit
    cdef Py_ssize_t movers[BATCH]
    cdef uint8_t side
    memset(sums, 0, table.d * sizeof(double))
    if bench.sweep == MEASURE:
        for i in range(start, stop):
            prefetch_row(&table, rows[min(i + LOOK_AHEAD, stop - 1)])
            total += squared_distance(&table, rows[i], mean, 0)
            add_row(&table, rows[i], 1, mean, sums)
    elif bench.sweep == SCRAMBLE:
        for i in range(start, stop):
            prefetch_row(&table, rows[min(i + LOOK_AHEAD, stop - 1)])
            factor = <int32_t>(scrambled(bench.seed + i) >> 44) * 2.0 ** -20 - 0.5
            total += factor
            add_row(&table, rows[i], factor, mean, sums)
    elif bench.sweep == AMPLIFY:
        unit = 1 / sqrt(bench.inertia)
        for i in range(start, stop):
            prefetch_row(&table, rows[min(i + LOOK_AHEAD, stop - 1)])
            factor = (projection(&table, rows[i], mean, normal) - threshold) * unit
            total += factor
            add_row(&table, rows[i], factor, mean, sums)
    else:
        while start < stop:
            count = 0
            for i in range(start, min(start + BATCH, stop)):
                prefetch_row(&table, rows[min(i + LOOK_AHEAD, stop - 1)])
                side = projection(&table, rows[i], mean, normal) > threshold
                movers[count] = i
                count += side != sides[i]
                sides[i] = side
            for i in range(count):
                factor = 2 * sides[movers[i]] - 1
                total += factor
                add_row(&table, rows[movers[i]], factor, mean, sums)
            start += BATCH
    sums[table.d] = total
    return 0


cdef double* sweep(Bench* bench, Sweep kind) except NULL nogil:
    """Return the summed vector, followed by the summed factors (or squares, when measuring)."""
    cdef Py_ssize_t d = bench.table.d, chunk, c
    cdef double* sums = bench.partial_sums
    cdef const double* mean = bench.mean
    bench.sweep = kind
    if bench.crew == NULL:
        for chunk in range(bench.n_chunks):
            sweep_chunk(bench, chunk, 0)
    else:
        (<Crew>bench.crew).run(sweep_chunk, bench, bench.n_chunks)
        (<Crew>bench.crew).checkpoint()
    for chunk in range(1, bench.n_chunks):
        for c in range(d + 1):
            sums[c] += sums[chunk * bench.stride + c]
    cdef double total = sums[d]
    if bench.table.storage == SPARSE and kind != MEASURE:
        for c in range(d):
            sums[c] -= total * mean[c]
    return sums


cdef void aim(Bench* bench, const double* direction) noexcept nogil:
    """Lay the plane through the mean, across `direction`."""
    cdef Py_ssize_t d = bench.table.d, c
    cdef double length = sqrt(dot(direction, direction, d))
    cdef double factor = 1 / length if length > 0 else 0
    cdef double* normal = bench.normal
    for c in range(d):
        normal[c] = direction[c] * factor
    bench.threshold = dot(bench.mean, normal, d) if bench.table.storage == SPARSE else 0


@cython.final
cdef class Bisector:
    """Splits ranges of `order`, an intp array of row numbers, rearranging it in place.

    A split depends only on the seed and the range, and not on what has been split before.
    Sparse rows may be listed only once. Weights are ignored.
    """

    def __cinit__(self, Rows rows, order, uint64_t seed, int max_iter, Crew crew):
        cdef Py_ssize_t d = rows.table.d, n = len(order), worker
        cdef bint sparse = rows.table.storage == SPARSE
        cdef Workspace space = Workspace()
        cdef Bench* bench
        self.rows, self.order, self.seed, self.crew, self.space = rows, order, seed, crew, space
        self.max_iter = max_iter
        self.n_amplifications = SPARSE_AMPLIFICATIONS if sparse else DENSE_AMPLIFICATIONS
        self.positions = <Py_ssize_t*>address_of(order)
        self.spare = <Py_ssize_t*>space.empty(n, sizeof(Py_ssize_t))
        self.sides = <uint8_t*>space.empty(n, sizeof(uint8_t))
        self.benches = <Bench*>space.zeros(crew.size, sizeof(Bench))
        if sparse:
            self.local_columns = <int32_t*>space.empty(
                rows.table.starts[rows.table.n], sizeof(int32_t)
            )
        for worker in range(crew.size):
            bench = &self.benches[worker]
            bench.stride = (d + 23) // 8 * 8
            bench.mean = <double*>space.empty(3 * bench.stride, sizeof(double))
            bench.normal = bench.mean + bench.stride
            bench.side_sum = bench.normal + bench.stride
            bench.partial_sums = <double*>space.empty(
                (1 if sparse else MOST_CHUNKS) * bench.stride, sizeof(double)
            )
            if sparse:
                bench.local_column = <int32_t*>space.zeros(d, sizeof(int32_t))
                bench.true_column = <int32_t*>space.empty(d + 1, sizeof(int32_t))

    def inertia(self, Py_ssize_t start, Py_ssize_t stop):
        with nogil:
            self.measure(start, stop, 0, False)
        return self.benches[0].inertia

    def split(self, Py_ssize_t start, Py_ssize_t stop, double[::1] anchor, double[::1] normal):
        """Split two or more rows. Return where side 1 starts, and the threshold.

        Side 1 is where (row - anchor)·normal > threshold. Both vectors should come in as zeros.
        """
        cdef Bench* bench
        cdef Py_ssize_t middle, c
        with nogil:
            bench = self.measure(start, stop, 0, False)
            middle = start + self.bisect(bench)
            for c in range(bench.table.d):
                if bench.table.storage == SPARSE:
                    normal[bench.true_column[c]] = bench.normal[c]
                else:
                    anchor[c], normal[c] = bench.mean[c], bench.normal[c]
        return middle, bench.threshold

    cdef Bench* measure(
        self, Py_ssize_t start, Py_ssize_t stop, int worker, bint in_task
    ) except NULL nogil:
        """Put a range on the worker's bench, with its mean and inertia."""
        cdef Bench* bench = &self.benches[worker]
        cdef Py_ssize_t size = stop - start, c
        bench.table = self.rows.table
        bench.rows, bench.sides, bench.size = self.positions + start, self.sides + start, size
        bench.crew = NULL if in_task else <void*>self.crew
        bench.seed = scrambled(scrambled(self.seed + start) + stop)
        bench.n_chunks = min(size * bench.table.d // VALUES_PER_CHUNK, size // 16, MOST_CHUNKS - 1)
        bench.n_chunks += 1
        if bench.table.storage == SPARSE:
            bench.n_chunks = 1
            self._renumber_columns(bench)
            memset(bench.mean, 0, bench.table.d * sizeof(double))
        anchor_at(&bench.table, bench.rows[0], bench.mean)

        cdef Py_ssize_t d = bench.table.d
        cdef double* sums = sweep(bench, MEASURE)
        cdef double* mean = bench.mean
        for c in range(d):
            sums[c] /= size
            mean[c] += sums[c]
        bench.inertia = sums[d] - size * dot(sums, sums, d)
        if bench.inertia < 1e-14 * sums[d]:
            bench.inertia = 0
        return bench

    cdef void _renumber_columns(self, Bench* bench) noexcept nogil:
        """Make a split's cost follow the values in its rows, however wide the table is."""
        cdef const Table* table = &self.rows.table
        cdef int32_t* local_column = bench.local_column  # Counts from 1; 0 is "not seen".
        cdef int32_t n_used = 0, column, local
        cdef Py_ssize_t i, place
        for i in range(bench.size):
            for place in range(table.starts[bench.rows[i]], table.starts[bench.rows[i] + 1]):
                column = table.columns[place]
                local = local_column[column]
                bench.true_column[n_used] = column
                n_used += local == 0
                local_column[column] = local = n_used if local == 0 else local
                self.local_columns[place] = local - 1
        for i in range(n_used):
            local_column[bench.true_column[i]] = 0
        bench.table.columns = self.local_columns
        bench.table.d = n_used

    cdef Py_ssize_t bisect(self, Bench* bench) except -1 nogil:
        """Split the range on the bench, keeping each side in order. Return side 0's size."""
        cdef Py_ssize_t size = bench.size, n_left = 0, n_right = 0, row, i
        cdef Py_ssize_t* rows = bench.rows
        cdef Py_ssize_t* spare = self.spare + (rows - self.positions)
        if bench.inertia == 0 or not 0 < self._two_means(bench) < size:
            # No plane parts equal rows, so halve them.
            memset(bench.normal, 0, bench.table.d * sizeof(double))
            bench.threshold = 0
            return (size + 1) // 2
        for i in range(size):
            row = rows[i]
            rows[n_left] = spare[n_right] = row
            n_right += bench.sides[i]
            n_left += 1 - bench.sides[i]
        memcpy(rows + n_left, spare, n_right * sizeof(Py_ssize_t))
        return n_left

    cdef Py_ssize_t _two_means(self, Bench* bench) except -1 nogil:
        """Fill in `sides` and the plane between them. Return side 1's size."""
        cdef Py_ssize_t size = bench.size, d = bench.table.d, step, c
        cdef double* side_sum = bench.side_sum
        cdef double* sums
        cdef double n_right = 0, gain = 0, earlier_gain, momentum = MOMENTUM
        aim(bench, sweep(bench, SCRAMBLE))
        for _ in range(min(self.n_amplifications, size - 2)):
            aim(bench, sweep(bench, AMPLIFY))
        memset(bench.sides, 0, size)
        memset(side_sum, 0, d * sizeof(double))
        for step in range(self.max_iter):
            sums = sweep(bench, CHOOSE_SIDES)
            n_right += sums[d]
            if not 0 < n_right < size:
                break
            for c in range(d):
                side_sum[c] += sums[c]
            earlier_gain = gain
            gain = dot(side_sum, side_sum, d) * (1 / n_right + 1 / (size - n_right))
            if step == self.max_iter - 1:
                break
            if not gain - earlier_gain > TOLERANCE * bench.inertia:
                if momentum == 0 or gain >= earlier_gain:
                    break
                momentum = 0
            for c in range(d):
                sums[c] = side_sum[c] + (momentum if step else 0) * sums[c]
            aim(bench, sums)
            bench.threshold += (
                0.5 * dot(side_sum, bench.normal, d) * (1 / n_right - 1 / (size - n_right))
            )
        return <Py_ssize_t>n_right
