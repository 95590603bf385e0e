"""Readers for the files that railways publish."""
