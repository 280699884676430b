"""Seeded random programs, against plain Python and against Numba."""

import ast
import contextlib
import math
import os
import random

import numpy as np
import pytest
from translating import columns, define

SEEDS = range(int(os.environ.get("WARPFOLD_TEST_SEEDS", "2")))
INTEGERS, REALS = ("a", "b", "i", "j"), ("x", "y")


class Generator:
    """Integers wrap at will; a divisor is never zero, and a shift stays under 64."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.loops = 0

    def fill(self, forms, depth):
        parts = {"I": self.integer, "R": self.real, "C": self.condition, "V": self.variable}
        return "".join(parts[each](depth - 1) if each in parts else each for each in self.pick(forms))

    def integer(self, depth):
        if depth <= 0:
            return self.pick([*INTEGERS * 3, "0", "1", "2", "7", "(-3)", "255", "1000003", "2147483647", "(2**32)"])
        forms = """(I + I);(I - I);(I * V);(V * 3);(I & I);(I | I);(I ^ I);(I // (I & 62 | 1));(I % (I | 1));
            (I // 8);(I % 16);(I // 7);(I % 10);(I % -5);(I // -3);(I << (V & 31));(I >> (I & 63));(I >> 33);(V << 3);
            (-(I + 0));(~I);(I if C else I);min(I, I);max(I, I);abs(I + 0);(I or I);(I and I);(V ** 2);(C + I);(C * I);
            (I, I + 0)[1];int(R % 1000.0);round(R % 99.0);math.floor(R % 64.0);divmod(I + 0, 9)[1];I;I;I"""
        return self.fill([each.strip() for each in forms.split(";")], depth)

    def variable(self, depth):
        """Never a constant, which could be folded to one of more than 64 bits."""
        return f"({self.pick(INTEGERS)} ^ {self.integer(depth)})"

    def real(self, depth):
        if depth <= 0:
            return self.pick([*REALS * 2, "0.5", "(-1.25)", "3.0"])
        forms = """(R + R);(R - I % 100);(R * 0.75);(R / 3);(I % 4096 / 7);(R // 1.5);(R % -2.5);abs(R);(-R);min(R, R)
            ;(R if C else R);math.sqrt(abs(R));float(I & 65535);math.copysign(R, R)"""
        return self.fill([each.strip() for each in forms.split(";")], depth)

    def condition(self, depth):
        forms = ["(I < I)", "(I == I)", "(I >= I)", "(R > R)", "(I < I <= I)", "(I % 5 in (1, 3))"]
        forms += ["(I % 2 != 0)", "(I % 3 == 0)", "(I < I and I != I or I > I)", "(I != I <= I != I)"]
        return self.fill(forms + ["(C and C)", "(C or C)", "(not C)"] * (depth > 0), depth)

    def block(self, depth, in_loop):
        return [f"    {line}" for _ in range(self.random.randint(1, 3)) for line in self.statement(depth, in_loop)]

    def statement(self, depth, in_loop):
        kind = self.random.randrange(9 if depth else 5)
        if kind < 4:
            first, second = self.random.sample(INTEGERS, 2)
            forms = [f"{first} = I", f"{first} {self.pick('+-*^')}= I", f"{self.pick(REALS)} = R"]
            return [self.fill([[*forms, f"{first}, {second} = {second}, I"][kind]], self.random.randint(1, 4))]
        if kind == 4:
            exits = ["return a + b + i + j, x - y"] + ["break", "continue"] * 2 * in_loop
            return [f"if {self.condition(1)}:", f"    {self.pick(exits)}"]
        if kind < 7:
            return [
                f"if {self.condition(2)}:",
                *self.block(depth - 1, in_loop),
                "else:",
                *self.block(depth - 1, in_loop),
            ]
        self.loops += 1
        k = f"k{self.loops}"
        if kind == 7:
            bounds = self.fill(["I % 5", "-2, I % 4", "I % 7, 0, -1", "I % 3, 9, I % 3 + 2", "5, I % 3, -2"], 1)
            return [f"for {k} in range({bounds}):", f"    i += {k} // 2", *self.block(depth - 1, True)]
        return [f"{k} = 0", f"while {k} < 4 and {self.condition(1)}:", f"    {k} += 1", *self.block(depth - 1, True)]

    def program(self):
        body = self.block(2, False) + self.block(2, False)
        return "\n".join(["def f(a, b, x):", "    i, j, y = 1, b, 0.25", *body, "    return a ^ b + i - j, x + y"])


class Wrapping(ast.NodeTransformer):
    """Makes Python's integers 64 bits wide."""

    def visit_BinOp(self, node):
        return ast.Call(ast.Name("wrap", ast.Load()), [self.generic_visit(node)], [])

    visit_UnaryOp = visit_Call = visit_BinOp

    def visit_AugAssign(self, node):
        return ast.Assign(
            [node.target], self.visit(ast.BinOp(ast.Name(node.target.id, ast.Load()), node.op, node.value))
        )


def wrap(value):
    return (value + 2**63) % 2**64 - 2**63 if type(value) is int else value


def refuse_overflow(value):
    if wrap(value) != value:
        raise OverflowError
    return value


def in_python(source, wrap):
    return define(ast.fix_missing_locations(Wrapping().visit(ast.parse(source))), math=math, wrap=wrap)


def run_programs(device, seed, count):
    """Gives each program's source, and its result for each row of arguments."""
    generator, rng = Generator(seed), np.random.default_rng(seed)
    sources = [generator.program() for _ in range(count)]
    a = rng.integers(-(2**31), 2**31, 64, np.int32) >> rng.integers(0, 32, 64, np.int32)
    b = rng.integers(-(2**63), 2**63, 64) >> rng.integers(0, 64, 64)
    x = rng.normal(0, 10, 64)
    a[:2], b[:2] = (-(2**31), 2**31 - 1), (-1, 2**63 - 1)
    rows = list(zip(a.tolist(), b.tolist(), x.tolist(), strict=True))
    results = columns(device, [define(each, math=math) for each in sources], a, b, x)
    return [
        (source, dict(zip(rows, each.tolist(), strict=True))) for source, each in zip(sources, results, strict=True)
    ]


@pytest.mark.parametrize("seed", SEEDS)
def test_against_python(device, seed):
    for source, results in run_programs(device, seed, 24):
        function = in_python(source, wrap)
        assert results == {row: function(*row) for row in results}, source


@pytest.mark.parametrize("seed", range(2))
def test_against_numba(device, seed):
    """Leaves out the rows that overflow, which Numba's compiler assumes none does."""
    numba, compared = pytest.importorskip("numba"), 0
    for source, results in run_programs(device, seed, 4):
        probe, function = in_python(source, refuse_overflow), numba.njit(define(source, math=math))
        for (a, b, x), result in results.items():
            with contextlib.suppress(OverflowError):
                probe(a, b, x)
                assert result == function(np.int32(a), b, x), source
                compared += 1
    assert compared > 64
