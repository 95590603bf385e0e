import numpy as np
import pytest

from railcast.methods.grey import grey_coefficients, grey_forecast


def test_the_textbook_example():
    # Deng's series, as worked in Liu and Lin, Grey Systems: a = -0.0372, b = 3.0653.
    series = np.array([2.874, 3.278, 3.337, 3.390, 3.679])
    assert grey_coefficients(series) == pytest.approx((-0.0372, 3.0653), abs=1e-4)
    cumulated = (2.874 + 3.0653 / 0.0372) * np.exp(0.0372 * np.array([4, 5, 6]))
    assert grey_forecast(series, 2) == pytest.approx(np.diff(cumulated), abs=1e-3)


@pytest.mark.parametrize("value", [0.0, 7.0])
def test_a_flat_series_stays_flat(value):
    assert grey_forecast(np.full(10, value), 3) == pytest.approx([value] * 3)
