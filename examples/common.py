"""What the Python examples share: their options, reading arrays, and showing results."""

import argparse
import contextlib
import csv
import importlib
import os
import signal
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

import warpfold as wf

Array: TypeAlias = Any  # of NumPy on the CPU, and of CuPy on the GPU


def argument_parser(description: str | None, *, saves_arrays: bool = False) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu", help="default: %(default)s")
    if saves_arrays:
        parser.add_argument("--output", type=Path, metavar="FILE.npz", help="save the arrays instead of printing them")
    return parser


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not positive")
    return int(text)


def array_library(device: str) -> ModuleType:
    if device == "cpu":
        return np
    try:
        wf.describe_device(device)
        return importlib.import_module("cupy")
    except (ImportError, RuntimeError) as error:
        sys.exit(f"--device cuda needs a GPU and CuPy: {error}")


@contextlib.contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Ends the program with one line if the file proves unusable."""
    try:
        yield
    except OSError as error:
        sys.exit(f"{path}: {error.strerror or error}")
    except (ValueError, EOFError, csv.Error) as error:
        sys.exit(f"{path}: {error}")


def read_array(path: Path) -> NDArray[np.float32]:
    """A .npy file, or text with a line for each row and spaces or commas between the numbers."""
    with blaming(path), warnings.catch_warnings(action="ignore"):  # NumPy warns of an empty file
        if path.suffix == ".npy":
            array = np.atleast_1d(np.load(path))
            if not np.can_cast(array.dtype, np.float32, "same_kind"):
                raise ValueError(f"expected real numbers, not {array.dtype}")
            return array.astype(np.float32, copy=False)
        lines = path.read_text("utf-8-sig").splitlines()
        return np.loadtxt(lines, np.float32, delimiter="," if any("," in line for line in lines) else None, ndmin=2)


def show_arrays(output: Path | None, **arrays: Array) -> None:
    on_host = {name: array.get() if hasattr(array, "get") else array for name, array in arrays.items()}
    if output:
        with blaming(output):
            np.savez(output, **on_host)
    else:
        for name, array in on_host.items():
            print(name, np.array2string(array, prefix=f"{name} "))


def show_table(names: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    try:
        writer.writerow(names)
        writer.writerows(rows)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader has had enough, as `head` does
        os._exit(128 + signal.SIGPIPE)
