"""Rows as values, against NumPy. Tests share their kernels where they can, and those that cannot need a GPU."""

from itertools import pairwise

import numpy as np
import pytest

import warpfold as wf

ROW_SHAPES = [(0,), (1,), (3,), (2, 4), (33,), (1100,)]


def rows_of(count, shape, dtype=np.float32):
    """Whole numbers, which no grouping rounds."""
    return np.random.default_rng(count).integers(-8, 9, (count, *shape)).astype(dtype)


def skewed(count, size):
    return (size ** np.random.default_rng(size).random(count)).astype(np.int64) - 1


def by_index(indices, values, size, ufunc=np.add, start=0):
    totals = np.full((size, *values.shape[indices.ndim :]), start, values.dtype)
    ufunc.at(totals, indices, values)
    return totals


def pieces(values, offsets):
    return [values[begin:end] for begin, end in pairwise(offsets)]


def same(device, found, wanted):
    np.testing.assert_array_equal(device.host(found), wanted, strict=True)


def waiting(call):
    result = call()
    wf.synchronize()
    return result


@pytest.fixture
def card(gpu, device):
    """Either device, on a machine that has the time to compile."""
    return device


@pytest.fixture(params=ROW_SHAPES, ids=str)
def shape(request):
    """Rows of fewer than two items take the kernels of scalars."""
    if request.param in ROW_SHAPES[:2]:
        request.getfixturevalue("gpu")
    return request.param


@pytest.mark.parametrize("shape", ROW_SHAPES, ids=str)
@pytest.mark.parametrize(("count", "size"), [(0, 3), (5, 9), (2500, 40), (50000, 9)])
def test_by_index(device, count, size, shape):
    count = min(count, 10**7 // max(1, *shape))
    indices, values = skewed(count, size) - 2, rows_of(count, shape)
    lengths = device.array(np.zeros(size, np.int64))
    found = wf.reduce_by_index(device.array(indices), device.array(values), size=size, out_lengths=lengths)
    same(device, found, by_index(indices, values, size))
    same(device, lengths, np.bincount(indices % size, minlength=size))


@pytest.mark.parametrize("width", [0, 3, 64])
def test_an_index_out_of_range(device, width):
    indices, values = device.array(np.array([0, 7, 1])), device.array(np.ones((3, width), np.float32))
    with pytest.raises(IndexError, match="index 7 of 'indices' is out of range"):
        waiting(lambda: wf.reduce_by_index(indices, values, size=2))
    same(device, wf.reduce_by_index(indices, values, size=2, drop=True), np.ones((2, width), np.float32))


def test_indices_of_several_axes_and_an_out(device):
    indices, values = skewed(60, 7).reshape(6, 10), rows_of(6, (10, 2, 20))
    out = device.array(np.ones((7, 2, 20), np.float32))
    assert wf.reduce_by_index(device.array(indices), device.array(values), out=out) is out
    same(device, out, by_index(indices, values, 7))


def test_values_in_the_shape_of_their_keys_stay_scalars():
    indices, values = skewed(12, 3).reshape(3, 4), rows_of(3, (4,))
    wanted = by_index(indices, values, 3).tolist()
    assert wf.reduce_by_index(indices, values, size=3).tolist() == wanted
    assert wf.reduce_by_index.infer(wf.ReverseIterator(indices.ravel()), values, size=3).shape == (3,)
    assert wf.reduce_by_index.infer(0, values, size=1).shape == (1,)
    assert wf.select.infer(values, values > 0).shape == (None,)


@pytest.mark.parametrize("shape", ROW_SHAPES, ids=str)
def test_in_segments(device, shape):
    values, offsets = rows_of(2500, shape), np.array([2, 2, 5, 69, 134, 2400, 2490])
    given, cut = device.array(values), device.array(offsets)
    same(device, wf.reduce(given, offsets=cut), np.stack([each.sum(0) for each in pieces(values, offsets)]))
    sums = np.zeros_like(values)
    sums[2:2490] = np.concatenate([each.cumsum(0) for each in pieces(values, offsets)])
    same(device, wf.scan(given, offsets=cut), sums)
    same(device, wf.reduce(given, offsets=cut[:3], count=5), np.stack([values[:0].sum(0), values[2:5].sum(0)]))
    with pytest.raises(ValueError, match="segment 4 pass the end"):
        waiting(
            lambda: (
                wf.reduce(given, offsets=cut[:6], count=200)
                if shape != (0,)
                else wf.reduce(given[:200], offsets=cut[:6])
            )
        )


def test_sums_stay_accurate_and_never_fall(device):
    count = 2 * 10**7 if device.is_gpu else 2 * 10**6
    values, offsets = device.array(np.full((count, 2), 0.1, np.float32)), device.array(np.array([3, count]))
    exact = np.arange(1, count - 2) * float(np.float32(0.1))
    np.testing.assert_allclose(device.host(wf.reduce(values, offsets=offsets)), exact[-1], 1e-6)
    np.testing.assert_allclose(device.host(wf.scan(values, offsets=offsets))[3:, 1], exact, 5e-6)
    rng = np.random.default_rng(0)
    sparse = (rng.random((10**5, 4)) ** 20 * (rng.random((10**5, 4)) < 0.5)).astype(np.float32)
    steps = np.diff(device.host(wf.scan(device.array(sparse), offsets=device.array(np.array([0, 10**5])))), axis=0)
    assert (steps >= 0).all() and not steps[sparse[1:] == 0].any()


def test_by_key(device, shape):
    offsets = np.array([0, 1, 4, 200, 210])
    keys, values = np.repeat(np.array([5, 3, 5, 9]), np.diff(offsets)), rows_of(210, shape)
    names, totals = wf.reduce_by_key(device.array(keys), device.array(values))
    same(device, names, np.array([5, 3, 5, 9]))
    same(device, totals, np.stack([each.sum(0) for each in pieces(values, offsets)]))
    sums = np.concatenate([each.cumsum(0) for each in pieces(values, offsets)])
    same(device, wf.scan_by_key(device.array(keys), device.array(values)), sums)


def test_by_group(device, shape):
    keys, values = skewed(400, 30) << 40, rows_of(400, shape)
    distinct, inverse = np.unique(keys, return_inverse=True)
    names, totals = wf.group_reduce(device.array(keys), device.array(values))
    same(device, names, distinct)
    same(device, totals, by_index(inverse, values, len(distinct)))


def test_moving(device, shape):
    keys, values = skewed(300, 50), rows_of(300, shape)
    order, given = np.argsort(keys, kind="stable"), device.array(values)
    same(device, wf.sort(device.array(keys), values=given)[1], values[order])
    same(device, wf.select(given, device.array(keys % 2)), values[keys % 2 == 1])
    same(
        device,
        wf.transform("identity", wf.PermutationIterator(given, device.array(keys - 9), rows=True)),
        values[keys - 9],
    )
    wf.sort(device.array(keys), values=given, out=(None, given))
    same(device, given, values[order])
    same(device, wf.select(given, device.array(keys % 2), out=given), values[order][keys % 2 == 1])


def test_a_short_result_of_many_rows_is_copied(device):
    values, flags = rows_of(3000, (100,)), np.arange(3000) % 1000 // 999
    same(device, wf.select(device.array(values), device.array(flags)), values[999::1000])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x, i: wf.reduce_by_index(i[:3], x, size=2), r"shape \(3,\), but the values have \(4, 3\)"),
        (lambda x, i: wf.reduce_by_index(i, x, out=x.T.copy()), r"each result is a row of the shape \(3,\)"),
        (lambda x, i: wf.reduce_by_index(i, x, size=2, count=5), "count is 5"),
        (lambda x, i: wf.select(x, i, out=x.ravel()), r"each result is a row of the shape \(3,\)"),
        (lambda x, i: wf.reduce(x, axis=1, offsets=i), "offsets cut the first axis"),
        (lambda x, i: wf.reduce_by_index(0, wf.PermutationIterator(x, i, rows=True), size=1), "need a shape"),
        (lambda x, i: wf.group_reduce(i, x, where=lambda v: v > 0), "where must be a mask"),
        (lambda x, i: wf.group_reduce(i, (x, i)), r"rows of the shape \(3,\), but the values of column 1 have \(\)"),
        (lambda x, i: wf.argmin(x, offsets=i), "offsets need a 1-D input"),
        (lambda x, i: wf.reduce(wf.PermutationIterator(x, wf.CountingIterator(0), rows=True)), "need an end"),
    ],
)
def test_mistakes(call, message):
    with pytest.raises(ValueError, match=message):
        call(rows_of(4, (3,)), np.arange(4))


def test_offsets_count_the_items_of_an_iterator_unless_an_axis_is_named():
    values, offsets = rows_of(6, (3,)), [0, 2, 6]
    negated = wf.TransformIterator(values, "neg")
    items, rows = pieces(-values.ravel(), offsets), pieces(-values, offsets)
    np.testing.assert_array_equal(wf.reduce(negated, offsets=offsets), [each.sum() for each in items])
    np.testing.assert_array_equal(wf.scan(negated, offsets=offsets)[2:6], items[1].cumsum())
    np.testing.assert_array_equal(wf.reduce(negated, axis=0, offsets=offsets), [each.sum(0) for each in rows])


def test_rows_of_one_item_keep_their_axis_beside_iterators(device):
    keys, values = skewed(30, 5), rows_of(30, (1,))
    places, given = device.array(keys), device.array(values)
    looked_up = wf.PermutationIterator(given, device.array(np.arange(30)), rows=True)
    for labels, rows in ((places, looked_up), (wf.TransformIterator(places, "identity"), given)):
        same(device, wf.reduce_by_index(labels, rows, size=5), by_index(keys, values, 5))
        same(device, wf.sort(labels, values=rows)[1], values[np.argsort(keys, kind="stable")])


def test_keys_of_one_axis_are_sorted_whatever_the_shape_under_their_values(device):
    keys, values = skewed(30, 5), rows_of(10, (3,))
    labels, carried = (wf.TransformIterator(device.array(each), "identity") for each in (keys, values))
    same(device, wf.sort(labels, values=carried)[1], values.ravel()[np.argsort(keys, kind="stable")])


@pytest.mark.parametrize("count", [0, 40])
def test_weights_are_broadcast_to_the_rows_of_an_iterator(device, count):
    table, sources, targets, weights = rows_of(9, (3,)), skewed(count, 9), skewed(count, 5), rows_of(count, (1,))
    rows = wf.PermutationIterator(device.array(table), device.array(sources), rows=True)
    messages = wf.TransformIterator((rows, device.array(weights)), "mul")
    wanted = by_index(targets, table[sources] * weights, 5)
    same(device, wf.reduce_by_index(device.array(targets), messages, size=5), wanted)


def test_the_trial_of_an_operator_follows_columns():
    values = rows_of(40, (5,))
    for call in (
        lambda op: wf.reduce_by_index(np.arange(40) % 2, values, op, size=2),
        lambda op: wf.scan(values, op, offsets=[0, 40]),
    ):
        with pytest.raises(ValueError, match="not associative"):
            call(lambda a, b: a - b)


@pytest.mark.parametrize("width", [3, 40])
def test_views(card, width):
    indices, whole = skewed(20000, 20), rows_of(20000, (2 * width,))
    given, places, offsets = card.array(whole), card.array(indices), np.array([0, 9, 20000])
    views = [(given[:, 1 : width + 1], whole[:, 1 : width + 1]), (given[::-1, ::2], whole[::-1, ::2])]
    for view, values in (*views, (card.array(whole.T.copy()).T, whole)):
        out = card.array(np.zeros((values.shape[1], 20), np.float32)).T
        same(card, wf.reduce_by_index(places, view, out=out), by_index(indices, values, 20))
        sums = np.concatenate([each.cumsum(0) for each in pieces(values, offsets)])
        same(card, wf.scan(view, offsets=card.array(offsets)), sums)
        same(card, wf.sort(places, values=view)[1], values[np.argsort(indices, kind="stable")])


@pytest.mark.parametrize("width", [3, 48])
@pytest.mark.parametrize("dtype", [np.bool_, np.int8, np.float16, np.float64, np.complex64])
def test_dtypes(card, dtype, width):
    indices, values = skewed(20000, 20), rows_of(20000, (width,), dtype)
    wanted = by_index(indices, values.astype(np.result_type(values.sum(), np.int64)), 20).astype(values[:0].sum().dtype)
    same(card, wf.reduce_by_index(card.array(indices), card.array(values), size=20), wanted)


def test_bfloat16_is_summed_in_float32():
    torch = pytest.importorskip("torch")
    for where in ("cpu", "cuda")[: 1 + torch.cuda.is_available()]:
        indices, ones = torch.arange(9000, device=where) % 2, torch.ones(9000, 72, dtype=torch.bfloat16, device=where)
        assert torch.equal(wf.reduce_by_index(indices, ones, size=2), 4500 * ones[:2])


@pytest.mark.parametrize("width", [3, 48])
def test_other_operators(card, width):
    indices, values = skewed(20000, 6), rows_of(20000, (width,))
    given, places = card.array(values), card.array(indices)
    groups = [np.flatnonzero(indices == each) for each in range(5)]
    for op, wanted in (
        (lambda a, b: b, [values[each[-1]] for each in groups]),
        ("max", [values[each].max(0) for each in groups]),
        ("argmax", [each[values[each].argmax(0)] for each in groups]),
        ("var", [values[each].var(0, float) for each in groups]),
    ):
        np.testing.assert_allclose(card.host(wf.reduce_by_index(places, given, op, size=5)), wanted, 1e-5)
    offsets = np.array([4, 9, 900])
    wanted = np.stack([each.argmin(0) for each in pieces(values, offsets)])
    same(card, wf.reduce(given, "argmin", offsets=card.array(offsets)), wanted)


@pytest.mark.parametrize("count", [300, 300000])
def test_keywords_of_groups(card, count):
    keys, values, mask = skewed(count, 30), rows_of(count, (5,)), np.arange(count) % 3 > 0
    kept = mask & (keys >= 2) & (keys < 9)
    groups = [np.flatnonzero(kept & (keys == each)) for each in np.unique(keys[kept])]
    given = card.array(keys), card.array(values), ("count", "mean", "argmin")
    names, (lengths, means, lowest) = wf.group_reduce(*given, where=card.array(mask), key_range=(2, 9))
    same(card, names, np.unique(keys[kept]))
    same(card, lengths, np.array([len(each) for each in groups]))
    np.testing.assert_allclose(card.host(means), [values[each].mean(0) for each in groups], 1e-5)
    same(card, lowest, np.array([each[values[each].argmin(0)] for each in groups]))


def test_keywords_of_segments(card):
    values, begins, ends = rows_of(400, (6,)), np.array([300, 0, 10]), np.array([400, 250, 260])
    given, inits, mask = card.array(values), rows_of(3, (6,)), np.arange(400)[:, None] % 3 == 0
    ranges, spans = (card.array(begins), card.array(ends)), list(map(slice, begins, ends))
    found = wf.reduce(given, init=card.array(inits), offsets=ranges, where=card.array(mask))
    same(card, found, inits + [(values * mask)[each].sum(0) for each in spans])
    with pytest.raises(ValueError, match="overlap"):
        waiting(lambda: wf.scan(given, offsets=ranges))
    wanted = np.concatenate([each[::-1].cumsum(0)[::-1] - each for each in pieces(values, [0, 130, 400])])
    wf.scan(given, offsets=card.array(np.array([0, 130, 400])), reverse=True, exclusive=True, out=given)
    same(card, given, wanted)


@pytest.mark.parametrize("width", [3, 40])
def test_folds_through_a_permutation(card, width):
    table, sources, targets = rows_of(50, (width,)), skewed(20000, 50), skewed(20000, 9)
    rows, offsets = wf.PermutationIterator(card.array(table), card.array(sources), rows=True), np.array([0, 7, 20000])
    same(card, wf.reduce_by_index(card.array(targets), rows, size=9), by_index(targets, table[sources], 9))
    bags = np.stack([each.sum(0) for each in pieces(-table[sources], offsets)])
    same(card, wf.reduce(wf.TransformIterator(rows, "neg"), offsets=card.array(offsets)), bags)
    same(card, wf.reduce(rows, axis=1), table[sources].sum(1))
    out, order = card.array(np.zeros_like(table)), np.random.default_rng(0).permutation(50)
    wf.transform("identity", card.array(table[order]), out=wf.PermutationIterator(out, card.array(order), rows=True))
    same(card, out, table)


def test_sorts_of_several_sequences(card):
    keys, values, offsets = skewed(60, 9), rows_of(60, (5,)), np.array([3, 20, 55])
    order = np.arange(60)
    order[3:55] = np.concatenate([each[np.argsort(keys[each], kind="stable")] for each in pieces(order, offsets)])
    same(card, wf.sort(card.array(keys), values=card.array(values), offsets=card.array(offsets))[1], values[order])
    keys, values = keys.reshape(6, 10), values.reshape(6, 10, 5)
    for axis in (0, 1):
        wanted = np.take_along_axis(values, np.argsort(keys, axis, kind="stable")[..., None], axis)
        same(card, wf.sort(card.array(keys.T.copy()).T, values=card.array(values), axis=axis)[1], wanted)
    first, second = keys[0] % 2, keys[1]
    (_, found), rows = wf.sort(
        (card.array(first), card.array(second)), values=card.array(values[0]), descending=(False, True)
    )
    same(card, found, second[np.lexsort((-second, first))])
    same(card, rows, values[0][np.lexsort((-second, first))])


@pytest.mark.parametrize("width", [0, 5])
def test_select_in_segments(card, width):
    values, flags = rows_of(20, (width,)), np.arange(20) % 3
    rows, offsets = wf.select(card.array(values), card.array(flags), offsets=card.array(np.array([2, 2, 9, 18])))
    same(card, rows, values[2:18][flags[2:18] > 0])
    same(card, offsets, np.array([0, 0, 5, 11]))


def test_counts_on_the_device(card):
    keys, values, count = np.arange(200) // 70, rows_of(200, (12,)), card.array(np.array(150))
    given, places, runs = card.array(values), card.array(keys), card.array(np.array(0))
    wanted = by_index(keys[:150], values[:150], 3)
    same(card, wf.reduce_by_index(places, given, size=3, count=count), wanted)
    same(card, wf.reduce_by_key(places, given, count=count, out_count=runs)[1][:3], wanted)
    same(card, runs, np.array(3))
    same(card, wf.select(given, places, count=count), values[70:150])
    with pytest.raises(ValueError, match="too short"):
        waiting(lambda: wf.select(given, places, out=card.array(values[:5])))
