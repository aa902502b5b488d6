"""Seeded generators of messy lists whose duplicates are known."""
