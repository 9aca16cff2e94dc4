"""Cleaning, language tags and tokens: one version for training and serving."""
