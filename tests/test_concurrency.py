"""Calls from several threads and processes, and while the input changes."""

import contextlib
import multiprocessing
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest
from children import call_in_child, run_python
from workloads import WORKLOADS

import hiercluster as hc
from hiercluster._threads import start_crew
from hiercluster.estimators import _agglomerative

SOME = ["pdist", "stored average", "kd ward", "screened prim", "kmeans narrow"]


def digest_on_two_threads(name):
    with hc.options(threads=2):
        return WORKLOADS[name].digest()


def test_eight_threads_at_once():
    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(digest_on_two_threads, [name for name in WORKLOADS for _ in "ab"]))
    assert found[::2] == found[1::2] == list(map(digest_on_two_threads, WORKLOADS))


@pytest.mark.parametrize("failing", [{0}, {1}, {0, 1}])
def test_a_crew_works_on_after_an_error(failing):
    """A space that gives up hands the same crew to the next."""
    both_busy, served = threading.Barrier(2, timeout=60), set()

    def fail(_task, worker):
        both_busy.wait()
        if worker in failing:
            raise LookupError

    def succeed(_task, worker):
        both_busy.wait()
        served.add(worker)

    with hc.options(threads=2), start_crew() as crew:
        with pytest.raises(LookupError):
            crew.for_each(fail, 2)
        crew.for_each(succeed, 2)
    assert served == {0, 1}


def fork_during_a_call():
    expected = list(map(digest_on_two_threads, SOME))

    def check():
        assert list(map(digest_on_two_threads, SOME)) == expected
        assert any(thread.name.startswith("hiercluster") for thread in threading.enumerate())

    with ThreadPoolExecutor(1) as pool:
        busy = pool.map(digest_on_two_threads, SOME * 2)
        child = multiprocessing.get_context("fork").Process(target=check)
        child.start()
        child.join()
    assert child.exitcode == 0
    assert list(busy) == expected * 2


@pytest.mark.skipif(sys.platform != "linux", reason="fork is safe only on Linux")
def test_a_forked_child_starts_threads_of_its_own():
    call_in_child(fork_during_a_call)


def test_joblib_workers():
    X = WORKLOADS["kd ward"].input()
    methods = "single", "ward", "average"
    # joblib hands its workers the input as a read-only memory map.
    in_parallel = joblib.Parallel(2, max_nbytes=0)
    trees = in_parallel(joblib.delayed(hc.linkage)(X, method) for method in methods)
    np.testing.assert_array_equal(trees, [hc.linkage(X, method) for method in methods])


def test_a_call_while_python_exits():
    code = """if True:
        import atexit, numpy as np, hiercluster as hc
        @atexit.register
        def last():
            with hc.options(threads=2):
                print(hc.distance.pdist(np.eye(600), "cityblock").mean())
    """
    assert run_python("-c", code).split() == ["2.0"]


@contextlib.contextmanager
def scribbling_on(data, seed):
    """Another thread keeps writing odd values into cells, and putting the old ones back."""
    cells, original = data.reshape(-1), data.ravel().copy()
    huge = np.finfo(data.dtype).max
    odd_values = np.array([np.nan, np.inf, -np.inf, huge, -huge, -1, 0, 1e9], data.dtype)
    rng, stop = np.random.default_rng(seed), threading.Event()

    def scribble():
        # The pauses let some calls through their checks before the damage is done.
        while not stop.wait(rng.exponential(2e-3)):
            places = rng.integers(len(cells), size=int(len(cells) ** rng.random()))
            cells[places] = rng.choice(odd_values)
            stop.wait(rng.exponential(2e-3))
            cells[:] = original

    thread = threading.Thread(target=scribble)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def call_while_scribbling(names, rounds):
    warnings.simplefilter("ignore")
    for name in names:
        print(name, flush=True)
        data = WORKLOADS[name].input()
        for seed in range(rounds):
            with scribbling_on(data, seed), contextlib.suppress(ValueError, RuntimeError):
                WORKLOADS[name].call(data)


def test_a_tree_that_changing_input_has_spoilt_is_refused(monkeypatch):
    Z = hc.linkage(np.arange(50.0)[:, None])
    Z[3, 2] = np.nan
    monkeypatch.setattr(_agglomerative, "build_tree", lambda *_: Z)
    with pytest.raises(ValueError, match="row 3 has a missing"):
        hc.AgglomerativeClustering().fit(np.zeros((50, 1)))


def test_another_thread_writing_to_the_input_causes_no_crash_or_hang():
    assert call_in_child(call_while_scribbling, list(WORKLOADS), 4).splitlines() == list(WORKLOADS)
