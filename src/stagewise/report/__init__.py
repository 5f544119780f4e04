"""The report: statistics, findings, figures and the page."""
