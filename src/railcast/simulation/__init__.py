"""Trains on a network, and the demos' data."""

from railcast.simulation.freight_trains import repeat, simulate
from railcast.simulation.rules import Rules

__all__ = ["Rules", "repeat", "simulate"]
