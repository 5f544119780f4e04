"""Preprocessing, fitting, combining and calibrating."""
