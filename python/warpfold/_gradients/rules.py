"""The functions that have a gradient."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any

from warpfold._gradients import elementwise, folds, moves
from warpfold._gradients.backward import Backward
from warpfold._runtime.tuples import NamedTuple
from warpfold._staging import Staged

INTEGER_RESULTS = ("argmax", "argmin", "argsort", "find", "lower_bound", "upper_bound")
# Small changes of these arguments change no result.
CONSTANT_IN = ("cond", "equal", "indices", "key", "less", "offsets", "second_cond", "times", "where", "window")

Unread = Callable[[Staged, Sequence[Any], set[str]], tuple[str, ...]]


class Rule(NamedTuple):
    """`check` raises Unsupported. Of a call and the parameters that need gradients, `unread` gives those whose values
    `backward` does without, and "results" if it does without them.
    """

    backward: Callable[[Backward], None]
    differentiates: tuple[str, ...]
    unread: Unread = lambda *_: ("results",)
    check: Callable[[SimpleNamespace], None] = lambda _: None


RULES = {
    "transform": Rule(elementwise.transform_backward, ("xs",), check=elementwise.check_transform),
    "scan": Rule(folds.scan_backward, ("x", "init"), folds.unread_by_scan, folds.check_fold),
    "reduce": Rule(folds.reduce_backward, ("x", "init"), folds.unread_by_reduce, folds.check_fold),
    "rolling": Rule(folds.rolling_backward, ("x", "init"), folds.unread_by_reduce, folds.check_fold),
    "reduce_by_index": Rule(folds.by_index_backward, ("values", "init"), folds.unread_by_reduce, folds.check_groups),
    "reduce_by_key": Rule(folds.by_key_backward, ("values", "init"), folds.unread_by_reduce, folds.check_groups),
    "group_reduce": Rule(folds.group_backward, ("values",), folds.unread_by_reduce, folds.check_groups),
    "linear_recurrence": Rule(folds.recurrence_backward, ("a", "b", "init"), folds.unread_by_recurrence),
    "sort": Rule(moves.sort_backward, ("x", "values")),
    "top_k": Rule(moves.top_k_backward, ("x",), lambda *_: ("x",)),
    "select": Rule(moves.select_backward, ("x",)),
    "partition": Rule(moves.partition_backward, ("x",)),
    "repeat": Rule(moves.repeat_backward, ("x",), lambda *_: ("x", "results")),
}
