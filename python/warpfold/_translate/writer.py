"""The C function under construction. Every variable is declared at its top, since C++ lets no goto pass one."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from warpfold._translate import helpers
from warpfold._translate.values import LIMITS, Scalar, holds, integer, narrowest_from
from warpfold._types import BOOL, Type

Lines = list["str | Lines"]


def _flatten(lines: Lines) -> Iterable[str]:
    for line in lines:
        if isinstance(line, str):
            yield line
        else:
            yield from _flatten(line)


def _structs(types: Iterable[Type], found: dict[Type, None]) -> dict[Type, None]:
    """Each after those that it contains."""
    for type in types:
        if type not in found:
            _structs([type.target] if type.target else [field.type for field in type.fields], found)
            if type.fields:
                found[type] = None
    return found


def _typedef(type: Type) -> str:
    members = (f"    {f.type.c_name} {f.c_name}{f'[{f.length}]' if f.length else ''};\n" for f in type.fields)
    return f"typedef struct {type.c_name} {{\n{''.join(members)}}} {type.c_name};"


class Writer:
    def __init__(self, sites: list[str], checking: bool) -> None:
        self.sites = sites  # the places that index, shared by the functions of one state
        self.checking = checking
        self.place = ""  # of the Python being translated
        self.lines: Lines = []
        self.variables: list[Type] = []
        self.definitions: dict[str, str] = {}
        self.types: dict[Type, None] = {}  # named in the text, other than by a variable
        self.labels = 0

    def line(self, text: str) -> None:
        self.lines.append(text)

    def gap(self) -> Lines:
        """A place to come back to, by making it `lines`."""
        gap: Lines = []
        self.lines.append(gap)
        return gap

    def label(self) -> str:
        self.labels += 1
        return f"L{self.labels}"

    def variable(self, type: Type, bounds: tuple[int, int] | None = None, width: int = 0) -> Scalar:
        """Bounds that `type` does not hold say nothing, since the value wraps."""
        stored = type
        if bounds is None or type not in LIMITS or not holds(type, *bounds):
            bounds = None
        elif type.size > 4:
            stored = narrowest_from(width, *bounds) or type
        self.variables.append(stored)
        made = Scalar(type, f"v{len(self.variables)}", bounds)
        made.width = stored.size
        return made

    def let(self, type: Type, expression: str, bounds: tuple[int, int] | None = None, width: int = 0) -> Scalar:
        if bounds and bounds[0] == bounds[1]:
            return integer(bounds[0], type)
        made = self.variable(type, bounds, width)
        self.line(f"{made} = {expression};")
        return made

    def test(self, expression: str) -> Scalar:
        return self.let(BOOL, expression)

    def pair(self, type: Type, re: object, im: object) -> Scalar:
        made = self.variable(type)
        self.line(f"{made}.re = {re};")
        self.line(f"{made}.im = {im};")
        return made

    def helper(self, template: str, type: Type, *arguments: object) -> str:
        """The text of a call."""
        name = f"{template}_{type.kind}"
        if name not in self.definitions:
            self.definitions[name] = helpers.definition(template, type, name)
        return f"{name}({', '.join(map(str, arguments))})"

    def table(self, type: Type, items: Sequence[Scalar]) -> str:
        contents = f"{type.c_name} [] = {{{', '.join(map(str, items))}}};"
        if contents not in self.definitions:
            self.definitions[contents] = "static const " + contents.replace("[]", f"table{len(self.definitions)}[]")
        return f"table{list(self.definitions).index(contents)}"

    def source(self, head: str, signature: Iterable[Type]) -> str:
        """The library defines the structs of the `signature`."""
        supplied = _structs(signature, {})
        own = [_typedef(each) for each in _structs([*self.variables, *self.types], {}) if each not in supplied]
        body = [f"{type.c_name} v{number};" for number, type in enumerate(self.variables, 1)]
        for line in _flatten(self.lines):
            if body and body[-1] == f"goto {line[:-2]};":
                body.pop()
            body.append(line)
        return "\n".join([*own, *self.definitions.values(), head + " {", *(f"    {line}" for line in body), "}\n"])
