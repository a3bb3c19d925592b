"""The commands that a data steward uses to inspect and correct a finished run."""
