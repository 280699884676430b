"""Arrays that are made as a call's results are."""

import sys

from warpfold import _native
from warpfold._arrays import libraries


def empty_like(like, kind, shape, axes=None):
    library, device = libraries.result_library(like, kind, sys.modules.__contains__)
    if library == "numba":
        return libraries.empty_numba(like, kind, shape, axes)
    return _native.empty(library, device, kind, shape, axes)
