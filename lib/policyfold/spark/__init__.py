"""Spark plumbing that knows nothing of clients: the session, Arrow UDFs, the shuffle and SQL helpers."""
