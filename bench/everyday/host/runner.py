"""Checks a case against NumPy, and times batches of its calls without waiting for them."""

from __future__ import annotations

import importlib
import statistics
import time
from collections.abc import Iterator
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

import warpfold as wf

from ..report import Figures, Task, UntimedError, blamed_on
from . import drop_in, functions
from .arguments import Arguments, Case, Function, parameters

if TYPE_CHECKING:
    from .driver import EmptyLaunch

COLUMNS = [
    "warpfold_us",
    "peer_us",
    "peer",
    "ratio",
    "excess_us",
    "launches",
    "allocations",
    "launch_us",
    "allocation_us",
]
GROUPS = {
    "functions": functions.FUNCTIONS,
    "waiting": functions.WAITING,
    "variants": functions.VARIANTS,
    "drop-in": drop_in.CASES,
}
BATCH = 50  # too few calls to fill the GPU's queue
FEWEST_ROUNDS = 5

Batch = tuple[Function, list[tuple[Any, ...]]]  # a function, and the arguments of each call


def members(result: Any) -> list[Any]:
    return [array for member in result for array in members(member)] if isinstance(result, tuple) else [result]


def on_host(array: Any) -> Any:
    if hasattr(array, "cpu"):
        return array.cpu().numpy()
    return array.get() if hasattr(array, "get") else np.asarray(array)


def result_of(case: Case, function: Function, arguments: Arguments, call: int) -> list[Any]:
    returned = function(*arguments.of(function, call))
    return members(arguments.fixed[case.output] if case.output else returned)


def count_launches(batch: Batch) -> int:
    function, calls = batch
    lines: list[str] = []
    wf.set_log_function(lines.append)
    wf.configure(debug="log")
    try:
        function(*calls[0])
    finally:
        wf.configure(debug=None)
        wf.set_log_function(None)
    return sum(line.startswith("launch") for line in lines)


class Runner:
    def __init__(self, on_gpu: bool, library: str, seconds: float) -> None:
        self.on_gpu, self.seconds = on_gpu, seconds
        module = importlib.import_module(library)
        self.convert: Function = module.asarray
        self.allocate: Function = lambda n: module.empty(n, np.float32)
        self.wait: Function = module.cuda.runtime.deviceSynchronize if library == "cupy" else lambda: None
        if library == "torch":
            device, float32 = module.device("cuda:0" if on_gpu else "cpu"), module.float32
            self.convert = lambda array: module.from_numpy(array).to(device)
            self.allocate = lambda n: module.empty(n, dtype=float32, device=device)
            self.wait = module.cuda.synchronize if on_gpu else self.wait

    @cached_property
    def empty_launch(self) -> EmptyLaunch:
        from .driver import EmptyLaunch

        return EmptyLaunch()

    def build(self, case: Case, build: Function, arguments: Arguments) -> None:
        """Adds the built object and its scratch to the arguments. A call without scratch gives the size needed."""
        arguments.fixed |= {"run": dict, "scratch": None}  # so the first call only returns its keywords
        arguments.fixed["run"] = build(case.ours(*arguments.of(case.ours, 0)))
        if "scratch" in parameters(case.ours):
            size = case.ours(*arguments.of(case.ours, 0))
            arguments.fixed["scratch"] = self.convert(np.empty(max(size, 1), np.uint8))

    def check(self, case: Case, n: int) -> tuple[Batch, Batch, int]:
        """Warpfold's calls, NumPy's, and how many arrays a call returns new."""
        ours, theirs = Arguments(n, self.convert), Arguments(n, np.asarray)
        if case.build:
            with blamed_on("warpfold"):
                self.build(case, case.build, ours)
        for call in (0, 1, 2):  # later calls may take another path than the first, with other values
            with blamed_on("warpfold"):
                found = [on_host(each) for each in result_of(case, case.ours, ours, call)]
            wanted = result_of(case, case.in_numpy, theirs, call)
            for mine, numpys in zip(found, wanted, strict=True):
                if mine.shape != np.shape(numpys) or not np.allclose(mine, numpys, rtol=1e-5, atol=1e-4):
                    raise UntimedError(f"wrong result: call {call} differs from NumPy's")
        return (
            (case.ours, [ours.of(case.ours, call) for call in range(BATCH)]),
            (case.in_numpy, [theirs.of(case.in_numpy, call) for call in range(BATCH)]),
            0 if case.output else len(found),
        )

    def microseconds(self, *batches: Batch) -> list[float]:
        """The median for one call of each batch. They take turns, so that all see the same noise."""
        times: list[list[float]] = [[] for _ in batches]
        deadline = time.perf_counter() + self.seconds
        while len(times[0]) < FEWEST_ROUNDS or time.perf_counter() < deadline:
            for (function, calls), own_times in zip(batches, times, strict=True):
                self.wait()
                start = time.perf_counter()
                for arguments in calls:
                    function(*arguments)
                own_times.append((time.perf_counter() - start) * 1e6 / len(calls))
        return [statistics.median(each) for each in times]

    def beside_driver(self, ours: Batch, n: int, allocations: int) -> tuple[float, float, Figures]:
        empty, launches = self.empty_launch, count_launches(ours)
        our_time, with_driver, without_driver, allocation = self.microseconds(
            ours, (empty.launch, [()] * BATCH), (empty.without_driver, [()] * BATCH), (self.allocate, [(n,)] * BATCH)
        )
        launch = with_driver - without_driver
        parts: Figures = {"peer": "floor", "launches": launches, "allocations": allocations}
        parts |= {"launch_us": launch, "allocation_us": allocation}
        return our_time, launches * launch + allocations * allocation, parts

    def measure(self, case: Case, n: int) -> Figures:
        ours, numpys, allocations = self.check(case, n)
        if self.on_gpu:
            our_time, peer_time, figures = self.beside_driver(ours, n, allocations)
        else:
            our_time, peer_time = self.microseconds(ours, numpys)
            figures = {"peer": "numpy"}
        figures |= {"warpfold_us": our_time, "peer_us": peer_time}
        return figures | {"ratio": peer_time / our_time, "excess_us": our_time - peer_time}


def tasks(on_gpu: bool, library: str, seconds: float) -> Iterator[Task]:
    runner = Runner(on_gpu, library, seconds)
    for group, cases in GROUPS.items():
        for case in cases:
            for n in (1000,) if on_gpu else (64, 1000):
                yield Task(group, f"{case.name} {n}", partial(runner.check, case, n), partial(runner.measure, case, n))
