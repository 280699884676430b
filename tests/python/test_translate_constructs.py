"""Control flow, tuples, structs and calls in translated operators, and what is refused."""

import collections
import functools
import math
import types

import numpy as np
import pytest
from translating import check_like_python, columns, define, expressions, pairs, transform

from warpfold import TranslationError
from warpfold._arrays import item_types
from warpfold._operators.translate import Untranslatable, bytecode, specialise
from warpfold.compute import gpu_struct

SMALL = pairs(np.arange(-4, 9, dtype=np.int32), np.arange(-3, 6, dtype=np.int64))
Point = collections.namedtuple("Point", "x y")


def test_expressions(device):
    functions = expressions(
        "a, b",
        """a if a > b else b * 0.5; a < b < 4; 0 <= a <= b != 3; a and b; a or b; not a; not not a; a and b or 7
        (a > 0) + (b > 0); (a > 0) & (b > 0); a in (1, 2, b); a not in (0, 3); a in [1, 5]; a in {2, 4}; a in ()
        a in range(b); a in range(8, b, -3); (a, b) < (b, 2); (a, b) == (1, 2); (a, b) != (1, 2); (a,) <= (a, b)
        a is None; a is not None; (a > 0) is True; (a, b, 3)[-1]; (a, b)[a > 0]; (5, 7, 11)[a % 3]; (0.5, 2)[b & 1]
        (a, b, 1.5)[b % 3 - 3]; ((a, 1), (2, b))[a & 1][b & 1]; len((a, b) + (1,) * 3); (a, b, 3)[1:][0]; [a, b][1]
        (a, b, 3)[::-1][0]; sum((a, b, 2)); max((a, b)); min(a, b, 2); any((a, b)); all((a, b)); max((a, 1), (b, 2))[1]
        (lambda x, y=2: x * y + a)(b); (*(a, b), 1)[1]; max(*(a, b)); Point(a, y=b).y; math.prod((a, b)); (a, (b, 1))
        a < b < (a < 2); a > 0 and b > 0 and a != b; a > 2 or b < 0 or a == b; a > 0 and (b > 1) + 1; a > 0 < b < 3
        (a > 0 or b > 0) and a < 3; a > 0 and (b > 0) == (a > 2); (1, 0 < a < 4, 2)[1]; (a > 0 and b > 0) < (b < a < 5)
        a > 0 and 0 < b < 3
        (c := a + b) * c; np.iinfo(np.int16).max + a; np.int8(a * 60 % 100); divmod(a, b); +a""",
        Point=Point,
        math=math,
        np=np,
    )
    check_like_python(device, functions, *SMALL)


def branches(a, b):
    if a < 0:
        y = 1
    elif a < b or b == 0:
        y = 2.5
        if b > 3:
            return -1
    else:
        y = a
    y *= 2
    y -= b
    return y


def collatz(a, b):
    n, steps = abs(a) + 1, 0
    while n != 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        steps += 1
    return steps


def swaps(a, b):
    x, y, z = 0, 1, a
    for _ in range(b):
        x, y, z = y, z, x + y
    return x, y, z


def lagging(a, b):
    before = now = 0
    while True:
        before, now = now, now + 0.5
        if now > a:
            return before


def ranges(a, b):
    total = 0
    for i in range(a, b):
        for j in range(i, -2, -1):
            if j == 2:
                continue
            if i + j > 5:
                break
            total += i * j
        else:
            total += 100
    for i in range(a, 9, 3):
        total += i
    for i in range(a, b, b - 1 or 2):
        total = total * 2 + i // 2
    for i in range(2**63 - 3, 2**63 - 1, 5):
        total += i % 7
    return total


def returns_from_loops(a, b):
    for i in range(4):
        for j in range(3):
            if i * j == a:
                return i - j
    while b > 0:
        b -= 2
        if b == 1:
            break
    else:
        return 50
    return 60


def walks(a, b):
    total = 0
    for k, (x, y) in enumerate(zip((a, b, 3), (1.5, 2, 4, 8)), 1):  # noqa: B905
        total += k * x * y
    for x in (2, 3, 5):
        total = total * a + x
    return total


def tuples(a, b):
    best = (0, 0)
    for i in range(3):
        if i * a > best[0]:
            best = (i * a, b / 2)
    (x, y), *rest, last = best, 1, 2, b
    return x + y + rest[1] + last


def reused(a, b):
    x = (a, b)
    if a > 0:
        x = 1
    x = b
    del a
    return x


def scale(x: str, by=3, *, offset=0.5, mode="add", extra=None) -> bytes:
    if extra is not None:
        x += extra
    return x * by + offset if mode == "add" else x * by - offset


def twice(f, x):
    return f(f(x))


def adder(n):
    return lambda x: x + n


def calls(a, b):
    def shifted(x: int, by=b) -> int:
        return x + by + k

    k = 1
    first = shifted(a)
    k = a * 2
    again = twice(lambda x: twice(shifted, x), a)
    return scale(a) + scale(a, b, mode="sub") + scale(by=2, x=b, offset=a, extra=1) + first + again + adder(a)(b)


class Scaler:
    def __init__(self, by):
        self.by = by

    def apply(self, x):
        return x * self.by

    def __call__(self, a, b):
        return self.apply(a) - b


def test_statements(device):
    functions = [branches, collatz, swaps, lagging, ranges, returns_from_loops, walks, tuples, reused, calls]
    callables = [Scaler(3), functools.partial(scale, offset=2), max]
    check_like_python(device, functions + [lambda a, b, f=f: f(a, b) for f in callables], *SMALL)


def test_any_callable_is_an_operator(device):
    a, b = SMALL
    assert transform(device, Scaler(2).apply, a).tolist() == (2 * a).tolist()
    assert transform(device, np.maximum, a, b).tolist() == np.maximum(a, b).tolist()


Inner = gpu_struct({"w": np.float32, "n": np.int16}, "Inner")
Outer = gpu_struct({"inner": Inner, "int": np.int64}, "Outer")
RECORD = np.dtype([("key", "u1"), ("v", "f4", 3), ("inner", Inner.dtype)], align=True)


def records():
    return np.array([(k, (k, 2, 3 - k), (k / 2, -k)) for k in range(5)], RECORD)


def test_struct_fields(device):
    def choose(r):
        made = Inner(1, 2) if r.key > 2 else (0.25, r.key)
        return made.w + made[1]

    def dot(r):
        total = 0
        for k in range(len(r.v)):
            total += r.v[k] * r["v"][-1 - k]
        return total

    simple = "r.key; r[0]; r[-1].n; r['inner']['w']; r.v[r.key % 3]; Outer((r.v[0], 7), int=r.key).inner.w; len(r)"
    x = records()
    got = columns(device, [*expressions("r", simple, Outer=Outer), choose, dot], x)
    k, v = x["key"], x["v"]
    expected = [
        k,
        k,
        x["inner"]["n"],
        k / 2,
        v[k, k % 3],
        k,
        [3] * 5,
        np.where(k > 2, 3, k + 0.25),
        (v * v[:, ::-1]).sum(1),
    ]
    np.testing.assert_array_equal(got, expected)


def test_tuples_and_structs_convert_by_position(device):
    x = records()
    out = transform(device, lambda r: (r.inner, 9.9) if r.key else Outer((5, 6), 7), x, result=item_types.of(Outer))
    assert out.tolist() == [((5, 6), 7)] + [((k / 2, -k), 9) for k in range(1, 5)]
    out = transform(device, lambda key, v, inner: (key + 1, v[::-1], inner), x, result=item_types.of(RECORD))
    assert out["v"].tolist() == x["v"][:, ::-1].tolist()
    assert specialise(lambda r: Inner(*r.inner), (item_types.of(RECORD),), None)[1] is item_types.of(Inner)


BEYOND = [
    ("return f(x - 1) if x else 0", "recursion"),
    ("return [y for y in range(x)][0]", "comprehension"),
    ("return sum(y for y in (x, x))", "comprehension|generator"),
    ("yield x", "generator"),
    ("assert x", "assert"),
    ("raise x", "raise"),
    ("import os", "import"),
    ("return {1: x}[1]", "dict"),
    ("return f'{x}'", "f-string"),
    ("print(x)", "print"),
    ("global y; y = x", "global"),
    ("return np.zeros(3)", "numpy.zeros"),
    ("y = [x, x]; y[0] = 1", "changing a list"),
    ("y = (x, x) if x else x; return y", "is a tuple of 2 or int32"),
    ("return x.real.foo", "'foo'"),
    ("return (1, (x, x))[x]", "computed index"),
    ("return max(x, x, key=abs)", "'key'"),
]
WRONG = [
    ("return missing", "'missing' is not defined"),
    ("return math.missing", "missing"),
    ("y = y + 1", "'y' may be read before it is set"),
    ("a, b = x, x, x", "needs 2 values, not 3"),
    ("return (x, x)[2]", "index 2 is out of range"),
    ("return (x, x)[x / 2]", "must be an integer"),
    ("return 1.5 << x", "`<<` does not apply"),
    ("return np.float32(x * 1j)", "complex128 does not convert"),
    ("return (lambda a, b: a)(x)", "argument 'b'"),
    ("return 'text'", "cannot return"),
]


@pytest.mark.parametrize(("body", "words"), BEYOND + WRONG)
def test_errors_name_the_file_line_and_construct(body, words):
    function = define(f"def f(x):\n    x = x\n    {body}", np=np, math=math)
    line = 1 if "yield" in body else 3
    for _ in range(2):
        with pytest.raises(TranslationError, match=f'File "<test>", line {line}, in f: .*({words})') as caught:
            specialise(function, (item_types.I32,), None)
        assert isinstance(caught.value, Untranslatable) == ((body, words) in BEYOND)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def f(x):\n if x:\n  y = 1\n return y", "line 4.*'y' may be read before"),
        ("def f(x):\n for i in range(x):\n  pass\n return i", "line 4.*'i' may be read before"),
        ("def f(x):\n try:\n  return 1 // x\n except Exception:\n  return 0", "line [234].*`try`"),
        ("def f(x):\n with x:\n  return 1", "line 2.*`with`"),
        ("def f(x):\n if x:\n  return 1", "None does not convert to int32"),
        ("def f(x):\n while True:\n  x += 1", "never returns"),
        ("def f(x, y):\n return x", "line 1.*argument 'y'"),
        ("def g(x):\n return str(x)\ndef f(x):\n return g(x)", 'line 2, in g.*\n  called from "<test>", line 4, in f'),
    ],
)
def test_errors_in_statements(source, message):
    with pytest.raises(TranslationError, match=message):
        specialise(define(source), (item_types.I32,), item_types.I32)


def test_a_newer_pythons_instruction_names_the_version(monkeypatch):
    novel = types.SimpleNamespace(opname="LOAD_NOVELTY", arg=0, argval=0, offset=0, positions=None)
    monkeypatch.setattr(bytecode, "dis", types.SimpleNamespace(get_instructions=lambda code: [novel]))
    monkeypatch.setattr(bytecode, "_VERSION", (3, 99))
    with pytest.raises(Untranslatable, match=r"supports Python up to 3\.\d+, .*LOAD_NOVELTY of Python 3\.99"):
        specialise(lambda x: x, (item_types.I32,), None)
