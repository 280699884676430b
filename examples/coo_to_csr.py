"""Turns a sparse matrix in a Matrix Market file from coordinates into compressed rows, adding up duplicates.

SciPy reads the file.
"""

from pathlib import Path
from types import ModuleType

import numpy as np
import scipy.io
import scipy.sparse

import warpfold as wf
from common import Array, argument_parser, array_library, blaming, show_arrays


def coo_to_csr(xp: ModuleType, rows: Array, columns: Array, values: Array, row_count: int) -> tuple[Array, ...]:
    """Gives `data`, `indices` and `indptr` without waiting, so only `indptr[-1]` items of the first two count."""
    stored = xp.empty((), np.int64)
    (rows, indices), data = wf.group_reduce((rows, columns), values, out_count=stored)
    indptr = wf.lower_bound(rows, wf.CountingIterator(0), count=(stored, row_count + 1))
    return data, indices, indptr


def main() -> None:
    parser = argument_parser(__doc__, saves_arrays=True)
    parser.add_argument("file", type=Path)
    options = parser.parse_args()
    xp = array_library(options.device)
    with blaming(options.file):
        options.file.stat()  # SciPy would call a missing file malformed
        coo = scipy.sparse.coo_array(scipy.io.mmread(options.file))

    data, indices, indptr = coo_to_csr(xp, xp.asarray(coo.row), xp.asarray(coo.col), xp.asarray(coo.data), coo.shape[0])
    stored = int(indptr[-1])
    show_arrays(options.output, indptr=indptr, indices=indices[:stored], data=data[:stored])


if __name__ == "__main__":
    main()
