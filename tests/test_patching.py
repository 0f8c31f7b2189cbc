import sys
from types import ModuleType

import pytest
import scipy.cluster.hierarchy

from hiercluster import hierarchy
from hiercluster._patching import patch_scipy, unpatch_scipy

ORIGINALS = {name: getattr(scipy.cluster.hierarchy, name) for name in hierarchy.__all__}


@pytest.fixture
def import_client(monkeypatch):
    def load(name, source):
        monkeypatch.setitem(sys.modules, name, ModuleType(name))
        exec(source, vars(sys.modules[name]))
        return sys.modules[name]

    yield load
    unpatch_scipy()


def public_names():
    return {name: getattr(scipy.cluster.hierarchy, name) for name in hierarchy.__all__}


def test_the_patch_acts_at_once_and_leaves_private_names(import_client):
    before = dict(vars(scipy.cluster.hierarchy))
    patch_scipy()
    assert public_names() == {name: getattr(hierarchy, name) for name in hierarchy.__all__}
    after = vars(scipy.cluster.hierarchy)
    assert {name for name in before if after[name] is not before[name]} == set(ORIGINALS)
    unpatch_scipy()
    assert public_names() == ORIGINALS
    assert type(scipy.cluster.hierarchy) is ModuleType


def test_names_imported_from_scipy_follow_the_patch_and_ours_do_not(import_client):
    theirs = "from scipy.cluster.hierarchy import fcluster as cut"
    ours = "from hiercluster.hierarchy import fcluster"
    early = import_client("early", f"{theirs}\n{ours}")
    with patch_scipy():
        late, direct = import_client("late", theirs), import_client("direct", ours)
        assert early.cut is late.cut is hierarchy.fcluster
    assert early.cut is late.cut is ORIGINALS["fcluster"]
    assert early.fcluster is direct.fcluster is hierarchy.fcluster


def test_only_the_outermost_block_undoes_the_patch(import_client):
    with patch_scipy():
        with patch_scipy():
            pass
        assert scipy.cluster.hierarchy.fcluster is hierarchy.fcluster
    assert public_names() == ORIGINALS


def test_an_error_in_the_block_undoes_the_patch(import_client):
    with pytest.raises(ValueError, match="at least 1"), patch_scipy():
        scipy.cluster.hierarchy.fcluster([[0, 1, 1, 2]], 0, "maxclust")
    assert public_names() == ORIGINALS
