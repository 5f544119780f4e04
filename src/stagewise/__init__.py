"""Stagewise: tuned ensembles, staged curves and traceable submissions from a table."""
