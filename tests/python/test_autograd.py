"""Calls that PyTorch cannot see into: writes to tensors, `torch.jit.trace`, and `warpfold.compute`."""

import importlib

import numpy as np
import pytest

import warpfold as wf
from warpfold import compute

torch = pytest.importorskip("torch")
forward_ad = torch.autograd.forward_ad
make_fx = importlib.import_module("torch.fx.experimental.proxy_tensor").make_fx
FakeTensorMode = importlib.import_module("torch._subclasses").FakeTensorMode

pytestmark = pytest.mark.parametrize("library", ["torch-cpu", "torch-cuda"], indirect=True)

COPY = "void f(const State *s, float v) { s->to[0] = s->source[0]; }"


def in_python(x, other):
    def store(v):
        x[0] = other[0]

    wf.for_each(store, other)


class Writer(wf.IteratorBase):
    def __init__(self, array):
        def dereference(state, value):
            array[state[0]] = value

        self.state, self.dereference = np.zeros(1, "i8"), dereference

    @staticmethod
    def advance(state, n):
        state[0] += n


# Each writes to `x`, and only reads `other`.
WRITES = {
    "out": lambda x, other: wf.scan(other, out=x),
    "in place": lambda x, other: wf.scan(x, out=x),
    "a view": lambda x, other: wf.fill(x[1:], 7),
    "a member": lambda x, other: wf.transform(lambda v: (v, v), other, out=(None, x)),
    "an iterator": lambda x, other: wf.scan(other, out=wf.ReverseIterator(x)),
    "compute": lambda x, other: compute.inclusive_scan(
        d_in=other, d_out=x, op=compute.OpKind.PLUS, init_value=None, num_items=3
    ),
    "Python": in_python,
    "an atomic": lambda x, other: wf.for_each(lambda v: wf.atomic.add(x, 0, other[0]), other),
    "a user's iterator": lambda x, other: wf.scan(other, out=Writer(x)),
    "C text": lambda x, other: wf.for_each(wf.COperator(COPY, "f", state={"to": x, "source": other}), other),
}


@pytest.fixture
def x(library):
    return library.array(np.array([1, 2, 3], "f4"))


@pytest.mark.parametrize("write", WRITES)
def test_backward_refuses_a_tensor_that_was_written(x, write):
    weights, other = torch.ones_like(x, requires_grad=True), x + 1
    spoilt, sound = (weights * x).sum(), (weights * other).sum()
    WRITES[write](x, other)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        spoilt.backward()
    assert torch.autograd.grad(sound, weights)[0].tolist() == [2, 3, 4]


def test_what_an_output_only_reads_keeps_its_version(x):
    indices, factor, out = torch.tensor([2, 0, 1], device=x.device), x + 1, torch.zeros_like(x)
    wf.transform(lambda v: v * factor[0], x, out=wf.PermutationIterator(out, indices))
    assert out.tolist() == [4, 6, 2]
    assert [each._version for each in (x, indices, factor, out)] == [0, 0, 0, 1]


def test_inference_tensors_can_be_written(x):
    with torch.inference_mode():
        y = x + 0
        assert wf.scan(y, out=y).tolist() == [1, 3, 6]


def reduce(x):
    out = torch.empty(1, device=x.device)
    compute.reduce_into(d_in=x, d_out=out, op=compute.OpKind.PLUS, num_items=2, h_init=np.zeros(1, "f4"))
    return out[0]


def test_a_dual_tensor_is_refused(x):
    with forward_ad.dual_level():
        dual = forward_ad.make_dual(x.clone(), x + 1)
        with pytest.raises(ValueError, match="forward-mode tangent"):
            reduce(dual)
        assert wf.scan(dual.detach()).tolist() == [1, 3, 6]


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning", "ignore::torch.jit.TracerWarning")
def test_tracers_are_refused(x):
    class Model(torch.nn.Module):
        def forward(self, x):
            return reduce(x)

    with pytest.raises(RuntimeError, match=r"torch\.jit\.trace"):
        torch.jit.trace(lambda v: wf.fill(v, 1), x)
    for options in ({}, {"tracing_mode": "symbolic"}, {"pre_dispatch": True}):
        with pytest.raises(RuntimeError, match="make_fx"):
            make_fx(Model(), **options)(x)
    with pytest.raises(RuntimeError, match=r"torch\.export"):
        torch.export.export(Model(), (x,), strict=False)
    with FakeTensorMode(allow_non_fake_inputs=True), pytest.raises(RuntimeError, match="FakeTensorMode"):
        reduce(x)
    assert x.tolist() == [1, 2, 3]


def test_the_transforms_of_torch_func_are_refused(x):
    for transformed in (
        torch.vmap(reduce),
        torch.func.grad(reduce),
        torch.func.functionalize(reduce),
        torch.func.functionalize(lambda v: reduce(v[1:])),
        lambda v: torch.func.jvp(reduce, (v,), (v,)),
    ):
        with pytest.raises(TypeError, match=r"torch\.func"):
            transformed(x)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_tensors_whose_memory_is_not_their_values(x):
    class Tagged(torch.Tensor):
        pass

    assert wf.reduce(x.as_subclass(Tagged)).item() == 6
    with pytest.raises(TypeError, match="FakeTensor defines its own operations"):
        reduce(FakeTensorMode().from_tensor(x))
    table = x.reshape(1, 3)
    nested = [torch.nested.nested_tensor([x, x], layout=layout) for layout in (torch.strided, torch.jagged)]
    for tensor in (*nested, x.to_sparse(), table.to_sparse_csr()):
        with pytest.raises(TypeError, match="sparse and nested"):
            wf.reduce(tensor)
