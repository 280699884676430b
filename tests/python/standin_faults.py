"""Late faults on the stand-in driver, ending with one that nobody collects."""

import numpy as np
import pytest
from standin_arrays import on_device
from standin_driver import new_stream

import warpfold as wf
from warpfold import compute

x, lengths = on_device(np.arange(4)), on_device(np.array([1, -1, 1, 1]))
out, side = on_device(np.zeros(4, np.int64)), new_stream()


def gather(stream=None):
    wf.transform("identity", wf.PermutationIterator(x, wf.CountingIterator(1)), out=out, stream=stream)


gather(side)
wf.synchronize(stream=0)
with pytest.raises(IndexError, match=r"^transform: index 4"):
    wf.synchronize()

gather()
with pytest.raises(IndexError, match="not run, because of a fault in an earlier transform"):
    gather()

beyond = wf.PermutationIterator(x, wf.CountingIterator(1))
compute.unary_transform(d_in=beyond, d_out=out, op=compute.OpKind.IDENTITY, num_items=4)
with pytest.raises(IndexError, match=r"^transform: not run, because of a fault in an earlier unary_transform: index 4"):
    gather()

for stream in (None, side):
    with pytest.raises(ValueError, match=r"^repeat: item 1 of 'lengths' is negative"):
        wf.repeat(x, lengths, stream=stream)
wf.synchronize()
gather()
