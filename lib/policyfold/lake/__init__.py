"""The session, sources, Delta tables and publishing."""
