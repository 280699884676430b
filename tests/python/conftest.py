"""Fixtures for every test: array libraries, a count of compiles, and a kernel cache apart from the user's."""

import functools
import importlib
import os
import shutil
import tempfile
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pytest

from warpfold import _native

WF_SETTING_CACHE_DIR = 3
WF_SETTING_DEBUG = 5

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
if not hasattr(np, "row_stack"):
    np.row_stack = np.vstack  # numba-cuda still looks it up


def pytest_configure(config):
    """Runs that name a WARPFOLD_CACHE_DIR share it; others get their own."""
    if "WARPFOLD_CACHE_DIR" not in os.environ:
        directory = os.environ["WARPFOLD_CACHE_DIR"] = tempfile.mkdtemp(prefix="warpfold-tests-")
        config.add_cleanup(lambda: shutil.rmtree(directory))
        _native.set_setting(WF_SETTING_CACHE_DIR, directory)


def _record_skip(report):
    """For scripts/check-skips.py, by test function."""
    path = os.environ.get("WARPFOLD_TEST_SKIPS")
    if not path or not report.skipped:
        return
    reason = "expected to fail" if hasattr(report, "wasxfail") else report.longrepr[2].removeprefix("Skipped: ")
    first_line = reason.partition("\n")[0]
    function = os.path.basename(report.nodeid.partition("[")[0])
    with open(path, "a") as skips:
        skips.write(f"{os.environ.get('WARPFOLD_TEST_RUN', 'python')} | {function} | {first_line}\n")


def pytest_collectreport(report):
    _record_skip(report)


def pytest_runtest_logreport(report):
    _record_skip(report)


class Library(NamedTuple):
    name: str  # as `_native.Array.library` has it
    is_gpu: bool
    array: Callable[[np.ndarray], Any]  # a writable copy
    host: Callable[[Any], np.ndarray]  # a copy, after waiting for the device


@functools.cache
def _why_no_gpu():
    try:
        _native.describe_device(0)
    except RuntimeError as error:
        return f"no GPU: {error}"
    return None


@pytest.fixture
def gpu():
    """Skips the test without a GPU."""
    if reason := _why_no_gpu():
        pytest.skip(reason)


def _numpy():
    return Library("numpy", False, np.array, np.array)


def _torch(device):
    torch = pytest.importorskip("torch")
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("this PyTorch has no CUDA")

    def array(host):
        if host.dtype.names:
            pytest.skip("PyTorch has no structured dtypes")
        return torch.from_numpy(np.array(host)).to(device)

    return Library("torch", device == "cuda", array, lambda tensor: tensor.cpu().numpy().copy())


def _cupy():
    cupy = pytest.importorskip("cupy")

    def array(host):
        made = cupy.empty(host.shape, host.dtype)
        made.set(np.array(host, order="C"))
        return made

    return Library("cupy", True, array, lambda array: array.get())


def _numba():
    pytest.importorskip("numba_cuda")
    cuda = importlib.import_module("numba.cuda")
    return Library("numba", True, lambda host: cuda.to_device(np.array(host)), lambda array: array.copy_to_host())


_ON_CPU = {"numpy": _numpy, "torch-cpu": lambda: _torch("cpu")}
_ON_GPU = {"cupy": _cupy, "torch-cuda": lambda: _torch("cuda"), "numba": _numba}


def _open(request):
    if request.param in _ON_GPU:
        request.getfixturevalue("gpu")
    return (_ON_CPU | _ON_GPU)[request.param]()


@pytest.fixture(params=[*_ON_CPU, *_ON_GPU])
def library(request):
    """Each library whose arrays can be written, on each device."""
    return _open(request)


@pytest.fixture(params=["numpy", "cupy"])
def device(request):
    """One library for each device."""
    return _open(request)


class Allocated(NamedTuple):
    count: int
    size: int  # in bytes, as they were asked for


@pytest.fixture
def allocated(library):
    """A function that sums up the allocations of CuPy, or of PyTorch on the GPU, so far."""
    if library.name == "torch":
        statistics = importlib.import_module("torch").cuda.memory_stats
        yield lambda: Allocated(*map(statistics().get, ["allocation.all.allocated", "requested_bytes.all.allocated"]))
        return
    cupy, sizes = importlib.import_module("cupy"), []
    with cupy.cuda.using_allocator(lambda size: sizes.append(size) or cupy.get_default_memory_pool().malloc(size)):
        yield lambda: Allocated(len(sizes), sum(sizes))


class Compiles:
    """`count` is the kernels built so far, whether by the compiler or from the disk cache; `lines` is the whole log."""

    def __init__(self):
        self.lines = []

    @property
    def count(self):
        return sum(
            line.startswith("compile ") or (line.startswith("cache hit") and ": disk" in line) for line in self.lines
        )


@pytest.fixture
def compiles():
    """Starts with no kernels loaded, so that counts do not depend on earlier tests."""
    counter = Compiles()
    before = os.environ.get("WARPFOLD_DEBUG", "")
    _native.unload_kernels()
    _native.set_log_function(counter.lines.append)
    _native.set_setting(WF_SETTING_DEBUG, f"{before},log".lstrip(","))
    yield counter
    _native.set_setting(WF_SETTING_DEBUG, before)
    _native.set_log_function(None)


@pytest.fixture
def checking():
    """Turns on WARPFOLD_DEBUG=check."""
    _native.set_setting(WF_SETTING_DEBUG, "check")
    yield
    _native.set_setting(WF_SETTING_DEBUG, os.environ.get("WARPFOLD_DEBUG"))
