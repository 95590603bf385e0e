import numpy as np
import pytest

from railcast.methods.quantile_network import QuantileNetwork, Squashing, Training


def anchors(x):
    return np.column_stack([x[:, 0], 50 * (x[:, 0] > 12)]).astype(np.float32)


def test_it_finds_the_quantiles_of_a_known_distribution():
    # y is 0.8 of the anchor plus normal noise with a deviation of 1 or 3. The normal's 90% point is 1.2816.
    rng = np.random.default_rng(0)
    x = np.column_stack([rng.exponential(10, 30_000), rng.choice([1, 3], 30_000)]).astype(np.float32)
    y = (0.8 * x[:, 0] + x[:, 1] * rng.standard_normal(len(x))).astype(np.float32)
    # The switched anchor applies only where the deviation is 3.
    y += anchors(x)[:, 1] * (x[:, 1] == 3)
    squashing, training = Squashing.fit(x), Training(1_200, (32, 16), rate=0.01, decay=0.05)
    network = QuantileNetwork.fit(squashing.apply(x), anchors(x), y, np.arange(len(x)), (0.1, 0.5, 0.9), training, 0)
    asked = np.array([[5, 1], [30, 3], [30, 1]], dtype=np.float32)
    expected = 0.8 * asked[:, :1] + asked[:, 1:] * [-1.2816, 0, 1.2816] + [[0], [50], [0]]
    assert network.predict(squashing.apply(asked), anchors(asked)) == pytest.approx(expected, abs=1)


def test_missing_inputs_become_the_centre():
    x = np.array([[-2, np.nan], [2, np.nan], [np.nan, np.nan]], dtype=np.float32)
    assert Squashing.fit(x).apply(x)[2].tolist() == [0, 0]
