"""The Delta tables under OUT: their schemas, where they are kept, and how a run publishes them."""
