"""`report`: writes one HTML page about the last run."""
