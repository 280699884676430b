"""The package as a whole: its names and its settings."""

import gc
import os
import signal
import subprocess
import sys

import numpy as np
import pytest

import warpfold as wf
from warpfold._runtime.tuples import NamedTuple


def test_exported_names_exist():
    assert all(hasattr(wf, name) for name in wf.__all__)
    assert issubclass(wf.TranslationError, TypeError)
    assert not hasattr(wf, "missing")


def test_importing_loads_no_other_library():
    program = "import sys, warpfold.compute; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], check=True, capture_output=True, text=True).stdout.split()
    assert "warpfold.compute" in loaded
    assert not {"cupy", "torch", "numba", "jax"} & set(loaded)
    assert not {"warpfold._operators.translate.program", "warpfold._calls.trial.attempts"} & set(loaded)


def test_the_command():
    def run(*words):
        return subprocess.run([sys.executable, "-m", "warpfold", *words], check=False, capture_output=True, text=True)

    assert run("--version").stdout == f"warpfold {wf.__version__}\n"
    refused = run("tune", "--device", "cpu")
    assert refused.returncode == 1
    assert "only a GPU" in refused.stderr
    assert run("caché").returncode == 2


def test_the_command_ends_quietly_when_its_reader_has_gone():
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as pipe:
        command = [sys.executable, "-m", "warpfold", "--help"]
        ended = subprocess.run(command, check=False, stdout=pipe, stderr=subprocess.PIPE)
    assert (ended.returncode, ended.stderr) == (-signal.SIGPIPE, b"")


def test_settings(tmp_path, compiles):
    lines = []
    wf.set_log_function(lines.append)
    wf.configure(dump_dir=tmp_path, cache_size=0)
    try:
        assert wf.reduce(np.arange(4, dtype="u2"), "or") == 3
    finally:
        wf.configure(dump_dir=None, cache_size=None)
    assert any(line.startswith("compile") for line in lines)
    assert list(tmp_path.iterdir())
    assert wf.describe_device("cpu")
    with pytest.raises(TypeError, match="'thread'"):
        wf.configure(thread=1)
    with pytest.raises(ValueError, match="many"):
        wf.configure(threads="many")


def test_a_named_tuple_survives_a_collection_at_its_first_use():
    class Collecting(type):
        def __setattr__(cls, name, value):
            gc.collect()
            super().__setattr__(name, value)

    class Pair(NamedTuple, metaclass=Collecting):
        left: int
        right: int = 2

    assert Pair(1)._replace(right=3) == (1, 3)
