"""The format of every file that a rule writes."""
