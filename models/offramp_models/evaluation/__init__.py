"""Measures of quality, from arrays."""
