"""Blocking keys, which decide what records are compared with each other. No Spark."""
