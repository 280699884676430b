"""Draws the charts in docs/charts from bench/results. usage: bench/charts.py [DIRECTORY]"""

from __future__ import annotations

import csv
import math
import sys
from pathlib import Path
from xml.sax.saxutils import escape

ROOT = Path(__file__).parents[1]
WIDTH, LABELS, MARGIN, TOP, PITCH = 760, 290, 130, 52, 22
GAIN, LOSS, INK = "#2f6fb7", "#c8553d", "#222"

SHAPES = {"len4": "4", "len64": "64", "len4096": "4,096", "len2^24": "2^24", "pareto": "Pareto lengths"}
# For each chart, its results, its title and the labels of its rows.
CHARTS = {
    "gpu": (
        "gpu.csv",
        "Speed over CUB, 2^28 items",
        {
            "reduce.sum,f32,28": "Sum of f32",
            "arg_min,f32,28": "Arg-min of f32",
            "transform.triad,f32,28": "Transform, a + 3 * b",
            "scan.sum,f32,28": "Prefix sum of f32",
            "scan.max,f32,28": "Scan of f32, your operator",
            "scan.max,i128,28": "Scan of i128, your operator",
            "select.half,u32,28": "Select half of u32",
            "reduce_by_key.16,u32+u32,28": "Reduce by key, runs of 16",
            "radix_sort,u32,28": "Sort of u32",
            "radix_sort,u64,28": "Sort of u64",
            "merge_sort,u64,28": "Sort of u64, your comparator",
            "top_k.100,f32,28": "Top 100 of f32",
            "histogram.4096,u32,28": "Histogram of u32, 4,096 bins",
        },
    ),
    "segments": (
        "gpu.csv",
        "Speed over CUB, 2^26 u32 in ragged segments",
        {
            f"segmented_{algorithm},{shape},26": f"{algorithm.capitalize()}, segments of {length}"
            for algorithm in ("reduce", "scan", "sort")
            for shape, length in SHAPES.items()
        },
    ),
    "cpu": (
        "cpu.csv",
        "Speed over oneTBB and OpenMP, 2^26 items",
        {
            "reduce.sum,f32,26": "Sum of f32",
            "transform.triad,f32,26": "Transform, a + 3 * b",
            "scan.sum,f32,26": "Prefix sum of f32",
            "scan.max,i32,26": "Scan of i32, your operator",
            "select.50,u32,26": "Select half of u32",
            "merge_sort,u64,26": "Sort of u64, your comparator",
        },
    ),
}


def against_fastest_peer(results: Path, name: str) -> dict[str, str]:
    with results.open(newline="") as opened:
        lines = [line for line in csv.DictReader(opened) if ",".join(list(line.values())[:3]) == name]
    return min(lines, key=lambda line: float(line["peer_us"]))


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>'


def draw(results: Path, title: str, labels: dict[str, str]) -> str:
    """Bars start at a tie, on a logarithmic scale."""
    lines = [against_fastest_peer(results, name) for name in labels]
    ratios = [float(line["peer_us"]) / float(line["warpfold_us"]) for line in lines]
    least, most = math.log(min(*ratios, 1) / 1.1), math.log(max(*ratios, 2))
    bottom = TOP + PITCH * len(lines)

    def x_of(ratio: float) -> float:
        return LABELS + (math.log(ratio) - least) / (most - least) * (WIDTH - LABELS - MARGIN)

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 30}" fill="{INK}"'
        ' font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(12, 22, title, 'font-size="16" font-weight="bold"'),
        text(12, 40, f"{lines[0]['device']}; each beside its fastest peer"),
    ]
    for tick in (1 << power for power in range(int(most / math.log(2)) + 1)):
        parts.append(f'<path d="M{x_of(tick):.0f} {TOP}V{bottom}" stroke="{INK if tick == 1 else "#ddd"}"/>')
        parts.append(text(x_of(tick), bottom + 18, f"{tick}x", 'text-anchor="middle"'))
    for row, (label, line, ratio) in enumerate(zip(labels.values(), lines, ratios, strict=True)):
        y, (left, right) = TOP + PITCH * row, sorted((x_of(1), x_of(ratio)))
        parts += [
            text(LABELS - 8, y + 15, label, 'text-anchor="end"'),
            f'<path d="M{left:.1f} {y + 11}H{right:.1f}" stroke="{LOSS if ratio < 1 else GAIN}" stroke-width="15"/>',
            text(right + 6, y + 15, f"{ratio:.2f}x, {float(line['warpfold_us']):,.0f} us"),
        ]
    return "\n".join([*parts, "</svg>\n"])


def main(directory: Path) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    for name, (results, title, labels) in CHARTS.items():
        (directory / f"{name}.svg").write_text(draw(ROOT / "bench/results" / results, title, labels))


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else ROOT / "docs/charts")
