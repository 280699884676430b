"""Every rule and mode of the backward passes, under `torch.autograd.gradcheck`."""

import numpy as np
import pytest
from test_gradients import MASK, OFFSETS, affine, complexes, pair, reals

import warpfold as wf
from warpfold._gradients.trees import leaves
from warpfold._staging import split

torch = pytest.importorskip("torch")

TIMES = np.array([0, 0, 1, 3, 4, 4, 5, 9, 10, 11, 12])


@pytest.fixture(params=["cpu", "cuda"])
def place(request):
    if request.param == "cuda" and not torch.cuda.is_available():
        pytest.skip("this PyTorch has no CUDA")
    return request.param


@pytest.fixture
def check(place):
    """Takes a call on NumPy's arrays. The results in `unused` get no cotangent, nor do those of empty folds."""

    def check(function, *args, unused=(), **named):
        staged, arrays = split(function, args, named)

        def call(*tensors):
            results = [each for k, each in enumerate(leaves(staged(tensors))) if k not in unused]
            return tuple(torch.where(each.isfinite(), each, 0) for each in results if each.requires_grad)

        tensors = [
            torch.from_numpy(each.copy("K")) if each.size else torch.zeros(each.shape).double() for each in arrays
        ]
        tensors = [each.to(place).requires_grad_(each.is_floating_point() or each.is_complex()) for each in tensors]
        assert call(*tensors)
        assert torch.autograd.gradcheck(call, tensors, fast_mode=True, check_undefined_grad=False)
        if function is wf.linear_recurrence and named == {"reverse": True}:
            assert torch.autograd.gradgradcheck(call, tensors, fast_mode=True, check_undefined_grad=False)

    return check


def log_affine(p, q):
    return p[0] + q[0], np.logaddexp(p[1] + q[0], q[1])


def product(p, q):
    return p @ q


def blend(weight):
    return wf.associative(lambda p, q: p + q + weight[0] * p * q)


def with_zeros():
    return reals(11) * MASK


@pytest.mark.parametrize("reverse", [False, True])
def test_linear_recurrence(check, reverse):
    check(wf.linear_recurrence, *pair(9), reverse=reverse)
    check(wf.linear_recurrence, *pair(3, 1), 0.5, reverse=reverse)
    check(wf.linear_recurrence, *pair(2, 0), reals(2), reverse=reverse)
    check(wf.linear_recurrence, 0.5, reals(4, 3), reals(), 0, reverse)
    check(wf.linear_recurrence, reals(3), reals(3, 4).T, reals(1), 0, reverse)
    check(wf.linear_recurrence, *(each.transpose(2, 0, 1) for each in pair(3, 4, 2)), None, 2, reverse)
    check(wf.linear_recurrence, *pair(4, 3), axis=None, reverse=reverse)
    check(wf.linear_recurrence, complexes(2, 4), reals(4), complexes(2), reverse=reverse)
    check(wf.linear_recurrence, with_zeros(), reals(11), reals(4), reverse=reverse, offsets=OFFSETS)


@pytest.mark.parametrize(("exclusive", "reverse"), [(False, True), (True, False)])
def test_scans_by_operators(check, exclusive, reverse):
    ways = {"exclusive": exclusive, "reverse": reverse}
    check(wf.scan, with_zeros(), "mul", where=~MASK[::-1], **ways)
    check(wf.scan, reals(3, 4), blend(reals(1)), reals(), **ways)
    check(wf.scan, (reals(5, 1), reals(5, 2)), log_affine, (0.0, reals(2)), 0, unused=[0], **ways)
    check(wf.scan, pair(11), affine, pair(4), offsets=OFFSETS, where=lambda v: v[0] > 0, **ways)
    check(wf.scan, reals(11, 2), np.logaddexp, reals(4, 2), 0, offsets=OFFSETS, **ways)
    check(wf.scan, reals(2, 5, 2, 2), product, reals(2, 2), 1, item_ndim=2, **ways)


def test_other_items(check):
    def step(p, q):
        return q[0] @ p[0], q[0] @ p[1] + q[1]

    check(wf.scan, (reals(6, 2, 2), reals(6, 2)), step, item_ndim=(2, 1), unused=[0])
    check(wf.scan, (reals(11), MASK), lambda p, q: (q[0] if q[1] else p[0] * q[0], p[1] or q[1]))
    check(wf.scan, (0.5, reals(6)), affine)
    check(wf.scan, complexes(5), "mul")
    check(wf.scan, pair(5), ("mul", "max"))
    check(wf.scan, reals(4, 2, 2), "mul", item_ndim=2)
    check(wf.reduce, reals(4, 2, 2), product, [[1, 0], [0, 2]], item_ndim=2)
    check(wf.reduce, reals(4, 2), "max", [0, 9], item_ndim=1)
    check(wf.reduce, reals(5), ("add", "count", "var", np.logaddexp))
    check(wf.transform, product, reals(3, 2, 2), reals(2), item_ndim=(2, 1))
    check(wf.transform, lambda p, q, i: p * q * i, (*pair(3), wf.CountingIterator(np.int32(1))))
    check(wf.transform, "mul", complexes(3), reals(2, 1))
    check(wf.transform, np.power, reals(), 2)


@pytest.mark.parametrize("op", ["add", "mean", "var", "std", "min", "max", "first", "last", "mul", np.logaddexp])
def test_each_fold_by_each_built_in(check, op):
    def init(*shape):
        return None if op in ("mean", "var", "std", "first") else reals(*shape)

    check(wf.reduce, reals(3, 4), op)
    check(wf.reduce, reals(2, 3, 4), op, init(1, 3, 1), (0, 2), keepdims=True, where=MASK[2:6])
    check(wf.reduce, reals(11, 2), op, init(4, 2), 0, offsets=OFFSETS)
    check(wf.reduce, reals(2, 0), op, init(2), 1)
    check(wf.scan, reals(4, 3), op, init(3), 0, reverse=True)
    check(wf.scan, reals(11), op, init(4), exclusive=True, offsets=OFFSETS, where=MASK)
    check(wf.rolling, reals(11, 2), 3, op, 0)
    check(wf.rolling, reals(11), 3, op, times=TIMES, init=init(), offsets=OFFSETS, where=MASK)
    if op not in ("mul", np.logaddexp):
        indices = np.array([0, 3, -1, 0, 1, 0])
        check(wf.reduce_by_index, indices, reals(6), op, init(), size=5)
        check(wf.reduce_by_index, indices, reals(6, 2), op, size=3, drop=True)


@pytest.mark.parametrize("window", [1, 4, 30])
def test_rolling_by_operators(check, window):
    check(wf.rolling, pair(2, 11), window, affine)
    check(wf.rolling, reals(2, 11), window, blend(reals(1)), times=TIMES)
    check(wf.rolling, reals(11, 2, 2), window, product, init=reals(2, 2), item_ndim=2, where=MASK)


def test_groups(check):
    keys = np.array([7, 7, 2, 7, 5, 5])
    check(wf.reduce_by_key, keys, reals(6, 2), "add", reals())
    check(wf.group_reduce, keys, reals(6), ("mean", "max", "count"))


def test_moves(check):
    check(wf.sort, pair(11), offsets=OFFSETS)
    check(wf.sort, reals(3, 4), key=abs, axis=None)
    check(wf.top_k, reals(3, 5, 2), 2, axis=1)
    check(wf.top_k, reals(3, 5), 4, axis=None, largest=False)
    check(wf.top_k, reals(11), 2, offsets=OFFSETS)
    check(wf.select, reals(3, 4), lambda v: v > 0)
    check(wf.select, reals(11, 2), MASK)
    check(wf.select, pair(11), MASK, offsets=OFFSETS)
    check(wf.partition, reals(11), MASK, MASK[::-1])
    check(wf.repeat, reals(4), np.array([2, 0, 1, 3]))


def serial_gradients(a, h, cotangent):
    """Of `a` and `b`, along the first axis."""
    of_b = cotangent.clone()
    for t in reversed(range(len(a) - 1)):
        of_b[t] += a[t + 1] * of_b[t + 1]
    return torch.cat([0 * h[:1], of_b[1:] * h[:-1]]), of_b


# A GPU takes the first two by the serial loop. In the others, tiles look back.
@pytest.mark.parametrize("shape", [(4090, 264), (64, 261, 40), (3, 9001), (1, 3000, 24)])
@pytest.mark.parametrize(("way", "dtype"), [("built in", "float32"), ("built in", "bfloat16"), ("lambda", "float32")])
def test_long_lines(place, shape, way, dtype):
    seeded = torch.Generator().manual_seed(20)
    a, b, cotangent = (torch.rand(shape, generator=seeded).to(getattr(torch, dtype)) for _ in range(3))
    for reverse in (False, True):
        inputs = [each.to(place, copy=True).requires_grad_() for each in (a, b)]
        if way == "lambda":
            h = wf.scan(tuple(inputs), affine, axis=1, reverse=reverse)[1]
        else:
            h = wf.linear_recurrence(*inputs, axis=1, reverse=reverse)
        found = torch.autograd.grad(h, inputs, cotangent.to(place))

        def in_order(values, reverse=reverse):
            return values.detach().cpu().double().movedim(1, 0).flip([0] if reverse else [])

        for own, expected in zip(found, serial_gradients(*map(in_order, (a, h, cotangent))), strict=True):
            torch.testing.assert_close(in_order(own), expected, rtol=1e-5 if dtype == "float32" else 5e-3, atol=0)


def test_many_long_products_of_matrices(place):
    """Against a few rows on the CPU in float64, which is what `gradcheck` has tried."""
    chances = torch.rand(4096, 48, 2, generator=torch.Generator().manual_seed(20))
    x = torch.stack([chances, 1 - chances], -1)

    def gradient(x):
        x = x.requires_grad_()
        y = wf.scan(x, product, axis=1, item_ndim=2)
        return torch.autograd.grad(y, x, y.detach())[0]

    torch.testing.assert_close(
        gradient(x.to(place, copy=True))[:9].cpu(), gradient(x[:9].double()).float(), rtol=1e-4, atol=0
    )
