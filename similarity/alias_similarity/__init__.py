"""Normalisation, similarity functions, their kernels and their index signatures."""
