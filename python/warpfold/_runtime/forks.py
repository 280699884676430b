"""Keeps `os.fork` away from the moments at which another thread would leave the child a lock that is never released."""

import os
import sys
from _thread import RLock

# The package's only lock. Hold it too around whatever takes others: a lazy import, or Numba's compiler.
lock = RLock()


def _before_fork() -> None:
    """Numba logs under our lock. If logging was imported after us, its hook has run, and its lock must come second."""
    theirs = getattr(sys.modules.get("logging"), "_lock", None)
    if theirs is None or not theirs._is_owned():
        lock.acquire()
        return
    theirs.release()
    try:
        lock.acquire()
    finally:
        theirs.acquire()


os.register_at_fork(before=_before_fork, after_in_parent=lock.release, after_in_child=lock.release)
