# build: vectorised
"""The space of cached rows: SciPy's own arithmetic, for any method and any distances.

A cluster gets a row of distances when it is first asked about, and a merge updates that one row.
Other rows learn of it when next used, by reading their own column in the newer row. Dead columns
are squeezed out now and then. Rows that the budget cannot hold are evicted and computed again
exactly, so the budget never changes the result.
"""

cimport cython
from libc.math cimport INFINITY

from _hiercluster.crew cimport Crew
from _hiercluster.linkage.formulas cimport Method, merge_rows
from _hiercluster.linkage.space cimport Neighbor, Space, lower_bounds
from _hiercluster.metrics.points cimport Points
from _hiercluster.scans cimport SCAN_LANES, find_sum, least_sum
from _hiercluster.spaces.holders cimport (
    Holder,
    Holders,
    add_holder,
    copy_news,
    remove_holder,
    request_news,
)
from _hiercluster.spaces.row_cache cimport RowCache
from _hiercluster.spaces.row_source cimport BLOCK, MAX_BATCH, RowSource

import numpy as np

cdef enum:
    SHARE = 1024  # The fewest columns that repay a thread.
    CACHED_PANEL_VALUES = 500_000  # A larger panel is read once for several rows.

# One pass over the columns from `first` on, shared between threads by blocks. It merges x into y,
# or updates x's row and searches it from the column `sought` on.
cdef struct Sweep:
    Py_ssize_t x, y, first, sought, n_shares
    bint loads
    double height

cdef struct Share:
    Py_ssize_t column
    double distance
    char padding[48]


@cython.final
cdef class RowSpace(Space):
    cdef RowCache cache
    cdef RowSource source
    cdef Py_ssize_t width, n_live, n_point_rows, n_asked, n_examined, lowest_unasked
    cdef int clock
    # By cluster.
    cdef Py_ssize_t* column_of
    cdef int* updated  # Its row knows all holders up to this time.
    cdef int* since  # When it became a holder; 0 if it is none.
    cdef Py_ssize_t* asked  # Points whose rows were computed ahead of need, in order.
    # By column. A penalty of infinity hides a column from a scan.
    cdef Py_ssize_t* cluster_at
    cdef double* size
    cdef double* dead_penalty
    cdef double* loaded_penalty
    cdef double* bound  # The distance that `seek` or `undercut` last reported.
    cdef Holders holders
    cdef Sweep sweep
    cdef Share* shares

    def __init__(self, Points points, Method method, Py_ssize_t n_rows, Crew crew):
        """`n_rows` is how many rows of full width the cache may hold: at least 16."""
        cdef Py_ssize_t n = points.n, n_blocks = (n + BLOCK - 1) // BLOCK, j
        self.start(n, method, crew)
        self.n_seekers = n - 1
        self.width = self.n_live = n
        self.cache = RowCache(self.workspace, n, n_rows)
        self.column_of = self.workspace.arange(n)
        self.cluster_at = self.workspace.arange(n)
        self.asked = self.workspace.indices(n, 0)
        self.updated = <int*>self.workspace.zeros(n, sizeof(int))
        self.since = <int*>self.workspace.zeros(n, sizeof(int))
        self.size = self.workspace.full(n, 1)
        self.bound = self.workspace.full(n, -INFINITY)
        self.dead_penalty = self.workspace.full(n + SCAN_LANES, INFINITY)
        self.loaded_penalty = self.workspace.full(n + SCAN_LANES, INFINITY)
        for j in range(n):
            self.dead_penalty[j] = self.loaded_penalty[j] = 0
        self.holders.lists = <Holder*>self.workspace.empty(n, sizeof(Holder))
        self.holders.lengths = self.workspace.indices(n_blocks, 0)
        self.shares = <Share*>self.workspace.empty(n_blocks, sizeof(Share))
        self.source = RowSource()
        self.source.start(self, points, self.cluster_at, self.column_of)

    cdef Py_ssize_t nearest(self, Py_ssize_t x, Py_ssize_t previous) except -1 nogil:
        cdef Neighbor found
        self.scan(x, 0, previous, &found, False)
        if previous < 0 or found.distance < self.cache.row[x][self.column_of[previous]]:
            return found.cluster
        return previous

    cdef int seek(self, Py_ssize_t x, Neighbor* found) except -1 nogil:
        """A cluster answers for those of higher index."""
        cdef bint borrows_row = (
            self.cache.row[x] == NULL and self.node[x] == x and 2 * self.cache.room() < self.n_live
        )
        self.scan(x, self.column_of[x] + 1, -1, found, borrows_row)
        self.bound[self.column_of[x]] = found.distance
        if borrows_row:
            self.drop_row(x)
        return 0

    cdef int seek_all(
        self, const Py_ssize_t* clusters, Py_ssize_t count, Neighbor* found
    ) except -1 nogil:
        """Since the order is not free, this comes once: at the start, for all but the last."""
        self.source.find_nearest_above(found)
        cdef Py_ssize_t x
        for x in range(count):
            self.bound[x] = found[x].distance
        return 0

    cdef Py_ssize_t undercut(self, Py_ssize_t y, Neighbor* seekers) except -1 nogil:
        cdef Py_ssize_t k, count = lower_bounds(
            self.cache.row[y], self.bound, self.column_of[y], seekers
        )
        for k in range(count):
            seekers[k].cluster = self.cluster_at[seekers[k].cluster]
        return count

    cdef double distance(self, Py_ssize_t x, Py_ssize_t y) except? -1 nogil:
        cdef Neighbor unused
        if self.cache.row[y] != NULL and self.updated[y] >= self.since[x]:
            return self.cache.row[y][self.column_of[x]]
        if self.cache.row[x] == NULL or self.updated[x] < self.since[y]:
            if self.node[x] == x and self.node[y] == y:
                return self.source.points.between(x, y)
            self.scan(x, 0, y, &unused, False)
        return self.cache.row[x][self.column_of[y]]

    cdef int merge(self, Py_ssize_t x, Py_ssize_t y) except -1 nogil:
        cdef Neighbor unused
        if self.cache.row[x] == NULL:
            self.scan(x, 0, y, &unused, False)
        if self.cache.row[y] == NULL:
            self.scan(y, 0, x, &unused, False)
        cdef double height = self.distance(x, y)
        cdef Py_ssize_t dead = self.column_of[x], kept = self.column_of[y]
        self.dismiss(x)
        self.dismiss(y)
        self.sweep = Sweep(x, y, 0, 0, self.n_shares(0, 1), False, height)
        self.crew.run(merge_task, <void*>self, self.sweep.n_shares)

        self.cache.release(x)
        self.cache.row[y][kept] = self.dead_penalty[dead] = INFINITY
        self.bound[dead] = -INFINITY
        self.size[kept] += self.size[dead]
        self.n_point_rows -= (self.node[x] == x) + (self.node[y] == y)
        self.n_live -= 1
        self.record(x, y, height)
        self.enrol(y)
        self.source.retire(dead)
        self.source.retire(kept)
        if self.width > 128 and 3 * self.n_live <= 2 * self.width:
            with gil:
                self.squeeze()
        return 0

    # Sweeps

    cdef Py_ssize_t n_shares(self, Py_ssize_t first, double work_per_column) noexcept nogil:
        cdef Py_ssize_t n_blocks = (self.width - 1) // BLOCK - first // BLOCK + 1
        cdef double work = (self.width - first) * work_per_column
        if work > 1000 * SHARE:
            return n_blocks
        if self.width < 2 * SHARE:
            return min(n_blocks, self.crew.size) if work > 50 * SHARE else 1
        return min(n_blocks, self.crew.threads_worth_using(work), self.width // SHARE)

    cdef int scan(
        self, Py_ssize_t x, Py_ssize_t first, Py_ssize_t spared, Neighbor* found, bint in_part
    ) except -1 nogil:
        """Bring x's row up to date, and find its least entry from column `first` on.

        The cluster `spared` keeps its row, if it has one. `in_part` leaves out the earlier columns.
        """
        cdef bint loads = self.cache.row[x] == NULL
        cdef Py_ssize_t share, column, n_shares
        cdef double work_per_column = 1
        if loads:
            self.make_room(spared)
            first = first and self.column_of[x] + 1
            self.plan_batch(x, spared, not in_part)
            work_per_column += 2 + self.source.batch.n_points * self.source.points.cost / 8
        cdef Py_ssize_t start = first if in_part else 0
        n_shares = self.n_shares(start, work_per_column)
        self.sweep = Sweep(x, -1, start, first, n_shares, loads, 0)
        if loads and self.source.n_groups:
            self.crew.run(load_task, <void*>self, n_shares)
            self.source.fill_evicted()
            self.sweep.loads = False
        self.crew.run(scan_task, <void*>self, n_shares)
        self.updated[x] = self.clock
        if loads and self.node[x] != x:
            self.enrol(x)

        column = self.width
        found.distance = INFINITY
        for share in range(n_shares):
            if self.shares[share].distance < found.distance or (
                self.shares[share].distance == found.distance and self.shares[share].column < column
            ):
                found.distance, column = self.shares[share].distance, self.shares[share].column
        if column == self.width:  # The distances are changing under us, so any answer will do.
            column = first
            while self.dead_penalty[column] or column == self.column_of[x]:
                column += 1
        found.cluster = self.cluster_at[column]
        return 0

    cdef int load_share(self, Py_ssize_t share, int worker) except -1 nogil:
        cdef Py_ssize_t start = (self.sweep.first // BLOCK + share) * BLOCK
        while start < self.width:
            self.source.fill_block(start, min(start + BLOCK, self.width), worker)
            start += self.sweep.n_shares * BLOCK
        return 0

    cdef void update_share(self, Py_ssize_t x, Py_ssize_t share) noexcept nogil:
        """Copy into x's row what newer rows say of x."""
        cdef double* row = self.cache.row[x]
        cdef Py_ssize_t own = self.column_of[x], block = self.sweep.first // BLOCK + share
        cdef Py_ssize_t count = request_news(&self.holders, block, self.updated[x], own)
        cdef Py_ssize_t following, next_count
        while block * BLOCK < self.width:
            # The next block's cache misses overlap this one's.
            following, next_count = block + self.sweep.n_shares, 0
            if following * BLOCK < self.width:
                next_count = request_news(&self.holders, following, self.updated[x], own)
            copy_news(&self.holders, block, count, own, row)
            if own // BLOCK == block:
                row[own] = INFINITY
            block, count = following, next_count

    cdef void scan_share(self, Py_ssize_t share) noexcept nogil:
        cdef const double* row = self.cache.row[self.sweep.x]
        cdef Py_ssize_t start = (self.sweep.first // BLOCK + share) * BLOCK, best = self.width
        cdef Py_ssize_t begin, stop
        cdef double least = INFINITY, value
        while start < self.width:
            begin, stop = max(start, self.sweep.sought), min(start + BLOCK, self.width)
            value = least_sum(row, self.dead_penalty, begin, stop)
            if value < least:
                least, best = value, begin
            start += self.sweep.n_shares * BLOCK
        if best < self.width:
            best = find_sum(row, self.dead_penalty, best, least)
        self.shares[share].distance = least
        self.shares[share].column = best

    cdef void merge_share(self, Py_ssize_t share) noexcept nogil:
        cdef Py_ssize_t x = self.sweep.x, y = self.sweep.y, start = share * BLOCK
        if self.updated[x] < self.clock:
            self.update_share(x, share)
        if self.updated[y] < self.clock:
            self.update_share(y, share)
        while start < self.width:
            merge_rows(
                self.method, self.cache.row[x] + start, self.cache.row[y] + start,
                self.sweep.height, self.size[self.column_of[x]], self.size[self.column_of[y]],
                self.size + start, min(BLOCK, self.width - start),
            )
            start += self.sweep.n_shares * BLOCK

    cdef void enrol(self, Py_ssize_t x) noexcept nogil:
        """Make x's complete row one that older rows learn from."""
        self.clock += 1
        self.since[x] = self.updated[x] = self.clock
        self.list_holder(x)

    cdef void list_holder(self, Py_ssize_t x) noexcept nogil:
        add_holder(&self.holders, Holder(self.cache.row[x], self.column_of[x], self.since[x]))

    cdef void dismiss(self, Py_ssize_t x) noexcept nogil:
        if self.since[x]:
            remove_holder(&self.holders, self.column_of[x])
            self.since[x] = 0

    cdef int squeeze(self) except -1:
        """Remove the dead columns."""
        cdef const Py_ssize_t[::1] kept = np.flatnonzero(
            np.asarray(<double[:self.width]>self.dead_penalty) == 0
        )
        cdef Py_ssize_t width = kept.shape[0], j, x
        with nogil:
            self.cache.narrow(&kept[0], width, self.crew)
        for j in range(width):
            x = self.cluster_at[j] = self.cluster_at[kept[j]]
            self.column_of[x] = j
            self.size[j], self.bound[j] = self.size[kept[j]], self.bound[kept[j]]
            self.loaded_penalty[j], self.dead_penalty[j] = self.loaded_penalty[kept[j]], 0
        for j in range(width, self.width):
            self.dead_penalty[j] = self.loaded_penalty[j] = INFINITY
        for j in range((self.width + BLOCK - 1) // BLOCK):
            self.holders.lengths[j] = 0
        self.width = width
        self.source.lay_out(width)

        cdef const Py_ssize_t[::1] oldest_first = np.asarray(<int[:self.n]>self.since).argsort()
        for j in range(self.n):
            x = oldest_first[j]
            if self.since[x]:
                self.list_holder(x)
            if self.node[x] >= self.n:
                self.source.retire(self.column_of[x])
        return 0

    # What the cache holds

    cdef void take_row(self, Py_ssize_t x) noexcept nogil:
        self.source.add(x, self.cache.take(x))
        self.updated[x] = 0
        self.loaded_penalty[self.column_of[x]] = INFINITY
        self.n_point_rows += self.node[x] == x

    cdef void drop_row(self, Py_ssize_t x) noexcept nogil:
        """Free a row. What only it knew is first told to the rows that remain."""
        cdef Py_ssize_t own = self.column_of[x], j
        cdef double* other
        if self.node[x] == x:
            self.n_point_rows -= 1
            self.loaded_penalty[own] = 0
        else:
            for j in range(self.width):
                other = self.cache.row[self.cluster_at[j]]
                if other != NULL and self.updated[self.cluster_at[j]] < self.since[x]:
                    other[own] = self.cache.row[x][j]
            self.dismiss(x)
        self.cache.release(x)

    cdef int make_room(self, Py_ssize_t spared) except -1 nogil:
        if self.cache.room() == 0 and 16 * self.n_live <= 15 * self.width:
            with gil:
                self.squeeze()
        if self.cache.room() == 0:
            with gil:
                self.evict(spared)
        return 0

    cdef int evict(self, Py_ssize_t spared) except -1:
        """Drop the rows that are cheapest to compute again."""
        cdef Py_ssize_t j, x
        cdef bint keeps_points = 4 * self.n_point_rows <= self.cache.n_used
        cdef Py_ssize_t[::1] columns = np.asarray(<double[:self.width]>self.size).argsort()
        cdef Py_ssize_t left = max(self.cache.n_used // 8, 1)
        cdef bint lost_clusters = False
        evicted = []
        for j in range(self.width):
            x = self.cluster_at[columns[j]]
            if self.node[x] < 0 or (keeps_points and self.node[x] == x):
                continue
            if left and self.cache.row[x] != NULL and x != spared:
                lost_clusters |= self.node[x] != x
                self.drop_row(x)
                left -= 1
            if self.cache.row[x] == NULL and self.node[x] != x:
                evicted.append(x)
        if lost_clusters:
            self.source.regroup(evicted)
        return 0

    cdef int plan_batch(self, Py_ssize_t x, Py_ssize_t previous, bint whole) except -1 nogil:
        """Take a row for x and, if reading the points dominates, for those likely to come next."""
        self.source.clear()
        if not (whole and self.node[x] == x and self.computes_ahead()):
            self.take_row(x)
            return 0
        cdef Py_ssize_t quota = (self.cache.n_used + self.cache.room()) // 4 - self.n_point_rows
        cdef Py_ssize_t limit = min(MAX_BATCH, self.cache.room(), quota), y
        cdef Py_ssize_t n_filled = self.n_asked
        cdef double nearest
        self.ask_for(x)
        # A cluster that has just taken one point tends to take its next nearest.
        if previous >= 0 and self.cache.row[previous] != NULL:
            while 2 * self.source.n_targets < limit and self.ask_for_nearest(previous, INFINITY):
                pass
        # A chain that comes to a point goes on to that point's nearest.
        while self.source.n_targets < limit and self.n_examined < n_filled:
            y = self.asked[self.n_examined % self.n]
            self.n_examined += 1
            if self.node[y] == y and self.cache.row[y] != NULL:
                self.cache.row[y][self.column_of[y]] = INFINITY
                nearest = least_sum(self.cache.row[y], self.dead_penalty, 0, self.width)
                self.ask_for_nearest(y, nearest)
        # An empty chain restarts at the lowest index.
        while self.source.n_targets < limit and self.lowest_unasked < self.n:
            y = self.lowest_unasked
            self.lowest_unasked += 1
            if self.node[y] == y and self.cache.row[y] == NULL:
                self.ask_for(y)
        return 0

    cdef bint computes_ahead(self) noexcept nogil:
        return (
            not self.source.is_stored and self.width * self.source.points.cost > CACHED_PANEL_VALUES
        )

    cdef void ask_for(self, Py_ssize_t x) noexcept nogil:
        self.take_row(x)
        self.asked[self.n_asked % self.n] = x
        self.n_asked += 1

    cdef bint ask_for_nearest(self, Py_ssize_t x, double within) noexcept nogil:
        cdef double least = least_sum(self.cache.row[x], self.loaded_penalty, 0, self.width)
        if least > within or least == INFINITY:
            return False
        self.ask_for(self.cluster_at[find_sum(self.cache.row[x], self.loaded_penalty, 0, least)])
        return True


cdef int load_task(void* space, Py_ssize_t share, int worker) except -1 nogil:
    return (<RowSpace>space).load_share(share, worker)


cdef int scan_task(void* space, Py_ssize_t share, int worker) except -1 nogil:
    if (<RowSpace>space).sweep.loads:
        (<RowSpace>space).load_share(share, worker)
    (<RowSpace>space).update_share((<RowSpace>space).sweep.x, share)
    (<RowSpace>space).scan_share(share)
    return 0


cdef int merge_task(void* space, Py_ssize_t share, int worker) except -1 nogil:
    (<RowSpace>space).merge_share(share)
    return 0
