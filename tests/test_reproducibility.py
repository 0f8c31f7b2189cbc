"""Results depend neither on the instruction set, nor on the threads, nor on the memory."""

import functools
import json
import sys

import pytest
from children import call_in_child
from workloads import WORKLOADS

import _hiercluster
import hiercluster as hc


@functools.cache
def digest_on_one_thread(name):
    with hc.options(threads=1):
        return WORKLOADS[name].digest()


@pytest.mark.parametrize(
    ("prefix", "function"),
    [
        ("rows", "merge_by_rows"),
        ("kd", "merge_in_kd_tree"),
        ("kd regions", "_merge_in_regions"),
        ("filtered", "merge_by_filter"),
        ("boruvka", "by_boruvka"),
        ("prim", "choose_prim"),
    ],
)
def test_workloads_reach_the_engines_that_they_are_named_for(prefix, function):
    """Retuning the choice of engine must not leave one untested."""
    for workload in (WORKLOADS[name] for name in WORKLOADS if name.startswith(prefix)):
        data, called = workload.input(), []
        sys.setprofile(lambda frame, *_, called=called: called.append(frame.f_code.co_name))
        try:
            workload.call(data)
        finally:
            sys.setprofile(None)
        assert function in called
        assert ("merge_by_rows" in called) == (prefix == "rows")


def print_digests(isa):
    assert _hiercluster.isa == isa
    print(json.dumps({name: workload.digest() for name, workload in WORKLOADS.items()}))


@pytest.mark.parametrize("isa", _hiercluster.available_isas)
def test_every_instruction_set_gives_the_same_bits(isa):
    found = json.loads(call_in_child(print_digests, isa, HIERCLUSTER_ISA=isa))
    assert found == {name: digest_on_one_thread(name) for name in WORKLOADS}


@pytest.mark.parametrize("name", WORKLOADS)
@pytest.mark.parametrize("threads", [2, 5])
def test_any_number_of_threads_gives_the_same_bits(name, threads):
    with hc.options(threads=threads):
        assert WORKLOADS[name].digest() == digest_on_one_thread(name)


@pytest.mark.parametrize("name", WORKLOADS)
def test_the_least_memory_that_is_accepted_gives_the_same_bits(name):
    for memory in (1e4 * 1.5**step for step in range(25)):
        try:
            with hc.options(memory=memory):
                found = WORKLOADS[name].digest()
        except MemoryError:
            continue
        assert found == digest_on_one_thread(name)
        return
    pytest.fail(f"{memory:.0f} bytes were not enough.")


@pytest.mark.parametrize("name", WORKLOADS)
def test_the_input_is_left_alone_and_may_be_read_only(name):
    workload = WORKLOADS[name]
    data = workload.input()
    data.flags.writeable = False
    assert workload.digest(data) == digest_on_one_thread(name)
    assert (data == workload.input()).all()
