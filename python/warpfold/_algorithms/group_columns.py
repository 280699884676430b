"""Pairs the operators of a `group_reduce` with its columns of values."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any

from warpfold._calls import aggregates
from warpfold._calls.call import NEW
from warpfold._calls.inputs import Input
from warpfold._operators.binding import builtin_kind
from warpfold._runtime.tracing import recorded


class Columns:
    """Each of `ops` has a *place*. The first count is the groups' lengths, which come free; the rest are `folded`.

    A column that is given twice is one of the `inputs`, and so is moved once if all that are folded share it.
    """

    def __init__(self, values: Any, op: Any, tests_values: bool) -> None:
        is_tuple, self.is_several = isinstance(values, tuple), aggregates.is_several(op)
        if not self.is_several and is_tuple and (isinstance(op, str) or builtin_kind(op)):
            self.is_several, op = True, [op] * len(values)
        self.ops = list(op) if self.is_several else [op]
        self._is_paired = self.is_several and is_tuple
        given = values if self._is_paired else [values] * len(self.ops)
        if len(given) != len(self.ops) or not given:
            raise ValueError(f"{len(self.ops)} aggregates cannot be paired with {len(given)} columns of values")
        counts = [place for place, each in enumerate(self.ops) if aggregates.name_of(each) == "count"]
        self.count_place = counts[0] if counts else None
        self.folded = [place for place in range(len(self.ops)) if place != self.count_place]
        self._has_values = values is not None
        self._given: list[Any] = []
        self.inputs: list[Input] = []
        self._inputs_at = {
            place: self._input_for(0 if place in counts and (column is None or not tests_values) else column)
            for place, column in enumerate(given)
            if place != self.count_place or (tests_values and self._has_values)
        }

    def _input_for(self, column: Any) -> Input:
        for each, made in zip(self._given, self.inputs, strict=True):
            if each is column or recorded(operator.is_)(each, column):
                return made
        if column is None:
            raise TypeError('values is None, which only "count" can do without')
        self._given.append(column)
        self.inputs.append(Input(column))
        return self.inputs[-1]

    def by_name(self) -> dict[str, Input]:
        """The inputs, as messages call them."""
        if len(self.inputs) == 1:
            return {"values": self.inputs[0]}
        return {f"values of column {number}": each for number, each in enumerate(self.inputs)}

    def input_of(self, place: int) -> Input:
        return self._inputs_at[place]

    def tested(self) -> Input | None:
        """The argument `values`, for a condition."""
        if not self._has_values:
            return None
        return Input.zipped(list(self._inputs_at.values())) if self._is_paired else self.inputs[0]

    def folded_input(self) -> Input:
        first, *others = each = [self._inputs_at[place] for place in self.folded]
        is_shared = not first.type.fields and all(other is first for other in others)
        return first if is_shared or not others else Input.zipped(each)

    def for_each(self, given: Any, name: str) -> Sequence[Any]:
        """The part of an argument for each place."""
        if not self.is_several:
            return [given]
        if name == "out" and not (given is NEW or given is None or isinstance(given, tuple)):
            raise TypeError(f"out must have a tuple for the {len(self.ops)} aggregates")
        return aggregates.for_each(given, name, len(self.ops))

    def of_folded(self, parts: Sequence[Any]) -> Any:
        """Those parts as the argument of one fold."""
        own = tuple(parts[place] for place in self.folded)
        return own if len(own) > 1 else own[0]

    def folded_out(self, outs: Sequence[Any]) -> Any:
        return NEW if outs[0] is NEW else self.of_folded(outs)
