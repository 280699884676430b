"""Turns a sparse matrix in a Matrix Market file from coordinates into compressed rows, adding up duplicates.

    python examples/coo_to_csr.py matrix.mtx --device cuda

SciPy reads the file and checks the result.
"""

import argparse
import importlib

import numpy as np
import scipy.io
import scipy.sparse

import warpfold as wf


def coo_to_csr(xp, rows, columns, values, row_count):
    """Gives `data`, `indices` and `indptr` without waiting, so only `indptr[-1]` items of the first two count."""
    stored = xp.empty((), np.int64)
    (rows, indices), data = wf.group_reduce((rows, columns), values, out_count=stored)
    indptr = wf.lower_bound(rows, wf.CountingIterator(0), count=(stored, row_count + 1))
    return data, indices, indptr


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu", help="cuda needs CuPy")
    options = parser.parse_args(arguments)
    coo = scipy.sparse.coo_array(scipy.io.mmread(options.file))

    xp = np if options.device == "cpu" else importlib.import_module("cupy")
    arrays = coo_to_csr(xp, *map(xp.asarray, (coo.row, coo.col, coo.data)), coo.shape[0])
    data, indices, indptr = (array if xp is np else array.get() for array in arrays)
    stored = indptr[-1]

    expected = coo.tocsr()
    np.testing.assert_array_equal(indptr, expected.indptr)
    np.testing.assert_array_equal(indices[:stored], expected.indices)
    np.testing.assert_allclose(data[:stored], expected.data, rtol=0, atol=1e-12 * np.nansum(np.abs(coo.data)))
    print(f"{coo.shape[0]} x {coo.shape[1]}: {coo.nnz} entries, {stored} after merging")
    print("indptr", indptr)
    print("indices", indices[:stored])
    print("data", data[:stored])


if __name__ == "__main__":
    main()
