"""Checks a row, and times Warpfold and each of its peers to completion."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import torch

from .inputs import Inputs, Row, spell_dtype
from .report import Figures, NotApplicableError, UntimedError, blamed_on

COLUMNS = ["warpfold_us", "peer_us", "peer", "ratio", "dtype", "warpfold_device_us", "peer_device_us"]
MOST_CALLS = 200
SLOW_SECONDS = 0.3  # such a call is timed once
SETTLING_SECONDS = 0.012  # on the CPU: PyTorch's threads spin for about 8 ms after their last work
DELAY_CYCLES = 4_000_000  # longer than the host takes to queue any call

Call = Callable[[], Any]


def default_tolerance(dtype: Any) -> float:
    """The peers' own sums of float32 drift by up to 1e-4."""
    if not dtype.is_floating_point:
        return 0
    return {2: 2e-2, 4: 1e-3, 8: 1e-9}[dtype.itemsize]


def compare(found: Any, wanted: Any, tolerance: float) -> None:
    if found.shape != wanted.shape:
        raise UntimedError(f"wrong result: its shape is {list(found.shape)} for {list(wanted.shape)}".replace(",", ""))
    if found.dtype == wanted.dtype and torch.equal(found, wanted):
        return
    common = torch.float64 if tolerance or found.is_floating_point() or wanted.is_floating_point() else torch.int64
    found, wanted = found.to(common), wanted.to(common)
    if not tolerance:
        if differing := int((found != wanted).sum()):
            raise UntimedError(f"wrong result: {differing} of {wanted.numel()} items differ")
        return
    error, size = float((found - wanted).norm()), float(wanted.norm())
    if not error <= tolerance * size:  # a NaN fails too
        raise UntimedError(f"wrong result: the error's norm is {error:.3g} and the result's {size:.3g}")


def device_microseconds(call: Call) -> float:
    """The call is queued behind a delay, which hides the host's time unless the call waits."""
    times = []
    for _ in range(3):
        begin, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        torch.cuda._sleep(DELAY_CYCLES)
        begin.record()
        call()
        end.record()
        torch.cuda.synchronize()
        times.append(begin.elapsed_time(end) * 1e3)
    return float(min(times))


class Runner:
    def __init__(self, inputs: Inputs, library: str, peer: str | None, seconds: float) -> None:
        self.inputs, self.library, self.peer, self.seconds = inputs, library, peer, seconds
        self.wait: Call = torch.cuda.synchronize if inputs.on_gpu else lambda: None

    def entrants(self, row: Row, tensors: tuple[Any, ...]) -> tuple[Call, dict[str, Call]]:
        """Warpfold's call, and those of the peers by name. All read the same memory."""
        library = self.inputs.arrays
        has_arrays = not row.needs_torch and all(each.dtype != torch.bfloat16 for each in tensors)
        if not has_arrays and self.library != "torch":
            raise NotApplicableError(f"not applicable: {self.library} has neither bfloat16 nor gradients")
        arrays = [library.asarray(each) for each in tensors] if has_arrays else []

        peers: dict[str, Call] = {}
        if row.in_torch and ("torch" in (self.library, self.peer) or not row.in_arrays):
            peers["torch"] = partial(row.in_torch, *tensors)
        if row.in_arrays and has_arrays:
            peers[library.__name__] = partial(row.in_arrays, *arrays)
        if self.peer:
            if self.peer not in peers:
                raise NotApplicableError(f"not applicable: the row has no call of {self.peer}")
            peers = {self.peer: peers[self.peer]}
        return partial(row.ours, *(tensors if self.library == "torch" else arrays)), peers

    def check(self, row: Row) -> tuple[Call, dict[str, Call], str]:
        """The entrants, and the dtype of Warpfold's result."""
        torch.manual_seed(1)
        tensors = row.make()
        ours, peers = self.entrants(row, tensors)
        with blamed_on("warpfold"):
            found = ours()
            self.wait()
        with blamed_on("the reference"):
            reference = row.reference or row.in_torch
            wanted = reference(*tensors) if reference else next(iter(peers.values()))()
        found, wanted = (torch.as_tensor(each, device=self.inputs.device) for each in (found, wanted))
        compare(found, wanted, default_tolerance(found.dtype) if row.tolerance is None else row.tolerance)
        return ours, peers, spell_dtype(found.dtype)

    def warm(self, row: Row) -> None:
        """The peers have kernels to compile too."""
        for name, call in self.check(row)[1].items():
            with blamed_on(name):
                call()

    def microseconds(self, name: str, call: Call) -> float:
        wait, clock = self.wait, time.perf_counter
        times: list[float] = []
        with blamed_on(name):
            settled = clock() + (0 if self.inputs.on_gpu else SETTLING_SECONDS)
            call()
            while clock() < settled:
                call()
            wait()
            deadline = clock() + self.seconds
            while len(times) < 2 or (len(times) < MOST_CALLS and clock() < deadline):
                start = clock()
                call()
                wait()
                times.append(clock() - start)
                if times[-1] > SLOW_SECONDS:
                    break
        return statistics.median(times) * 1e6

    def measure(self, row: Row) -> Figures:
        ours, peers, dtype = self.check(row)
        our_time = self.microseconds("warpfold", ours)
        best, peer = min((self.microseconds(name, call), name) for name, call in peers.items())
        figures: Figures = {"warpfold_us": our_time, "peer_us": best, "peer": peer, "ratio": best / our_time}
        figures["dtype"] = dtype
        if self.inputs.on_gpu:
            figures["warpfold_device_us"] = device_microseconds(ours)
            figures["peer_device_us"] = device_microseconds(peers[peer])
        return figures
