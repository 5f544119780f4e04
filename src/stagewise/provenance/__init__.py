"""Stamps, staleness, the record of submissions and the trace."""
