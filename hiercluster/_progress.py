"""A progress bar that appears only once work has proved long."""

import sys
import time
from typing import Any

from hiercluster._options import current_options

DELAY_SECONDS = 2.0
_WIDTH = 30


class _PlainBar:
    """The part of tqdm that we use, for when it is not installed."""

    def __init__(self, title: str) -> None:
        self.title = title
        self.n = 0.0
        self._length = 0

    def refresh(self) -> None:
        line = f"{self.title}: {self.n:4.0%}|{'#' * int(self.n * _WIDTH):{_WIDTH}}|"
        self._length = len(line)
        print(f"\r{line}", end="", file=sys.stderr, flush=True)

    def close(self) -> None:
        print(f"\r{'':{self._length}}\r", end="", file=sys.stderr, flush=True)


class ProgressBar:
    _start = 0.0  # Set at the first update, which short calls never reach.
    _bar: Any = None

    def __init__(self, title: str) -> None:
        self._title = title

    def update(self, share_done: float) -> None:
        if self._bar is None:
            self._start = self._start or time.monotonic()
            if time.monotonic() - self._start < DELAY_SECONDS or not _is_wanted():
                return
            self._bar = _open_bar(self._title)
        self._bar.n = min(share_done, 1.0)
        self._bar.refresh()

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


def _is_wanted() -> bool:
    if sys.stderr is None:
        return False
    wanted = current_options().progress
    return ("ipykernel" in sys.modules or sys.stderr.isatty()) if wanted is None else wanted


def _open_bar(title: str) -> Any:
    try:
        from tqdm.auto import tqdm
    except ImportError:
        return _PlainBar(title)
    return tqdm(desc=title, total=1.0, leave=False, bar_format="{l_bar}{bar}| {elapsed}")
