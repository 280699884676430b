"""A lowered graph as a C function. Every variable is declared at its top, since C++ lets no goto pass one."""

from __future__ import annotations

import math
from collections.abc import Iterable

from warpfold._arrays.item_types import BF16, C64, C128, F16, F32, F64, I64, U8, U16, U32, U64, Type
from warpfold._operators.translate import helpers
from warpfold._operators.translate.ir import LIMITS, Block, Graph, Node, Variable, holds, nodes_of

_INFIX = {
    "add": "+", "sub": "-", "mul": "*", "div": "/", "rem": "%", "shl": "<<", "shr": ">>", "offset": "+",
    "and": "&", "or": "|", "xor": "^", "lt": "<", "le": "<=", "eq": "==", "ne": "!=", "ge": ">=", "gt": ">",
}  # fmt: skip
_PREFIX = {"neg": "-", "not": "!"}
# Functions whose names are not those of <math.h> with the type's suffix.
_SUPPLIED = {
    **{name: name for name in ("isnan", "isinf", "isfinite", "signbit")},
    "minimum": "wf_minimum_{}", "maximum": "wf_maximum_{}",
    "popcount": "wf_popcount", "leading_zeros": "wf_leading_zeros64",
}  # fmt: skip
_HALVES = (F16, BF16)
_WORDS = {1: U8, 2: U16, 4: U32, 8: U64}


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


def _literal(value: float, type: Type) -> str:
    if type in _HALVES:
        return f"wf_f32_to_{type.kind}({_literal(value, F32)})"
    if type in (F32, F64):
        if math.isfinite(value):
            text = repr(abs(float(value))) + "F" * (type is F32)
        else:
            text = f"(({type.c_name}){'NAN' if math.isnan(value) else 'INFINITY'})"
        return f"(-{text})" if math.copysign(1, value) < 0 else text
    whole = int(value)
    if abs(whole) < 1 << 63:
        text = str(whole)
    elif holds(U64, whole, whole) or holds(I64, whole, whole):
        text = f"{whole % (1 << 64)}UL"
    else:
        text = f"((wf_u128){whole >> 64 & (1 << 64) - 1}UL << 64 | {whole & (1 << 64) - 1}UL)"
    return f"(({type.c_name}){text})"


def _saturated(x: str, source: Type, to: Type) -> str:
    """NaN gives 0. The bounds compared with are powers of two, so they are exact."""
    low, high = LIMITS[to]
    bits = high.bit_length()
    bound = f"0x1p{bits}{'F' if source is F32 and bits < 128 else ''}"
    inside = f"{x} <= -{bound} ? {_literal(low, to)} : {x} == {x}" if low else f"{x} > 0"
    return f"{x} >= {bound} ? {_literal(high, to)} : {inside} ? ({to.c_name}){x} : 0"


def _cast(x: str, source: Type, to: Type) -> str:
    if source in _HALVES:
        return f"wf_{source.kind}_to_f32({x})"
    if to in _HALVES:
        return f"wf_f32_to_{to.kind}({x if source is F32 else f'wf_f64_to_odd_f32({x})'})"
    return _saturated(x, source, to) if source in (F32, F64) and to in LIMITS else f"({to.c_name}){x}"


def _bits(x: str, type: Type) -> str:
    if type in _HALVES:
        return f"{x}.bits"
    return f"wf_{type.kind}_bits({x})" if type in (F32, F64) else f"({_WORDS[type.size].c_name}){x}"


def _members(type: Type) -> list[str]:
    if type in (C64, C128):
        return ["re", "im"]
    return [f.c_name + each for f in type.fields for each in [f"[{k}]" for k in range(f.length)] or [""]]


class Printer:
    """`first_site` is the field of the state that has the number of the first site."""

    def __init__(self, graph: Graph, result: Type | None, first_site: Node | None) -> None:
        self.result, self.first_site = result, first_site
        self.names: dict[Node | Variable, str] = {}
        self.definitions: dict[str, str] = {}
        self.types: dict[Type, None] = {}  # named in the text
        self.declarations: list[str] = []
        self.lines: list[str] = []
        self.reports_faults = any(node.op == "check" for node in nodes_of(graph))
        self.labels: dict[Block, str] = {block: f"L{number}" for number, block in enumerate(graph)}
        self.targets: set[Block] = set()
        starts = []
        for block, following in zip(graph, [*graph[1:], None], strict=True):
            starts.append(len(self.lines))
            for node in block.nodes:
                self._statement(node, following)
        for block, start in reversed(list(zip(graph, starts, strict=True))):
            if block in self.targets:
                self.lines.insert(start, f"{self.labels[block]}:;")
        if self.reports_faults:
            self._fault_exit()

    def _name(self, key: Node | Variable) -> str:
        if key not in self.names:
            self.names[key] = f"v{len(self.names)}"
            self.types[key.type] = None
            self.declarations.append(f"{key.type.c_name} {self.names[key]};")
        return self.names[key]

    def _text(self, node: Node) -> str:
        op = node.op
        if op == "constant":
            return _literal(node.detail, node.type)
        if op == "parameter":
            return f"p{node.detail}"
        if op not in ("state", "length", "state_address", "field"):
            return self.names[node]
        name, index = node.detail
        text = f"{self._text(node.args[0])}.{name}" if op == "field" else f"state->{name}"
        return f"((uint8_t *){text})" if op == "state_address" else text if index is None else f"{text}[{index}]"

    def _call(self, name: str, types: list[Type], arguments: list[str]) -> str:
        if helper := helpers.definition(name, types[0], types[min(1, len(types) - 1)]):
            name = helper[0]
            self.definitions[name] = helper[1]
        else:
            name = _SUPPLIED[name].format(types[0].kind) if name in _SUPPLIED else name + helpers.suffix(types[0])
        return f"{name}({', '.join(arguments)})"

    def _table(self, type: Type, items: tuple[float, ...]) -> str:
        contents = f"{type.c_name} [] = {{{', '.join(_literal(each, type) for each in items)}}};"
        if contents not in self.definitions:
            self.definitions[contents] = "static const " + contents.replace("[]", f"table{len(self.definitions)}[]")
        return f"table{list(self.definitions).index(contents)}"

    def _swap(self, type: Type, address: str, old: str, new: str) -> str:
        """An unchanged item needs no store: the update took place when it was read."""
        word, old, new = _WORDS[type.size], _bits(old, type), _bits(new, type)
        address = f"({word.c_name} *){address}"
        if type.size < 4:
            self._call("back_off", [U32], [])  # which that helper calls
            return f"{old} == {new} || {self._call('narrow_cas', [word], [old, new, address])} == {old}"
        return f"{old} == {new} || wf_atomic_cas_{word.kind}({address}, {old}, {new}) == {old}"

    def _expression(self, node: Node, args: list[str]) -> str:
        op, type = node.op, node.type
        if op in _INFIX:
            return f" {_INFIX[op]} ".join(args)
        if op in _PREFIX:
            return _PREFIX[op] + args[0]
        match op:
            case "get":
                return self._name(node.detail)
            case "select":
                return "{} ? {} : {}".format(*args)
            case "cast":
                return _cast(args[0], node.args[0].type, type)
            case "call":
                return self._call(node.detail, [each.type for each in node.args], args)
            case "back_off":
                return self._call(op, [type], args)
            case "element":
                return "{}[{}]".format(*args)
            case "lookup":
                return f"{self._table(type, node.detail)}[{args[0]}]"
            case "load" | "reload":
                return f"*({'volatile ' * (op == 'reload')}{type.c_name} *){args[0]}"
            case "swap":
                return self._swap(node.args[1].type, *args)
        return f"wf_{op}_{type.kind}(({type.c_name} *){args[0]}, {args[1]})"

    def _goto(self, block: Block) -> str:
        self.targets.add(block)
        return f"goto {self.labels[block]};"

    def _statement(self, node: Node, following: Block | None) -> None:
        args, line = [self._text(each) for each in node.args], self.lines.append
        match node.op:
            case "jump" | "branch":
                *first, last = node.detail
                if first and first[0] is following:
                    line(f"if (!{args[0]}) {self._goto(last)}")
                    return
                self.lines += [f"if ({args[0]}) {self._goto(each)}" for each in first]
                self.lines += [] if last is following else [self._goto(last)]
            case "return":
                line(f"return {args[0]};" if args else "return;")
            case "set":
                line(f"{self._name(node.detail)} = {args[0]};")
            case "store":
                self.types[node.args[1].type] = None
                line(f"*({node.args[1].type.c_name} *){args[0]} = {args[1]};")
            case "check":
                cause, site = node.detail
                line(f"if (!{args[0]}) {{ cause = {cause}; site = {site}; culprit = {args[1]}; goto fault; }}")
            case "pack":
                name = self._name(node)
                self.lines += [f"{name}.{each} = {x};" for each, x in zip(_members(node.type), args, strict=True)]
            case "reload" if node.type in _HALVES:
                line(f"{self._name(node)}.bits = *(volatile uint16_t *){args[0]};")
            case _:
                expression = self._expression(node, args)
                line(f"{self._name(node)} = {expression};")

    def _fault_exit(self) -> None:
        assert self.first_site is not None
        self.declarations += ["int cause;", "uint32_t site;", "int64_t culprit;"]
        self.lines += ["fault:;", f"wf_fault(faults, cause, {self._text(self.first_site)} + site, culprit);"]
        if self.result:
            nothing = self._name(Variable(self.result))
            self.lines += [f"memset(&{nothing}, 0, sizeof {nothing});", f"return {nothing};"]

    def source(self, head: str, signature: Iterable[Type]) -> str:
        """The library defines the structs of the `signature`."""
        supplied = _structs(signature, {})
        own = [_typedef(each) for each in _structs(self.types, {}) if each not in supplied]
        body = (f"    {line}" for line in (*self.declarations, *self.lines))
        return "\n".join([*own, *self.definitions.values(), head + " {", *body, "}\n"])
