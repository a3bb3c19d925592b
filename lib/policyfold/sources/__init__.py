"""Reads a file, table or DataFrame into raw records, and infers what its columns hold."""
