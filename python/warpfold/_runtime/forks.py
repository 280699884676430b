"""Keeps `os.fork` away from the moments at which another thread would leave the child a lock that is never released."""

# Numba logs under our lock, so logging's own fork hook must be older than ours, and thus run later.
import logging  # noqa: F401
import os
import threading

# The package's only lock. Hold it too around whatever takes others: a lazy import, or Numba's compiler.
lock = threading.RLock()

os.register_at_fork(before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release)
