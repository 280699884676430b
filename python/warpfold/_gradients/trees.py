"""Nested tuples, and functions with which operators take them apart and put them together."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Any

Path = tuple[int, ...]


def leaves(tree: Any) -> list[Any]:
    return [leaf for member in tree for leaf in leaves(member)] if isinstance(tree, tuple) else [tree]


def nested(like: Any, given: Iterable[Any]) -> Any:
    """The leaves that are `given`, in the structure of `like`."""

    def build(tree: Any, rest: Iterator[Any]) -> Any:
        return tuple(build(member, rest) for member in tree) if isinstance(tree, tuple) else next(rest)

    return build(like, iter(given))


def for_leaves(like: Any, option: Any) -> list[Any]:
    """The part of `option` for each leaf of `like`. What is not a tuple stands for all the members below it."""
    if not isinstance(like, tuple):
        return [option]
    parts = option if isinstance(option, tuple) else (option,) * len(like)
    return [leaf for pair in zip(like, parts, strict=True) for leaf in for_leaves(*pair)]


def paths(tree: Any, above: Path = ()) -> list[Path]:
    if not isinstance(tree, tuple):
        return [above]
    return [path for place, member in enumerate(tree) for path in paths(member, (*above, place))]


def _spelled(template: Any) -> str:
    if isinstance(template, tuple):
        return f"({''.join(_spelled(member) + ',' for member in template)})"
    return "None" if template is None else f"v[{template}]"


# The translator has no comprehensions and no recursion, so these functions are written out for each structure.


@lru_cache(maxsize=1024)
def arranger(template: Any) -> Callable[[Any], Any]:
    """Of a flat tuple, the tree that has its members where `template` has their places, and None where that has."""
    return eval(f"lambda v: {_spelled(template)}")  # type: ignore[no-any-return]


@lru_cache(maxsize=1024)
def picker(wanted: tuple[Path, ...]) -> Callable[[Any], tuple[Any, ...]]:
    """Of a tree, the flat tuple of what lies at those paths."""
    members = "".join(f"v{''.join(f'[{place}]' for place in path)}," for path in wanted)
    return eval(f"lambda v: ({members})")  # type: ignore[no-any-return]


class Packing:
    """Collects the inputs of a call in one flat tuple, and gives the templates that find them there."""

    def __init__(self) -> None:
        self.values: list[Any] = []
        self.tags: list[Any] = []

    def add(self, like: Any, values: Iterable[Any], tags: Iterable[Any]) -> Any:
        places: list[int | None] = []
        for value, tag in zip(values, tags, strict=True):
            places.append(None if value is None else len(self.values))
            if value is not None:
                self.values.append(value)
                self.tags.append(tag)
        return nested(like, places)

    def add_one(self, value: Any, tag: Any) -> int | None:
        return self.add(None, [value], [tag])  # type: ignore[no-any-return]
