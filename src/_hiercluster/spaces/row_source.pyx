# build: vectorised
"""Computes the rows that the cache lacks: those of points, and of clusters that were evicted."""

cimport cython
from libc.math cimport INFINITY
from libc.string cimport memcpy

from _hiercluster.linkage.folding cimport fold, new_folder, new_side, unfold
from _hiercluster.linkage.forest cimport size_of
from _hiercluster.metrics.points cimport PANEL_STEP
from _hiercluster.neighbors.undefined cimport require_defined
from _hiercluster.scans cimport SCAN_LANES, find_sum, least_sum
from _hiercluster.spaces.triangle cimport Triangle, TrianglePanel

cdef enum:
    WORTH_THREADS = 2_000_000


@cython.final
cdef class Group:
    """Evicted clusters whose points make the columns of one table."""


@cython.final
cdef class RowSource:
    cdef int start(
        self, Space space, Points points, const Py_ssize_t* cluster_at, const Py_ssize_t* column_of
    ) except -1:
        self.method, self.crew = space.method, space.crew
        self.forest, self.node = &space.forest, space.node
        self.points, self.cluster_at, self.column_of = points, cluster_at, column_of
        self.is_stored = isinstance(points, Triangle)
        self.lay_out(points.n)
        return self.regroup(())

    cdef int lay_out(self, Py_ssize_t width) except -1:
        """Take the columns anew. One that is not a lone point gets values that must be replaced."""
        self.panel = None
        self.panel = self.points.panel(<Py_ssize_t[:width]><Py_ssize_t*>self.cluster_at)
        return 0

    cdef void retire(self, Py_ssize_t column) noexcept nogil:
        """The column is no longer a lone point."""
        if self.is_stored:
            (<TrianglePanel>self.panel).retire(column)

    cdef int find_nearest_above(self, Neighbor* found) except -1 nogil:
        """Before any merge, find each point's nearest among the higher ones."""
        cdef Py_ssize_t n = self.points.n, n_tasks = (n - 2) // MAX_BATCH + 1, task
        self.found = found
        if n * n * self.points.cost > WORTH_THREADS:
            return self.crew.run(nearest_above_task, <void*>self, n_tasks)
        for task in range(n_tasks):
            nearest_above_task(<void*>self, task, 0)
        return 0

    cdef int regroup(self, evicted) except -1:
        """Prepare for these merged clusters having no row."""
        cdef Py_ssize_t largest = MAX_BATCH, cluster, size, width, worker
        cdef Group group = None
        cdef Member member
        for cluster in evicted:
            largest = max(largest, size_of(self.forest, self.node[cluster]))
        width = max(BLOCK, largest)
        self.group_list = []
        self.workspace = Workspace()
        self.batch = new_side(self.workspace, largest)
        self.tables = <double**>self.workspace.empty(self.crew.size, sizeof(double*))
        self.folders = <Folder*>self.workspace.empty(self.crew.size, sizeof(Folder))
        for worker in range(self.crew.size):
            self.tables[worker] = <double*>self.workspace.empty(largest * width, sizeof(double))
            if len(evicted):
                self.folders[worker] = new_folder(self.workspace, largest, width)

        for cluster in evicted:
            size = size_of(self.forest, self.node[cluster])
            if group is None or group.side.n_points + size > width:
                group = Group()
                group.side = new_side(self.workspace, width)
                group.members = <Member*>self.workspace.empty(width // 2, sizeof(Member))
                self.group_list.append(group)
            member = Member(cluster, self.node[cluster], group.side.n_points)
            group.members[group.n_members] = member
            group.n_members += 1
            unfold(self.forest, self.node[cluster], &group.side)

        self.n_groups = 0
        self.groups = <void**>self.workspace.empty(len(self.group_list), sizeof(void*))
        for group in self.group_list:
            group.panel = self.points.panel(<Py_ssize_t[:group.side.n_points]>group.side.points)
            self.groups[self.n_groups] = <void*>group
            self.n_groups += 1
        return 0

    cdef void clear(self) noexcept nogil:
        self.batch.n_points = self.batch.n_steps = self.n_targets = 0

    cdef void add(self, Py_ssize_t cluster, double* row) noexcept nogil:
        """Add to the batch, which is one merged cluster or up to MAX_BATCH points."""
        unfold(self.forest, self.node[cluster], &self.batch)
        self.targets[self.n_targets] = row
        self.n_targets += 1

    cdef int fill_block(self, Py_ssize_t start, Py_ssize_t stop, int worker) except -1 nogil:
        """Fill these columns of the batch's rows with the distances to lone points."""
        cdef Side* batch = &self.batch
        cdef Side columns = Side(stop - start, 0, NULL, NULL)
        cdef double* table = self.targets[0] + start if batch.n_points == 1 else self.tables[worker]
        cdef Py_ssize_t i
        self.panel.distances(self.points, batch.points, batch.n_points, start, stop, table, BLOCK)
        if not self.is_stored:
            for i in range(batch.n_points):
                require_defined(
                    table + i * BLOCK, batch.points[i], self.cluster_at + start, stop - start
                )
        if batch.n_steps:
            fold(self.method, self.forest, batch, &columns, table, BLOCK, &self.folders[worker])
        if batch.n_points > 1:
            for i in range(self.n_targets):
                memcpy(self.targets[i] + start, table + i * BLOCK, (stop - start) * sizeof(double))
        return 0

    cdef int fill_evicted(self) except -1 nogil:
        """After the blocks, put the distances to evicted clusters in the batch's rows."""
        return self.crew.run(group_task, <void*>self, self.n_groups)


cdef int nearest_above_task(void* source, Py_ssize_t task, int worker) except -1 nogil:
    return find_for_batch(<RowSource>source, task * MAX_BATCH, (<RowSource>source).tables[worker])


cdef int find_for_batch(RowSource source, Py_ssize_t top, double* table) except -1 nogil:
    cdef Py_ssize_t n = source.points.n, count = min(MAX_BATCH, n - 1 - top)
    cdef Py_ssize_t start = top - top % PANEL_STEP, width, first, x, j
    cdef double past_the_end[BLOCK]
    cdef double* row
    cdef double least
    for x in range(top, top + count):
        source.found[x] = Neighbor(x + 1, INFINITY)
    while start < n:
        width = min(BLOCK, n - start)
        for j in range(min(width + SCAN_LANES, BLOCK)):
            past_the_end[j] = 0 if j < width else INFINITY
        source.panel.distances(
            source.points, source.cluster_at + top, count, start, start + width, table, BLOCK
        )
        for x in range(top, top + count):
            row, first = table + (x - top) * BLOCK, max(x + 1 - start, 0)
            least = least_sum(row, past_the_end, first, width)
            if least < source.found[x].distance:
                source.found[x] = Neighbor(start + find_sum(row, past_the_end, first, least), least)
        start += width
    return 0


cdef int group_task(void* source, Py_ssize_t task, int worker) except -1 nogil:
    return fill_group(<RowSource>source, <Group>(<RowSource>source).groups[task], worker)


cdef int fill_group(RowSource source, Group group, int worker) except -1 nogil:
    cdef Side* batch = &source.batch
    cdef double* table = source.tables[worker]
    cdef Py_ssize_t width = group.side.n_points, column, i, k
    cdef Member member
    group.panel.distances(source.points, batch.points, batch.n_points, 0, width, table, width)
    fold(source.method, source.forest, batch, &group.side, table, width, &source.folders[worker])
    for k in range(group.n_members):
        member = group.members[k]
        if source.node[member.cluster] == member.node:
            column = source.column_of[member.cluster]
            for i in range(source.n_targets):
                source.targets[i][column] = table[i * width + member.place]
    return 0
