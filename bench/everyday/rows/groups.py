"""Distinct keys, and the sums and counts of what shares a key or an index."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import torch

import warpfold as wf

from ..inputs import Inputs, Row, spell_count
from .calls import SIZES


def unique(inputs: Inputs, n: int) -> Row:
    xp = inputs.arrays
    return Row(
        f"unique i64 {spell_count(n)} of n/10",
        lambda: (inputs.identifiers(n // 10, n),),
        lambda keys: wf.unique(keys, return_counts=True)[0],
        lambda keys: torch.unique(keys, return_counts=True)[0],
        lambda keys: xp.unique(keys, return_counts=True)[0],
    )


def by_index(inputs: Inputs, size: int) -> Iterator[Row]:
    xp, n, name = inputs.arrays, inputs.big // 2, spell_count(size)

    def index_add(indices: Any, values: Any) -> Any:
        return values.new_zeros(size).index_add_(0, indices, values)

    def with_every_key() -> tuple[Any, Any]:
        drawn = inputs.integers(size, max(n, 2 * size))
        keys = torch.cat([torch.arange(size, device=inputs.device), drawn[size:]])
        return keys, torch.randn(len(keys), device=inputs.device)

    yield Row(
        f"scatter-add f32 into {name}",
        lambda: (inputs.integers(size, n), inputs.normal(n)),
        lambda indices, values: wf.reduce_by_index(indices, values, size=size),
        index_add,
    )
    yield Row(f"group sum dense keys {name}", with_every_key, group_sums, index_add)
    yield Row(
        f"bincount {name}",
        lambda: (inputs.integers(size, n),),
        lambda indices: wf.histogram(indices, size, (0, size))[0],
        lambda indices: torch.bincount(indices, minlength=size),
        lambda indices: xp.bincount(indices, minlength=size),
    )


def group_sums(keys: Any, values: Any) -> Any:
    return wf.group_reduce(keys, values)[1]


def group_sums_in_torch(keys: Any, values: Any) -> Any:
    distinct, indices = torch.unique(keys, return_inverse=True)
    return values.new_zeros(len(distinct)).index_add_(0, indices, values)


def by_identifier(inputs: Inputs, distinct: int) -> Row:
    n = inputs.big // 2
    return Row(
        f"group sum i64 ids {spell_count(distinct)}",
        lambda: (inputs.identifiers(distinct, n), inputs.normal(n, dtype=torch.float64)),
        group_sums,
        group_sums_in_torch,
    )


def rows(inputs: Inputs) -> Iterator[Row]:
    for n in (*SIZES, inputs.big):
        yield unique(inputs, n)
    for size in (100, 10**4, 10**5, 10**7):
        yield from by_index(inputs, size)
    for distinct in (10, 10**4, 10**6):
        yield by_identifier(inputs, distinct)
