"""`typing.NamedTuple`, but completed at its first use. Those of typing would be a quarter of the time to import."""

from __future__ import annotations

from collections import namedtuple
from typing import TYPE_CHECKING

__all__ = ["NamedTuple"]

if TYPE_CHECKING:
    from typing import NamedTuple
else:

    class NamedTuple(tuple):
        __slots__ = ()

        def __init_subclass__(cls) -> None:
            cls._fields = tuple(cls.__annotations__)
            cls._defaults = [vars(cls)[name] for name in cls._fields if name in vars(cls)]

        def __new__(cls, *arguments: object, **keywords: object) -> NamedTuple:
            model = namedtuple(cls.__name__, cls._fields, defaults=cls._defaults)  # collecting it empties its vars
            for name in (*cls._fields, "_make", "_replace", "__repr__", "__getnewargs__", "__new__"):
                setattr(cls, name, vars(model)[name])
            return cls(*arguments, **keywords)
