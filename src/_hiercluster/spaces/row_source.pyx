# build: vectorised
"""Computes the rows that the cache lacks: those of points, and of clusters that were evicted."""

cimport cython
from libc.string cimport memcpy

from _hiercluster.linkage.folding cimport fold, new_folder, new_side, unfold
from _hiercluster.linkage.forest cimport size_of
from _hiercluster.neighbors.undefined cimport require_defined


@cython.final
cdef class Group:
    """Evicted clusters whose points make the columns of one table."""


@cython.final
cdef class RowSource:
    cdef int lay_out(self, const Py_ssize_t* cluster_at, Py_ssize_t width) except -1:
        """Set the columns. One that is not a lone point gets a value that must be replaced."""
        self.panel = None
        self.panel = self.points.panel(<Py_ssize_t[:width]><Py_ssize_t*>cluster_at)
        self.cluster_at = cluster_at
        return 0

    cdef int regroup(self, evicted) except -1:
        """Prepare for these merged clusters having no row."""
        cdef Py_ssize_t largest = MAX_BATCH, cluster, size, width, worker
        cdef Group group = None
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
            group.members[group.n_members] = Member(cluster, self.node[cluster], group.side.n_points)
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
        if not self.is_checked:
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


cdef int group_task(void* source, Py_ssize_t task, int worker) except -1 nogil:
    return fill_group(<RowSource>source, <Group>(<RowSource>source).groups[task], worker)


cdef int fill_group(RowSource source, Group group, int worker) except -1 nogil:
    cdef Side* batch = &source.batch
    cdef double* table = source.tables[worker]
    cdef Py_ssize_t width = group.side.n_points, i, k
    cdef Member member
    group.panel.distances(source.points, batch.points, batch.n_points, 0, width, table, width)
    fold(source.method, source.forest, batch, &group.side, table, width, &source.folders[worker])
    for k in range(group.n_members):
        member = group.members[k]
        if source.node[member.cluster] == member.node:
            for i in range(source.n_targets):
                source.targets[i][source.column_of[member.cluster]] = table[i * width + member.place]
    return 0
