import numpy as np
import pytest

from railcast.methods.swarm import minimise

BOX = np.array([-5.0, -5.0]), np.array([5.0, 5.0])


def test_finds_rosenbrocks_minimum():
    search = minimise(lambda p: (1 - p[0]) ** 2 + 100 * (p[1] - p[0] ** 2) ** 2, *BOX, particles=30, moves=200)
    assert search.best == pytest.approx([1, 1], abs=0.02)
    assert (np.diff(search.progress) <= 0).all()


def test_passes_rastrigins_local_minima():
    search = minimise(lambda p: (10 + p**2 - 10 * np.cos(2 * np.pi * p)).sum(), *BOX, particles=30, moves=100)
    assert search.best == pytest.approx([0, 0], abs=0.01)


def test_stays_in_the_box():
    assert minimise(lambda p: p.sum(), *BOX).best.tolist() == [-5, -5]
