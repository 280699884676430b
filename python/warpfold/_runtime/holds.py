"""A thread that releases the arrays of finished GPU work, for a program that makes no further call."""

from __future__ import annotations

import threading
import time
from functools import cache
from queue import SimpleQueue

from warpfold import _native

_PAUSE_SECONDS = 0.02


def _release(requests: SimpleQueue[None]) -> None:
    while True:
        requests.get()
        time.sleep(_PAUSE_SECONDS)
        while _native.keep_watching():
            time.sleep(_PAUSE_SECONDS)


@cache
def _requests() -> SimpleQueue[None]:
    requests: SimpleQueue[None] = SimpleQueue()
    threading.Thread(target=_release, args=(requests,), name="warpfold-holds", daemon=True).start()
    return requests


def watch() -> None:
    _requests().put(None)
