"""Settings, column inference and errors."""
