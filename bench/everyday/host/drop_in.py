"""The algorithms of `warpfold.compute`: each in one call, and as a built object."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from warpfold import compute
from warpfold.compute import OpKind, SortOrder

from .arguments import BINS, Case, Function, parameters

PLUS, ASCENDING = OpKind.PLUS, SortOrder.ASCENDING
LEVELS, LOWEST, HIGHEST = np.array([BINS + 1], np.int32), np.array([-4], np.float32), np.array([4], np.float32)


def add(a: Any, b: Any) -> Any:
    return a + b


def less(a: Any, b: Any) -> Any:
    return a < b


def positive(v: Any) -> Any:
    return v > 0


def low(v: Any) -> Any:
    return v < -1


def forms(
    name: str, one_call: Function, built: Function, in_numpy: Function, output: str, **for_make: Any
) -> Iterator[Case]:
    """`built` calls the object `run`. The keywords that it passes are also those to make the object from."""
    make = getattr(compute, f"make_{name.split()[0]}")

    def build(keywords: dict[str, Any]) -> Any:
        return make(**{key: value for key, value in keywords.items() if key in parameters(make)}, **for_make)

    yield Case(f"compute.{name}", one_call, in_numpy, output)
    yield Case(f"built {name}", built, in_numpy, output, build)


def reduce_into(name: str, op: Any) -> Iterator[Case]:
    return forms(
        name,
        lambda x, total, n, zero: compute.reduce_into(d_in=x, d_out=total, num_items=n, op=op, h_init=zero),
        lambda run, scratch, x, total, n, zero: run(
            temp_storage=scratch, d_in=x, d_out=total, num_items=n, op=op, h_init=zero
        ),
        lambda x, total: x.sum(out=total),
        "total",
    )


def scan(name: str, in_numpy: Function) -> Iterator[Case]:
    one_call = getattr(compute, name)
    return forms(
        name,
        lambda x, out, n, zero: one_call(d_in=x, d_out=out, num_items=n, op=PLUS, init_value=zero),
        lambda run, scratch, x, out, n, zero: run(
            temp_storage=scratch, d_in=x, d_out=out, num_items=n, op=PLUS, init_value=zero
        ),
        in_numpy,
        "out",
    )


def search(name: str, side: Any) -> Iterator[Case]:
    one_call = getattr(compute, name)
    return forms(
        name,
        lambda ascending, x, positions, n: one_call(
            d_data=ascending, num_items=n, d_values=x, num_values=n, d_out=positions
        ),
        lambda run, ascending, x, positions, n: run(
            d_data=ascending, num_items=n, d_values=x, num_values=n, d_out=positions, comp=None
        ),
        lambda ascending, x, positions: np.copyto(positions, ascending.searchsorted(x, side), "unsafe"),
        "positions",
    )


def folds() -> Iterator[Case]:
    yield from reduce_into("reduce_into", PLUS)
    yield from reduce_into("reduce_into function", add)
    yield from scan("inclusive_scan", lambda x, out: x.cumsum(out=out))
    yield from scan("exclusive_scan", lambda x, out: x[:-1].cumsum(out=out[1:]))
    yield from forms(
        "segmented_reduce",
        lambda x, totals, starts, ends, zero: compute.segmented_reduce(
            d_in=x, d_out=totals, num_segments=BINS, start_offsets_in=starts, end_offsets_in=ends, op=PLUS, h_init=zero
        ),
        lambda run, scratch, x, totals, starts, ends, zero: run(
            temp_storage=scratch,
            d_in=x,
            d_out=totals,
            num_segments=BINS,
            start_offsets_in=starts,
            end_offsets_in=ends,
            op=PLUS,
            h_init=zero,
        ),
        lambda x, totals, starts: np.add.reduceat(x, starts, out=totals),
        "totals",
    )
    yield from forms(
        "histogram_even",
        lambda x, counts, n: compute.histogram_even(
            d_samples=x,
            d_histogram=counts,
            num_output_levels=BINS + 1,
            lower_level=LOWEST,
            upper_level=HIGHEST,
            num_samples=n,
        ),
        lambda run, scratch, x, counts, n: run(
            temp_storage=scratch,
            d_samples=x,
            d_histogram=counts,
            h_num_output_levels=LEVELS,
            h_lower_level=LOWEST,
            h_upper_level=HIGHEST,
            num_samples=n,
        ),
        lambda x, counts: np.copyto(counts, np.histogram(x, BINS, (-4, 4))[0]),
        "counts",
    )


def maps() -> Iterator[Case]:
    yield from forms(
        "unary_transform",
        lambda x, out, n: compute.unary_transform(d_in=x, d_out=out, op=OpKind.NEGATE, num_items=n),
        lambda run, x, out, n: run(d_in=x, d_out=out, op=OpKind.NEGATE, num_items=n),
        lambda x, out: np.negative(x, out=out),
        "out",
    )
    yield from forms(
        "binary_transform function",
        lambda x, y, out, n: compute.binary_transform(d_in1=x, d_in2=y, d_out=out, op=add, num_items=n),
        lambda run, x, y, out, n: run(d_in1=x, d_in2=y, d_out=out, op=add, num_items=n),
        lambda x, y, out: np.add(x, y, out=out),
        "out",
    )


def orders() -> Iterator[Case]:
    yield from forms(
        "radix_sort",
        lambda x, out, n: compute.radix_sort(d_in_keys=x, d_out_keys=out, num_items=n, order=ASCENDING),
        lambda run, scratch, x, out, n: run(temp_storage=scratch, d_in_keys=x, d_out_keys=out, num_items=n),
        lambda x, out: np.copyto(out, np.sort(x)),
        "out",
        order=ASCENDING,
    )
    yield from forms(
        "merge_sort function",
        lambda x, out, n: compute.merge_sort(d_in_keys=x, d_out_keys=out, num_items=n, op=less),
        lambda run, scratch, x, out, n: run(temp_storage=scratch, d_in_keys=x, d_out_keys=out, num_items=n, op=less),
        lambda x, out: np.copyto(out, np.sort(x, kind="stable")),
        "out",
    )
    yield from forms(
        "segmented_sort",
        lambda x, out, n, starts, ends: compute.segmented_sort(
            d_in_keys=x,
            d_out_keys=out,
            num_items=n,
            num_segments=BINS,
            start_offsets_in=starts,
            end_offsets_in=ends,
            order=ASCENDING,
        ),
        lambda run, scratch, x, out, n, starts, ends: run(
            temp_storage=scratch,
            d_in_keys=x,
            d_out_keys=out,
            num_items=n,
            num_segments=BINS,
            start_offsets_in=starts,
            end_offsets_in=ends,
        ),
        lambda matrix, out: np.copyto(out, np.sort(matrix).ravel()),
        "out",
        order=ASCENDING,
    )
    yield from search("lower_bound", "left")
    yield from search("upper_bound", "right")


def selections() -> Iterator[Case]:
    yield from forms(
        "select function",
        lambda x, out, count, n: compute.select(
            d_in=x, d_out=out, d_num_selected_out=count, cond=positive, num_items=n
        ),
        lambda run, scratch, x, out, count, n: run(
            temp_storage=scratch, d_in=x, d_out=out, d_num_selected_out=count, cond=positive, num_items=n
        ),
        lambda x, count: np.copyto(count, len(x[x > 0])),
        "count",
    )
    yield from forms(
        "three_way_partition function",
        lambda x, out, other_out, spare_out, two_counts, n: compute.three_way_partition(
            d_in=x,
            d_first_part_out=out,
            d_second_part_out=other_out,
            d_unselected_out=spare_out,
            d_num_selected_out=two_counts,
            select_first_part_op=positive,
            select_second_part_op=low,
            num_items=n,
        ),
        lambda run, scratch, x, out, other_out, spare_out, two_counts, n: run(
            temp_storage=scratch,
            d_in=x,
            d_first_part_out=out,
            d_second_part_out=other_out,
            d_unselected_out=spare_out,
            d_num_selected_out=two_counts,
            select_first_part_op=positive,
            select_second_part_op=low,
            num_items=n,
        ),
        lambda x, two_counts: np.copyto(two_counts, (len(x[x > 0]), len(x[x < -1]))),
        "two_counts",
    )
    yield from forms(
        "unique_by_key",
        lambda runs, x, keys_out, out, count, n: compute.unique_by_key(
            d_in_keys=runs,
            d_in_items=x,
            d_out_keys=keys_out,
            d_out_items=out,
            d_out_num_selected=count,
            op=OpKind.EQUAL_TO,
            num_items=n,
        ),
        lambda run, scratch, runs, x, keys_out, out, count, n: run(
            temp_storage=scratch,
            d_in_keys=runs,
            d_in_items=x,
            d_out_keys=keys_out,
            d_out_items=out,
            d_out_num_selected=count,
            op=OpKind.EQUAL_TO,
            num_items=n,
        ),
        lambda runs, count: np.copyto(count, len(np.unique(runs))),
        "count",
    )


CASES = [*folds(), *maps(), *orders(), *selections()]
