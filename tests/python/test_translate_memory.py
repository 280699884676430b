"""Operators stay within the arrays that they capture, and lose no update of an item."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from translating import define, expressions, transform

import warpfold as wf
from warpfold import _native
from warpfold._arrays import item_types
from warpfold._operators import translate

COUNT = 400_000  # enough to be shared among the CPU's threads
RECORD = np.dtype([("n", "i2"), ("flag", "u1"), ("v", "f4", 3), ("top", "i8")], align=True)


def for_each(device, function, items):
    wf.for_each(function, device.array(np.asarray(items)))
    wf.synchronize()


def text_of(function, dtype, monkeypatch):
    texts, make = [], _native.function
    monkeypatch.setattr(_native, "function", lambda *arguments: texts.append(arguments[-1]) or make(*arguments))
    translate.clear_caches()
    translate.specialise(function, (item_types.of(dtype),), None)
    return texts[0]


def test_every_index_is_checked(device):
    source = """def f(way, i):
        if way == 0: return part[i]
        if way == 1: part[i] = 7
        if way == 2: part[i] += 7
        if way == 3: return atomic.max(part, i, 7)
        if way == 4: return grid[1, i]
        if way == 5: return (10, 20, 30, 40)[i]
        if way == 6: return (way, 1.5, i, 0)[i]
        if way == 7: return captured[1:][i]
        if way == 8: return items[0].v[i - (i > 0) + (i < 0)]
        if way == 9: return part[np.uint64(abs(i)) * 2**61]
        if way == 10: return part[int(i * 1e300)]
        return 0"""
    whole, items = device.array(np.zeros(12, "i4")), device.array(np.zeros(2, RECORD))
    grid = device.array(np.zeros((3, 4), "i4"))
    names = {"part": whole[4:8], "grid": grid, "captured": tuple(range(5)), "items": items}
    function = define(source, atomic=wf.atomic, np=np, **names)
    for way in range(11):
        for i in (4, -5) if way < 9 else (7,):
            with pytest.raises(IndexError, match=f'"<test>", line {way + 2}, in f'):
                transform(device, function, np.array([way]), np.array([i]))
    assert not device.host(whole).any()
    ways, indices = np.array([5, 5, 6, 7, 1, 2, 8]), np.array([-1, -4, -3, -1, -4, 3, -4])
    assert transform(device, function, ways, indices).tolist() == [40, 10, 1.5, 4, 0, 0, 0]
    assert device.host(whole).tolist() == [0] * 4 + [7, 0, 0, 7] + [0] * 4


def test_an_iterators_state_is_checked(device):
    class Picking(wf.IteratorBase):
        state = np.array([0, 5, 6])

        @staticmethod
        def advance(state, n):
            state[0] += n

        @staticmethod
        def dereference(state):
            return state[state[0]]

    assert device.host(wf.transform("identity", Picking(), out=device.array(np.zeros(3, "i8")))).tolist() == [0, 5, 6]
    with pytest.raises(IndexError, match="in dereference"):
        wf.transform("identity", Picking(), out=device.array(np.zeros(4, "i8")))
        wf.synchronize()


def test_a_check_is_dropped_only_where_it_cannot_fail(monkeypatch):
    def total(i):
        made = 0
        for k in range(len(table)):
            made += table[k]
        for each in table:
            made += each
        return made

    table = np.zeros(3)
    safe = expressions("i", "(1, 2, 3)[i % 3]; (1, 2.5)[i > 0]; (1, i, 3, 4)[-(i & 3)]; T[i >> 4]", T=tuple(range(16)))
    unsafe = expressions("i", "(1, 2, 3)[i & 3]; table[0]; table[i % len(table)]; T[i >> 3]", T=(0,) * 16, table=table)
    checks = ["wf_fault(" in text_of(each, "u1", monkeypatch) for each in (total, *safe, *unsafe)]
    assert checks == [False] * 5 + [True] * 4


@pytest.mark.parametrize("dtype", ["i1", "u2", "i4", "u8", "f2", "f4", "f8", "c8"])
def test_augmented_assignments_lose_no_update(device, dtype):
    def slot(i):
        return 2 if i >= 0 else 0

    def update(i):
        step = 1 if i & 1024 else -1
        if i % 128 == 0 or a.itemsize != 2:  # a float16 counts only so far
            a[0] += step
            a[1] = a[1] - step
            a[slot(i)] = a[slot(i)] + 1 if step > 0 else a[slot(i)] - 1
        if not is_complex:
            a[3] = max(a[3].real, i % 101)
            a[4] *= -1

    whole, is_complex = device.array(np.ones(7, dtype)), dtype == "c8"
    a = whole[1:6]
    for_each(device, update, np.arange(2048 * (4 if device.is_gpu else 100)))
    assert device.host(whole).tolist() == [1, 1, 1, 1, 1 if is_complex else 100, 1, 1]


def test_other_updates(device):
    items, bits = device.array(np.zeros(2, RECORD)), device.array(np.zeros(4, "u4"))
    seen, tickets, best = (device.array(np.zeros(n, t)) for n, t in ((COUNT, "?"), (1, "i4"), (1, "f8")))

    total = device.array(np.zeros((), "i4"))

    def update(i):
        items[0].n += 1
        items[0]["flag"] ^= 1
        items[0].v[i % 3] += 0.5
        items[0].top = max(items[0].top, i)
        other = items[1]
        items[1] = (other.n + 3, other.flag | 1 << i % 8, (1, 2, 3), min(other.top, -i))
        bits[i & 3] ^= i * 2654435761
        tally = total
        tally += 1
        total[...] += 1
        ticket = tickets[0]
        tickets[0] = ticket + 1
        seen[ticket] |= True
        if i * 7919 % COUNT > best[0]:
            best[0] = i * 7919 % COUNT

    count = COUNT // 100 if device.is_gpu else COUNT  # where thousands of threads contend for each item
    numbers = np.arange(count)
    for_each(device, update, numbers)
    first, second = device.host(items)
    assert (first["n"], first["flag"], first["top"]) == (np.int64(count).astype("i2"), 0, count - 1)
    assert first["v"].tolist() == (np.bincount(numbers % 3) / 2).tolist()
    assert (second["n"], second["flag"], second["top"]) == (np.int64(3 * count).astype("i2"), 255, 1 - count)
    hashes = (numbers * 2654435761).astype("u4").reshape(-1, 4)
    assert device.host(bits).tolist() == np.bitwise_xor.reduce(hashes).tolist()
    assert (device.host(seen).sum(), device.host(total)) == (count, 2 * count)
    assert device.host(best)[0] == (numbers * 7919 % COUNT).max()


def test_a_sum_uses_the_hardwares_atomic(monkeypatch):
    a, b = np.zeros(4, "i4"), np.zeros((4, 4), "f4")
    for body in ("a[i] += 1", "a[i] -= i", "a[i] = i + a[i]", "b[i, i // 2] += 0.5", "b[i][0] = b[i][0] - i"):
        text = text_of(define(f"def f(i): {body}", a=a, b=b), "i8", monkeypatch)
        assert "wf_atomic_add" in text and "cas" not in text, body
    assert "atomic" not in text_of(define("def f(i): a[i] = b[i, 0] + 1", a=a, b=b), "i8", monkeypatch)


def test_an_update_that_cannot_be_repeated_is_right_or_a_fault(device):
    def step(i):
        x, v = state[i, 0], state[i, 1]
        state[i, 0] = x + v
        state[i, 1] = v + 1 + (x > 2**40)

    state = device.array(np.ones((COUNT, 2), "i8"))
    for_each(device, step, np.arange(COUNT))
    assert (device.host(state) == 2).all()
    try:
        for_each(device, step, np.zeros(COUNT, "i8"))
    except ValueError as error:
        assert "two threads updated one item at once" in str(error)
    else:
        assert device.host(state)[0, 1] == 2 + COUNT


def test_a_threads_own_writes_are_no_conflict(device):
    def shuffle(i, j):
        old = rows[i, 0]
        rows[i, j] = 5
        other[i] = old
        rows[i, 0] = old * 3
        return 0

    rows, other = device.array(np.full((2, 2), 2)), device.array(np.zeros(2))
    transform(device, shuffle, np.arange(2), np.arange(2))
    assert device.host(rows).tolist() == [[6, 2], [6, 5]]


def test_an_update_never_ignores_the_threads_own_write(device):
    def transfer(k):
        i, j = k // 4, k % 4
        a[i], a[j] = a[i] - 3, a[j] + 3

    def doubling(k):
        old = a[k // 4]
        a[k % 4 - 4] = 7
        a[k // 4] = old * 2

    a = device.array(np.full(4, 10))
    for_each(device, transfer, np.tile([1, 6, 8, 3], 1000))
    assert device.host(a).tolist() == [-2990, 10, 10, 3010]
    for function in (transfer, doubling):
        with pytest.raises(ValueError, match="writes to it by another index"):
            for_each(device, function, [5])


def test_an_atomic_on_integers_takes_its_value_as_it_is(device):
    def update(way, v):
        if way == 0:
            return wf.atomic.min(signed, 0, v)
        if way == 1:
            return wf.atomic.max(unsigned, 0, v)
        return wf.atomic.add(unsigned, 1, v / 2)

    signed, unsigned = device.array(np.array([10], "i4")), device.array(np.array([10, 10], "u4"))
    transform(device, update, np.array([0, 0, 1, 1, 2, 2]), np.array([2**32 + 1, 9, -1, 11, -8, 2]))
    assert (device.host(signed).tolist(), device.host(unsigned).tolist()) == ([9], [11, 7])
    for way, value, words in ((0, -(2**40), "cannot hold"), (1, 2**32, "cannot hold"), (2, -1, "a fraction")):
        with pytest.raises(ValueError, match=words):
            transform(device, update, np.array([way]), np.array([value]))


def test_an_operator_says_what_it_writes():
    a, b = np.zeros(3), np.zeros(3)
    for body, writes in {"return a[i]": False, "b[i] = a[i]": True, "return atomic.add(b, i, len(a))": True}.items():
        op, _ = translate.specialise(define(f"def f(i): {body}", a=a, b=b, atomic=wf.atomic), (item_types.I64,), None)
        assert (op.writes, op.writes_to(_native.Array(a)), op.writes_to(_native.Array(b))) == (writes, False, writes)
    assert wf.transform(lambda v: v + len(a), a, out=a).tolist() == [3, 3, 3]


def test_the_gpus_code_on_the_stand_ins():
    if not (libraries := os.environ.get("WARPFOLD_TEST_STANDIN")):
        pytest.skip("WARPFOLD_TEST_STANDIN does not name the stand-ins")
    environment = os.environ | {"LD_LIBRARY_PATH": libraries, "WARPFOLD_DEVICE": ""}
    subprocess.run([sys.executable, Path(__file__).with_name("standin_operators.py")], env=environment, check=True)
