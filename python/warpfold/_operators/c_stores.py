"""Which of the arrays in a COperator's state its text writes to. Their pointers are not const, so types do not say."""

from __future__ import annotations

import re
from functools import lru_cache

# Left for `re` to compile at their first use, which most programs never reach.
_COMMENT = r"(?s)/\*.*?\*/|//[^\n]*"
_INNERMOST_INDEX = r"\[([^][]*)\]"
_CHANGE = r"(?:(?:[-+*/%&|^]|<<|>>)?=(?!=)|(?:\+\+|--)(?!\s*[\w(]))"
_FIELDS = r"(?:\s*(?:@|\.\s*\w+|\)))*"  # what may follow an item and still name a part of it

# A store through some pointer: by index, by member, by `*` at the start of a statement, or by a function.
_ANY_STORE = (
    rf"(?:@|->\s*\w+){_FIELDS}\s*{_CHANGE}(?!\s*\{{)"
    rf"|(?:[;{{}})]|\belse)[\s(]*\*[^;={{]*{_CHANGE}"
    r"|(?:\+\+|--)[\s(]*(?:\*|\w+\s*(?:@|->))"
    r"|atomic|\bmem(?:cpy|move|set)\b"
)


def _without_indices(source: str) -> str:
    """Each index becomes `@`, and moves to the end as a statement of its own."""
    text = re.sub(_COMMENT, " ", source)
    while indices := re.findall(_INNERMOST_INDEX, text):
        text = re.sub(_INNERMOST_INDEX, "@", text) + "".join(f";0,{each};" for each in indices)
    return text


def _only_reads(before: str, after: str) -> bool:
    """Whether a pointer that stands between these texts is only read through."""
    if re.search(r"\bconst\s[\w\s]+\*[\w\s]+=\s*&?$", before):
        return True
    is_starred = re.search(r"(?:[^\w\s)@]|\breturn)\s*\*\s*$", before)
    item = re.match(rf"\s*(?:@|->\s*\w+){'?' if is_starred else ''}{_FIELDS}", after)
    if not item or re.match(rf"\s*{_CHANGE}", after[item.end() :]):
        return False
    takes_address = re.search(r"(?:[^\w\s@&]|\breturn)\s*&[\s(]*$", before)
    return not takes_address and not re.search(r"(?:\+\+|--)[\s(*]*$", before)


@lru_cache(maxsize=1024)
def is_written(source: str, member: str) -> bool:
    """A pointer that is copied or passed on counts as written if the text stores through any pointer."""
    text = _without_indices(source)
    if not re.search(_ANY_STORE, text):
        return False
    uses = re.finditer(rf"(?:\w+|\(\s*\*\s*\w+\s*\)|\w+\s*@)\s*(?:->|\.)\s*{re.escape(member)}\b", text)
    return not all(_only_reads(text[: use.start()], text[use.end() :]) for use in uses)
