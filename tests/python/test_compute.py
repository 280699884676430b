"""The faces that follow cuda.compute and cuda.parallel.experimental."""

import ctypes
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from warpfold import compute
from warpfold.compute import OpKind, types
from warpfold.parallel import experimental

HOST = np.random.default_rng(4).integers(0, 100, 50_001, "i4")
ZERO = np.zeros(1, "i4")


def add(a, b):
    return a + b


def sum_of(library, x):
    return {"d_in": x, "d_out": library.array(ZERO), "op": add, "h_init": ZERO}


def test_one_shot_forms(library):
    x, out, n = library.array(HOST), library.array(np.zeros_like(HOST)), len(HOST)
    assert compute.reduce_into(d_in=x, d_out=out, num_items=n - 1, op=add, h_init=np.array([5, 9], "i4")) is None
    assert library.host(out)[:2].tolist() == [5 + HOST[:-1].sum(), 0]
    compute.reduce_into(d_in=x, d_out=out, num_items=0, op=add, h_init=np.array(7, "i4"))
    assert library.host(out)[0] == 7
    compute.inclusive_scan(d_in=x, d_out=out, op=OpKind.PLUS, num_items=n)
    assert_array_equal(library.host(out), HOST.cumsum())
    compute.exclusive_scan(d_in=x, d_out=out, op=add, init_value=library.array(ZERO + 3), num_items=n)
    assert_array_equal(library.host(out), 3 + HOST.cumsum() - HOST)
    compute.unary_transform(d_in=x, d_out=out, op=lambda v: v / 2, num_items=n)
    assert_array_equal(library.host(out), HOST // 2)
    compute.binary_transform(d_in1=out, d_in2=compute.CountingIterator(0), d_out=out, op=add, num_items=n)
    assert_array_equal(library.host(out), HOST // 2 + np.arange(n))


def test_object_forms(library, compiles):
    x, out, n = library.array(HOST), library.array(np.zeros_like(HOST)), len(HOST)
    folds = [
        (compute.make_reduce_into, {"op": add, "h_init": ZERO}, [HOST.sum()]),
        (compute.make_inclusive_scan, {"op": OpKind.PLUS, "init_value": None}, HOST.cumsum()),
        (compute.make_exclusive_scan, {"op": add, "init_value": ZERO}, HOST.cumsum() - HOST),
    ]
    for make, rest, expected in folds:
        built = make(d_in=library.array(ZERO), d_out=library.array(ZERO), **rest)
        compiled, before = compiles.count, library.host(out)
        size = built(temp_storage=None, d_in=x, d_out=out, num_items=n, **rest)
        assert_array_equal(library.host(out), before)
        scratch = library.array(np.full(size, 255, "u1"))
        assert built(temp_storage=scratch, d_in=x, d_out=out, num_items=n, **rest) == size > 0
        assert_array_equal(library.host(out)[: len(expected)], expected)
        assert compiles.count == compiled

    unary = {"d_in": x, "d_out": out, "op": OpKind.NEGATE}
    assert compute.make_unary_transform(**unary)(**unary, num_items=n) is None
    assert_array_equal(library.host(out), -HOST)
    binary = {"d_in1": x, "d_in2": compute.ConstantIterator(np.int32(3)), "d_out": out, "op": OpKind.MODULUS}
    compute.make_binary_transform(**binary)(**binary, num_items=n)
    assert_array_equal(library.host(out), HOST % 3)


def test_equal_requests_give_one_object(device):
    def adding(extra):
        return lambda a, b: a + b + extra

    request = sum_of(device, device.array(HOST))
    built = compute.make_reduce_into(**request)
    assert compute.make_reduce_into(**sum_of(device, device.array(ZERO))) is built
    assert compute.make_reduce_into(**request | {"op": OpKind.PLUS}) is not built
    closures = [compute.make_reduce_into(**request | {"op": adding(extra)}) for extra in (1, 2, 0.5)]
    assert closures[0] is closures[1] is not closures[2]
    compute.clear_all_caches()
    assert compute.make_reduce_into(**request) is not built
    built(temp_storage=device.array(np.zeros(1 << 20, "u1")), num_items=3, **request)
    assert device.host(request["d_out"]) == HOST[:3].sum()


def test_a_built_object_checks_its_calls(device):
    request = sum_of(device, device.array(HOST))
    built = compute.make_reduce_into(**request)
    call = request | {"temp_storage": device.array(np.zeros(1 << 20, "u1")), "num_items": 1}
    for error, message, change in [
        (TypeError, "dtype mismatch", {"d_in": device.array(np.ones(1, "f4"))}),
        (TypeError, "dtype mismatch", {"h_init": np.ones(1, "i8")}),
        (ValueError, "'op'", {"op": lambda a, b: a * b}),
        (ValueError, "'d_in'", {"d_in": compute.CountingIterator(np.int32(1))}),
        (ValueError, "50002", {"num_items": len(HOST) + 1}),
    ]:
        with pytest.raises(error, match=message):
            built(**call | change)
    assert device.host(request["d_out"]) == 0


def test_threads_share_an_object(device):
    def total(start):
        request = sum_of(device, compute.CountingIterator(np.int32(start)))
        built = compute.make_reduce_into(**request)
        size = built(temp_storage=None, num_items=1000, **request)
        built(temp_storage=device.array(np.zeros(size, "u1")), num_items=1000, **request)
        return device.host(request["d_out"])[0]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(total, range(8))) == [sum(range(start, start + 1000)) for start in range(8)]


def test_structs_and_output_iterators(device):
    @compute.gpu_struct
    class Mean:
        count: np.uint8
        total: np.float64

    def merge(a, b):
        return Mean(a.count + b.count, a.total + b.total)

    def finish(mean: Mean):
        return mean.total / mean.count

    x, out = device.array(np.array([(1, 0.5), (2, 0.25)], Mean.dtype)), device.array(np.zeros(1))
    call = {"num_items": 2, "op": merge, "h_init": Mean(0, 0)}
    compute.reduce_into(d_in=x, d_out=compute.TransformOutputIterator(out, finish), **call)
    assert device.host(out) == 0.25
    with pytest.raises(TypeError, match="reduce_into dtype mismatch: input dtype"):
        compute.reduce_into(d_in=out, d_out=x, **call)
    with pytest.raises(TypeError, match="reduce_into dtype mismatch: output dtype"):
        compute.reduce_into(d_in=x, d_out=out, **call)
    with pytest.raises(ValueError, match="annotation"):
        compute.TransformOutputIterator(out, lambda mean: 0)


def test_layouts_and_conversions(device):
    host = HOST[:12].reshape(3, 4)
    x, out = device.array(host), device.array(np.zeros(12, "i4"))
    compute.inclusive_scan(d_in=x.T, d_out=out, op=OpKind.PLUS, num_items=12)
    assert_array_equal(device.host(out), host.cumsum())
    narrow = device.array(np.full(2, 7, "i2"))
    compute.reduce_into(d_in=x[:, :2], d_out=narrow, num_items=6, op=OpKind.PLUS, h_init=ZERO)
    assert device.host(narrow).tolist() == [host[:, :2].sum(), 7]


def test_bad_calls():
    def stream(answer):
        return {"stream": SimpleNamespace(__cuda_stream__=lambda: answer)}

    call = {"d_in": HOST, "d_out": ZERO.copy(), "op": add, "h_init": ZERO, "num_items": 1}
    for error, message, change in [
        (TypeError, "h_init", {"h_init": None}),
        (TypeError, "initial value", {"h_init": 0}),
        (TypeError, "does not implement the '__cuda_stream__' protocol", {"stream": 0}),
        (TypeError, "could not obtain __cuda_stream__ protocol version and handle", stream(None)),
        (TypeError, "invalid stream handle", stream((0, None))),
        (TypeError, "version", stream((1, 0))),
        (ValueError, "STATELESS", {"op": OpKind.STATELESS}),
        (ValueError, "needs OpKind.PLUS", {"determinism": compute.Determinism.GPU_TO_GPU}),
    ]:
        with pytest.raises(error, match=message):
            compute.reduce_into(**call | change)
    with pytest.raises(TypeError, match="positional"):
        compute.reduce_into(*call.values())
    with pytest.raises(ValueError, match="init"):
        compute.exclusive_scan(d_in=HOST, d_out=ZERO.copy(), op=add, init_value=None, num_items=1)


def test_descriptors_and_adapters():
    pair = types.struct({"a": types.uint8, "b": types.float64}, name="Pair")
    assert (pair.size, pair.alignment) == (16, 8)
    assert pair == types.from_numpy_dtype(pair.dtype)
    assert types.int32.pointer() == types.pointer(types.from_numpy_dtype(np.int32))
    assert types.to_ctypes_type(types.float32) is ctypes.c_float
    assert ctypes.sizeof(types.to_ctypes_type(pair)) == 16
    assert isinstance(compute.op.make_op_adapter(add), compute.op.OpAdapter)
    with pytest.raises(TypeError, match="int"):
        compute.op.make_op_adapter(3)


def test_december_2024_form(library):
    iterators = experimental.iterators
    x, out = library.array(HOST), library.array(ZERO)
    for source, count, expected in [
        (x, None, HOST.sum()),
        (iterators.CacheModifiedInputIterator(x, modifier="stream"), 5, HOST[:5].sum()),
        (iterators.TransformIterator(lambda v: 2 * v, iterators.CountingIterator(offset=np.int32(1))), 3, 12),
    ]:
        reducer = experimental.reduce_into(source, out, add, ZERO)
        size = reducer(None, source, out, count, ZERO)
        reducer(library.array(np.zeros(size, "u1")), source, out, count, ZERO)
        assert library.host(out) == expected
    with pytest.raises(ValueError, match="num_items"):
        reducer(None, source, out, None, ZERO)
    with pytest.raises(TypeError, match="dtype"):
        reducer(None, source, out, 3, np.zeros(1))
    with pytest.raises(NotImplementedError, match="stream"):
        iterators.CacheModifiedInputIterator(x, "global")
