import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from railcast.methods import deep_rivals, xdeepfm
from railcast.methods.deep import KINDS, Training, _epochs, fit_network

SHAPES = {
    "xdeepfm": {"embedding": 4, "cin": (5, 3), "network": (8,)},
    "dnn": {"network": (8, 4)},
    "cnn": {"filters": (3, 2), "head": (4,)},
    "lstm": {"units": 3, "head": (4,)},
}


@given(st.lists(st.integers(1, 4), min_size=1, max_size=4), st.integers(1, 4), st.integers(1, 3))
def test_cin_equals_its_plain_formula(widths, fields, depth):
    rng = np.random.default_rng(0)
    embedded = rng.normal(size=(2, fields, depth))
    layers = [rng.normal(size=(h, before, fields)) for before, h in zip([fields, *widths], widths, strict=False)]
    for first, found in zip(embedded, xdeepfm.compressed_interactions(embedded, layers), strict=True):
        last, pooled = first, []
        for w in layers:
            last = [sum(w[h, i, j] * last[i] * first[j] for i, j in np.ndindex(w.shape[1:])) for h in range(len(w))]
            pooled += [row.sum() for row in last]
        assert found == pytest.approx(pooled)


def test_the_convolution_equals_numpys():
    weights = deep_rivals.start_cnn(np.random.default_rng(0), 5, [], filters=(1,), head=())
    x = np.array([1.0, -2, 3, 0.5, 4])
    convolved = np.correlate(x, weights["filters0"][:, 0], "same").clip(0)
    assert deep_rivals.cnn(weights, x[None], None)[0] == pytest.approx(convolved @ weights["output"])


@pytest.mark.parametrize("kind", KINDS)
def test_numpy_and_jax_compute_the_same(kind):
    jax, rng = pytest.importorskip("jax"), np.random.default_rng(0)
    start, forward = KINDS[kind]
    weights = start(rng, 3, [2], **SHAPES[kind])
    case = rng.normal(size=(6, 3)).astype(np.float32), rng.integers(-1, 2, (6, 1))
    assert np.array(jax.jit(forward)(weights, *case)) == pytest.approx(forward(weights, *case), abs=1e-6)


def test_xdeepfm_learns_a_number_times_a_category_and_stops_early():
    pytest.importorskip("optax")
    rng = np.random.default_rng(0)
    x = np.column_stack([rng.normal(size=900), rng.integers(0, 3, 900)])
    truth = x[:, 0] * (x[:, 1] - 1) * 10
    y, training = truth + rng.normal(size=900), Training(epochs=1000, batch=100, learning_rate=0.02)
    network = fit_network("xdeepfm", x[:600], y[:600], (x[600:], y[600:]), SHAPES["xdeepfm"], training, levels=[0, 3])
    assert np.abs(network.predict(x) - truth).mean() < 0.5
    assert network.epochs_run < 200
    assert np.isfinite(network.predict(np.array([[1e30, np.nan]]))).all()


def test_every_row_is_seen_once_an_epoch_in_full_batches():
    batches = np.concatenate(list(_epochs(30, Training(epochs=4, batch=8), np.random.default_rng(0))))
    assert batches.shape == (15, 8)
    assert np.bincount(batches.ravel()).tolist() == [4] * 30
