"""The faces on streams other than the default, and with arrays that only some libraries have."""

import numpy as np
import pytest

import warpfold as wf
from warpfold import _native, compute
from warpfold._arrays import item_types

N = 1 << 24


def test_cupys_current_stream(gpu):
    cupy = pytest.importorskip("cupy")
    with cupy.cuda.Stream(non_blocking=True):
        x = cupy.zeros(N, "i8")
        for step in range(1, 20):
            x += 1
            assert int(wf.scan(x)[-1]) == step * N
            assert int(wf.reduce(wf.ConstantIterator(step), count=N)) == step * N


def test_pytorchs_current_stream(gpu):
    torch = pytest.importorskip("torch")
    with torch.cuda.stream(torch.cuda.Stream()):
        x = torch.zeros(N, dtype=torch.int64, device="cuda")
        doubled = wf.TransformIterator(x, lambda v: 2 * v)
        for step in range(1, 20):
            x += 1
            assert wf.reduce(doubled).item() == 2 * step * N


def test_a_given_stream_follows_the_arrays(gpu):
    cupy = pytest.importorskip("cupy")
    other = cupy.cuda.Stream(non_blocking=True)
    with cupy.cuda.Stream(non_blocking=True):
        x, out = cupy.zeros(N, "i8"), cupy.zeros(1, "i8")
        for step in range(1, 20):
            x += 1
            total = wf.reduce(x, stream=other)
            compute.reduce_into(d_in=x, d_out=out, num_items=N, op=max, h_init=np.zeros(1, "i8"), stream=other)
            other.synchronize()
            assert (int(total), int(out[0])) == (step * N, step)
            assert len(wf.select(x, lambda v: v > 0, stream=other)) == N
            assert int(wf.reduce(wf.scan(x, stream=other), "max")) == step * N


def test_host_and_device_arrays_do_not_mix(gpu):
    x = pytest.importorskip("cupy").zeros(3)
    for call in (lambda: wf.transform("add", x, np.zeros(3)), lambda: wf.reduce(x, device="cpu")):
        with pytest.raises(ValueError, match=r"cuda|GPU"):
            call()


def test_bfloat16_accumulates_in_f32(library):
    if library.name != "torch":
        pytest.skip("only PyTorch has bfloat16")
    ones = library.array(np.ones(1024, "f4")).bfloat16()
    for total in (wf.reduce(ones, init=0), wf.scan((ones, ones), lambda f, g: (f[0] * g[0], f[1] + g[1]))[1][-1]):
        assert (total.dtype, total.item()) == (ones.dtype, 1024)
    assert wf.fill(ones, 0.1).equal(ones.new_full((1024,), 0.1))


@pytest.mark.parametrize("library", ["cupy", "torch-cuda"], indirect=True)
def test_a_sorts_scratch_is_the_librarys_and_is_not_reused_early(library, allocated):
    """The sort runs on another stream, while the library's own overwrites whatever its pool has free."""
    other = pytest.importorskip("cupy").cuda.Stream(non_blocking=True)
    host = np.random.default_rng(1).integers(0, 1 << 31, N, "i4")
    x, expected = library.array(host), np.sort(host)
    for _ in range(3):
        before = allocated()
        got = wf.sort(x, stream=other)
        scratch = allocated().size - before.size - host.nbytes
        assert scratch >= host.nbytes
        _native.empty(library.name, 0, item_types.U8, (scratch,)).owner[:] = 255
        other.synchronize()
        assert (library.host(got) == expected).all()


def test_bfloat16_is_ordered_and_sought(library):
    if library.name != "torch":
        pytest.skip("only PyTorch has bfloat16")
    x = wf.sort(library.array(np.array([3, -1, 0.5], "f4")).bfloat16())
    assert (x.tolist(), wf.lower_bound(x, 0.5001).item()) == ([-1, 0.5, 3], 2)
