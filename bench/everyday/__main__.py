"""Checks and times everyday calls of warpfold beside PyTorch, CuPy and NumPy, and prints a CSV row for each."""

from __future__ import annotations

import argparse
import secrets
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import warpfold

from .report import Task, report, run_once
from .spaces import EVERYTHING, STREAMING, Space

RESULTS = Path(__file__).parents[1] / "results"
MODES = {
    "table": "the fixed rows, each to completion",
    "drawn": "rows whose shapes, dtypes, axes and layouts come from a seed",
    "host": "the host's time for a warm call of each function on tiny inputs",
}


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m bench.everyday", description=__doc__)
    add = parser.add_argument
    add("mode", choices=MODES, help="; ".join(f"{mode}: {meaning}" for mode, meaning in MODES.items()))
    add("device", choices=["cpu", "gpu"])
    add("--library", choices=["torch", "cupy", "numpy"], help="whose arrays Warpfold gets")
    add("--peer", choices=["torch", "cupy", "numpy"], help="table, drawn: time only this peer")
    add("--only", nargs="+", default=[], metavar="TEXT", help="these groups, and rows whose name contains any")
    add("--out", type=Path, help="the CSV file; by default only a run without options writes to bench/results")
    add("--seconds", type=float, help="how long to time each entrant of a row")
    add("--scale", type=float, default=1.0, help="table, drawn: multiplies the longest axis of every input")
    add("--seed", type=int, help="drawn: by default a new one")
    add("--rows", type=int, default=100, help="drawn: how many")
    add(
        "--streaming",
        action="store_true",
        help="drawn: folds, maps and selections of 2^8 to 2^26 items, in 1 to 3 axes",
    )
    add("--algorithms", nargs="+", choices=sorted(set(EVERYTHING.algorithms)), help="drawn: only these")
    add("--layouts", nargs="+", choices=sorted(set(EVERYTHING.layouts)), help="drawn: only these")
    add("--dimensions", nargs="+", type=int, metavar="N", help="drawn: only these numbers of axes")
    add("--powers", nargs=2, type=float, metavar=("LOW", "HIGH"), help="drawn: 2^LOW to 2^HIGH items")
    add("--warm", nargs=2, type=int, metavar=("K", "N"), help="only fill the kernel cache, for every Nth row from K")
    options = parser.parse_args()

    absent = "numpy" if options.device == "gpu" else "cupy"
    if absent in (options.library, options.peer):
        parser.error(f"{absent} has no arrays on the {options.device}")
    is_standard = all(
        value == parser.get_default(name) for name, value in vars(options).items() if name not in ("mode", "device")
    )
    if is_standard and options.mode != "drawn":
        options.out = RESULTS / f"{'everyday' if options.mode == 'table' else 'host'}_{options.device}.csv"
    usual_library = "numpy" if (options.mode, options.device) == ("host", "cpu") else "torch"
    options.library = options.library or options.peer or usual_library
    seconds_on_cpu = 0.02 if options.mode == "drawn" else 0.1
    options.seconds = options.seconds or (0.04 if options.device == "gpu" else seconds_on_cpu)
    return options


def contests(options: argparse.Namespace) -> Iterator[Task]:
    from . import contest, drawn, rows
    from .inputs import Inputs

    inputs = Inputs(options.device == "gpu", options.scale)
    if options.mode == "drawn":
        seed = secrets.randbelow(10**6) if options.seed is None else options.seed
        print(f"--seed {seed}", file=sys.stderr)
        given = {name: getattr(options, name) for name in Space._fields if getattr(options, name)}
        space = (STREAMING if options.streaming else EVERYTHING)._replace(**given)
        groups = {"drawn": drawn.rows(inputs, seed, options.rows, space)}
    else:
        groups = rows.by_group(inputs)
    runner = contest.Runner(inputs, options.library, options.peer, options.seconds)
    for group, members in groups.items():
        for row in members:
            yield Task(group, row.name, partial(runner.warm, row), partial(runner.measure, row))


def record_all() -> int:
    """The runs that bench/results keeps, each in a process of its own."""
    devices = ["cpu"]
    try:
        warpfold.describe_device("cuda:0")
        devices.append("gpu")
    except RuntimeError as error:
        print(f"the GPU's results are left as they were: {error}", file=sys.stderr)
    runs = [[sys.executable, "-m", "bench.everyday", mode, device] for device in devices for mode in ("table", "host")]
    failures = [run for run in runs if subprocess.call(run)]
    return 1 if failures else 0


def main() -> int:
    if not sys.argv[1:]:
        return record_all()
    options = parse()
    # Each mode imports what it needs, so that the host's times on the CPU need no PyTorch.
    if options.mode == "host":
        from .host import runner

        columns, tasks = runner.COLUMNS, runner.tasks(options.device == "gpu", options.library, options.seconds)
    else:
        from .contest import COLUMNS

        columns, tasks = COLUMNS, contests(options)

    words = options.only or [""]
    chosen = [task for task in tasks if any(word == task.group or word in task.name for word in words)]
    if not chosen:
        sys.exit(f"no group or row matches {' '.join(words)}")
    if options.warm:
        first, step = options.warm
        return run_once(chosen[first::step])
    return report(chosen, columns, options.out)


if __name__ == "__main__":
    sys.exit(main())
