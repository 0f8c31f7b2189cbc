"""The memory budget: what a call may use, and the refusal of a job that needs more."""

import bisect
from collections.abc import Callable

from hiercluster import _machine
from hiercluster._options import current_options

_ALWAYS_FREE = 16e6  # Asking the system takes longer than a job this small.
_SHARE_OF_FREE = 0.9


def budget() -> float:
    """Bytes that a call may use beyond its input."""
    return current_options().memory or _SHARE_OF_FREE * _machine.free_memory()


def fits(n_bytes: float) -> bool:
    return (n_bytes <= _ALWAYS_FREE and current_options().memory is None) or n_bytes <= budget()


def require(bytes_for: Callable[[int], float], n: int, job: str, unit: str = "rows") -> None:
    """Refuse a job on `n` rows that needs `bytes_for(n)`, saying how many would fit."""
    if fits(bytes_for(n)):
        return
    allowed = budget()
    most = max(bisect.bisect_right(range(n), allowed, key=bytes_for) - 1, 0)
    source = "free" if current_options().memory is None else "allowed by options(memory=)"
    raise MemoryError(
        f"{job} needs {_in_words(bytes_for(n))} for {n:,} {unit}, and {_in_words(allowed)} is "
        f"{source}. At most {most:,} {unit} would fit."
    )


def _in_words(n_bytes: float) -> str:
    for unit in ("bytes", "kB", "MB", "GB"):
        if n_bytes < 999.5:
            return f"{n_bytes:.3g} {unit}"
        n_bytes /= 1000
    return f"{n_bytes:,.1f} TB"
