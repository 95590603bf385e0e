import numpy as np
from numpy.testing import assert_allclose

from railcast.methods.smoothing import carried, centred_mean, delayed, fading_mean, running_median

NAN = np.nan
GAPPED = np.array([[NAN, 10, 20, NAN, 40]])


def test_a_lag_counts_periods_not_records():
    assert_allclose(delayed(GAPPED, 1), [[NAN, NAN, 10, 20, NAN]])
    assert delayed(GAPPED, 2)[0, -1] == 20
    assert_allclose(carried(GAPPED), [[NAN, 10, 20, 20, 40]])


def test_fading_mean_by_hand():
    assert_allclose(fading_mean(GAPPED, 1), [[NAN, 10, 25 / 1.5, 25 / 1.5, 52.5 / 1.75]], rtol=1e-6)
    assert_allclose(fading_mean(GAPPED, 1, step=2), [[NAN, 10, 20, 10, 50 / 1.5]], rtol=1e-6)


def test_windows_skip_gaps():
    assert_allclose(running_median(GAPPED, 3), [[NAN, 10, 15, 15, 30]])
    assert_allclose(centred_mean(GAPPED, 3), [[10, 15, 15, 30, 40]])
    assert centred_mean(np.array([[0.0, 0, 8]]), 2)[0, 1] == 2
