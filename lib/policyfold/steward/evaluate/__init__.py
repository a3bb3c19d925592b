"""`evaluate`: measures the published groups against known clients."""
