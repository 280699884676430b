"""What `warpfold.mpi` takes for the same operator on two ranks."""

import functools
import math
import operator
import os
import subprocess
import sys

import numpy as np
import pytest

import warpfold as wf
from warpfold._operators.fingerprint import fingerprint


class Scaled:
    def __call__(self, a):
        return 2 * a


class Shifted:
    def __call__(self, a):
        return 2 + a


def test_different_operators_are_told_apart():
    operators = [
        None,
        lambda a, b: a + b,
        lambda b, a: a + b,
        lambda a, b: b + a,
        lambda a, b: a * b,
        lambda a, b: a < b,
        lambda a, b: a <= b,
        lambda a, b: a and b,
        lambda a, b: a or b,
        lambda a: a + 1,
        lambda a: a + 1.0,
        lambda a: a + 2,
        lambda a: a + -1,
        lambda a: a + True,
        lambda a: a + False,
        lambda a: (a, None),
        lambda a: (a, True),
        lambda a: -a,
        lambda a: ~a,
        lambda a: a.real,
        lambda a: a.imag,
        lambda a: (lambda: 1)(),
        lambda a: (lambda: 2)(),
        functools.partial(lambda a, b: a - b, 1),
        Scaled(),
        Shifted(),
        math.sin,
        math.cos,
        wf.COperator("int f(int a) { return 1; }", "f"),
        wf.COperator("int f(int a) { return 2; }", "f"),
    ]
    assert len(set(map(fingerprint, operators))) == len(operators)
    assert fingerprint(abs, None) != fingerprint(None, abs)


def test_spellings_of_a_built_in_are_alike():
    assert len({fingerprint(each) for each in ("add", np.add, operator.add)}) == 1


@pytest.mark.parametrize("text", ["lambda a, b: a + k * b", "lambda a, b: math.sin(a) if f(b) > k else f(math.pi)"])
def test_where_the_text_stands_does_not_count(text):
    found = set()
    for program in (
        f"op = {text}",
        f"import math\n\n\nop = {text}",
        f"def make(math, f, k):\n    return {text}\nop = make(1, 2, 3)",
    ):
        exec(program, names := {})
        found.add(fingerprint(names["op"]))
    assert len(found) == 1


def test_nor_does_the_process():
    program = (
        "from warpfold._operators.fingerprint import *; print(fingerprint(lambda a: a in {'x', 'y', 'z', None, 1.5}))"
    )
    printed = {
        subprocess.check_output([sys.executable, "-c", program], env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "12"
    }
    assert len(printed) == 1
