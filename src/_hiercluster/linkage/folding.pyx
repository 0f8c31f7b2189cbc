# build: vectorised
"""SciPy's own distance between clusters, from the distances between their points.

Its last bits depend on the order in which the two clusters' merges took turns, so they are made
again in that order: as updates of whole rows and columns of a table.
"""

from _hiercluster.linkage.forest cimport Merge, merge_of, size_of
from _hiercluster.linkage.formulas cimport merge_rows, merged_distance
from _hiercluster.linkage.heap cimport HeapEntry, heap_pop, heapify


cdef Side new_side(Workspace workspace, Py_ssize_t n_points) except *:
    return Side(
        0,
        0,
        <Py_ssize_t*>workspace.empty(n_points, sizeof(Py_ssize_t)),
        <Step*>workspace.empty(n_points, sizeof(Step)),
    )


cdef Folder new_folder(Workspace workspace, Py_ssize_t n_rows, Py_ssize_t n_columns) except *:
    cdef Folder folder
    folder.order.entries = <HeapEntry*>workspace.empty(n_rows + n_columns, sizeof(HeapEntry))
    folder.order.position = <Py_ssize_t*>workspace.empty(n_rows + n_columns, sizeof(Py_ssize_t))
    folder.column_sizes = <double*>workspace.empty(n_columns, sizeof(double))
    folder.row_sizes = <double*>workspace.empty(n_rows, sizeof(double))
    folder.rows = <double**>workspace.empty(n_rows, sizeof(double*))
    folder.x_column = <double*>workspace.empty(n_rows, sizeof(double))
    folder.y_column = <double*>workspace.empty(n_rows, sizeof(double))
    folder.row_rank = <Py_ssize_t*>workspace.empty(n_rows, sizeof(Py_ssize_t))
    return folder


cdef inline void add_node(
    const Forest* forest, Py_ssize_t node, Py_ssize_t place, Side* side
) noexcept nogil:
    if node < forest.n:
        side.points[place] = node
    else:
        side.steps[side.n_steps] = Step(node, place)
        side.n_steps += 1


cdef void unfold(const Forest* forest, Py_ssize_t node, Side* side) noexcept nogil:
    """Add a cluster's points and merges to a side."""
    cdef Py_ssize_t k = side.n_steps, place
    cdef Merge* merge
    add_node(forest, node, side.n_points, side)
    side.n_points += size_of(forest, node)
    while k < side.n_steps:
        merge = merge_of(forest, side.steps[k].node)
        place = side.steps[k].place
        add_node(forest, merge.left, place, side)
        add_node(forest, merge.right, place + size_of(forest, merge.left), side)
        k += 1


cdef void fold(
    Method method, const Forest* forest, const Side* rows, const Side* columns,
    double* table, Py_ssize_t stride, Folder* folder,
) noexcept nogil:
    """Leave each pair of clusters' distance in the cell of their first points.

    Methods that use the heights of earlier merges need SciPy's own in the forest.
    """
    cdef Py_ssize_t n_live = rows.n_points, n_steps = rows.n_steps + columns.n_steps, i, k
    cdef Py_ssize_t x, y, nx, ny
    cdef bint take_turns = rows.n_steps > 0 and columns.n_steps > 0
    cdef Heap* order = &folder.order
    cdef Step step
    cdef Merge* merge
    for i in range(columns.n_points):
        folder.column_sizes[i] = 1
    for i in range(n_live):
        folder.rows[i] = table + i * stride
        folder.row_sizes[i] = 1
        folder.row_rank[i] = i
    if take_turns:
        for k in range(n_steps):
            step = rows.steps[k] if k < rows.n_steps else columns.steps[k - rows.n_steps]
            order.entries[k] = HeapEntry(step.node, k)
        order.size = n_steps
        heapify(order)

    for i in range(n_steps - 1, -1, -1):
        k = i
        if take_turns:
            k = order.entries[0].item
            heap_pop(order)
        step = rows.steps[k] if k < rows.n_steps else columns.steps[k - rows.n_steps]
        merge = merge_of(forest, step.node)
        ny = size_of(forest, merge.left)
        nx = merge.size - ny
        y = step.place
        x = y + ny
        if k >= rows.n_steps:
            merge_columns(method, folder, n_live, x, y, merge.height, nx, ny)
            folder.column_sizes[y] = merge.size
            continue
        merge_rows(
            method, table + x * stride, table + y * stride, merge.height, nx, ny,
            folder.column_sizes, columns.n_points,
        )
        folder.row_sizes[folder.row_rank[y]] = merge.size
        n_live -= 1
        folder.rows[folder.row_rank[x]] = folder.rows[n_live]
        folder.row_sizes[folder.row_rank[x]] = folder.row_sizes[n_live]
        folder.row_rank[(folder.rows[n_live] - table) // stride] = folder.row_rank[x]


cdef inline void merge_columns(
    Method method, Folder* folder, Py_ssize_t n_rows, Py_ssize_t x, Py_ssize_t y,
    double height, double nx, double ny,
) noexcept nogil:
    cdef double** rows = folder.rows
    cdef double* x_column = folder.x_column
    cdef double* y_column = folder.y_column
    cdef double* sizes = folder.row_sizes
    cdef Py_ssize_t i
    if n_rows < 4:
        for i in range(n_rows):
            rows[i][y] = merged_distance(method, rows[i][x], rows[i][y], height, nx, ny, sizes[i])
        return
    for i in range(n_rows):
        x_column[i] = rows[i][x]
        y_column[i] = rows[i][y]
    merge_rows(method, x_column, y_column, height, nx, ny, sizes, n_rows)
    for i in range(n_rows):
        rows[i][y] = y_column[i]
