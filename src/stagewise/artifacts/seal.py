"""The identity of a saved model of format 1.

skops writes object ids and times, so two saves of one model differ. The zip file's comment therefore
holds a hash of what the model was made from, which stamps record, and a hash of the bytes, which shows damage.
"""

import hashlib
import os
from pathlib import Path

SUFFIX = ".skops"
COMMENT_BYTES = 128
TAIL_BYTES = 2 + COMMENT_BYTES  # a zip file ends with its comment's length, then the comment


def _hash(path: Path, length: int, identity: bytes) -> bytes:
    digest = hashlib.sha256(identity)
    with path.open("rb") as file:
        while chunk := file.read(min(2**20, length - file.tell())):
            digest.update(chunk)
    return digest.hexdigest().encode()


def identity_of(path: Path) -> str | None:
    """Return the identity of a model whose bytes are intact."""
    if (length := path.stat().st_size - TAIL_BYTES) <= 0:
        return None
    with path.open("rb") as file:
        file.seek(-COMMENT_BYTES, os.SEEK_END)
        identity, check = file.read(64), file.read(64)
    return identity.decode() if _hash(path, length, identity) == check else None
