"""`explain`: says why records are in one group or in different ones."""
