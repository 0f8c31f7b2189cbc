from _hiercluster.buffers cimport Workspace
from _hiercluster.crew cimport Crew
from _hiercluster.linkage.forest cimport Forest
from _hiercluster.linkage.formulas cimport Method

cdef enum:
    BLOCK_SIDE = 1024  # The most points along a side of a block,
    BLOCK_PAIRS = 32768  # and the most pairs in it.

cdef enum Action:
    SPLIT
    COMBINE
    BLOCK
    KNOWN

cdef struct Instruction:
    Action action
    int older, younger
    double value

cdef struct Memo:
    int older, younger
    double value, pairs


cdef class Splitter:
    cdef Workspace workspace
    cdef Method method
    cdef Forest* forest
    cdef Crew crew
    cdef double block_pairs
    cdef double pairs_done
    # By node: the node that stands for it, and how many points it has along the side of a block.
    cdef int* alias
    cdef int* width
    cdef Memo* memos
    cdef size_t memo_mask
    cdef Instruction* pending
    cdef Instruction* program
    cdef int* blocks
    cdef double* values
    cdef Py_ssize_t n_instructions, n_blocks, n_values

    cdef int start(
        self, Method method, Forest* forest, const Py_ssize_t* first_twin, Crew crew
    ) except -1
    cdef void add_node(self, Py_ssize_t node, bint stands_as_one_point) noexcept nogil
    cdef double distance(self, Py_ssize_t a, Py_ssize_t b) except? -1 nogil
    cdef double block(self, Py_ssize_t narrow, Py_ssize_t wide, int worker) except? -1 nogil
