"""Threads, forks, signals, exit, and memory in the long run."""

import contextlib
import gc
import os
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import forms
import numpy as np
import pytest
from leaks import growth

import warpfold as wf
from warpfold import compute
from warpfold._arrays import item_types


@pytest.mark.parametrize("scenario", ["forks", "interrupts", "exit_during_calls"])
def test_in_a_process_of_its_own(scenario, tmp_path):
    (temporary := tmp_path / "tmp").mkdir()
    command = [sys.executable, "-W", "ignore", Path(__file__).with_name("scenarios.py"), scenario]
    changes = {"TMPDIR": str(temporary), "PYTHONPATH": os.pathsep.join(sys.path), "WARPFOLD_DEBUG": ""}
    ran = subprocess.run(
        command, cwd=tmp_path, env=os.environ | changes, start_new_session=True, capture_output=True, timeout=300
    )
    assert (ran.returncode, ran.stderr.decode()) == (0, "")
    assert not list(temporary.iterdir())


@pytest.fixture
def threads():
    """They switch as often as Python can."""
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    with ThreadPoolExecutor(8) as pool:
        yield pool
    sys.setswitchinterval(interval)


def test_threads_share_every_form_while_caches_are_cleared(threads, device, monkeypatch):
    monkeypatch.setattr(forms, "TABLE", device.array(forms.TABLE))
    built = {name: forms.make(name, forms.with_arrays(name, device.array)) for name in forms.FORMS}
    loaded = {name: compute.deserialize(each.serialize()) for name, each in built.items()}

    def work(turn):
        for name in forms.FORMS:
            for each in (loaded[name], built[name], forms.make(name, forms.with_arrays(name, device.array))):
                forms.check(name, each, device.array, device.host)
            assert device.host(wf.reduce(device.array(forms.X), forms.add, np.int32(turn))) == 126 + turn
            if turn == 0:
                wf.clear_caches()

    list(threads.map(work, range(8)))


def test_threads_agree_on_new_types(threads):
    dtypes = [np.dtype([(f"threaded_{k}", "i4")]) for k in range(200)]
    found = list(threads.map(lambda _: [item_types.of(each) for each in dtypes], range(8)))
    assert found == [found[0]] * 8


def test_a_built_object_goes_with_its_last_user():
    class Lookup:
        def __init__(self):
            self.table = np.arange(50)

        def __call__(self, v):
            return self.table[v]

    op = Lookup()
    built = compute.make_unary_transform(d_in=forms.X, d_out=forms.X, op=op)
    references = weakref.ref(built), weakref.ref(op.table)
    del built, op
    gc.collect()
    assert [each() for each in references] == [None, None]


def test_many_calls_leave_nothing():
    arguments = forms.with_arrays("reduce_into", np.array) | {"op": lambda a, b: a + b}
    blob, rows = forms.make("reduce_into", arguments).serialize(), forms.WIDE.reshape(2, 3)
    del arguments["d_in"]

    def action(turn):
        request = arguments | {"d_in": forms.X.copy(), "op": lambda a, b: a + b}
        made = forms.make("reduce_into", request)
        for built in (made, compute.deserialize(blob)):
            built(
                temp_storage=np.empty(1 << 16, "u1"), num_items=6, **forms.accepted(compute.make_reduce_into, request)
            )
        assert made.serialize() == blob
        wf.reduce(rows, init=turn, axis=1)
        with contextlib.suppress(ValueError):
            wf.reduce(rows, count=7)

    assert (growth(action, 50, 1000) < [0.25, 16]).all()


def test_every_cache_lets_go_of_old_types_and_operators():
    """Without a compiler each call fails, but only after all that Python does for it."""

    def use(turn):
        Item = wf.gpu_struct({f"only_in_turn_{turn}": "i4"}, "Item")
        items, function = np.zeros((3, 3), Item.dtype)[:2, :2], eval(f"lambda item: item[0] + {turn}")
        text = wf.COperator(f"int f(Item item) {{ return {turn}; }}", "f", result="i4")
        for call in [
            lambda: wf.transform(function, items),
            lambda: wf.transform(text, Item(0), count=1, device="cpu"),
            lambda: wf.group_reduce(items[0], np.ones(2)),
            lambda: wf.lower_bound(items[0], items),
        ]:
            with pytest.raises(RuntimeError, match="was not found"):
                call()
        return [weakref.ref(each) for each in (item_types.of(Item), item_types.of(Item.dtype), function.__code__)]

    wf.configure(cc="missing")
    try:
        first, *_ = map(use, range(1050))
    finally:
        wf.configure(cc=os.environ.get("WARPFOLD_CC"))
    for _ in range(3):  # a dead type releases its members, which its key held
        gc.collect()
    assert [each() for each in first] == [None] * 3
