"""Torch modules, each defined once."""
