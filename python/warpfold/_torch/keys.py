"""Names for staged calls, since a graph can hold text but no function.

A name is made of content, so that another process gives the same call the same one, and finds Inductor's code for it.
"""

from __future__ import annotations

import hashlib
import re
from types import CodeType
from typing import Any

from warpfold._runtime import forks
from warpfold._staging import Staged

_keys: dict[Staged, str] = {}
_calls: dict[str, Staged] = {}  # compiled graphs may outlive any cache, so these stay


def _text(part: Any) -> str:
    if isinstance(part, CodeType):
        return _text((part.co_code, part.co_names, part.co_consts))
    if isinstance(part, tuple):
        return f"({','.join(map(_text, part))})"
    return re.sub(" at 0x[0-9a-f]+", "", repr(part))


def key_of(staged: Staged) -> str:
    with forks.lock:
        if staged not in _keys:
            text = _text((staged.form.keywords, staged.form.nodes, tuple(staged.numbers)))
            digest = hashlib.blake2b(text.encode(errors="replace"), digest_size=12).hexdigest()
            key = f"{staged.function.__name__}_{digest}"
            while key in _calls:  # objects that look alike
                key += "+"
            _keys[staged], _calls[key] = key, staged
        return _keys[staged]


def call_of(key: str) -> Staged:
    if key not in _calls:
        raise RuntimeError(f"the graph's call {key} was traced in another process: trace it again in this one")
    return _calls[key]
