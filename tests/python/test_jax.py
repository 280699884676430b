"""The functions on JAX's arrays, on its default device: eagerly, and under `jit`, `vmap` and `grad`."""

import os
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import warpfold as wf

jax = pytest.importorskip("jax")
jnp = jax.numpy

HERE = Path(__file__).parent
_random = np.random.default_rng(20)
X = _random.uniform(-1, 1, 60).astype("f4")
Y = _random.uniform(-1, 1, 60).astype("f4")
KEYS = _random.integers(0, 7, 60, "i4")
OFFSETS = np.array([0, 9, 9, 40, 60], "i4")
DATA = X, Y, KEYS, OFFSETS


def on_device(*hosts):
    return tuple(map(jnp.asarray, hosts))


def same(found, expected, tolerance=1e-5):
    """JAX's arrays, with the values of `expected` in JAX's default types."""
    assert jax.tree.structure(found) == jax.tree.structure(expected)
    for own, theirs in zip(jax.tree.leaves(found), jax.tree.leaves(expected), strict=True):
        assert isinstance(own, jax.Array)
        assert (own.shape, own.dtype) == (theirs.shape, jax.dtypes.canonicalize_dtype(theirs.dtype))
        assert_allclose(np.asarray(own, "f8"), np.asarray(theirs, "f8"), tolerance, tolerance)


def finished(results):
    """A GPU reports its faults late."""
    jax.block_until_ready(results)
    wf.synchronize()


def affine(earlier, later):
    return earlier[0] * later[0], later[0] * earlier[1] + later[1]


def cube(x):
    return x.reshape(3, 4, 5)


# Between them they have every kind of iterator, segments, count and state that holds an address.
KNOWN_SHAPES = {
    "tuples": lambda x, y, keys, offsets: wf.scan((x, y), affine, reverse=True),
    "columns": lambda x, y, keys, offsets: wf.scan(cube(x), axis=1, init=y[:15].reshape(3, 5)),
    "offsets": lambda x, y, keys, offsets: wf.scan(x, offsets=offsets, init=y[0]),
    "axes": lambda x, y, keys, offsets: wf.reduce(cube(x), "max", axis=(0, 2), keepdims=True),
    "aggregates": lambda x, y, keys, offsets: wf.reduce(x, ["mean", "argmax"], where=y > 0),
    "integers": lambda x, y, keys, offsets: wf.scan(keys),
    "count": lambda x, y, keys, offsets: wf.reduce(x, count=offsets[1:2]),
    "broadcast": lambda x, y, keys, offsets: wf.transform(lambda a, b: (a + b, a < b), cube(x), y[:4, None]),
    "captures": lambda x, y, keys, offsets: wf.transform(lambda v, k: v * y[k] + len(offsets), x, keys),
    "iterators": lambda x, y, keys, offsets: wf.reduce(
        wf.TransformIterator(wf.ReverseIterator(wf.PermutationIterator(x, keys)), lambda v: v * y[3])
    ),
    "text": lambda x, y, keys, offsets: wf.transform(
        wf.COperator("float at(const State *s, int32_t k) { return s->y[k]; }", "at", state={"y": y}), keys, dtype="f4"
    ),
    "matrices": lambda x, y, keys, offsets: wf.scan(x.reshape(15, 2, 2), lambda a, b: b @ a, axis=0, item_ndim=2),
    "recurrence": lambda x, y, keys, offsets: wf.linear_recurrence(cube(x), cube(y)),
    "sort": lambda x, y, keys, offsets: wf.sort(keys, values=x),
    "argsort": lambda x, y, keys, offsets: wf.argsort(x),
    "top_k": lambda x, y, keys, offsets: wf.top_k(cube(x), 2, axis=1),
    "argmin": lambda x, y, keys, offsets: wf.argmin(x),
    "median": lambda x, y, keys, offsets: wf.median(x),
    "search": lambda x, y, keys, offsets: wf.lower_bound(offsets, keys),
    "by_index": lambda x, y, keys, offsets: wf.reduce_by_index(keys, x, size=7),
    "edges": lambda x, y, keys, offsets: wf.histogram(x, [-1.0, 0.25, 1.0]),
    "rolling": lambda x, y, keys, offsets: wf.rolling(x, 4),
    "empty": lambda x, y, keys, offsets: (wf.scan(x[:0]), wf.reduce(x[:0])),
}
UNKNOWN_SHAPES = {
    "select": lambda x, y, keys, offsets: wf.select(x, lambda v: v > y[0]),
    "partition": lambda x, y, keys, offsets: wf.partition(x, y > 0, count=offsets[3:4]),
    "runs": lambda x, y, keys, offsets: wf.run_length_encode(keys),
    "repeat": lambda x, y, keys, offsets: wf.repeat(x, keys),
    "range": lambda x, y, keys, offsets: wf.histogram(x, 4),
}


@pytest.mark.parametrize("name", KNOWN_SHAPES)
def test_results_are_those_for_numpy(name):
    call = KNOWN_SHAPES[name]
    compiled = jax.jit(call)
    for data in DATA, (Y, X, KEYS[::-1], OFFSETS):  # the second lies in other buffers
        same(call(*on_device(*data)), call(*data))
        same(compiled(*on_device(*data)), call(*data))


@pytest.mark.parametrize("name", UNKNOWN_SHAPES)
def test_a_shape_that_depends_on_the_data_is_for_eager_calls(name):
    call = UNKNOWN_SHAPES[name]
    same(call(*on_device(*DATA)), call(*DATA))
    with pytest.raises(TypeError, match="the data, so JAX cannot trace it"):
        jax.jit(call)(*DATA)


def test_an_eager_call_on_the_cpu_checks_that_its_init_fits():
    keys, init = jax.device_put((KEYS, np.int32(9)), jax.devices("cpu")[0])
    same(wf.reduce(keys, init=init, dtype="i2"), np.int16(KEYS.sum() + 9))
    with pytest.raises(OverflowError):
        wf.reduce(keys, init=init << 20, dtype="i2")


def test_a_call_is_one_custom_call_without_a_copy_or_callback():
    text = jax.jit(wf.argsort).lower(X).compile().as_text()
    assert text.count("custom-call(") == 1
    assert 'custom_call_target="warpfold"' in text
    assert " copy(" not in text
    assert " convert(" not in text


def test_a_member_that_nothing_reads_is_not_written():
    compiled = jax.jit(lambda x, y: wf.scan((x, y), affine)[1]).lower(X, Y).compile()
    assert "(f32[0]{0}, f32[60]{0}, u8[" in compiled.as_text()
    same(compiled(X, Y), wf.scan((X, Y), affine)[1])
    first = jax.jit(lambda x, keys: wf.scan((x, keys), offsets=OFFSETS)[0])
    same(first(X, KEYS + (1 << 30)), wf.scan(X, offsets=OFFSETS))


def test_items_past_a_count_are_zeros():
    found = jax.jit(lambda x, count: wf.scan(x, count=count))(X, np.int32(9))
    same(found, np.concatenate([X[:9].cumsum(), np.zeros(51, "f4")]))


def test_a_sum_that_needs_64_bits_is_never_wrapped():
    large = jnp.full(5, 1 << 30)
    with pytest.raises((RuntimeError, ValueError), match=r"5368709120.*jax_enable_x64"):
        finished(wf.reduce(large))
    with jax.enable_x64():
        assert_array_equal(wf.reduce(large), np.int64(5 << 30), strict=True)
    with pytest.raises(OverflowError, match="jax_enable_x64"):
        wf.transform("add", large, np.full(5, 1 << 40))


def test_bfloat16_stays_so_beside_a_weak_scalar():
    halves = jnp.asarray(KEYS, jnp.bfloat16)
    same(wf.scan(halves), np.cumsum(KEYS).astype(jnp.bfloat16))
    same(jax.jit(lambda x, scale: wf.transform(lambda v: v * scale, x))(halves, 0.5), halves * 0.5)


def test_subnormal_numbers_are_not_flushed():
    tiny = np.full(60, 1e-42, "f4")
    assert_array_equal(jax.jit(wf.scan)(tiny), tiny.cumsum())


def test_a_fault_in_the_data_is_raised():
    gather = jax.jit(lambda table, keys: wf.transform(lambda k: table[k], keys))
    with pytest.raises((RuntimeError, IndexError), match=r"transform: index 60 is out of range.*test_jax\.py"):
        finished(gather(X, np.array([1, 60], "i4")))
    same(gather(X, np.array([1, 59], "i4")), X[[1, 59]])


def test_an_eager_call_tries_its_operator():
    with pytest.raises(ValueError, match="not associative"):
        wf.scan(jnp.asarray(X), lambda state, v: 0.5 * state + v)


def test_nothing_writes_to_a_jax_array():
    x, out = jnp.asarray(X), np.zeros_like(X)

    def store(target, keys):
        def mark(k):
            target[k] = 1
            return k

        return wf.transform(mark, keys)

    for refused in store, lambda target, keys: wf.scan(target, out=out), lambda target, keys: wf.fill(target, 1):
        with pytest.raises(TypeError, match="cannot write"):
            jax.jit(refused)(x, KEYS)
    assert_array_equal(x, X)


def test_an_eager_call_may_write_to_another_librarys_array():
    x, out = jax.device_put(X, jax.devices("cpu")[0]), np.zeros_like(X)
    assert wf.scan(x, out=out) is out
    assert_allclose(out, X.cumsum(), atol=1e-5)
    assert type(wf.transform("add", X, x)) is np.ndarray
    record = wf.gpu_struct({"twice": np.float32})
    assert_array_equal(wf.transform(lambda v: record(2 * v), x)["twice"], 2 * X)
    with pytest.raises(ValueError, match="read-only"):
        wf.scan(x, out=x)


def test_a_donated_input_and_a_loop():
    def steps(x):
        return jax.lax.fori_loop(0, 3, lambda _, v: wf.scan(v) / 8, x)

    same(jax.jit(steps, donate_argnums=0)(jnp.array(X)), X.cumsum().cumsum().cumsum() / 512)


def test_several_threads_share_an_executable():
    compiled = jax.jit(wf.scan)
    with ThreadPoolExecutor(4) as pool:
        ends = pool.map(lambda k: float(compiled(jnp.full(100_000, k, "f4"))[-1]), range(40))
    assert list(ends) == [100_000 * k for k in range(40)]


@pytest.mark.parametrize("name", ["tuples", "columns", "offsets", "captures", "argsort", "by_index"])
def test_vmap_gives_what_a_loop_does(name):
    call, rows = KNOWN_SHAPES[name], [X, Y, -X]
    expected = jax.tree.map(lambda *each: np.stack(each), *(call(x, Y, KEYS, OFFSETS) for x in rows))
    same(jax.vmap(call, (1, None, None, None))(*on_device(np.stack(rows, 1), Y, KEYS, OFFSETS)), expected)
    expected = jax.tree.map(lambda *each: np.stack(each), *(call(X, y, KEYS, OFFSETS) for y in rows))
    same(jax.jit(jax.vmap(call, (None, 0, None, None)))(X, np.stack(rows), KEYS, OFFSETS), expected)


def test_vmap_of_a_scan_is_no_loop():
    assert "while" not in jax.jit(jax.vmap(jax.vmap(wf.scan))).lower(cube(X)).as_text()


def jaxs_recurrence(a, b):
    return jax.lax.associative_scan(affine, (a, b))[1]


# Each beside the same in JAX's own operations.
DIFFERENTIABLE = {
    "lambda": (lambda a, b: wf.scan((a, b), affine)[1], jaxs_recurrence),
    "recurrence": (wf.linear_recurrence, jaxs_recurrence),
    "reduce": (lambda a, b: wf.reduce(cube(a * b), "max", axis=1), lambda a, b: cube(a * b).max(1)),
    "transform": (lambda a, b: wf.transform(lambda u, v: jnp.tanh(u) * v, a, b[:1]), lambda a, b: jnp.tanh(a) * b[0]),
    "product": (lambda a, b: wf.transform("mul", a, b), jnp.multiply),
    "top_k": (lambda a, b: wf.top_k(a + b, 5)[0], lambda a, b: jax.lax.top_k(a + b, 5)[0]),
}


def gradient_of(function):
    return jax.grad(lambda a, b: jnp.sin(function(a, b)).sum(), (0, 1))


@pytest.mark.parametrize("name", DIFFERENTIABLE)
def test_gradients_are_jaxs(name):
    ours, theirs = map(gradient_of, DIFFERENTIABLE[name])
    theirs = jax.jit(theirs)
    same(ours(*on_device(X, Y)), theirs(X, Y), 1e-4)
    same(jax.jit(ours)(X, Y), theirs(X, Y), 1e-4)


def test_one_array_as_two_arguments_has_two_gradients():
    def twice(x):
        return gradient_of(wf.linear_recurrence)(x, x)

    for ours in twice, jax.jit(twice):
        same(ours(jnp.asarray(X)), jax.jit(gradient_of(jaxs_recurrence))(X, X), 1e-4)


def test_complex_gradients_follow_jaxs_convention():
    z = jnp.asarray(X + 1j * Y)
    ours, theirs = (jax.grad(lambda v, f=f: abs(f(v, v[::-1])).sum())(z) for f in DIFFERENTIABLE["product"])
    assert_allclose(ours, theirs, 1e-4)


def test_gradients_under_vmap_and_of_a_captured_tracer():
    def loss(scale, x):
        return wf.scan(wf.transform(lambda v: v * scale, x)).sum()

    rows = X.reshape(3, 20)
    same(jax.vmap(jax.grad(loss), (None, 0))(jnp.float32(2), rows), rows.cumsum(1).sum(1), 1e-4)
    same(jax.grad(lambda s: jax.vmap(loss, (None, 0))(s, rows).sum())(jnp.float32(2)), rows.cumsum(1).sum(), 1e-4)


def test_an_eager_gradient_passes_through_a_select():
    same(jax.grad(lambda x: wf.select(x, lambda v: v > 0).sum())(jnp.asarray(X)), (X > 0).astype("f4"))


def test_a_derivative_is_right_or_refused():
    x = jnp.asarray(X)
    with pytest.raises(TypeError, match="forward-mode"):
        jax.jvp(wf.scan, (x,), (x,))
    same(jax.jvp(lambda v: v[wf.argsort(v)], (x,), (x,))[1], np.sort(X))
    text = wf.COperator("float twice(float v) { return 2 * v; }", "twice")
    with pytest.raises((TypeError, NotImplementedError), match=r"twice|C text|COperator"):
        jax.grad(lambda v: wf.transform(text, v, dtype="f4").sum())(x)


def run_in_new_process(script, **environment):
    source = "import jax, numpy as np, warpfold as wf\nx = np.arange(64, dtype='f4')\n" + textwrap.dedent(script)
    done = subprocess.run([sys.executable, "-c", source], env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_cached_executable_runs_in_a_new_process(tmp_path):
    script = f"""
        jax.config.update("jax_compilation_cache_dir", {str(tmp_path)!r})
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
        jax.monitoring.register_event_listener(lambda event, **_: event.endswith("cache_hits") and print("hit"))
        for scale in SCALES:
            print(jax.jit(lambda x: wf.reduce(wf.TransformIterator(x, lambda v: v * scale)))(x))
    """
    assert run_in_new_process(script.replace("SCALES", "[2.0]")).split() == ["4032.0"]
    assert run_in_new_process(script.replace("SCALES", "[3.0, 2.0]")).split() == ["6048.0", "hit", "4032.0"]


def test_a_key_that_this_process_has_not_lowered_is_an_error():
    wf.scan(jnp.asarray(X))
    with pytest.raises(RuntimeError, match="not lowered in this process"):
        jax.block_until_ready(jax.ffi.ffi_call("warpfold", X)(X, key="0" * 32))


def test_arrays_that_are_spread_over_devices():
    script = """
        from jax.sharding import AxisType, NamedSharding, PartitionSpec as P

        def loss(v):
            return wf.scan(v).sum()

        def in_parts(v, scale):
            return jax.shard_map(wf.linear_recurrence, in_specs=(P(), P("i")), out_specs=P("i"))(scale, v)

        for kind in AxisType.Auto, AxisType.Explicit:
            with jax.set_mesh(jax.make_mesh((4,), ("i",), (kind,))):
                spread = jax.device_put(x, P("i"))
                for scan in wf.scan, jax.jit(wf.scan):
                    assert (np.asarray(scan(spread)) == x.cumsum()).all()
                assert (np.asarray(jax.jit(jax.grad(loss))(spread)) == 64 - x).all()
                parts = in_parts(spread, np.float32(1))
                assert (np.asarray(parts) == x.reshape(4, 16).cumsum(1).ravel()).all()
                slope = jax.jit(jax.grad(lambda scale: in_parts(spread, scale).sum()))(np.float32(1))
                assert slope == x.reshape(4, 16).cumsum(1).cumsum(1)[:, :-1].sum()
    """
    run_in_new_process(script, JAX_PLATFORMS="cpu", JAX_NUM_CPU_DEVICES="4")


def test_xlas_structs_are_laid_out_as_declared():
    native = HERE.parents[1] / "python/native"
    command = ["cc", "-fsyntax-only", f"-I{native}", f"-I{jax.ffi.include_dir()}", HERE / "xla_layout.c"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
