"""What the extension does itself at the edges of a call: reading arrays, making results, and reading counts."""

import itertools
import sys

import numpy as np
import pytest
from new_arrays import empty_like

import warpfold as wf
from warpfold import _native
from warpfold._arrays import readers
from warpfold._arrays.item_types import F32, I16, I64
from warpfold._native import CPU, Array

tensors = pytest.mark.parametrize("library", ["torch-cpu", "torch-cuda"], indirect=True)


def facts(array):
    """Without the strides that lead to no item."""
    steps = [stride for stride, length in zip(array.strides, array.shape, strict=True) if length > 1]
    place = (array.address, array.device, steps) if array.size else None
    return array.library, array.type, array.shape, array.size, array.readonly, array.stream, place


def python_calls(action):
    """The package's functions that it calls the second time."""
    action()
    calls = []
    sys.setprofile(lambda frame, event, _: calls.append(frame.f_code) if event == "call" else None)
    try:
        action()
    finally:
        sys.setprofile(None)
    return [code.co_name for code in calls if code.co_filename.startswith(wf.__path__[0])]


@pytest.mark.parametrize("shape", [(), (5,), (2, 3), (3, 0), (4, 2, 3), (2, 1, 3)])
def test_a_new_array_is_as_its_library_describes_it(library, shape):
    like = Array(library.array(np.zeros(1)))
    for axes in [None, *itertools.permutations(range(len(shape)))]:
        made = empty_like(like, I16, shape, axes)
        assert type(made.owner) is type(like.owner)
        assert facts(made) == facts(Array(made.owner))
        if made.size:
            order = range(len(shape)) if axes is None else axes
            expected = np.empty([shape[axis] for axis in order], np.int16).transpose(np.argsort(order))
            assert (made.shape, facts(made)[-1][-1]) == (shape, facts(Array(expected))[-1][-1])


def test_a_new_array_owns_its_memory():
    made = _native.empty("numpy", CPU, F32, (2, 3), (1, 0)).owner
    assert (made.flags.owndata, made.flags.f_contiguous, made.flags.c_contiguous) == (True, True, False)


@pytest.mark.parametrize(
    ("request_", "error", "message"),
    [
        (("jax", CPU, F32, (1,)), ValueError, "not a library"),
        (("numpy", 0, F32, (1,)), ValueError, "NumPy has no arrays on device 0"),
        (("numpy", CPU, F32, [1]), TypeError, "tuple"),
        (("numpy", CPU, F32, (-1,)), ValueError, "negative"),
        (("numpy", CPU, F32, (1 << 40, 1 << 40)), ValueError, "does not fit"),
        (("numpy", CPU, F32, (1 << 58,)), MemoryError, "allocate"),
        (("numpy", CPU, F32, (1, 2), (0, 0)), ValueError, "not an order"),
        (("numpy", CPU, F32, (1, 2), (0, 2)), ValueError, "not an order"),
        (("numpy", CPU, F32, (1, 2), (0,)), ValueError, "not an order"),
    ],
)
def test_arrays_that_cannot_be_made(request_, error, message):
    with pytest.raises(error, match=message):
        _native.empty(*request_)


def test_usual_arrays_run_no_python_code(library):
    if library.name == "numba" or (library.name == "torch" and sys.modules["torch"].__version__ < "2.10"):
        pytest.skip("Python reads Numba's arrays, and the tensors of PyTorch before 2.10")
    x = library.array(np.zeros((2, 3), np.float32))
    view, device, items = x[:, ::2], Array(x).device, Array(x).items()
    assert (
        python_calls(lambda: (Array(x), Array(view), _native.run(_native.TRANSFORM, None, None, None, items, items)))
        == []
    )
    assert python_calls(lambda: Array(b"read by its protocol"))
    assert python_calls(lambda: _native.empty(library.name, device, F32, (2, 3), (1, 0))) == []


def test_numpys_fields_agree_with_its_attributes():
    whole = np.arange(24, dtype=np.int16).reshape(2, 3, 4)
    frozen = np.broadcast_to(whole, (5, 2, 3, 4))
    for view in [whole, whole.T, whole[::-1, 1:, ::2], whole[1, 1, 1, ...], whole[:, :0], frozen]:
        _, _, _, kind, address, shape, _, _, readonly, _ = readers.read_declined(readers.NUMPY, view)
        seen = Array(view)
        assert (seen.type, seen.address, seen.shape, seen.readonly) == (kind, address, shape, readonly)
        assert seen.strides == memoryview(view).strides
    assert Array(np.broadcast_arrays(whole, np.zeros(4))[1]).readonly


def test_renamed_fields_are_seen():
    for first in map("a{}".format, range(50)):  # a stale entry is met only where hashes collide
        records = np.zeros(2, [(first, "i4"), ("b", "i4")])
        assert [field.name for field in Array(records).type.fields] == [first, "b"]
        records.dtype.names = ("c", first)
        assert [field.name for field in Array(records).type.fields] == ["c", first]


def test_renaming_the_fields_of_a_result_renames_no_other():
    records = np.zeros(2, [("low", "i4"), ("high", "i4")])
    first, second = (wf.transform("identity", records) for _ in range(2))
    first.dtype.names = ("u", "v")
    assert second.dtype == wf.transform("identity", records).dtype == records.dtype


@tensors
def test_a_tensor_is_read_as_its_subclass_is(library):
    """Subclasses are read through their attributes."""
    torch = sys.modules["torch"]
    subclass = type("Tagged", (torch.Tensor,), {})
    whole = library.array(np.arange(24, dtype=np.int16).reshape(2, 3, 4))
    for view in [
        whole,
        whole.permute(2, 0, 1),
        whole[1:, :, ::2],
        whole[1, 1, 1],
        whole[:, :0],
        whole[0].expand(5, 3, 4),
    ]:
        assert facts(Array(view)) == facts(Array(view.as_subclass(subclass)))
    with pytest.raises(TypeError, match=r"torch\.uint4 is not supported"):
        Array(torch.empty(2, dtype=torch.uint4))


@tensors
def test_a_new_tensor_is_an_ordinary_one(library):
    torch, x = sys.modules["torch"], library.array(np.arange(4))
    sums = wf.scan(x)
    assert (sums._version, sums._base, sums.device) == (0, None, x.device)
    assert wf.scan(x, out=sums)._version == 1
    assert sums.resize_(1000)[:4].tolist() == [0, 1, 3, 6]
    with torch.inference_mode():
        assert wf.scan(x).is_inference()
    with torch.device("meta"):
        assert wf.scan(x).device == x.device


def test_a_tally_is_written_by_a_call(device):
    x = Array(device.array(np.array([7, 8], np.int64)))
    tallies = [_native.tally(x.device, x) for _ in range(100)]
    for position, tally in enumerate(tallies):
        _native.run(_native.TRANSFORM, None, None, None, x.items().offset(position % 2).take(1), tally.items())
    assert [_native.read_tally(tally, None) for tally in tallies] == [7, 8] * 50
    assert (tallies[0].type, tallies[0].shape, tallies[0].device) == (I64, (), x.device)
    with pytest.raises(TypeError, match="not a tally"):
        _native.read_tally(x, None)
