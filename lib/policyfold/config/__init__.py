"""Settings, the errors that users see, and the masking of SSNs in them."""
