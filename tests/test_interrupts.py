"""Long calls stop on Ctrl-C. Time here is processor time, so a busy machine changes nothing."""

import signal
import sys
import time

import numpy as np
import pytest
from datasets import uniform
from workloads import WORKLOADS

import hiercluster as hc

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="no interval timer")

# Shapes of uniform data on which each workload would take many seconds.
LONG_JOBS = {
    "rows complete": (50_000, 20),
    "kd average": (300_000, 3),
    "filtered ward": (100_000, 65),
    "prim": (100_000, 8),
    "screened prim": (150_000, 40),
    "within screened": (200_000, 40),
    "leaf ordering": (7000, 4),
    "silhouette": (150_000, 8),
    "kmeans cosine": (400_000, 16),
}


@pytest.fixture
def _alarm_is_ctrl_c():
    previous = signal.signal(signal.SIGPROF, signal.default_int_handler)
    yield
    signal.setitimer(signal.ITIMER_PROF, 0)
    signal.signal(signal.SIGPROF, previous)


@pytest.mark.usefixtures("_alarm_is_ctrl_c")
@pytest.mark.parametrize("name", LONG_JOBS)
def test_ctrl_c_stops_a_long_call_and_spoils_no_later_one(name):
    workload = WORKLOADS[name]
    X, expected = uniform(*LONG_JOBS[name]), workload.digest()
    start = time.process_time()
    signal.setitimer(signal.ITIMER_PROF, 0.3)
    with hc.options(threads=2), pytest.raises(KeyboardInterrupt):
        workload.call(X)
    assert time.process_time() - start < 4
    assert workload.digest() == expected


@pytest.mark.usefixtures("_alarm_is_ctrl_c")
def test_an_interrupted_fit_leaves_the_earlier_one():
    model = hc.KMeans(3, random_state=0).fit(uniform(50, 16))
    centres = model.cluster_centers_.copy()
    X = uniform(200_000, 16)
    signal.setitimer(signal.ITIMER_PROF, 0.2)
    with pytest.raises(KeyboardInterrupt):
        model.set_params(n_clusters=2000).fit(X)
    np.testing.assert_array_equal(model.cluster_centers_, centres)
