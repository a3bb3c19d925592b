"""Compares a run with the last one: what changed, what to regroup, which ids to keep, what to write."""
