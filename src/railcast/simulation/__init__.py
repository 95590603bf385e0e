"""Trains on a network, and the demos' data."""
