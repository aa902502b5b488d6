"""Rows with their clusters: written, read back, scored, and given ids that last from run to run."""
