"""A running maximum with the installed package.

usage: with_package.py numpy|cupy
"""

import importlib
import importlib.metadata
import importlib.resources
import sys

import numpy as np

import warpfold

library = importlib.import_module(sys.argv[1])
numbers = np.arange(100_000) + np.random.default_rng(1).integers(100, size=100_000)
maxima = warpfold.scan(library.asarray(numbers), lambda a, b: a if a > b else b)
assert isinstance(maxima, library.ndarray)
assert maxima.tolist() == np.maximum.accumulate(numbers).tolist()
assert warpfold.__version__ == importlib.metadata.version("warpfold")
assert importlib.resources.files(warpfold).joinpath("py.typed").is_file()
print(f"scan with {library.__name__}, by {warpfold.__file__}")
