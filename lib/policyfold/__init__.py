"""Find the clients in a very large policy store."""
