"""Errors that a user can put right, and help with wording them."""

from collections.abc import Iterable
from difflib import get_close_matches


class StagewiseError(Exception):
    """Names a cause and its remedy. Shown as one message, with no traceback."""


def suggest(name: object, valid: Iterable[str]) -> str:
    """Return a sentence that offers the valid name nearest to `name`, or else lists the choices."""
    choices = list(valid)
    by_lower_case = {choice.lower(): choice for choice in choices}
    if near := get_close_matches(str(name).lower(), by_lower_case, n=1, cutoff=0.6):
        return f"Did you mean {by_lower_case[near[0]]!r}?"
    return f"Choose from: {listed(choices, most=30)}." if choices else "There is none to choose from."


def listed(items: Iterable[object], *, most: int = 8) -> str:
    """Join the first few items and count the rest."""
    texts = [str(item) for item in items]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def describe(error: BaseException) -> str:
    """Return any exception as a short message."""
    if isinstance(error, StagewiseError):
        return str(error)
    if isinstance(error, MemoryError):
        return "Out of memory. Run again with fewer --cores, or set `rows` on the model."
    if isinstance(error, OSError) and "No space left" in str(error):
        return "The disk is full. Free some space and run the same command again."
    lines = str(error).strip().splitlines()
    return f"{type(error).__name__}: {lines[0][:400] if lines else ''}"
