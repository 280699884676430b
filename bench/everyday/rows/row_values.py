"""Values that are rows, as in an embedding's gradient: summed by index and in segments, and gathered."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import torch

import warpfold as wf

from ..inputs import Inputs, Row, spell_count

ROWS_OF_WIDTH = {3: 10**6, 16: 10**6, 128: 10**6, 1024: 10**5}


def index_add(indices: Any, values: Any, size: int) -> Any:
    return values.new_zeros(size, values.shape[1]).index_add_(0, indices, values)


def index_add_in_order(indices: Any, values: Any, size: int) -> Any:
    torch.use_deterministic_algorithms(True)
    try:
        return index_add(indices, values, size)
    finally:
        torch.use_deterministic_algorithms(False)


def by_index(inputs: Inputs, width: int, is_skewed: bool = False, in_order: bool = False) -> Row:
    n = inputs.share(ROWS_OF_WIDTH[width])
    size, peer = n // 10, index_add_in_order if in_order else index_add

    def make() -> tuple[Any, Any]:
        values = inputs.normal(n, width)
        if not is_skewed:
            return torch.randint(0, size, (len(values),), device=inputs.device), values
        ranks = (size ** torch.rand(len(values), device=inputs.device, dtype=torch.float64)).long() - 1
        return torch.randperm(size, device=inputs.device)[ranks], values

    return Row(
        f"scatter-add rows of {width}{' zipf' * is_skewed}{' deterministic' * in_order}",
        make,
        lambda indices, values: wf.reduce_by_index(indices, values, size=size),
        lambda indices, values: peer(indices, values, size),
    )


def gather(inputs: Inputs, width: int) -> Row:
    def make() -> tuple[Any, Any]:
        values = inputs.normal(inputs.share(ROWS_OF_WIDTH[width]), width)
        return values, torch.randint(0, len(values), (len(values),), device=inputs.device)

    return Row(
        f"gather rows of {width}",
        make,
        lambda values, indices: wf.transform("identity", wf.PermutationIterator(values, indices, rows=True)),
        lambda values, indices: values.index_select(0, indices),
        lambda values, indices: values.take(indices, 0),
    )


def in_segments(inputs: Inputs, width: int, mean_length: int) -> Row:
    def make() -> tuple[Any, Any]:
        values = inputs.normal(inputs.share(ROWS_OF_WIDTH[width]), width)
        n = len(values)
        offsets = torch.randint(0, n, (n // mean_length + 2,), device=inputs.device).sort().values
        offsets[0], offsets[-1] = 0, n
        return values, offsets

    return Row(
        f"sum rows of {width} in segments of {spell_count(mean_length)}",
        make,
        lambda values, offsets: wf.reduce(values, offsets=offsets),
        lambda values, offsets: torch.segment_reduce(values, "sum", offsets=offsets, unsafe=True),
    )


def rows(inputs: Inputs) -> Iterator[Row]:
    for width in ROWS_OF_WIDTH:
        yield by_index(inputs, width)
        yield gather(inputs, width)
        yield in_segments(inputs, width, 10)
    yield by_index(inputs, 128, is_skewed=True)
    yield in_segments(inputs, 128, 10**4)
    if inputs.on_gpu:  # on the CPU, PyTorch has no other mode
        yield by_index(inputs, 128, in_order=True)
        yield by_index(inputs, 128, is_skewed=True, in_order=True)
