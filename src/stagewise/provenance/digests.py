"""Hashes of files. Those of large files are remembered until the file's inode changes."""

import time
from contextlib import suppress
from pathlib import Path

from stagewise.artifacts import seal
from stagewise.core import paths
from stagewise.core.atomic import replacing
from stagewise.core.digests import of_bytes, of_text

MISSING = "missing"
REMEMBERED_BYTES = 2**20
BYTES_PER_SECOND = 10**9


def of_file(path: Path, root: Path = Path(), *, remembered: bool = True) -> str:
    """Return the hash by which stamps know a file."""
    path = root / path
    if path.is_dir():  # a table in several files
        parts = sorted(part.relative_to(path) for part in path.rglob("*") if part.is_file())
        return of_text(
            str([(str(part), of_file((path / part).absolute(), root, remembered=remembered)) for part in parts])
        )
    if not path.is_file():
        return MISSING
    status = path.stat()
    if status.st_size < REMEMBERED_BYTES or not remembered:
        return _compute(path)
    # Unlike mtime, ctime cannot be set back.
    signature = str((status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    memo = root / paths.SCRATCH / "hashes" / of_text(str(path))
    with suppress(OSError, ValueError):
        digest, check = memo.read_text().split()
        if check == of_text(signature + digest):
            return digest
    # A write within the same tick of the file system's clock would keep the signature.
    tick = 2 if status.st_ctime_ns % 10**9 == 0 else 0.02
    if 0 < (wait := status.st_ctime + tick - time.time()) < status.st_size / BYTES_PER_SECOND:
        time.sleep(wait)  # quicker than hashing it again
    settled = time.time() - status.st_ctime >= tick
    digest = _compute(path)
    if settled:
        with suppress(OSError), replacing(memo) as partial:
            partial.write_text(f"{digest} {of_text(signature + digest)}")
    return digest


def _compute(path: Path) -> str:
    return (path.suffix == seal.SUFFIX and seal.identity_of(path)) or of_bytes(path)
