"""Proxies, compute_capability=, serialize and deserialize."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import forms
import numpy as np
import pytest
from forms import FORMS, X

import warpfold
from warpfold import _native, compute
from warpfold.compute import OpKind, ProxyArray, ProxyValue, _format

HERE = Path(__file__).parent
FORMAT_1 = (HERE / "negate_sm75.format1").read_bytes()  # made by release 0.1.0 from NEGATION: never make it again
NEGATION = {"d_in": ProxyArray("i4"), "d_out": ProxyArray("i4"), "op": OpKind.NEGATE}

NARROWING = (HERE / "narrowing_select.format1").read_bytes()  # likewise, for int64 items and an int32 d_out


@pytest.fixture
def on_the_cpu():
    warpfold.configure(device="cpu")
    yield
    warpfold.configure(device=os.environ.get("WARPFOLD_DEVICE"))


@pytest.fixture
def nvrtc():
    try:
        compute.make_unary_transform(**NEGATION, compute_capability=75)
    except RuntimeError as error:
        if "was not found" not in str(error):
            raise
        pytest.skip(str(error))


def reloaded(built):
    return compute.deserialize(compute.serialize(built))


def negated(built, library, host=X, op=OpKind.NEGATE):
    out = library.array(np.zeros_like(host))
    built(d_in=library.array(host), d_out=out, op=op, num_items=len(host))
    return library.host(out).tolist()


def test_the_table_has_every_form():
    assert {f"make_{name}" for name in FORMS} == {name for name in compute.__all__ if name.startswith("make_")}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_comes_back_without_compiling(name, device, compiles, monkeypatch):
    monkeypatch.setattr(forms, "TABLE", device.array(forms.TABLE))
    built = forms.make(name, forms.with_arrays(name, device.array))
    blob, kind = built.serialize(), type(built)
    del built
    compute.clear_all_caches()
    compiled, again = compiles.count, compute.deserialize(bytearray(blob))
    assert type(again) is kind
    assert compute.serialize(again) == blob
    forms.check(name, again, device.array, device.host)
    assert compiles.count == compiled
    with pytest.raises(RuntimeError, match="placeholder"):
        forms.call(again, forms.with_proxies(name))


def test_another_process_needs_no_compiler(on_the_cpu, tmp_path):
    (saved := tmp_path / "saved").mkdir()
    for name in FORMS:
        (saved / name).write_bytes(forms.make(name, forms.with_proxies(name)).serialize())
    changes = {"WARPFOLD_CC": "missing", "WARPFOLD_CACHE_DIR": str(tmp_path / "cache"), "PYTHONHASHSEED": "7"}
    ran = subprocess.check_output([sys.executable, HERE / "forms.py", saved], env=os.environ | changes, text=True)
    assert sorted(ran.split()) == sorted(FORMS)


def test_proxies_under_iterators_as_captures_and_for_structs(on_the_cpu, compiles):
    Pair = compute.gpu_struct({"total": np.float64, "count": np.int64}, "Pair")

    def request(weights, values, places, out, h_init):
        picked = compute.PermutationIterator(values, compute.ReverseIterator(places) + 1)
        zipped = compute.ZipIterator(picked, compute.CacheModifiedInputIterator(places))
        return {
            "d_in": compute.TransformIterator(zipped, lambda value, place: Pair(value * weights[place], 1)),
            "d_out": compute.TransformOutputIterator(out, lambda pair: pair.total / pair.count, Pair),
            "op": lambda a, b: Pair(a.total + b.total, a.count + b.count),
            "h_init": h_init,
        }

    real = np.array([1.0, 10, 100]), np.array([3.0, 5, 7]), np.array([2, 0, 1]), np.zeros(1)
    proxies = [ProxyArray(each.dtype) for each in real]
    built = compute.make_reduce_into(**request(*proxies, ProxyValue(Pair.dtype)))
    assert compute.make_reduce_into(**request(*proxies, ProxyValue(Pair))) is built
    forms.call(built, request(*real, Pair(1, 0)) | {"num_items": 2})
    assert real[-1] == (1 + 3 * 100 + 7 * 1) / 2
    assert compiles.count == 1


def test_proxies_never_run():
    proxy, out = ProxyArray(np.int32), forms.ZERO.copy()
    assert (proxy.dtype, ProxyValue("f8").dtype, repr(proxy)) == (np.int32, np.float64, "ProxyArray(int32)")
    call = {"d_in": X, "d_out": out, "op": forms.add, "h_init": forms.ZERO, "num_items": 1}
    built = forms.make("reduce_into", call)
    for attempt in [
        lambda: compute.reduce_into(**call | {"h_init": ProxyValue("i4")}),
        lambda: compute.reduce_into(**call | {"d_in": compute.ReverseIterator(proxy)}),
        lambda: compute.reduce_into(**call | {"op": lambda a, b: a + proxy[b]}),
        lambda: built(temp_storage=None, **call | {"d_out": proxy}),
        lambda: built(temp_storage=ProxyArray("u1"), **call),
        lambda: warpfold.sort(proxy),
    ]:
        with pytest.raises(RuntimeError, match="placeholder"):
            attempt()
    assert out == 0


def test_format_1_is_still_read(device):
    built = compute.deserialize(FORMAT_1)
    assert negated(built, device) == (-X).tolist()
    array = _native.Array(device.array(X))
    arguments = array.flat(), array.flat(), _native.builtin(OpKind.NEGATE - OpKind.PLUS, array.type)
    assert _native.Plan.load(_native.TRANSFORM, *_format.decode(FORMAT_1).plans, *arguments).fits(*arguments)


def test_a_call_that_lowers_differently_is_planned_anew(device, compiles):
    built = compute.deserialize(FORMAT_1)
    with ThreadPoolExecutor(8) as pool:
        ops = [OpKind.NEGATE, lambda v: -v] * 8
        assert list(pool.map(lambda op: negated(built, device, op=op), ops)) == [(-X).tolist()] * 16
    compiled = compiles.count
    with pytest.raises(TypeError, match=r"built for \(int32, int32\), but is given \(float64, float64\)"):
        negated(built, device, X.astype("f8"))
    with pytest.raises(ValueError, match="'d_out' has length 1"):
        built(d_in=device.array(X), d_out=device.array(X[:1]), op=OpKind.NEGATE, num_items=2)
    assert compiles.count == compiled
    assert built.serialize() == FORMAT_1


def test_numbas_code_is_not_saved_but_the_object_works(device):
    op = pytest.importorskip("numba").njit(lambda v: -v)
    request = {"d_in": device.array(X), "d_out": device.array(X), "op": op}
    for options in ({}, {"compute_capability": 75}):
        built = compute.make_unary_transform(**request, **options)
        assert _format.decode(built.serialize()).plans == (b"",)
        assert negated(reloaded(built), device, op=op) == (-X).tolist()


def test_damage_is_refused():
    contents = _format.decode(FORMAT_1)
    places = [*range(100), *range(100, len(FORMAT_1), 97)]
    cut = [FORMAT_1[:place] for place in places]
    flipped = [FORMAT_1[:place] + bytes([FORMAT_1[place] ^ 1 << place % 8]) + FORMAT_1[place + 1 :] for place in places]
    for blob in [*cut, *flipped, FORMAT_1 + bytes(8)]:
        with pytest.raises(ValueError, match="serialized algorithm"):
            compute.deserialize(blob)
    for change, message in [({"name": "fft"}, "unknown"), ({"plans": (contents.plans[0][:-1],)}, "saved plan")]:
        with pytest.raises(ValueError, match=message):
            compute.deserialize(_format.encode(contents._replace(**change)))
    for function, given in [(compute.serialize, len), (compute.deserialize, "text"), (compute.deserialize, 9)]:
        with pytest.raises(TypeError):
            function(given)


def test_spellings_of_compute_capability(nvrtc):
    def make(capability):
        return compute.make_unary_transform(**NEGATION, compute_capability=capability)

    one, both = make(75), make([75, 100])
    assert all(make(each) is one for each in [(7, 5), "75", "7.5", [np.int64(75), "7.5"]])
    assert all(make(each) is both for each in [((10, 0), "75"), (100, 75), ["10.0", (7, 5)]])
    assert len(one.serialize()) < len(both.serialize())
    for error, capability in [(ValueError, []), (ValueError, "sm90"), (ValueError, 9), (TypeError, 9.0)]:
        with pytest.raises(error):
            make(capability)


@pytest.mark.parametrize("name", ["reduce_into", "radix_sort"])
def test_code_for_any_gpu_runs_on_any_device(nvrtc, name, device):
    forms.check(name, forms.make(name, forms.with_proxies(name), compute_capability=80), device.array, device.host)


def test_code_for_this_gpu_needs_no_compiler(gpu, compiles):
    cupy, name = pytest.importorskip("cupy"), "reduce_into"
    built = forms.make(name, forms.with_proxies(name), compute_capability=[75, _native.architecture(0)])
    compute.clear_all_caches()
    compiled = compiles.count
    forms.check(name, reloaded(built), cupy.array, cupy.asnumpy)
    assert compiles.count == compiled


def test_a_gpu_without_nvrtc_and_with_it_in_a_wheel(tmp_path):
    if not (standin := os.environ.get("WARPFOLD_TEST_STANDIN")):
        pytest.skip("WARPFOLD_TEST_STANDIN does not name the stand-ins")
    if Path("/usr/local/cuda/lib64/libnvrtc.so.12").exists():
        pytest.skip("this machine's NVRTC 12 cannot be hidden")
    environment = os.environ | {"LD_LIBRARY_PATH": standin, "STANDIN_SHARED_BYTES": "232448", "WARPFOLD_DEVICE": ""}
    program = """if True:
        import sys
        from warpfold.compute import ProxyArray, make_unary_transform
        x = ProxyArray("i4")
        built = make_unary_transform(d_in=x, d_out=x, op=lambda v: v * v, compute_capability=90)
        sys.stdout.buffer.write(built.serialize())
    """
    (blob := tmp_path / "blob").write_bytes(subprocess.check_output([sys.executable, "-c", program], env=environment))
    # An older driver wants NVRTC 12, which the loader finds only once this wrapper of the stand-in is loaded.
    wheel, source = tmp_path / "nvrtc.so", b"int nvrtcVersion(int *a, int *b) { *a = 12; *b = 4; return 0; }"
    link = ["-shared", "-fPIC", "-Wl,-soname,libnvrtc.so.12,--no-as-needed", Path(standin, "libnvrtc.so.13")]
    subprocess.run(["cc", "-o", wheel, *link, "-x", "c", "-"], input=source, check=True)
    os.utime(wheel, (0, 0))  # so that the kernel cache knows it again
    environment |= {"STANDIN_DRIVER_VERSION": "12040", "WARPFOLD_DEBUG": "", "CUDA_HOME": "", "CUDA_PATH": ""}
    for use in ("default device", "compile", "tune"):
        subprocess.run(
            [sys.executable, HERE / "standin_without_nvrtc.py", blob, wheel, use], env=environment, check=True
        )


def test_format_1_may_narrow_the_items_that_it_moves(device):
    out, count = device.array(np.zeros(3, "i4")), device.array(np.zeros(1, "i8"))
    call = {"d_in": device.array(np.array([4, 0, -1, 3])), "d_out": out, "d_num_selected_out": count}
    call |= {"cond": lambda v: v != 0, "num_items": 4}
    select = compute.deserialize(NARROWING)
    select(temp_storage=device.array(np.zeros(max(select(temp_storage=None, **call), 1), "u1")), **call)
    assert device.host(out).tolist() == [4, -1, 3]
