"""Small vectors and matrices as values. Their entries are separate numbers, which NumPy itself arranges."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial, reduce
from typing import Any, TypeAlias

import numpy as np

from warpfold._arrays.item_types import BOOL, F32, MOST_ENTRIES
from warpfold._operators.translate import access, arithmetic
from warpfold._operators.translate.arithmetic import extreme, numeric, rounded
from warpfold._operators.translate.convert import as_matrix, as_tuple, known, loaded, number, pinned, referent, whole
from warpfold._operators.translate.errors import TranslationError, beyond
from warpfold._operators.translate.ir import LIMITS
from warpfold._operators.translate.promotion import HALVES, choice, common
from warpfold._operators.translate.values import NONE, Group, Scalar, Static, Value, describe, integer, real
from warpfold._operators.translate.writer import Writer

Grid: TypeAlias = np.ndarray[Any, Any]  # of Scalars

_LARGEST = MOST_ENTRIES**2  # of a value on the way, such as an outer product
_ENTRY_BY_ENTRY = ("astype", "clip", "conjugate", "round")


@contextmanager
def _as_numpy_would() -> Iterator[None]:
    try:
        yield
    except (ValueError, IndexError) as error:
        raise TranslationError(str(error).strip()) from None


def _constant(w: Writer, value: Value) -> int:
    if (found := pinned(w, whole(w, value, "an axis or a length"))) is None:
        raise beyond("a computed axis or length of a matrix")
    return found


def _constants(w: Writer, value: Value) -> Any:
    """As NumPy takes an axis or a shape."""
    if group := as_tuple(value):
        return tuple(_constant(w, each) for each in group.parts)
    return None if value is NONE else _constant(w, value)


def _grid(w: Writer, value: Value) -> Grid:
    """Of a matrix, a number, nested tuples or a small captured array."""
    if matrix := as_matrix(value):
        return np.array(matrix.parts, object).reshape(matrix.detail)
    if (view := access.as_array(value)) and not referent(view):
        shape = tuple(_constant(w, each) for each in access.axes(view)[0])
        if not 0 < np.prod(shape) <= MOST_ENTRIES:
            raise TranslationError(f"an array of the shape {shape} is no small matrix, of 1 to {MOST_ENTRIES} numbers")
        entries = [access.item(w, view, Group("tuple", map(integer, place))) for place in np.ndindex(shape)]
        return np.array([number(w, each) for each in entries], object).reshape(shape)
    if group := as_tuple(value):
        with _as_numpy_would():
            return np.stack([_grid(w, each) for each in group.parts])
    return np.array(number(w, value), object)


def _value(grid: Any) -> Value:
    if isinstance(grid, Value):
        return grid
    if not 0 < grid.size <= _LARGEST:
        raise beyond(f"a matrix of the shape {grid.shape}")
    made: Value = Group("matrix", grid.flat, grid.shape) if grid.ndim else grid.item()
    return made


def entry_by_entry(w: Writer, function: Callable[..., Value], operands: Sequence[Value]) -> Value:
    """With broadcasting. An operand such as None or a type is passed on as it is."""
    with _as_numpy_would():
        grids = np.broadcast(*(np.array(x, object) if isinstance(x, Static) else _grid(w, x) for x in operands))
    return _value(np.array([number(w, function(*entries)) for entries in grids], object).reshape(grids.shape))


def _combined(w: Writer, symbol: str, a: Scalar, b: Scalar) -> Scalar:
    """Booleans stay booleans, as NumPy's do. Integers are exact, as everywhere in an operator."""
    return numeric(w, symbol, a, b, is_ufunc=a.type is b.type is BOOL)


def binary(w: Writer, symbol: str, left: Value, right: Value) -> Value:
    return _matmul(w, left, right) if symbol == "@" else entry_by_entry(w, partial(_combined, w, symbol), (left, right))


# ---- Products and reductions ----


def _inner(w: Writer, row: Grid, column: Grid) -> Scalar:
    """16-bit reals are rounded once, at the end."""
    type, origin = common([*row, *column], w.dialect)
    pairs = [
        [rounded(w, x, F32, origin) if type in HALVES else x for x in pair] for pair in zip(row, column, strict=True)
    ]
    total = reduce(partial(_combined, w, "+"), (_combined(w, "*", *pair) for pair in pairs))
    return rounded(w, total, type, origin) if type in HALVES else total


def _matmul(w: Writer, left: Value, right: Value) -> Value:
    a, b = _grid(w, left), _grid(w, right)
    if not (0 < a.ndim <= 2 and 0 < b.ndim <= 2) or a.shape[-1] != b.shape[0]:
        raise TranslationError(f"`@` does not apply to the shapes {a.shape} and {b.shape}")
    entries = [_inner(w, row, column) for row in np.atleast_2d(a) for column in np.atleast_2d(b.T)]
    return _value(np.array(entries, object).reshape(a.shape[:-1] + b.shape[1:]))


def _outer(w: Writer, left: Value, right: Value) -> Value:
    return binary(w, "*", _value(_grid(w, left).reshape(-1, 1)), _value(_grid(w, right).reshape(1, -1)))


_REDUCERS: dict[str, Callable[[Writer, Scalar, Scalar], Scalar]] = {
    "sum": lambda w, a, b: numeric(w, "+", a, b),
    "prod": lambda w, a, b: numeric(w, "*", a, b),
    "min": lambda w, a, b: extreme(w, "min", a, b, nan_wins=True),
    "max": lambda w, a, b: extreme(w, "max", a, b, nan_wins=True),
    "all": lambda w, a, b: arithmetic.fold(w, "&", (a, b)),
    "any": lambda w, a, b: arithmetic.fold(w, "|", (a, b)),
}


def _reduced(name: str, w: Writer, value: Value, axis: Value = NONE, *, keepdims: Value | None = None) -> Value:
    grid, along, combine = _grid(w, value), _constants(w, axis), partial(_REDUCERS[name], w)
    with _as_numpy_would():
        axes = sorted(np.arange(grid.ndim)[slice(None) if along is None else np.ravel(along)].tolist())
        moved = np.moveaxis(grid, axes, range(-len(axes), 0))
    kept = moved.shape[: grid.ndim - len(axes)]
    lines = moved.reshape(int(np.prod(kept)), -1)
    entries = [
        reduce(combine, line[1:], combine(line[0], line[0]) if name in ("all", "any") else line[0]) for line in lines
    ]
    made = np.array(entries, object).reshape(kept)
    return _value(np.expand_dims(made, axes) if keepdims and _constant(w, keepdims) else made)


# ---- Arranging ----


def _array(w: Writer, value: Value) -> Value:
    grid = _grid(w, value)
    type, origin, _ = choice(list(grid.flat), w.dialect)
    return _value(grid) if type in LIMITS else entry_by_entry(w, lambda x: rounded(w, x, type, origin), [_value(grid)])


def _eye(w: Writer, size: Value) -> Value:
    if not 0 < (n := _constant(w, size)) ** 2 <= MOST_ENTRIES or n < 0:
        raise beyond(f"an identity matrix of {n} rows")
    return Group("matrix", (real(float(i == j)) for i in range(n) for j in range(n)), (n, n))


def _arranged(function: Callable[..., Grid], w: Writer, value: Value, *numbers: Value) -> Value:
    """By a method of NumPy's arrays that only moves entries."""
    grid, given = _grid(w, value), [_constants(w, each) for each in numbers]
    with _as_numpy_would():
        return _value(function(grid, *given))


# Each with its least and greatest number of arguments.
FUNCTIONS: dict[str, tuple[int, int, Callable[..., Value]]] = {
    **{name: (1, 2, partial(_reduced, name)) for name in _REDUCERS},
    "amin": (1, 2, partial(_reduced, "min")),
    "amax": (1, 2, partial(_reduced, "max")),
    "matmul": (2, 2, _matmul),
    "dot": (2, 2, _matmul),
    "outer": (2, 2, _outer),
    "array": (1, 1, _array),
    "asarray": (1, 1, _array),
    "eye": (1, 1, _eye),
    "transpose": (1, 1, partial(_arranged, np.ndarray.transpose)),
    "swapaxes": (3, 3, partial(_arranged, np.ndarray.swapaxes)),
    "reshape": (2, 5, partial(_arranged, np.ndarray.reshape)),
    "diagonal": (1, 1, partial(_arranged, np.ndarray.diagonal)),
    "diag": (1, 1, lambda w, x: _diag(w, _grid(w, x))),
    "trace": (1, 1, lambda w, x: _reduced("sum", w, _arranged(np.ndarray.diagonal, w, x), integer(-1))),
}


def _diag(w: Writer, grid: Grid) -> Value:
    if grid.ndim != 1:
        return _arranged(np.diag, w, _value(grid))
    return _array(w, _value(np.where(np.eye(len(grid), dtype=bool), grid, np.array(integer(0), object))))


def call(w: Writer, name: str, arguments: list[Value], keywords: dict[str, Value]) -> Value:
    """Of one of `FUNCTIONS`."""
    least, most, handler = FUNCTIONS[name]
    named = {{"dim": "axis", "keepdim": "keepdims"}.get(key, key): value for key, value in keywords.items()}
    allowed = ("axis", "keepdims")[len(arguments) - 1 :] if (least, most) == (1, 2) else ()
    if unknown := [key for key in named if key not in allowed]:
        raise beyond(f"the keyword '{unknown[0]}' of `{name}`")
    if not least <= len(arguments) <= most:
        raise beyond(f"a call of `{name}` with {len(arguments)} arguments")
    return handler(w, *arguments, **named)


def _plain_key(w: Writer, key: Value) -> Any:
    """As NumPy takes it, unless it is a computed integer."""
    if isinstance(key, Static) and key.value in (None, Ellipsis):
        return key.value
    if isinstance(key, Group) and key.kind == "slice":
        return slice(*(_constants(w, each) for each in key.parts))
    index = whole(w, key, "an index")
    if index.type is BOOL:
        raise beyond("a boolean index of a matrix")
    return index if (found := known(w, index)) is None else found


def item(w: Writer, matrix: Group, key: Value) -> Value:
    key = loaded(w, key)
    keys = [_plain_key(w, each) for each in (key.parts if isinstance(key, Group) and key.kind == "tuple" else (key,))]
    computed = [each for each in keys if isinstance(each, Scalar)]
    if not computed:
        with _as_numpy_would():
            return _value(_grid(w, matrix)[tuple(keys)])
    if None in keys or Ellipsis in keys or len(keys) > len(matrix.detail):
        raise beyond(f"a computed index beside None or `...`, or too many indices for {describe(matrix)},")
    axis = keys.index(computed[0])
    options = Group("tuple", map(_value, np.moveaxis(_grid(w, matrix), axis, 0)))
    chosen = access.item(w, options, computed[0])
    others = [each for k, each in enumerate(key.parts) if k != axis] if isinstance(key, Group) else []
    return access.item(w, chosen, Group("tuple", others)) if others else chosen


def attribute(w: Writer, matrix: Group, name: str) -> Value:
    shape = matrix.detail
    if name in ("T", "mT"):
        return _arranged(np.ndarray.transpose if name == "T" else lambda grid: grid.swapaxes(-1, -2), w, matrix)
    if name in ("real", "imag"):
        return entry_by_entry(w, lambda x: access.attribute(w, x, name), [matrix])
    if name in ("shape", "ndim", "size"):
        return {"shape": Group("tuple", map(integer, shape)), "ndim": integer(len(shape))}.get(
            name, integer(len(matrix.parts))
        )
    if name in FUNCTIONS or name in _ENTRY_BY_ENTRY or name == "conj":
        return Group("method", [matrix], f"number.{'conjugate' if name == 'conj' else name}")
    raise beyond(f"the attribute '{name}' of {describe(matrix)}")
