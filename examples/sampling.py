"""Draws tokens from each row of logits, among the top k and within probability p, by replaying one CUDA graph.

Rows may have lengths of their own, which are read on the device. An empty one gives the token -1. On the CPU the same
calls run plainly.
"""

import contextlib
import math
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

import warpfold as wf
from common import argument_parser, array_library, positive, read_array, show_arrays


class Sampler:
    """Owns every array that its calls use, as a graph needs. Fill `logits`, `lengths` and `uniforms`, then `sample`."""

    def __init__(self, xp: ModuleType, rows: int, vocabulary: int, k: int, p: float) -> None:
        self.p = p
        self.logits = xp.zeros((rows, vocabulary), np.float32)
        self.lengths, self.uniforms = xp.zeros(rows, np.int64), xp.zeros(rows, np.float32)
        self.top, self.mass = xp.empty((rows, k), np.float32), xp.empty((rows, k), np.float32)
        self.candidates, self.tokens = xp.empty((rows, k), np.int64), xp.empty(rows, np.int64)

    def sample(self) -> None:
        top, mass, candidates, p = self.top, self.mass, self.candidates, self.p
        vocabulary, k = self.logits.shape[1], top.shape[1]

        def weight(logit: float, greatest: float, token: int) -> float:
            return math.exp(logit - greatest) if token >= 0 else 0

        def draw(row: int, uniform: float) -> Any:
            last = chosen = 0
            while last < k - 1 and mass[row, last] < p * mass[row, k - 1]:
                last += 1
            while chosen < last and mass[row, chosen] <= uniform * mass[row, last]:
                chosen += 1
            return candidates[row, chosen]

        begins = wf.TransformIterator(wf.CountingIterator(0), lambda row: row * vocabulary)
        ends = wf.TransformIterator(wf.ZipIterator(begins, self.lengths), lambda begin, length: begin + length)
        wf.top_k(self.logits.reshape(-1), k, offsets=(begins, ends), out=(top, candidates))
        wf.transform(weight, top, top[:, :1], candidates, out=mass)
        wf.scan(mass, axis=1, out=mass)
        wf.transform(draw, wf.CountingIterator(0), self.uniforms, out=self.tokens)


def captured(function: Callable[[], None], stream: Any) -> Callable[[], None]:
    function()  # compiles the kernels
    stream.begin_capture()
    function()
    graph = stream.end_capture()
    return lambda: graph.launch(stream)


def main() -> None:
    parser = argument_parser(__doc__, saves_arrays=True)
    parser.add_argument("logits", type=Path, help="a .npy file of (rows, vocabulary), or text with a line for each row")
    parser.add_argument("--lengths", type=Path, help="likewise, one for each row; default: the whole vocabulary")
    parser.add_argument("-k", type=positive, default=50)
    parser.add_argument("-p", type=float, default=0.9)
    parser.add_argument("--draws", type=positive, default=3, help="from each row")
    parser.add_argument("--seed", type=positive, default=1)
    options = parser.parse_args()
    xp = array_library(options.device)
    logits = np.atleast_2d(read_array(options.logits))
    if logits.ndim != 2 or not logits.size or not (logits < math.inf).all():
        sys.exit(f"{options.logits}: expected rows of numbers, none of them NaN or +inf")
    rows, vocabulary = logits.shape
    lengths = read_array(options.lengths).reshape(-1) if options.lengths else np.full(rows, vocabulary)
    if len(lengths) != rows or not np.isin(lengths, np.arange(vocabulary + 1)).all():
        sys.exit(f"{options.lengths}: expected {rows} lengths from 0 to {vocabulary}")

    random, tokens = np.random.default_rng(options.seed), []
    with contextlib.nullcontext() if xp is np else xp.cuda.Stream(non_blocking=True) as stream:
        sampler = Sampler(xp, rows, vocabulary, options.k, options.p)
        sample = sampler.sample if xp is np else captured(sampler.sample, stream)
        sampler.logits[...], sampler.lengths[...] = xp.asarray(logits), xp.asarray(lengths.astype(np.int64))
        for _ in range(options.draws):
            sampler.uniforms[...] = xp.asarray(random.random(rows, np.float32))
            sample()
            tokens.append(sampler.tokens.tolist())
    show_arrays(options.output, tokens=np.array(tokens))


if __name__ == "__main__":
    main()
