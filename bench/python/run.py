"""Times the Python package beside cuda.compute, CuPy, PyTorch and NumPy, and writes python.csv."""

from __future__ import annotations

import argparse
import csv
import importlib.util
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import axes
import fresh
import kernels
import numpy as np
import ordering
from measure import FLOOR, OURS, PEER, Contest, has_peer, label

from warpfold import _native

COLUMNS = ["algorithm", "type", "log2_items", "warpfold_us", "peer_us", "peer", "floor_us", "device"]
Group = Callable[[], Iterator[Contest]]

failures: list[str] = []


@contextmanager
def reported(name: str) -> Iterator[None]:
    try:
        yield
    except Exception:
        failures.append(name)
        print(f"{name} failed:\n{traceback.format_exc(limit=-4)}", file=sys.stderr)


def rows_of(contest: Contest, device: str) -> Iterator[list[str]]:
    """One for each peer. Warpfold is timed even if none of them runs."""
    ready = {}
    for entrant, prepare in contest.entrants.items():
        if entrant != PEER or has_peer():
            with reported(f"{contest.algorithm} ({entrant})"):
                ready[entrant] = prepare()
    if OURS not in ready:
        return
    times = {entrant: f"{microseconds:.1f}" for entrant, microseconds in contest.measure(ready).items()}
    ours, floor = times.pop(OURS), times.pop(FLOOR, "")
    for peer, theirs in times.items() or [("", "")]:
        yield [contest.algorithm, contest.type, str(contest.log2_items), ours, theirs, label(peer), floor, device]


def gpu_groups(cache: Path) -> list[Group]:
    import calls
    import cupy

    sys.dont_write_bytecode = False  # first calls come last, when neither side has Python source left to compile
    return [
        calls.host_times,
        calls.sums,
        lambda: kernels.translated(cupy, 26, calls.wait),
        ordering.contests,
        axes.contests,
        lambda: fresh.first_calls(cache),
    ]


def why_no_gpu() -> str | None:
    try:
        _native.describe_device(0)
    except RuntimeError as error:
        return str(error)
    return None if importlib.util.find_spec("cupy") else "CuPy is not installed"


def run(groups: list[Group], device: str, filters: list[str]) -> list[list[str]]:
    rows = []
    for group in groups:
        with reported(f"a group of rows on {device}"):
            for contest in group():
                if not filters or any(each in contest.algorithm for each in filters):
                    with reported(contest.algorithm):
                        for row in rows_of(contest, device):
                            print(*row, sep=",", flush=True)
                            rows.append(row)
    return rows


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", nargs="?", type=Path, default=Path(__file__).parents[1] / "results")
    parser.add_argument("--only", nargs="+", default=[], metavar="TEXT", help="rows whose algorithm contains any")
    arguments = parser.parse_args()
    file = arguments.directory / "python.csv"
    if not has_peer():
        print("cuda.compute is left out: cuda-cccl is not installed", file=sys.stderr)
    print(*COLUMNS, sep=",")

    with tempfile.TemporaryDirectory() as directory:
        cache = Path(directory)
        on_cpu: list[Group] = [
            lambda: fresh.imports(cache),
            kernels.cumulative_sum,
            lambda: kernels.translated(np, 24, lambda: None),
        ]
        rows = run(on_cpu, "CPU: " + _native.describe_device(_native.CPU).replace(",", ""), arguments.only)
        if reason := why_no_gpu():
            print(f"the GPU's rows are left as they were: {reason}", file=sys.stderr)
            earlier = list(csv.reader(file.read_text().splitlines()[1:])) if file.exists() else []
            rows += [row for row in earlier if not row[-1].startswith("CPU")]
        else:
            rows += run(gpu_groups(cache), _native.device_model(0), arguments.only)

    arguments.directory.mkdir(parents=True, exist_ok=True)
    with file.open("w") as opened:
        csv.writer(opened, lineterminator="\n").writerows([COLUMNS, *rows])
    if failures:
        print("failed:", "; ".join(failures), file=sys.stderr)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
