"""The command line: parses arguments, calls the Python API and prints the result."""

from policyfold.cli.commands import main

__all__ = ["main"]
