"""Turns scores into groups: leader clustering, connected components and refinement. No Spark."""
