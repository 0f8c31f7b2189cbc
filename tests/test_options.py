from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version

import numpy as np
import pytest
from children import run_python

import _hiercluster
import hiercluster as hc
from hiercluster import _machine
from hiercluster._options import current_options, thread_count


def test_blocks_nest_and_end_even_on_an_error():
    with hc.options(threads=3, memory=1e9, progress=True):
        with hc.options(threads=np.int64(5), progress=False):
            assert current_options() == (5, 1e9, False)
        with pytest.raises(ValueError, match="Unknown method"), hc.options(memory=10):
            hc.linkage([1.0], "none")
        assert current_options() == (3, 1e9, True)
    assert current_options() == (None, None, None)


def test_options_belong_to_the_calling_thread():
    with ThreadPoolExecutor(1) as pool, hc.options(threads=7):
        assert pool.submit(current_options).result().threads is None


@pytest.mark.parametrize(
    ("name", "value", "error"),
    [
        ("threads", 0, ValueError),
        ("threads", -1, ValueError),
        ("threads", 10**6, ValueError),
        ("threads", 1.5, TypeError),
        ("memory", 0, ValueError),
        ("memory", np.nan, ValueError),
        ("memory", "2GB", TypeError),
        ("progress", "yes", TypeError),
    ],
)
def test_a_bad_setting_is_named(name, value, error):
    with pytest.raises(error, match=name), hc.options(**{name: value}):
        pass


@pytest.mark.parametrize(
    ("variable", "expected"), [("3", 3), (" 4,2", 4), ("", 11), ("0", 11), ("-2", 11), ("x", 11)]
)
def test_the_default_number_of_threads(monkeypatch, variable, expected):
    monkeypatch.setattr(_machine, "cpu_count", lambda: 11)
    monkeypatch.setenv("OMP_NUM_THREADS", variable)
    assert thread_count() == expected
    with hc.options(threads=9):
        assert thread_count() == 9


def test_show_config(capsys):
    with hc.options(threads=3):
        hc.show_config()
    first, second, third = capsys.readouterr().out.splitlines()
    assert first == f"hiercluster {version('hiercluster')}"
    assert second.startswith(f"instruction set: {_hiercluster.isa} ")
    assert third == "threads: 3"


def test_the_best_instruction_set_is_the_default():
    code = "import _hiercluster.metrics.tiles as tiles; print(tiles.__file__)"
    assert _hiercluster.available_isas[-1] in run_python("-c", code, HIERCLUSTER_ISA="")


def test_an_unknown_instruction_set_is_refused():
    with pytest.raises(ChildProcessError, match=r"HIERCLUSTER_ISA is 'mmx'.* offer only"):
        run_python("-c", "import hiercluster", HIERCLUSTER_ISA="mmx")
