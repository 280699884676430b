"""Taking other libraries' arrays, and making new ones."""

import array
import ctypes
import gc
import sys
import weakref

import numpy as np
import pytest
from new_arrays import empty_like

import warpfold as wf
from warpfold import _native
from warpfold._arrays import item_types, libraries
from warpfold._native import Array

ADD = _native.builtin(0)
RECORD = np.dtype([("tag", "u1"), ("value", "f8")], align=True)
DTYPES = [each.dtype for each in item_types.PRIMITIVES if each.dtype is not None]


def copy(source, target):
    _native.run(_native.TRANSFORM, None, None, None, Array(source).flat(), Array(target).flat())


def items(source):
    """The items of a host array, as a kernel reads them."""
    result = np.zeros(Array(source).size, np.int32)
    copy(source, result)
    return result.tolist()


def fill(target):
    _native.run(_native.FILL, None, None, None, target, _native.constant(item_types.I32, np.int32(7)))


def frozen(values):
    values.flags.writeable = False
    return values


class OnlyDLPack:
    def __init__(self, inner):
        self.__dlpack__, self.__dlpack_device__ = inner.__dlpack__, inner.__dlpack_device__


class LegacyDLPack(OnlyDLPack):
    def __init__(self, inner):
        super().__init__(inner)
        self.__dlpack__ = lambda stream: inner.__dlpack__(stream=stream)


class EditedDLPack(OnlyDLPack):
    """Lets `edit` change the 64-bit words of NumPy's DLManagedTensorVersioned."""

    VERSION, DATA, DTYPE, BYTE_OFFSET = 0, 4, 6, 9

    def __init__(self, inner, edit):
        super().__init__(inner)
        capsule = inner.__dlpack__(max_version=(1, 0))
        get_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
            ("PyCapsule_GetPointer", ctypes.pythonapi)
        )
        edit((ctypes.c_uint64 * 10).from_address(get_pointer(capsule, b"dltensor_versioned")))
        self.__dlpack__ = lambda **_: capsule


class Interface:
    def __init__(self, **entries):
        self.__cuda_array_interface__ = {"shape": (0,), "typestr": "<i4", "data": (0, False), "version": 3, **entries}


def test_facts_of_a_view(library):
    whole = library.array(np.zeros((4, 6), np.int32))
    part = whole[1:, ::2]
    seen = Array(part)
    assert seen.owner is part
    assert (seen.library, seen.device) == (library.name, 0 if library.is_gpu else _native.CPU)
    assert (seen.type, seen.shape, seen.strides, seen.size) == (item_types.I32, (3, 3), (24, 8), 9)
    assert seen.address == Array(whole).address + 24
    assert not seen.readonly
    assert (seen.stream is not None) == library.is_gpu


def test_every_dtype_is_recognised_and_can_be_made(library):
    for dtype in DTYPES:
        like = Array(library.array(np.zeros(2, dtype)))
        assert like.type.dtype == dtype
        for shape in [(), (0,), (2, 3)]:
            made = Array(empty_like(like, like.type, shape).owner)
            assert (made.library, made.device, made.type, made.shape) == (like.library, like.device, like.type, shape)


def test_a_type_that_the_library_cannot_hold(library):
    with pytest.raises(TypeError, match="cannot hold items of type int128"):
        empty_like(Array(library.array(np.zeros(1))), item_types.I128, (1,))


def test_work_reaches_the_arrays_own_memory(library):
    source, target = library.array(np.arange(10, dtype=np.int32)), library.array(np.zeros(8, np.int32))
    copy(source[::3], target[1::2])
    assert library.host(target).tolist() == [0, 0, 0, 3, 0, 6, 0, 9]


def test_records(library):
    values = np.array([(1, 0.5), (2, 0.25)], RECORD)
    source = library.array(values)
    target = empty_like(Array(source), item_types.from_dtype(RECORD), (2,)).owner
    copy(source, target)
    assert library.host(target).tolist() == values.tolist()


def test_empty_arrays(library):
    total = library.array(np.ones(1, np.int32))
    nothing = Array(library.array(np.zeros(0, np.int32))).flat()
    _native.run(_native.REDUCE, None, None, None, nothing, Array(total).flat(), ADD)
    assert library.host(total).tolist() == [0]


def test_flat_needs_one_stride():
    grid = np.arange(24, dtype=np.int32).reshape(4, 6)
    zero_strides = np.broadcast_to(np.int32(3), (2, 3))
    for view in [grid, grid[:, 2], grid[::-1, ::-1], grid[:, ::2], grid[1:2, 1:3], grid[:0, :2], zero_strides]:
        assert items(view) == view.ravel().tolist()
    assert items(np.array(5, np.int32)) == [5]
    assert Array(grid.T).flat() is None
    assert Array(grid.T).flat(True).length == 24
    assert Array(grid[:, :2]).flat(True) is None


def test_items_are_broadcast_and_reordered():
    view = np.arange(60, dtype=np.int32).reshape(3, 4, 5)[::-1, None, 1, ::2]
    out = np.zeros((3, 2, 3, 4), np.int32)
    _native.run(_native.TRANSFORM, None, None, None, Array(view).items((2, 3, 4, 3), (3, 0, 1, 2)), Array(out).items())
    assert out.tolist() == np.broadcast_to(view, (2, 3, 4, 3)).transpose(3, 0, 1, 2).tolist()


def test_items_that_one_stride_walks_select_the_kernel_of_a_row():
    grid = np.zeros((2, 3, 4), np.int32)
    row, turned = Array(grid.ravel()).items().key, Array(grid.transpose(2, 0, 1))
    assert turned.items(None, _native.shared_order(turned.shape, turned)).key == row
    assert Array(grid[:1, ::-1, ::-2]).items().key == Array(grid[0, 0, :1]).items((5, 6)).key == row
    assert turned.items().key == Array(grid[0, :, :2]).items().key != row


def test_items_stay_inside_the_array():
    array = Array(np.zeros((2, 1), np.int32))
    for shape in [(3, 1), (2,), (2, -1), (1 << 40, 2, 1 << 40)]:
        with pytest.raises(ValueError, match="broadcast to"):
            array.items(shape)
    for axes in [(0,), (0, 0), (0, 2), (-1, 0)]:
        with pytest.raises(ValueError, match="not an order"):
            array.items(None, axes)
    with pytest.raises(ValueError, match="past the limit of 64"):
        array.items((1,) * 63 + (2, 1))


def test_buffers():
    assert items(array.array("i", [1, 2, 3])) == [1, 2, 3]
    assert items((ctypes.c_int32 * 2)(4, 5)) == [4, 5]
    assert items(memoryview(array.array("i", range(6)))[::-2]) == [5, 3, 1]
    assert Array(b"abc").readonly
    growable = bytearray(4)
    held = Array(growable)
    assert (held.library, held.type, held.readonly) == ("other", item_types.U8, False)
    with pytest.raises(BufferError):
        growable.extend(bytes(1000))


@pytest.mark.parametrize("wrap", [OnlyDLPack, LegacyDLPack])
def test_dlpack(wrap):
    values = np.arange(10, dtype=np.int32)
    copy(wrap(values[:4:-1]), wrap(values[:5]))
    assert values.tolist() == [9, 8, 7, 6, 5, 5, 6, 7, 8, 9]
    for dtype in DTYPES:
        assert Array(wrap(np.zeros(1, dtype))).type.dtype == dtype


def test_dlpack_details():
    def move_into_offset(words):
        words[EditedDLPack.DATA] -= 8
        words[EditedDLPack.BYTE_OFFSET] = 8

    def from_the_future(words):
        words[EditedDLPack.VERSION] = 2

    def two_lanes(words):
        words[EditedDLPack.DTYPE] += 1 << 48

    values = np.arange(4, dtype=np.int32)
    assert Array(EditedDLPack(values, move_into_offset)).address == values.ctypes.data
    assert Array(OnlyDLPack(frozen(values.copy()))).readonly
    with pytest.raises(TypeError, match="version 2"):
        Array(EditedDLPack(values, from_the_future))
    with pytest.raises(TypeError, match="2 lanes"):
        Array(EditedDLPack(values, two_lanes))
    elsewhere = OnlyDLPack(values)
    elsewhere.__dlpack_device__ = lambda: (10, 0)
    with pytest.raises(TypeError, match="device type 10"):
        Array(elsewhere)


def test_dlpack_on_the_gpu(gpu):
    cupy = pytest.importorskip("cupy")
    source, target = cupy.arange(4, dtype=np.int32), cupy.zeros(4, np.int32)
    seen = Array(OnlyDLPack(source))
    assert (seen.device, seen.stream) == (0, 1)
    copy(OnlyDLPack(source), Interface(**target.__cuda_array_interface__))
    assert target.tolist() == [0, 1, 2, 3]


def test_the_cuda_array_interface():
    seen = Array(Interface(shape=(0, 3), stream=2, data=(0, True)))
    assert (seen.shape, seen.strides, seen.stream, seen.readonly) == ((0, 3), (12, 4), 2, True)
    assert Array(Interface(version=2)).stream is None
    assert Array(Interface(typestr=RECORD.str, descr=RECORD.descr)).type is item_types.from_dtype(RECORD)
    for entries, error, message in [
        ({"mask": Interface()}, TypeError, "masked"),
        ({"shape": (1,)}, ValueError, "no memory"),
        ({"shape": (-1,)}, ValueError, "negative"),
        ({"strides": (4, 4)}, ValueError, "do not match"),
    ]:
        with pytest.raises(error, match=message):
            Array(Interface(**entries))


def test_jax_arrays_are_inputs():
    jax = pytest.importorskip("jax")
    for place in {jax.devices()[0], jax.devices("cpu")[0]}:
        source = jax.device_put(np.arange(4, dtype=np.int32), place)
        seen = Array(source)
        assert (seen.library, seen.readonly) == ("jax", True)
        assert (seen.device == _native.CPU) == (place.platform == "cpu")
        if seen.device != _native.CPU:
            pytest.importorskip("cupy")
        target = empty_like(seen, seen.type, (4,)).owner
        copy(source, target)
        assert target.tolist() == [0, 1, 2, 3]
    assert Array(jax.device_put(np.zeros(2, jax.numpy.bfloat16))).type is item_types.BF16
    with pytest.raises(TypeError, match="being traced"):
        jax.eval_shape(Array, np.zeros(2))


@pytest.mark.parametrize("library", ["torch-cpu", "torch-cuda"], indirect=True)
def test_tensors(library):
    torch = sys.modules["torch"]
    halves = library.array(np.array([1.5, -2], np.float32)).bfloat16()
    target = empty_like(Array(halves), item_types.BF16, (2,)).owner
    copy(halves, target)
    assert (target.dtype, target.tolist()) == (torch.bfloat16, [1.5, -2])
    numbers = library.array(np.ones(2, np.complex64))
    for tensor, error, message in [
        (torch.nn.Parameter(halves), ValueError, "requires gradients"),
        (numbers.conj(), ValueError, "conjugated"),
        (numbers.conj().imag, ValueError, "negated"),
        (numbers.to_sparse(), TypeError, "sparse"),
        (numbers.to("meta"), TypeError, "'meta'"),
        (torch.empty(1, dtype=torch.float8_e5m2), TypeError, "float8_e5m2 is not supported"),
    ]:
        with pytest.raises(error, match=message):
            Array(tensor)


@pytest.mark.parametrize("value", [1, 2.0, "text", None, [1], (1,), np.float32(1), np.ndarray, object(), len])
def test_what_is_not_an_array(value):
    assert not _native.is_array(value)
    with pytest.raises(TypeError, match="expected an array"):
        Array(value)


def test_a_list_or_a_misplaced_operator_gets_advice():
    with pytest.raises(TypeError, match="asarray"):
        wf.sort([3, 1, 2])
    with pytest.raises(TypeError, match="swapped"):
        wf.transform(np.arange(3), lambda v: v + 1)


def test_what_is_an_array():
    assert all(map(_native.is_array, [np.array(1), bytearray(1), Interface(), OnlyDLPack(np.zeros(1))]))


@pytest.mark.parametrize(
    ("value", "error", "message"),
    [
        (np.ma.masked_array([1, 2], [0, 1]), TypeError, "masked"),
        (np.zeros(2, ">i4"), TypeError, "byte order"),
        (np.zeros(2, object), TypeError, "not supported"),
        (np.zeros(2, "u1,f8"), TypeError, "align=True"),
        (np.zeros(9, np.uint8)[1:].view(np.int32), ValueError, "not aligned to 4 bytes"),
        (np.zeros(2, "i4,u1")["f0"], ValueError, "not aligned to 4 bytes"),
    ],
)
def test_unusable_arrays(value, error, message):
    with pytest.raises(error, match=message):
        Array(value)


def test_read_only_arrays_are_never_written():
    locked, free = Array(frozen(np.zeros(2, np.int32))).flat(), np.zeros(2, np.int32)
    indices = Array(frozen(np.array([1]))).flat()
    for target in [
        locked,
        locked.reverse().offset(1).take(1),
        locked.output_map(_native.builtin(19)),
        locked.permutation(indices),
        _native.zip(Array(free).flat(), locked),
    ]:
        with pytest.raises(ValueError, match="read-only"):
            fill(target)
    fill(Array(free).flat().permutation(indices))
    assert free.tolist() == [0, 7]


def test_devices_do_not_mix():
    host, on_gpu = Array(np.zeros(0, np.int32)), Array(Interface())
    stateful = _native.function(item_types.I32, "f", [item_types.I32], "").with_state(
        item_types.I32, bytes(4), (on_gpu,)
    )
    for attempt in [
        lambda: _native.zip(host.flat(), on_gpu.flat()),
        lambda: host.flat().map(stateful),
        lambda: copy(host.owner, on_gpu.owner),
        lambda: _native.run(_native.TRANSFORM, 0, None, None, host.flat(), host.flat()),
        lambda: _native.run(_native.TRANSFORM, None, None, on_gpu, host.flat(), host.flat()),
    ]:
        with pytest.raises(ValueError, match="different devices"):
            attempt()


def test_a_missing_gpu_is_named_before_a_missing_library():
    with pytest.raises(RuntimeError, match="CUDA"):
        libraries.result_library(200, item_types.I32, bool)
    assert libraries.result_library(_native.CPU, item_types.I32, bool) == ("numpy", _native.CPU)


@pytest.mark.parametrize("wrap", [lambda values: values, memoryview, OnlyDLPack, LegacyDLPack])
def test_an_iterator_keeps_its_array_alive_and_no_longer(wrap):
    values = np.zeros(4)
    alive = weakref.ref(values)
    iterator = Array(wrap(values)).flat().reverse()
    del values
    assert alive() is not None
    del iterator
    assert alive() is None


def test_cycles_are_collected():
    owner = Interface()
    owner.iterator = Array(owner).flat()
    alive = weakref.ref(owner)
    del owner
    gc.collect()
    assert alive() is None
