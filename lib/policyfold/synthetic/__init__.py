"""A generator of policy stores whose true clients are known."""
