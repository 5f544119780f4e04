"""Candidates, racing and the score cache."""
