"""The functions of `warpfold` under autograd, `torch.func` and PyTorch's tracers. test_gradients.py has each rule."""

import functools
import importlib
import math
import os
import subprocess
import sys

import numpy as np
import pytest

import warpfold as wf

torch = pytest.importorskip("torch")
forward_ad = torch.autograd.forward_ad
make_fx = importlib.import_module("torch.fx.experimental.proxy_tensor").make_fx
assert_close = torch.testing.assert_close

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning", "ignore::UserWarning")

BIAS = 0.5


@pytest.fixture(params=["cpu", "cuda"])
def random(request):
    """Makes leaves on a device."""
    if request.param == "cuda":
        request.getfixturevalue("gpu")
        if not torch.cuda.is_available():
            pytest.skip("this PyTorch has no CUDA")
    torch.manual_seed(20)
    torch.compiler.reset()
    return lambda *shape: torch.rand(shape, dtype=torch.float64, device=request.param, requires_grad=True)


def recur(a, b):
    return wf.scan((a, b), lambda f, g: (f[0] * g[0], f[1] * g[0] + g[1]), axis=-1)[1]


def recur_serially(a, b):
    states = [b[..., 0]]
    for t in range(1, b.shape[-1]):
        states.append(a[..., t] * states[-1] + b[..., t])
    return torch.stack(states, -1)


def assert_same_gradients(found, expected, leaves):
    assert_close(found, expected)
    losses = (sum(each.sin().sum() for each in results) for results in (found, expected))
    assert_close(*(torch.autograd.grad(loss, leaves) for loss in losses))


class Decay(torch.nn.Module):
    def __init__(self, rate):
        super().__init__()
        self.rate, self.floor = torch.nn.Parameter(rate), 0.25

    def step(self, v):
        return v * self.rate[0] + self.floor + BIAS

    def forward(self, x):
        return wf.transform(self.step, x)


def differentiable(a, b, decay):
    h, product = recur(a, b), wf.reduce(a[:, :4].reshape(-1, 2, 2), lambda u, v: u @ v, item_ndim=2)
    return h, wf.linear_recurrence(a, h), wf.reduce(b, "max", axis=0), wf.sort(b), wf.top_k(a, 2)[0], decay(b), product


def differentiable_in_pytorch(a, b, decay):
    h, product = recur_serially(a, b), functools.reduce(torch.matmul, a[:, :4].reshape(-1, 2, 2))
    return h, recur_serially(a, h), b.amax(0), b.sort()[0], a.topk(2)[0], b * decay.rate + decay.floor + BIAS, product


# Autograd


def test_tensors_that_require_gradients(random):
    """A backward pass that comes a second time is recorded, and then replayed, for those shapes and numbers alone."""
    for length, floor in [(5, 0.25)] * 4 + [(6, 0.25), (5, 2.0)]:
        a, b, decay = random(3, length), random(3, length), Decay(random(1).detach())
        decay.floor = floor
        assert_same_gradients(differentiable(a, b, decay), differentiable_in_pytorch(a, b, decay), (a, b, decay.rate))
    a = random(3, 5)
    assert_same_gradients([recur(a, a)], [recur_serially(a, a)], a)


def test_gradcheck(random):
    x, start, scale = random(3, 4), random(3), random(1)
    offsets, indices = (torch.tensor(each, device=x.device) for each in ([0, 5, 5, 12], [1, 0, 1]))

    def calls(x, start, scale):
        return (
            wf.scan(x, lambda u, v: u + v + scale[0] * u * v, start, axis=1, exclusive=True, reverse=True),
            wf.scan(x.reshape(3, 2, 2), lambda u, v: u @ v, item_ndim=2),
            wf.reduce(x.flatten(), offsets=offsets),
            wf.rolling(x, 2, "mean"),
            wf.reduce_by_index(indices, x, size=2),
            wf.select(x, lambda v: v > 0.5),
        )

    assert torch.autograd.gradcheck(calls, (x, start, scale))


def test_backward_has_the_captured_numbers_of_its_own_call(random):
    x = y = random(4)
    for power in (1.0, 1.0, 1.0, 2.0, 3.0, 1.0, 1.0):
        y = wf.transform(lambda v: v**power, y)
    assert_same_gradients([y], [x**6], x)


def test_only_a_captured_tensor_requires_a_gradient(random):
    x, scale = random(4).detach(), random(1)

    def call():
        return wf.transform(lambda v: v * scale[0], x)

    with torch.no_grad():  # which leaves a recipe that must not suit the next call
        assert not call().requires_grad
    assert_same_gradients([call()], [x * scale], scale)


def test_a_saved_tensor_that_changes_is_caught(random):
    for changed in range(3):
        a, b, scale = random(5) * 1, random(5), random(1) * 1
        h = wf.linear_recurrence(a, b)
        loss = wf.transform(lambda v: v * scale[0], h + 0).sum()
        (a, h, scale)[changed].mul_(2)
        with pytest.raises(RuntimeError, match="modified by an inplace operation"):
            loss.backward()


@pytest.mark.parametrize("vmaps", range(3))
def test_backward_has_the_numpy_arrays_of_its_own_call(vmaps):
    x = torch.ones(1, 2, 3, dtype=torch.float64, requires_grad=True)
    mask, scale = np.zeros(3, bool), np.zeros(1)

    def call(rows):
        return wf.reduce(wf.transform(lambda v: v * scale[0], rows), axis=-1, where=mask)

    for _ in range(vmaps):
        call = torch.vmap(call)
    loss = 0
    for step in range(3):  # which refills the same buffers, as a loader of data may
        mask[:], scale[0] = np.arange(3) == step, step + 1
        loss = loss + call(x).sum()
    loss.backward()
    assert x.grad[0].tolist() == [[1, 2, 3]] * 2


def test_what_has_no_gradient_says_so(random):
    x = random(4)
    with pytest.raises(ValueError, match="scan cannot write to `out`"):
        wf.scan(x, out=torch.empty_like(x))
    with pytest.raises(NotImplementedError, match="merge has no gradient"):
        wf.merge(x, x)
    assert wf.argsort(x).tolist() == x.argsort().tolist()
    with torch.no_grad():
        expected = x.cumsum(0)
        assert_close(wf.scan(x, out=x), expected)


def test_forward_mode_is_an_error(random):
    x = random(4).detach()
    with pytest.raises(NotImplementedError, match="scan has no forward-mode"):
        torch.func.jvp(wf.scan, (x,), (x,))
    with pytest.raises(NotImplementedError, match="reduce has no forward-mode"):
        torch.func.jacfwd(wf.reduce)(x)
    with forward_ad.dual_level(), torch.no_grad():
        dual = forward_ad.make_dual(x.clone(), x + 1)
        for call in (lambda: wf.scan(dual), lambda: wf.scan(x, out=dual), lambda: wf.transform(lambda v: dual[0], x)):
            with pytest.raises(NotImplementedError, match="forward-mode"):
                call()
    assert_close(torch.func.jvp(lambda v: v[wf.argsort(v)] * wf.reduce(x), (x,), (x,))[1], x.sort()[0] * x.sum())


# torch.func


def test_vmap(random):
    a, b, scales = random(5), random(5, 3), random(3, 1)
    offsets = torch.tensor([0, 2, 5], device=a.device)

    def ours(b, scale):
        return recur(a, b), wf.reduce(b, offsets=offsets), wf.transform(lambda v: v * scale[0], b), *wf.top_k(b, 2)

    def theirs(b, scale):
        return recur_serially(a, b), torch.stack([b[:2].sum(), b[2:].sum()]), b * scale, *b.topk(2)

    assert_same_gradients(*(torch.vmap(each, (1, 0))(b, scales) for each in (ours, theirs)), (a, b, scales))
    with pytest.raises(ValueError, match="must be batched too"):
        torch.vmap(lambda row: wf.scan(row, out=torch.empty_like(offsets, dtype=row.dtype)))(b.detach())


@pytest.mark.parametrize("transform", ["grad", "jacrev", "each sample's", "grad of vmap"])
def test_gradients_by_torch_func(random, transform):
    def transformed(function):
        def loss(a, b):
            return function(a, b).sin().sum()

        return {
            "grad": torch.func.grad(loss, (0, 1)),
            "jacrev": torch.func.jacrev(function, (0, 1)),
            "each sample's": torch.vmap(torch.func.grad(loss, (0, 1))),
            "grad of vmap": torch.func.grad(lambda a, b: torch.vmap(loss)(a, b).sum()),
        }[transform]

    a, b = random(2, 2, 3).detach()
    assert_close(transformed(recur)(a, b), transformed(recur_serially)(a, b))


# Tracers


@pytest.mark.parametrize("tracer", ["real", "symbolic", "pre_dispatch", "export", "functionalize"])
def test_a_traced_graph_holds_the_call(random, tracer):
    class Model(torch.nn.Module):
        def forward(self, a, b):
            return recur(a, b)

    example, a, b = (random(2, 5).detach(), random(2, 5).detach()), random(2, 5), random(2, 5)
    Model()(*example)
    if tracer == "export":
        graph = torch.export.export(Model(), example).module()
    elif tracer == "functionalize":
        graph = make_fx(torch.func.functionalize(Model()))(*example)
    else:
        graph = make_fx(Model(), **({"pre_dispatch": True} if tracer == "pre_dispatch" else {"tracing_mode": tracer}))(
            *example
        )
    assert_same_gradients([graph(a, b)], [recur_serially(a, b)], (a, b))
    with pytest.raises(NotImplementedError, match="forward-mode"):
        torch.func.jvp(graph, example, example)


def test_the_operator_passes_opcheck(random):
    given = [random(3, 4).t(), random(4, 3)]
    graph = make_fx(lambda a, b: recur(a, b))(*(each.detach() for each in given)).graph
    [call] = (node for node in graph.nodes if node.target is torch.ops.warpfold.call.default)
    torch.library.opcheck(call.target, (call.args[0], given, *call.args[2:]))


def compiled(function, backend, **options):
    """The function, and what counts its graphs."""
    if backend == "inductor":
        try:
            torch.compile(lambda x: x + 1)(torch.zeros(2))
        except RuntimeError as error:
            pytest.skip(f"{backend} cannot compile even a sum here: {str(error).splitlines()[0]}")
    counter = importlib.import_module("torch._dynamo.testing").CompileCounterWithBackend(backend)
    return torch.compile(function, fullgraph=True, backend=counter, **options), counter


def test_inductor_compiles_both_passes_for_any_shape(random):
    function, counter = compiled(differentiable, "inductor", dynamic=True)
    decay = Decay(random(1).detach())
    for shape in (3, 5), (4, 9), (7, 6):
        a, b = random(*shape), random(*shape)
        assert_same_gradients(function(a, b, decay), differentiable_in_pytorch(a, b, decay), (a, b, decay.rate))
    assert counter.frame_count == 1


def every_known_shape(x, keys, offsets):
    flat, written, total = x.reshape(-1), torch.zeros_like(x), x.new_zeros(1)
    ordered, count = wf.sort(flat), keys.new_zeros(1)
    wf.scan(x, axis=0, out=written)
    wf.for_each(lambda v: wf.atomic.add(total, 0, math.floor(9 * v)), x)
    return (
        (written, total, wf.fill(torch.empty_like(x), 3), wf.argmin(x, axis=1), wf.argmax(x), wf.argsort(x, axis=0)),
        (wf.scan(x.t(), axis=1), wf.scan(x), wf.reduce(x, ("min", "mean"), axis=0, keepdims=True)),
        (wf.reduce(flat, offsets=offsets), wf.top_k(x, x.shape[1] - 2), wf.merge(ordered, ordered[1:])),
        (wf.lower_bound(ordered, x), wf.upper_bound(ordered, x), wf.histogram(x, 4, (0, 1)), wf.histogram(x, 3)),
        (wf.scan_by_key(keys, flat), wf.reduce_by_index(keys, flat, size=x.shape[0]), wf.adjacent_difference(flat)),
        (wf.quantile(x, (0.25, 0.5), axis=1), wf.median(x), wf.rolling(x, 3), wf.find(flat, lambda v: v > 0.5)),
        (wf.select(flat, lambda v: v > 0.5, out=torch.zeros_like(flat), out_count=count), count),
        wf.reduce(wf.TransformIterator((flat, wf.CountingIterator(1) + 5), lambda v, i: v * i) + 2),
        wf.reduce(flat, wf.associative(lambda u, v: u + v + u * v / 9)),
        torch.vmap(wf.sort)(x),
    )


def test_each_function_of_a_known_shape_is_traced(random):
    function, counter = compiled(every_known_shape, "inductor", dynamic=True)
    for rows, columns, segments in (3, 7, 4), (4, 9, 2), (6, 5, 8):
        x = random(rows, columns).detach()
        keys = torch.arange(x.numel(), device=x.device) // columns
        offsets = 2 * torch.arange(segments + 1, device=x.device)
        assert_close(function(x, keys, offsets), every_known_shape(x, keys, offsets))
    assert counter.frame_count == 1


def test_captured_values_are_never_stale(random, monkeypatch):
    def scaling(factor):
        return lambda v, shift=factor + 1: v * factor + shift

    def ours(x, rate, steps, given, decay):
        own = functools.partial(lambda k, v: v * rate + k, steps)
        return wf.transform(own, x), wf.transform(given, x), decay(x)

    (function, counter), x, decay = compiled(ours, "aot_eager"), random(5), Decay(random(1).detach())
    for k in range(2, 14):
        monkeypatch.setitem(globals(), "BIAS", k / 3)
        decay.floor, decay.rate = k / 7, torch.nn.Parameter(random(1).detach())
        expected = x * (k / 9) + k, x * (k / 5) + k / 5 + 1, x * decay.rate + k / 7 + k / 3
        assert_same_gradients(function(x, k / 9, k, scaling(np.float64(k / 5)), decay), expected, (x, decay.rate))
    assert counter.frame_count <= 3, "one graph with constants, which PyTorch may begin twice, and one with symbols"


@pytest.mark.parametrize("random", ["cuda"], indirect=True)
def test_cuda_graphs_replay_with_new_values(random):
    def ours(a, b, scale, rate):
        return wf.transform(lambda v: v * scale[0], recur(a, b)), wf.transform(lambda v: v * rate, b)

    function = torch.compile(ours, fullgraph=True, mode="reduce-overhead")
    for rate in (2.0, 2.0, 2.0, 2.0, 3.0, 4.0, 5.0, 6.0):
        a, b, scale = random(3, 5), random(3, 5), random(1)
        assert_same_gradients(function(a, b, scale, rate), (recur_serially(a, b) * scale, b * rate), (a, b, scale))


def test_a_length_that_depends_on_the_data_ends_the_graph(random):
    def function(x):
        return wf.select(wf.TransformIterator(x + 1, lambda v: 2 * v) + 1, lambda v: v > 3) - 2

    x = random(9).detach()
    with pytest.raises(RuntimeError, match="depends on the data"):
        torch.compile(function, fullgraph=True, backend="aot_eager")(x)
    assert_close(torch.compile(function, backend="aot_eager")(x), 2 * x[1:][x[1:] > 0.5])


PROGRAM = """
import sys, {}, {}
from torch._dynamo.utils import counters
rate, x = float(sys.argv[1]), torch.ones(3, requires_grad=True)
y = torch.compile(lambda x: warpfold.transform(lambda v: v * v * rate, x), fullgraph=True)(x)
print(y[0].item(), torch.autograd.grad(y.sum(), x)[0][0].item(), counters["inductor"]["fxgraph_cache_hit"] > 0)
"""


def test_another_process_gets_its_own_values_from_the_cache(tmp_path):
    def run(rate, *imports):
        command = sys.executable, "-c", PROGRAM.format(*imports), rate
        variables = os.environ | {"TORCHINDUCTOR_CACHE_DIR": str(tmp_path)}
        return subprocess.run(command, env=variables, check=True, capture_output=True, text=True).stdout.split()

    assert run("2", "torch", "warpfold") == ["2.0", "4.0", "False"]
    assert run("3", "warpfold", "torch")[:2] == ["3.0", "6.0"]
    assert run("2", "warpfold", "torch") == ["2.0", "4.0", "True"]
