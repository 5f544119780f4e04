"""SHA-256 of a text and of a file."""

import hashlib
from pathlib import Path


def of_text(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def of_bytes(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
