"""Algorithms that know nothing of railways."""
