"""Gower's distance, for tables that mix numbers, categories and gaps."""

import datetime
import numbers
import re
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from _hiercluster.metrics.dense import DensePoints
from hiercluster._validation import names_of, require_table
from hiercluster.distance._tables import Maker, Table, Tables, read_table

_NUMBERS = (numbers.Number, np.bool_)
_TIMES = (datetime.date, np.datetime64)
_LOOKS_NUMERIC = re.compile(r"\W*\d[\d., ]*(?:[eE][-+]?\d+)?%?")
_FEW_LEVELS = 5  # Categories such as 1, 2, 3 and "more".


class Column(NamedTuple):
    """Numbers, with NaN for a gap. With `levels`, they are positions in that list."""

    values: NDArray[np.float64]
    levels: list[Any] | None = None
    ordered: bool = False


class MixedTable(Table):
    columns: list[Column]


def read_mixed(X: object, name: str, strict: bool) -> Table:
    if isinstance(X, np.ndarray) and X.dtype.kind not in "OUST":
        return read_table(X, name, strict, gaps=True)
    columns = list(_read_columns(X, name))
    table = MixedTable(np.column_stack([c.values for c in columns]), name, names_of(X), strict)
    table.columns = columns
    table.check_values(gaps=True)
    return table


def gower(tables: Tables, w: object = None) -> Maker:
    if isinstance(w, dict):
        w = _weights_by_name(w, tables.training[0])
    weights = tables.weights(w)
    _require_same_names(tables.every[0], tables.every[-1])
    nominal = [k for k in range(tables.d) if _share_levels(tables, k)]
    for table in tables.every:
        if np.isinf(table.cells).any():
            table.refuse_cell(np.isinf(table.cells), "an infinite value", "It has no range.")
        table.reject_empty_rows()
    sample = tables.sample()
    ranges = np.fmax.reduce(sample, initial=-np.inf) - np.fmin.reduce(sample, initial=np.inf)
    ranges[nominal] = 1
    # In a constant column, any difference that a new row brings counts in full.
    scales = 1 / np.maximum(ranges, np.finfo(np.float64).tiny)
    return lambda table: DensePoints(table.floats, "Gower", weights=weights, scales=scales, cost=3)


def _weights_by_name(w: Any, table: Table) -> object:
    names = list(
        range(table.cells.shape[1]) if table.names.columns is None else table.names.columns
    )
    if unknown := [name for name in dict(w) if name not in names]:
        raise ValueError(f"w has a weight for {unknown[0]!r}, which is no column of {table.name}.")
    return [w.get(name, 1) for name in names]


def _require_same_names(first: Table, last: Table) -> None:
    if first.names.columns is not None and last.names.columns is not None:
        for k, (a, b) in enumerate(zip(first.names.columns, last.names.columns, strict=True)):
            if a != b:
                raise ValueError(f"Column {k} is {a!r} in {first.name}, but {b!r} in {last.name}.")


def _share_levels(tables: Tables, k: int) -> bool:
    """Number column k's categories alike in all tables. Return whether they have no order."""
    backwards = tables.every[::-1]  # The training table is the last.
    columns = [
        t.columns[k] if isinstance(t, MixedTable) else Column(t.cells[:, k]) for t in backwards
    ]
    if all(column.levels is None for column in columns):
        return False
    codes: dict[Any, int] = {}
    for table, (values, levels, _) in zip(backwards, columns, strict=True):
        present = ~np.isnan(values)
        if levels is None:
            distinct, positions = np.unique(values[present], return_inverse=True)
            levels = distinct.tolist()
            table.cells = table.cells.astype(np.float64)
        else:
            positions = values[present].astype(np.intp)
        if codes and columns[0].ordered and (new := [x for x in levels if x not in codes]):
            raise ValueError(
                f"In {table.name}, {table.names.column(k)} has the category {new[0]!r}, which has "
                f"no place in the order of {backwards[0].name}."
            )
        shared = np.array([codes.setdefault(level, len(codes)) for level in levels])
        table.cells[present, k] = shared[positions]
    return not columns[0].ordered


def _read_columns(X: Any, name: str) -> Iterator[Column]:
    cells = X if hasattr(X, "columns") else np.asarray(X, dtype=object)
    require_table(cells.shape, name)
    for k in range(cells.shape[1]):
        if hasattr(X, "iloc"):
            column = _from_pandas(X.iloc[:, k])
        elif hasattr(X, "to_series"):
            column = _from_polars(X.to_series(k))
        else:
            column = cells[:, k]
        if not isinstance(column, Column):
            column = _from_objects(column, f"In {name}, {names_of(X).column(k)}")
        yield column


def _from_pandas(series: Any) -> Any:
    """A Column where the dtype settles the kind; otherwise the cells."""
    if series.dtype.name == "category":
        codes = series.cat.codes.to_numpy()
        levels = list(series.cat.categories)
        return Column(np.where(codes < 0, np.nan, codes), levels, series.cat.ordered)
    if series.dtype.kind in "fiub":
        return Column(series.to_numpy(dtype=np.float64, na_value=np.nan))
    return np.where(series.isna(), None, series.to_numpy(dtype=object))


def _from_polars(series: Any) -> Any:
    if series.dtype.is_numeric():
        return Column(series.cast(float).to_numpy())
    if str(series.dtype).startswith(("Categorical", "Enum")):
        codes: dict[str, int] = {}
        values = [np.nan if x is None else codes.setdefault(x, len(codes)) for x in series]
        return Column(np.array(values, np.float64), list(codes))
    return list(series)


def _from_objects(cells: Any, where: str) -> Column:
    """Numbers if all cells are; times as microseconds; otherwise categories."""
    values = np.full(len(cells), np.nan)
    rows = [i for i, x in enumerate(cells) if not _is_missing(x)]
    present = [cells[i] for i in rows]
    kinds = set(map(type, present))
    if all(issubclass(kind, (datetime.timedelta, np.timedelta64)) for kind in kinds):
        values[rows] = np.array(present, "m8[us]").astype(np.float64)
    elif all(issubclass(kind, _TIMES) for kind in kinds):
        values[rows] = np.array(list(map(_in_utc, present)), "M8[us]").astype(np.float64)
    elif all(issubclass(kind, _NUMBERS) for kind in kinds):
        values[rows] = present
    else:
        codes: dict[Any, int] = {}
        try:
            values[rows] = [codes.setdefault(x, len(codes)) for x in present]
        except TypeError as error:
            raise TypeError(f"{where} holds neither numbers nor categories: {error}") from None
        _refuse_numbers_among_text(cells, codes, where)
        return Column(values, list(codes))
    return Column(values)


def _refuse_numbers_among_text(cells: Any, levels: Collection[Any], where: str) -> None:
    """One stray cell makes a CSV reader take a whole column of numbers as text."""
    texts = list(map(str, levels))
    numeric = sum(bool(_LOOKS_NUMERIC.fullmatch(text)) for text in texts)
    is_codes = all(map(str.isdecimal, texts))
    is_mostly_numbers = numeric > max(len(texts) / 2, _FEW_LEVELS) and not is_codes
    if is_mostly_numbers or any(isinstance(level, (float, np.floating)) for level in levels):
        words = [i for i, x in enumerate(cells) if not (isinstance(x, _NUMBERS) or _is_missing(x))]
        row = next((i for i in words if not _LOOKS_NUMERIC.fullmatch(str(cells[i]))), words[0])
        raise ValueError(
            f"{where} mixes numbers with text ({cells[row]!r} at row {row}). Convert it to "
            "numbers, or to a categorical type."
        )


def _is_missing(cell: Any) -> bool:
    if cell is None or type(cell).__name__ in ("NAType", "NaTType"):
        return True
    return isinstance(cell, (*_NUMBERS, np.datetime64)) and bool(cell != cell)


def _in_utc(time: Any) -> Any:
    if getattr(time, "tzinfo", None) is None:
        return time
    return time.astimezone(datetime.UTC).replace(tzinfo=None)
