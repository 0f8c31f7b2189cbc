import fnmatch
import importlib
import runpy
import sys

import pytest
from scipy._lib._array_api import xp_capabilities_table


class Exclusions:
    def __init__(self, patterns):
        self.patterns = patterns

    def pytest_collection_modifyitems(self, config, items):
        names = {item.nodeid.partition("::")[2]: item for item in items}
        for pattern in self.patterns:
            matches = [names[name] for name in fnmatch.filter(names, pattern)]
            if not matches:
                raise pytest.UsageError(f"The exclusion {pattern!r} matches no test.")
            config.hook.pytest_deselected(items=matches)
            items[:] = [item for item in items if item not in matches]


def main(description, *options):
    suite = runpy.run_path(description)
    module = importlib.import_module(suite["SCIPY_MODULE"])
    for name, ours in suite["replacements"]().items():
        # SciPy's tests look up which array libraries each function supports.
        theirs = getattr(module, name, None)
        if theirs in xp_capabilities_table:
            xp_capabilities_table[ours] = xp_capabilities_table[theirs]
        setattr(module, name, ours)
    arguments = ["--pyargs", suite["SCIPY_TESTS"], "-q", "--tb=short", "-p", "no:cacheprovider"]
    return pytest.main([*arguments, *options], plugins=[Exclusions(suite["EXCLUDED"])])


sys.exit(main(*sys.argv[1:]))
