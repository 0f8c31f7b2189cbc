"""Centroids behind a float32 filter, too many for each search to pass over all.

Each cluster keeps a short list of candidates with lower bounds on their costs, and one bound for
all the rest. A merged cluster's list follows from its parts'. When a list no longer settles who is
nearest, it is made anew by a matrix product, along with others that are likely to fail.
"""

cimport cython
from libc.math cimport sqrt
from libc.stdint cimport uint64_t

from _hiercluster.compiler cimport lowest_bit
from _hiercluster.crew cimport Crew
from _hiercluster.linkage.formulas cimport Method, is_reducible, merged_distance, share_of_x
from _hiercluster.linkage.union_find cimport find_root
from _hiercluster.metrics.points cimport Points
from _hiercluster.metrics.products cimport PANEL_WIDTH, PRODUCT_ROWS
from _hiercluster.spaces.filtered_columns cimport MAX_BATCH
from _hiercluster.spaces.geometric cimport MEAN_SQUARE, Query
from _hiercluster.spaces.scanning cimport ScanningSpace, cost_of, limit_of
from _hiercluster.spanning.shortlists cimport SHORTLIST_LENGTH, Candidate, Shortlists

cdef enum:
    LENGTH = 30
    LIKELY_NEXT = 4  # Entries of a failed list, one of which the chain will probably go to.
    FEW_LEFT = 3
    VALUES_PER_ROW = 200_000  # The more there is to read, the more rows should share the reading.

cdef enum State:
    MEASURED
    DERIVED
    ENLISTED

# Every live cluster costs at least `rest`, or the bound of an entry that has been merged into it.
# Where heights may fall, that covers only clusters whose node is below `epoch`.
cdef struct List:
    Candidate entries[LENGTH]
    int count, epoch
    float rest
    State state


@cython.final
cdef class FilteredSpace(ScanningSpace):
    """It drops its lists once no more than `most_scanned` clusters are left."""

    cdef List* lists
    cdef Py_ssize_t most_scanned
    cdef int* visit_entry  # By cluster: where the last pass that met it keeps it.
    cdef Py_ssize_t* merged  # By merge, the cluster that it made.
    cdef Py_ssize_t lowest
    cdef Py_ssize_t* doubtful
    cdef Py_ssize_t n_doubtful

    def __init__(
        self, X, str metric, Method method, Points points, Crew crew, Py_ssize_t most_scanned
    ):
        ScanningSpace.__init__(self, X, metric, method, points, crew)
        self.most_scanned = most_scanned
        if self.keeps_lists():
            self.make_first_lists()

    cdef inline bint keeps_lists(self) noexcept nogil:
        return self.columns.n_live > self.most_scanned

    cdef int make_first_lists(self) except -1:
        cdef Py_ssize_t n = self.n, j, k
        cdef const Py_ssize_t* clusters = self.columns.cluster_at
        cdef Candidate entries[SHORTLIST_LENGTH]
        cdef Shortlists shortlists = Shortlists(self.columns.screen, self.crew, 0.4)
        cdef List* first
        self.progress_before = 0.4
        self.lists = <List*>self.workspace.empty(n, sizeof(List))
        self.visit_entry = <int*>self.workspace.empty(n, sizeof(int))
        self.merged = self.workspace.indices(n, 0)
        self.doubtful = self.workspace.indices(n, 0)
        with nogil:
            for j in range(self.columns.n_live):
                first = &self.lists[clusters[j]]
                first.count, first.epoch, first.state = 0, n + self.forest.n_merges, MEASURED
                for k in range(shortlists.read(j, entries, &first.rest)):
                    entries[k] = Candidate(max(entries[k].bound, 0), clusters[entries[k].point])
                    add_entry(first, entries[k])
                first.rest = max(first.rest, 0)
        return 0

    cdef inline double distance_of(self, double cost) noexcept nogil:
        return cost / self.cost_unit if self.form == MEAN_SQUARE else sqrt(cost / self.cost_unit)

    cdef inline float cost_after(self, float cost, double move) noexcept nogil:
        return cost_of(self, max(self.distance_of(cost) - move, 0))

    cdef int search(self, Query* query, int worker) except -1 nogil:
        if not self.keeps_lists():
            return ScanningSpace.search(self, query, worker)
        cdef List* own = &self.lists[query.x]
        self.tidy(query.x)
        self.n_passes += 1
        if self.weigh_entries(query, own):
            return 0
        self.renew(query.x)
        if not self.weigh_entries(query, own):
            # There are many ties, or float32 cannot tell the nearest apart.
            self.weigh_row(query)
            self.select(0)
            self.crew.checkpoint()
        return 0

    cdef void tidy(self, Py_ssize_t x) noexcept nogil:
        """Leave x's list with live clusters, each once."""
        cdef List* own = &self.lists[x]
        cdef Py_ssize_t count = 0, k, y
        cdef bint follows_merges = is_reducible(self.method)
        cdef float bound
        self.n_passes += 1
        for k in range(own.count):
            y, bound = find_root(self.successor, own.entries[k].point), own.entries[k].bound
            if y == x or bound >= own.rest or not (follows_merges or self.node[y] < own.epoch):
                continue
            if self.visit[y] != self.n_passes:
                self.visit[y], self.visit_entry[y] = self.n_passes, count
                own.entries[count] = Candidate(bound, y)
                count += 1
            elif bound < own.entries[self.visit_entry[y]].bound:
                own.entries[self.visit_entry[y]].bound = bound
        own.count = count

    cdef int weigh_entries(self, Query* query, List* own) except -1 nogil:
        """Weigh those within reach, nearest first. Return whether that settles the query."""
        cdef Py_ssize_t first, least, k, y
        cdef Candidate* entries = own.entries
        for first in range(own.count):
            least = first
            for k in range(first + 1, own.count):
                if entries[k].bound < entries[least].bound:
                    least = k
            entries[first], entries[least] = entries[least], entries[first]
            if entries[first].bound > limit_of(self, query):
                break
            y = entries[first].point
            if self.visit[y] != self.n_passes:
                self.visit[y] = self.n_passes
                entries[first].bound = cost_of(self, self.weigh(query, y))
        return own.rest > limit_of(self, query) and query.n_contenders > 0

    cdef int renew(self, Py_ssize_t x) except -1 nogil:
        """Make new lists for x, which comes first in the batch, and for others."""
        cdef Py_ssize_t n_values = self.columns.n_live * self.columns.d, i, y
        cdef Py_ssize_t room = min(1 + n_values // VALUES_PER_ROW, MAX_BATCH)
        if room > PRODUCT_ROWS:
            room -= room % PRODUCT_ROWS
        self.columns.batch_size = 0
        self.enlist(x)
        for i in range(min(self.lists[x].count, LIKELY_NEXT)):
            self.enlist_if_spent(self.lists[x].entries[i].point, room)
        while self.columns.batch_size < room and self.n_doubtful:
            self.n_doubtful -= 1
            y = self.doubtful[self.n_doubtful]
            if self.node[y] >= 0 and self.lists[y].state == DERIVED:
                self.enlist(y)
        # Chains start at the lowest live clusters, and go on to their neighbours.
        while self.node[self.lowest] < 0:
            self.lowest += 1
        for y in range(self.lowest, min(self.lowest + 2 * room, self.n)):
            if self.columns.batch_size < room and self.node[y] >= 0 and self.columns.holds(y):
                if not self.enlist_if_spent(y, room) and self.lists[y].count:
                    self.enlist_if_spent(self.lists[y].entries[0].point, room)

        self.columns.bound_batch()
        if self.columns.batch_size > 5 and self.columns.threads > 1:
            return self.crew.run(select_task, <void*>self, self.columns.batch_size)
        for i in range(self.columns.batch_size):
            self.select(i)
        return 0

    cdef void enlist(self, Py_ssize_t x) noexcept nogil:
        self.lists[x].state = ENLISTED
        self.columns.batch[self.columns.batch_size] = x
        self.columns.batch_size += 1

    cdef bint enlist_if_spent(self, Py_ssize_t x, Py_ssize_t room) noexcept nogil:
        """A list is spent when nearly all its candidates have merged since it was made."""
        x = find_root(self.successor, x)
        cdef List* own = &self.lists[x]
        cdef Py_ssize_t k, unchanged = 0
        if self.columns.batch_size >= room or own.state == ENLISTED:
            return False
        for k in range(own.count):
            unchanged += 0 <= self.node[own.entries[k].point] < own.epoch
            if unchanged == FEW_LEFT:
                return False
        self.enlist(x)
        return True

    cdef void select(self, Py_ssize_t i) noexcept nogil:
        """Make the list of the batch's i-th cluster from its row of costs."""
        cdef List* own = &self.lists[self.columns.batch[i]]
        cdef const float* costs = self.columns.costs + i * self.columns.stride
        cdef const float* least = self.columns.least_costs + i * self.columns.n_panels()
        cdef Py_ssize_t panel, j
        cdef uint64_t flags
        own.count, own.epoch, own.state = 0, self.n + self.forest.n_merges, MEASURED
        own.rest = self.columns.threshold(i)
        for panel in range(self.columns.n_panels()):
            flags = self.columns.flags_within(i, panel, own.rest) if least[panel] < own.rest else 0
            while flags:
                j = panel * PANEL_WIDTH + lowest_bit(flags)
                flags &= flags - 1
                if self.columns.cluster_at[j] >= 0 and costs[j] < own.rest:
                    add_entry(own, Candidate(costs[j], self.columns.cluster_at[j]))

    cdef int rename(self, Py_ssize_t x, Py_ssize_t y) except -1 nogil:
        self.columns.rename(x, y)
        if self.keeps_lists():
            self.lists[y] = self.lists[x]
        return 0

    cdef int reindex(self, Py_ssize_t x, Py_ssize_t y, double nx, double height) except -1 nogil:
        cdef double ny = self.centroids.of[y].size - nx
        self.columns.merge(x, y)
        if not self.keeps_lists():
            return 0
        self.merged[self.forest.n_merges - 1] = y
        if is_reducible(self.method):
            self.derive_from_both(x, y, nx, ny, height)
            self.doubtful[self.n_doubtful] = y
            self.n_doubtful += 1
        else:
            self.derive_from_larger(x, y, nx, ny, height)
        return 0

    cdef void derive_from_both(
        self, Py_ssize_t x, Py_ssize_t y, double nx, double ny, double height
    ) noexcept nogil:
        """The update rises with both distances, so it turns bounds into bounds."""
        self.tidy(x)
        self.tidy(y)
        cdef List* first = &self.lists[x]
        cdef List second = self.lists[y]
        cdef List* whole = &self.lists[y]
        cdef double rest_x = max(self.distance_of(first.rest), height)
        cdef double rest_y = max(self.distance_of(second.rest), height)
        cdef Py_ssize_t k, z
        cdef float from_y
        whole.count, whole.state = 0, DERIVED
        whole.rest = cost_of(
            self,
            min(
                merged_distance(self.method, rest_x, rest_y, height, nx, ny, 1),
                merged_distance(self.method, rest_x, rest_y, height, nx, ny, self.n),
            )
        )
        # The last pass has marked the second list's entries.
        for k in range(first.count):
            z, from_y = first.entries[k].point, second.rest
            if self.visit[z] == self.n_passes:
                self.visit[z], from_y = 0, second.entries[self.visit_entry[z]].bound
            self.add_derived(y, z, first.entries[k].bound, from_y, nx, ny, height)
        for k in range(second.count):
            z = second.entries[k].point
            if self.visit[z] == self.n_passes:
                self.add_derived(y, z, first.rest, second.entries[k].bound, nx, ny, height)

    cdef inline void add_derived(
        self, Py_ssize_t y, Py_ssize_t z, float from_x, float from_y, double nx, double ny,
        double height,
    ) noexcept nogil:
        cdef float bound = cost_of(
            self,
            merged_distance(
                self.method, max(self.distance_of(from_x), height),
                max(self.distance_of(from_y), height), height, nx, ny, self.centroids.of[z].size,
            )
        )
        if z != y and bound < self.lists[y].rest:
            add_entry(&self.lists[y], Candidate(bound, z))

    cdef void derive_from_larger(
        self, Py_ssize_t x, Py_ssize_t y, double nx, double ny, double height
    ) noexcept nogil:
        """A centroid that has hardly moved keeps its list, less the move, plus any new clusters."""
        cdef List old = self.lists[x if nx > ny else y]
        cdef List* whole = &self.lists[y]
        cdef double move = height * share_of_x(self.method, min(nx, ny), max(nx, ny))
        cdef Py_ssize_t now = self.n + self.forest.n_merges, k, z
        whole.count, whole.epoch, whole.rest = 0, now, 0
        if now - old.epoch > LENGTH // 2 or 8 * move > height:
            return
        whole.rest = self.cost_after(old.rest, move)
        for k in range(old.count):
            z = old.entries[k].point
            if 0 <= self.node[z] < old.epoch:
                add_entry(whole, Candidate(self.cost_after(old.entries[k].bound, move), z))
        for k in range(old.epoch, now - 1):
            add_entry(whole, Candidate(0, self.merged[k - self.n]))


cdef int select_task(void* space, Py_ssize_t i, int worker) except -1 nogil:
    (<FilteredSpace>space).select(i)
    return 0


cdef inline void add_entry(List* own, Candidate entry) noexcept nogil:
    """Insert into a sorted list. What a full one loses goes to the rest."""
    cdef Py_ssize_t k = own.count
    if k == LENGTH:
        k -= 1
        own.rest = min(own.rest, max(entry.bound, own.entries[k].bound))
        if entry.bound >= own.entries[k].bound:
            return
    else:
        own.count += 1
    while k and entry.bound < own.entries[k - 1].bound:
        own.entries[k] = own.entries[k - 1]
        k -= 1
    own.entries[k] = entry
