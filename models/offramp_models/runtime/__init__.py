"""Runs a bundle, on CPU or CUDA."""
