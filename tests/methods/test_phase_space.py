from itertools import combinations

import numpy as np
import pytest

from railcast.methods.phase_space import Curves, cc_curves, delay_vectors


def correlation_integral(series, m, r):
    points = [series[i : i + m] for i in range(len(series) - m + 1)]
    pairs = list(combinations(points, 2))
    return sum(max(abs(a - b) for a, b in zip(p, q, strict=True)) <= r for p, q in pairs) / len(pairs)


def brute_force(series, t):
    """S(m, r, t) as Kim, Eykholt and Salas define it."""
    subseries = [list(series[start::t][: len(series) // t]) for start in range(t)]
    return np.array(
        [
            [
                np.mean([correlation_integral(s, m, r) - correlation_integral(s, 1, r) ** m for s in subseries])
                for r in np.std(series) * np.array([0.5, 1, 1.5, 2])
            ]
            for m in (2, 3, 4, 5)
        ]
    )


@pytest.mark.parametrize("seed", [0, 1])
def test_curves_equal_their_brute_force_definition(seed):
    series = np.sin(np.arange(43) / 3) + np.random.default_rng(seed).normal(0, 0.3, 43)
    curves = cc_curves(series)
    assert len(curves.mean) == 5
    for t in range(1, 6):
        s = brute_force(series, t)
        assert curves.mean[t - 1] == pytest.approx(s.mean())
        assert curves.spread[t - 1] == pytest.approx((s.max(axis=1) - s.min(axis=1)).mean())


def test_delay_window_and_dimension_are_read_from_the_curves():
    curves = Curves(np.array([0.5, 0.4, 0.3, 0.2, 0.1, 0.01, -0.1]), np.array([0.5, 0.2, 0.3, 0.2, 0.1, 0.05, 0.1]))
    assert (curves.delay, curves.window, curves.dimension) == (2, 6, 4)
    crossing = Curves(np.array([0.5, 0.2, -0.1, -0.3]), np.array([0.5, 0.4, 0.3, 0.2]))
    assert (crossing.delay, crossing.window, crossing.dimension) == (3, 3, 2)


def test_a_flat_series_gets_the_smallest_embedding():
    curves = cc_curves(np.full(60, 7.0))
    assert (curves.delay, curves.dimension) == (1, 2)


def test_delay_vectors():
    assert delay_vectors(np.arange(6), 3, 2).tolist() == [[0, 2, 4], [1, 3, 5]]
