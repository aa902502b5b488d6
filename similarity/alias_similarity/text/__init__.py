"""Normalising and parsing many texts at once."""
