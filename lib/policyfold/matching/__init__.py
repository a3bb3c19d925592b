"""Cleaning, blocking keys, similarity and the two scorers."""
