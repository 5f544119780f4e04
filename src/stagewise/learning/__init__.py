"""Fitting, searching, combining and scoring. Nothing here knows about files of a project."""
