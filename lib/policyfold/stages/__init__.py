"""Runs the steps from cleaning to refinement on Spark. Each stage moves rows to the algorithm."""
