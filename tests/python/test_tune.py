"""`warpfold.tune`."""

import os

import pytest

import warpfold as wf


@pytest.fixture
def own_cache(tmp_path):
    wf.configure(cache_dir=tmp_path)
    yield
    wf.configure(cache_dir=os.environ.get("WARPFOLD_CACHE_DIR"))


def test_progress_is_reported(gpu, own_cache):
    lines = []
    wf.tune(only="transform.4", megabytes=8, progress=lines.append)
    assert lines[0].startswith("[1/7] transform.4: the default, ")
    assert lines[-1].startswith("[7/7] transform.4: keeping ")


def test_an_exception_ends_the_search(gpu, own_cache):
    with pytest.raises(ZeroDivisionError):
        wf.tune(megabytes=1, progress=lambda line: 1 / 0)


def test_what_cannot_be_tuned_is_refused():
    with pytest.raises(ValueError, match="only a GPU"):
        wf.tune("cpu")
    with pytest.raises(ValueError, match="megabytes"):
        wf.tune(megabytes=0)
