"""Fitting only: examples in, a part of a bundle out."""
