"""Imported first by the fork server, which then only imports libraries and forks."""

import atexit
import gc

from stagewise.core import one_thread  # noqa: F401

# Imports make no garbage, and looking for some takes a fifth of their time. Each job turns collection on again.
gc.disable()
atexit.register(gc.freeze)  # nor does its exit look for any
