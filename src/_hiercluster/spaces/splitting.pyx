"""The distance between two clusters, from all the pairs of their points.

The younger cluster is split into its children, again and again, until a pair is known from an
earlier call or makes a block that fits the cache. Blocks run in parallel, and the Lance-Williams
update joins the parts. Every pair met on the way was once live, so it may well be known.
"""

from libc.stdint cimport uint64_t

from _hiercluster.linkage.forest cimport Merge, merge_of, size_of
from _hiercluster.linkage.formulas cimport merged_distance

cdef enum:
    PROGRAM_LENGTH = 1024
    WORTH_A_MEMO = 8  # Pairs.
    WORTH_THREADS = 8192


cdef class Splitter:
    cdef int start(
        self, Method method, Forest* forest, const Py_ssize_t* first_twin, Crew crew
    ) except -1:
        cdef Py_ssize_t n = forest.n, i
        self.method, self.forest, self.crew = method, forest, crew
        self.block_pairs = BLOCK_PAIRS
        self.workspace = Workspace()
        self.alias = <int*>self.workspace.empty(2 * n, sizeof(int))
        self.width = <int*>self.workspace.empty(2 * n, sizeof(int))
        for i in range(n):
            self.alias[i], self.width[i] = first_twin[i], 1
        self.memo_mask = (<size_t>1 << <int>int(n).bit_length()) - 2
        self.memos = <Memo*>self.workspace.zeros(self.memo_mask + 2, sizeof(Memo))
        self.pending = <Instruction*>self.workspace.empty(2 * n, sizeof(Instruction))
        self.values = <double*>self.workspace.empty(n, sizeof(double))
        self.program = <Instruction*>self.workspace.empty(PROGRAM_LENGTH, sizeof(Instruction))
        self.blocks = <int*>self.workspace.empty(PROGRAM_LENGTH, sizeof(int))
        return 0

    cdef void add_node(self, Py_ssize_t node, bint stands_as_one_point) noexcept nogil:
        cdef Merge* merge = merge_of(self.forest, node)
        if stands_as_one_point:
            self.alias[node], self.width[node] = self.alias[merge.left], 1
        else:
            self.alias[node] = node
            self.width[node] = self.width[merge.left] + self.width[merge.right]

    cdef double distance(self, Py_ssize_t a, Py_ssize_t b) except? -1 nogil:
        """Between two nodes that were live at the same time."""
        cdef Instruction top = pair(self, a, b), step
        cdef double pairs = count_pairs(self, top), unrun_pairs = 0
        cdef Py_ssize_t n_pending = 1
        cdef Merge* merge
        if pairs < WORTH_A_MEMO:
            self.pairs_done += pairs
            return run_block(self, top, 0)
        if recall(self, &top):
            return top.value

        self.pending[0] = top
        self.n_values = self.n_instructions = self.n_blocks = 0
        while n_pending:
            n_pending -= 1
            step = self.pending[n_pending]
            if step.action == SPLIT and is_block(self, step):
                step.action = BLOCK
                self.blocks[self.n_blocks] = self.n_instructions
                self.n_blocks += 1
                unrun_pairs += count_pairs(self, step)
            if step.action == SPLIT:
                merge = merge_of(self.forest, step.younger)
                self.pending[n_pending].action = COMBINE
                self.pending[n_pending + 1] = pair(self, step.older, merge.right)
                self.pending[n_pending + 2] = pair(self, step.older, merge.left)
                recall(self, &self.pending[n_pending + 1])
                recall(self, &self.pending[n_pending + 2])
                n_pending += 3
                continue
            self.program[self.n_instructions] = step
            self.n_instructions += 1
            if self.n_instructions == PROGRAM_LENGTH or n_pending == 0:
                run_program(self, unrun_pairs)
                unrun_pairs = 0
        remember(self, top, self.values[0], pairs)
        return self.values[0]

    cdef double block(self, Py_ssize_t narrow, Py_ssize_t wide, int worker) except? -1 nogil:
        """The distance between two nodes, the second at least as wide, computed directly."""
        raise NotImplementedError


cdef inline Instruction pair(Splitter splitter, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
    cdef int first = splitter.alias[a], second = splitter.alias[b]
    return Instruction(SPLIT, min(first, second), max(first, second), 0)


cdef inline double count_pairs(Splitter splitter, Instruction step) noexcept nogil:
    return <double>splitter.width[step.older] * splitter.width[step.younger]


cdef inline bint is_block(Splitter splitter, Instruction step) noexcept nogil:
    cdef double pairs = count_pairs(splitter, step)
    if pairs < WORTH_A_MEMO:
        return True
    if pairs > splitter.block_pairs:
        return False
    if max(splitter.width[step.older], splitter.width[step.younger]) > BLOCK_SIDE:
        return False
    cdef Merge* merge = merge_of(splitter.forest, step.younger)
    cdef Instruction left = pair(splitter, step.older, merge.left)
    cdef Instruction right = pair(splitter, step.older, merge.right)
    return not (recall(splitter, &left) or recall(splitter, &right))


cdef inline double run_block(Splitter splitter, Instruction step, int worker) except? -1 nogil:
    if splitter.width[step.older] > splitter.width[step.younger]:
        return splitter.block(step.younger, step.older, worker)
    return splitter.block(step.older, step.younger, worker)


cdef int block_task(void* splitter, Py_ssize_t task, int worker) except -1 nogil:
    cdef Instruction* step = (<Splitter>splitter).program + (<Splitter>splitter).blocks[task]
    step.value = run_block(<Splitter>splitter, step[0], worker)
    return 0


cdef int run_program(Splitter splitter, double pairs) except -1 nogil:
    """Compute the blocks, and evaluate the postfix program on the stack of values."""
    cdef double* values = splitter.values
    cdef Py_ssize_t k, top = splitter.n_values
    cdef Instruction* step
    cdef Merge* merge
    splitter.pairs_done += pairs
    if pairs > WORTH_THREADS:
        splitter.crew.checkpoint()
        splitter.crew.run(block_task, <void*>splitter, splitter.n_blocks)
    else:
        for k in range(splitter.n_blocks):
            block_task(<void*>splitter, k, 0)
    for k in range(splitter.n_instructions):
        step = &splitter.program[k]
        if step.action == COMBINE:
            merge = merge_of(splitter.forest, step.younger)
            top -= 1
            values[top - 1] = merged_distance(
                splitter.method, values[top - 1], values[top], merge.height,
                size_of(splitter.forest, merge.left), size_of(splitter.forest, merge.right),
                size_of(splitter.forest, step.older),
            )
        else:
            values[top] = step.value
            top += 1
    splitter.n_values = top
    splitter.n_instructions = splitter.n_blocks = 0
    return 0


cdef inline Memo* memo_slots(Splitter splitter, Instruction step) noexcept nogil:
    """Two places: one for the costliest result that hashes here, one for the latest."""
    cdef uint64_t key = (<uint64_t>step.older << 32 | step.younger) * 0x9E3779B97F4A7C15ULL
    return splitter.memos + ((key >> 32) & splitter.memo_mask)


cdef inline bint recall(Splitter splitter, Instruction* step) noexcept nogil:
    if count_pairs(splitter, step[0]) < WORTH_A_MEMO:
        return False
    cdef Memo* memo = memo_slots(splitter, step[0])
    memo += memo.older != step.older or memo.younger != step.younger
    if memo.older != step.older or memo.younger != step.younger:
        return False
    step.action, step.value = KNOWN, memo.value
    return True


cdef inline void remember(
    Splitter splitter, Instruction step, double value, double pairs
) noexcept nogil:
    cdef Memo* memo = memo_slots(splitter, step)
    if pairs >= memo.pairs:
        memo[1] = memo[0]
    else:
        memo += 1
    memo[0] = Memo(step.older, step.younger, value, pairs)
