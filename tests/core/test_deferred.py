import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from desip.core import files
from desip.core.deferred import Deferred, by_batches, deferred, mapped
from desip.core.stopping import best_stage
from samples import small_batches

WHOLE = np.arange(40 * 3 * 2.0).reshape(40, 3, 2)
INDICES = [
    -1,
    slice(0),
    slice(3, None, 2),
    np.arange(40) % 3 > 0,
    np.arange(40)[::-1],
    np.arange(30).reshape(2, 15),
    (slice(None), np.array([True, False, True])),
    (slice(1, None), 1, None),
    (np.arange(3), np.arange(3)),
    (..., 0),
]


@pytest.mark.parametrize("index", INDICES)
def test_it_is_indexed_as_an_array_is(index):
    with small_batches(16, 32):
        standing_in = deferred(lambda rows: WHOLE[rows], WHOLE.shape)
        assert isinstance(standing_in, Deferred)
        assert standing_in[index].shape == WHOLE[index].shape
        np.testing.assert_array_equal(np.asarray(standing_in[index]), WHOLE[index], strict=True)


@given(st.integers(0, 40), st.integers(1, 300))
def test_batches_change_no_result(n_rows, cells):
    some, factors = WHOLE[:n_rows], WHOLE[:n_rows, :1]
    with small_batches(cells, 2 * cells):
        products = mapped(np.multiply, some, factors)
        assert isinstance(products, Deferred) == (some.size > 2 * cells)
        np.testing.assert_array_equal(by_batches(np.add, products, some), some * factors + some)


def test_the_best_stage_is_sought_only_as_long_as_patience_lasts():
    def best(losses, *settings):
        return best_stage(((np.array([one]), one) for one in losses), *settings)

    assert best([5, 4, 6, 6, 1], 2) == (1, 4)
    assert best([5, 4, 6, 6, 1], 3) == (4, 1)
    assert best([5, 4.9, 4.8, 1], 2, 0.1) == (0, 5)


def test_large_arrays_of_a_record_are_stored_apart(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_MOST_JOINED", 100)
    records = [{"a": WHOLE + k, "b": np.array(k), "c": WHOLE.T} for k in range(11)] + [{"a": WHOLE}]
    files.write_records(tmp_path / "r.npz", records)
    assert "10/c" in np.load(tmp_path / "r.npz").files
    np.testing.assert_equal([*files.read_records(tmp_path / "r.npz")], records)
