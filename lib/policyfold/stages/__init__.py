"""The Spark stages: thin wrappers that carry buckets of rows to the algorithm."""
