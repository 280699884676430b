"""Draws a token from each row of logits, among the top k and within probability p, by replaying one CUDA graph.

    python examples/sampling.py --rows 256 --vocabulary 131072 -k 50 -p 0.9 --device cuda

Each row has its own length, which changes between replays. On the CPU the same calls run plainly. Every draw is
checked against NumPy.
"""

import argparse
import contextlib
import importlib
import itertools
import math

import numpy as np

import warpfold as wf


class Sampler:
    """Owns every array that its calls use, as a graph needs. Fill `logits`, `lengths` and `uniforms`, then `sample`."""

    def __init__(self, xp, rows, vocabulary, k, p):
        self.p = p
        self.logits = xp.zeros((rows, vocabulary), np.float32)
        self.lengths, self.uniforms = xp.zeros(rows, np.int64), xp.zeros(rows, np.float32)
        self.top, self.mass = xp.empty((rows, k), np.float32), xp.empty((rows, k), np.float32)
        self.candidates, self.tokens = xp.empty((rows, k), np.int64), xp.empty(rows, np.int64)

    def sample(self):
        top, mass, candidates, p = self.top, self.mass, self.candidates, self.p
        vocabulary, k = self.logits.shape[1], top.shape[1]

        def weight(logit, greatest, token):
            return math.exp(logit - greatest) if token >= 0 else 0

        def draw(row, uniform):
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


def with_numpy(logits, uniform, k, p):
    """The tokens that rounding could give; -1 for an empty row."""
    if not len(logits):
        return {-1}
    candidates = np.argsort(-logits, kind="stable")[:k]
    mass = np.exp(logits[candidates].astype(np.float64) - logits.max()).cumsum()
    tokens = set()
    for p_error, uniform_error in itertools.product((-1e-5, 1e-5), repeat=2):
        last = min(mass.searchsorted((p + p_error) * mass[-1]), len(mass) - 1)
        tokens.add(candidates[min(mass.searchsorted((uniform + uniform_error) * mass[last], "right"), last)])
    return tokens


def captured(function, stream):
    function()  # compiles the kernels
    stream.begin_capture()
    function()
    graph = stream.end_capture()
    return lambda: graph.launch(stream)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=8)
    parser.add_argument("--vocabulary", type=int, default=32_000)
    parser.add_argument("--steps", type=int, default=3)
    parser.add_argument("-k", type=int, default=50)
    parser.add_argument("-p", type=float, default=0.9)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu", help="cuda needs CuPy")
    options = parser.parse_args(arguments)
    rows, vocabulary, k, p = options.rows, options.vocabulary, options.k, options.p

    xp = np if options.device == "cpu" else importlib.import_module("cupy")
    random = np.random.default_rng(1)
    with contextlib.nullcontext() if xp is np else xp.cuda.Stream(non_blocking=True) as stream:
        sampler = Sampler(xp, rows, vocabulary, k, p)
        sample = sampler.sample if xp is np else captured(sampler.sample, stream)
        for _ in range(options.steps):
            logits = 3 * random.standard_normal((rows, vocabulary), np.float32)
            lengths, uniforms = random.integers(0, vocabulary + 1, rows), random.random(rows, np.float32)
            for array, host in (sampler.logits, logits), (sampler.lengths, lengths), (sampler.uniforms, uniforms):
                array[...] = xp.asarray(host)
            sample()
            tokens = sampler.tokens.tolist()
            for row, token in enumerate(tokens):
                assert token in with_numpy(logits[row, : lengths[row]], uniforms[row], k, p), f"row {row} differs"
            print(*tokens)


if __name__ == "__main__":
    main()
