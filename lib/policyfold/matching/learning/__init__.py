"""Fits a model to a bounded sample, without labels."""
