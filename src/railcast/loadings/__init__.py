"""Loadings."""
