"""The fixed rows. Their names are the keys of the results, so a row that changes its meaning changes its name."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain

from ..inputs import Inputs, Row
from . import calls, groups, order, rolling, shapes, training


def by_group(inputs: Inputs) -> dict[str, Iterator[Row]]:
    return {
        "calls": calls.rows(inputs),
        "shapes": shapes.rows(inputs),
        "order": order.rows(inputs),
        "groups": chain(groups.rows(inputs), rolling.rows(inputs)),
        "training": training.rows(inputs),
    }
