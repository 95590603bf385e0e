import numpy as np
import pytest

from railcast.methods.wavelets import denoise


def test_recovers_a_smooth_signal():
    signal = 50 + 20 * np.sin(np.arange(151) / 12)
    noisy = signal + np.random.default_rng(0).normal(0, 5, 151)
    assert np.std(denoise(noisy) - signal) < 0.5 * np.std(noisy - signal)


@pytest.mark.parametrize("series", [np.full(64, 7.0), np.zeros(64), np.array([1.0, 5.0, 2.0]), np.empty(0)])
def test_flat_and_short_series_are_unchanged(series):
    assert denoise(series) == pytest.approx(series)
