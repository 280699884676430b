"""The fixed rows. Their names are the keys of the results, so a row that changes its meaning changes its name."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain

from ..inputs import Inputs, Row
from . import calls, groups, order, rolling, row_values, shapes, training


def by_group(inputs: Inputs) -> dict[str, Iterator[Row]]:
    return {
        "calls": calls.rows(inputs),
        "shapes": shapes.rows(inputs),
        "order": order.rows(inputs),
        "groups": chain(groups.rows(inputs), row_values.rows(inputs), rolling.rows(inputs)),
        "training": training.rows(inputs),
    }
