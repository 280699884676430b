"""Runs rows, and reports every one of them, whether or not it could be timed."""

from __future__ import annotations

import csv
import os
import statistics
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

Figures = dict[str, float | int | str]
WORST_ROWS = 15
CLOSE_FACTOR, CLOSE_US = 1.1, 2  # a time within these of the peer's is as good as level
WORST_ROW = "  {ratio:.2f}  {row}: {warpfold_us:.1f} us; {peer} {peer_us:.1f} us"


class Task(NamedTuple):
    group: str
    name: str
    warm: Callable[[], object]
    measure: Callable[[], Figures]  # checks the result first


class UntimedError(Exception):
    """Its text is the row's status."""


class NotApplicableError(UntimedError):
    """The chosen library cannot express the row, which is no failure."""


@contextmanager
def blamed_on(culprit: str) -> Iterator[None]:
    try:
        yield
    except UntimedError:
        raise
    except Exception as error:
        words = " ".join(str(error).replace(",", ";").split())
        raise UntimedError(f"{culprit} failed: {type(error).__name__}: {words[:200]}") from error


def attempt(step: Callable[[], Figures]) -> tuple[Figures, bool]:
    """The figures with a status, and whether that is a failure."""
    try:
        with blamed_on("the benchmark"):
            return step() | {"status": "ok"}, False
    except UntimedError as error:
        return {"status": str(error)}, not isinstance(error, NotApplicableError)


def run_once(tasks: list[Task]) -> int:
    """Only fills the kernel caches. A run that is timed reports the failures."""
    for task in tasks:
        with suppress(UntimedError):
            task.warm()
    return 0


def summarise(results: list[Figures]) -> Iterator[str]:
    timed = sorted((each for each in results if each["status"] == "ok"), key=lambda each: float(each["ratio"]))
    if timed:
        yield "The worst rows, by the peer's time over Warpfold's:"
        for each in timed[:WORST_ROWS]:
            yield WORST_ROW.format_map(each)
        ratios = [float(each["ratio"]) for each in timed]
        slower, mean = sum(ratio < 1 for ratio in ratios), statistics.geometric_mean(ratios)
        yield f"{len(timed)} of {len(results)} rows timed, {slower} slower than the peer, geometric mean {mean:.2f}"
        close = sum(float(each["warpfold_us"]) <= CLOSE_FACTOR * float(each["peer_us"]) + CLOSE_US for each in timed)
        twice = sum(ratio <= 0.5 for ratio in ratios)
        yield f"{close / len(timed):.1%} within {CLOSE_FACTOR}x the peer plus {CLOSE_US} us, {twice} twice as slow"
    yield from (f"Not timed: {each['row']}: {each['status']}" for each in results if each["status"] != "ok")


def report(tasks: list[Task], columns: list[str], path: Path | None) -> int:
    """Writes each row as it ends, so that a run which is cut short keeps what it has."""
    if path:
        path.parent.mkdir(parents=True, exist_ok=True)
    results, failures = [], 0
    with open(path or os.devnull, "w", buffering=1) as file:
        names = ["row", "group", *columns, "status"]
        writers = [csv.DictWriter(each, names, lineterminator="\n") for each in (file, sys.stdout)]
        for writer in writers:
            writer.writeheader()
        for task in tasks:
            figures, failed = attempt(task.measure)
            figures |= {"row": task.name, "group": task.group}
            results.append(figures)
            failures += failed
            cells = {key: f"{value:.2f}" if isinstance(value, float) else value for key, value in figures.items()}
            for writer in writers:
                writer.writerow(cells)
            sys.stdout.flush()
    print(*summarise(results), sep="\n", file=sys.stderr)
    return 1 if failures else 0
