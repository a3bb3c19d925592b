"""`match`: finds the client of each new record, and changes no table."""
