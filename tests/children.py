"""Running Python in a process of its own."""

import os
import subprocess
import sys

_HANG_SECONDS = 900


def run_python(*arguments, cwd=None, **variables):
    """Return what a child prints. It imports what we can, and has these environment variables."""
    paths = os.pathsep.join(map(os.path.abspath, sys.path))
    child = subprocess.run(
        [sys.executable, "-X", "faulthandler", "-X", "utf8", *map(str, arguments)],
        cwd=cwd,
        env=os.environ | {"PYTHONPATH": paths, "MPLBACKEND": "Agg"} | variables,
        capture_output=True,
        encoding="utf-8",
        timeout=_HANG_SECONDS,
    )
    if child.returncode:
        raise ChildProcessError(f"Exit code {child.returncode}\n{child.stdout}\n{child.stderr}")
    # A kernel that cannot raise prints this instead, as when a bounds check fails.
    assert "Exception ignored" not in child.stderr, child.stderr
    return child.stdout


def call_in_child(function, *arguments, **variables):
    """Call a function from the top level of a test file, and return what it prints."""
    path = function.__code__.co_filename
    code = f"import runpy; runpy.run_path({path!r})[{function.__name__!r}](*{arguments!r})"
    return run_python("-c", code, **variables)
