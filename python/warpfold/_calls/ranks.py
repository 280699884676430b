"""The ranks of an mpi4py communicator: their transport, and how an exception on one reaches the others."""

from __future__ import annotations

import ctypes
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple, cast

from mpi4py import MPI

from warpfold import _native
from warpfold._operators.fingerprint import fingerprint

_STATUSES = {
    _native.CompileError: _native.ERROR_COMPILE,
    MemoryError: _native.ERROR_MEMORY,
    ValueError: _native.ERROR_ARGUMENT,
    TypeError: _native.ERROR_ARGUMENT,
}


class _Transport:
    """As `_native.Group` calls it."""

    def __init__(self, comm: MPI.Intracomm) -> None:
        self.comm = comm

    def gather(self, records: memoryview) -> None:
        self.comm.Allgather(MPI.IN_PLACE, (records, MPI.BYTE))

    def sum_integers(self, words: memoryview) -> None:
        self.comm.Allreduce(MPI.IN_PLACE, (words, MPI.UINT64_T))

    def sum_reals(self, words: memoryview) -> None:
        self.comm.Allreduce(MPI.IN_PLACE, (words, MPI.DOUBLE))

    def sum_lower_ranks(self, words: memoryview) -> None:
        self.comm.Exscan(MPI.IN_PLACE, (words, MPI.UINT64_T))

    def send_receive(self, sent: memoryview, to: int, received: memoryview, source: int) -> None:
        to, source = (MPI.PROC_NULL if peer < 0 else peer for peer in (to, source))
        self.comm.Sendrecv((sent, MPI.BYTE), to, 0, (received, MPI.BYTE), source, 0)


def _mpi_is_cuda_aware() -> bool:
    """mpi4py does not wrap this extension of MPI, but its module leads to the library that may have it."""
    query = getattr(ctypes.CDLL(MPI.__file__), "MPIX_Query_cuda_support", None)
    is_reliable = _native.Group.knows_its_cuda_support(MPI.Get_library_version().encode(errors="replace"))
    return query is not None and is_reliable and bool(query())


class _Kept(NamedTuple):
    """An attribute of the user's communicator, until that is freed."""

    duplicate: MPI.Intracomm
    group: _native.Group
    has_one_bytecode: bool


_KEY = MPI.Comm.Create_keyval(delete_fn=lambda comm, key, kept: kept.duplicate.Free())


def _kept_with(comm: MPI.Intracomm) -> _Kept:
    """Collective, the first time."""
    if not isinstance(comm, MPI.Intracomm):
        raise TypeError(f"comm must be an mpi4py intracommunicator, such as MPI.COMM_WORLD, not {type(comm).__name__}")
    if not MPI.Is_initialized() or MPI.Is_finalized():
        raise RuntimeError("MPI has not been initialized, or has been finalized")
    if comm == MPI.COMM_NULL:
        raise ValueError("comm is null: it has been freed, or this rank is not in it")
    kept = cast("_Kept | None", comm.Get_attr(_KEY))
    if kept is None:
        own = comm.Dup()
        own.Set_errhandler(MPI.ERRORS_RETURN)
        compilers = set(own.allgather((sys.hexversion, sys.flags.optimize)))
        kept = _Kept(own, _native.Group(_Transport(own), own.rank, own.size), len(compilers) == 1)
        kept.group.cuda_aware = _mpi_is_cuda_aware()
        comm.Set_attr(_KEY, kept)
    return kept


def group_of(comm: MPI.Intracomm) -> _native.Group:
    return _kept_with(comm).group


class Collective(NamedTuple):
    """The group with the options of one call. They are the first arguments of `Group.run`."""

    group: _native.Group
    fingerprint: int
    scans_backwards: bool


def across(comm: MPI.Intracomm, *operators: object, scans_backwards: bool = False) -> Collective:
    """For a call within `together`, whose `operators` must be alike on all ranks.

    The C of a translated function depends on what it captures, so its bytecode is compared instead.
    """
    kept = _kept_with(comm)
    is_compared = operators and kept.has_one_bytecode
    return Collective(kept.group, fingerprint(*operators) if is_compared else 0, scans_backwards)


def _failure_of(error: Exception) -> dict[str, int | str]:
    """As `Group.meet` takes it. An exception from the C library has its own, with the cause."""
    if failure := vars(error).get("_failure"):
        return cast("dict[str, int | str]", failure)
    status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), _native.ERROR_SYSTEM)
    message = f"{type(error).__name__}: {error}".replace("\0", " ")
    return {"status": status, "message": message.encode(errors="replace").decode()}


@contextmanager
def together(comm: MPI.Intracomm) -> Iterator[None]:
    """All ranks leave it in the same way.

    A rank that raises by itself meets the others at their next collective algorithm, or at the end.
    """
    group = group_of(comm)
    try:
        yield
    except Exception as error:
        if vars(error).pop("_failed_on", None) is not group:
            group.meet(**_failure_of(error))
        raise
    group.meet()
