"""Faults in the data are raised, on either device, and touch nothing outside the arrays."""

import contextlib
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import warpfold as wf
from warpfold._runtime import faults

CHECKED_LOOKUP = """
int64_t look_up(const wf_faults *faults, const uint32_t *site, int64_t i) {
    if (i < 0)
        wf_fault(faults, WF_FAULT_VALUE, *site + 1, i);
    else if (i >= 3)
        wf_fault(faults, WF_FAULT_INDEX, *site, i);
    return 10 * i;
}"""


@contextlib.contextmanager
def fault(kind, words):
    """A GPU raises it late, and then only once."""
    with pytest.raises(kind, match=words):
        yield
        wf.synchronize()
    wf.synchronize()


def test_an_operator_names_its_place(device):
    places = ('File "a.py", line 3, in f', 'File "a.py", line 4, in f')
    first = faults.register_sites(places)
    assert first == faults.register_sites(places) != faults.register_sites(places[::-1])
    look_up = wf.COperator(CHECKED_LOOKUP, "look_up", state=np.uint32(first))
    with fault(IndexError, 'transform: index 7 is out of range .* File "a.py", line 3, in f'):
        wf.transform(look_up, device.array(np.array([0, 7, 2])))
    with fault(ValueError, r"\(-2\).* line 4"):
        wf.transform(look_up, device.array(np.array([0, -2, 2])))
    assert device.host(wf.transform(look_up, device.array(np.array([0, 1, 2])))).tolist() == [0, 10, 20]
    wf.synchronize()


@pytest.fixture
def ints(device):
    return lambda *values: device.array(np.array(values, np.int64))


def test_a_negative_index_of_a_permutation_counts_from_the_end(device, ints):
    picked = wf.transform("identity", wf.PermutationIterator(ints(10, 20, 30), ints(0, -1, -3)))
    assert device.host(picked).tolist() == [10, 30, 10]
    target = ints(0, 0, 0)
    wf.transform("identity", ints(5, 6), out=wf.PermutationIterator(target, ints(-1, -3)))
    assert device.host(target).tolist() == [6, 0, 5]
    wf.synchronize()


@pytest.mark.parametrize("index", [3, -4, 2**32, -(2**63)])
def test_an_index_outside_a_permutation(device, ints, index):
    with fault(IndexError, f"index {index} is out of range.* read"):
        wf.transform("identity", wf.PermutationIterator(ints(10, 20, 30), ints(0, index)))
    whole = ints(1, 2, 3, 4, 5)
    with fault(IndexError, f"index {index} is out of range.* written"):
        wf.transform("identity", ints(9), out=wf.PermutationIterator(whole[1:4], ints(index)))
    assert device.host(whole).tolist() == [1, 2, 3, 4, 5]


def test_no_index_is_within_empty_values(ints):
    with fault(IndexError, "out of range"):
        wf.transform("identity", wf.PermutationIterator(ints(), ints(0)))


def test_an_unsigned_index_is_never_negative(device, ints):
    with fault(IndexError, "PermutationIterator"):
        wf.transform("identity", wf.PermutationIterator(ints(1, 2), device.array(np.array([2**64 - 1], np.uint64))))


@pytest.mark.parametrize("call", [wf.reduce, wf.argmax, wf.scan, wf.sort, lambda x, **cut: wf.top_k(x, 1, **cut)])
def test_bad_offsets(ints, call):
    for offsets, words in [((0, 3, 1, 4), "1 fall"), ((0, 2, 9), "1 pass the end"), ((-1, 4), "0 are negative")]:
        with fault(ValueError, f"offsets of segment {words}"):
            call(ints(1, 2, 3, 4), offsets=ints(*offsets))
    with fault(ValueError, "pass the end"):
        call(ints(), offsets=ints(0, 1))
    with fault(ValueError, "pass the end"):
        call(ints(1, 2, 3, 4), offsets=(ints(2), ints(5)))


def test_separate_ends_may_come_before_their_begins(device, ints):
    sums = wf.reduce(ints(1, 2, 3, 4), offsets=(ints(3, -1, 9, 1, 0), ints(1, -1, 7, 4, 3)))
    assert device.host(sums).tolist() == [0, 0, 0, 9, 6]
    wf.synchronize()


@pytest.mark.parametrize("call", [wf.scan, wf.sort])
def test_segments_that_are_written_may_not_overlap(device, ints, call):
    x = ints(4, 3, 2, 1, 0)
    for begins, ends in [((0, 2), (4, 5)), ((3, 0), (4, 5)), ((1, 4, 1), (2, 5, 2))]:
        with fault(ValueError, "overlap"):
            call(x, offsets=(ints(*begins), ints(*ends)))
    apart = call(x, offsets=(ints(3, 1, 0), ints(5, 1, 2)))
    assert device.host(apart).tolist() == ([4, 7, 0, 1, 1] if call is wf.scan else [3, 4, 2, 0, 1])
    wf.synchronize()


def test_a_negative_length_is_raised_by_the_repeat_itself(ints):
    with pytest.raises(ValueError, match="repeat: item 1 of 'lengths' is negative"):
        wf.repeat(ints(1, 2), ints(2, -1))
    wf.synchronize()


def test_copied_ranges_stay_inside_and_apart(device, ints):
    whole = ints(*[0] * 8)

    def copy(lengths, starts, places, **options):
        ranges = {"lengths": ints(*lengths), "in_offsets": ints(*starts), "out_offsets": ints(*places)}
        wf.copy_ranges(ints(1, 2, 3), whole[2:6], **ranges, **options)

    for *ranges, words in [
        ([-1], [0], [0], "negative"),
        ([2], [2], [0], "outside the input"),
        ([2], [-1], [0], "outside the input"),
        ([2], [0], [3], "outside 'out'"),
        ([2], [0], [-1], "outside 'out'"),
    ]:
        with fault(ValueError, words):
            copy(*ranges)
    assert not device.host(whole).any()
    with fault(ValueError, "overlaps another in 'out'"):
        copy([2, 2], [0, 0], [1, 0])
    copy([3, 2, 0, 1], [0, 1, 99, 0], [0, 1, -5, 3], allow_overlaps=True)
    assert device.host(whole).tolist() == [0, 0, 1, 2, 3, 1, 0, 0]
    wf.synchronize()


def test_indices_of_a_reduce_by_index(device, ints):
    assert device.host(wf.reduce_by_index(ints(0, -1, -3, 2), ints(1, 2, 4, 8), size=3)).tolist() == [5, 0, 10]
    for index, size in [(5, 2), (2, 2), (-3, 2), (0, 0)]:
        with fault(IndexError, "out of range"):
            wf.reduce_by_index(ints(0, index), ints(1, 1), size=size)
    assert device.host(wf.reduce_by_index(ints(1, 5, -1), ints(1, 2, 4), size=2, drop=True)).tolist() == [0, 1]
    wf.synchronize()


def test_a_merge_needs_sorted_inputs(ints):
    with fault(ValueError, "merge: the first input is not sorted: item 1 comes before item 0"):
        wf.merge(ints(3, 1, 2), ints(0, 5))
    with fault(ValueError, "second input is not sorted: item 2"):
        wf.merge(ints(), ints(0, 5, 4))


def test_results_that_do_not_fit(device, ints):
    out, number = ints(0, 0), ints(0)
    with fault(ValueError, "too short: the result has 3 items"):
        wf.select(ints(1, 0, 2, 3), ints(1, 0, 1, 1), out=out, out_count=number)
    assert (device.host(out).tolist(), device.host(number).tolist()) == ([1, 2], [3])
    with fault(ValueError, "too short: the result has 3 items"):
        wf.repeat(ints(7), ints(3), out=out, out_count=number)


def test_there_is_nothing_to_wait_for_on_the_cpu():
    assert wf.synchronize("cpu") is None
    with pytest.raises(ValueError, match="device must be"):
        wf.synchronize("tpu")


def test_each_stream_reports_its_own_fault(gpu):
    cupy = pytest.importorskip("cupy")
    x, bad = cupy.arange(4), cupy.array([0, 9])
    faulty, sound = cupy.cuda.Stream(non_blocking=True), cupy.cuda.Stream(non_blocking=True)
    wf.synchronize()
    with faulty:
        wf.reduce(x, offsets=bad)
    faulty.synchronize()
    with sound:
        wf.reduce(x)
    wf.synchronize(stream=sound)
    with faulty, pytest.raises(ValueError, match="not run, because of a fault in an earlier reduce"):
        wf.reduce(x)
    with pytest.raises(ValueError, match="negative"):
        wf.repeat(x[:2], -bad, stream=faulty)
    wf.synchronize()


def test_late_faults_and_the_warning_at_exit():
    libraries = os.environ.get("WARPFOLD_TEST_STANDIN")
    if not libraries:
        pytest.skip("WARPFOLD_TEST_STANDIN does not name the directory of the stand-in libraries")
    environment = {**os.environ, "LD_LIBRARY_PATH": libraries, "WARPFOLD_DEVICE": ""}
    script = Path(__file__).with_name("standin_faults.py")
    ended = subprocess.run([sys.executable, script], env=environment, capture_output=True, text=True, check=False)
    assert ended.returncode == 0, ended.stderr
    assert "RuntimeWarning: a fault on cuda:0 was never raised" in ended.stderr
    assert "transform: index 4" in ended.stderr
