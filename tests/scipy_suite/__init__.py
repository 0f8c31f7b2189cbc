"""Run one of SciPy's installed test files against our functions, in a process of its own.

A test file calls `run_scipy_tests(__file__)`, and defines:

- `SCIPY_TESTS`, the name of SciPy's test module;
- `SCIPY_MODULE`, the name of the module that it tests;
- `replacements()`, which returns what to put on that module, by name;
- `EXCLUDED`, which maps patterns such as "TestPdist::test_name*" to why they are left out.
"""

import os
import subprocess
import sys
import tempfile


def run_scipy_tests(description):
    paths = os.pathsep.join(os.path.abspath(path) for path in sys.path)
    with tempfile.TemporaryDirectory() as folder:
        child = subprocess.run(
            [sys.executable, "-m", __name__, os.path.abspath(description)],
            cwd=folder,
            env=os.environ | {"PYTHONPATH": paths, "MPLBACKEND": "Agg", "PYTEST_ADDOPTS": ""},
            capture_output=True,
            text=True,
        )
    print(child.stdout)
    assert child.returncode == 0, child.stderr
