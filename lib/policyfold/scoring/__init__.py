"""Scores a pair of records or groups, with a Fellegi-Sunter model or with fixed weights. No Spark."""
