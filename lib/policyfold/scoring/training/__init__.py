"""Trains the model on a bounded sample of the store, without labels."""
