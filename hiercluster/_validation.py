"""Data as users hold it, turned into arrays that kernels may trust, or into a clear error."""

import sys
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]

_EXACT_IN_FLOAT32 = (np.float16, np.float32)


class Names(NamedTuple):
    """A table's row and column names, where it has any."""

    rows: Any = None
    columns: Any = None

    def row(self, index: int) -> str:
        return _place("row", index, self.rows)

    def column(self, index: int) -> str:
        return _place("column", index, self.columns)

    def cell(self, index: tuple[Any, ...]) -> str:
        if len(index) == 2:
            return f"{self.row(index[0])}, {self.column(index[1])}"
        return f"position {', '.join(map(str, index)) or 0}"


class NamedRows:
    """Numbers that keep a frame's names, so that `linkage` can use them in an error."""

    def __init__(self, cells: NDArray[Any], index: Any, columns: Any) -> None:
        self.cells, self.shape, self.index, self.columns = cells, cells.shape, index, columns

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self.cells, dtype)


_NO_NAMES = Names()


def names_of(table: object) -> Names:
    """The names of a pandas or polars frame. pandas' default numbering counts as none."""
    if not hasattr(table, "columns"):
        return _NO_NAMES
    axes = getattr(table, "index", None), table.columns
    return Names(*(None if _is_numbering(axis) else axis for axis in axes))


def is_reordered(names: Iterable[Any], others: Iterable[Any]) -> bool:
    """Whether these are the same names in another order."""
    first, second = list(map(str, names)), list(map(str, others))
    return first != second and sorted(first) == sorted(second)


def is_sparse(data: object) -> bool:
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and bool(sparse.issparse(data))


def refuse_masked(data: object, name: str) -> None:
    masked = sys.modules.get("numpy.ma")
    if masked is not None and isinstance(data, masked.MaskedArray) and masked.is_masked(data):
        place = Names().cell(first_true(masked.getmaskarray(data)))
        raise ValueError(f"{name} has a masked (missing) value at {place}. Fill or drop it.")


def as_real_array(data: Any, name: str = "X", *, text_remedy: str = "") -> NDArray[Any]:
    """Return an array of any shape, stride and real dtype, uncopied where it can be.

    Masked cells, text and complex numbers are refused. None and pandas' NA become NaN.
    """
    if type(data) is np.ndarray and data.dtype.kind in "fiub":
        return data
    if is_sparse(data):
        raise TypeError(f"{name} is sparse, and dense data is needed here. Use {name}.toarray().")
    refuse_masked(data, name)
    try:
        # NumPy alone takes twenty times as long to find its way into a small frame.
        array = np.asarray(data.to_numpy() if _is_frame(data) else data)
    except ValueError as error:
        raise ValueError(_describe_ragged(data, name) or f"{name}: {error}") from None
    if array.dtype.kind in "fiub":
        return array
    if array.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: {name} must hold real numbers.")
    if array.dtype.kind not in "OUST":
        raise TypeError(f"{name} must hold real numbers, not {array.dtype}.")
    if array.ndim == 0 and not (data is None or np.isscalar(data)):
        raise TypeError(f"{name} must be an array of numbers, not {type(data).__name__}.")
    cells = array if array.dtype.kind == "O" else np.asarray(data, dtype=object)
    return _numbers_from_objects(cells, name, names_of(data), text_remedy)


def as_floats(array: NDArray[Any], *, keep_float32: bool = False) -> Floats:
    """Return aligned, C-ordered, native float64, or float32 where that is asked and exact."""
    narrow = keep_float32 and array.dtype.type in _EXACT_IN_FLOAT32
    floats: Floats = aligned(np.asarray(array, np.float32 if narrow else np.float64, order="C"))
    return floats


def aligned(value: Any) -> Any:
    """An array, or nested lists and tuples with arrays, on addresses that kernels may read.

    Unpickled arrays, such as those that Dask sends, can start anywhere in a message.
    """
    if isinstance(value, np.ndarray):
        return value if value.flags.aligned else value.copy()
    if isinstance(value, (list, tuple)):
        return getattr(value, "_make", type(value))(map(aligned, value))
    return value


def as_observations(
    X: object,
    name: str = "X",
    *,
    keep_float32: bool = False,
    missing_remedy: str = "",
    text_remedy: str = "",
) -> Floats:
    """Return a finite, C-ordered table of floats with at least one column. It may be `X` itself."""
    array = as_real_array(X, name, text_remedy=text_remedy)
    require_table(array.shape, name)
    floats = as_floats(array, keep_float32=keep_float32)
    if array.dtype.kind == "f":
        require_finite(floats, name, names_of(X), missing_remedy)
    return floats


def as_sparse_rows(X: Any, name: str = "X", *, keep_float32: bool = False) -> Any:
    """Return a copy of any SciPy sparse table as a checked CSR array of finite floats.

    Each row's indices ascend, and no zero is stored.
    """
    from scipy.sparse import csr_array

    require_table(X.shape, name)
    if X.dtype.kind not in "fiub":
        raise ValueError(f"Complex data not supported: {name} must hold real numbers.")
    try:
        rows = X.copy()
        if hasattr(rows, "check_format"):
            rows.check_format(full_check=True)
    except ValueError as error:
        raise ValueError(f"{name} is a damaged sparse matrix: {error}") from None
    rows = csr_array(rows)
    rows.sum_duplicates()
    rows.eliminate_zeros()
    rows.data = as_floats(rows.data, keep_float32=keep_float32)
    if not (finite := np.isfinite(rows.data)).all():
        k = finite.argmin()
        fault = "a missing value (NaN)" if np.isnan(rows.data[k]) else "an infinite value"
        place = Names().cell((rows.indptr.searchsorted(k, side="right") - 1, rows.indices[k]))
        raise ValueError(f"{name} has {fault} at {place}. Sparse values must be finite.")
    return rows


def require_table(shape: tuple[int, ...], name: str = "X") -> None:
    if len(shape) != 2:
        remedy = f" Reshape your data: {name}.reshape(-1, 1) is one column, and (1, -1) one row."
        raise ValueError(
            f"{name} must be a 2-dimensional table, one row per observation, but its shape is "
            f"{shape}.{remedy * (len(shape) == 1)}"
        )
    if shape[1] == 0:
        raise ValueError(
            f"{name} has 0 feature(s) (shape={shape}) while a minimum of 1 is required. If it "
            "was read from a file, check the separator."
        )


def require_finite(
    values: NDArray[Any], name: str = "X", names: Names | None = None, missing_remedy: str = ""
) -> None:
    if values.size == 0 or (np.isfinite(values.min()) and np.isfinite(values.max())):
        return
    index = first_true(~np.isfinite(values))
    place = (names or Names()).cell(index)
    if np.isnan(values[index]):
        remedy = f" Fill or drop the missing cells{missing_remedy and ', or '}{missing_remedy}."
        raise ValueError(f"{name} has a missing value (NaN) at {place}.{remedy}")
    raise ValueError(f"{name} has an infinite value at {place}. All values must be finite.")


def refuse_infinite(cells: NDArray[Any], names: Names) -> None:
    """As `require_finite`, for a table that may have gaps."""
    if np.isinf(cells).any():
        require_finite(np.where(np.isnan(cells), 0, cells), "X", names)


def require_choice(value: object, choices: Collection[str], name: str) -> str:
    """Return `value` if it is one of `choices`; otherwise suggest the nearest."""
    if isinstance(value, str) and value in choices:
        return value
    import difflib

    nearest = difflib.get_close_matches(str(value).lower(), choices, n=1)
    suggestion = f" Did you mean {nearest[0]!r}?" if nearest else ""
    raise ValueError(f"Unknown {name} {value!r}.{suggestion} Choose from: {', '.join(choices)}.")


def is_null(cell: object) -> bool:
    """Whether it is None or pandas' NA, neither of which converts to NaN."""
    return cell is None or type(cell).__name__ == "NAType"


def first_true(flags: NDArray[np.bool_]) -> tuple[int, ...]:
    return tuple(map(int, np.unravel_index(flags.argmax(), flags.shape)))


def _place(axis: str, index: int, names: Any) -> str:
    if names is None:
        return f"{axis} {index}"
    name = names[index]
    return f"{axis} {index} ({name.item() if isinstance(name, np.generic) else name!r})"


def _is_frame(data: object) -> bool:
    return hasattr(data, "columns") and hasattr(data, "to_numpy")


def _is_numbering(axis: Any) -> bool:
    return type(axis).__name__ == "RangeIndex" and (axis.start, axis.step) == (0, 1)


def _describe_ragged(rows: Any, name: str) -> str:
    lengths = [len(row) if hasattr(row, "__len__") else 1 for row in rows]
    for row, length in enumerate(lengths):
        if length != lengths[0]:
            return f"{name} is ragged: row {row} has {length} values, and row 0 has {lengths[0]}."
    return ""


def _numbers_from_objects(
    cells: NDArray[np.object_], name: str, names: Names, text_remedy: str
) -> NDArray[np.float64]:
    kinds = set(map(type, cells.flat))
    if all(issubclass(kind, (float, int, np.floating, np.integer, np.bool_)) for kind in kinds):
        return cells.astype(np.float64)
    numbers = np.empty(cells.shape)
    remedy = f"Convert or drop it{text_remedy and ', or '}{text_remedy}."
    for index, cell in np.ndenumerate(cells):
        if isinstance(cell, (str, bytes)):
            # One stray cell makes a CSV reader take its whole column as text. Name that one.
            index = next((at for at, other in np.ndenumerate(cells) if _is_word(other)), index)
            raise ValueError(
                f"{name} has text ({cells[index]!r}) at {names.cell(index)}, where a number is "
                f"needed. {remedy}"
            )
        try:
            numbers[index] = np.nan if is_null(cell) else cell
        except (TypeError, ValueError) as error:
            raise TypeError(
                f"{name} has a {type(cell).__name__} at {names.cell(index)}, where a number is "
                f"needed ({error}). {remedy}"
            ) from None
    return numbers


def _is_word(cell: object) -> bool:
    """Whether it is text that does not spell a number."""
    if not isinstance(cell, (str, bytes)):
        return False
    try:
        float(cell)
    except ValueError:
        return True
    return False
