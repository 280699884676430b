"""Runs many Python functions in one kernel."""

import numpy as np

import warpfold
from warpfold import _native
from warpfold._arrays import item_types
from warpfold._operators.translate import specialise


def types_of(*arrays):
    return tuple(item_types.from_dtype(each.dtype) for each in arrays)


def define(source, name="f", **names):
    exec(compile(source, "<test>", "exec"), names)
    return names[name]


def together(functions):
    calls = "".join(f"functions[{k}](*xs), " for k in range(len(functions)))
    return define(f"def f(*xs): return ({calls})", functions=tuple(functions))


def transform(device, function, *arrays, result=None):
    op, type = specialise(function, types_of(*arrays), result)
    out = device.array(np.zeros(len(arrays[0]), type.dtype))
    inputs = [_native.Array(device.array(each)).flat() for each in arrays]
    items = inputs[0] if len(inputs) == 1 else _native.zip(*inputs)
    _native.run(_native.TRANSFORM, None, None, None, items, _native.Array(out).flat(), op)
    warpfold.synchronize()
    return device.host(out)


def columns(device, functions, *arrays):
    """An array of results for each function."""
    function, result = together(functions), None
    if any(each.dtype.kind == "i" for each in arrays):
        _, result = specialise(function, types_of(*arrays), None)  # asked for, a uint64 may take a negative number
    out = transform(device, function, *arrays, result=result)
    return [out[name] for name in out.dtype.names]


def pairs(firsts, seconds):
    """Every first with every second."""
    return np.repeat(firsts, len(seconds)), np.tile(seconds, len(firsts))


def edges(dtype):
    if np.dtype(dtype) == bool:
        return np.array([False, True])
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    near = [low, low + 1, -65, -7, -2, -1, 0, 1, 2, 3, 7, 31, 32, 63, 64, 100, high // 2, high // 2 + 1, high - 1, high]
    return np.array([each for each in near if low <= each <= high], dtype)


def fits_64_bits(value):
    return -(2**63) <= value < 2**64


def with_sign(function):
    """Gives an integer's sign and low bits beside it, since no one dtype holds all that fit 64 bits."""
    return lambda *xs: ((y := function(*xs)), y < 0, y & 0xFFFFFFFFFFFFFFFF)


def check_like_python(device, functions, *arrays, tolerance=0.0):
    """Compares wherever Python raises no arithmetic error."""
    rows = list(zip(*(each.tolist() for each in arrays), strict=True))
    for function, column in zip(functions, columns(device, functions, *arrays), strict=True):
        compared = 0
        for row, got in zip(rows, column.tolist(), strict=True):
            try:
                with np.errstate(all="ignore"):
                    expected = function(*row)
            except (ArithmeticError, ValueError):
                continue
            compared += 1
            where = f"{function.__doc__ or function.__code__} of {row}: {got} != {expected}"
            assert got == expected or np.allclose(got, expected, tolerance, tolerance, equal_nan=True), where
            assert tolerance or got == expected or got != got, where
        assert compared


def expressions(parameters, text, **names):
    """A function for each expression, which `;` or a new line ends."""
    made = []
    for each in filter(None, map(str.strip, text.replace("\n", ";").split(";"))):
        made.append(define(f"f = lambda {parameters}: {each}", **names))
        made[-1].__doc__ = each
    return made
