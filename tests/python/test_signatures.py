"""The public names and their signatures change only on purpose."""

import difflib
import inspect
import pickle
import pydoc
import re
import subprocess
import sys
import typing
from pathlib import Path

import numpy as np

import warpfold as wf
from warpfold import compute
from warpfold.parallel import experimental

HERE = Path(__file__).parent
ITEMS = np.zeros(1, np.int64)


def test_signatures_match_their_snapshot():
    current = subprocess.check_output([sys.executable, HERE / "signatures.py"], text=True).splitlines()
    snapshot = (HERE / "signatures.txt").read_text().splitlines()
    changes = "\n".join(difflib.unified_diff(snapshot, current, "signatures.txt", "installed", n=0, lineterm=""))
    assert not changes, f"if this is meant, run `make renew-signatures`:\n{changes}"


def public_callables(*others):
    built = compute.make_unary_transform(d_in=ITEMS, d_out=ITEMS, op=compute.OpKind.NEGATE)
    for module in (wf, compute, compute.op, experimental, experimental.iterators, *others):
        members = (getattr(module, name) for name in module.__all__)
        yield from (each for each in members if callable(each) and not typing.get_origin(each))
    yield built


def test_every_parameter_has_an_annotation_that_resolves():
    for each in public_callables(wf.atomic, compute.types):
        assert pydoc.render_doc(each)
        typing.get_type_hints(each)
        function = each.__init__ if inspect.isclass(each) else each
        if hasattr(function, "__globals__") and function.__globals__["__name__"].startswith("warpfold"):
            hints = typing.get_type_hints(function)
            for name in inspect.signature(function).parameters.keys() - {"self"}:
                assert hints[name] not in (typing.Any, object), f"{name} of {each}"


def test_pickles_name_only_public_modules():
    for each in public_callables():
        assert not re.search(rb"warpfold[.\w]*\._", pickle.dumps(each)), each
    assert pickle.loads(pickle.dumps(wf.OpKind.PLUS)) is wf.OpKind.PLUS
    assert pickle.loads(pickle.dumps(wf.histogram)) is wf.histogram
