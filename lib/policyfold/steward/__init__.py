"""What a data steward asks of a finished run."""
