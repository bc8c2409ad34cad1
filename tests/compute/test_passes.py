"""Blocks, threads and chunked products must give what one numpy call gives."""

import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from regstudio.compute import order, passes, products
from regstudio.feedback.progress import CancelledError, Progress

SIZE = 64
LENGTHS = [1, SIZE - 1, SIZE, SIZE + 1, 5 * SIZE, 5 * SIZE + 1]


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(passes, "BLOCK_VALUES", 1)
    monkeypatch.setattr(passes, "FEWEST_ROWS", SIZE)
    monkeypatch.setattr(passes, "THREADS", 3)


@pytest.mark.parametrize("length", LENGTHS)
def test_every_row_is_visited_once(length):
    x = np.random.default_rng(0).normal(size=length)
    places = np.random.default_rng(1).integers(length, size=2 * length)
    assert passes.summed(lambda rows: (len(x[rows]), x[rows].sum()), length) == pytest.approx(
        (length, x.sum())
    )
    assert_array_equal(passes.filled(lambda rows: 2 * x[rows], length), 2 * x)
    assert_array_equal(passes.found(lambda rows: x[rows] > 1, length), np.flatnonzero(x > 1))
    assert_array_equal(passes.taken(x, places), x[places])
    assert order.extent_of(x.__getitem__, length) == pytest.approx((x.min(), x.max(), x.sum()))


def test_a_sum_has_the_same_digits_on_any_number_of_threads(monkeypatch):
    x = np.random.default_rng(0).normal(size=20_000) * 10.0 ** np.resize(range(17), 20_000)
    sums = set()
    for threads in (1, 2, 4, 4):
        monkeypatch.setattr(passes, "THREADS", threads)
        sums.add(passes.summed(lambda rows: x[rows].sum(), len(x)))
    assert len(sums) == 1


def test_another_thread_keeps_the_error_state_and_hands_over_its_error():
    caller = threading.get_ident()
    both = threading.Barrier(2, timeout=30)

    def work(piece):
        both.wait()
        return np.float64(1) / 0 if threading.get_ident() != caller else 0

    with np.errstate(divide="raise"), pytest.raises(FloatingPointError):
        passes.mapped(work, range(2))


def test_a_cancel_stops_a_pass_only_while_it_is_heeded():
    progress = Progress()
    seen = []

    def work(piece):
        progress.cancel()
        seen.append(piece)

    with passes.cancel_scope(progress), pytest.raises(CancelledError):
        passes.mapped(work, range(100))
    assert len(seen) <= passes.THREADS
    assert len(passes.mapped(work, range(100))) == 100


def test_one_missing_value_shows_in_the_extent():
    x = np.arange(1000.0)
    x[500] = np.nan
    assert np.isnan(order.extent_of(x.__getitem__, len(x))).all()
    assert_array_equal(order.distinct(lambda rows: x[rows] % 3, len(x)), [0, 1, 2])


@pytest.mark.parametrize("kind", ["random", "sorted", "tied", "misleading"])
def test_quantiles_are_numpys(kind, monkeypatch):
    monkeypatch.setattr(order, "PROBE_ROWS", 1)
    x = np.random.default_rng(0).normal(size=200 * SIZE + 7)
    x = {"sorted": np.sort(x), "tied": x.round()}.get(kind, x)
    if kind == "misleading":  # every row that is probed is far from the rest
        x[::SIZE] += 100
    shares = [0, 0.01, 1 / 3, 0.5, 1]
    assert_allclose(order.quantiles(x.__getitem__, len(x), shares), np.quantile(x, shares), 1e-12)


@pytest.mark.parametrize("width", [1, 5, 21, 60])
@pytest.mark.parametrize("length", [3, 1024, 16_384, 16_999])
def test_products_in_chunks(width, length):
    random = np.random.default_rng(0)
    left, right = random.normal(size=(2, width, length))
    matrix = random.normal(size=(width, width))
    signed = random.normal(size=length)
    assert_allclose(products.cross(left, right), left @ right.T, atol=1e-10)
    assert_allclose(products.combined(matrix, left), matrix @ left, atol=1e-12)
    assert_allclose(products.combined(matrix[0], left), matrix[0] @ left, atol=1e-12)
    for weights in (signed, abs(signed), -abs(signed), np.broadcast_to(2.0, length)):
        assert_allclose(products.totals(left, weights), left @ weights, atol=1e-10)
        assert_allclose(products.gram_of(left, weights), left * weights @ left.T, atol=1e-9)
    triangle = products.triangle_of(lambda rows: left[:, rows], length, width)
    assert_allclose(triangle.T @ triangle, left @ left.T, atol=1e-8)
