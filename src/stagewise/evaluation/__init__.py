"""Scores, their uncertainty, and checks of the data."""
