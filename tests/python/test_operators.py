"""Operators other than Python functions: built-ins by any spelling, C source and LTO-IR."""

import math
import operator

import numpy as np
import pytest

import warpfold
from warpfold import COperator, gpu_struct
from warpfold._arrays import item_types
from warpfold._arrays.item_types import BOOL, F32, F64, I32, I64, U8
from warpfold._operators.binding import OpKind, RawOp, bind, builtin_kind

Affine = gpu_struct({"a": np.int32, "b": np.int32}, "Affine")


@pytest.mark.parametrize(
    ("spellings", "wanted"),
    [
        (["add", np.add, operator.add, OpKind.PLUS], [6, 9, 21]),
        (["mul", np.multiply, operator.mul], [6, 18, 216]),
        (["min", min, np.minimum], [6, 3, 3]),
        (["max", max, np.maximum], [6, 6, 12]),
        (["xor", operator.xor, np.bitwise_xor], [6, 5, 9]),
    ],
)
def test_spellings_of_a_builtin_share_a_kernel(device, compiles, spellings, wanted):
    items = device.array(np.array([6, 3, 12]))
    for op in spellings:
        assert device.host(warpfold.scan(items, op)).tolist() == wanted
    assert compiles.count == 1


def test_kinds_are_numbered_as_the_peer_does():
    assert [OpKind.STATELESS, OpKind.PLUS, OpKind.LOGICAL_NOT, OpKind.MAXIMUM] == [0, 2, 15, 23]
    assert [builtin_kind(each) for each in (2, np.divide, [], "plus")] == [None] * 4


def test_types_of_builtins():
    assert bind("add", (I32, F32), None, None)[1] is F64
    assert bind("sub", (item_types.tuple_of([U8, I32]),), None, None)[1] is I32
    assert bind("lt", (I64, I64), None, None)[1] is BOOL


def test_division_is_cs_by_kind_and_pythons_by_function(device):
    a, b = device.array(np.array([-7, 7])), device.array(np.array([2, 2]))
    for op, wanted in [(OpKind.DIVIDES, [-3, 3]), (operator.floordiv, [-4, 3]), (np.divide, [-3.5, 3.5])]:
        assert device.host(warpfold.transform(op, a, b)).tolist() == wanted


def test_functions_without_bytecode(device):
    items = device.array(np.array([1.5, 6.25]))
    for op, wanted in [(np.floor, [1, 6]), (math.ceil, [2, 7])]:
        assert device.host(warpfold.transform(op, items)).tolist() == wanted


@pytest.mark.parametrize(
    ("op", "parameters", "error", "message"),
    [
        ("plus", (I32, I32), ValueError, "no operator is named 'plus'.*add"),
        (OpKind.STATEFUL, (I32, I32), ValueError, "STATEFUL"),
        (2, (I32, I32), TypeError, "not int"),
        (None, (I32,), TypeError, "not NoneType"),
        ("neg", (I32, I32), TypeError, "neg takes 1"),
        ("add", (item_types.of(Affine),) * 2, TypeError, "struct Affine"),
        ("and", (F32, F32), ValueError, "does not apply to float32"),
        (COperator("int f(int x);", "g"), (I32,), TypeError, "'g' returns"),
        (COperator("int f(int x);", "f", state=[1]), (I32,), TypeError, "not list"),
        (COperator("int f(int x);", "f", state={"t": np.ones(4)[::2]}), (I32,), ValueError, "'t'.*not contiguous"),
    ],
)
def test_refusals(op, parameters, error, message):
    with pytest.raises(error, match=message):
        bind(op, parameters, None, None)


def test_c_knows_structs_by_name(device):
    compose = COperator(
        "#include <stdint.h>\nAffine compose(struct Affine f, Affine g) {\n"
        "Affine h = {f.a * g.a, f.b * g.a + g.b}; return h; }",
        "compose",
    )
    items = device.array(np.array([(2, 1), (3, 4), (5, 6)], Affine.dtype))
    assert device.host(warpfold.scan(items, compose)).tolist() == [(2, 1), (6, 7), (30, 41)]


def test_c_types_are_declared_or_read_from_the_text(device):
    items = device.array(np.array([1, 2], np.int32))
    read = COperator("static double\nhalf (int32_t x) { return x / 2.0; }", "half")
    declared = COperator("typedef float R; R half(R x) { return x / 2; }", "half", parameters=["f4"], result="f4")
    for op, dtype in [(read, np.float64), (declared, np.float32)]:
        found = device.host(warpfold.transform(op, items))
        assert (found.tolist(), found.dtype) == ([0.5, 1], dtype)


def test_c_errors_quote_the_right_line(device):
    broken = COperator("Affine f(Affine x) {\n    x.a++;\n    return y;\n}", "f")
    with pytest.raises(RuntimeError, match=r"at line 3:\s+return y;"):
        warpfold.transform(broken, device.array(np.zeros(1, Affine.dtype)))


def test_c_state_is_read_at_each_call(device, compiles):
    items = device.array(np.array([1, 0], np.int32))
    step = COperator("int step(const Affine *s, int x) { return s->a * x + s->b; }", "step")
    look = COperator("double look(const State *s, int i) { return s->table[i] * s->by + s->more.b; }", "look")
    for n in (2, 3):
        step.state = Affine(n, 10)
        assert device.host(warpfold.transform(step, items)).tolist() == [n + 10, 10]
        look.state = {"by": np.int8(n), "table": device.array(np.arange(n) + 0.5), "more": Affine(0, n)}
        assert device.host(warpfold.transform(look, items)).tolist() == [2.5 * n, 1.5 * n]
    assert compiles.count == 2


def test_raw_ops_compare_by_every_field():
    fields = {"ltoir": b"a", "name": "f", "state": b"1234", "state_alignment": 4, "extra_ltoirs": [b"b"]}
    assert len({RawOp(**fields), RawOp(**fields)}) == 1
    changes = {"ltoir": b"c", "name": "g", "state": b"4321", "state_alignment": 2, "extra_ltoirs": None}
    assert all(RawOp(**fields | {name: value}) != RawOp(**fields) for name, value in changes.items())


def test_raw_op_reads_its_code_once():
    first, second = (bind(RawOp(ltoir=b"code", name="f"), (I32,), I32, 0)[0] for _ in range(2))
    assert first is second


def test_raw_op_refusals():
    with pytest.raises(TypeError, match="must be bytes"):
        RawOp(ltoir="int f();", name="f")
    with pytest.raises(ValueError, match="state_alignment"):
        RawOp(ltoir=b"a", name="f", state_alignment=3)
    with pytest.raises(ValueError, match="no code for the CPU"):
        warpfold.transform(RawOp(ltoir=b"a", name="f"), np.ones(1), dtype=np.float64)


def to_ltoir(source):
    nvrtc = pytest.importorskip("cuda.bindings.nvrtc")
    _, program = nvrtc.nvrtcCreateProgram(source.encode(), b"op.cu", 0, [], [])
    assert nvrtc.nvrtcCompileProgram(program, 3, [b"-dlto", b"-rdc=true", b"-arch=compute_75"]) == (0,)
    ltoir = bytearray(nvrtc.nvrtcGetLTOIRSize(program)[1])
    nvrtc.nvrtcGetLTOIR(program, ltoir)
    nvrtc.nvrtcDestroyProgram(program)
    return bytes(ltoir)


@pytest.mark.parametrize("device", ["cupy"], indirect=True)
def test_raw_op_takes_new_state_without_compiling(device, compiles):
    helper = to_ltoir('extern "C" __device__ int twice(int x) { return 2 * x; }')
    code = to_ltoir("""extern "C" __device__ int twice(int);
        extern "C" __device__ void f(void *s, void *x, void *y) { *(int *)y = twice(*(int *)x) + *(int *)s; }""")
    items = device.array(np.array([1, 2], np.int32))
    for n in (10, 20):
        op = RawOp(ltoir=code, name="f", state=np.int32(n).tobytes(), state_alignment=4, extra_ltoirs=[helper])
        assert device.host(warpfold.transform(op, items, dtype=np.int32)).tolist() == [n + 2, n + 4]
    assert compiles.count == 1
